"""How well probabilities tell several unordered classes apart. Here `p` is samples by classes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import scipy

from bloodsig.outcomes.metrics.base import Metric, ratio, weighted_mean
from bloodsig.outcomes.metrics.classes import AUROC, BALANCED_ACCURACY, concordance
from bloodsig.outcomes.metrics.errors import BRIER

_EQUAL = 1e-7  # probabilities this close differ only by the solver's tolerance


def between(p: np.ndarray, first: int, second: int) -> np.ndarray:
    """The probability of the `first` class, given that it is one of the two.

    It follows the difference of their two scores. Rounding keeps a third class's score from breaking ties.
    """
    logs = np.log(np.maximum(p[..., [first, second]], 1e-300))
    return scipy.special.expit((logs[..., 0] - logs[..., 1]).round(10))


def pairs_in(y: np.ndarray) -> list[tuple[int, int]]:
    return list(combinations(np.unique(y).astype(int).tolist(), 2))


def pairwise_auroc(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean over the pairs of classes that are present (after Hand and Till 2001)."""
    each = []
    for first, second in pairs_in(y):
        rows = (y == first) | (y == second)
        each.append(concordance(y[rows] == first, between(p[rows], first, second), weights[:, rows]))
    return _mean_of_defined(each, len(weights))


def likeliest(p: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Each sample's class. Of equally likely ones it is the first by name, however they are listed."""
    order = np.argsort(names)
    return order[(p[..., order] >= p.max(axis=-1, keepdims=True) - _EQUAL).argmax(axis=-1)]


def mean_sensitivity(
    y: np.ndarray, p: np.ndarray, weights: np.ndarray, names: Sequence[str], shares: np.ndarray | float = 1
) -> np.ndarray:
    """Each sample is called the class with the largest probability, relative to `shares`."""
    right = likeliest(p / shares, names) == y
    each = [weighted_mean(right, weights * (y == code)) for code in np.unique(y)]
    return _mean_of_defined(each, len(weights))


def summed_squared_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Over the classes. With two, it is halved to the usual Brier score, as in scikit-learn."""
    errors = ((np.eye(p.shape[1])[y.astype(int)] - p) ** 2).sum(axis=1)
    return weighted_mean(errors / (2 if p.shape[1] == 2 else 1), weights)


def _mean_of_defined(scores: list[np.ndarray], weightings: int) -> np.ndarray:
    table = np.reshape(scores, (-1, weightings))
    return ratio(np.nansum(table, axis=0), np.isfinite(table).sum(axis=0))


# In a list, since each has the name of a binary outcome's metric, by which `named` must not find it.
MULTICLASS_METRICS: list[Metric] = [
    replace(
        AUROC,
        function=pairwise_auroc,
        column=None,
        meaning="AUROC is the probability that two people from two classes are ranked the right way round, "
        "averaged over the pairs of classes: 0.5 is chance, and 1 is perfect.",
    ),
    replace(BALANCED_ACCURACY, column=None),  # the outcome gives it `mean_sensitivity`, with its classes
    replace(BRIER, function=summed_squared_error, bounds=(0, 2), column=None),
]
