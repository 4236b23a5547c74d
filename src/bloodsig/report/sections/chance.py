"""The permutation test, and how much choosing genes on all samples inflates the score."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.report.blocks import Block, Chart, Details, Section, Table, Text
from bloodsig.report.figures.drawing import SECONDARY, SERIES, describe, sheet
from bloodsig.report.figures.plots import NULL_KEY, forest, null_histogram
from bloodsig.report.lead import Lead
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.table_codes import SELECTED_ON_ALL


def section(lead: Lead) -> Section:
    return Section("chance", "Permutation test", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    yield lead.data.notes("permutation", cohort=lead.cohort)
    if len(tests := lead.table("permutation")):
        yield Text(
            "Outcomes were shuffled between people and the whole analysis was run again, many times. A real "
            "signal scores higher than nearly all of these permutations."
            + f" What counts is the genes' gain over {lead.adjusted_for} alone."
            * bool(lead.adjusted_for)
        )
        yield _null(lead)
        yield _tests(lead, tests, "permutation")
    if len(others := lead.table("permutation_other")):
        yield Details("Permutation tests of other statistics", [_tests(lead, others, "permutation_other")])
    if not lead.given:
        yield Details("How much selection outside the folds would inflate the score", list(_optimism(lead)))


def _measure(lead: Lead) -> str:
    return f"Gain in {lead.metric_name}" if lead.adjusted_for else lead.metric_name


def _statistic(lead: Lead, code: str) -> str:
    return "Jaccard index" if code == "jaccard" else f"{_measure(lead)}: {display.estimate(code)}"


def _tests(lead: Lead, rows: pd.DataFrame, source: str) -> Table:
    columns = {
        "Model": display.models(rows["model"]),
        "Statistic": [_statistic(lead, code) for code in rows["statistic"]],
        "Real outcome": numbers.numbers(rows["observed"], 2),
        "Permuted mean": numbers.numbers(rows["null_mean"], 2),
        "Permutations": numbers.counts(rows["permutations"]),
        "p": numbers.p_values(rows["p_value"]),
    }
    caption = (
        "The real outcome is scored as the permuted ones are, on one set of folds and with no bootstrap, so "
        "it can differ from the headline score."
    )
    if rows["statistic"].duplicated().any():
        columns["Adjusted p"] = numbers.p_values(rows["p_adjusted"])
        caption += " The adjustment is for trying several selectors."
    return Table(caption, columns, [source])


def _null(lead: Lead) -> Chart:
    tests = pd.concat(
        [lead.model_rows("permutation"), lead.model_rows("permutation_other", statistic=SELECTED_ON_ALL)]
    )
    figure, axes = sheet(len(tests), height=1.5, key=NULL_KEY)
    null = lead.model_rows("permutation_null", statistic=list(tests["statistic"]))
    for ax, test in zip(axes, tests.itertuples(), strict=True):
        null_values = where(null, statistic=test.statistic)["value"]
        null_histogram(ax, null_values, test.observed, [*null["value"], *tests["observed"]])
        describe(ax, display.estimate(test.statistic), _measure(lead), "Permutations")

    caption = f"{display.model(lead.model)}."
    sources = ["permutation_null", "permutation"]
    for test in where(tests, statistic=SELECTED_ON_ALL).itertuples():
        caption += (
            f" Right: with genes chosen on all samples, which is optimistic, "
            f"even shuffled outcomes reach "
            f"{'a gain of' if lead.adjusted_for else lead.metric_name} {numbers.number(test.null_mean)} on "
            "average."
        )
        sources.append("permutation_other")
    return Chart("permutation_null", figure, "The real score against permuted outcomes", caption, sources)


def _optimism(lead: Lead) -> Iterator[Block]:
    estimates = [lead.estimate, SELECTED_ON_ALL]
    rows = lead.scores(model=lead.settings.selectors, estimate=estimates)
    rows = rows.sort_values(["model", "estimate"])
    nested, inflated = (where(rows, model=lead.model, estimate=e)["value"].iloc[0] for e in estimates)
    yield Text(
        "Choosing the panel on all samples and cross-validating only its coefficients lets the held-out "
        f"outcomes leak in. Here it gives an optimistic {lead.metric_name} of "
        f"{numbers.number(inflated)} against {numbers.number(nested)}, a gap of "
        f"{numbers.number(inflated - nested, signed=True)}."
    )
    names = [
        f"{display.model(row.model)}, {display.estimate(lead.estimate).lower()}"
        if row.estimate == lead.estimate
        else display.estimate(row.estimate)
        for row in rows.itertuples()
    ]
    marks = [SERIES[0] if estimate == lead.estimate else SECONDARY for estimate in rows["estimate"]]
    figure = forest(names, rows, lead.metric_name, reference=lead.chance, marks=marks)
    caption = "Both are on the same folds, with 95% intervals. The dashed line is chance."
    yield Chart(
        "optimism", figure, "Gene selection inside and outside the folds", caption, [lead.score_table]
    )
