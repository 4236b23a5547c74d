"""The univariate screen, for many subsets of the rows at once."""

import numpy as np
from numba import njit

MIN_VARIANCE = 0.01
_BLOCK = 2048  # features at a time, so that the products stay in cache


def strengths(x: np.ndarray, y: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    """A score that ranks features as the F statistic does, within each subset (a row of a boolean mask).

    The result is subsets by features. Features whose variance is too low score -1.
    """
    weights = subsets / subsets.sum(axis=1, keepdims=True)
    outcome = weights * (y - (weights @ y)[:, None]) / (y.std() or 1)
    stacked = np.vstack([weights, outcome]).astype(np.float32)
    count = len(subsets)
    scores = np.empty((count, x.shape[1]), np.float32)
    for start in range(0, x.shape[1], _BLOCK):
        block = x[:, start : start + _BLOCK]
        block = block - block[0]  # near zero, so that float32 keeps the variance
        moments = stacked @ block
        squares = stacked[:count] @ np.square(block, out=block)
        _score(moments[:count], squares, moments[count:], scores, start)
    return scores


@njit(cache=True, nogil=True, error_model="numpy")
def _score(
    mean: np.ndarray, square: np.ndarray, covariance: np.ndarray, scores: np.ndarray, start: int
) -> None:
    for s in range(mean.shape[0]):
        out = scores[s, start:]
        for j in range(mean.shape[1]):
            variance = square[s, j] - mean[s, j] * mean[s, j]
            strength = covariance[s, j] * covariance[s, j] / variance
            out[j] = strength if variance > np.float32(MIN_VARIANCE) else np.float32(-1)


def strongest(scores: np.ndarray, keep: int) -> np.ndarray:
    """The columns with the `keep` highest scores, weakest first."""
    floor = max(0, np.partition(scores, -keep)[-keep]) if keep < len(scores) else 0
    columns = np.flatnonzero(scores >= floor)
    return columns[np.argsort(scores[columns], kind="stable")][-keep:]


def screen(x: np.ndarray, y: np.ndarray, subsets: np.ndarray, keep: int | None) -> list[np.ndarray]:
    """Each subset's surviving columns, weakest first; with `keep` None, all columns as they come."""
    if keep is None:
        return [np.arange(x.shape[1])] * len(subsets)
    return [strongest(scores, keep) for scores in strengths(x, y, subsets)]
