"""The compiled kernel against PyImpetus, scipy and scikit-learn's trees."""

import numpy as np
import pandas as pd
import PyImpetus
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor

from bloodsig.models.selectors import kernel
from bloodsig.models.selectors.blanket import BlanketSplits, Search, draw_splits, sorted_keys
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels

wilcoxon = stats.wilcoxon


def exact_p(rises):
    """scipy's test, with its sign patterns counted in one vectorised call."""
    every_pattern = stats.PermutationMethod()
    return wilcoxon(-np.asarray(rises), alternative="less", zero_method="zsplit", method=every_pattern).pvalue


@pytest.fixture
def rounded_pyimpetus(monkeypatch):
    """PyImpetus as published, but with its loss differences rounded as ours are."""
    known = {}

    def rounded(intact, shuffled, **options):
        differences = np.round(intact - shuffled, 9)
        key = tuple(np.sign(differences) * stats.rankdata(np.abs(differences)))
        if key not in known:
            with np.errstate(invalid="ignore"):
                known[key] = wilcoxon(differences, **options)
        return known[key]

    monkeypatch.setattr(stats, "wilcoxon", rounded)


def splits_of_pyimpetus(n, simulations=5):
    rows, shuffles = [], []
    for i in range(simulations):
        train, test = train_test_split(np.arange(n), test_size=0.2, random_state=i)
        rows.append(np.r_[test, train])
        shuffles.append(np.r_[np.random.RandomState(i).permutation(len(test)), np.zeros(len(train), int)])
    return BlanketSplits(np.array(rows), np.full(simulations, len(test)), np.array(shuffles))


def search(binary, seed=0, splits=5):
    kind = PyImpetus.PPIMBC if binary else PyImpetus.PPIMBR
    return kind(p_val_thresh=0.1, num_simul=splits, random_state=seed, n_jobs=1, verbose=0)


def laid_out(x):
    return sorted_keys(x, np.arange(x.shape[1])), np.arange(x.shape[1])


def signed_rank_p(rises):
    return kernel.signed_rank_p(rises, np.full(len(rises) * (len(rises) + 1) + 1, np.nan))


def one_blanket(x, labels, threshold, rng, engine):
    columns = np.arange(x.shape[1])
    search = Search(x, columns, labels, 5, engine)
    return search.blankets(np.ones(len(x), bool), columns, [threshold], rng)[0]


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=7).filter(any))
def test_signed_rank_p_equals_scipys_with_ties_and_zeros(rises):
    assert signed_rank_p(np.array(rises, float)) == pytest.approx(exact_p(rises))


def test_signed_rank_p_is_exact_for_many_splits():
    rises = np.random.default_rng(0).normal(0.3, 1, 30)
    assert signed_rank_p(rises) == pytest.approx(wilcoxon(rises, alternative="greater").pvalue)


@pytest.mark.usefixtures("rounded_pyimpetus")
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("decimals", "splits"), [(6, 5), (1, 5), (0, 5), (1, 9)])
def test_growth_p_values_equal_those_of_pyimpetus(binary, decimals, splits):
    rng = np.random.default_rng(decimals)
    y = rng.normal(size=60)
    x = (8 + rng.normal(size=(60, 40)) + np.outer(y, np.linspace(0, 1.5, 40))).round(decimals)
    x[:, 0] = 8
    y = (y > 0).astype(float) if binary else (2 * y).round(decimals)
    expected = [search(binary, 0, splits)._PPI(column, y, None, None) for column in x.T]

    found = kernel.grow(*laid_out(x), y, binary, *splits_of_pyimpetus(60, splits), 1.0)

    assert found == pytest.approx(expected, abs=1e-12)
    assert len(set(found)) > 5


@given(st.integers(0, 10**6), st.sampled_from([0.05, 0.1, 0.3]))
def test_growth_gives_up_only_on_features_that_would_fail(seed, threshold):
    rng = np.random.default_rng(seed)
    x, y, splits = rng.normal(size=(25, 80)).round(1), rng.normal(size=25), draw_splits(np.arange(25), 5, rng)
    full, quick = (kernel.grow(*laid_out(x), y, False, *splits, limit) for limit in (1.0, threshold))
    assert np.array_equal(quick[full <= threshold], full[full <= threshold])
    assert (quick[full > threshold] > threshold).all()


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("n", "decimals", "simulations"), [(40, 0, 5), (90, 4, 5), (450, 1, 12)])
def test_a_subsamples_blankets_are_those_of_a_matrix_of_its_rows_alone(binary, n, decimals, simulations):
    rng = np.random.default_rng(n)
    x = rng.normal(size=(n, 150)).round(decimals)
    y, rows, columns = x[:, :8].sum(axis=1), rng.random(n) < 0.8, rng.permutation(150)[:120]
    labels = Labels((y > 0) * 1.0 if binary else y, TWO_CLASSES if binary else NUMBER, np.arange(n))
    among_all = Search(x, np.arange(150), labels, simulations)
    alone = Search(x[rows], np.sort(columns), labels.take(rows), simulations)

    found, expected = (
        [list(each) for each in search.blankets(mask, columns, [0.3, 0.1], np.random.default_rng(0))]
        for search, mask in ((among_all, rows), (alone, rows[rows]))
    )

    assert found == expected
    assert all(found)


