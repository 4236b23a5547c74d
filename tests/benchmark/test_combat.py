import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from pycombat import Combat
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from bloodsig import FrozenComBat
from bloodsig.errors import InputError

REFERENCE = pd.read_csv(Path(__file__).parent / "data" / "combat_reference.tsv", sep="\t")
X = REFERENCE.filter(regex=r"^x\.")
BATCH = REFERENCE["batch"]
COVARIATES = REFERENCE[["age", "sex"]]


class SuppliedBatch(FrozenComBat):
    """The estimator checks pass no batch, so this supplies one."""

    def fit(self, X, y=None):
        return super().fit(X, batch=np.arange(self.rows(X)) % 2)

    def transform(self, X):
        return super().transform(X, batch=np.zeros(self.rows(X), int))

    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X)

    @staticmethod
    def rows(X):
        return (X if hasattr(X, "shape") else np.asarray(X)).shape[0]


@parametrize_with_checks([SuppliedBatch()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("name", "covariates"), [("plain", None), ("adjusted", COVARIATES)])
def test_matches_sva(name, covariates, dtype):
    corrected = FrozenComBat().fit_transform(X.to_numpy(dtype), batch=BATCH, covariates=covariates)
    assert corrected.dtype == dtype
    np.testing.assert_allclose(corrected, REFERENCE.filter(like=name), rtol=0, atol=1e-4)


@given(st.integers(0, 1000), st.integers(2, 5), st.integers(3, 40))
def test_matches_pycombat(seed, batches, features):
    rng = np.random.default_rng(seed)
    batch = rng.permutation(np.repeat(np.arange(batches), rng.integers(2, 9, batches)))
    x = rng.normal(size=(len(batch), features)) + rng.normal(8, 1, (batches, features))[batch]
    expected = Combat(conv=1e-10).fit_transform(x, batch)
    np.testing.assert_allclose(FrozenComBat().fit_transform(x, batch=batch), expected, atol=1e-5)


def test_one_sample_or_some_batches_are_matched_by_name():
    combat = FrozenComBat().fit(X, batch=BATCH, covariates=COVARIATES)
    whole = combat.transform(X, batch=BATCH, covariates=COVARIATES)
    for rows in (X.index[BATCH == "c"], X.index[BATCH != "a"][::-1], X.index[3:4]):
        part = combat.transform(X.loc[rows], batch=list(BATCH[rows]), covariates=COVARIATES.loc[rows])
        pd.testing.assert_frame_equal(part, whole.loc[rows], check_exact=True)


def test_the_fitted_scale_and_shift_are_the_correction():
    combat = FrozenComBat().fit(X, batch=BATCH)
    b = np.searchsorted(combat.batches_, BATCH)
    np.testing.assert_allclose(combat.transform(X, batch=BATCH), X * combat.scale_[b] + combat.shift_[b])


def test_pandas_arguments_join_on_the_index():
    expected = FrozenComBat().fit_transform(X, batch=BATCH, covariates=COVARIATES)
    shuffled = FrozenComBat().fit_transform(X, batch=BATCH[::-1], covariates=COVARIATES.sort_values("age"))
    pd.testing.assert_frame_equal(shuffled, expected)


def test_a_gene_constant_within_a_batch_passes_through_and_is_listed():
    combat = FrozenComBat().fit(X, batch=BATCH)
    assert list(combat.constant_features_) == ["x.5"]
    assert combat.transform(X, batch=BATCH)["x.5"].equals(X["x.5"])


def test_a_gene_that_a_covariate_explains_wholly_passes_through():
    combat = FrozenComBat().fit(X.assign(age=COVARIATES["age"] / 7), batch=BATCH, covariates=COVARIATES)
    assert list(combat.constant_features_) == ["x.5", "age"]


def test_one_batch_needs_no_correction():
    pd.testing.assert_frame_equal(FrozenComBat().fit_transform(X, batch=["a"] * len(X)), X)


def test_identical_features_give_numbers():
    assert np.isfinite(FrozenComBat().fit_transform(X[["x.1"] * 3].to_numpy(), batch=BATCH)).all()


@pytest.mark.parametrize(
    ("x", "batch", "covariates", "message"),
    [
        (X, ["lone", *BATCH[1:]], None, "one sample: 'lone'"),
        (X[["x.1"]], BATCH, None, "single feature"),
        (X[["x.1", "x.5"]], BATCH, None, "single feature"),
        (X, BATCH, COVARIATES.assign(site=BATCH.eq("a").map(str)), "'site' is confounded with batch"),
        (X, BATCH, COVARIATES.assign(months=COVARIATES["age"] * 12), "'months' is confounded"),
        (X, [None, *BATCH[1:]], None, "`batch` has a missing value"),
        (X, list(BATCH[1:]), None, "23 rows for 24 samples"),
        (X, BATCH[1:], None, "exactly one row for the sample '0'"),
        (X, None, None, "one batch name for each sample"),
    ],
)
def test_what_cannot_be_fitted_is_named(x, batch, covariates, message):
    with pytest.raises(InputError, match=message):
        FrozenComBat().fit(x, batch=batch, covariates=covariates)


@pytest.mark.parametrize(
    ("batch", "covariates", "message"),
    [
        (BATCH.replace("b", "new"), COVARIATES, "from batch 'new'"),
        (BATCH, COVARIATES.assign(sex="X"), "'sex' is 'X'"),
        (BATCH, None, "fitted with the covariates"),
    ],
)
def test_what_training_never_saw_is_named(batch, covariates, message):
    combat = FrozenComBat().fit(X, batch=BATCH, covariates=COVARIATES)
    with pytest.raises(InputError, match=message):
        combat.transform(X, batch=batch, covariates=covariates)


def test_batch_can_be_routed_through_a_pipeline():
    x, y, batch = X.to_numpy(), REFERENCE["age"].to_numpy(), BATCH.to_numpy()
    with sklearn.config_context(enable_metadata_routing=True):
        combat = FrozenComBat().set_fit_request(batch=True).set_transform_request(batch=True)
        model = make_pipeline(combat, LinearRegression()).fit(x[1:], y[1:], batch=batch[1:])
        routed = model.predict(x[:1], batch=batch[:1])
    plain = FrozenComBat().fit(x[1:], batch=batch[1:]).transform(x, batch=batch)
    assert routed == pytest.approx(LinearRegression().fit(plain[1:], y[1:]).predict(plain[:1]))


def test_fitting_makes_no_copy_of_the_matrix():
    x = np.random.default_rng(0).standard_normal((400, 20_000), np.float32)
    tracemalloc.start()
    FrozenComBat().fit(x, batch=np.arange(400) % 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 3
