import numpy as np
import pytest
from table_files import STATUS, left_out, prepare_tables, two_tables

from bloodsig.errors import InputError

ROLES = {
    "outcome": {"outcome": {"column": "x"}},
    "covariate": {"covariates": "x"},
    "cell count": {"cell_counts": "x"},
    "biomarker": {"biomarkers": [{"column": "x", "worse": "lower"}]},
}


def prepared(folder, low, high, cells, **spec):
    """The column `x` starts with these cells, and then runs from `low` to `high`."""
    expression, samples = two_tables()
    samples["x"] = [*cells, *np.linspace(low, high, 24 - len(cells)).round(1).astype(str)]
    return prepare_tables(folder, expression, samples, **spec)


@pytest.mark.parametrize("role", ROLES)
def test_a_code_is_refused_in_each_role(tmp_path, role):
    with pytest.raises(
        InputError, match=r"'x' holds -999, .* 'S00', 'S01'\..* 60 to 95\..*`missing: \[-999\]`"
    ):
        prepared(tmp_path, 60, 95, ["-999", "-999.0"], **ROLES[role])


@pytest.mark.parametrize(
    ("low", "high", "cells", "named"),
    [
        (200, 1700, ["-99"], "-99"),
        (200, 1700, ["999", "9999"], "9999"),
        (60, 95, ["99", "999"], "999"),
        (60, 95, ["-9"], "-9"),
        (60, 95, ["999"] * 18, "999"),
        (0, 30, ["99", "98"], "98 and 99"),
        (-12, 4, ["-99", "9999"], "-99 and 9999"),
        (0, 1, ["999.9"], "999.9"),
    ],
)
def test_the_usual_codes(tmp_path, low, high, cells, named):
    with pytest.raises(InputError, match=f"'x' holds {named}, which"):
        prepared(tmp_path, low, high, cells, covariates="x")


@pytest.mark.parametrize(
    ("low", "high", "cell"),
    [
        (200, 1700, "999"),
        (60, 95, "99"),
        (60, 70, "99"),
        (220, 260, "99"),
        (-80, 60, "-99"),
        (0, 3, "-9"),
        (0.5, 6, "-1"),
        (0, 30, "5000"),
    ],
)
def test_a_true_value_is_kept(tmp_path, low, high, cell):
    cohort, _ = prepared(tmp_path, low, high, [cell], **ROLES["outcome"])
    assert cohort.design.loc["S00", "outcome"] == float(cell)


def test_a_censored_value_is_no_code_but_shows_the_range(tmp_path):
    for cells in ([">999"], [">1700", "999"]):
        assert prepared(tmp_path, 10, 90, cells, **ROLES["biomarker"])[0].samples["x"].iloc[0] == cells[0]
    with pytest.raises(InputError, match="holds -999"):
        prepared(tmp_path, 200, 900, [">1700", "-999"], **ROLES["biomarker"])


def test_codes_do_not_matter_in_labels_unused_columns_or_samples_left_out(tmp_path):
    prepared(tmp_path, 1, 1, ["999"], batch="x")
    prepared(tmp_path, 60, 95, ["-999"], outcome=STATUS)
    _, tables = prepared(tmp_path, 60, 95, ["-999"], where_not={"x": "-999"}, **ROLES["outcome"])
    assert sum(left_out(tables).values()) == 1


def test_a_code_in_the_score_that_the_baseline_table_describes(tmp_path):
    expression, samples = two_tables()
    samples = samples.assign(age_change=np.arange(24) % 7, age=["-999", *samples["age"][1:]])
    with pytest.raises(InputError, match="'age' holds -999"):
        prepare_tables(tmp_path, expression, samples, {"column": "age_change"})
