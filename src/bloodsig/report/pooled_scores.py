"""One score in several cohorts, and their summary."""

import pandas as pd

from bloodsig.report.blocks import Chart
from bloodsig.report.data import where
from bloodsig.report.figures import plots
from bloodsig.report.figures.drawing import POOLED_MARK, SECONDARY, SERIES
from bloodsig.report.lead import Lead


def forest(lead: Lead, scores: pd.DataFrame, pooled: pd.Series, name: str, title: str) -> Chart:
    """`scores` are rows of `performance`, and `pooled` is their row of `pooled_performance`."""
    scores = where(scores, metric=lead.metric)
    names = [*(f"{row.cohort} (n = {row.n:,})" for row in scores.itertuples()), "Pooled"]
    rows = [*scores[["value", "low", "high"]].to_numpy(), pooled[["value", "low", "high"]].to_numpy()]
    marks = [*[SERIES[0]] * len(scores), POOLED_MARK]
    caption = "With 95% intervals, pooled by random effects. The dashed line is chance."
    if pd.notna(pooled["next_low"]):
        names, marks = [*names, "A next cohort"], [*marks, SECONDARY]
        rows.append(pooled[["value", "next_low", "next_high"]].to_numpy())
        caption += " The last row is where one more cohort like these is expected to score."
    else:
        caption += " It takes three cohorts to say what a next cohort would score."
    table = pd.DataFrame(rows, columns=["value", "low", "high"], dtype=float)
    figure = plots.forest(names, table, lead.metric_name, reference=lead.chance, marks=marks)
    return Chart(name, figure, title, caption, ["performance", "pooled_performance"])
