"""The univariate screen, for many subsets of the rows at once. A subset is a row of a boolean mask."""

import numpy as np

from bloodsig.models.selectors.screen_kernel import COLUMN, collect, gather

MIN_VARIANCE = 0.01  # as a share of the median feature's
_FOR_A_MEDIAN = 1000  # evenly spaced features
_BLOCK = 2048  # features between two trims of the keys
_NO_DECOYS = np.empty((0, 0), np.uint32)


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
    best = _best_keys(x, y, subsets, keep, least, _NO_DECOYS)
    return [np.sort(keys ^ COLUMN) & COLUMN for keys in best]  # of equals, the first column first


def screen_with_decoys(
    x: np.ndarray, y: np.ndarray, subsets: np.ndarray, keep: int, least: float, orders: np.ndarray
) -> list[np.ndarray]:
    """`screen`, in which each column j has a decoy, numbered after the last column: the same values in the
    order `orders[:, j % DECOY_ORDERS]`. The columns come in their own order."""
    best = _best_keys(x, y, subsets, keep, least, orders)
    return [np.sort((~keys).astype(np.uint32)).astype(np.int64) for keys in best]


def _best_keys(
    x: np.ndarray, y: np.ndarray, subsets: np.ndarray, keep: int, least: float, orders: np.ndarray
) -> list[np.ndarray]:
    """For each subset, in no order. The larger key has the larger F, or else the earlier column."""
    x, y = np.ascontiguousarray(x, np.float32), (y - y.mean()) / (y.std() or 1)
    copies = 2 if orders.size else 1
    keep = min(keep, copies * x.shape[1])
    keys = np.empty((len(subsets), 2 * keep + copies * _BLOCK), np.int64)
    held, floors = np.zeros(len(subsets), np.int64), np.zeros(len(subsets), np.float32)
    given = (x, y.astype(np.float32), np.ascontiguousarray(subsets), np.ascontiguousarray(orders, np.uint32))
    for start in range(0, x.shape[1], _BLOCK):
        collect(*given, float(least), start, min(start + _BLOCK, x.shape[1]), floors, keys, held)
        for s in np.flatnonzero(held >= 2 * keep).tolist():
            subset_keys = keys[s, : held[s]]
            subset_keys.partition(len(subset_keys) - keep)
            subset_keys[:keep], held[s] = subset_keys[-keep:], keep
            floors.view(np.int32)[s] = subset_keys[0] >> 32
    each = (subset_keys[:count] for subset_keys, count in zip(keys, held, strict=True))
    return [
        np.partition(subset_keys, -keep)[-keep:] if len(subset_keys) > keep else subset_keys
        for subset_keys in each
    ]


def by_feature(
    x: np.ndarray, screened: list[np.ndarray], orders: np.ndarray = _NO_DECOYS
) -> tuple[np.ndarray, np.ndarray]:
    """The columns and decoys that any subset kept, as rows; and the row of each column and decoy."""
    used = np.zeros(2 * x.shape[1], bool)
    for columns in screened:
        used[columns] = True
    rows, values = np.empty(len(used), np.int64), np.empty((np.count_nonzero(used), len(x)), np.float32)
    gather(np.ascontiguousarray(x, np.float32), orders, used, rows, values)
    return values, rows


def by_strength(x: np.ndarray, y: np.ndarray, columns: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """`columns`, those with the most `votes` first, and of equals those with the largest F."""
    centred = x[:, columns] - x[:, columns].mean(axis=0, dtype=float)
    strength = (y @ centred) ** 2 / np.maximum((centred**2).sum(axis=0), 1e-300)
    return columns[np.lexsort((-strength, -votes))]
