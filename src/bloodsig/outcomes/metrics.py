"""Scores of predictions, for many weightings of the samples at once.

`weights` has a row for each weighting: ones for the plain score, or a bootstrap draw's counts.
A score that a weighting leaves undefined, such as the AUROC of one class, is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

ALPHA = 0.05  # the level of every test
Z = NormalDist().inv_cdf(1 - ALPHA / 2)


@dataclass(frozen=True)
class Metric:
    name: str  # in the tables
    label: str  # in sentences
    function: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # of observed, predicted, weights
    chance: float = np.nan
    bounds: tuple[float, float] = (0, 1)
    is_error: bool = False  # so lower is better
    ranks: bool = False  # it asks only how predictions differ between people
    scale_free: bool = False  # so it also serves a score that is no prediction
    test: Literal["mann_whitney", "pearson", "spearman"] | None = None
    column: int = 0  # of the outcome's `predicted_columns`

    def weighted(self, y: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """One score for each row of `weights`."""
        predicted = np.asarray(predicted, float).reshape(len(y), -1)
        return self.function(np.asarray(y, float), predicted[:, self.column], weights)

    def score(self, y: np.ndarray, predicted: np.ndarray) -> float:
        return float(self.weighted(y, predicted, np.ones((1, len(y))))[0])


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return ratio(weights @ values, weights.sum(axis=1))


def _covariance(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> np.ndarray:
    a, b = a - np.median(a), b - np.median(b)
    return _mean(a * b, weights) - _mean(a, weights) * _mean(b, weights)


def _variance(a: np.ndarray, weights: np.ndarray) -> np.ndarray:
    spread = _covariance(a, a, weights)
    return np.where(spread > 1e-12 * a.var(), spread, 0)


def _tally(p: np.ndarray, weights: np.ndarray, *groups: np.ndarray) -> list[np.ndarray]:
    """The weight of each group at each distinct prediction, highest first."""
    order = np.argsort(-p, kind="stable")
    starts = np.flatnonzero(np.r_[True, np.diff(p[order]) != 0])
    ordered = weights[:, order]
    return [np.add.reduceat(ordered * group[order], starts, axis=1) for group in groups]


def _mid_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each sample's rank in each resample, given how often it was drawn."""
    order = np.argsort(values, kind="stable")
    _, starts, tie = np.unique(values[order], return_index=True, return_inverse=True)
    tied = np.add.reduceat(weights[:, order], starts, axis=1)
    return (tied.cumsum(axis=1) - (tied - 1) / 2)[:, tie[np.argsort(order)]]


def absolute_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _mean(np.abs(y - p), weights)


def squared_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _mean((y - p) ** 2, weights)


def root_squared_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(squared_error(y, p, weights))


def r2(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return 1 - ratio(squared_error(y, p, weights), _variance(y, weights))


def pearson(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return ratio(_covariance(y, p, weights), np.sqrt(_variance(y, weights) * _variance(p, weights)))


def spearman(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    middle = (weights.sum(axis=1, keepdims=True) + 1) / 2
    a, b = _mid_ranks(y, weights) - middle, _mid_ranks(p, weights) - middle
    spread = np.sqrt((weights * a**2).sum(axis=1) * (weights * b**2).sum(axis=1))
    return ratio((weights * a * b).sum(axis=1), spread)


def balanced_accuracy(
    y: np.ndarray, p: np.ndarray, weights: np.ndarray, threshold: float = 0.5
) -> np.ndarray:
    called = p >= threshold
    return (_mean(called, weights * y) + _mean(~called, weights * (1 - y))) / 2


def concordance(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of the pairs with different `y`, the share that `p` orders alike. With two classes, the AUROC."""
    lower, *levels = _tally(p, weights, *(y == level for level in np.unique(y)))
    agreeing, pairs = np.zeros((2, len(weights)))
    for level in levels:
        outranked = lower.sum(axis=1, keepdims=True) - lower.cumsum(axis=1) + lower / 2
        agreeing += (level * outranked).sum(axis=1)
        pairs += level.sum(axis=1) * lower.sum(axis=1)
        lower += level
    return ratio(agreeing, pairs)


def average_precision(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    cases, controls = _tally(p, weights, y, 1 - y)
    precision = np.nan_to_num(ratio(cases.cumsum(axis=1), (cases + controls).cumsum(axis=1)))
    return ratio((cases * precision).sum(axis=1), cases.sum(axis=1))


_NO_CEILING = (0, np.inf)
R2 = Metric("r2", "R²", r2, 0.0, (-np.inf, 1))
MAE = Metric("mae", "MAE", absolute_error, bounds=_NO_CEILING, is_error=True)
RMSE = Metric("rmse", "RMSE", root_squared_error, bounds=_NO_CEILING, is_error=True)
NRMSE = Metric("nrmse", "nRMSE", root_squared_error, bounds=_NO_CEILING, is_error=True)
PEARSON = Metric("pearson", "Pearson r", pearson, 0.0, (-1, 1), ranks=True, scale_free=True, test="pearson")
SPEARMAN = Metric(
    "spearman", "Spearman r", spearman, 0.0, (-1, 1), ranks=True, scale_free=True, test="spearman"
)
AUROC = Metric("auroc", "AUROC", concordance, 0.5, ranks=True, scale_free=True, test="mann_whitney")
AUPRC = Metric("auprc", "AUPRC", average_precision, ranks=True, scale_free=True)
BALANCED_ACCURACY = Metric("balanced_accuracy", "Balanced accuracy", balanced_accuracy, 0.5, ranks=True)
BRIER = Metric("brier", "Brier score", squared_error, is_error=True)
CONCORDANCE = Metric("concordance", "C-index", concordance, 0.5, ranks=True, scale_free=True, test="spearman")
