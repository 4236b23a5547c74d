"""Textbook statistics. They take their distributions from `scipy.special`: importing `scipy.stats` would add
half a second to every step."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from bloodsig.outcomes.metrics import Z

MIN_PEOPLE = 5
SPEARMAN_VARIANCE = 1.06  # of Fisher's z, relative to Pearson's (Fieller, Hartley and Pearson 1957)


class Correlation(NamedTuple):
    value: float
    low: float
    high: float
    p_value: float
    n: int
    variance: float  # of Fisher's z


def correlate(x: pd.Series, y: pd.Series, *, ranks: bool, inflation: float = 1.0) -> Correlation:
    """Spearman's or Pearson's correlation over the complete pairs, with Fisher's 95% interval.

    `inflation` multiplies the estimate's variance, for pairs that are not independent.
    """
    pairs = pd.concat([x, y], axis=1).dropna().to_numpy(float)
    n = len(pairs)
    if n < MIN_PEOPLE or (np.ptp(pairs, axis=0) == 0).any():
        return Correlation(np.nan, np.nan, np.nan, np.nan, n, np.nan)
    r = float(np.corrcoef([average_ranks(side) if ranks else side for side in pairs.T])[0, 1])
    t = np.sinh(fisher_z(r)) * math.sqrt((n - 2) / inflation)
    variance = inflation * (SPEARMAN_VARIANCE if ranks else 1) / (n - 3)
    margin = Z * math.sqrt(variance)
    low, high = np.tanh(fisher_z(r) + np.array([-margin, margin]))
    return Correlation(r, low, high, float(2 * scipy.special.stdtr(n - 2, -abs(t))), n, variance)


def average_ranks(values: np.ndarray) -> np.ndarray:
    """From 1. Ties share their mean rank."""
    order = np.argsort(values)
    ordered, ranks = np.asarray(values)[order], np.empty(len(order))
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    ranks[order] = np.repeat((starts[:-1] + starts[1:] + 1) / 2, np.diff(starts))[: len(order)]
    return ranks


def fisher_z(r: float | np.ndarray) -> np.ndarray:
    """Finite even for a perfect correlation."""
    return np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))


def power(r: float, n: int, inflation: float = 1) -> float:
    """The chance that a two-sided test finds a true correlation of `r` in `n` people, by Fisher's z."""
    shift = abs(fisher_z(r)) * math.sqrt(max(n - 3, 0) / inflation)
    return float(scipy.special.ndtr(shift - Z) + scipy.special.ndtr(-shift - Z))


_Z_FOR_80_PERCENT = Z + NormalDist().inv_cdf(0.8)


def people_needed(r: float, inflation: float = 1) -> float:
    """For 80% power."""
    return float(np.ceil(inflation * (_Z_FOR_80_PERCENT / fisher_z(r)) ** 2 + 3)) if r else np.nan


def detectable(n: int, inflation: float = 1) -> float:
    """The smallest correlation that `n` people find with 80% power."""
    return math.tanh(_Z_FOR_80_PERCENT / math.sqrt((n - 3) / inflation)) if n >= MIN_PEOPLE else np.nan


def cohens_d(values: pd.Series, reference: pd.Series) -> tuple[float, float, float]:
    """The mean of `values` minus that of `reference`, in pooled SDs, with its 95% interval."""
    a, b = values.dropna(), reference.dropna()
    if min(len(a), len(b)) < 2:
        return np.nan, np.nan, np.nan
    n = len(a) + len(b)
    pooled = math.sqrt(((len(a) - 1) * a.var() + (len(b) - 1) * b.var()) / (n - 2))
    d = float(a.mean() - b.mean()) / pooled if pooled else np.nan
    margin = Z * math.sqrt(n / (len(a) * len(b)) + d**2 / (2 * n))
    return d, d - margin, d + margin


def adjust(p_values: pd.Series) -> pd.Series:
    """Benjamini and Hochberg's adjustment, over the tests that could be run."""
    falling = p_values.reset_index(drop=True).dropna().astype(float).sort_values(ascending=False)
    adjusted = (falling * (len(falling) / np.arange(len(falling), 0, -1))).cummin()
    return adjusted.reindex(range(len(p_values))).set_axis(p_values.index)


def wilson(share: float, people: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    count = round(share * people)
    centre, margin = count + Z**2 / 2, Z * math.sqrt(count * (people - count) / people + Z**2 / 4)
    low, high = (centre - margin) / (people + Z**2), (centre + margin) / (people + Z**2)
    return low if count else 0.0, high if count < people else 1.0
