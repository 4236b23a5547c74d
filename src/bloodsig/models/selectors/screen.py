"""The univariate screen, for many subsets of the rows at once. A subset is a row of a boolean mask."""

from collections.abc import Iterable, Iterator

import numpy as np
from numba import njit

MIN_VARIANCE = 0.01  # as a share of the median feature's
_FOR_A_MEDIAN = 1000  # evenly spaced features
_BLOCK = 1024  # features at a time, so that the products stay in cache


def spans(columns: int) -> Iterator[slice]:
    return (slice(start, min(start + _BLOCK, columns)) for start in range(0, columns, _BLOCK))


def least_variance(x: np.ndarray, relative: bool = True) -> float:
    """What a feature must exceed to be a candidate. Only the six-probe paper takes it in log2 units."""
    if not relative:
        return MIN_VARIANCE
    some = x[:, :: max(1, x.shape[1] // _FOR_A_MEDIAN)]
    variances = (some - some[0]).var(axis=0, dtype=float)
    return MIN_VARIANCE * float(np.median(variances[variances > 0])) if variances.any() else 0.0


def screen(
    x: np.ndarray, y: np.ndarray, subsets: np.ndarray, keep: int | None, least: float = MIN_VARIANCE
) -> list[np.ndarray]:
    """In each subset, the `keep` columns with the largest F among those that vary enough, weakest first.

    With `keep` None, all columns as they come.
    """
    if keep is None:
        return [np.arange(x.shape[1])] * len(subsets)
    blocks = (x[:, span] for span in spans(x.shape[1]))
    return screen_blocks(blocks, y, subsets, min(keep, x.shape[1]), least)


def screen_blocks(
    blocks: Iterable[np.ndarray], y: np.ndarray, subsets: np.ndarray, keep: int, least: float = MIN_VARIANCE
) -> list[np.ndarray]:
    """`screen` for a matrix that comes as blocks of columns, of which none is held for long."""
    count, shares = len(subsets), subsets / subsets.sum(axis=1, keepdims=True)
    centred = (y - (shares @ y)[:, None]) / (y.std() or 1)
    weights = np.vstack([shares, shares * centred]).astype(np.float32)
    scores = np.empty((count, 2 * keep + _BLOCK), np.float32)
    columns, held = np.empty(scores.shape, np.int64), np.zeros(count, np.int64)
    floors, start = np.full(count, -0.5, np.float32), 0
    for block in blocks:
        # Near zero, float32 keeps the variance.
        block = np.subtract(block, block[0], dtype=np.float32, order="C")
        moments = weights @ block
        squares = weights[:count] @ np.square(block, out=block)
        _collect(
            moments[:count], squares, moments[count:], float(least), start, floors, scores, columns, held
        )
        start += block.shape[1]
        for s in np.flatnonzero(held >= 2 * keep).tolist():
            best = _strongest(scores[s, : held[s]], keep)
            scores[s, :keep], columns[s, :keep], held[s] = scores[s, best], columns[s, best], keep
            floors[s] = scores[s, :keep].min()
    found = []
    for s in range(count):
        best = _strongest(scores[s, : held[s]], keep)
        found.append(columns[s, best[np.argsort(scores[s, best], kind="stable")]])
    return found


def by_strength(x: np.ndarray, y: np.ndarray, columns: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """`columns`, those with the most `votes` first, and of equals those with the largest F."""
    centred = x[:, columns] - x[:, columns].mean(axis=0, dtype=float)
    strength = (y @ centred) ** 2 / np.maximum((centred**2).sum(axis=0), 1e-300)
    return columns[np.lexsort((-strength, -votes))]


def _strongest(scores: np.ndarray, keep: int) -> np.ndarray:
    """The positions of the `keep` highest scores, in order of position. Of equals, the first win."""
    if len(scores) <= keep:
        return np.arange(len(scores))
    last = np.partition(scores, -keep)[-keep]
    chosen = scores > last
    chosen[np.flatnonzero(scores == last)[: keep - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)


@njit(cache=True, nogil=True, error_model="numpy")
def _collect(
    means: np.ndarray,
    squares: np.ndarray,
    covariances: np.ndarray,
    least: float,
    start: int,
    floors: np.ndarray,
    scores: np.ndarray,
    columns: np.ndarray,
    held: np.ndarray,
) -> None:
    """Append to each subset's list the columns that beat its floor."""
    strengths = np.empty(means.shape[1], np.float32)
    for s in range(len(means)):
        for j in range(len(strengths)):
            variance = squares[s, j] - means[s, j] * means[s, j]
            strength = covariances[s, j] * covariances[s, j] / variance  # ranks as F does
            strengths[j] = strength if variance > np.float32(least) else np.float32(-1)
        floor, count = floors[s], held[s]
        for j, strength in enumerate(strengths):
            if strength > floor:
                scores[s, count], columns[s, count] = strength, start + j
                count += 1
        held[s] = count
