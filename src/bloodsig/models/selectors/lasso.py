"""The start of the elastic-net path, by least-angle steps (Zou and Hastie 2005), compiled."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, error_model="numpy")
def entrants(
    x: np.ndarray, columns: np.ndarray, rows: np.ndarray, y: np.ndarray, size: int, ridge: float
) -> np.ndarray:
    """Which of `columns` enter the path on `rows`, standardised, by the time that `size` are active.

    `x` is features by samples. `ridge` is added to the diagonal of the correlation matrix.
    """
    z = _standardised(x, columns, rows)
    n, k = z.shape
    correlation = _project(z, y[rows] - y[rows].mean())
    entered, is_active = np.zeros(k, np.bool_), np.zeros(k, np.bool_)
    active, beta = np.empty(size, np.int64), np.zeros(size)
    chosen, factor = np.empty((size, n)), np.zeros((size, size))  # the active columns; their Gram's Cholesky
    joining, leaving, count = np.abs(correlation).argmax(), -1, 0
    penalty = abs(correlation[joining])
    end = penalty * 1e-4
    for _ in range(10 * size):
        if penalty <= end:
            break
        if leaving < 0:
            entered[joining] = is_active[joining] = True
            active[count], beta[count], chosen[count] = joining, 0.0, z[:, joining]
            count += 1
            if count == size:
                break
            _factorise(chosen, factor, count - 1, count, ridge)
        else:
            is_active[active[leaving]] = False
            count -= 1
            active[leaving], beta[leaving], chosen[leaving] = active[count], beta[count], chosen[count]
            _factorise(chosen, factor, leaving, count, ridge)
        direction = _solve(factor, np.sign(correlation[active[:count]]))
        slope = _project(z, _project(chosen[:count], direction))
        slope[active[:count]] += ridge * direction
        step, leaving = penalty, -1
        for j in range(k):
            rising = (penalty - correlation[j]) / (1 - slope[j]) if slope[j] < 1 else np.inf
            falling = (penalty + correlation[j]) / (1 + slope[j]) if slope[j] > -1 else np.inf
            if min(rising, falling) < step and not is_active[j]:
                step, joining = min(rising, falling), j
        for a in range(count):
            if 0 < -beta[a] / direction[a] < step:
                step, leaving = -beta[a] / direction[a], a
        beta[:count] += step * direction
        correlation -= step * slope
        penalty -= step
    return entered


@njit(cache=True, nogil=True)
def _standardised(x: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rows by columns, each column centred and of length 1, or 0 if it is constant."""
    z = np.empty((len(rows), len(columns)), np.float32)
    mean, length = np.zeros(len(columns)), np.zeros(len(columns))
    for j, column in enumerate(columns):
        for i, row in enumerate(rows):
            z[i, j] = x[column, row]
    for i in range(len(rows)):
        for j in range(len(columns)):
            mean[j] += z[i, j]
    mean /= len(rows)
    for i in range(len(rows)):
        for j in range(len(columns)):
            length[j] += (z[i, j] - mean[j]) ** 2
    scale = (length > 0) / np.sqrt(length + 1e-300)
    for i in range(len(rows)):
        for j in range(len(columns)):
            z[i, j] = (z[i, j] - mean[j]) * scale[j]
    return z


@njit(cache=True, nogil=True)
def _project(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """vector @ matrix, added up in an order that vectorises and is the same on every processor."""
    out = np.zeros(matrix.shape[1])
    for i in range(matrix.shape[0]):
        weight = vector[i]
        for j in range(matrix.shape[1]):
            out[j] += weight * matrix[i, j]
    return out


@njit(cache=True, nogil=True)
def _factorise(chosen: np.ndarray, factor: np.ndarray, start: int, end: int, ridge: float) -> None:
    for a in range(start, end):
        for b in range(a + 1):
            rest = 0.0
            for i in range(chosen.shape[1]):
                rest += chosen[a, i] * chosen[b, i]
            for c in range(b):
                rest -= factor[a, c] * factor[b, c]
            factor[a, b] = np.sqrt(rest + ridge) if a == b else rest / factor[b, b]


@njit(cache=True, nogil=True)
def _solve(factor: np.ndarray, right: np.ndarray) -> np.ndarray:
    for a in range(len(right)):
        for b in range(a):
            right[a] -= factor[a, b] * right[b]
        right[a] /= factor[a, a]
    for a in range(len(right) - 1, -1, -1):
        for b in range(a + 1, len(right)):
            right[a] -= factor[b, a] * right[b]
        right[a] /= factor[a, a]
    return right
