"""The locked signature in each validation cohort, and a given panel's own coefficients."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.analyses.validation import EXTERNAL, SIX_MONTH
from bloodsig.report import labels, numbers, prediction_plots
from bloodsig.report.blocks import Block, Chart, Fold, Heading, NotRun, Section, Table, Text
from bloodsig.report.drawing import SECONDARY, SERIES, sheet
from bloodsig.report.plots import forest
from bloodsig.report.results import Lead, where
from bloodsig.report.score_table import by_metric
from bloodsig.report.sections import transfer

_CONSTANTS = ("mean", "zero")
_MAX_STRATA = 7  # in the scatter figure


def section(lead: Lead) -> Section:
    cohorts = lead.results.cohorts("validation")
    blocks = [block for cohort in cohorts for block in _cohort(lead, cohort.name)]
    if not cohorts:
        blocks.append(NotRun("The study has no cohort with `role: validation`."))
    return Section("validation", "External validation", [*blocks, *_published(lead)])


def _cohort(lead: Lead, cohort: str) -> Iterator[Block]:
    results = lead.results
    yield Heading(cohort)
    verdict = results.table("external_verdict", cohort=cohort, model=lead.model)
    yield from (Text(message, "lead") for message in verdict.get("message", []))
    yield results.notes("validate", cohort=cohort)
    scores = results.table("performance", cohort=cohort, model=[*lead.settings.models, *_CONSTANTS])
    if len(verdict):
        yield _predictions(lead, cohort)
        yield _profile(lead, cohort)
    for estimate, rows in scores.groupby("estimate") if len(scores) else ():
        table = _scores(lead, rows)
        yield table if estimate == EXTERNAL else Fold(labels.estimate(estimate), [table])
    if len(verdict):
        yield Fold("Strata, null models and calibration", list(_detail(lead, cohort)))
        yield from transfer.differences(lead, cohort)
    yield from transfer.mapping(lead, cohort)


def _predictions(lead: Lead, cohort: str) -> Chart:
    results, own = lead.results, {"cohort": cohort, "model": lead.model}
    rows = results.table("predictions", estimate=EXTERNAL, **own)
    strata = list(results.table("external_strata", **own).get("stratum", pd.Series()).unique())
    parts = [("All", rows)]
    if len(strata) > 1:
        parts += [(name, where(rows, stratum=name)) for name in strata[:_MAX_STRATA]]
    count = len(parts) + 1
    figure, axes = sheet(count, columns=2 if count in (2, 4) else 3, height=2.2 if count in (2, 4) else 1.65)
    for ax, (name, part) in zip([axes[0], *axes[2:]], parts, strict=True):
        title = f"{name} (n = {len(part)})"
        if lead.signature.binary:
            prediction_plots.roc(ax, part, title)
        else:
            prediction_plots.observed_against_predicted(ax, part, title, "")
    bins = results.table("external_calibration", **own)
    prediction_plots.calibration(axes[1], bins, "Calibration", lead.signature.binary)
    caption = (
        f"{labels.model(lead.model)}, with no refit. Calibration is in bins of about equal size, with 95% "
        "intervals."
    )
    if len(parts) > 1:
        caption += " The other panels are strata."
        caption += f" The first {_MAX_STRATA} of {len(strata)} are shown." * (len(strata) > _MAX_STRATA)
    name, title = (
        results.file_name("external", cohort),
        f"Predictions of {lead.signature.outcome.column} in {cohort}",
    )
    return Chart(name, figure, title, caption, ["predictions", "external_calibration"])


def _profile(lead: Lead, cohort: str) -> Chart:
    own = {"model": lead.model, "metric": lead.metric}
    inside = [lead.table("performance", estimate=e, **own) for e in (*labels.OPTIMISTIC[::-1], lead.estimate)]
    whole, scaled = (
        lead.results.table("performance", cohort=cohort, estimate=e, **own) for e in (EXTERNAL, SIX_MONTH)
    )
    strata = lead.results.table("external_strata", cohort=cohort, **own)
    names, marks = [], []
    parts = [part for part in (*inside, whole, strata, scaled) if len(part)]
    for part in parts:
        for row in part.itertuples():
            name = f"External: {row.stratum}" if part is strata else labels.estimate(row.estimate)
            names.append(name if part is scaled else f"{name}, n = {row.n}")
            secondary = part is scaled or (part is not strata and row.estimate in labels.OPTIMISTIC)
            marks.append(SECONDARY if secondary else SERIES[1] if row.cohort == cohort else SERIES[0])
    rows = pd.concat(part[["value", "low", "high"]] for part in parts)
    figure = forest(names, rows, labels.metric(lead.metric), reference=lead.chance, marks=marks)
    caption = (
        "Circles are the discovery cohort and squares this one, with 95% intervals. Open marks are not "
        "primary evidence."
    )
    sources = ["performance", *["external_strata"] * bool(len(strata))]
    name = lead.results.file_name("external_profile", cohort)
    return Chart(name, figure, f"From discovery to {cohort}", caption, sources)


def _scores(lead: Lead, rows: pd.DataFrame) -> Table:
    order = [lead.model, *lead.settings.models, *_CONSTANTS]
    first, cells = by_metric(
        rows.sort_values("model", key=lambda names: names.map(order.index), kind="stable"), ["model"]
    )
    caption = f"Scores of {numbers.counted(first['n'].iloc[0], 'sample')}, with 95% intervals."
    return Table(caption, {"Model": labels.models(first["model"]), **cells}, ["performance"])


def _detail(lead: Lead, cohort: str) -> Iterator[Block]:
    own = {"cohort": cohort, "model": lead.model}
    if len(strata := lead.results.table("external_strata", **own)):
        first, cells = by_metric(strata, ["stratum"])
        columns = {"Stratum": first["stratum"], "n": first["n"], **cells}
        yield Table("Scores by stratum, with 95% intervals.", columns, ["external_strata"])
    first, cells = by_metric(lead.results.table("external_nulls", **own), ["null_model"], signed=True)
    columns = {"Against": labels.models(first["null_model"])} | {
        f"Difference in {k}": v for k, v in cells.items()
    }
    yield Table(
        "Paired differences in error. Below zero, the signature is better.", columns, ["external_nulls"]
    )
    yield transfer.calibration(lead.results.table("external_calibration_measures", **own))
    if len(checks := lead.results.table("external_linearity", cohort=cohort)):
        yield transfer.linearity(checks)


def _published(lead: Lead) -> Iterator[Block]:
    if not isinstance(lead.settings.panel, dict):
        return
    results = lead.results
    yield Heading("The panel's own coefficients, with no refit")
    if len(rows := results.table("performance", model="published")):
        first, cells = by_metric(rows, ["cohort"])
        caption = "The coefficients that the study gives, on standardised expression, with 95% intervals."
        yield Table(
            caption,
            {"Cohort": first["cohort"], "n": first["n"], **cells},
            ["performance", "published_scores"],
        )
    yield results.notes("published")
