"""An association's size in each cohort, and how much it differs between cohorts."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics import ALPHA

_LARGEST_R = 0.9999


def has_two_values(labels: Labels) -> bool:
    return all(len(np.unique(labels.y[rows])) <= 2 for rows in labels.by_cohort().values())


def effect_sizes(x: np.ndarray, labels: Labels, least_variance: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Cohorts by columns: Hedges' g if the response has two values, or else Fisher's z; and its variance.

    The variance counts people. It is infinite where a cohort says nothing of a column.
    """
    as_g, sizes = has_two_values(labels), []
    for rows in labels.by_cohort().values():
        cohort, values = labels.take(rows), x[rows]
        values -= values[0].copy()
        values -= values.mean(axis=0)
        y, n = cohort.y - cohort.y.mean(), cohort.people
        squares = np.einsum("ij,ij->j", values, values, dtype=float)
        known = (squares > least_variance * len(y)) & (not cohort.constant) & (n > 3)
        r = np.einsum("i,ij->j", y, values, dtype=float) / np.sqrt(np.where(known, squares * (y @ y), np.inf))
        r, share = np.clip(r, -_LARGEST_R, _LARGEST_R), (y > 0).mean()
        if as_g and known.any():
            balance = share * (1 - share)
            effect = r / np.sqrt(1 - r**2) * np.sqrt((1 - 2 / len(y)) / balance) * (1 - 3 / (4 * n - 9))
            variance = (1 / balance + effect**2 / 2) / n
        else:
            effect, variance = np.arctanh(r), 1 / max(1, n - 3)
        sizes.append((effect, np.where(known, variance, np.inf)))
    effects, variances = zip(*sizes, strict=True)
    return np.array(effects), np.array(variances)


def between_variance(effects: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """DerSimonian and Laird's tau squared, over the first axis. An infinite variance leaves a cohort out."""
    weights = 1 / variances
    total = np.maximum(weights.sum(axis=0), 1e-300)
    q = (weights * (effects - (weights * effects).sum(axis=0) / total) ** 2).sum(axis=0)
    freedom, spread = (weights > 0).sum(axis=0) - 1, total - (weights**2).sum(axis=0) / total
    return np.maximum(0, q - freedom) / np.where(freedom > 0, spread, np.inf)


class CombinedEffect(NamedTuple):
    value: float
    low: float
    high: float
    p_value: float
    tau2: float
    shares: np.ndarray  # each cohort's weight


def combine_effects(effects: np.ndarray, variances: np.ndarray) -> CombinedEffect:
    """One gene's association over cohorts: DerSimonian and Laird's mean, with Hartung and Knapp's interval
    and p-value, which like results may not narrow. Models' scores are pooled by `stats.pooling`."""
    tau2 = float(between_variance(effects, variances))
    weights = 1 / (variances + tau2)
    mean, freedom = float(np.average(effects, weights=weights)), len(effects) - 1 or np.inf
    error = np.sqrt(max(1, weights @ (effects - mean) ** 2 / freedom) / weights.sum())
    margin, p_value = stdtrit(freedom, 1 - ALPHA / 2) * error, 2 * stdtr(freedom, -abs(mean) / error)
    return CombinedEffect(mean, mean - margin, mean + margin, p_value, tau2, weights / weights.sum())
