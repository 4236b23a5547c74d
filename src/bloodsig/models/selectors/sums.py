"""One pass over a matrix, for the least squares of every column on the same few terms."""

from typing import Any

import numpy as np
from numba import njit

from bloodsig.models.selectors.lanes import LANES, aligned, load, load_like, padded, store

_BLOCK = 129 * LANES  # columns whose sums stay in cache; an odd number of vectors spreads them over it
_ROWS = 8  # memory gives this many at once almost as fast as one


@njit(cache=True, nogil=True)
def column_sums(
    x: np.ndarray, rows: np.ndarray, terms: np.ndarray, in_turn: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's sum of squares over `rows`, and its products with the columns of `terms`.

    They have the precision of `terms`. The first row is taken off every row: near zero, rounding keeps the
    variance, and a constant column is exactly 0. With `in_turn`, a last product is that of column j with
    column `j % in_turn.shape[1]` of it.
    """
    (n, count), p, step = terms.shape, x.shape[1], 4 * LANES // terms.itemsize
    wide = x if p >= LANES else padded(x)
    read, weights = np.full(n + _ROWS, rows[0]), np.zeros((count, n + _ROWS), terms.dtype)
    for i in range(n):
        read[i] = rows[i]
        for k in range(count):
            weights[k, i] = terms[i, k]
    if in_turn is not None:
        turns = padded(in_turn)
    last = count + (in_turn is not None)
    sums, totals = aligned(last + 1, _BLOCK, terms.dtype), np.empty((last + 1, wide.shape[1]), terms.dtype)
    for start in range(0, p, _BLOCK):
        width, sums[:] = min(_BLOCK, p - start), 0
        for i in range(1, n, _ROWS):
            eight = _eight(read, i)
            for j in range(0, width, step):
                place = min(start + j, wide.shape[1] - step)  # the last vector overlaps the one before
                distances = _distances(wide, eight, rows[0], place, terms)
                _add_products(sums, last, j, distances, distances)
                for k in range(count):
                    _add_products(sums, k, j, distances, _eight(weights[k], i))
                if in_turn is not None:
                    _add_products(sums, count, j, distances, _vectors(turns, i, place % in_turn.shape[1]))
        for k in range(last + 1):
            for j in range(0, width, step):
                store(totals, k, min(start + j, wide.shape[1] - step), load(sums, k, j))
    totals = totals if p >= LANES else totals[:, :p].copy()
    return totals[last], totals[:last]


@njit(forceinline=True)
def _eight(values: np.ndarray, start: int) -> tuple[Any, ...]:
    v = values[start:]
    return v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]


@njit(forceinline=True)
def _vectors(m: np.ndarray, i: int, j: int) -> tuple[Any, ...]:
    a, b, c, d = load(m, i, j), load(m, i + 1, j), load(m, i + 2, j), load(m, i + 3, j)
    return a, b, c, d, load(m, i + 4, j), load(m, i + 5, j), load(m, i + 6, j), load(m, i + 7, j)


@njit(forceinline=True)
def _distances(x: np.ndarray, r: tuple[int, ...], first: int, j: int, like: np.ndarray) -> tuple[Any, ...]:
    top = load_like(x, first, j, like)
    a, b = load_like(x, r[0], j, like), load_like(x, r[1], j, like)
    c, d = load_like(x, r[2], j, like), load_like(x, r[3], j, like)
    e, f = load_like(x, r[4], j, like), load_like(x, r[5], j, like)
    g, h = load_like(x, r[6], j, like), load_like(x, r[7], j, like)
    return a - top, b - top, c - top, d - top, e - top, f - top, g - top, h - top


@njit(forceinline=True)
def _add_products(sums: np.ndarray, k: int, j: int, v: tuple[Any, ...], w: tuple[Any, ...]) -> None:
    total = load(sums, k, j) + v[0] * w[0] + v[1] * w[1] + v[2] * w[2] + v[3] * w[3]
    store(sums, k, j, total + v[4] * w[4] + v[5] * w[5] + v[6] * w[6] + v[7] * w[7])
