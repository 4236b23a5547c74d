"""How far predictions are from what was observed, and how closely they correlate with it."""

import numpy as np

from bloodsig.outcomes.metrics.base import Metric, covariance, ratio, variance, weighted_mean


def absolute_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weighted_mean(np.abs(y - p), weights)


def squared_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weighted_mean((y - p) ** 2, weights)


def root_squared_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(squared_error(y, p, weights))


def r2(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return 1 - ratio(squared_error(y, p, weights), variance(y, weights))


_NO_CEILING = (0, np.inf)
R2 = Metric(
    "r2",
    "R²",
    r2,
    0.0,
    (-np.inf, 1),
    meaning="R² is the share of the outcome's variance that is predicted (1 \N{MINUS SIGN} SSE/SST): 0 is no "
    "better than the mean, and 1 is perfect.",
)
MAE = Metric("mae", "MAE", absolute_error, bounds=_NO_CEILING, is_error=True)
RMSE = Metric("rmse", "RMSE", root_squared_error, bounds=_NO_CEILING, is_error=True)
NRMSE = Metric("nrmse", "nRMSE", root_squared_error, bounds=_NO_CEILING, is_error=True)
BRIER = Metric("brier", "Brier score", squared_error, is_error=True)


def pearson(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return ratio(covariance(y, p, weights), np.sqrt(variance(y, weights) * variance(p, weights)))


def spearman(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    middle = (weights.sum(axis=1, keepdims=True) + 1) / 2
    a, b = _mid_ranks(y, weights) - middle, _mid_ranks(p, weights) - middle
    spread = np.sqrt((weights * a**2).sum(axis=1) * (weights * b**2).sum(axis=1))
    return ratio((weights * a * b).sum(axis=1), spread)


def _mid_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each sample's rank in each resample, given how often it was drawn."""
    order = np.argsort(values, kind="stable")
    _, starts, tie = np.unique(values[order], return_index=True, return_inverse=True)
    tied = np.add.reduceat(weights[:, order], starts, axis=1)
    return (tied.cumsum(axis=1) - (tied - 1) / 2)[:, tie[np.argsort(order)]]


PEARSON = Metric(
    "pearson",
    "Pearson r",
    pearson,
    0.0,
    (-1, 1),
    ranks=True,
    scale_free=True,
    test="pearson",
    meaning="Pearson r is the correlation of predicted and observed: 0 is chance, and 1 is perfect.",
)
SPEARMAN = Metric(
    "spearman", "Spearman r", spearman, 0.0, (-1, 1), ranks=True, scale_free=True, test="spearman"
)
