"""How well the signature predicts people who were held out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bloodsig.analyses.calibration import calibration_bins
from bloodsig.evaluation.scoring import CORRECTED
from bloodsig.report import labels, numbers, prediction_plots
from bloodsig.report.blocks import Block, Chart, Fold, Section, Table, Text
from bloodsig.report.drawing import GREY, SERIES, Mark, describe, sheet
from bloodsig.report.results import Lead, where
from bloodsig.report.score_table import by_metric


def section(lead: Lead) -> Section:
    return Section("performance", "Performance", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    redone = "The coefficients were" if lead.settings.panel else "Selection and every other step were"
    yield Text(
        f"{redone} redone in each training fold, to predict the people whom it left out. A fold trains on "
        "fewer people than the final model does, so the estimate tends to be low. Its interval reflects who "
        "was tested, not who was trained on, and so covers the final model's true score less often than 95%."
    )
    yield lead.results.notes("performance", cohort=lead.cohort.name)
    yield _classes(lead) if lead.signature.binary else _scatter(lead)
    yield _scores(lead, lead.model)
    if bounds := lead.signature.residual_quantiles:
        reach = numbers.span(*bounds, numbers.decimals_for(bounds), signed=True)
        yield Text(
            f"For one new person, the 90% prediction interval runs from {reach} around the prediction."
        )
    for model in lead.settings.models:
        if model != lead.model:
            yield Fold(f"The same for {labels.model(model)}", [_scores(lead, model)])
    if len(paper := lead.table("paper_protocol")):
        yield Fold("The six-probe paper's protocol", [_paper(paper)])
    yield lead.results.notes("learning_curve", cohort=lead.cohort.name)
    if len(curve := lead.table("learning_curve")):
        yield Fold("Would more people help?", [_learning_curve(lead, curve)])


def _scores(lead: Lead, model: str) -> Table:
    order = [lead.estimate, CORRECTED, *labels.OPTIMISTIC]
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


def _scatter(lead: Lead) -> Chart:
    figure, axes = sheet(2)
    for ax, estimate, mark in zip(
        axes, (lead.estimate, labels.IN_SAMPLE), (SERIES[0], Mark(GREY)), strict=True
    ):
        rows = lead.own("predictions", estimate=estimate, repeat=1)
        name = lead.signature.outcome.column
        prediction_plots.observed_against_predicted(ax, rows, labels.estimate(estimate), name, mark)
    first = " in the first repeat" * (lead.settings.rounds > 1)
    caption = (
        f"Left: each sample's held-out prediction{first}. Right: the final model on the samples that it was "
        "fitted to. The line marks perfect prediction."
    )
    return Chart("observed_predicted", figure, "Observed against predicted", caption, ["predictions"])


def _classes(lead: Lead) -> Chart:
    held_out = lead.own("predictions", estimate=lead.estimate)
    figure, (left, middle, right) = sheet(3, columns=3, height=1.7, margins=(0.55, 0.1, 0.28, 0.48))
    prediction_plots.roc(left, held_out, f"{labels.estimate(lead.estimate)} ROC")
    first = where(held_out, repeat=1)
    bins = calibration_bins(first["observed"], first["predicted"], first["sample"], binary=True)
    # The table names no people, and an interval that took each sample for one would be too narrow.
    repeated = any(row.people < row.samples for row in lead.table("cohorts").itertuples())
    prediction_plots.calibration(middle, bins.assign(low=np.nan) if repeated else bins, "Calibration", True)
    in_sample = lead.own("predictions", estimate=labels.IN_SAMPLE)
    prediction_plots.roc(right, in_sample, labels.estimate(labels.IN_SAMPLE), GREY)
    caption = (
        "Left: held-out predictions, a curve for each repeat. Middle: the first repeat's, in bins of about "
        f"equal size{'' if repeated else ' with 95% intervals'}; true probabilities lie on the diagonal. "
        "Right: the final model on the samples that it was fitted to."
    )
    return Chart("roc_calibration", figure, "ROC and calibration", caption, ["predictions"])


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


def _learning_curve(lead: Lead, rows: pd.DataFrame) -> Chart:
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
