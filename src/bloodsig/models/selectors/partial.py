"""Partial correlations of every column with an outcome, given the columns already chosen."""

from collections.abc import Sequence

import numpy as np

from bloodsig.models.selectors.screen import spans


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
        weights, count = np.vstack([*residuals, self.basis.T]), len(outcomes)
        found = np.zeros((count, self.x.shape[1]))
        for span in spans(self.x.shape[1]):
            block = self.x[:, span].astype(float)
            block -= block.mean(axis=0)
            squares, total = np.square(weights @ block), np.einsum("ij,ij->j", block, block)
            left = total - squares[count:].sum(axis=0)
            usable = (left > 1e-8 * total) & (total > min_variance * len(block))
            np.divide(squares[:count], left, out=found[:, span], where=usable)
        return found
