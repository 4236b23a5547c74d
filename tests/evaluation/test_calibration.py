"""A quick slice of `make calibration`."""

import pandas as pd
import pytest
from scipy.stats import binom

from calibration import trials


def means(trial, cohorts, **options):
    return pd.DataFrame([trial(seed, **options) for seed in range(cohorts)], dtype=float).mean()


@pytest.mark.parametrize("kind", ["continuous", "binary", "repeated"])
def test_noise_is_rarely_called_real(kind):
    assert (
        means(trials.chance, 8, kind=kind, selectors="stability")["rejected"] <= binom.ppf(0.99, 8, 0.05) / 8
    )


def test_on_noise_only_the_estimate_selected_on_all_is_positive():
    found = means(trials.optimism, 6, n=60, p=3000)
    assert found["nested"] <= 0 < found["selected_on_all"]


def test_stability_selection_finds_planted_genes_and_owns_up_to_the_rest():
    found = means(trials.recovery, 20, blocks=False)
    assert found["found"] >= 5
    assert found["false_picks"] <= 2
    assert found["estimated_share"] >= found["false_share"]


def test_the_nested_estimate_and_the_prediction_interval_hold_on_fresh_people():
    found = means(trials.honesty, 8, n=200, p=500, r2=0.7, repeats=1, selectors="stability")
    assert abs(found["gap"]) <= 0.05
    assert 0.87 <= found["prediction_coverage"] <= 0.94


@pytest.mark.parametrize("kind", ["continuous", "binary"])
def test_the_composite_of_noise_genes_does_not_follow_a_marker_of_the_outcome(kind):
    found = means(trials.concordance, 8, kind=kind, selectors="forward", folds="loo")
    assert found["plain_90"] > 0.5
    assert max(found["reported_30"], found["reported_90"]) <= 0.1
