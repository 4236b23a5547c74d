"""The panel against simpler and larger models, and its errors by subgroup."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.report.blocks import Block, Chart, Details, Section, Table, Text
from bloodsig.report.figures.plots import forest
from bloodsig.report.lead import Lead
from bloodsig.report.scores import by_metric, difference_table, model_chart, model_table
from bloodsig.report.wording import display, numbers
from bloodsig.results.models import combined
from bloodsig.results.result_tables import where
from bloodsig.table_codes import ADJUST_FOR, BEST_GENE, COVARIATES

_MAX_SUBGROUPS = 30  # in the figure


def section(lead: Lead) -> Section:
    return Section("comparators", "Simpler models and subgroups", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    others = [model for model in lead.settings.models if model != lead.model]
    with_covariates = [combined(model, COVARIATES) for model in (lead.model, *others)]
    models = [
        lead.model,
        *others,
        BEST_GENE,
        "all_features",
        ADJUST_FOR,
        COVARIATES,
        *with_covariates,
        "mean",
    ]
    if lead.adjusted_for:
        yield Text(
            f"The study adjusts for {lead.adjusted_for}, which every panel's model also holds. What the "
            f"genes add is the difference from “{display.model(ADJUST_FOR)}”."
        )
    if covariates := lead.named_by_all("covariates"):
        yield Text(f"Covariates: {display.listed(covariates)}.")
    yield lead.data.notes("comparators", cohort=lead.cohort)
    yield model_chart(lead, models, "comparators", "The panel against other models")
    compared = lead.table("comparisons", model=models[:1] + with_covariates[:1], baseline=models)
    yield difference_table(lead, compared)
    yield Details("Every score of every model", [model_table(lead, models)])
    if len(subgroups := lead.each("subgroups", model=lead.model)):
        yield Details("Performance by subgroup", list(_subgroups(lead, subgroups)))


def _subgroups(lead: Lead, rows: pd.DataFrame) -> Iterator[Block]:
    metric = lead.metric if lead.metric in set(rows["metric"]) else rows["metric"].iloc[0]
    cohorts = lead.cohort_column(rows)
    rows = rows.assign(variable=cohorts.mask(cohorts != "", cohorts + ", ") + rows["variable"])
    scored = where(rows, metric=metric)
    drawn, whole = (
        scored.head(_MAX_SUBGROUPS),
        lead.model_rows("performance", estimate=lead.estimate, metric=metric),
    )
    figure = forest(
        [f"{row.variable}: {row.group} (n = {row.n})" for row in drawn.itertuples()],
        drawn,
        f"{lead.outcome.label(metric)} in held-out people",
        reference=whole["value"].iloc[0] if len(whole) else None,
        decimals=numbers.metric_decimals(metric, drawn["value"]),
    )
    caption = "The same held-out predictions, with 95% intervals."
    caption += " The dashed line is the whole cohort." * bool(len(whole))
    if not lead.outcome.metric(lead.outcome.primary).ranks:
        caption += " A group whose outcome varies more has larger errors, however good the model."
    if len(drawn) < len(scored):
        caption += f" The first {len(drawn)} of {len(scored)} groups are shown."
    yield Chart("subgroups", figure, "Performance by subgroup", caption, ["subgroups", "performance"])
    first, cells = by_metric(lead.outcome, rows, ["variable", "group"])
    columns = {"Variable": first["variable"], "Group": first["group"], "Samples": numbers.counts(first["n"])}
    yield Table("Every score by subgroup, with 95% intervals.", columns | cells, ["subgroups"])
