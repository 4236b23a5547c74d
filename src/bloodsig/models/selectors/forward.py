"""Adding genes by partial correlation: forward selection, stopped by the extended BIC (Chen and Chen 2008),
and completing a panel with the genes that show only once the rest of it is allowed for."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.special import betaincc, ndtri

from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.result import Selection
from bloodsig.models.selectors.screen import MIN_VARIANCE, screen
from bloodsig.models.selectors.sums import column_sums
from bloodsig.outcomes.labels import Labels
from bloodsig.stats.basic import average_ranks
from bloodsig.study import Discovery

MAX_FEATURES = 30

_ROUNDING = 1e-5  # of a sum of squares, in single precision
COMPLETION_LEVEL = 0.05  # for all features together


def select(candidates: Candidates, rng: np.random.Generator, settings: Discovery) -> Selection:
    return forward(*candidates.standardised, settings.screen, candidates.least_variance)


def forward(x: np.ndarray, labels: Labels, keep: int | None = 2000, least: float = MIN_VARIANCE) -> Selection:
    """Add the feature that most reduces the squared error, for as long as the criterion falls.

    The criterion counts people, not samples, and every feature of `x`, not only those that pass the screen.
    """
    (columns,) = screen(x, labels.y, np.ones((1, len(x)), bool), keep, least)
    screened, people = x[:, columns], labels.people
    chosen: list[int] = []
    while len(chosen) < min(MAX_FEATURES, people // 4, len(columns)):
        (gains,) = Given(screened, chosen).squared_correlations([labels.y])
        price = np.log(people) + 2 * np.log(max(1, (x.shape[1] - len(chosen)) / (len(chosen) + 1)))
        if 1 - gains.max() >= np.exp(-price / people):
            break
        chosen.append(int(gains.argmax()))
    return Selection.in_order(columns[chosen])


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
        rows, x = np.arange(len(self.x)), np.ascontiguousarray(self.x, np.float32)
        terms = np.ascontiguousarray(np.column_stack([*residuals, self.basis, np.ones(len(x))]), np.float32)
        return _correlations(*column_sums(x, rows, terms), len(outcomes), len(x), float(min_variance))


@njit(cache=True, nogil=True, error_model="numpy")
def _correlations(
    squares: np.ndarray, products: np.ndarray, outcomes: int, n: int, min_variance: float
) -> np.ndarray:
    """The rows of `products` are with the outcomes, then with the basis, and last with ones."""
    correlations, left, plain = np.empty((outcomes, len(squares))), squares.copy(), products[-1]
    for b in range(outcomes, len(products) - 1):
        for j in range(len(left)):
            left[j] -= products[b, j] * products[b, j]
    for k in range(outcomes):
        for j in range(len(left)):
            varies = (left[j] > _ROUNDING * squares[j]) & (squares[j] - plain[j] ** 2 / n > min_variance * n)
            correlations[k, j] = products[k, j] ** 2 / left[j] if varies else 0
    return correlations


def complete(x: np.ndarray, labels: Labels, panel: np.ndarray, most: int, min_variance: float) -> np.ndarray:
    """Add the feature with the largest partial correlation, while it passes a Bonferroni test.

    It must pass with the residuals' normal scores too. Otherwise one odd outcome, in a sample where
    some gene is odd as well, would be enough. The degrees of freedom count people, not samples.
    """
    chosen, people = panel.tolist(), labels.effective_people
    while len(chosen) < min(most, people - 2):
        given = Given(x, chosen)
        residual = given.residual(labels.y)
        gains = given.squared_correlations([residual, _normal_scores(residual)], min_variance).min(axis=0)
        p_value = betaincc(0.5, (people - len(chosen) - 2) / 2, min(1, gains.max()))
        if p_value * x.shape[1] > COMPLETION_LEVEL:
            break
        chosen.append(int(gains.argmax()))
    return np.array(chosen, np.int64)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    return ndtri(average_ranks(values) / (len(values) + 1))
