"""Stability selection, with a cut-off set by permuted decoys (after Stabl; Hedou et al. 2024)."""

import numpy as np
from numba import njit

from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.forward import complete
from bloodsig.models.selectors.lasso import entrants
from bloodsig.models.selectors.moderated import largest
from bloodsig.models.selectors.result import NOTHING, Selection
from bloodsig.models.selectors.screen import by_strength, screen
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.resampling import draw_many_folds, swap_people
from bloodsig.study import Discovery

SUBSAMPLES = 60
PATH_LENGTH = 50
SUBSAMPLE_SCREEN = 300  # of the screened features and decoys, those that a subsample offers to its path
DECOY_ORDERS = 256  # shuffles of the people, which the features' decoys take in turn
MIN_SHARE_OF_TOP = 0.25
MAX_PANEL = 30


def parts(people: int) -> int:
    """A subsample leaves out one of this many parts of the people.

    Large subsamples find weaker genes. In a small cohort they all repeat the same accidents, so it is halved.
    """
    return int(np.clip(people // 30, 2, 5))


def ridge(people: int) -> float:
    """Lets correlated features enter the path together, which matters most in a small cohort."""
    return (40 / people) ** 2


def frequencies(
    x: np.ndarray, labels: Labels, rng: np.random.Generator, subsamples: int, keep: int | None, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """How often each feature, and each feature's decoy, enters the elastic-net path on a subsample."""
    p, people = x.shape[1], labels.people
    if labels.constant or people < 2:
        return np.zeros(p), np.zeros(p)
    count = parts(people)
    splits = draw_many_folds(labels, count, -(-subsamples // count), rng)
    subsets = np.array([split != part for split in splits for part in range(count)])[:subsamples]
    pool, values = with_decoys(x, labels.y, swap_people(labels.subjects, rng, DECOY_ORDERS), keep, least)
    screened = screen(values, labels.y, subsets, keep and SUBSAMPLE_SCREEN, least)
    size, counts = int(np.clip(min(people / 2, np.sqrt(1.6 * p)), 1, PATH_LENGTH)), np.zeros(2 * p)
    for subset, columns in zip(subsets, screened, strict=True):
        if len(columns):
            rows = np.flatnonzero(subset)
            counts[pool[columns]] += entrants(values, columns, rows, labels.y, size, ridge(people))
    return counts[:p] / subsamples, counts[p:] / subsamples


def with_decoys(
    x: np.ndarray, y: np.ndarray, orders: np.ndarray, keep: int | None, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """The `keep` columns and decoys with the largest F, or all: their numbers, and their values.

    Column j's decoy is numbered after the last column, and has its values in the order `orders[j % len]`.
    """
    x, p = np.ascontiguousarray(x, np.float32), x.shape[1]
    pool = np.arange(2 * p)
    if keep is not None:
        y = ((y - y.mean()) / y.std()).astype(np.float32)
        shuffled = np.empty(orders.T.shape, np.float32)  # a decoy meets `y` as its column meets this
        np.put_along_axis(shuffled, orders.T, y[:, None], axis=0)
        strengths = _strengths(x, y, shuffled, float(least)).ravel()
        pool = np.sort(largest(strengths, keep))
        pool = pool[strengths[pool] >= 0]
    values, decoys = x.take(pool % p, axis=1), slice(np.searchsorted(pool, p), None)
    values[:, decoys] = np.take_along_axis(
        values[:, decoys], orders[pool[decoys] % p % len(orders)].T, axis=0
    )
    return pool, values


@njit(cache=True, nogil=True, error_model="numpy")
def _strengths(x: np.ndarray, y: np.ndarray, shuffled: np.ndarray, least: float) -> np.ndarray:
    """Squared correlations with `y`, and with the columns of `shuffled` in turn; -1 if a column is steady."""
    (n, p), width = x.shape, shuffled.shape[1]
    strengths, sums = np.empty((2, p)), np.empty((4, width), np.float32)
    plain, squares, real, decoy = sums[0], sums[1], sums[2], sums[3]
    for first in range(0, p, width):
        top, sums[:] = x[0, first : first + width], 0
        for i in range(n):
            row, outcome, others = x[i, first : first + width], y[i], shuffled[i]
            for j in range(len(row)):
                value = row[j] - top[j]  # near zero, float32 keeps the variance
                plain[j] += value
                squares[j] += value * value
                real[j] += value * outcome
                decoy[j] += value * others[j]
        for j in range(len(top)):
            spread = squares[j] - plain[j] ** 2 / n
            varies = spread > n * least + 1e-6 * squares[j]
            strengths[0, first + j] = real[j] ** 2 / (n * spread) if varies else -1
            strengths[1, first + j] = decoy[j] ** 2 / (n * spread) if varies else -1
    return strengths


def cut_off(real: np.ndarray, decoys: np.ndarray) -> float:
    """The frequency that minimises (1 + decoys kept) / features kept, or NaN if no feature ever entered.

    The lowest frequency considered is relative, because in a small cohort even true genes seldom repeat.
    """
    levels = np.unique(real[(real > 0) & (real >= MIN_SHARE_OF_TOP * real.max())])[::-1]
    levels = levels[: max(1, sum((real >= level).sum() <= MAX_PANEL for level in levels))]
    false_share = [(1 + (decoys >= level).sum()) / (real >= level).sum() for level in levels]
    return float(levels[np.argmin(false_share)]) if len(levels) else np.nan  # of equals, the strictest


def choose(x: np.ndarray, labels: Labels, real: np.ndarray, decoys: np.ndarray, least: float) -> Selection:
    """The features that reach the cut-off, and those that complete them.

    A true gene can be uncorrelated with the outcome in one cohort, by chance or because another masks it.
    Subsamples of that cohort then all rank it low, however many are drawn.
    """
    level = cut_off(real, decoys)
    if np.isnan(level):
        return NOTHING
    panel = complete(x, labels, _strongest_first(x, labels, real, level), MAX_PANEL, least)
    # The cut-off lies between this many decoys and one more.
    false_share = (0.5 + int((decoys >= level).sum())) / len(panel)
    return Selection.in_order(panel, cutoff=level, false_discovery=min(1.0, false_share))


def _strongest_first(x: np.ndarray, labels: Labels, real: np.ndarray, level: float) -> np.ndarray:
    kept = np.flatnonzero(real >= level)
    return by_strength(x, labels.y, kept, real[kept])


def select(candidates: Candidates, rng: np.random.Generator, settings: Discovery) -> Selection:
    (x, labels), least = candidates.standardised, candidates.least_variance
    shares = frequencies(x, labels, rng, SUBSAMPLES, settings.screen, least)
    return choose(x, labels, *shares, least if settings.screen else 0)
