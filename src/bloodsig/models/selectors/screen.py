"""The univariate screen, for many subsets of the rows at once. A subset is a row of a boolean mask."""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

MIN_VARIANCE = 0.01  # as a share of the median feature's
_FOR_A_MEDIAN = 1000  # evenly spaced features
_BLOCK = 2048  # features between two trims of the keys
_AT_ONCE = 256  # features that are summed at a time, and stay in cache
_COLUMN = 2**32 - 1  # a key holds a score's bits, and in these bits how far its column is from the last
_GATHERS_BITS = np.uint64(0x0102040810204080)  # times eight bytes of 0 or 1, gives them as the top eight bits
_ROUNDING = np.float32(1e-6)  # of the mean square: a smaller variance is that of a constant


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
    x, y = np.ascontiguousarray(x, np.float32), ((y - y.mean()) / (y.std() or 1)).astype(np.float32)
    keep, subsets = min(keep, x.shape[1]), np.ascontiguousarray(subsets)
    # The larger key has the larger F, or else the earlier column.
    keys = np.empty((len(subsets), 2 * keep + _BLOCK), np.int64)
    held, floors = np.zeros(len(subsets), np.int64), np.zeros(len(subsets), np.float32)
    for start in range(0, x.shape[1], _BLOCK):
        _collect(x, y, subsets, float(least), start, min(start + _BLOCK, x.shape[1]), floors, keys, held)
        for s in np.flatnonzero(held >= 2 * keep).tolist():
            subset_keys = keys[s, : held[s]]
            subset_keys.partition(len(subset_keys) - keep)
            subset_keys[:keep], held[s] = subset_keys[-keep:], keep
            floors.view(np.int32)[s] = subset_keys[0] >> 32
    best = (np.sort(subset_keys[:count])[-keep:] for subset_keys, count in zip(keys, held, strict=True))
    return [
        np.sort(subset_keys ^ _COLUMN) & _COLUMN for subset_keys in best
    ]  # of equals, the first column first


def by_strength(x: np.ndarray, y: np.ndarray, columns: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """`columns`, those with the most `votes` first, and of equals those with the largest F."""
    centred = x[:, columns] - x[:, columns].mean(axis=0, dtype=float)
    strength = (y @ centred) ** 2 / np.maximum((centred**2).sum(axis=0), 1e-300)
    return columns[np.lexsort((-strength, -votes))]


@njit(cache=True, nogil=True)
def _add_up(block: np.ndarray, rows: np.ndarray, y: np.ndarray, sums: np.ndarray) -> None:
    """The sums of x, x squared and xy over `rows`, four at a time, padded with the last row's zeros."""
    plain, squares, products, last = sums[0], sums[1], sums[2], len(block) - 1
    for j in range(sums.shape[1]):
        plain[j] = squares[j] = products[j] = 0
    for i in range(0, len(rows), 4):
        one, two = rows[i], rows[i + 1] if i + 1 < len(rows) else last
        three, four = rows[i + 2] if i + 2 < len(rows) else last, rows[i + 3] if i + 3 < len(rows) else last
        ya, yb, yc, yd = y[one], y[two % last], y[three % last], y[four % last]
        for j in range(sums.shape[1]):
            a, b, c, d = block[one, j], block[two, j], block[three, j], block[four, j]
            plain[j] += (a + b) + (c + d)
            squares[j] += (a * a + b * b) + (c * c + d * d)
            products[j] += (a * ya + b * yb) + (c * yc + d * yd)


@njit(cache=True, nogil=True, error_model="numpy")
def _collect(
    x: np.ndarray,
    y: np.ndarray,
    subsets: np.ndarray,
    least: float,
    start: int,
    stop: int,
    floors: np.ndarray,
    keys: np.ndarray,
    held: np.ndarray,
) -> None:
    """Append to each subset's keys the columns from `start` to `stop` that reach its floor.

    A subset's sums are those of all rows less those of the rows that it leaves out. Where it is the other
    half to the subset before it, they are known already.
    """
    n, count = len(x), len(subsets)
    left_out, sizes, mean_y = np.empty((count, n), np.int64), np.zeros(count, np.int64), np.zeros(count)
    other_half = np.ones(count, np.bool_)
    for s in range(count):
        for i in range(n):
            left_out[s, sizes[s]] = i
            sizes[s] += not subsets[s, i]
            mean_y[s] += y[i] * subsets[s, i]
            other_half[s] &= s > 0 and subsets[s, i] != subsets[s - 1, i]
    block = np.zeros((n + 1, _AT_ONCE + 16), np.float32)  # the spare room spreads each column over the cache
    whole, out = np.empty((3, _AT_ONCE), np.float32), np.empty((3, _AT_ONCE), np.float32)
    strengths, everyone = np.empty(_AT_ONCE, np.float32), np.arange(n)
    bits, flat_whole, flat_out = strengths.view(np.int32), whole.ravel(), out.ravel()
    for first in range(start, stop, _AT_ONCE):
        width, top = min(_AT_ONCE, stop - first), x[0, first:]
        passes = np.zeros(_AT_ONCE, np.uint8)
        eights = passes.view(np.uint64)
        for i in range(n):
            row = x[i, first:]
            for j in range(width):
                block[i, j] = row[j] - top[j]  # near zero, float32 keeps the variance
        _add_up(block, everyone, y, whole)
        for s in range(count):
            if other_half[s]:
                for j in range(out.size):
                    flat_out[j] = flat_whole[j] - flat_out[j]
            else:
                _add_up(block, left_out[s, : sizes[s]], y, out)
            share = np.float32(1 / (n - sizes[s]))
            centre = np.float32(mean_y[s]) * share
            for j in range(width):
                mean, square = (whole[0, j] - out[0, j]) * share, (whole[1, j] - out[1, j]) * share
                variance = square - mean * mean
                covariance = (whole[2, j] - out[2, j]) * share - centre * mean
                varies = variance > np.float32(least) + _ROUNDING * whole[1, j] * share
                strength = covariance * covariance / variance  # ranks as F does
                strengths[j] = strength if varies else np.float32(-1)
            floor, at, subset_keys, code = (
                floors[s],
                np.uint64(held[s]),
                keys[s],
                _COLUMN - first,
            )
            for j in range(width):
                passes[j] = strengths[j] >= floor
            for word in range(0, width, 64):  # few pass, so they are found by their bits
                passed = np.uint64(0)
                for k in range(8):
                    passed |= eights[word // 8 + k] * _GATHERS_BITS >> np.uint64(56) << np.uint64(8 * k)
                while passed:
                    place = word + np.int64(trailing_zeros(passed))  # type: ignore[call-arg]
                    subset_keys[at] = np.int64(bits[np.uint64(place)]) << 32 | code - place
                    at, passed = at + np.uint64(1), passed & (passed - np.uint64(1))
            held[s] = at
