"""Gaps in the covariates or the cell counts must not hand the panel a win."""

import numpy as np
import pytest
from cohorts import make_cohort
from discovery import discover, plan_of
from scipy.stats import spearmanr
from sklearn.metrics import r2_score

QUICK = {"selectors": "forward", "repeats": 1, "permutations": 0, "learning_curve": False}
QUESTIONS = {"covariates": "Better than the covariates?", "cells": "Independent of cell mix?"}


def cohort_caused_by_one_column(gaps, binary=False):
    """Three genes track the cause, which is both the covariate and the cell count."""
    rng = np.random.default_rng(0)
    cause = rng.normal(5, 1, 120)
    x = rng.normal(8, 0.7, (120, 30)) + np.outer(cause, np.arange(30) < 3)
    y = cause + rng.normal(0, 0.4, 120)
    samples = {"cause": np.where(np.arange(120) < gaps, np.nan, cause)}
    return make_cohort(
        x, y > 5 if binary else y, samples=samples, covariates=["cause"], cell_counts=["cause"]
    )


@pytest.fixture(scope="module")
def half_missing():
    cohort = cohort_caused_by_one_column(60)
    return cohort, discover(cohort, **QUICK)


@pytest.mark.parametrize("other", QUESTIONS)
def test_the_sole_cause_wins_among_the_samples_that_have_it(half_missing, other):
    cohort, tables = half_missing
    known = tables["predictions"].query("estimate == 'nested'").join(cohort.samples, on="sample").dropna()
    r2 = {model: r2_score(rows["observed"], rows["predicted"]) for model, rows in known.groupby("model")}
    score = tables["performance"].query(f"model == '{other}' and metric == 'r2'")
    gain = tables["comparisons"].query(f"model == 'forward' and baseline == '{other}' and metric == 'r2'")
    answer = tables["verdict"].set_index("question").loc[QUESTIONS[other]]

    assert score["value"].item() == pytest.approx(r2[other])
    assert gain["difference"].item() == pytest.approx(r2["forward"] - r2[other])
    assert score["n"].item() == gain["n"].item() == (tables["predictions"]["model"] == other).sum() == 60
    assert answer["answer"] == "no"
    assert "60 of 120 samples" in answer["detail"]


def test_the_panel_keeps_every_sample_and_correlations_take_only_measured_counts(half_missing):
    cohort, tables = half_missing
    expected = spearmanr(cohort.samples["cause"], cohort.design["outcome"], nan_policy="omit")
    found = tables["cell_correlations"].query("variable == 'outcome'")
    assert found[["spearman", "p_value"]].to_numpy()[0] == pytest.approx(tuple(expected), rel=1e-6, abs=0)
    assert set(tables["performance"].query("model == 'forward'")["n"]) == {120}


@pytest.mark.parametrize("binary", [False, True])
def test_too_few_complete_samples_give_no_comparison_and_check_foresees_it(binary):
    cohort = cohort_caused_by_one_column(110, binary)
    tables = discover(cohort, **QUICK)
    foreseen = plan_of(cohort).warnings
    assert set(tables["verdict"].set_index("question")["answer"][list(QUESTIONS.values())]) == {"not tested"}
    assert not set(tables["performance"]["model"]) & set(QUESTIONS)
    assert len(foreseen) == 2
    assert set(foreseen) <= set(tables["notes"]["message"])


def test_genes_get_no_credit_against_the_covariates_for_what_the_study_adjusts_for():
    rng = np.random.default_rng(0)
    samples = {"age": rng.normal(size=80), "height": rng.normal(size=80)}
    y = samples["age"] + rng.normal(0, 0.3, 80)
    cohort = make_cohort(rng.normal(8, 1, (80, 30)), y, samples=samples, covariates=["height"])
    gains = discover(cohort, **QUICK, folds=3, adjust_for=["age"])["comparisons"]
    gain = gains.query("model == 'forward' and baseline == 'covariates' and metric == 'r2'")
    assert abs(gain["difference"].item()) < 0.05
