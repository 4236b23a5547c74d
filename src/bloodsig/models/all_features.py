"""The all-features comparator: what the matrix predicts with no selection."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from bloodsig.models.elastic_net import INNER_FOLDS, fit_weighted_sum
from bloodsig.models.fold import Fold, Samples
from bloodsig.models.model import Fitted, Inputs, Model
from bloodsig.outcomes.resampling import draw_folds
from bloodsig.stats.slopes import cohort_average
from bloodsig.study.discovery import Penalty

_RIDGES = np.geomspace(1e3, 1e-3, 19)  # per feature
_BLOCK = 4096


@dataclass(frozen=True)
class _Predictor:
    predict: Callable[[Samples], np.ndarray]


@dataclass(frozen=True)
class AllFeatures(Model):
    """Tuned ridge, in sample space; or, for a fixed penalty and a continuous outcome, that elastic net."""

    def fit(self, fold: Fold) -> Fitted:
        labels, x, rng = fold.labels, fold.train.x, fold.stream(self.name)
        y, direct = labels.response(), labels.outcome.predicts_value
        if direct:  # at the level that a new cohort takes
            y += cohort_average(labels.y, labels)
        if direct and fold.settings.penalty:
            return _elastic_net(x, y, fold.settings.penalty)
        gram, similarity = _similarities(x, fold.least_variance(x))
        targets = y.reshape(len(y), -1)  # a column for each score
        folds, held_out = draw_folds(labels, INNER_FOLDS, rng), np.empty((len(_RIDGES), *targets.shape))
        for number in np.unique(folds):
            out = folds == number
            with_known = gram.compress(~out, axis=1)
            held_out[:, out] = _each_ridge(with_known[~out], with_known[out], targets[~out])
        best = int(((held_out - targets) ** 2).sum(axis=(1, 2)).argmin())
        means, centre = gram.mean(axis=0), targets.mean(axis=0)
        _centred(gram, means).flat[:: len(y) + 1] += _RIDGES[best]
        weights = cho_solve(cho_factor(gram.T, lower=True, overwrite_a=True), targets - centre)

        def score(samples: Samples) -> np.ndarray:
            return _centred(similarity(samples.x), means) @ weights + centre

        if direct:
            return _Predictor(score)
        # Platt scaling turns scores into predictions. A slope below zero would only be noise.
        platt, (slope,) = fit_weighted_sum([held_out[best].reshape(y.shape)], labels)
        if slope <= 0:
            return Inputs().fit(fold, rng)
        return _Predictor(lambda samples: platt.predict(score(samples), samples.cohorts))


def _similarities(train: np.ndarray, least: float) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Mean products of standardised features among the training rows, and the way to those of new rows."""
    spans = [slice(start, start + _BLOCK) for start in range(0, train.shape[1], _BLOCK)]
    gram, (mean, scale) = np.zeros((len(train), len(train))), np.empty((2, train.shape[1]))
    for span in spans:
        block = train[:, span].astype(float)
        mean[span] = block.mean(axis=0)
        block -= mean[span]
        variance = np.einsum("ij,ij->j", block, block) / len(block)
        scale[span] = (variance > least) / np.sqrt(np.where(variance > least, variance, 1))
        block *= scale[span]
        gram += block @ block.T
    used = int(np.count_nonzero(scale)) or 1

    def similarity(new: np.ndarray) -> np.ndarray:
        across = np.zeros((len(new), len(train)))
        for span in spans:
            across += (new[:, span] - mean[span]) * scale[span] ** 2 @ (train[:, span] - mean[span]).T
        return across / used

    gram /= used
    return gram, similarity


def _centred(similarities: np.ndarray, means: np.ndarray) -> np.ndarray:
    """In place, as if the features were centred on the training rows, whose mean similarities are `means`.
    That serves as the intercept."""
    similarities -= similarities.mean(axis=1, keepdims=True)
    similarities -= means - means.mean()
    return similarities


def _each_ridge(gram: np.ndarray, across: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Predictions: ridges by test rows by columns of `y`. It overwrites both matrices.

    One reduction to a tridiagonal matrix serves every ridge, in a quarter of the time of the eigenvectors.
    """
    means, centre, n = gram.mean(axis=0), y.mean(axis=0), len(y)
    reflectors, diagonal, beside, scales, _ = lapack.dsytrd(
        _centred(gram, means).T, lower=1, lwork=64 * n, overwrite_a=1
    )
    reflectors = np.asfortranarray(reflectors[1:, :-1])

    def rotated(columns: np.ndarray, transposed: str) -> np.ndarray:
        rest = lapack.dormqr("L", transposed, reflectors, scales, columns[1:], 64 * n)[0]
        return np.vstack([columns[:1], rest])

    targets = rotated(y - centre, "T")
    solved = np.hstack([lapack.dptsv(diagonal + ridge, beside, targets)[2] for ridge in _RIDGES])
    predicted = _centred(across, means) @ rotated(solved, "N")
    return predicted.reshape(len(across), len(_RIDGES), -1).swapaxes(0, 1) + centre


def _elastic_net(x: np.ndarray, y: np.ndarray, penalty: Penalty) -> Fitted:
    from sklearn.linear_model import ElasticNet  # slow to import, and only `penalty` needs it
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    net = ElasticNet(alpha=penalty.alpha, l1_ratio=penalty.l1_ratio, max_iter=100_000, tol=1e-3)
    fitted = make_pipeline(StandardScaler(), net).fit(x, y)
    return _Predictor(lambda samples: fitted.predict(samples.x).astype(float)[:, None])