def test_a_node_that_was_split_before_takes_the_best_of_the_features_that_are_left():
    rng = np.random.default_rng(0)
    x, y, rows = rng.normal(size=(60, 50)), rng.normal(size=60), np.arange(20)
    by = kernel._lay_out(*laid_out(x), y)
    left, first = list(range(50)), len(by.in_slot) - 50
    while len(left) > 1:
        fresh = kernel._lay_out(laid_out(x)[0], np.array(left), y)
        place, cut = kernel._best_split(fresh, len(fresh.in_slot) - len(left), rows, y[rows].sum(), 0.0)
        assert kernel._best_split(by, first, rows, y[rows].sum(), 0.0) == (left[place], cut)
        slot = first + list(by.in_slot[first:]).index(left.pop(place))
        kernel._move_slot(by, first, slot)
        first, left = first + 1, list(by.in_slot[first + 1 :])


@pytest.mark.parametrize("members", [2, 3, 17, 32, 33, 150, 1024, 1025])
@pytest.mark.parametrize("decimals", [4, 0])
def test_a_node_splits_as_well_as_scikit_learns(members, decimals):
    rng = np.random.default_rng(members)
    for n in [members + 50] * 6 + [4096, 5000]:
        x, y = rng.normal(8, 1, (n, 45)).round(decimals).astype(np.float32), rng.normal(size=n)
        rows = rng.permutation(n)[:members]
        by = kernel._lay_out(*laid_out(x), y)
        first = len(by.in_slot) - 40  # the first five features are dropped

        feature, cut = kernel._best_split(by, first, rows, y[rows].sum(), rng.random())

        stump = DecisionTreeRegressor(max_depth=1).fit(x[rows, 5:], y[rows])
        left = x[rows, feature] <= cut
        ours = sum(side.var() * len(side) for side in (y[rows][left], y[rows][~left]))
        assert feature >= 5
        assert ours == pytest.approx(((stump.predict(x[rows, 5:]) - y[rows]) ** 2).sum(), abs=1e-4)


@pytest.mark.parametrize("n", [20, 60])
def test_equally_good_features_are_split_on_equally_often(n):
    rng = np.random.default_rng(0)
    y = np.rint(rng.normal(size=n) * 2**20) / 2**20
    by = kernel._lay_out(*laid_out(np.column_stack([y, -y, y, 2 * y])), y)
    first = len(by.in_slot) - 4
    picks = [kernel._best_split(by, first, np.arange(n), y.sum(), rng.random())[0] for _ in range(400)]
    assert stats.chisquare(np.bincount(picks, minlength=4)).pvalue > 0.01


@pytest.mark.usefixtures("rounded_pyimpetus")
@pytest.mark.parametrize("binary", [False, True])
def test_shrink_matches_pyimpetus_as_closely_as_pyimpetus_matches_itself(binary):
    rng, seeds = np.random.default_rng(1), 24
    y = rng.normal(size=70)
    x = 8 + rng.normal(size=(70, 14)) + np.outer(y, np.linspace(0.3, 0.9, 14))
    y = (y > 0).astype(float) if binary else y
    table, candidates = pd.DataFrame(x), list(range(14))
    # scikit-learn's trees settle many ties by rounding error. No seed changes that; the outcome's unit does.
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        runs = [
            search(binary, s)._shrink(table, y if binary else y * (1 + s / 97), candidates)
            for s in range(seeds)
        ]
    theirs = np.array([np.isin(candidates, kept) for kept, _ in runs])
    ours = np.array(
        [kernel.shrink(*laid_out(x), y, binary, *splits_of_pyimpetus(70), 0.1, rng) for _ in range(300)]
    )

    def distance(a, b):
        return np.abs(a.mean(axis=0) - b.mean(axis=0)).sum()

    itself = np.mean([distance(*np.split(rng.permutation(theirs), 2)) for _ in range(200)])
    assert 0 < itself < 2  # so the frequencies do vary, and are not mere noise
    assert distance(ours, theirs) <= itself


@pytest.mark.parametrize("engine", ["compiled", "pyimpetus"])
@pytest.mark.parametrize("binary", [False, True])
def test_a_one_feature_blanket_is_returned_and_the_global_generator_is_left_alone(engine, binary):
    rng = np.random.default_rng(0)
    x = np.c_[np.full((60, 2), 8.0), rng.normal(size=60)]
    labels = Labels(
        (x[:, 2] > 0) * 1.0 if binary else x[:, 2], TWO_CLASSES if binary else NUMBER, np.arange(60)
    )
    state = np.random.get_bit_generator().state["state"]["key"].copy()

    found = one_blanket(x, labels, 0.1, rng, engine)

    assert list(found) == [2]
    assert np.array_equal(np.random.get_bit_generator().state["state"]["key"], state)


def test_pyimpetus_engine_survives_a_test_split_of_one_class():
    rng = np.random.default_rng(0)
    labels = Labels((np.arange(20) < 2) * 1.0, TWO_CLASSES, np.arange(20))
    assert not len(one_blanket(rng.normal(size=(20, 3)), labels, 0.05, rng, "pyimpetus"))


@given(st.lists(st.integers(0, 12), min_size=8, max_size=40).filter(lambda s: len(set(s)) > 1))
def test_no_split_parts_a_person(subjects):
    subjects = np.array(subjects)
    for rows, size, shuffle in zip(*draw_splits(subjects, 5, np.random.default_rng(0)), strict=True):
        assert 0 < size < len(subjects)
        assert not set(subjects[rows[:size]]) & set(subjects[rows[size:]])
        assert sorted(shuffle[:size]) == list(range(size))
