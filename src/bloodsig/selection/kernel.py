"""The compiled Markov-blanket tests.

A feature is tested by how much a full decision tree's test loss rises when that feature's test values are
shuffled, over several splits. Throughout, `x` is features by samples, float32, and `order` sorts each
feature. Split `s` tests on `rows[s, :sizes[s]]` and trains on the rest of `rows[s]`; its test row `i` takes
the value of test row `shuffles[s, i]`.

Everything is in one file because numba's cache does not notice a change in another.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

_SAME_VALUE = np.float32(1e-7)  # scikit-learn's trees do not split values this close
_CLIP = float(np.finfo(np.float64).eps)  # and its log loss clips probabilities here
_UNGROWN, _LEAF = -1, -2


@njit(cache=True, nogil=True)
def signed_rank_p(rises: np.ndarray) -> float:
    """Exact one-sided Wilcoxon p that the loss rises, with zeros split between the signs."""
    n = len(rises)
    patterns = np.zeros(n * (n + 1) + 1)  # sign patterns, by twice their sum of negative ranks
    patterns[0] = 1.0
    observed = top = 0
    for i in range(n):
        if rises[i] == 0:
            continue  # adds the same to every pattern
        rank = 1
        for j in range(n):
            rank += 2 * (abs(rises[j]) < abs(rises[i])) + (abs(rises[j]) == abs(rises[i]))
        if rises[i] < 0:
            observed += rank
        for total in range(top, -1, -1):
            patterns[total + rank] += patterns[total]
        top += rank
    return patterns[: observed + 1].sum() / patterns.sum()


@njit(cache=True)
def _loss(observed: float, predicted: float, binary: bool) -> float:
    if binary:
        return -np.log(max(predicted if observed else 1 - predicted, _CLIP))
    return (observed - predicted) ** 2


@njit(cache=True)
def _rounded(rise: float) -> float:
    """Rounding error must not pass for a rise, or break a tie."""
    return np.rint(rise * 1e9) / 1e9


@njit(cache=True)
def _hopeless(misses: int, splits: int, threshold: float) -> bool:
    """With this many splits in which the loss did not rise, p must exceed the threshold."""
    return 1.0 / (1 << (splits - misses)) > threshold


@njit(cache=True, nogil=True)
def grow(
    x: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    binary: bool,
    rows: np.ndarray,
    sizes: np.ndarray,
    shuffles: np.ndarray,
    threshold: float,
) -> np.ndarray:
    """Each feature's p given no other, or 1 once it is sure to exceed `threshold`.

    A full tree on one feature predicts the mean outcome at the nearest training value, so none is built.
    """
    features, n = x.shape
    p_values, rises, predicted = np.ones(features), np.empty(len(sizes)), np.empty(n)
    level_of = np.empty(n, np.int64)
    # The feature's distinct values, between two sentinels that no test row is ever nearest to.
    value, total, count = np.empty(n + 2), np.empty(n + 2), np.empty(n + 2)
    for f in range(features):
        levels, previous = 0, np.float32(-np.inf)
        total[:], count[:] = 0.0, 0.0
        for row in order[f]:
            levels += x[f, row] > previous + _SAME_VALUE
            previous = x[f, row]
            level_of[row], value[levels] = levels, previous
        for row in range(n):
            total[level_of[row]] += y[row]
            count[level_of[row]] += 1
        value[0], value[levels + 1], count[0], count[levels + 1] = -np.inf, np.inf, 1.0, 1.0
        misses = 0
        for s in range(len(sizes)):
            size = sizes[s]
            for i in range(size):
                total[level_of[rows[s, i]]] -= y[rows[s, i]]
                count[level_of[rows[s, i]]] -= 1
            for i in range(size):
                own = below = above = level_of[rows[s, i]]
                while count[below] == 0:
                    below -= 1
                while count[above] == 0:
                    above += 1
                nearest = below if value[own] <= value[below] / 2 + value[above] / 2 else above
                predicted[i] = total[nearest] / count[nearest]
            rise = 0.0
            for i in range(size):
                row = rows[s, i]
                rise += _loss(y[row], predicted[shuffles[s, i]], binary) - _loss(y[row], predicted[i], binary)
                total[level_of[row]] += y[row]
                count[level_of[row]] += 1
            rises[s] = _rounded(rise / size)
            misses += rises[s] <= 0
            if _hopeless(misses, len(sizes), threshold):
                break
        else:
            p_values[f] = signed_rank_p(rises)
    return p_values


class _Sorted(NamedTuple):
    """Each feature's sort order, and the values and outcomes in that order."""

    position: np.ndarray
    x: np.ndarray
    y: np.ndarray


@njit(cache=True, nogil=True)
def _sort(x: np.ndarray, order: np.ndarray, y: np.ndarray) -> _Sorted:
    positions, values, outcomes = np.empty(x.shape, np.uint32), np.empty_like(x), np.empty(x.shape)
    for f in range(len(x)):
        for position, row in enumerate(order[f]):
            positions[f, row], values[f, position], outcomes[f, position] = position, x[f, row], y[row]
    return _Sorted(positions, values, outcomes)


