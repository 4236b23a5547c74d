"""The start of the elastic-net path, by least-angle steps (Zou and Hastie 2005), compiled."""

import numpy as np
from numba import njit

from bloodsig.models.selectors.lanes import LANES, aligned, all_of, load, load_across, padded, store

_ZERO, _ONE = np.float32(0), np.float32(1)  # the passes over all columns are in single precision
_AT_ONCE, _AHEAD = 4, 32  # columns whose correlations one pass gives, and those that are kept
_LAST = 2**63 - 2**31  # a key is a step's bits and then its column; this one is column 0, after all others
_MANY_ROWS = 100  # from here a pass waits for memory, and has time for several columns


@njit(cache=True, nogil=True, error_model="numpy")
def entrants(
    by_column: np.ndarray, columns: np.ndarray, rows: np.ndarray, y: np.ndarray, size: int, ridge: float
) -> np.ndarray:
    """Which of `columns` enter the path on `rows`, standardised, by the time that `size` are active.

    `by_column` is the matrix transposed, so that only those columns are read. No row may be listed twice.
    `ridge` is added to the diagonal of the correlation matrix.
    """
    z = _standardised(by_column, columns, rows)
    n, k = z.shape
    state, first = aligned(3, k, np.float32), min(0, k)  # numba would compile the callees again for a literal
    correlation, slope, steps = state[0], state[1], state[2]
    _project(z, _centred(y, rows).reshape(1, n), state, first)
    entered = np.zeros(k, np.bool_)
    active, beta, direction = np.empty(size, np.int64), np.zeros(size), np.empty(size)
    # Each active column's correlation with every column, and the Cholesky factor of those among themselves.
    gram, factor = aligned(size, k, np.float32), np.zeros((size, size))
    signs, halfway, weights = np.empty(size), np.empty(size), np.empty((1, size), np.float32)
    ahead, theirs, free = aligned(_AHEAD, k, np.float32), np.full(_AHEAD, -1), first
    vectors, seen = np.empty((_AT_ONCE if n >= _MANY_ROWS else 1, n), np.float32), np.zeros(k, np.bool_)
    joining, leaving, count = 0, -1, first
    for j in range(k):
        joining = j if abs(correlation[j]) > abs(correlation[joining]) else joining
    penalty = np.float32(abs(correlation[joining]))
    end = penalty * 1e-4
    for j in range(k):
        steps[j] = penalty - abs(correlation[j])
    for _ in range(10 * size):
        if penalty <= end:
            break
        if leaving < 0:
            entered[joining] = True
            active[count], beta[count], signs[count] = joining, 0.0, np.sign(correlation[joining])
            count += 1
            if count == size:
                break
            found = -1
            for place in range(_AHEAD):
                found = place if theirs[place] == joining else found
            if found < 0:
                found, free = free, (free + len(vectors)) % _AHEAD
                for v in range(len(vectors)):
                    column = _likeliest(steps, seen) if v else joining
                    theirs[found + v], seen[column] = column, True
                    for i in range(n):
                        vectors[v, i] = z[i, column]
                _project(z, vectors, ahead, found)
            for j in range(0, k, LANES):
                store(gram, count - 1, j, load(ahead, found, j))
            changed = count - 1
        else:
            count -= 1
            active[leaving], beta[leaving], signs[leaving] = active[count], beta[count], signs[count]
            for j in range(k):
                gram[leaving, j] = gram[count, j]
            changed = leaving
        _factorise(gram, active, factor, changed, count, ridge)
        _solve(factor, signs[:count], changed, halfway, direction)
        for a in range(count):
            weights[0, a] = direction[a]
        _project(gram[:count], weights, state, first + 1)
        for a in range(count):
            slope[active[a]] = signs[a]  # with the ridge's part
        step, joining = _next_to_join(correlation, slope, penalty, active[:count], steps)
        leaving = -1
        for a in range(count):
            if 0 < -beta[a] / direction[a] < step:
                step, leaving = np.float32(-beta[a] / direction[a]), a
        for a in range(count):
            beta[a] += step * direction[a]
        for j in range(k):
            correlation[j] -= step * slope[j]
        penalty -= step
    return entered[: len(columns)]


@njit(cache=True, nogil=True, error_model="numpy")
def _next_to_join(
    correlation: np.ndarray, slope: np.ndarray, penalty: np.float32, active: np.ndarray, steps: np.ndarray
) -> tuple[np.float32, int]:
    """How far the penalty falls before another column's correlation reaches it, and the first such column."""
    k = len(steps)
    for j in range(k):
        rate = slope[j]
        rising = (penalty - correlation[j]) / (_ONE - rate)
        falling = (penalty + correlation[j]) / (_ONE + rate)
        rising, falling = rising if rate < _ONE else penalty, falling if rate > -_ONE else penalty
        nearest = rising if rising < falling else falling
        steps[j] = nearest if nearest > _ZERO else _ZERO
    for j in active:
        steps[j] = penalty
    # As integers, the least is found in vector instructions.
    bits, least, to_end = steps.view(np.int32), np.float32(penalty).view(np.int32), np.int32(1)
    for j in range(k):
        least = min(least, bits[j])
    for j in range(k):
        to_end = max(to_end, np.int32(k - j) if bits[j] == least else np.int32(0))
    return np.int32(least).view(np.float32), k - int(to_end)


