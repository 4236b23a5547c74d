"""How closely predictions follow a number, whatever their level and scale."""

import numpy as np

from bloodsig.outcomes.metrics.base import Metric, covariance, ratio, variance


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
