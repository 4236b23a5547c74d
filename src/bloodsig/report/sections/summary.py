"""The opening: the verdict, the estimate, the answers that it rests on, and the panel."""

from collections.abc import Iterator

from bloodsig.analyses.terms import COMPOSITE, GENE
from bloodsig.evaluation.scoring import CORRECTED
from bloodsig.outcomes.metrics import ALPHA
from bloodsig.report import labels, numbers
from bloodsig.report.blocks import Answers, Block, Genes, Heading, Headline, NotRun, Section, Text, Verdict
from bloodsig.report.plots import shown
from bloodsig.report.results import Lead, Results, where
from bloodsig.report.sections import benchmark_findings

_TOP_GENES = 20
_EVIDENCE = {  # the section behind each of the verdict's questions
    "Better than chance?": "chance",
    "Better than the covariates?": "comparators",
    "Stable?": "stability",
    "Independent of cell mix?": "cells",
}

Row = tuple[str, str, str, str]


def section(results: Results) -> Section:
    blocks = _signature(results.lead) if results.lead else _benchmark_alone(results)
    return Section("summary", "Summary", list(blocks))


def _signature(lead: Lead) -> Iterator[Block]:
    overall, *questions = lead.own("verdict").itertuples()
    yield Verdict(overall.answer, overall.detail)
    yield Headline(list(_headline_numbers(lead)))
    yield Heading("The panel")
    yield from _panel(lead)
    yield Heading("The evidence")
    answers = [(q.question, q.answer, q.detail, _EVIDENCE.get(q.question, "performance")) for q in questions]
    yield Answers([*answers, *_other_cohorts(lead)])
    yield lead.results.notes("prepare", "plan", "performance", cohort=lead.cohort.name, level="warning")


def _panel(lead: Lead) -> Iterator[Block]:
    cohort = lead.table("cohorts")
    people = f" ({cohort['people'].iloc[0]:,} people)" if len(cohort) else ""
    subject = f"{labels.outcome(lead.signature.outcome)} in {lead.cohort.name}{people}"
    if lead.panel.empty:
        yield Text(f"{labels.model(lead.model)} found no feature to predict {subject}.")
        return
    size, measured = len(lead.panel), lead.signature.measured_features
    how = "The study names" if lead.settings.panel else f"{labels.model(lead.model)} chose"

    yield Text(f"{how} {size:,} of {numbers.counted(measured, 'feature')} to predict {subject}.")
    top = lead.panel.head(_TOP_GENES)
    weights = numbers.numbers(top["coefficient"], signed=True)
    yield Genes(
        [(row.gene, f"{weight} {row.role}") for row, weight in zip(top.itertuples(), weights, strict=True)]
    )
    yield Text(f"Coefficients are per SD of expression.{shown(size, _TOP_GENES)}", "caption")
    yield Text(lead.unproven(lead.model), "caution")


def _headline_numbers(lead: Lead) -> Iterator[tuple[str, str, str]]:
    scores = lead.own("performance", metric=lead.metric)
    selects = lead.own("selectors")["mean_fold_size"].any()
    names = {lead.estimate: lead.score_name}
    if selects:
        names[CORRECTED] = "Corrected for selector choice"
    for estimate, name in names.items():
        for row in where(scores, estimate=estimate).itertuples():
            interval = f"95% interval {numbers.span(row.low, row.high)}"
            yield name, numbers.number(row.value), interval if selects else "Every fold's panel was empty"
    for row in lead.own("permutation").dropna(subset="p_adjusted").itertuples():
        runs = numbers.counted(row.permutations, "permutation")
        least = (
            f"Lowest possible in {row.permutations:,}"
            if row.p_adjusted * (row.permutations + 1) < 1.5
            else f"From {runs}"
        )
        yield "Permutation p", numbers.p_value(row.p_adjusted), least
    for row in where(scores, estimate=labels.SELECTED_ON_ALL).itertuples():
        yield labels.estimate(row.estimate), numbers.number(row.value), "Open to leakage"


def _other_cohorts(lead: Lead) -> Iterator[Row]:
    results, others = lead.results, lead.results.cohorts("validation", "replication")
    if not others:
        yield (
            "Holds in another cohort?",
            "not tested",
            "The study has no other cohort to test it in.",
            "validation",
        )
    for cohort in others:
        found = (
            _validated(lead, cohort.name) if cohort.role == "validation" else _replicated(lead, cohort.name)
        )
        reasons = results.notes("validate", "replicate", cohort=cohort.name, level="not_run").rows
        answer, detail = found or ("not tested", " ".join(reasons.get("message", [])[:1]))
        verb = "Predicts" if cohort.role == "validation" else "Replicates"
        yield f"{verb} in {cohort.name}?", answer, detail, cohort.role


def _validated(lead: Lead, cohort: str) -> tuple[str, str] | None:
    for row in lead.results.table("external_verdict", cohort=cohort, model=lead.model).itertuples():
        answer = "yes" if row.beats_chance else "no" if row.high <= lead.chance else "not shown"
        standardised = " Genes were standardised within the cohort." * (row.way == "standardised")
        return answer, row.message + standardised
    return None


def _replicated(lead: Lead, cohort: str) -> tuple[str, str] | None:
    rows = lead.results.table("replication", cohort=cohort)
    genes = where(rows, kind=GENE)
    for row in where(rows, kind=COMPOSITE).itertuples():
        opposes = row.direction == "opposes" and row.p_adjusted < ALPHA
        way = {"agrees": ", in the expected direction", "opposes": ", in the opposite direction"}
        detail = (
            f"Against {row.label}, the composite score has Spearman r "
            f"{numbers.estimate(row.rho, row.low, row.high)}{way.get(row.direction, '')}. "
            f"Genes that replicate: {genes['replicated'].sum()} of {len(genes)}."
        )
        return "yes" if row.replicated else "no" if opposes else "not shown", detail
    return None


def _benchmark_alone(results: Results) -> Iterator[Block]:
    yield benchmark_findings.verdict(results)
    yield from benchmark_findings.overview(results)
    yield NotRun("No signature was sought or validated, because the study asks for the benchmark alone.")
