from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloodsig.outcomes.continuous import Continuous
from bloodsig.report.blocks import MAX_ROWS, Table
from bloodsig.report.data import ReportData
from bloodsig.report.figures import plots
from bloodsig.report.figures.drawing import describe, fit, house_style, sheet, text_width, to_svg
from bloodsig.report.outcome_kinds import wording_of
from bloodsig.report.scores import by_metric
from bloodsig.report.sections.benchmark import verdict
from bloodsig.report.sentences.cohorts import censoring
from bloodsig.report.wording import display, numbers
from bloodsig.study import Study


@given(st.text(max_size=300))
def test_any_text_makes_a_valid_figure(text):
    with house_style():
        figure, (ax,) = sheet()
        describe(ax, text)
        ax.set_axis_off()
        ElementTree.fromstring(to_svg(figure, "name", simulated=False))
    assert text_width(fit(text, 1.5)) <= 1.5


def test_a_large_cohort_does_not_make_a_large_figure():
    def drawn():
        with house_style():
            figure, (ax,) = sheet()
            plots.points(ax, *np.random.default_rng(0).normal(size=(2, 20_000)))
            return to_svg(figure, "name", simulated=False)

    svg = drawn()
    assert len(svg) < 200_000
    assert svg == drawn()


def test_numbers_keep_their_figures_and_lose_a_negative_zero():
    assert numbers.numbers(pd.Series([0.00123, 0.0004])) == ["0.00123", "0.00040"]
    assert numbers.numbers(pd.Series([12345.6, np.nan])) == ["12,346", numbers.BLANK]
    assert numbers.estimate(-0.001, -0.5, np.nan) == "0.00"
    assert numbers.p_values([0, 0.0496, 0.5, np.nan]) == ["< 0.001", "0.050", "0.50", numbers.BLANK]


def test_a_bound_near_zero_shows_which_side_it_is_on():
    assert numbers.span(-0.05, 0.004, signed=True) == "\N{MINUS SIGN}0.05 to +0.004"
    assert numbers.span(-0.0004, 0.3) == "\N{MINUS SIGN}0.0004 to 0.30"
    assert numbers.estimate(0.001, 0, 0.3, signed=True) == "0.00 (0.00 to +0.30)"


def test_scores_are_laid_out_by_name_not_by_position():
    rows = pd.DataFrame({"model": list("abb"), "metric": ["r2", "r2", "pearson"], "value": [0.1, 0.2, 0.3]})
    first, cells = by_metric(
        wording_of(Continuous(column="y")), rows.assign(low=np.nan, high=np.nan), ["model"]
    )
    assert list(first["model"]) == ["a", "b"]
    assert cells == {"R²": ["0.10", "0.20"], "Pearson r": [numbers.BLANK, "0.30"]}


def test_probes_of_one_gene_and_of_none_can_be_told_apart():
    rows = pd.DataFrame({"feature": list("1234"), "symbol": ["A", "A", "", "B"]})
    assert display.genes(rows) == ["A (1)", "A (2)", "3", "B"]


def test_a_long_table_counts_the_rows_that_it_leaves_out():
    table = Table("", {"n": range(MAX_ROWS + 7)})
    assert (len(table.rows), table.more) == (MAX_ROWS, 7)


@pytest.mark.parametrize(
    ("p_value", "p_adjusted", "answer"), [(0.025, 0.05, "yes"), (0.025, 0.1, "unclear"), (0.3, 0.6, "no")]
)
def test_too_few_permutations_are_not_taken_for_a_null_benchmark(p_value, p_adjusted, answer):
    null = pd.DataFrame({"permutations": 39, "p_value": [p_value, 0.9], "p_adjusted": [p_adjusted, 0.9]})
    results = ReportData(SimpleNamespace(), {"benchmark": null, "benchmark_null": null}, None, {})
    assert verdict(results).answer == answer


def test_tied_extremes_of_expression_are_not_coloured_as_the_middle():
    assert plots.thirds_of(pd.Series([3] * 8 + [4, 5])).tolist() == [0] * 8 + [2, 2]
    assert plots.thirds_of(pd.Series([6, 1, 5, 2, 4, 3])).tolist() == [2, 0, 2, 0, 1, 1]


@pytest.mark.parametrize(
    ("outcome", "said"),
    [({"time": "conversion_months", "event": "converted"}, True), ({"column": "MMSE_change"}, False)],
)
def test_death_is_said_to_be_censoring_only_in_a_study_of_conversion(outcome, said):
    study = Study.model_validate(
        {"name": "s", "outcome": outcome, "cohorts": [{"name": "c", "adni": "adni"}]}
    )
    assert ("Death is treated as censoring" in censoring(ReportData(study, {}, None, {}))) == said
