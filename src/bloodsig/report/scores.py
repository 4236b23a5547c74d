"""Scores as tables and forest plots: by metric, by model, and by cohort."""

from collections.abc import Sequence

import pandas as pd

from bloodsig.report.blocks import Chart, Table
from bloodsig.report.data import in_order
from bloodsig.report.figures.drawing import GREY, POOLED_MARK, SECONDARY, SERIES, Mark
from bloodsig.report.figures.plots import forest
from bloodsig.report.lead import Lead
from bloodsig.report.outcome_kinds import OutcomeWording
from bloodsig.report.wording import display, numbers
from bloodsig.report.wording.citations import Citations
from bloodsig.results.result_tables import where
from bloodsig.study.study import POOLED
from bloodsig.table_codes import MEAN

TWO_INTERVALS = (
    "A pooled interval allows for cohorts differing, and says how far the result carries. The one in these "
    "cohorts does not, and says what beats chance, or another model, here."
)


def without_constant_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    constant = rows["model"].isin([MEAN, "zero"])
    return rows.assign(low=rows["low"].mask(constant), high=rows["high"].mask(constant))


def by_metric(
    outcome: OutcomeWording,
    rows: pd.DataFrame,
    keys: Sequence[str],
    value: str = "value",
    signed: bool = False,
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The first row for each value of `keys`, and each metric's cells in that order."""
    if "model" in keys and "baseline" not in keys:  # a constant prediction is only a yardstick
        rows = without_constant_intervals(rows)
    first = rows.drop_duplicates(list(keys))
    columns = {}
    for metric, metric_rows in rows.groupby("metric", sort=False):
        decimals = numbers.metric_decimals(metric, metric_rows[value])
        cells = dict(
            zip(
                _keys(metric_rows, keys), numbers.estimates(metric_rows, value, decimals, signed), strict=True
            )
        )
        columns[outcome.label(metric)] = [cells.get(key, numbers.BLANK) for key in _keys(first, keys)]
    return first, columns


def _keys(rows: pd.DataFrame, columns: Sequence[str]) -> list[tuple]:
    return list(zip(*(rows[column].tolist() for column in columns), strict=True))


def _held_out(lead: Lead, rows: pd.DataFrame, models: list[str]) -> pd.DataFrame:
    rows = where(rows, model=models)
    return in_order(rows[rows["estimate"] == rows["model"].map(lead.estimate_of)], "model", models)


def model_chart(lead: Lead, models: list[str], name: str, title: str) -> Chart:
    rows = without_constant_intervals(_held_out(lead, lead.scores(), models))
    marks = [SERIES[0] if model == lead.model else Mark(GREY, "s") for model in rows["model"]]
    figure = forest(display.models(rows["model"]), rows, lead.score_name, reference=lead.chance, marks=marks)
    caption = "All on the same folds, with 95% intervals. The dashed line is chance."
    if (rows["estimate"] != lead.estimate).any():
        caption += " The given panel's selection was not repeated, so its score may be optimistic."
    return Chart(name, figure, title, caption, [lead.score_table])


def model_table(lead: Lead, models: list[str]) -> Table:
    rows = _held_out(lead, lead.each("performance"), models)
    first, cells = by_metric(lead.outcome, rows, ["model", "cohort"])
    columns = {"Model": display.models(first["model"]), "Cohort": lead.cohort_column(first)}
    return Table("Scores of held-out people, with 95% intervals.", columns | cells, ["performance"])


def difference_table(lead: Lead, rows: pd.DataFrame) -> Table:
    pooled = (rows["cohort"] == POOLED).any()
    first, cells = by_metric(lead.outcome, rows, ["model", "baseline"], "difference", signed=True)
    columns = {"Model": display.models(first["model"]), "Against": display.models(first["baseline"])}
    columns |= {f"Difference in {metric}": column for metric, column in cells.items()}
    better = [
        f"a {'lower' if metric.is_error else 'higher'} {metric.label}"
        for metric in map(lead.outcome.metric, rows["metric"].unique())
    ]
    caption = (
        "The model's score minus the other's, on the same people, with 95% intervals. Better means "
        f"{display.listed(better)}."
    )
    if pooled:
        columns["In these cohorts"] = [
            numbers.span(row.here_low, row.here_high, signed=True) for row in first.itertuples()
        ]
        caption += f" {TWO_INTERVALS}"
    return Table(caption, columns, ["comparisons"])


def in_these_cohorts(rows: pd.DataFrame) -> pd.DataFrame:
    """With the interval that says what beats what as `low` and `high`. One cohort has only its own."""
    return rows.assign(
        **{end: rows.get(f"here_{end}", rows[end]).fillna(rows[end]) for end in ("low", "high")}
    )


def pooling_method(cite: Citations) -> str:
    return (
        "pooled as a mean weighted only by the cohorts' sizes. The 95% interval averaged over "
        f"the SD between cohorts, under a weakly informative prior {cite('rover')}; comparisons in these "
        "cohorts left that SD out"
    )


def cohort_forest(lead: Lead, scores: pd.DataFrame, pooled: pd.Series, name: str, title: str) -> Chart:
    """`scores` are rows of `performance`, and `pooled` is their row of `pooled_performance`."""
    scores = where(scores, metric=lead.metric)
    summaries = {"In these cohorts": "here_", "Pooled": "", "A next cohort": "next_"}
    names = [*(f"{row.cohort} (n = {row.n:,})" for row in scores.itertuples()), *summaries]
    rows = list(scores[["value", "low", "high"]].to_numpy())
    rows += [pooled[["value", f"{kind}low", f"{kind}high"]].to_numpy() for kind in summaries.values()]
    marks = [*[SERIES[0]] * len(scores), POOLED_MARK, POOLED_MARK, SECONDARY]
    caption = (
        f"With 95% intervals. {TWO_INTERVALS} The last row is where one more cohort like these is expected "
        "to score. The dashed line is chance."
    )
    table = pd.DataFrame(rows, columns=["value", "low", "high"], dtype=float)
    figure = forest(names, table, lead.metric_name, reference=lead.chance, marks=marks)
    return Chart(name, figure, title, caption, ["performance", "pooled_performance"])
