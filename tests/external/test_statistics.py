import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from bloodsig.external.expectation import difference_interval
from bloodsig.external.meta import random_effects
from bloodsig.outcomes.metrics.classes import AUROC
from bloodsig.outcomes.metrics.errors import R2, spearman
from bloodsig.signature.file import Performance
from bloodsig.stats.basic import (
    adjust,
    cohens_d,
    correlate,
    detectable,
    people_needed,
    power,
)
from bloodsig.stats.calibration import calibration_bins, calibration_measures
from bloodsig.stats.intervals import draw_weights, interval

seeds = st.integers(0, 10_000)


@given(seeds)
def test_correlations_equal_scipys_with_ties_and_gaps(seed):
    x, y = pd.DataFrame(np.random.default_rng(seed).integers(0, 6, (2, 30)), dtype=float).T.pipe(
        lambda t: (t[0], t[1])
    )
    gappy = x.mask(x.index < 3)
    by_rank, pearson = correlate(gappy, y, ranks=True), correlate(gappy, y, ranks=False)
    assert (by_rank.value, by_rank.p_value) == pytest.approx(tuple(stats.spearmanr(x[3:], y[3:])))
    reference = stats.pearsonr(x[3:], y[3:])
    assert pearson == pytest.approx(
        (reference.statistic, *reference.confidence_interval(), reference.pvalue, 27, 1 / 24)
    )


@given(seeds)
def test_weighted_spearman_is_spearman_of_the_resample(seed):
    rng = np.random.default_rng(seed)
    (x, y), counts = rng.integers(0, 8, (2, 25)), rng.multinomial(25, [0.04] * 25)
    expected = stats.spearmanr(np.repeat(x, counts), np.repeat(y, counts)).statistic
    assert spearman(x, y, counts[None].astype(float))[0] == pytest.approx(expected)


def test_adjustment_equals_statsmodels_and_skips_tests_that_did_not_run():
    adjusted = adjust(pd.Series([0.01, np.nan, 0.04, 0.03, 0.5]))
    assert list(adjusted.dropna()) == pytest.approx(
        multipletests([0.01, 0.04, 0.03, 0.5], method="fdr_bh")[1]
    )
    assert np.isnan(adjusted[1])


def test_cohens_d_follows_from_the_t_statistic():
    a, b = pd.Series([1.0, 4, 2, 8, 5]), pd.Series([0.0, 1, 3, 1, 2, 2, 1])
    assert cohens_d(a, b)[0] == pytest.approx(stats.ttest_ind(a, b).statistic * np.sqrt(1 / 5 + 1 / 7))


def test_power_for_a_weak_correlation():
    assert power(0.19, 43) == pytest.approx(0.23, abs=0.005)
    assert people_needed(0.19) == people_needed(-0.19) == 216
    assert power(0.19, 83, inflation=2) == power(0.19, 43)
    assert power(0, 43) == pytest.approx(0.05)
    assert power(detectable(43), 43) == pytest.approx(0.8, abs=1e-4)


def test_random_effects_equal_statsmodels():
    z, variance = np.array([0.1, 0.55, 0.3, -0.1]), np.array([0.01, 0.02, 0.005, 0.03])
    summary, weights = random_effects(z, variance)
    reference = combine_effects(z, variance, method_re="dl")
    assert np.arctanh([summary[key] for key in ("rho", "dl_low", "dl_high")]) == pytest.approx(
        [reference.mean_effect_re, *reference.conf_int(use_t=False)[1]]
    )
    assert np.arctanh([summary["low"], summary["high"]]) == pytest.approx(reference.conf_int(use_t=True)[3])
    t = reference.mean_effect_re / reference.sd_eff_w_re_hksj
    assert summary["p_value"] == pytest.approx(2 * stats.t.sf(t, 3))
    assert [summary[key] for key in ("tau2", "i2", "q")] == pytest.approx(
        [reference.tau2, reference.i2, reference.q]
    )
    assert weights == pytest.approx(reference.weights_rel_re)


@pytest.mark.parametrize("binary", [False, True])
def test_calibration_slope_equals_statsmodels_with_people_as_clusters(binary):
    rng = np.random.default_rng(1)
    x, people = rng.normal(size=90), pd.Series(np.arange(90) // 2)
    y = (rng.random(90) < expit(0.7 * x)).astype(float) if binary else 0.7 * x + rng.normal(size=90)
    predicted = pd.Series(expit(x) if binary else x)
    model = (sm.Logit if binary else sm.OLS)(y, sm.add_constant(logit(predicted.values) if binary else x))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": people.values}, use_t=True, disp=0)
    measures = calibration_measures(y, predicted.values, people.values, binary, np.ones(90), None)
    slope = measures.set_index("measure").loc["slope"]
    assert list(slope[["value", "low", "high"]]) == pytest.approx(
        [fit.params[1], *fit.conf_int()[1]], rel=1e-5
    )


def test_separated_classes_have_bins_but_no_slope():
    given = (np.repeat([0.0, 1], 10), np.linspace(0.1, 0.9, 20), np.arange(20), True, np.ones(20))
    assert calibration_measures(*given, None)["value"].isna().tolist() == [False, True]
    bins = calibration_bins(*given)
    assert list(bins["observed"]) == [0, 1]
    assert list(bins.loc[1, ["low", "high"]]) == pytest.approx(proportion_confint(10, 10, method="wilson"))


@pytest.mark.parametrize(("metric", "effect"), [("auroc", 1.0), ("auroc", 2.8), ("r2", 0.7)])
def test_a_cohort_like_the_first_is_within_the_expected_range(metric, effect):
    rng = np.random.default_rng(0)

    def estimate(n):
        y = np.arange(n) % 2.0 if metric == "auroc" else rng.normal(size=n)
        p = effect * y + rng.normal(size=n)
        p = p if metric == "auroc" else p * effect / (1 + effect**2)
        weights = draw_weights(np.arange(n), y if metric == "auroc" else None, rng)
        scored = AUROC if metric == "auroc" else R2
        low, high = interval(scored.weighted(y, p, weights))
        return {"value": scored.score(y, p), "low": low, "high": high}

    within = []
    for _ in range(150):
        first, second = Performance(estimate="nested", metric=metric, n=60, **estimate(60)), estimate(40)
        low, high = difference_interval(first, pd.Series(second), (20, 20) if metric == "auroc" else None)
        within.append(low <= 0 <= high)
    assert np.mean(within) >= 0.9
