"""How well the signature predicts people who were held out."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from bloodsig.report import cohort_differences
from bloodsig.report.blocks import Block, Chart, Details, Section, Table, Text
from bloodsig.report.data import in_order
from bloodsig.report.figures.drawing import DASHED, GREY, SERIES, Mark, describe, sheet
from bloodsig.report.figures.prediction_plots import write_score
from bloodsig.report.lead import Lead
from bloodsig.report.scores import TWO_INTERVALS, by_metric, cohort_forest
from bloodsig.report.sentences.cohorts import case_mix_caveat
from bloodsig.report.wording import display, numbers
from bloodsig.results.designs import CROSS_VALIDATION, LEAVE_ONE_COHORT_OUT
from bloodsig.table_codes import CORRECTED, IN_SAMPLE, NESTED

_BINS = "bins of about equal size, with 95% intervals; well-calibrated bins lie on the diagonal"


def section(lead: Lead) -> Section:
    return Section("performance", lead.design.title, list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    held_out = {CROSS_VALIDATION: _cross_validation, LEAVE_ONE_COHORT_OUT: _left_out_cohorts}[lead.design]
    yield from held_out(lead)
    if bounds := lead.signature.residual_quantiles:
        reach = numbers.span(*bounds, numbers.decimals_for(bounds), signed=True)
        yield Text(
            f"For one new person, the 90% prediction interval runs from {reach} around the prediction."
        )
    if len(measures := lead.each("calibration_measures", model=lead.model)):
        table = cohort_differences.calibration(measures, "calibration_measures")
        yield Details("Calibration", [*_each_calibration(lead), table])
    if not lead.outcome.spec.predicts_probability:  # which has a section for them
        yield lead.data.notes("decision")
    for model in lead.settings.models:
        if model != lead.model:
            yield Details(f"Scores of another panel: {display.model(model)}", [_scores(lead, model)])
    if len(paper := lead.table("paper_protocol")):
        yield Details("The six-probe paper's protocol", [_paper(lead, paper)])
    yield from _size_curve(lead)
    yield from _learning_curve(lead)


def _redone(lead: Lead) -> str:
    return "The coefficients were" if lead.given else "Gene selection and every other step were"


def _cross_validation(lead: Lead) -> Iterator[Block]:
    yield Text(
        f"{_redone(lead)} redone in each training fold, and then tested on the people left out of it. A fold "
        "trains on fewer people than the final model does, so the estimate tends to be low. Its interval "
        "allows both for who was tested and for who was trained on."
    )
    yield lead.data.notes("performance", cohort=lead.cohort, level=["info", "not_run"])
    yield _predictions(lead)
    yield _scores(lead, lead.model)


def _left_out_cohorts(lead: Lead) -> Iterator[Block]:
    yield Text(
        f"Each cohort was left out in turn. {_redone(lead)} redone in the others, and then tested on it. The "
        "pooled score says how well that works on average."
        + " So few cohorts say little about how cohorts differ, which makes its interval wide."
        * (len(lead.cohorts) < lead.data.method["few_cohorts"])
    )
    yield lead.data.notes("performance", cohort=lead.cohort, level=["info", "not_run"])
    rows = lead.each("performance", model=lead.model, estimate=lead.estimate)
    yield cohort_forest(lead, rows, lead.headline, "left_out_cohorts", "Each left-out cohort")
    yield _scores(lead, lead.model)
    first, cells = by_metric(lead.outcome, rows, ["cohort"])
    table = Table(
        "Scores in each left-out cohort, with 95% intervals.",
        {"Cohort": first["cohort"], "Samples": numbers.counts(first["n"]), **cells},
        ["performance"],
    )
    yield Details("Predictions and every score in each cohort", [_each_cohort(lead), table])


def _scores(lead: Lead, model: str) -> Table:
    order = [lead.estimate_of(model), *lead.corrected["estimate"], NESTED, *display.OPTIMISTIC]
    rows = in_order(lead.table(lead.score_table, model=model, estimate=order), "estimate", order)
    first, cells = by_metric(lead.outcome, rows, ["estimate"])
    names = first["estimate"].map(display.estimate)
    caption = f"{display.model(model)}: {lead.design.score_prefix}scores with 95% intervals."
    if "here_low" in rows:
        cells["In these cohorts"] = [numbers.span(row.here_low, row.here_high) for row in first.itertuples()]
        caption += f" {TWO_INTERVALS}"
        cells["In a next cohort"] = [numbers.span(row.next_low, row.next_high) for row in first.itertuples()]
        names = names.mask(first["estimate"] == NESTED, "Folds within cohorts")
        if NESTED in set(first["estimate"]):
            caption += " Folds within cohorts test new people from the same cohorts, which is easier."
    if CORRECTED in set(first["estimate"]):
        caption += " The corrected row allows for this being the best of the selectors tried."
    if "nrmse" in set(rows["metric"]):
        caption += " nRMSE is RMSE divided by the outcome's range."
    muted = first["estimate"].isin(display.OPTIMISTIC)
    return Table(caption, {"Estimate": names, **cells}, [lead.score_table], muted)


def _predictions(lead: Lead) -> Chart:
    outcome = lead.outcome
    figure, (left, middle, right) = sheet(
        3, columns=3, height=1.7, margins=(0.6, 0.1, 0.28, 0.58), key=outcome.plot_key
    )
    for ax, estimate, mark in ((left, lead.estimate, SERIES[0]), (right, IN_SAMPLE, Mark(GREY))):
        title = "Held-out people" if ax is left else display.estimate(estimate)
        rows = lead.model_rows(outcome.plotted_table, estimate=estimate)
        outcome.draw_predictions(ax, rows, title, mark)
        write_score(
            ax, lead.metric_name, lead.scores(model=lead.model, estimate=estimate), outcome.score_on_top
        )
    outcome.draw_calibration(middle, lead.model_rows("calibration"))
    caption = (
        f"Left: held-out predictions of {outcome.name}, with the score and its 95% interval. "
        f"{outcome.plot_caption} Middle: those predictions in {_BINS}. Right: the final model, on the "
        "samples that it was fitted to."
    )
    if lead.repeats > 1:
        caption += (
            " Points are from the first repeat of the folds. The score and the bins average all repeats."
        )
    sources = [outcome.plotted_table, "performance", *lead.data.written("calibration")]
    return Chart(outcome.figure_name, figure, f"{outcome.figure_title} in {lead.cohort}", caption, sources)


def _each_cohort(lead: Lead) -> Chart:
    figure, axes = sheet(
        len(lead.cohorts), columns=3, height=1.6, margins=(0.6, 0.1, 0.32, 0.58), key=lead.outcome.plot_key
    )
    for ax, cohort in zip(axes, lead.cohort_names, strict=True):
        left_out = {"cohort": cohort, "model": lead.model, "estimate": lead.estimate}
        lead.outcome.draw_predictions(
            ax, lead.data.table(lead.outcome.plotted_table, **left_out), cohort, SERIES[0]
        )
        scores = lead.data.table("performance", metric=lead.metric, **left_out)
        write_score(ax, lead.metric_name, scores, lead.outcome.score_on_top)
    caption = f"Each by the model of the other cohorts, with 95% intervals. {lead.outcome.plot_caption}"
    title = f"Predictions of {lead.outcome.name} in each left-out cohort"
    return Chart("left_out_predictions", figure, title, caption, [lead.outcome.plotted_table, "performance"])


def _each_calibration(lead: Lead) -> Iterator[Chart]:
    if (rows := lead.data.table("calibration", cohort=lead.left_out_cohorts, model=lead.model)).empty:
        return
    cohorts = rows.groupby("cohort", sort=False)
    figure, axes = sheet(len(cohorts), columns=3, height=1.6, margins=(0.6, 0.1, 0.32, 0.48))
    for ax, (cohort, bins) in zip(axes, cohorts, strict=True):
        lead.outcome.draw_calibration(ax, bins, cohort)
    caption = f"Predictions in {_BINS}." + f" {case_mix_caveat(lead)}" * lead.outcome.spec.has_case_mix
    yield Chart("left_out_calibration", figure, "Calibration in each cohort", caption, ["calibration"])


def _paper(lead: Lead, rows: pd.DataFrame) -> Table:
    keys = ["model", "estimate", "design"]
    first, cells = by_metric(lead.outcome, rows, keys)
    for metric, metric_rows in rows.groupby("metric", sort=False):
        decimals, name = numbers.metric_decimals(metric, metric_rows["value"]), lead.outcome.label(metric)
        cells[name] = [
            cell if pd.isna(sd) else f"{cell} (± {numbers.number(sd, decimals)})"
            for cell, sd in zip(cells[name], first[keys].merge(metric_rows, how="left")["sd"], strict=True)
        ]
    columns = {
        "Model": display.models(first["model"]),
        "Estimate": [f"{display.estimate(row.estimate)}, {row.design}" for row in first.itertuples()],
        **cells,
    }
    caption = (
        "The panel is fixed and only its coefficients are cross-validated. Leave-one-out scores have 95% "
        "intervals; 5-fold scores are the mean ± SD over folds."
    )
    return Table(caption, columns, ["paper_protocol"], first["estimate"].isin(display.OPTIMISTIC))


def _size_curve(lead: Lead) -> Iterator[Block]:
    """A panel that failed gets neither this curve nor the learning curve."""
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


def _learning_curve(lead: Lead) -> Iterator[Block]:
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
