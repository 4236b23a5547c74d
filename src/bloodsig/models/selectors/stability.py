"""Stability selection, with a cut-off set by permuted decoys (after Stabl; Hedou et al. 2024)."""

import numpy as np
from numba import njit

from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.forward import complete
from bloodsig.models.selectors.lasso import entrants
from bloodsig.models.selectors.result import NOTHING, Selection
from bloodsig.models.selectors.screen import by_strength, largest, screen, z_scores
from bloodsig.models.selectors.sums import column_sums
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.resampling import draw_many_folds, swap_people
from bloodsig.study import Discovery

SUBSAMPLES = 60
PATH_LENGTH = 50
SUBSAMPLE_SCREEN = 300  # of the screened features and decoys, those that a subsample offers to its path
DECOY_ORDERS = 256  # shuffles of the people, which the features' decoys take in turn
MIN_SHARE_OF_TOP = 0.25
MAX_PANEL = 30
_AT_ONCE = 8  # rows; memory gives this many almost as fast as one


def parts(people: int) -> int:
    """A subsample leaves out one of this many parts of the people.

    Large subsamples find weaker genes. In a small cohort they all repeat the same accidents, so it is halved.
    """
    return min(max(people // 30, 2), 5)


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
    subsets = (splits[:, None] != np.arange(count)[:, None]).reshape(-1, len(x))[:subsamples]
    pool, values = with_decoys(x, labels.y, swap_people(labels.subjects, rng, DECOY_ORDERS), keep, least)
    screened = screen(values, labels.y, subsets, keep and SUBSAMPLE_SCREEN, least)
    size, counts = max(1, int(min(people / 2, np.sqrt(1.6 * p), PATH_LENGTH))), np.zeros(2 * p)
    entered = [
        columns[entrants(values.T, columns, subset.nonzero()[0], labels.y, size, ridge(people))]
        for subset, columns in zip(subsets, screened, strict=True)
        if len(columns)
    ]
    counts[pool] = np.bincount(np.concatenate([pool[:0], *entered]), minlength=len(pool))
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
        y = z_scores(y).astype(np.float32)
        shuffled = np.empty(orders.T.shape, np.float32)  # a decoy meets `y` as its column meets this
        np.put_along_axis(shuffled, orders.T, y[:, None], axis=0)
        sums = column_sums(x, np.arange(len(x)), np.column_stack([np.ones_like(y), y]), shuffled)
        strengths = _strengths(*sums, len(x), float(least)).ravel()
        pool = np.sort(largest(strengths, keep))
        pool = pool[strengths[pool] >= 0]
    columns = (pool % p).astype(np.uint64)
    places = np.argsort(columns, kind="stable").astype(np.uint64)
    return pool, _gathered(x, columns, pool >= p, places, np.ascontiguousarray(orders)).T


@njit(cache=True, nogil=True)
def _gathered(
    x: np.ndarray, columns: np.ndarray, is_decoy: np.ndarray, places: np.ndarray, orders: np.ndarray
) -> np.ndarray:
    """A row for each of `columns`. In the order of `places`, the rows of `x` are read from end to end."""
    n = len(x)
    values = np.empty((len(columns), n), np.float32)
    for first in range(0, n, _AT_ONCE):
        for j in places:
            for i in range(_AT_ONCE):
                row = np.uint64(min(first + i, n - 1))
                values[j, row] = x[row, columns[j]]
    plain = np.empty(n, np.float32)
    for j in range(len(columns)):
        if is_decoy[j]:
            decoy, order = values[j], orders[columns[j] % np.uint64(len(orders))]
            for i in range(n):
                plain[i] = decoy[i]
            for i in range(n):
                decoy[i] = plain[np.uint64(order[i])]
    return values


@njit(cache=True, nogil=True, error_model="numpy")
def _strengths(squares: np.ndarray, products: np.ndarray, n: int, least: float) -> np.ndarray:
    """Squared correlations of the columns, and of their decoys; -1 if a column is steady.

    The rows of `products` are with ones, with the outcome, and with the outcome as the decoy meets it.
    """
    strengths = np.empty((2, len(squares)))
    for j in range(len(squares)):
        spread = squares[j] - products[0, j] ** 2 / n
        varies = spread > n * least + 1e-6 * squares[j]
        strengths[0, j] = products[1, j] ** 2 / (n * spread) if varies else -1
        strengths[1, j] = products[2, j] ** 2 / (n * spread) if varies else -1
    return strengths


def cut_off(real: np.ndarray, decoys: np.ndarray) -> float:
    """The frequency that minimises (1 + decoys kept) / features kept, or NaN if no feature ever entered.

    The lowest frequency considered is relative, because in a small cohort even true genes seldom repeat.
    """
    entered = np.sort(real[(real > 0) & (real >= MIN_SHARE_OF_TOP * real.max())])
    levels, decoys = np.unique(entered)[::-1], np.sort(decoys[decoys > 0])
    kept = len(entered) - entered.searchsorted(levels)
    considered = max(1, (kept <= MAX_PANEL).sum())
    false_share = ((1 + len(decoys) - decoys.searchsorted(levels)) / kept)[:considered]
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
