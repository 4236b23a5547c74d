"""Pooling scores and paired differences over cohorts, and the least width of an interval."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn.metrics import roc_auc_score

from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics.registry import METRICS
from bloodsig.stats.pooling import CohortScore, headline_score, pool
from bloodsig.stats.scorer import Scorer

AUROC = METRICS["auroc"]


def across(y, cohorts, outcome=TWO_CLASSES):
    labels = Labels(y * 1.0, outcome, np.arange(len(y)), cohorts=cohorts)
    scorer = Scorer.drawing(labels, np.random.default_rng(0))
    return Scorer(
        labels, scorer.weights, scorer.metrics, cohort_names=list(map(str, np.unique(cohorts))), pools=True
    )


def alone(y):
    return Scorer.drawing(Labels(y * 1.0, TWO_CLASSES, np.arange(len(y))), np.random.default_rng(0))


@given(
    st.lists(st.integers(6, 40), min_size=2, max_size=5), st.integers(0, 999), st.floats(0, 5), st.booleans()
)
def test_a_model_that_is_as_good_in_every_cohort_never_pools_lower(sizes, seed, signal, binary):
    rng, cohorts = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    y = np.arange(len(cohorts)) % 2 if binary else rng.normal(size=len(cohorts))
    worse = rng.normal(size=len(y)) + y * (signal * rng.random(len(sizes)))[cohorts]
    better = worse + y * rng.choice([0, 0.3, 30], len(sizes))[cohorts]  # the last is as good as perfect
    scorer = across(y, cohorts, TWO_CLASSES if binary else NUMBER)
    ahead, behind = scorer.pooled(better[None]), scorer.pooled(worse[None])
    assert ahead.value >= behind.value - 1e-12
    assert scorer.pooled(better[None], baseline=worse[None]).value == pytest.approx(
        ahead.value - behind.value
    )
    assert headline_score(scorer.labels, better, scorer.primary) == pytest.approx(ahead.value)
    assert ahead.next_low <= ahead.low <= ahead.here_low <= ahead.value
    assert ahead.value <= ahead.here_high <= ahead.high <= ahead.next_high <= 1


def test_the_estimate_weighs_each_cohorts_own_score_by_its_size():
    rng, cohorts = np.random.default_rng(1), np.repeat([0, 1], [20, 200])
    y = np.arange(220) % 2
    score = rng.normal(size=220) + y * np.where(cohorts, 0.5, 9)
    each = [roc_auc_score(y[cohorts == c], score[cohorts == c]) for c in (0, 1)]
    weights = [1 / (21 / 1200 + 0.02), 1 / (201 / 120_000 + 0.02)]
    assert across(y, cohorts).pooled(score[None]).value == pytest.approx(np.average(each, weights=weights))


def test_three_perfect_cohorts_and_a_poor_one_give_an_interval_that_says_something():
    pooled = pool([*[CohortScore(1, 0.93, 1, 40)] * 3, CohortScore(0.59, 0.45, 0.72, 40)], AUROC)
    assert pooled.value == pytest.approx(3.59 / 4)
    assert 0.6 < pooled.low < 0.8 and 0.95 < pooled.high <= 1 and pooled.next_low < 0.59


def test_two_large_cohorts_beat_chance_here_and_may_not_elsewhere():
    pooled = pool([CohortScore(0.65, 0.616, 0.684, 47)] * 2, AUROC)
    assert (pooled.here_low, pooled.here_high) == pytest.approx(0.65 + np.array([-0.034, 0.034]) / 2**0.5)
    assert 0.4 < pooled.low < 0.5 and 0.75 < pooled.high < 0.85


def test_the_interval_holds_95_percent_of_the_posterior_by_numerical_integration():
    values, error = np.array([0.02, 0.15, -0.06]), 0.04
    scores = [CohortScore(v, v - 1.96 * error, v + 1.96 * error, 1) for v in values]
    pooled = pool(scores, AUROC, difference=True)

    def density(tau, margin):
        sd = np.hypot(tau, error)
        belief = stats.rayleigh.pdf(tau, scale=0.0975) * sd * stats.norm.pdf(values, values.mean(), sd).prod()
        return belief * (2 * stats.norm.cdf(margin, scale=sd / 3**0.5) - 1)

    held, whole = (integrate.quad(density, 0, 1, (m,))[0] for m in (pooled.high - pooled.value, np.inf))
    assert held / whole == pytest.approx(0.95, abs=0.003)


def test_one_cohort_keeps_its_own_interval_and_an_undefined_score_is_left_out():
    pooled = pool([CohortScore(0.8, 0.7, 0.86, 30), CohortScore(np.nan, np.nan, np.nan, 30)], AUROC)
    assert (*pooled[:5], pooled.cohorts) == (0.8, 0.7, 0.86, 0.7, 0.86, 1) and np.isnan(pooled.next_low)


@pytest.mark.parametrize("difference", [False, True])
def test_errors_pool_alike_in_any_unit(difference):
    scores = np.array([[2.0, 1.6, 2.5], [3.0, 2.2, 3.9]])
    days, hours = (
        pool([CohortScore(*row, 20) for row in scores * k], METRICS["mae"], difference) for k in (1, 24)
    )
    assert hours[:7] == pytest.approx(24 * np.array(days[:7]))


@pytest.mark.parametrize("sign", [1, -1])
def test_no_score_of_a_perfect_ranking_has_an_interval_of_no_width(sign):
    y = np.arange(45) < 22
    scores = alone(y).scores((0.5 + sign * (y - 0.5) * np.linspace(0.5, 0.9, 45))[None]).set_index("metric")
    assert (scores["high"] > scores["low"]).all() and scores.loc["auroc", "high"] - scores.loc[
        "auroc", "low"
    ] > 0.05
    wilson = stats.binomtest(45 * (sign > 0), 45).proportion_ci(method="wilson")
    assert list(scores.loc["balanced_accuracy", ["low", "high"]]) == pytest.approx(wilson, abs=0.001)


def test_two_perfect_models_may_differ_by_what_either_may_lack():
    y = np.arange(30) % 2
    scorer, first, second = alone(y), (y + np.linspace(0, 0.5, 30))[None], (y - np.linspace(0, 0.5, 30))[None]
    doubt = 1 - scorer.estimate(first).low
    assert doubt > 0.05 and scorer.estimate(first, baseline=second) == pytest.approx((0, -doubt, doubt))


def test_only_a_constant_has_an_exact_score():
    y, score = np.arange(100) % 2, np.random.default_rng(0).random((1, 100))
    assert alone(y).estimate(0 * score) == (0.5, 0.5, 0.5)
    assert alone(y).estimate(score, baseline=score**2) == pytest.approx((0, -0.01, 0.01))
