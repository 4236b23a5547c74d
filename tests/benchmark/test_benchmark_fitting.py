from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from benchmarking import cohort, settings_for
from hypothesis import given
from hypothesis import strategies as st
from pycombat import Combat
from scipy.stats import ttest_ind
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from bloodsig.benchmark.arms import FROZEN, run_arms, split_data, transductive_combat
from bloodsig.benchmark.design import make_design
from bloodsig.benchmark.models import predict
from bloodsig.benchmark.nulls import null_scores, permuted_labels, refit_scores
from bloodsig.benchmark.ranking import Ranker
from bloodsig.benchmark.split_scores import _by_split, _scorer, score_splits
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.outcomes.metrics.classes import AUROC
from bloodsig.randomness import stream
from bloodsig.stats.intervals import draw_weights


def first_fold(**shape):
    cohorts = [cohort(name, **shape) for name in "ab"]
    design = make_design(settings_for(cohorts), 1, CohortSet(cohorts), [])
    comparison = design.comparisons[0]
    return design, split_data(comparison, comparison.splits[0], {c.name: c for c in cohorts})


@given(st.integers(0, 10_000), st.sampled_from([0, 0.1]))
def test_rankings_are_scipys_and_numpys(seed, missing):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(8, 1, (30, 50)), rng.permutation(np.arange(30) < 12).astype(int)
    x[rng.random(x.shape) < missing] = np.nan
    listed = np.arange(50) % 2 == 0
    t = np.abs(ttest_ind(x[y == 1], x[y == 0], equal_var=False, nan_policy="omit").statistic)
    variance = np.nanvar(x, axis=0, ddof=1)
    expected = {"var": variance, "de_ttest": t, "agora_only": variance * listed}
    expected["de_agora_intersection"] = t * listed
    ranked = next(Ranker(x, np.zeros(30), listed, 20).rank(list(expected), y[None]))
    for mode, scores in expected.items():
        np.testing.assert_array_equal(ranked[mode], np.argsort(-scores)[:20])


def test_a_perfect_separator_ranks_first_and_constant_or_empty_features_last():
    y = np.arange(10) % 2
    x = np.column_stack([np.full(10, 7.1), np.full(10, np.nan), np.arange(10), y + 0.1]).astype(np.float32)
    ranked = next(Ranker(x, np.zeros(10), np.ones(4, bool), 20).rank(["de_ttest"], y[None]))
    assert list(ranked["de_ttest"]) == [3, 2, 0, 1]


def test_a_difference_between_pooled_cohorts_ranks_nothing():
    batch, y = np.arange(20) // 10, np.arange(20) % 2
    x = np.column_stack([100.0 * batch, y])
    assert list(next(Ranker(x, batch, np.ones(2, bool), 1).rank(["var"], y[None]))["var"]) == [1]


@given(st.integers(0, 10_000), st.integers(15, 80), st.sampled_from([0, 5, 100]))
def test_refitting_finds_liblinears_optimum(seed, features, mean):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(mean, 1, (40, features)), (np.arange(30) < rng.integers(3, 27)).astype(int)
    x[1] = x[0]
    labels = np.array([y, rng.permutation(y)])
    exact = LogisticRegression(solver="liblinear", class_weight="balanced", tol=1e-12)
    expected = [exact.fit(x[:30], own).decision_function(x[30:]) for own in labels]
    np.testing.assert_allclose(refit_scores(x[:30], labels, x[30:], 0), expected, atol=1e-3)


@pytest.mark.parametrize("reselect", [True, False])
def test_a_null_draw_is_target_only_under_other_labels(reselect):
    design, fold = first_fold(missing=0.05)
    labels = np.random.default_rng(0).permuted(np.tile(fold.target.y, (3, 1)), axis=1)
    ((_, _, scores),) = null_scores(fold, labels, ["de_ttest"], [20], reselect, 1)
    for y, ours in zip(labels, scores, strict=True):
        relabelled = replace(fold, target=replace(fold.target, y=y))
        whole = next(run_arms(relabelled, design.settings, ["de_ttest"], 1))[-1].score
        assert np.allclose(ours, whole, atol=0.02) == reselect


@pytest.mark.parametrize("protocol", ["default", "paper"])
def test_a_permutation_depends_on_its_number_alone(protocol):
    cohorts = [cohort("a"), cohort("b", design={"batch": list("xy") * 20})]
    design = make_design(settings_for(cohorts, protocol=protocol), 1, CohortSet(cohorts), [])
    train = design.comparisons[0].splits[0].train
    whole = permuted_labels(design, cohorts[1], train, "null", range(10))
    np.testing.assert_array_equal(whole[6:], permuted_labels(design, cohorts[1], train, "null", range(6, 10)))
    assert len(np.unique(whole, axis=0)) == 10
    cases_in_x = whole @ cohorts[1].design["batch"][train].eq("x").to_numpy(int)
    assert (len(set(cases_in_x)) == 1) == (protocol == "default")


