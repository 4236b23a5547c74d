"""The panel against simpler and larger models, and its errors by subgroup."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.evaluation.scoring import MIN_SUBGROUP
from bloodsig.outcomes.metrics import LOWER_IS_BETTER
from bloodsig.report.blocks import Block, Chart, Details, NotRun, Section, Table, Text
from bloodsig.report.data import Lead, where
from bloodsig.report.figures.drawing import GREY, SERIES, Mark
from bloodsig.report.figures.plots import forest
from bloodsig.report.score_table import by_metric
from bloodsig.report.wording import labels, numbers

_MAX_SUBGROUPS = 30  # in the figure


def section(lead: Lead) -> Section:
    return Section("comparators", "Simpler models and subgroups", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    others = [model for model in lead.settings.models if model != lead.model]
    with_covariates = [f"{model}+covariates" for model in (lead.model, *others)]
    models = [lead.model, *others, "all_features", "covariates", *with_covariates, "mean"]
    if lead.cohort.covariates:
        yield Text(f"Covariates: {labels.listed(lead.cohort.covariates)}.")
    else:
        yield NotRun("The panel was not compared with clinical variables: the study names no `covariates`.")
    yield lead.data.notes("comparators", cohort=lead.cohort.name)
    yield model_chart(lead, models, "comparators", "The panel against other models")
    compared = lead.table("comparisons", model=models[:1] + with_covariates[:1], baseline=models)
    yield difference_table(lead, compared)
    yield Details("Every score of every model", [model_table(lead, models)])
    if len(subgroups := lead.own("subgroups")):
        yield Details("Performance by subgroup", list(_subgroups(lead, subgroups)))
    else:
        yield NotRun(
            f"Subgroups need `strata`, a `batch` or a categorical covariate with {MIN_SUBGROUP} samples in "
            "a group."
        )


def _scores(lead: Lead, models: list[str]) -> pd.DataFrame:
    rows = lead.table("performance", model=models)
    other_panels = rows["model"].isin(lead.settings.models) & (rows["model"] != lead.model)
    rows = rows[
        rows["estimate"] == rows["model"].map(labels.held_out_estimate).where(other_panels, lead.estimate)
    ]
    return rows.sort_values("model", key=lambda column: column.map(models.index), kind="stable")


def model_chart(lead: Lead, models: list[str], name: str, title: str) -> Chart:
    rows = where(_scores(lead, models), metric=lead.metric)
    marks = [SERIES[0] if model == lead.model else Mark(GREY, "s") for model in rows["model"]]
    figure = forest(labels.models(rows["model"]), rows, lead.score_name, reference=lead.chance, marks=marks)
    caption = "All on the same folds, with 95% intervals. The dashed line is chance."
    return Chart(name, figure, title, caption, ["performance"])


def model_table(lead: Lead, models: list[str]) -> Table:
    first, cells = by_metric(_scores(lead, models), ["model"])
    caption = f"{labels.estimate(lead.estimate)} scores with 95% intervals."
    return Table(caption, {"Model": labels.models(first["model"]), **cells}, ["performance"])


def difference_table(lead: Lead, rows: pd.DataFrame) -> Table:
    first, cells = by_metric(rows, ["model", "baseline"], "difference", signed=True)
    columns = {"Model": labels.models(first["model"]), "Against": labels.models(first["baseline"])}
    columns |= {f"Difference in {metric}": column for metric, column in cells.items()}
    error = labels.metric(where(rows, metric=LOWER_IS_BETTER)["metric"].iloc[0])
    caption = (
        "The model's score minus the other's, on the same people, with 95% intervals. "
        f"A higher {labels.metric(lead.metric)} and a lower {error} are better."
    )
    return Table(caption, columns, ["comparisons"])


def _subgroups(lead: Lead, rows: pd.DataFrame) -> Iterator[Block]:
    metric = lead.metric if lead.metric in set(rows["metric"]) else rows["metric"].iloc[0]
    scored = where(rows, metric=metric)
    drawn = scored.head(_MAX_SUBGROUPS)
    figure = forest(
        [f"{row.variable}: {row.group} (n = {row.n})" for row in drawn.itertuples()],
        drawn,
        f"{labels.estimate(lead.estimate)} {labels.metric(metric)}",
        reference=lead.own("performance", estimate=lead.estimate, metric=metric)["value"].iloc[0],
        decimals=numbers.metric_decimals(metric, drawn["value"]),
    )
    caption = "The same held-out predictions, with 95% intervals. The dashed line is the whole cohort."
    caption += lead.outcome.subgroup_caveat
    if len(drawn) < len(scored):
        caption += f" The first {len(drawn)} of {len(scored)} groups are shown."
    yield Chart("subgroups", figure, "Performance by subgroup", caption, ["subgroups", "performance"])
    first, cells = by_metric(rows, ["variable", "group"])
    columns = {"Variable": first["variable"], "Group": first["group"], "Samples": numbers.counts(first["n"])}
    yield Table("Every score by subgroup, with 95% intervals.", columns | cells, ["subgroups"])
