import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bloodsig import StabilitySelector
from bloodsig.models.selectors.forward import Given, complete
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels


def labels(y, subjects=None):
    return Labels(y, NUMBER, np.arange(len(y)) if subjects is None else subjects)


def left_by(known, values):
    design = np.c_[np.ones(len(known)), known]
    return values - design @ np.linalg.lstsq(design, values)[0]


def completed(x, y, panel=(0,), most=30, subjects=None):
    return sorted(complete(x, labels(y, subjects), np.array(panel), most, 0.01))


@given(st.integers(0, 10**6), st.integers(0, 6))
def test_partial_correlations_equal_those_of_least_squares_residuals(seed, count):
    rng = np.random.default_rng(seed)
    x = (8 + rng.normal(size=(25, 1030)) + rng.normal(size=(25, 1))).astype(np.float32)
    y, known = rng.normal(100, 3, 25), x[:, :count].astype(float)
    expected = stats.pearsonr(left_by(known, x[:, count:]), left_by(known, y)[:, None]).statistic ** 2

    (found,) = Given(x, range(count)).squared_correlations([y])

    assert found == pytest.approx(np.r_[np.zeros(count), expected], abs=2e-5)


def test_copies_constants_and_an_outcome_already_explained_add_nothing():
    x = np.random.default_rng(0).normal(8, 1, (40, 5))
    x[:, 1], x[:, 2], x[:, 3] = x[:, 0], 2 * x[:, 0] + 1, 8.1
    assert completed(x, x[:, 0] + x[:, 4], panel=(0, 1, 3)) == [0, 1, 3, 4]
    assert completed(x, 3 * x[:, 0]) == [0]


@pytest.mark.parametrize(("p_value", "panel"), [(0.049, [0, 1]), (0.051, [0])])
def test_the_threshold_is_bonferronis_on_the_regression_t_test(p_value, panel):
    rng = np.random.default_rng(0)
    n, p = 60, 20
    y = stats.norm.ppf(np.arange(1, n + 1) / (n + 1))  # its own normal scores
    x = left_by(y, rng.normal(size=(n, p)))
    other = left_by(np.c_[y, x[:, 0]], x[:, 1])
    t = stats.t.isf(p_value / p / 2, n - 3)
    x[:, 1] = t * y / y.std() + np.sqrt(n - 3) * other / other.std()
    assert completed(x, y) == panel


def test_stability_selection_finds_a_gene_that_another_masks():
    rng = np.random.default_rng(0)
    x, signal = rng.normal(8, 1, (100, 3000)), rng.normal(size=100)
    y = signal + rng.normal(0, 0.3, 100)
    x[:, 1] = left_by(y, x[:, 1])
    x[:, 0] = x[:, 1] + signal

    selector = StabilitySelector(screen=200, random_state=0).fit(x, y)

    assert selector.frequencies_[1] == 0
    assert selector.support_[:2].all()


def test_one_odd_sample_does_not_bring_in_a_gene():
    rng = np.random.default_rng(0)
    x = rng.normal(8, 0.3, (80, 500))
    y = x[:, 0] + rng.normal(0, 0.3, 80)
    x[5, 1], y[5] = 14, 13
    assert Given(x, [0]).squared_correlations([y])[0, 1] > 0.5
    assert completed(x, y) == [0]


def test_repeated_samples_count_as_one_person():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(30), 4)
    x, y = rng.normal(8, 1, (30, 500))[person], rng.normal(size=30)[person]
    assert len(completed(x, y)) > 1
    assert completed(x, y, subjects=person) == [0]


def test_a_few_people_with_many_samples_do_not_raise_the_error_rate():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(60), [1] * 50 + [8] * 10)
    cohorts = [(rng.normal(8, 1, (60, 200))[person], rng.normal(size=60)[person]) for _ in range(100)]
    added = sum(len(completed(x, y, subjects=person)) > 1 for x, y in cohorts)
    assert added <= stats.binom.ppf(0.975, 100, 0.05)


def test_the_panel_stops_at_its_limit_and_takes_no_gene_that_barely_varies():
    x = np.random.default_rng(0).normal(8, 1, (200, 10))
    y = x[:, :4] @ [1, 3, 2, 1]
    assert completed(x, y) == [0, 1, 2, 3]
    assert completed(x, y, most=3) == [0, 1, 2]
    x[:, 3] *= 0.05
    assert completed(x, y) == [0, 1, 2]
