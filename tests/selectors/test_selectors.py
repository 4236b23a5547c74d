import gc
import subprocess
import sys
import weakref

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import lars_path
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from bloodsig import (
    ConsensusSelector,
    ForwardSelector,
    MarkovBlanketSelector,
    RankedSelector,
    RatioSelector,
    StabilitySelector,
)
from bloodsig.models.selectors import registry
from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.lasso import entrants
from bloodsig.models.selectors.screen import largest, median, screen
from bloodsig.models.selectors.stability import choose, cut_off, with_decoys
from bloodsig.models.selectors.sums import column_sums
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.resampling import draw_folds, swap_people
from bloodsig.study import Discovery
from bloodsig.warmup import warm_up

SELECTORS = [
    MarkovBlanketSelector(),
    ConsensusSelector(),
    StabilitySelector(subsamples=20),
    ForwardSelector(),
    RankedSelector(),
    RatioSelector(),
]


def two_genes(n=150, p=200, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(8, 1, (n, p))
    return x, 2 * x[:, 3] - 2 * x[:, 7] + rng.normal(0, 0.5, n)


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("estimator", SELECTORS, ids=repr)
def test_scikit_learns_estimator_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert {r["check_name"] for r in results if r["status"] != "passed"} <= {"check_array_api_input"}


@pytest.mark.parametrize("kind", [ConsensusSelector, StabilitySelector, ForwardSelector])
@pytest.mark.parametrize("binary", [False, True])
def test_planted_genes_are_found_by_name(kind, binary):
    x, y = two_genes()
    selector = kind().set_params(**{"random_state": 0} if "random_state" in kind().get_params() else {})
    selector.fit(pd.DataFrame(x).add_prefix("g"), np.where(y > 0, "AD", "CTL") if binary else y)
    assert {"g3", "g7"} <= set(selector.get_feature_names_out())
    assert selector.support_.sum() < 15


def test_the_all_rows_rule_keeps_only_what_every_blanket_holds():
    x, y = two_genes(n=600, p=30)
    assert list(ConsensusSelector("all_rows", random_state=0).fit(x, y).get_support(indices=True)) == [3, 7]


def test_the_seed_decides_the_splits_and_the_outcomes_unit_does_not():
    x, _ = two_genes(n=60)
    y = np.random.default_rng(5).normal(size=60)

    def blanket(seed, unit=1.0):
        return tuple(MarkovBlanketSelector(0.1, random_state=seed).fit(x, y * unit).get_support(indices=True))

    assert blanket(0) == blanket(0, unit=2.0**-30)
    assert len({blanket(seed) for seed in range(5)}) > 2


def test_a_threshold_that_no_p_value_can_reach_is_refused():
    with pytest.raises(ValueError, match=r"above 0\.03125"):
        MarkovBlanketSelector(threshold=0.01).fit(*two_genes())


@pytest.mark.parametrize("binary", [False, True])
def test_the_screen_ranks_as_scikit_learns_f_statistic(binary):
    rng = np.random.default_rng(0)
    x, y = two_genes(n=50, p=5000)
    x[:, 0], y = 8 + 0.01 * y / y.std(), (y > 0) * 1.0 if binary else y  # the best feature varies too little
    subsets = rng.random((4, 50)) < 0.6
    subsets[2] = ~subsets[1]
    found = screen(x, y, subsets, 100)
    for rows, columns in zip(subsets, found, strict=True):
        f = (f_classif if binary else f_regression)(x[rows], y[rows])[0]
        assert f[columns] == pytest.approx(np.sort(f[1:])[-100:], rel=1e-3)


@pytest.mark.parametrize(("n", "p", "shuffles"), [(5, 3, 2), (9, 15, 256), (50, 2500, 256), (33, 2100, 7)])
def test_decoys_are_screened_as_the_permuted_columns_would_be(n, p, shuffles):
    rng = np.random.default_rng(p)
    x, y = rng.normal(8, 1, (n, p)).astype(np.float32), rng.normal(size=n)
    x.flags.writeable = False  # as pandas gives it
    orders, keep = rng.random((shuffles, n)).argsort(axis=1), min(100, p // 2)
    both = np.c_[x, np.take_along_axis(x, orders.T[:, np.arange(p) % shuffles], axis=0)]
    kept, values = with_decoys(x, y, orders, keep, 0.01)
    assert list(kept) == sorted(np.argsort(f_regression(both.astype(float), y)[0])[-keep:])
    assert np.array_equal(values, both[:, kept])
    assert np.array_equal(with_decoys(x, y, orders, None, 0.01)[1], both)


def test_the_screen_keeps_the_first_of_equal_columns_and_none_that_is_constant_in_the_subset():
    x, y = two_genes(n=50, p=10)
    x = np.repeat(x[:, [3]], 5000, axis=1)
    x[:, 0], rows = np.r_[np.linspace(-90, 90, 10), np.full(40, 7.3)], np.arange(50)[None] >= 10
    assert list(screen(x, y, rows, 5, least=0)[0]) == [1, 2, 3, 4, 5]
    assert len(screen(x[:, :1], y, rows, 5, least=0)[0]) == 0


def test_the_screen_keeps_fewer_if_fewer_vary_and_all_if_it_is_off():
    x, y = two_genes(p=10)
    x[:, :5], rows = 8, np.ones((1, len(x)), bool)
    assert sorted(screen(x, y, rows, 2000)[0]) == [5, 6, 7, 8, 9]
    assert list(screen(x, y, rows, None)[0]) == list(range(10))


@given(
    st.integers(0, 10**6), st.integers(1, 20), st.sampled_from([1e-6, 0.1]), st.sampled_from([15, 40, 130])
)
def test_the_path_equals_scikit_learns(seed, size, ridge, n):
    """With many rows, it works out several columns' correlations ahead."""
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(n, 60)) + rng.normal(size=(n, 1))).astype(np.float32)  # correlated, so some leave
    y, rows = x[:, 0] - x[:, 1] + rng.normal(size=n), rng.permutation(n)[5:]
    size = min(size, len(rows) - 2)
    z = scale(x[rows].astype(float)) / np.sqrt(len(rows))
    # The elastic net is the lasso with a row added for each column.
    augmented = np.vstack([z, np.sqrt(ridge) * np.eye(60)]), np.r_[y[rows] - y[rows].mean(), np.zeros(60)]
    path = lars_path(*augmented, method="lasso")[2].T
    active = np.abs(path) > 1e-12
    between_knots = active[1:] | active[:-1]
    expected = between_knots[: np.argmax(between_knots.sum(axis=1) >= size) + 1].any(axis=0)

    assert np.array_equal(entrants(x.T.copy(), np.arange(60), rows, y, size, ridge), expected)