@njit(cache=True, nogil=True)
def _likeliest(steps: np.ndarray, seen: np.ndarray) -> int:
    """The column to join next, of those not `seen`. A wrong guess costs only time."""
    bits, least = steps.view(np.uint32), _LAST
    for j in range(len(seen)):
        least = min(least, _LAST if seen[j] else int(bits[j]) << 31 | j)
    return least & 2**31 - 1


@njit(cache=True, nogil=True, error_model="numpy")
def _centred(y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """And scaled to at most 1, so that single precision suits any unit."""
    mean, spread, scaled = 0.0, 1e-300, np.empty(len(rows), np.float32)
    for row in rows:
        mean += y[row] / len(rows)
    for row in rows:
        spread = max(spread, abs(y[row] - mean))
    for i, row in enumerate(rows):
        scaled[i] = (y[row] - mean) / spread
    return scaled


@njit(cache=True, nogil=True, error_model="numpy")
def _standardised(by_column: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rows by columns, each centred and of length 1, or 0 if it is constant. Zeros fill the last vector."""
    n, k, width = len(rows), len(columns) - len(columns) % -LANES, max(by_column.shape[1], LANES)
    x = by_column if by_column.shape[1] == width else padded(by_column)
    z, targets = aligned(n + 1, k, np.float32), np.full(width, n)  # a spare row takes those left out
    for i in range(n):
        targets[rows[i]] = i
    scale, some = np.empty((1, LANES), np.float32), np.empty(LANES, np.int64)
    for j in range(0, k, LANES):
        for lane in range(LANES):
            some[lane] = columns[min(j + lane, len(columns) - 1)]
        for i in range(0, width, LANES):
            first = min(i, width - LANES)
            square = load_across(x, some, first)
            for lane in range(LANES):
                store(z, targets[np.uint64(first + lane)], j, square[lane])
        top, mean, squares = load(z, 0, j), all_of(_ZERO), all_of(_ZERO)
        for i in range(n):
            mean = mean + (load(z, i, j) - top)  # so that a constant column is exactly 0
        mean = mean / n
        for i in range(n):
            centred = load(z, i, j) - top - mean
            squares = squares + centred * centred
        store(scale, 0, 0, squares)
        for lane in range(LANES):
            counts = scale[0, lane] > 0 and j + lane < len(columns)
            scale[0, lane] = _ONE / np.sqrt(scale[0, lane]) if counts else _ZERO
        factor = load(scale, 0, 0)
        for i in range(n):
            store(z, i, j, (load(z, i, j) - top - mean) * factor)
    return z[:n]


@njit(cache=True, nogil=True)
def _project(matrix: np.ndarray, vectors: np.ndarray, out: np.ndarray, row: int) -> None:
    """vectors @ matrix, into `out` from that row on. It is added up in the same order on every processor."""
    n, k = matrix.shape
    for v in range(len(vectors)):
        for j in range(0, k, LANES):
            store(out, row + v, j, all_of(_ZERO))
    for i in range(0, n - 7, 8):
        for j in range(0, k, LANES):
            a, b, c, d = (
                load(matrix, i, j),
                load(matrix, i + 1, j),
                load(matrix, i + 2, j),
                load(matrix, i + 3, j),
            )
            e, f, g, h = (
                load(matrix, i + 4, j),
                load(matrix, i + 5, j),
                load(matrix, i + 6, j),
                load(matrix, i + 7, j),
            )
            for v in range(len(vectors)):
                w = vectors[v, i:]
                one = (a * w[0] + b * w[1]) + (c * w[2] + d * w[3])
                two = (e * w[4] + f * w[5]) + (g * w[6] + h * w[7])
                store(out, row + v, j, load(out, row + v, j) + one + two)
    for i in range(n - n % 8, n):
        for v in range(len(vectors)):
            for j in range(0, k, LANES):
                store(out, row + v, j, load(out, row + v, j) + load(matrix, i, j) * vectors[v, i])


@njit(cache=True, nogil=True)
def _factorise(
    gram: np.ndarray, active: np.ndarray, factor: np.ndarray, start: int, end: int, ridge: float
) -> None:
    """Its rows from `start` to `end`. The diagonal holds reciprocals."""
    for a in range(start, end):
        for b in range(a + 1):
            rest = np.float64(gram[a, active[b]])
            for c in range(b):
                rest -= factor[a, c] * factor[b, c]
            factor[a, b] = 1 / np.sqrt(max(rest, 0) + ridge) if a == b else rest * factor[b, b]


@njit(cache=True, nogil=True)
def _solve(factor: np.ndarray, signs: np.ndarray, start: int, halfway: np.ndarray, right: np.ndarray) -> None:
    """`halfway` keeps the forward substitution, which is known up to the row `start`."""
    for a in range(start, len(signs)):
        rest = signs[a]
        for b in range(a):
            rest -= factor[a, b] * halfway[b]
        halfway[a] = rest * factor[a, a]
    for a in range(len(signs)):
        right[a] = halfway[a]
    for a in range(len(signs) - 1, -1, -1):
        right[a] = solved = right[a] * factor[a, a]
        for b in range(a):
            right[b] -= factor[a, b] * solved
