"""The learning curve, which has fewer repeats than the headline."""

import numpy as np
from cohorts import make_cohort
from discovery import discover


def test_a_curve_of_empty_panels_stays_at_chance():
    y = np.arange(47) < 16  # the folds' shares of cases differ
    cohort = make_cohort(np.random.default_rng(0).normal(8, 1, (47, 3)) * [1, 0, 0] + 8, y)
    curve = discover(cohort, selectors="forward", folds=5, repeats=2, permutations=0, candidates=["G1"])
    assert curve["learning_curve"]["value"].tolist() == [0.5] * 4
