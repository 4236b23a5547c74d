"""How well predictions tell classes or levels apart."""

from statistics import harmonic_mean

import numpy as np

from bloodsig.outcomes.metrics.base import Metric, ratio, weighted_mean


def balanced_accuracy(
    y: np.ndarray, p: np.ndarray, weights: np.ndarray, threshold: float = 0.5
) -> np.ndarray:
    called = p >= threshold
    return (weighted_mean(called, weights * y) + weighted_mean(~called, weights * (1 - y))) / 2


def concordance(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of the pairs with different `y`, the share that `p` orders alike. With two classes, the AUROC."""
    agreeing, pairs = np.zeros((2, len(weights)))
    for level in np.unique(y)[1:]:
        lower, passed = _lined_up(p, weights, y < level)
        scores, counted = p[y == level], weights.T[y == level]
        outranked = passed[lower.searchsorted(scores, "left")] + passed[lower.searchsorted(scores, "right")]
        agreeing += np.einsum("ij,ij->j", outranked, counted) / 2
        pairs += counted.sum(axis=0) * passed[-1]
    return ratio(agreeing, pairs)


def average_precision(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    cases, controls = (
        passed[scores.searchsorted(-p[y == 1], "right")]
        for scores, passed in (_lined_up(-p, weights, y == level) for level in (1, 0))
    )
    counted = weights.T[y == 1]
    precision = cases / np.maximum(cases + controls, 1e-300)
    return ratio(np.einsum("ij,ij->j", counted, precision), counted.sum(axis=0))


def _lined_up(p: np.ndarray, weights: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The group's predictions in order; and its weight before each, and after the last, by weightings."""
    rows = np.flatnonzero(group)[np.argsort(p[group])]
    passed = np.zeros((len(rows) + 1, len(weights)))
    np.cumsum(weights.T[rows], axis=0, out=passed[1:])
    return p[rows], passed


AUROC = Metric(
    "auroc",
    "AUROC",
    concordance,
    0.5,
    ranks=True,
    scale_free=True,
    test="mann_whitney",
    meaning="AUROC is the probability that a case scores higher than a control: 0.5 is chance, and 1 is "
    "perfect.",
)
AUPRC = Metric(
    "auprc", "AUPRC", average_precision, ranks=True, scale_free=True, trials=lambda cases, _: cases
)
BALANCED_ACCURACY = Metric(
    "balanced_accuracy",
    "Balanced accuracy",
    balanced_accuracy,
    0.5,
    ranks=True,
    trials=lambda *sizes: 2 * harmonic_mean(sizes),
)
CONCORDANCE = Metric(
    "concordance",
    "C-index",
    concordance,
    0.5,
    ranks=True,
    scale_free=True,
    test="spearman",
    meaning="The C-index is the probability that, of two people at different levels, the one at the later "
    "level scores higher: 0.5 is chance, and 1 is perfect.",
)
