"""A quick slice of `make calibration`. Each limit is far from both the right value and the fault's."""

import pandas as pd
import pytest

from calibration import coverage, trials


def means(trial, cohorts, **options):
    return pd.DataFrame([trial(seed, **options) for seed in range(cohorts)], dtype=float).mean()


def test_noise_is_rarely_called_real():
    """At a true 5%, over 12 of 120 has a chance of 0.7%. At 20%, 12 or fewer has one of 0.3%."""
    kinds = ("continuous", "binary", "repeated")
    assert (
        sum(40 * means(trials.chance, 40, kind=kind, selectors="ranked")["rejected"] for kind in kinds) <= 12
    )


def test_on_noise_only_the_estimate_selected_on_all_is_positive():
    found = means(trials.optimism, 3, n=60, p=3000)
    assert found["nested"] <= 0 < found["selected_on_all"]


@pytest.mark.parametrize("first_seed", [0, 100])
def test_stability_selection_finds_planted_genes_and_few_others(first_seed):
    found = means(lambda seed: trials.recovery(first_seed + seed, blocks=False, n=150, p=2000), 8)
    assert found["found"] >= 5.6
    assert found["false_picks"] <= 3


def test_the_nested_estimate_and_the_prediction_interval_hold_on_fresh_people():
    found = means(trials.honesty, 6, n=200, p=90, r2=0.7, repeats=1, selectors="forward")
    assert abs(found["gap"]) <= 0.05
    assert 0.87 <= found["prediction_coverage"] <= 0.94


def test_the_interval_holds_where_the_bootstrap_alone_does_not():
    found = means(
        coverage.coverage, 30, world="noise, binary", selectors="ranked", max_features=3, folds=5, repeats=3
    )
    assert found["covers"] >= 0.9 > found["plain_covers"]
    assert found["width"] <= 3 * found["plain_width"]


@pytest.mark.parametrize("kind", ["continuous", "binary"])
def test_the_composite_of_noise_genes_does_not_follow_a_marker_of_the_outcome(kind):
    found = means(trials.concordance, 4, kind=kind, selectors="forward", folds="loo")
    assert found["plain_90"] > 0.5
    assert max(found["reported_30"], found["reported_90"]) <= 0.1


def test_a_panel_that_the_inner_folds_left_almost_empty_does_not_blow_up_the_blend():
    """Weighted by the tiny spread of its inner scores, this cohort's panel gives an R2 near -7."""
    assert trials.noise_gain(36)["gain"] > -0.5
