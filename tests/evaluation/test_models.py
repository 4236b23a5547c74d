"""Models, metrics and intervals against scikit-learn, scipy and plain loops."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, Ridge
from sklearn.preprocessing import scale

from bloodsig.discovery.permutation import p_value
from bloodsig.discovery.selections import overlap_index
from bloodsig.models import all_features
from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.models.fold import Fold, Samples
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.classes import Classes
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.ordered import Ordered
from bloodsig.outcomes.resampling import numbered
from bloodsig.randomness import stream
from bloodsig.stats.intervals import draw_weights
from bloodsig.stats.scorer import Scorer
from bloodsig.study import Discovery
from bloodsig.study.discovery import Penalty

REFERENCES = {
    "r2": sk.r2_score,
    "mae": sk.mean_absolute_error,
    "rmse": sk.root_mean_squared_error,
    "pearson": lambda y, p: stats.pearsonr(y, p).statistic,
    "spearman": lambda y, p: stats.spearmanr(y, p).statistic,
    "auroc": sk.roc_auc_score,
    "auprc": sk.average_precision_score,
    "brier": sk.brier_score_loss,
    "balanced_accuracy": lambda y, p: sk.balanced_accuracy_score(y, p >= 0.5),
}


def data(binary=False, n=80, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(8, 2, (n, 6)) + rng.normal(size=(n, 1))
    y = 3 * x[:, 0] - 2 * x[:, 1] + rng.normal(0, 5, n)
    return (
        x,
        Labels((y > y.mean()) * 1.0 if binary else y, TWO_CLASSES if binary else NUMBER, np.arange(n)),
        rng,
    )


@pytest.mark.parametrize("l1_ratio", [0.1, 0.5, 1.0])
@pytest.mark.parametrize("binary", [False, True])
def test_a_fixed_penalty_gives_scikit_learns_model(binary, l1_ratio):
    x, labels, rng = data(binary)
    alpha = 0.05 if binary else 0.8
    reference = (
        LogisticRegression(
            C=1 / (alpha * len(x)), l1_ratio=l1_ratio, solver="saga", tol=1e-10, max_iter=10**5
        )
        if binary
        else ElasticNet(alpha=alpha, l1_ratio=l1_ratio, tol=1e-12)
    ).fit(scale(x), labels.y)

    model = fit_elastic_net(x, labels, rng, Penalty(alpha=alpha, l1_ratio=l1_ratio))

    assert model.coefficients == pytest.approx(reference.coef_.ravel(), abs=1e-4)
    assert model.baseline.intercept == pytest.approx(np.ravel(reference.intercept_)[0], abs=1e-4)


def test_free_columns_are_not_shrunk():
    x, labels, rng = data()
    model = fit_elastic_net(x[:, ::-1], labels, rng, Penalty(alpha=100, l1_ratio=1), free=2)
    plain = LinearRegression().fit(scale(x[:, :2]), labels.y)
    assert model.coefficients[::-1] == pytest.approx([*plain.coef_, 0, 0, 0, 0], abs=1e-6)


def test_tuning_shrinks_noise_more_than_signal_whatever_the_unit():
    x, labels, rng = data()

    def tuned(y):
        return fit_elastic_net(x, Labels(y, NUMBER, labels.subjects), np.random.default_rng(1))

    on_noise = np.median([tuned(rng.normal(size=len(x))).penalty.alpha for _ in range(9)])
    assert on_noise > tuned(labels.y).penalty.alpha
    assert tuned(labels.y * 1000).coefficients == pytest.approx(tuned(labels.y).coefficients * 1000)


@pytest.mark.parametrize("free", [0, 2])
def test_separable_classes_and_a_constant_column_give_finite_probabilities(free):
    x = np.c_[np.full(20, 8.1), np.arange(20.0)]
    labels = Labels((np.arange(20) > 9) * 1.0, TWO_CLASSES, np.arange(20))
    model = fit_elastic_net(x, labels, np.random.default_rng(0), free=free)
    assert model.coefficients[0] == 0
    assert np.array_equal(model.predict(x)[:, 0].round(), labels.y)


def test_ridge_in_sample_space_equals_ridge_on_the_features(monkeypatch):
    rng = np.random.default_rng(0)
    x, y = rng.normal(8, 1, (40, 5000)), rng.normal(size=30)
    z = (x - x[:30].mean(axis=0)) / x[:30].std(axis=0)
    monkeypatch.setattr(all_features, "_RIDGES", np.array([0.2]))
    fold = Fold(Samples(x[:30], np.zeros(30, int), {}), Labels(y, NUMBER, np.arange(30)), Discovery(), 0, ())
    predicted = (
        all_features.AllFeatures("all")
        .fit(fold)
        .predict(Samples(x[30:], np.zeros(len(x) - 30, int), {}))[:, 0]
    )
    assert predicted == pytest.approx(Ridge(alpha=0.2 * 5000).fit(z[:30], y).predict(z[30:]))


@pytest.mark.parametrize("metric", REFERENCES)
@given(seed=st.integers(0, 10**6))
def test_a_weighted_score_is_the_score_of_the_repeated_rows(metric, seed):
    rng = np.random.default_rng(seed)
    y, p, counts = (
        np.arange(30.0) % 2,
        rng.random(30).round(1),
        rng.integers(3, size=30) + (np.arange(30) < 2),
    )
    expected = REFERENCES[metric](np.repeat(y, counts), np.repeat(p, counts))
    outcome = NUMBER if metric in ("r2", "mae", "rmse", "pearson", "spearman") else TWO_CLASSES
    assert outcome.metric(metric).weighted(y, p, counts[None] * 1.0)[0] == pytest.approx(expected)


def test_bootstrap_draws_whole_people_within_strata():
    subjects = np.repeat(np.arange(10), 2)
    weights = draw_weights(subjects, subjects < 3, np.random.default_rng(0))
    assert np.array_equal(weights[:, ::2], weights[:, 1::2])
    assert set(weights[:, :6].sum(axis=1)) == {6}
    assert weights.std(axis=0).min() > 0.5
    assert draw_weights(subjects, subjects, np.random.default_rng(0)).std(axis=0).min() > 0.5


def scorer_of(y, training_means=None):
    labels = Labels(y, TWO_CLASSES if set(y) == {0, 1} else NUMBER, np.arange(len(y)))
    return Scorer.drawing(labels, stream(0, "bootstrap")).cross_validated(training_means, None)


def test_the_interval_is_scipys_percentile_bootstrap():
    rng = np.random.default_rng(0)
    y, p = rng.normal(size=(2, 200))
    expected = stats.bootstrap((np.abs(y - p),), np.mean, method="percentile", rng=rng).confidence_interval
    assert scorer_of(y).estimate(p[None], NUMBER.metric("mae"))[1:] == pytest.approx(expected, abs=0.02)


def test_the_mean_baselines_auroc_is_a_half_even_when_left_out():
    y = np.arange(20.0) % 2
    left_out = ((y.sum() - y) / 19)[None]
    assert scorer_of(y, left_out).estimate(left_out) == (0.5, 0.5, 0.5)
    assert scorer_of(y).estimate(left_out).value == 0


def test_choosing_the_best_of_equal_models_is_corrected_for():
    rng, plain, corrected = np.random.default_rng(0), [], []
    y = np.arange(60.0) % 2
    scorer = scorer_of(y)
    for _ in range(30):
        guesses = {str(model): rng.random((1, 60)) for model in range(8)}
        lead = max(guesses, key=lambda model: sk.roc_auc_score(y, guesses[model][0]))
        plain.append(scorer.estimate(guesses[lead]).value)
        corrected.append(
            scorer.corrected_for_choice(guesses, lead, partial(np.argmax, axis=0))["performance"][
                "value"
            ].item()
        )
    assert np.mean(plain) > 0.58
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.03)


def test_the_overlap_index_is_one_for_equal_panels_and_zero_for_random_ones():
    rng = np.random.default_rng(0)
    assert overlap_index([np.array([1, 2])] * 5, 100) == 1
    assert overlap_index([rng.permutation(20)[:8] for _ in range(300)], 20) == pytest.approx(0, abs=0.01)
    assert np.isnan(overlap_index([np.empty(0, int)] * 5, 100))


def test_ties_count_against_the_observed_statistic():
    assert p_value(1.0, np.array([1.0, 2.0, 0.0, 0.0])) == 3 / 5
    assert p_value(9.0, np.zeros(99)) == 1 / 100


@pytest.mark.parametrize("binary", [False, True])
def test_a_categorys_redundant_indicators_change_no_prediction(binary):
    x, labels, *_ = data(binary)
    indicators, penalty = np.eye(3)[np.arange(len(x)) % 3], Penalty(alpha=0.1, l1_ratio=0.5)
    every, enough = np.c_[x, indicators], np.c_[x, indicators[:, 1:]]
    found, expected = (
        fit_elastic_net(inputs, labels, stream(0), penalty, inputs.shape[1] - 6).predict(inputs)
        for inputs in (every, enough)
    )
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    "outcome",
    [TWO_CLASSES, Ordered(column="y", order=["a", "b", "c"]), Classes(column="y", classes=["a", "b", "c"])],
    ids=["binary", "ordered", "classes"],
)
def test_folds_that_learn_nothing_from_the_same_outcomes_tie_exactly(outcome):
    rng = np.random.default_rng(0)
    y, fits = np.repeat([0.0, 1, 1 if outcome is TWO_CLASSES else 2], [21, 9, 7]), set()
    for _ in range(20):
        x, labels = rng.normal(size=(37, 3)), Labels(rng.permutation(y), outcome, np.arange(37))
        fits.add(fit_elastic_net(x, labels, rng, Penalty(alpha=5, l1_ratio=1)).predict(x[:1]).tobytes())
    assert len(fits) == 1


@given(st.lists(st.integers(0, 40), min_size=1))
def test_people_are_numbered_as_numpy_numbers_them(codes):
    _, *expected = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    assert all(map(np.array_equal, numbered(np.array(codes)), expected))
