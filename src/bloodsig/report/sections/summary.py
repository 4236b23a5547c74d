"""The opening: the verdict, the score in each cohort, the panel, and a short answer to each question."""

from collections.abc import Iterator

from bloodsig.report import published_scores
from bloodsig.report.blocks import (
    Answers,
    Block,
    Details,
    Genes,
    Heading,
    NotRun,
    Score,
    Scores,
    Section,
    Text,
    Verdict,
)
from bloodsig.report.data import ReportData
from bloodsig.report.figures.plots import shown
from bloodsig.report.lead import Lead
from bloodsig.report.sections import benchmark
from bloodsig.report.sentences import cohorts
from bloodsig.report.sentences.new_site import at_a_new_site
from bloodsig.report.sentences.results import against_best_gene, panel_sentence, results_paragraphs, ruled_out
from bloodsig.report.wording import numbers
from bloodsig.results.checks import Check

_TOP_GENES = 20
_BEYOND_THE_CHECK = " A batch that moves single genes is beyond this check."

Answer = tuple[str, str, str, str]


def section(data: ReportData) -> Section:
    lead = Lead.of(data)
    return Section("summary", "Summary", list(_signature(lead) if lead else _no_signature(data)))


def verdict_answers(lead: Lead) -> list[Answer]:
    """The verdict's own questions, and the comparisons with one gene and with published signatures."""
    answers = []
    for check in [check for check in Check if check is not Check.OVERALL]:
        answer, detail = lead.model_rows("verdict", check=check.id).iloc[0][["answer", "detail"]]
        detail += _BEYOND_THE_CHECK * (check is Check.TECHNICAL and answer == "yes")
        answers.append((check.question, answer, detail, check.section))
    if one_gene := against_best_gene(lead):
        answers.append(("Better than one gene?", *one_gene, "comparators"))
    if lead.data.study.compare:
        answers.append(
            ("Better than published signatures?", *published_scores.against_lead(lead), "published")
        )
    return answers


def _signature(lead: Lead) -> Iterator[Block]:
    overall = lead.model_rows("verdict", check=Check.OVERALL.id).iloc[0]
    yield Verdict(overall["answer"], overall["detail"])
    yield Text(ruled_out(lead), "finding")
    yield Text(published_scores.beaten_in_validation(lead), "finding")
    question = "Do the genes add anything?" if lead.adjusted_for else Check.CHANCE.question
    yield Scores(lead.metric_name, lead.chance, [*_external_scores(lead), _discovery_score(lead)], question)
    yield Text(lead.outcome.metric(lead.metric).meaning, "caption")
    yield Heading("The panel")
    yield from _panel(lead)
    if not (lead.failed or lead.panel.empty):
        yield Heading("What to expect at a new site")
        yield from map(Text, at_a_new_site(lead))
    yield Heading("The evidence")
    yield Answers([*verdict_answers(lead), *_replications(lead)])
    yield lead.data.notes("prepare", "plan", "performance", cohort=lead.cohort, level="warning")
    warnings = lead.data.notes("prepare", cohort=lead.left_out_cohorts, level="warning")
    yield Details(f"Warnings about single cohorts ({len(warnings.rows)})", [warnings])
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
            genes = cohorts.genes_used(lead, spec.name) + cohorts.ADAPTED * (row["way"] == "adapted")
            yield score._replace(
                remarks=[cohorts.scored_size(lead, row), genes, cohorts.gain(lead, spec.name)],
                answer=cohorts.validation_answer(lead, row),
                **cohorts.external_score(lead, spec.name)[["value", "low", "high"]],
            )


def _discovery_score(lead: Lead) -> Score:
    row, size = lead.headline, cohorts.discovery_size(lead)
    design, answer = f"Discovery, {lead.design_name}", lead.answer(Check.CHANCE)
    score = Score(lead.discovery_name, design, [size], answer, "performance", row["value"])
    if not lead.model_rows("selectors")["mean_fold_size"].any():
        return score._replace(remarks=[size, "every fold's panel was empty"])
    corrected = numbers.estimates(lead.corrected)
    remarks = [size, cohorts.gain(lead, lead.cohort)]
    remarks += [f"{text} corrected for the choice among selectors" for text in corrected]
    for pooled in lead.pooled.itertuples():
        each = lead.each("performance", model=lead.model, estimate=lead.estimate, metric=lead.metric)["value"]
        remarks.append(f"from {numbers.span(each.min(), each.max())} in single cohorts")
        remarks.append(f"{numbers.span(pooled.here_low, pooled.here_high)} is the interval in these cohorts")
        remarks.append(f"expect {numbers.span(pooled.next_low, pooled.next_high)} in a next cohort")
    if lead.failed and score.answer == "yes":
        score = score._replace(answer="unclear")
    return score._replace(remarks=remarks, low=row["low"], high=row["high"])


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
    if len(lead.data.cohorts("discovery", "validation", "replication")) == 1:
        yield "Holds in another cohort?", "not tested", "The study has no other cohort.", "validation"
    for spec in lead.data.cohorts("replication"):
        yield f"Replicates in {spec.name}?", *cohorts.replication(lead, spec.name), "replication"


def _no_signature(data: ReportData) -> Iterator[Block]:
    if data.study.compare:
        yield from published_scores.ranking(data)
    if data.study.benchmark:
        verdict = benchmark.verdict(data)
        yield Text(verdict.text, "finding") if data.study.compare else verdict
        yield from benchmark.overview(data)
    yield NotRun("No signature was sought, because the study asks for no discovery.")
