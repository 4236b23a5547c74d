"""The univariate screen, for many subsets of the rows at once. A subset is a row of a boolean mask."""

from typing import Any

import numpy as np
from numba import njit

from bloodsig.models.selectors.lanes import LANES, aligned, all_of, load, prefetch, store, where
from bloodsig.models.selectors.sums import column_sums

MIN_VARIANCE = 0.01  # as a share of the median feature's
_FOR_A_MEDIAN = 1000  # evenly spaced features
_AT_ONCE = 256  # features that are summed at a time, and stay in cache
_COLUMN = 2**32 - 1  # a key holds a strength's bits, and in these bits how far its column is from the last
_BINS = 2**13
_ROUNDING = np.float32(1e-6)  # of the mean square: a smaller variance is that of a constant


def least_variance(x: np.ndarray, relative: bool = True) -> float:
    """What a feature must exceed to be a candidate. Only the six-probe paper takes it in log2 units."""
    if not relative:
        return MIN_VARIANCE
    some = np.ascontiguousarray(x[:, :: max(1, x.shape[1] // _FOR_A_MEDIAN)], np.float32)
    squares, (sums,) = column_sums(some, np.arange(len(x)), np.ones((len(x), 1)))
    variances = squares / len(x) - (sums / len(x)) ** 2
    return MIN_VARIANCE * median(variances[variances > 0]) if variances.any() else 0.0


def screen(
    x: np.ndarray, y: np.ndarray, subsets: np.ndarray, keep: int | None, least: float = MIN_VARIANCE
) -> list[np.ndarray]:
    """In each subset, the `keep` columns with the largest F among those that vary enough, weakest first.

    With `keep` None, all columns as they come.
    """
    if keep is None:
        return [np.arange(x.shape[1])] * len(subsets)
    x, y = np.ascontiguousarray(x, np.float32), z_scores(y).astype(np.float32)
    strengths = _strengths(x, y, np.ascontiguousarray(subsets), float(least))
    keys = _keys(strengths, keep)  # the larger has the larger F, or else the earlier column
    keys.sort()
    best = np.sort(keys[:, -keep:] ^ _COLUMN)  # of equals, the first column first
    padding = (best < 0).sum(axis=1).tolist()
    return [columns[start:] for columns, start in zip(best & _COLUMN, padding, strict=True)]


def z_scores(y: np.ndarray) -> np.ndarray:
    """0 if it is constant."""
    centred = y - y.sum() / len(y)
    return centred / (np.sqrt((centred * centred).sum() / len(y)) or 1)


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """Their positions, the largest first, and of equals the earliest."""
    values = values.round(6)
    kept, _ = _around(values.astype(np.float32), 0, count)
    return kept[np.argsort(-values[kept], kind="stable")[:count]]


def median(values: np.ndarray) -> float:
    """NaN of none."""
    if not (n := len(values)):
        return np.nan
    near, above = _around(values.astype(np.float32), (n - 1) // 2, n // 2 + 1)
    falling = np.sort(values[near])[::-1]
    return float(falling[(n - 1) // 2 - above] + falling[n // 2 - above]) / 2


def by_strength(x: np.ndarray, y: np.ndarray, columns: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """`columns`, those with the most `votes` first, and of equals those with the largest F."""
    centred = x[:, columns] - x[:, columns].mean(axis=0, dtype=float)
    strength = (y @ centred) ** 2 / np.maximum((centred**2).sum(axis=0), 1e-300)
    return columns[np.lexsort((-strength, -votes))]


@njit(cache=True, nogil=True)
def _copy_block(x: np.ndarray, first: int, width: int, block: np.ndarray) -> None:
    """Some columns, less their first row: near zero, float32 keeps the variance. Memory gives four rows at
    once almost as fast as one."""
    top, n = x[0, first:], len(x)
    for i in range(1, n, 4):
        e, f, g, h = i, min(i + 1, n - 1), min(i + 2, n - 1), min(i + 3, n - 1)
        one, two, three, four = x[e, first:], x[f, first:], x[g, first:], x[h, first:]
        for j in range(width):
            a, b, c, d = one[j] - top[j], two[j] - top[j], three[j] - top[j], four[j] - top[j]
            block[e, j], block[f, j], block[g, j], block[h, j] = a, b, c, d


@njit(forceinline=True)
def _add_up(block: np.ndarray, j: int, rows: np.ndarray, count: int, y: np.ndarray) -> tuple[Any, Any, Any]:
    """A vector's sums of x, x squared and xy over the first `count` rows. The rest name a row of zeros."""
    plain = squares = products = all_of(np.float32(0))
    for i in range(0, count, 4):
        one, two, three, four = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        a, b, c, d = load(block, one, j), load(block, two, j), load(block, three, j), load(block, four, j)
        plain = plain + ((a + b) + (c + d))
        squares = squares + ((a * a + b * b) + (c * c + d * d))
        products = products + ((a * y[one] + b * y[two]) + (c * y[three] + d * y[four]))
    return plain, squares, products


@njit(cache=True, nogil=True)
def _around(values: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, int]:
    """The positions of the values that rank from `start` to `stop`, largest first, and of a few more on each
    side; and how many rank above those. Counting leading bits takes a fifth of the time of a partition."""
    bins, sizes = np.empty(len(values), np.uint16), np.zeros(_BINS, np.int32)
    for j in range(len(values)):
        bits = np.float32(values[j] + np.float32(0)).view(np.int32)  # which makes -0 into 0
        bins[j] = np.uint32(bits ^ (bits >> 31 | 1 << 31)) // (2**32 // _BINS)
    for place in bins:
        sizes[place] += 1
    floor, ceiling, reached, above = _BINS, _BINS, 0, 0
    while floor and reached < stop:
        floor -= 1
        reached += sizes[floor]
        if reached <= start:
            ceiling, above = floor, reached
    positions, at = np.empty(reached - above + 1, np.int64), np.uint64(0)
    for j in range(len(values)):
        positions[at] = j
        at += np.uint64(np.uint16(bins[j] - floor) < ceiling - floor)
    return positions[:-1], above


@njit(cache=True, nogil=True)
def _keys(strengths: np.ndarray, keep: int) -> np.ndarray:
    """For each subset, those of its strongest columns that vary enough, padded with -1."""
    first = min(0, keep)  # numba would compile the callee again for a literal 0
    everything, widest = np.arange(strengths.shape[1]), 0
    kept = [_around(row, first, keep)[0] if keep < len(row) else everything for row in strengths]
    for columns in kept:
        widest = max(widest, len(columns))
    keys, bits = np.full((len(kept), widest), -1), strengths.view(np.int32)
    for s, columns in enumerate(kept):
        for place, j in enumerate(columns):
            keys[s, place] = max(-1, np.int64(bits[s, j]) << 32 | _COLUMN - j)
    return keys


@njit(cache=True, nogil=True, error_model="numpy")
def _strengths(x: np.ndarray, y: np.ndarray, subsets: np.ndarray, least: float) -> np.ndarray:
    """Subsets by columns: what ranks as F does, or -1 for a column that does not vary enough.

    A subset's sums are those of all rows less those of the rows that it leaves out. Where it is the other
    half to the subset before it, they are known already.
    """
    (n, p), count = x.shape, len(subsets)
    left_out, sizes = np.full((count + 1, n + 4), n, np.uint32), np.zeros(count, np.int64)
    other_half, mean_y, padded_y = np.ones(count, np.bool_), np.zeros(count), np.zeros(n + 1, np.float32)
    for i in range(n):
        left_out[count, i], padded_y[i] = i, y[i]
        for s in range(count):
            left_out[s, sizes[s]] = n if subsets[s, i] else i
            sizes[s] += not subsets[s, i]
            mean_y[s] += y[i] * subsets[s, i]
            other_half[s] &= s > 0 and subsets[s, i] != subsets[s - 1, i]
    block = aligned(n + 1, _AT_ONCE + LANES, np.float32)  # the spare room spreads each column over the cache
    block[:], strengths = 0, aligned(count, p - p % -LANES, np.float32)
    for first in range(0, p, _AT_ONCE):
        _copy_block(x, first, min(_AT_ONCE, p - first), block)
        for j in range(0, min(_AT_ONCE, p - first), LANES):
            whole = out = _add_up(block, j, left_out[count], n, padded_y)
            for s in range(count):
                for i in range(s, n, count):
                    prefetch(x, i, min(first + _AT_ONCE + j, p - 1))
                if other_half[s]:
                    out = whole[0] - out[0], whole[1] - out[1], whole[2] - out[2]
                else:
                    out = _add_up(block, j, left_out[s], sizes[s], padded_y)
                share = np.float32(1 / (n - sizes[s]))
                mean, square = (whole[0] - out[0]) * share, (whole[1] - out[1]) * share
                variance = square - mean * mean
                covariance = (whole[2] - out[2]) * share - mean * (np.float32(mean_y[s]) * share)
                varies = variance > whole[1] * _ROUNDING * share + least
                store(
                    strengths,
                    s,
                    first + j,
                    where(varies, covariance * covariance / variance, all_of(np.float32(-1))),
                )
    for s in range(count):
        strengths[s, p:] = -1
    return strengths
