"""The finished signature in each validation cohort."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.report import cohort_differences
from bloodsig.report.blocks import Block, Chart, Details, Heading, Notes, Section, Table, Text
from bloodsig.report.data import in_order
from bloodsig.report.figures.drawing import SECONDARY, SERIES, sheet
from bloodsig.report.figures.plots import forest
from bloodsig.report.figures.prediction_plots import write_score
from bloodsig.report.lead import Lead
from bloodsig.report.scores import by_metric, cohort_forest, difference_table
from bloodsig.report.sentences import cohorts
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.table_codes import ADJUST_FOR, AS_ASSAY, COVARIATES, EXTERNAL, SIX_MONTH

_WITHOUT_GENES = (ADJUST_FOR, COVARIATES, "mean", "zero")
_MAX_STRATA = 7  # in the scatter figure


def section(lead: Lead) -> Section | None:
    if not (names := [spec.name for spec in lead.data.cohorts("validation")]):
        return None
    notes = lead.data.notes("validate", cohort=names)
    blocks = [block for name in names for block in _cohort(lead, name, notes.particular_to(name))]
    return Section("validation", "External validation", [*_pooled(lead), notes.shared(), *blocks])


def _pooled(lead: Lead) -> Iterator[Block]:
    of_signature = {"model": lead.model, "estimate": EXTERNAL, "metric": lead.metric}
    for _, pooled in lead.data.table("pooled_performance", **of_signature).iterrows():
        rows = lead.data.table("performance", **of_signature)
        yield cohort_forest(lead, rows, pooled, "external_cohorts", "Each validation cohort")


def _cohort(lead: Lead, cohort: str, notes: Notes) -> Iterator[Block]:
    data = lead.data
    yield Heading(cohort)
    verdict = data.table("external_verdict", cohort=cohort, model=lead.model)
    for _, row in verdict.iterrows():
        yield Text(cohorts.validation_finding(lead, row), "finding")
        used = cohorts.genes_used(lead, cohort, name_missing=True) or "no genes"
        used += cohorts.ADAPTED * (row["way"] == "adapted")
        yield Text(f"Scored without refitting on {cohorts.scored_size(lead, row)}, using {used}.")
    yield notes
    scores = data.table("performance", cohort=cohort, model=[*lead.settings.models, *_WITHOUT_GENES])
    if len(verdict):
        yield _predictions(lead, cohort)
    for estimate, rows in scores[scores["estimate"] != AS_ASSAY].groupby("estimate") if len(scores) else ():
        table = _scores(lead, rows)
        yield table if estimate == EXTERNAL else Details(display.estimate(estimate), [table])
    if len(gains := data.table("comparisons", cohort=cohort, model=lead.model, baseline=_WITHOUT_GENES)):
        yield difference_table(lead, gains)
    if len(verdict):
        yield Details("Compared with the scores in discovery", [_profile(lead, cohort)])
        yield Details("Strata, calibration, and comparison with a constant", list(_detail(lead, cohort)))
        yield from cohort_differences.differences(lead, cohort)
    yield from cohort_differences.mapping(lead, cohort)


def _predictions(lead: Lead, cohort: str) -> Chart:
    data, of_signature = lead.data, {"cohort": cohort, "model": lead.model}
    rows = data.table(lead.outcome.plotted_table, estimate=EXTERNAL, **of_signature)
    samples = data.table("predictions", estimate=EXTERNAL, **of_signature)
    scores = data.table("performance", estimate=EXTERNAL, metric=lead.metric, **of_signature)
    by_stratum = data.table("external_strata", **of_signature)
    strata = list(by_stratum.get("stratum", pd.Series()).unique())
    parts = [(f"All samples (n = {len(samples)})", where(rows, **lead.outcome.whole_cohort), scores)]
    if len(strata) > 1:
        parts += [
            (
                f"{name} (n = {len(where(samples, stratum=name))})",
                where(rows, stratum=name),
                where(by_stratum, stratum=name, metric=lead.metric),
            )
            for name in strata[:_MAX_STRATA]
        ]
    count = len(parts) + 1
    figure, axes = sheet(
        count,
        columns=2 if count in (2, 4) else 3,
        height=2.2 if count in (2, 4) else 1.65,
        margins=(0.65, 0.15, 0.28, 0.58),
        key=lead.outcome.plot_key,
    )
    for ax, (name, part, score) in zip([axes[0], *axes[2:]], parts, strict=True):
        lead.outcome.draw_predictions(ax, part, name, SERIES[0])
        write_score(ax, lead.metric_name, score, lead.outcome.score_on_top)
    lead.outcome.draw_calibration(axes[1], data.table("external_calibration", **of_signature))
    caption = (
        f"The signature was not refitted. {lead.outcome.plot_caption} Calibration is in bins of about equal "
        "size. Scores and bins have 95% intervals."
    )
    if len(data.table("transfer", way="adapted", **of_signature)) and lead.outcome.spec.has_case_mix:
        caption += f" {cohorts.case_mix_caveat(lead)}"
    if len(parts) > 1:
        caption += " The other panels are strata."
        caption += f" The first {_MAX_STRATA} of {len(strata)} are shown." * (len(strata) > _MAX_STRATA)
    name, title = (
        data.file_name("external", cohort),
        f"Predictions of {data.outcome(cohort).name} in {cohort}",
    )
    return Chart(
        name, figure, title, caption, [lead.outcome.plotted_table, *data.written("external_calibration")]
    )


def _profile(lead: Lead, cohort: str) -> Chart:
    of_signature = {"model": lead.model, "metric": lead.metric}
    inside = [lead.scores(model=lead.model, estimate=e) for e in (*display.OPTIMISTIC[::-1], lead.estimate)]
    whole, scaled = (
        lead.data.table("performance", cohort=cohort, estimate=e, **of_signature)
        for e in (EXTERNAL, SIX_MONTH)
    )
    strata = lead.data.table("external_strata", cohort=cohort, **of_signature)
    names, marks = [], []
    parts = [part for part in (*inside, whole, strata, scaled) if len(part)]
    for part in parts:
        for row in part.itertuples():
            name = f"External: {row.stratum}" if part is strata else display.estimate(row.estimate)
            names.append(name if part is scaled or "n" not in part else f"{name}, n = {row.n}")
            secondary = part is scaled or (part is not strata and row.estimate in display.OPTIMISTIC)
            marks.append(SECONDARY if secondary else SERIES[1] if row.cohort == cohort else SERIES[0])
    rows = pd.concat(part[["value", "low", "high"]] for part in parts)
    figure = forest(names, rows, lead.metric_name, reference=lead.chance, marks=marks)
    caption = (
        "Circles are discovery and squares this cohort, with 95% intervals. Open marks are "
        "optimistic, or sensitivity checks. The dashed line is chance."
    )
    sources = ["performance", *["external_strata"] * bool(len(strata))]
    name = lead.data.file_name("external_profile", cohort)
    return Chart(name, figure, f"From discovery to {cohort}", caption, sources)


def _scores(lead: Lead, rows: pd.DataFrame) -> Table:
    order = [lead.model, *lead.settings.models, *_WITHOUT_GENES]
    first, cells = by_metric(lead.outcome, in_order(rows, "model", order), ["model"])
    caption = f"Scores of {numbers.counted(first['n'].iloc[0], 'sample')}, with 95% intervals."
    if first["n"].nunique() > 1:
        caption = "Scores with 95% intervals. Each model is scored on the samples that have all its values."
        cells = {"Samples": [f"{count:,}" for count in first["n"]], **cells}
    return Table(caption, {"Model": display.models(first["model"]), **cells}, ["performance"])


def _detail(lead: Lead, cohort: str) -> Iterator[Block]:
    of_signature = {"cohort": cohort, "model": lead.model}
    if len(strata := lead.data.table("external_strata", **of_signature)):
        first, cells = by_metric(lead.outcome, strata, ["stratum"])
        columns = {"Stratum": first["stratum"], "n": first["n"], **cells}
        yield Table("Scores by stratum, with 95% intervals.", columns, ["external_strata"])
    if len(nulls := lead.data.table("external_nulls", **of_signature).dropna(subset="value")):
        first, cells = by_metric(lead.outcome, nulls, ["null_model"], signed=True)
        columns = {"Against": display.models(first["null_model"])} | {
            f"Difference in {k}": v for k, v in cells.items()
        }
        yield Table(
            "Paired differences in error. Below zero, the signature is better.", columns, ["external_nulls"]
        )
    if len(measures := lead.data.table("external_calibration_measures", **of_signature)):
        yield cohort_differences.calibration(measures, "external_calibration_measures")
    if len(checks := lead.data.table("external_linearity", cohort=cohort)):
        yield cohort_differences.linearity(checks)
