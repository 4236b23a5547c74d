"""How well the signature predicts people who were held out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bloodsig.analyses.calibration import calibration_bins
from bloodsig.evaluation.scoring import CORRECTED
from bloodsig.report.blocks import Block, Chart, Details, Section, Table, Text
from bloodsig.report.data import Lead
from bloodsig.report.figures.drawing import GREY, SERIES, Mark, describe, sheet
from bloodsig.report.figures.prediction_plots import write_score
from bloodsig.report.score_table import by_metric
from bloodsig.report.wording import labels, numbers

_NO_CURVE = (
    "No learning curve is drawn. The panel did not beat chance, so there is no sign that more people would "
    "help, and the curve of pure noise often rises too."
)


def section(lead: Lead) -> Section:
    return Section("performance", "Cross-validated performance", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    redone = "The coefficients were" if lead.given else "Gene selection and every other step were"
    yield Text(
        f"{redone} redone in each training fold, and then tested on the people left out of it. A fold trains "
        "on fewer people than the final model does, so the estimate tends to be low. Its interval allows for "
        "who was tested, but not for who was trained on, so it holds the final model's true score less often "
        "than 95% of the time."
    )
    yield lead.data.notes("performance", cohort=lead.cohort.name)
    yield _predictions(lead)
    yield _scores(lead, lead.model)
    if bounds := lead.signature.residual_quantiles:
        reach = numbers.span(*bounds, numbers.decimals_for(bounds), signed=True)
        yield Text(
            f"For one new person, the 90% prediction interval runs from {reach} around the prediction."
        )
    for model in lead.settings.models:
        if model != lead.model:
            yield Details(f"Scores of the other panel: {labels.model(model)}", [_scores(lead, model)])
    if len(paper := lead.table("paper_protocol")):
        yield Details("The six-probe paper's protocol", [_paper(paper)])
    yield lead.data.notes("learning_curve", cohort=lead.cohort.name)
    if len(curve := lead.table("learning_curve")):
        yield Text(_NO_CURVE) if lead.failed else Details("Would more people help?", [_learning(lead, curve)])


def _scores(lead: Lead, model: str) -> Table:
    order = [labels.held_out_estimate(model), CORRECTED, *labels.OPTIMISTIC]
    rows = lead.table("performance", model=model, estimate=order)
    first, cells = by_metric(
        rows.iloc[np.argsort(rows["estimate"].map(order.index), kind="stable")], ["estimate"]
    )
    caption = f"{labels.model(model)}: scores with 95% intervals."
    if CORRECTED in set(first["estimate"]):
        caption += " The corrected row allows for this being the best of the selectors tried."
    if "nrmse" in set(rows["metric"]):
        caption += " nRMSE is RMSE divided by the outcome's range."
    columns = {"Estimate": map(labels.estimate, first["estimate"]), **cells}
    return Table(caption, columns, ["performance"], first["estimate"].isin(labels.OPTIMISTIC))


def _predictions(lead: Lead) -> Chart:
    outcome = lead.outcome
    figure, (left, middle, right) = sheet(3, columns=3, height=1.7, margins=(0.6, 0.1, 0.28, 0.48))
    for ax, estimate, mark in ((left, lead.estimate, SERIES[0]), (right, labels.IN_SAMPLE, Mark(GREY))):
        title = "Held-out people" if ax is left else labels.estimate(estimate)
        outcome.draw_predictions(ax, lead.own("predictions", estimate=estimate), title, mark)
        write_score(ax, lead.own("performance", estimate=estimate, metric=lead.metric))
    first = lead.own("predictions", estimate=lead.estimate, repeat=1)
    bins = calibration_bins(
        first["observed"], first["predicted"], first["sample"], outcome.predicts_probability
    )
    # The table names no people, and an interval that took each sample for one would be too narrow.
    repeated = any(row.people < row.samples for row in lead.table("cohorts").itertuples())
    outcome.draw_calibration(middle, bins.assign(low=np.nan) if repeated else bins)
    caption = (
        f"Left: held-out predictions of {outcome.name}, with the score and its 95% interval. "
        f"{outcome.plot_caption} Middle: those predictions in bins of about equal size"
        f"{'' if repeated else ', with 95% intervals'}; well-calibrated bins lie on the diagonal. Right: the "
        "final model, on the samples that it was fitted to."
    )
    if lead.settings.rounds > 1:
        caption += " Points are from the first repeat of the folds, and the score is the mean over repeats."
    title = f"{outcome.figure_title} in {lead.cohort.name}"
    return Chart(outcome.figure_name, figure, title, caption, ["predictions", "performance"])


def _paper(rows: pd.DataFrame) -> Table:
    keys = ["model", "estimate", "design"]
    first, cells = by_metric(rows, keys)
    for metric, own in rows.groupby("metric", sort=False):
        decimals, spread = (
            numbers.metric_decimals(metric, own["value"]),
            first[keys].merge(own, how="left")["sd"],
        )
        cells[labels.metric(metric)] = [
            cell if pd.isna(sd) else f"{cell} (± {numbers.number(sd, decimals)})"
            for cell, sd in zip(cells[labels.metric(metric)], spread, strict=True)
        ]
    columns = {
        "Model": labels.models(first["model"]),
        "Estimate": [f"{labels.estimate(row.estimate)}, {row.design}" for row in first.itertuples()],
        **cells,
    }
    caption = (
        "The panel is fixed and only its coefficients are cross-validated. Leave-one-out scores have 95% "
        "intervals; 5-fold scores are the mean ± SD over folds."
    )
    return Table(caption, columns, ["paper_protocol"], first["estimate"].isin(labels.OPTIMISTIC))


def _learning(lead: Lead, rows: pd.DataFrame) -> Chart:
    marks = dict(zip(lead.settings.models, SERIES, strict=False))
    key = [(labels.model(model), mark) for model, mark in marks.items()]
    figure, (ax,) = sheet(columns=1, height=1.9, key=key, width=4.8, margins=(0.65, 0.15, 0.08, 0.48))
    for model, own in rows.groupby("model", sort=False):
        mark = marks[model]
        ax.fill_between(own["training_people"], own["low"], own["high"], color=mark.colour, alpha=0.13, lw=0)
        ax.plot(own["training_people"], own["value"], color=mark.colour, marker=mark.shape, ms=5)
    ax.axhline(lead.chance, color=GREY, lw=0.7, ls=(0, (3, 2)))
    describe(ax, x="People in a training fold", y=lead.score_name)
    caption = (
        "The whole procedure on part of each training fold, with 95% intervals. A curve that is still rising "
        "above the dashed line of chance suggests that a larger cohort would do better. A rise below the "
        "line does not, because noise also overfits less with more people."
    )
    if (rows.groupby("model")["value"].last() <= lead.chance).all():
        caption += " No curve ends above chance here, so there is no sign that more people would help."
    return Chart("learning_curve", figure, "Learning curve", caption, ["learning_curve"])
