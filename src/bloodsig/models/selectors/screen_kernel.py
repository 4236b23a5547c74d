"""The screen's passes over the whole matrix, compiled."""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

DECOY_ORDERS = 256  # as many features are summed at a time, and stay in cache
COLUMN = 2**32 - 1  # a key holds a score's bits, and in these bits how far its column is from the last
_WIDTH = DECOY_ORDERS + 16  # of a block; the spare room spreads each column over the cache
_GATHERS_BITS = np.uint64(0x0102040810204080)  # times eight bytes of 0 or 1, gives them as the top eight bits
_ROUNDING = np.float32(1e-6)  # of the mean square: a smaller variance is that of a constant


@njit(cache=True, nogil=True)
def gather(x: np.ndarray, orders: np.ndarray, used: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """One pass over the wide matrix, a block at a time."""
    (n, p), count = x.shape, 0
    block = np.empty((n, _WIDTH), np.float32)
    for first in range(0, p, DECOY_ORDERS):
        width = min(DECOY_ORDERS, p - first)
        for i in range(n):
            row = x[i, first:]
            for j in range(width):
                block[i, j] = row[j]
        for j in range(width):
            if used[first + j]:
                feature, rows[first + j], count = values[count], count, count + 1
                for i in range(n):
                    feature[i] = block[i, j]
            if used[p + first + j]:
                feature, rows[p + first + j], count = values[count], count, count + 1
                for i in range(n):
                    feature[i] = block[orders[i, j], j]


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
def collect(
    x: np.ndarray,
    y: np.ndarray,
    subsets: np.ndarray,
    orders: np.ndarray,
    least: float,
    start: int,
    stop: int,
    floors: np.ndarray,
    keys: np.ndarray,
    held: np.ndarray,
) -> None:
    """Append to each subset's keys the columns from `start` to `stop`, and decoys, that reach its floor.

    A subset's sums are those of all rows less those of the rows that it leaves out. Where it is the other
    half to the subset before it, they are known already.
    """
    (n, p), count = x.shape, len(subsets)
    left_out, sizes, mean_y = np.empty((count, n), np.int64), np.zeros(count, np.int64), np.zeros(count)
    other_half = np.ones(count, np.bool_)
    for s in range(count):
        for i in range(n):
            left_out[s, sizes[s]] = i
            sizes[s] += not subsets[s, i]
            mean_y[s] += y[i] * subsets[s, i]
            other_half[s] &= s > 0 and subsets[s, i] != subsets[s - 1, i]
    real, decoys = np.zeros((n + 1, _WIDTH), np.float32), np.zeros((n + 1, _WIDTH), np.float32)
    whole, out = np.empty((3, DECOY_ORDERS), np.float32), np.empty((3, DECOY_ORDERS), np.float32)
    strengths, everyone = np.empty(DECOY_ORDERS, np.float32), np.arange(n)
    bits, flat_whole, flat_out = strengths.view(np.int32), whole.ravel(), out.ravel()
    for first in range(start, stop, DECOY_ORDERS):
        width, top = min(DECOY_ORDERS, stop - first), x[0, first:]
        passes = np.zeros(DECOY_ORDERS, np.uint8)
        eights = passes.view(np.uint64)
        for i in range(n):
            row = x[i, first:]
            for j in range(width):
                real[i, j] = row[j] - top[j]  # near zero, float32 keeps the variance
        for copy in range(2 if orders.size else 1):
            for i in range(n * copy):
                for j in range(width):
                    decoys[i, j] = real[orders[i, j], j]
            block = decoys if copy else real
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
                    COLUMN - first - copy * p,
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
