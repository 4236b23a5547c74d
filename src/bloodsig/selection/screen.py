"""The univariate screen, for many subsets of the rows at once. A subset is a row of a boolean mask."""

from collections.abc import Iterable, Iterator

import numpy as np
from numba import njit

MIN_VARIANCE = 0.01
_BLOCK = 1024  # features at a time, so that the products stay in cache


def spans(columns: int) -> Iterator[slice]:
    return (slice(start, min(start + _BLOCK, columns)) for start in range(0, columns, _BLOCK))


def screen(x: np.ndarray, y: np.ndarray, subsets: np.ndarray, keep: int | None) -> list[np.ndarray]:
    """In each subset, the `keep` columns with the largest F among those that vary enough, weakest first.

    With `keep` None, all columns as they come.
    """
    if keep is None:
        return [np.arange(x.shape[1])] * len(subsets)
    return screen_blocks((x[:, span] for span in spans(x.shape[1])), y, subsets, min(keep, x.shape[1]))


def screen_blocks(
    blocks: Iterable[np.ndarray], y: np.ndarray, subsets: np.ndarray, keep: int, *, and_rest: bool = False
) -> list[np.ndarray]:
    """`screen` for a matrix that comes as blocks of columns, of which none is held for long.

    `and_rest` screens the complement of each subset too, and lists those after: its sums come by subtraction.
    """
    y = (y - y.mean()) / (y.std() or 1)
    masks = np.vstack([subsets, np.ones(len(y))])
    weights = np.vstack([masks, masks * y]).astype(np.float32)
    everyone = np.vstack([subsets, ~subsets]) if and_rest else subsets
    sizes = everyone.sum(axis=1)
    means = everyone @ y / sizes
    scores = np.empty((len(everyone), 2 * keep + _BLOCK), np.float32)
    columns, held = np.empty(scores.shape, np.int64), np.zeros(len(everyone), np.int64)
    floors, start = np.full(len(everyone), -0.5, np.float32), 0
    for block in blocks:
        block = np.subtract(
            block, block[0], dtype=np.float32, order="C"
        )  # so that float32 keeps the variance
        sums, products = np.split(weights @ block, 2)
        squares = weights[: len(masks)] @ np.square(block, out=block)
        _collect(sums, squares, products, sizes, means, start, floors, scores, columns, held)
        start += block.shape[1]
        for s in np.flatnonzero(held >= 2 * keep).tolist():
            best = _strongest(scores[s, : held[s]], keep)
            scores[s, :keep], columns[s, :keep], held[s] = scores[s, best], columns[s, best], keep
            floors[s] = scores[s, :keep].min()
    found = []
    for s, count in enumerate(held):
        best = _strongest(scores[s, :count], keep)
        found.append(columns[s, best[np.argsort(scores[s, best], kind="stable")]])
    return found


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
    sums: np.ndarray,
    squares: np.ndarray,
    products: np.ndarray,
    sizes: np.ndarray,
    means: np.ndarray,
    start: int,
    floors: np.ndarray,
    scores: np.ndarray,
    columns: np.ndarray,
    held: np.ndarray,
) -> None:
    """Append to each subset's list the columns that beat its floor. The last row of the sums is all rows'."""
    whole, strengths = len(sums) - 1, np.empty(sums.shape[1], np.float32)
    for s in range(len(sizes)):
        own, rest = s % whole, np.float32(s >= whole)
        share, outcome = np.float32(1 / sizes[s]), np.float32(means[s])
        sign = np.float32(1 - 2 * rest)
        for j in range(len(strengths)):
            mean = (rest * sums[whole, j] + sign * sums[own, j]) * share
            variance = (rest * squares[whole, j] + sign * squares[own, j]) * share - mean * mean
            covariance = (rest * products[whole, j] + sign * products[own, j]) * share - mean * outcome
            strength = covariance * covariance / variance  # ranks as F does
            strengths[j] = strength if variance > np.float32(MIN_VARIANCE) else np.float32(-1)
        floor, count = floors[s], held[s]
        for j, strength in enumerate(strengths):
            if strength > floor:
                scores[s, count], columns[s, count] = strength, start + j
                count += 1
        held[s] = count
