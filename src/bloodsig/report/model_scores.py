"""Models side by side on the same folds: their scores, and their paired differences."""

import pandas as pd

from bloodsig.report.blocks import Chart, Table
from bloodsig.report.data import in_order
from bloodsig.report.figures.drawing import GREY, SERIES, Mark
from bloodsig.report.figures.plots import forest
from bloodsig.report.lead import Lead
from bloodsig.report.pooled_scores import TWO_INTERVALS
from bloodsig.report.score_table import by_metric, without_constant_intervals
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.study.study import POOLED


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
