"""The genes with the largest association, pooled over cohorts by random effects, with equal weights."""

import numpy as np

from bloodsig.models.selectors.result import NOTHING, Selection
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.random_effects import between_variance, effect_sizes
from bloodsig.study import Discovery

MAX_FEATURES = 30


def select(
    x: np.ndarray, labels: Labels, rng: np.random.Generator, settings: Discovery, least_variance: float
) -> Selection:
    return ranked(x, labels, settings.max_features or MAX_FEATURES, least_variance)


def ranked(x: np.ndarray, labels: Labels, count: int, least_variance: float) -> Selection:
    if labels.constant:
        return NOTHING
    pooled = pooled_effects(x, labels, least_variance)
    best = np.argsort(-np.abs(pooled).round(6), kind="stable")[:count]
    best = best[pooled[best] != 0]
    return Selection.in_order(best, np.sign(pooled[best]))


def pooled_effects(x: np.ndarray, labels: Labels, least_variance: float) -> np.ndarray:
    """For each column; 0 for one that varies in no cohort. Genes go by this size, not by its p-value."""
    effects, variances = effect_sizes(x, labels, least_variance)
    weights = 1 / (variances + between_variance(effects, variances))
    return (weights * effects).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
