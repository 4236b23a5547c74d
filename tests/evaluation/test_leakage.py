"""A held-out row changes nothing that its fold learned."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from cohorts import make_cohort
from discovery import plan_of

from bloodsig.discovery.data import DiscoveryData
from bloodsig.discovery.model_list import all_models
from bloodsig.discovery.nested import run_units
from bloodsig.models.cell_scores import marker_table
from bloodsig.study import Discovery
from calibration.worlds import observe

SELECTORS = ["markov_blanket", "stability", "forward", "ranked", "ratio"]


def awkward_cohort(kind, name="c", seed=0):
    rng = np.random.default_rng(seed)
    x, plate = rng.normal(8, 1, (60, 120)), np.resize(["a", "b", "c"], 60)
    latent = (x[:, 0] - x[:, 1] + rng.normal(0, 0.5, 60)) / 1.5
    x[rng.random(x.shape) < 0.003] = np.nan
    age = np.where(rng.random(60) < 0.2, np.nan, latent + rng.normal(size=60))
    y, design, outcome = observe(rng, latent, kind)
    markers = marker_table()["symbol"].dropna().tolist()[:30]
    return make_cohort(
        x,
        y,
        name,
        symbols=[*(f"G{j}" for j in range(90)), *markers],
        samples={"age": age, "sex": rng.choice(["F", "M"], 60), "score": rng.normal(size=60)},
        design=design | {"batch": plate, "subject": [f"{name}{row // 2}" for row in range(60)]},
        outcome=outcome,
        covariates=["age", "sex"],
    )


def learnt(cohorts, test, ranks, **settings):
    """Each model's predictions for the held-out rows, and each selector's panel."""
    data = plan_of(*cohorts, selectors=SELECTORS, screen=30, **settings).data
    fold, held_out = data.split(test, 0, ranks=ranks)
    predicted = {model.name: model.fit(fold).predict(held_out) for model in all_models(data)}
    return predicted, {
        name: (list(found.columns), found.statistics) for name, found in fold.selections.items()
    }


@pytest.mark.parametrize(
    ("kind", "ranks", "adjust_for"),
    [("continuous", False, []), ("binary", True, []), ("ordered", False, []), ("survival", False, ["score"])],
)
def test_changing_held_out_rows_moves_no_panel_and_no_other_prediction(kind, ranks, adjust_for):
    cohort, test = awkward_cohort(kind), np.arange(60) >= 48
    x, samples, design = cohort.expression.copy(), cohort.samples.copy(), cohort.design.copy()
    x.iloc[49:] = np.random.default_rng(1).normal(20, 5, (11, 120)).astype(np.float32)
    samples.iloc[49:] = [1000.0, "X", -50.0]
    for column in design.columns.intersection(["outcome", "event"]):
        design.loc[test, column] = design[column].to_numpy()[:12]
    other = replace(cohort, expression=x, samples=samples, design=design)

    (before, panels), (after, same) = (
        learnt([c], test, ranks, adjust_for=adjust_for) for c in (cohort, other)
    )

    assert panels == same and list(panels) == SELECTORS
    assert {"all_features", "best_gene", "ranked+cells", "forward+covariates"} <= set(before)
    assert all(before[name][0] == pytest.approx(after[name][0], abs=1e-12) for name in before)
    assert not np.allclose(before["stability"][1:], after["stability"][1:])


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_changing_a_left_out_cohorts_outcomes_moves_nothing_fitted_or_adapted_for_it(kind):
    *known, left_out = (awkward_cohort(kind, name, seed) for seed, name in enumerate("abc"))
    outcomes = left_out.design.filter(["outcome", "event"])
    other = replace(
        left_out, design=left_out.design.assign(**{k: v.to_numpy()[::-1] for k, v in outcomes.items()})
    )
    (before, panels), (after, same) = (
        learnt([*known, c], np.arange(180) >= 120, False) for c in (left_out, other)
    )
    assert panels == same
    assert all(np.array_equal(before[name], after[name]) for name in before)


@pytest.mark.parametrize("adjust_for", [[], ["score"]])
def test_units_that_share_a_left_out_cohorts_matrices_give_what_each_gives_alone(adjust_for):
    cohorts = [awkward_cohort("binary", name, seed) for seed, name in enumerate("abc")]
    plan = plan_of(*cohorts, permutations=2, repeats=1, screen=30, adjust_for=adjust_for)
    numbers = [number for number, unit in enumerate(plan.units) if unit.fold == 1]

    def by_unit(*outputs):
        rows = (row for output in outputs for row in output.predictions)
        return {(row["kind"], row["draw"], row["size"], row["model"]): list(row["predicted"]) for row in rows}

    together = by_unit(run_units(plan, numbers))
    assert together == by_unit(*(run_units(replace(plan, data=replace(plan.data)), [n]) for n in numbers))
    assert together["held_out", 1, 4, "stability"] != together["held_out", 2, 4, "stability"]


def test_the_learning_curves_part_of_a_fold_holds_only_its_training_rows():
    data = plan_of(awkward_cohort("binary")).data
    fold, _ = data.split(np.arange(60) >= 48, 0)
    part = fold.take(np.arange(48) < 24)
    assert np.array_equal(part.train.x, fold.train.x[:24])
    assert np.array_equal(part.labels.y, data.labels.y[:24])


def test_each_permutation_gets_folds_balanced_on_its_own_outcome():
    y = np.arange(40) < 10
    splits = plan_of(make_cohort(np.zeros((40, 1)), y)).splits
    for draw in range(1, 6):
        permuted = splits.data.permuted(draw)
        assert not np.array_equal(permuted.labels.y, y)
        assert list(np.bincount(splits.folds(permuted, draw, 1), permuted.labels.y)) == [2] * 5


def test_a_run_fits_every_permutation_to_another_outcome_in_folds_balanced_on_that_outcome(monkeypatch):
    """Noise shows either fault too rarely: permutations that repeat, or that reuse the observed folds."""
    cases, split = defaultdict(list), DiscoveryData.split

    def watched(data, test, *identity, **options):
        cases[tuple(data.labels.y)].append(data.labels.y[test].sum())
        return split(data, test, *identity, **options)

    cohort = make_cohort(np.random.default_rng(0).normal(8, 1, (40, 2)), np.arange(40) < 10)
    plan = plan_of(cohort, selectors="ranked", folds=5, repeats=1, permutations=19, learning_curve=False)
    monkeypatch.setattr(DiscoveryData, "split", watched)
    run_units(plan, [number for number, unit in enumerate(plan.units) if unit.kind == "held_out"])
    assert list(cases.values()) == [[2] * 5] * 20


def test_a_feature_that_is_mostly_missing_in_training_is_no_candidate():
    x = np.random.default_rng(0).normal(8, 1, (20, 3))
    x[:8, 0] = x[:2, 1] = x[19, 1] = x[:, 2] = np.nan
    data = DiscoveryData.of(make_cohort(x, np.arange(20.0)), Discovery(selectors="forward"), 0)
    fold, held_out = data.split(np.arange(20) > 15)
    assert list(np.ptp(fold.train.x, axis=0) > 0) == [False, True, False]
    assert held_out.x[-1, 1] == fold.train.x[0, 1] == pytest.approx(np.median(x[2:16, 1]))
