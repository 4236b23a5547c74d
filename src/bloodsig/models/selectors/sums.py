"""One pass over a matrix, for the least squares of every column on the same few terms."""

import numpy as np
from numba import njit

from bloodsig.models.selectors.lanes import LANES, aligned, load, store

_BLOCK = 33 * LANES  # columns whose sums stay in cache; an odd number of vectors spreads them over it


@njit(cache=True, nogil=True)
def column_sums(x: np.ndarray, rows: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's sum of squares over `rows`, and its products with the columns of `terms`.

    They have the precision of `terms`. The first row is taken off every row: near zero, rounding keeps the
    variance, and a constant column is exactly 0.
    """
    (n, count), p = terms.shape, x.shape[1]
    squares, products = np.empty(p, terms.dtype), np.empty((count, p), terms.dtype)
    distances, sums = aligned(4, _BLOCK, terms.dtype), aligned(count + 1, _BLOCK, terms.dtype)
    distances[:], weights = 0, np.empty((count, 4), terms.dtype)
    for start in range(0, p, _BLOCK):
        top, sums[:] = x[rows[0], start : start + _BLOCK].astype(terms.dtype), 0
        for i in range(1, n, 4):  # memory gives four rows almost as fast as one; the first fills any gap
            e, f, g, h = i, i + 1 if i + 1 < n else 0, i + 2 if i + 2 < n else 0, i + 3 if i + 3 < n else 0
            one, two = x[rows[e], start:], x[rows[f], start:]
            three, four = x[rows[g], start:], x[rows[h], start:]
            for j in range(len(top)):
                a, b, c, d = one[j] - top[j], two[j] - top[j], three[j] - top[j], four[j] - top[j]
                distances[0, j], distances[1, j], distances[2, j], distances[3, j] = a, b, c, d
                sums[count, j] = sums[count, j] + a * a + b * b + c * c + d * d
            for place, row in enumerate((e, f, g, h)):
                for k in range(count):
                    weights[k, place] = terms[row, k]
            _add_products(distances, weights, len(top), sums)
        for k in range(count + 1):
            written = products[k, start:] if k < count else squares[start:]
            for j in range(len(top)):
                written[j] = sums[k, j]
    return squares, products


@njit(cache=True, forceinline=True)
def _add_products(rows: np.ndarray, weights: np.ndarray, width: int, sums: np.ndarray) -> None:
    """`sums += weights @ rows`, of four rows."""
    for j in range(0, width, 4 * LANES // rows.itemsize):
        a, b, c, d = load(rows, 0, j), load(rows, 1, j), load(rows, 2, j), load(rows, 3, j)
        for k in range(len(weights)):
            total = load(sums, k, j) + a * weights[k, 0] + b * weights[k, 1]
            store(sums, k, j, total + c * weights[k, 2] + d * weights[k, 3])
