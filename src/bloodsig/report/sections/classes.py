"""For classes in no order: each pair, each class against the rest, the confusion matrix and calibration."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.outcomes.classes import REST
from bloodsig.report.blocks import Block, Chart, Details, Heading, Section, Table, Text
from bloodsig.report.figures import plots
from bloodsig.report.figures.drawing import SERIES, VERMILION, Mark, sheet
from bloodsig.report.lead import Lead
from bloodsig.report.sentences.cohorts import case_mix_caveat
from bloodsig.report.wording import numbers
from bloodsig.results.result_tables import where
from bloodsig.study.study import POOLED

_MEASURES = {"auroc": "AUROC", "sensitivity": "Sensitivity", "specificity": "Specificity"}
_NOT_APART = Mark(VERMILION, "s", hollow=True)


def section(lead: Lead) -> Section | None:
    return Section("classes", "Each class", list(_blocks(lead))) if lead.outcome.spec.score_names else None


def _blocks(lead: Lead) -> Iterator[Block]:
    yield Text(
        "The headline AUROC is a mean over the pairs of classes, and a good mean can hide a pair that is not "
        "told apart. Everything here is for held-out people."
    )
    scores = lead.held_out("class_performance")
    if len(
        pooled := lead.data.table(
            "class_performance", cohort=POOLED, model=lead.model, estimate=lead.estimate
        )
    ):
        yield Heading("Pooled over the left-out cohorts")
        yield _pairs(lead, pooled, "class_pairs", "in the left-out cohorts")
    for cohort, rows in scores.groupby("cohort", sort=False):
        blocks = list(_cohort(lead, cohort, rows))
        if cohort in lead.left_out_cohorts:
            yield Details(lead.cohort_label(cohort), blocks)
        else:
            yield from [Heading(lead.cohort_label(cohort)), *blocks]


def _cohort(lead: Lead, cohort: str, rows: pd.DataFrame) -> Iterator[Block]:
    if absent := [name for name in lead.outcome.spec.score_names if name not in set(rows["class"])]:
        yield Text(f"No one here is in the class {' or '.join(absent)}, so that is not tested.", "caution")
    yield _pairs(lead, rows, lead.data.file_name("class_pairs", cohort), f"in {cohort}")
    yield _against_the_rest(where(rows, against=REST))
    yield _confusion(lead, where(lead.held_out("confusion"), cohort=cohort))
    yield _calibration(lead, cohort)


def _pairs(lead: Lead, rows: pd.DataFrame, name: str, place: str) -> Chart:
    rows = rows[rows["against"] != REST]
    names = list(rows["class"] + " / " + rows["against"])
    marks = [SERIES[0] if low > lead.chance else _NOT_APART for low in rows["low"]]
    caption = (
        "With 95% intervals. The dashed line is chance, and an open square marks a pair that is not shown to "
        "be told apart."
    )
    figure = plots.forest(names, rows, "AUROC", reference=lead.chance, marks=marks)
    return Chart(name, figure, f"Each pair of classes {place}", caption, ["class_performance"])


def _against_the_rest(rows: pd.DataFrame) -> Table:
    sizes = where(rows, metric="sensitivity")
    columns = {"Class": list(sizes["class"]), "Samples": numbers.counts(sizes["n"])}
    columns |= {label: numbers.estimates(where(rows, metric=name)) for name, label in _MEASURES.items()}
    caption = (
        "Each class against the rest, with 95% intervals. For sensitivity and specificity, a sample is "
        "called its likeliest class. A rare class is seldom the likeliest, however well it is ranked."
    )
    return Table(caption, columns, ["class_performance"])


def _confusion(lead: Lead, rows: pd.DataFrame) -> Table:
    decimals = int((rows["n"] % 1 > 0).any())
    columns = {"Truly": list(rows["observed"].unique())}
    for name in lead.outcome.spec.score_names:
        columns[f"Called {name}"] = numbers.numbers(where(rows, predicted=name)["n"], decimals)
    caption = "The confusion matrix, in samples." + " It is the mean over the repeats." * decimals
    return Table(caption, columns, ["confusion"])


def _calibration(lead: Lead, cohort: str) -> Chart:
    source = "calibration" if cohort in lead.cohort_names else "external_calibration"
    classes = lead.data.table(source, cohort=cohort, model=lead.model).groupby("class", sort=False)
    figure, axes = sheet(len(classes), columns=3, height=1.6, margins=(0.6, 0.1, 0.32, 0.48))
    for ax, (name, bins) in zip(axes, classes, strict=True):
        lead.outcome.draw_calibration(ax, bins, name)
    caption = "In bins of about equal size, with 95% intervals. Well-calibrated bins lie on the diagonal."
    if cohort in lead.adapted_cohorts:
        caption += f" {case_mix_caveat(lead)}"
    name = lead.data.file_name("class_calibration", cohort)
    return Chart(name, figure, f"Calibration of each class in {cohort}", caption, [source])
