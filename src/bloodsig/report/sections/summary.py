"""The opening: the verdict, the score in each cohort, the panel, and a short answer to each question."""

from collections.abc import Iterator

from bloodsig.evaluation.scoring import CORRECTED
from bloodsig.report import benchmark_summary
from bloodsig.report.blocks import (
    Answers,
    Block,
    Genes,
    Heading,
    NotRun,
    Score,
    Scores,
    Section,
    Text,
    Verdict,
)
from bloodsig.report.data import BEATS_CHANCE, Lead, ReportData, where
from bloodsig.report.figures.plots import shown
from bloodsig.report.wording import cohorts, labels, numbers
from bloodsig.report.wording.results_text import panel_sentence, results_paragraphs

_TOP_GENES = 20
_EVIDENCE = {  # the section behind each of the verdict's questions
    BEATS_CHANCE: "chance",
    "Better than the covariates?": "comparators",
    "Stable?": "stability",
    "Independent of cell mix?": "cells",
}

Answer = tuple[str, str, str, str]


def section(data: ReportData) -> Section:
    blocks = _signature(data.lead) if data.lead else _benchmark_alone(data)
    return Section("summary", "Summary", list(blocks))


def verdict_answers(lead: Lead) -> list[Answer]:
    _, *questions = lead.own("verdict").itertuples()
    return [(q.question, q.answer, q.detail, _EVIDENCE.get(q.question, "performance")) for q in questions]


def _signature(lead: Lead) -> Iterator[Block]:
    overall = lead.own("verdict").iloc[0]
    yield Verdict(overall["answer"], overall["detail"])
    yield Scores(labels.metric(lead.metric), lead.chance, [*_external_scores(lead), _discovery_score(lead)])
    yield Text(lead.outcome.metric_meaning, "caption")
    yield Heading("The panel")
    yield from _panel(lead)
    yield Heading("The evidence")
    yield Answers([*verdict_answers(lead), *_replications(lead)])
    yield lead.data.notes("prepare", "plan", "performance", cohort=lead.cohort.name, level="warning")
    yield Heading("The results, written for a paper")
    yield from (Text(text, "paper") for text in results_paragraphs(lead))


def _external_scores(lead: Lead) -> Iterator[Score]:
    for spec in lead.data.cohorts("validation"):
        score = Score(spec.name, "External validation", [], "not tested", "validation")
        verdicts = lead.data.table("external_verdict", cohort=spec.name, model=lead.model)
        if verdicts.empty or lead.panel.empty:
            why = "The panel is empty." if lead.panel.empty else cohorts.not_tested(lead, spec.name)
            yield score._replace(remarks=[why])
            continue
        for _, row in verdicts.iterrows():
            genes = cohorts.genes_used(lead, spec.name)
            genes += ", standardised within the cohort" * (row["way"] == "standardised")
            yield score._replace(
                remarks=[cohorts.scored_size(lead, row), genes],
                answer=cohorts.validation_answer(lead, row),
                **row[["value", "low", "high"]],
            )


def _discovery_score(lead: Lead) -> Score:
    scores = lead.own("performance", metric=lead.metric)
    row = where(scores, estimate=lead.estimate).iloc[0]
    design = "Discovery, cross-validation" if lead.given else "Discovery, nested cross-validation"
    size = cohorts.cohort_size(lead.data, lead.cohort.name)
    score = Score(lead.cohort.name, design, [size], lead.answer(BEATS_CHANCE), "performance", row["value"])
    if not lead.own("selectors")["mean_fold_size"].any():
        return score._replace(remarks=[size, "every fold's panel was empty"])
    corrected = [
        f"{text} corrected for choosing the best selector"
        for text in numbers.estimates(where(scores, estimate=CORRECTED))
    ]
    return score._replace(remarks=[size, *corrected], low=row["low"], high=row["high"])


def _panel(lead: Lead) -> Iterator[Block]:
    yield Text(panel_sentence(lead))
    if lead.panel.empty:
        return
    yield Text(lead.chance_warning(lead.model), "caution")
    top = lead.panel.head(_TOP_GENES)
    weights = numbers.numbers(top["coefficient"], signed=True)
    yield Genes(
        [
            (
                row.gene,
                weight if lead.failed else f"{weight} {lead.outcome.effect(row.coefficient, row.role)}",
            )
            for row, weight in zip(top.itertuples(), weights, strict=True)
        ]
    )
    meaning = "" if lead.failed else f" {lead.outcome.effect_meaning}"
    yield Text(
        f"Coefficients are per SD of expression.{meaning}{shown(len(lead.panel), _TOP_GENES)}", "caption"
    )


def _replications(lead: Lead) -> Iterator[Answer]:
    if not lead.data.cohorts("validation", "replication"):
        yield "Holds in another cohort?", "not tested", "The study has no other cohort.", "validation"
    for spec in lead.data.cohorts("replication"):
        yield f"Replicates in {spec.name}?", *cohorts.replication(lead, spec.name), "replication"


def _benchmark_alone(data: ReportData) -> Iterator[Block]:
    yield benchmark_summary.verdict(data)
    yield from benchmark_summary.overview(data)
    yield NotRun("No signature was sought or validated, because the study asks for the benchmark alone.")