@njit(cache=True, nogil=True)
def _best_split(
    by: _Sorted, kept: np.ndarray, members: np.ndarray, total: float, rng: np.random.Generator
) -> tuple[int, float]:
    """The feature and cut that most reduce the variance (for 0 and 1, the Gini impurity) of `members`.

    Marking the members' sorted positions in a bit set sorts them in linear time, with no state to repair
    when a subtree is regrown. Equally good features are chosen among at random.
    """
    m = len(members)
    weight = np.zeros(m)
    for left in range(1, m):
        weight[left] = 1.0 / (left * (m - left))
    marks = np.zeros((by.x.shape[1] + 63) // 64, np.uint64)
    tied, ties, best = np.empty(len(kept), np.int64), 0, 0.0
    cuts = np.empty(len(kept))
    for f in kept:
        for row in members:
            position = np.uint64(by.position[f, row])
            marks[position >> np.uint64(6)] |= np.uint64(1) << (position & np.uint64(63))
        left, excess, previous = 0, 0.0, np.float32(np.inf)
        gain, low, high = -1.0, previous, previous
        for word in range(len(marks)):
            bits, marks[word] = marks[word], 0
            while bits:
                position = np.uint64(64 * word) + trailing_zeros(bits)
                bits &= bits - np.uint64(1)
                value = by.x[f, position]
                here = excess * excess * weight[left]
                if (here > gain) & (here >= best) & (value > previous + _SAME_VALUE):
                    gain, low, high = here, previous, value
                excess += by.y[f, position] * m - total
                left, previous = left + 1, value
        if gain > best:
            best, ties = gain, 0
        if gain == best:
            tied[ties], cuts[ties] = f, np.float64(low) / 2 + np.float64(high) / 2
            ties += 1
    if ties == 0:
        return _LEAF, 0.0
    chosen = int(rng.random() * ties)
    return tied[chosen], cuts[chosen]


class _Tree(NamedTuple):
    """A tree grown only where test rows go. A node owns a run of `members`; if it parts them at
    index `middle`, its children are nodes 2 * middle and 2 * middle + 1."""

    members: np.ndarray
    feature: np.ndarray
    cut: np.ndarray  # at a leaf, the prediction
    middle: np.ndarray


@njit(cache=True, nogil=True)
def _grow_node(
    tree: _Tree,
    node: int,
    start: int,
    end: int,
    x: np.ndarray,
    y: np.ndarray,
    by: _Sorted,
    kept: np.ndarray,
    rng: np.random.Generator,
) -> None:
    members = tree.members[start:end]
    total, pure = 0.0, True
    for row in members:
        total += y[row]
        pure &= y[row] == y[members[0]]
    feature, cut = (_LEAF, 0.0) if pure else _best_split(by, np.flatnonzero(kept), members, total, rng)
    tree.feature[node] = feature
    if feature == _LEAF:
        tree.cut[node] = total / len(members)
        return
    left = 0
    for i in range(len(members)):
        if x[feature, members[i]] <= cut:
            members[left], members[i] = members[i], members[left]
            left += 1
    middle = start + left
    tree.cut[node], tree.middle[node] = cut, middle
    tree.feature[2 * middle] = tree.feature[2 * middle + 1] = _UNGROWN


@njit(cache=True, nogil=True)
def shrink(
    x: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    binary: bool,
    rows: np.ndarray,
    sizes: np.ndarray,
    shuffles: np.ndarray,
    threshold: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Visit the features in turn, and drop each whose p, given the others still kept, exceeds `threshold`.

    Dropping a feature spoils only the nodes that split on it. They are regrown when a test row next
    reaches them. `y` must be about 1 in size.
    """
    features, n = x.shape
    y = np.rint(y * 2.0**20) / 2.0**20  # sums are now exact, so equally good splits tie exactly
    by = _sort(x, order, y)
    trees = [
        _Tree(
            rows[s, sizes[s] :].copy(), np.full(2 * n, _UNGROWN), np.empty(2 * n), np.empty(2 * n, np.int64)
        )
        for s in range(len(sizes))
    ]
    kept, remaining, rises = np.ones(features, np.bool_), features, np.empty(len(sizes))
    for f in range(features):
        if remaining == 1:
            break  # given nothing, the last feature has already passed
        misses = 0
        for s, tree in enumerate(trees):
            feature, cut, middle = tree.feature, tree.cut, tree.middle
            rise = 0.0
            for i in range(sizes[s]):
                row, used, intact = rows[s, i], False, 0.0
                for shuffled in (False, True):
                    donor = rows[s, shuffles[s, i]] if shuffled else row
                    node, start, end = 0, 0, n - sizes[s]
                    while feature[node] != _LEAF:
                        split = feature[node]
                        if split == _UNGROWN or not kept[split]:
                            _grow_node(tree, node, start, end, x, y, by, kept, rng)
                            continue
                        used |= split == f
                        if x[split, donor if split == f else row] <= cut[node]:
                            node, end = 2 * middle[node], middle[node]
                        else:
                            node, start = 2 * middle[node] + 1, middle[node]
                    if not used:
                        break
                    if shuffled:
                        rise += _loss(y[row], cut[node], binary) - _loss(y[row], intact, binary)
                    intact = cut[node]
            rises[s] = _rounded(rise / sizes[s])
            misses += rises[s] <= 0
            if _hopeless(misses, len(sizes), threshold):
                break
        if _hopeless(misses, len(sizes), threshold) or signed_rank_p(rises) > threshold:
            kept[f] = False
            remaining -= 1
    return kept
