"""Partial correlations of every column with an outcome, given the columns already chosen."""

from collections.abc import Sequence

import numpy as np
from numba import njit

_BLOCK = 512  # columns at a time, so that they stay in cache


class Given:
    """Least squares on an intercept and some columns of `x`, which may be collinear."""

    def __init__(self, x: np.ndarray, chosen: Sequence[int]) -> None:
        self.x = x
        known = np.subtract(x[:, chosen], x[0, chosen], dtype=float)
        vectors, lengths, _ = np.linalg.svd(np.c_[np.ones(len(x)), known], full_matrices=False)
        self.basis = vectors[:, lengths > 1e-7 * lengths[0]]

    def residual(self, y: np.ndarray) -> np.ndarray:
        """All zeros if nothing but rounding error is left."""
        centred = y - y.mean()
        left = centred - self.basis @ (centred @ self.basis)
        return left * (left @ left > 1e-12 * (centred @ centred))

    def squared_correlations(self, outcomes: Sequence[np.ndarray], min_variance: float = 0) -> np.ndarray:
        """Outcomes by columns. It is 0 for a column that varies too little, or is a mix of those chosen."""
        residuals = [r / (np.linalg.norm(r) or 1) for r in map(self.residual, outcomes)]
        found = np.zeros((len(outcomes), self.x.shape[1]))
        weights = np.vstack([*residuals, self.basis.T])
        _correlate(np.ascontiguousarray(self.x, np.float32), weights, float(min_variance), found)
        return found


@njit(cache=True, nogil=True, error_model="numpy")
def _correlate(x: np.ndarray, weights: np.ndarray, min_variance: float, found: np.ndarray) -> None:
    """The rows of `weights` are the outcomes, and then the basis."""
    n, p = x.shape
    for first in range(0, p, _BLOCK):
        width = min(_BLOCK, p - first)
        block, mean, total = np.empty((n, width)), np.zeros(width), np.zeros(width)
        for i in range(n):
            row = x[i, first:]
            for j in range(width):
                block[i, j] = row[j]
                mean[j] += row[j]
        for j in range(width):
            mean[j] /= n
        for i in range(n):
            for j in range(width):
                block[i, j] -= mean[j]
                total[j] += block[i, j] ** 2
        products, left = weights @ block, total.copy()
        for b in range(len(found), len(weights)):
            for j in range(width):
                left[j] -= products[b, j] ** 2
        for k in range(len(found)):
            for j in range(width):
                if left[j] > 1e-8 * total[j] and total[j] > min_variance * n:
                    found[k, first + j] = products[k, j] ** 2 / left[j]