def test_the_frozen_arm_corrects_all_features_before_it_selects():
    design, fold = first_fold()
    (ours,) = [p for *_, arm, _, p in run_arms(fold, design.settings, ["var"], 1) if arm == FROZEN]
    x, batch = (
        np.vstack([fold.source.x, fold.target.x]).astype(float),
        np.r_[fold.source.batch, fold.target.batch],
    )
    combat = Combat().fit(x, batch)
    corrected = combat.transform(np.vstack([x, fold.test]), np.r_[batch, ["b"] * len(fold.test)])
    train, test = np.split(corrected[:, np.argsort(-fold.target.x.var(axis=0))[:20]], [len(x)])
    expected = predict("logistic", train, np.r_[fold.source.y, fold.target.y], test, 1)
    np.testing.assert_allclose(ours.predicted, expected.predicted, atol=2e-3)


def test_constant_genes_pass_through_pycombat():
    x, batch = np.random.default_rng(0).normal(size=(20, 8)), np.arange(20) % 2
    x[:, 0], x[batch == 0, 1], x[:, 2] = 3, 0, batch
    corrected = transductive_combat(x, batch)
    np.testing.assert_array_equal(corrected[:, :3], x[:, :3])
    np.testing.assert_allclose(corrected[:, 3:], Combat().fit_transform(x[:, 3:], batch))


def test_the_other_families_are_scikit_learns():
    _, fold = first_fold(missing=0.05)
    train, y, test = fold.target.x.astype(float), fold.target.y, fold.test.astype(float)
    imputer, common = SimpleImputer(strategy="median"), {"class_weight": "balanced", "random_state": 1}
    svm = make_pipeline(imputer, StandardScaler(with_mean=False), LinearSVC(max_iter=6000, **common))
    ours = predict("linear_svm", train, y, test, 1, paper=True)
    np.testing.assert_allclose(ours.score, svm.fit(train, y).decision_function(test), atol=1e-6)
    assert ours.converged
    np.testing.assert_allclose(predict("linear_svm", train, y, test, 1).score, ours.score, atol=1e-3)
    assert predict("linear_svm", train + 100, y, test + 100, 1).converged
    assert not predict("linear_svm", train + 100, y, test + 100, 1, paper=True).converged
    forest = make_pipeline(imputer, RandomForestClassifier(500, **common)).fit(train, y)
    expected = forest.predict_proba(test)[:, 1]
    np.testing.assert_allclose(predict("random_forest", train, y, test, 1).predicted, expected)


@pytest.mark.parametrize(("paper", "auroc"), [(False, 1), (True, 0.5)])
def test_probabilities_that_saturate_on_another_scale_tie_only_under_the_papers_protocol(paper, auroc):
    _, fold = first_fold(effect=4)
    shifted = predict("logistic", fold.source.x, fold.source.y, fold.target.x - 500, 1)
    assert set(shifted.predicted) == {1.0}
    named = {"arm": "x", "split": 1, "sample": "", "features": 60, "observed": fold.target.y}
    assert score_splits(pd.DataFrame(named | shifted._asdict()), ["arm"], paper)["auroc"].item() == auroc


def test_one_draw_of_people_serves_every_split():
    rng = np.random.default_rng(0)
    people = np.concatenate([rng.permutation(40)[:25].repeat(2) for _ in range(3)])
    model = pd.DataFrame({"target": "b", "split": np.arange(3).repeat(50), "person": people})
    model = model.assign(observed=people % 2, score=rng.normal(size=150) + people % 2)
    model = model.assign(design="pair", sample=[f"{person}-{row % 2}" for row, person in enumerate(people)])
    seen, scorer = np.unique(people), _scorer(model, first_fold()[0])
    counts = draw_weights(seen, seen % 2, stream(1, "benchmark", "bootstrap", "b"))
    for count, ours in zip(counts[:5], scorer.draws(_by_split(model, False), AUROC)[1:], strict=False):
        drawn = model.loc[model.index.repeat(count[np.searchsorted(seen, people)].astype(int))]
        each = [roc_auc_score(split["observed"], split["score"]) for _, split in drawn.groupby("split")]
        assert ours == pytest.approx(np.mean(each))