def test_identical_and_constant_columns_do_not_break_the_path():
    x, y = two_genes(p=12)
    x = np.c_[x, x[:, 3], np.zeros(len(x))]
    selector = StabilitySelector(screen=None, random_state=0).fit(x, y)
    assert selector.frequencies_[7] == 1
    assert selector.frequencies_[[3, 12]].sum() >= 1
    assert selector.frequencies_[13] == 0


def test_the_cut_off_minimises_the_estimated_false_share():
    x, y = two_genes(p=8)
    real, decoys = np.array([0.3, 0.8, 0.6, 0.9, 0.1, 0, 0, 0.5]), np.array([0.4, 0.35, 0.0])
    found = choose(x, Labels(y, NUMBER, np.arange(len(y))), real, decoys, 0)
    assert list(found.columns) == [1, 2, 3, 7]
    assert found.statistics == {"cutoff": 0.5, "false_discovery": 0.125}


def test_the_cut_off_follows_the_top_frequency_and_keeps_the_panel_small():
    assert cut_off(np.array([0.2, 0.06, 0.04]), np.zeros(3)) == 0.06
    assert cut_off(np.linspace(1, 0.5, 50), np.zeros(50)) == np.linspace(1, 0.5, 50)[29]


@given(st.integers(0, 10**6), st.integers(2, 7))
def test_folds_keep_people_together_and_classes_balanced(seed, count):
    rng = np.random.default_rng(seed)
    subjects = rng.integers(25, size=60)
    case = rng.random(25) < 0.4
    folds = draw_folds(Labels(case[subjects] * 1.0, TWO_CLASSES, subjects), count, rng)
    people = pd.DataFrame({"subject": subjects, "fold": folds, "case": case[subjects]}).drop_duplicates()
    counts = pd.crosstab(people["fold"], people["case"])
    assert people["subject"].is_unique
    assert len(counts) == count
    assert (counts.max() - counts.min() <= 1).all()


