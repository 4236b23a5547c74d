"""The score with fewer genes, and with fewer people. A panel that failed gets neither curve."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from bloodsig.report.blocks import Block, Chart, Details, Text
from bloodsig.report.figures.drawing import DASHED, SERIES, describe, sheet
from bloodsig.report.lead import Lead
from bloodsig.report.wording import display


def size_curve(lead: Lead) -> Iterator[Block]:
    rows = lead.table("size_curve")
    if lead.failed or rows.empty or rows["features"].max() == 1:
        return
    caption = (
        "Each fold's panel was cut to its strongest features and fitted again, with the reported panel's 95% "
        "interval. The dashed line is chance. A size picked from this curve is flattered by being picked, so "
        "it needs another cohort to test it."
    )
    figure = _curves(lead, rows, "features", "Most features allowed")
    yield Details(
        "Would fewer genes do?", [Chart("size_curve", figure, "Size curve", caption, ["size_curve"])]
    )


def learning_curve(lead: Lead) -> Iterator[Block]:
    yield lead.data.notes("learning_curve", cohort=lead.cohort)
    if (rows := lead.table("learning_curve")).empty:
        return
    if lead.failed:
        yield Text(
            f"No learning curve is drawn. The panel {lead.failure}, so there is no sign that more people "
            "would help, and the curve of pure noise often rises too."
        )
        return
    caption = (
        "The whole procedure on part of each training fold, in one repeat, with the reported panel's 95% "
        "interval. The last point is the headline score. A curve "
        "that is still rising above the dashed line of chance suggests that a larger cohort would do better. "
        "A rise below the line does not, because noise also overfits less with more people."
    )
    if (rows.groupby("model")["value"].last() <= lead.chance).all():
        caption += " No curve ends above chance here, so there is no sign that more people would help."
    figure = _curves(lead, rows, "training_people", "People in a training fold")
    chart = Chart("learning_curve", figure, "Learning curve", caption, ["learning_curve"])
    yield Details("Would more people help?", [chart])


def _curves(lead: Lead, rows: pd.DataFrame, column: str, axis: str) -> Figure:
    marks = dict(zip(lead.settings.models, SERIES, strict=False))
    key = [(display.model(model), marks[model]) for model in rows["model"].unique()]
    figure, (ax,) = sheet(columns=1, height=1.9, key=key, width=4.8, margins=(0.65, 0.15, 0.08, 0.48))
    for model, model_rows in rows.groupby("model", sort=False):
        mark = marks[model]
        if model == lead.model:
            ax.fill_between(
                model_rows[column], model_rows["low"], model_rows["high"], color=mark.colour, alpha=0.13, lw=0
            )
        ax.plot(model_rows[column], model_rows["value"], color=mark.colour, marker=mark.shape, ms=5)
    ax.axhline(lead.chance, **DASHED)
    ax.locator_params(axis="x", integer=True)
    describe(ax, x=axis, y=f"{lead.design.score_kind} {lead.metric_name}")
    return figure
