"""A held-out row changes nothing that its fold learned."""

from dataclasses import replace

import numpy as np
import pytest
from cohorts import make_cohort

from bloodsig.evaluation.nested import run_units
from bloodsig.evaluation.problem import Problem
from bloodsig.study import Discovery


def awkward_problem(binary):
    rng = np.random.default_rng(0)
    x, plate = rng.normal(8, 1, (60, 80)), np.resize(["a", "b", "c"], 60)
    y = x[:, 0] - x[:, 1] + rng.normal(0, 0.5, 60)
    x[rng.random(x.shape) < 0.03] = np.nan
    age = np.where(rng.random(60) < 0.2, np.nan, y + rng.normal(size=60))
    cohort = make_cohort(
        x,
        y > 0 if binary else y,
        samples={"age": age, "sex": rng.choice(["F", "M"], 60)},
        design={"batch": plate, "subject": [f"p{row // 2}" for row in range(60)]},
        covariates=["age", "sex"],
    )
    return Problem.of(cohort, Discovery(selectors=["markov_blanket", "stability", "forward"]), 0)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("quarters", [4, 2])
def test_changing_held_out_rows_moves_no_panel_and_no_other_prediction(binary, quarters):
    problem = awkward_problem(binary)
    folds = problem.draw_folds(0, 1)[None]
    witness, *changed = np.flatnonzero(folds[0] == 0)
    x, y, covariates = problem.x.copy(), problem.labels.y.copy(), problem.covariates.copy()
    x[changed] = np.random.default_rng(1).normal(20, 5, (len(changed), x.shape[1]))
    y[[witness, *changed]] = 1 - y[[witness, *changed]]
    covariates.iloc[changed] = [1000.0, "X"]
    other = replace(problem, x=x, labels=replace(problem.labels, y=y), covariates=covariates)

    before, after = (run_units(p, folds, [(0, 1, 0, quarters)]) for p in (problem, other))

    for (_, _, a), (_, _, b) in zip(before.selections, after.selections, strict=True):
        assert np.array_equal(a.columns, b.columns)
        assert a.statistics == b.statistics
    assert len(before.predictions) == (9 if quarters == 4 else 3)
    pairs = [(a[3], b[3]) for a, b in zip(before.predictions, after.predictions, strict=True)]
    assert all(a[0] == pytest.approx(b[0], abs=1e-12) for a, b in pairs)
    assert any(not np.allclose(a[1:], b[1:]) for a, b in pairs)


def test_each_permutation_gets_folds_balanced_on_its_own_outcome():
    y = np.arange(40) < 10
    problem = Problem.of(make_cohort(np.zeros((40, 1)), y), Discovery(), 0)
    for draw in range(1, 6):
        permuted = problem.permuted(draw)
        assert not np.array_equal(permuted.labels.y, y)
        assert list(np.bincount(permuted.draw_folds(draw, 1), permuted.labels.y)) == [2] * 5


def test_a_feature_that_is_mostly_missing_in_training_is_no_candidate():
    x = np.random.default_rng(0).normal(8, 1, (20, 3))
    x[:8, 0] = x[:2, 1] = x[19, 1] = x[:, 2] = np.nan
    problem = Problem.of(make_cohort(x, np.arange(20.0)), Discovery(), 0)
    fold = problem.fold(np.arange(20) > 15)
    assert list(np.ptp(fold.train, axis=0) > 0) == [False, True, False]
    assert fold.test[-1, 1] == fold.train[0, 1] == pytest.approx(np.median(x[2:16, 1]))