@given(st.integers(0, 10**6))
def test_permutations_swap_whole_people_within_their_batches(seed):
    rng = np.random.default_rng(seed)
    subjects, batches = rng.integers(30, size=50), rng.integers(2, size=50)
    orders = swap_people(subjects, rng, 5, batches)
    for order in orders:
        assert sorted(order) == list(range(50))
        assert np.array_equal(batches[order], batches)
        assert len(set(zip(subjects, subjects[order], strict=True))) == len(set(subjects))
    assert (orders != np.arange(50)).any()


def test_a_new_process_compiles_nothing():
    warm_up()
    script = (
        "import numba.core.event as event, numpy as np, pandas as pd, bloodsig\n"
        "from bloodsig.models.elastic_net import Labels, fit_elastic_net\n"
        "from bloodsig.outcomes.binary import TWO_CLASSES\n"
        "x = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 20)))\n"
        "read_only = x.to_numpy(np.float32).copy('C')\n"
        "read_only.flags.writeable = False\n"
        "with event.install_recorder('numba:compile') as compiled:\n"
        "    for kind in (bloodsig.MarkovBlanketSelector, bloodsig.StabilitySelector):\n"
        "        kind().fit(x, x[0]), kind(screen=None).fit(x, x[0] > 0)\n"
        "        kind().fit(read_only, x[0]), kind().fit(x.iloc[:, :5], x[0])\n"
        "    labels = Labels(np.arange(30.0) % 2, TWO_CLASSES, np.arange(30))\n"
        "    fit_elastic_net(x.to_numpy(), labels, np.random.default_rng())\n"
        "print(len(compiled.buffer))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "0"


@pytest.mark.parametrize("name", registry.SELECTORS)
def test_a_folds_matrices_are_freed_without_a_search_for_garbage(name):
    """The command searches seldom, so a cycle of references would hold every fold's matrices."""
    rng = np.random.default_rng(0)
    labels = Labels(rng.normal(size=30), NUMBER, np.arange(30))
    candidates = Candidates.of(rng.normal(size=(30, 20)).astype(np.float32), labels)
    gc.disable()
    try:
        registry.select(name, candidates, rng, Discovery())
        reference = weakref.ref(candidates)
        del candidates
        assert reference() is None
    finally:
        gc.enable()


@given(
    st.lists(st.floats(-1e3, 1e3) | st.sampled_from([0.0, -0.0, 1.0, 1.01]), min_size=1), st.integers(1, 30)
)
def test_the_largest_and_the_median_are_those_of_a_full_sort(values, count):
    values = np.array(values)
    assert list(largest(values, count)) == list(np.argsort(-values.round(6), kind="stable")[:count])
    assert median(values) == np.median(values)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "p"), [(1, 1), (2, 17), (9, 15), (10, 16), (7, 2064), (18, 4135)])
def test_column_sums_are_numpys(precision, n, p):
    rng = np.random.default_rng(n)
    x, rows = rng.normal(8, 1, (20, p)).astype(np.float32), rng.permutation(20)[:n]
    terms, distances = rng.normal(size=(n, 3)).astype(precision), x[rows].astype(float) - x[rows[0]]
    squares, products = column_sums(x, rows, terms)
    tolerance = 100 * float(np.finfo(precision).eps)
    assert squares == pytest.approx((distances**2).sum(axis=0), rel=tolerance)
    assert products == pytest.approx(terms.T @ distances, abs=tolerance)
    assert products.flags.c_contiguous  # or the kernels that read them are compiled again


def test_one_persons_samples_give_an_empty_consensus():
    selector = ConsensusSelector(random_state=0).fit(np.eye(2), [0.0, 1.0], groups=["a", "a"])
    assert not selector.get_support().any()
