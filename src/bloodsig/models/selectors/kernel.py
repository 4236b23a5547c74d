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
_SMALL_NODE = 32  # members; up to here, comparing pairs beats sorting
_LANES = 32  # features that a vector loop takes at a time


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


class _Candidates(NamedTuple):
    """The features that trees may split on, laid out for both ways of finding a split."""

    position: np.ndarray  # features by samples: each sample's place in the feature's order
    sorted_x: np.ndarray
    sorted_y: np.ndarray
    by_slot: np.ndarray  # samples by slots; the features still kept fill the last slots
    in_slot: np.ndarray  # the feature in each slot


@njit(cache=True, nogil=True)
def _lay_out(x: np.ndarray, order: np.ndarray, y: np.ndarray) -> _Candidates:
    features, n = x.shape
    spare = -features % _LANES
    position, sorted_x, sorted_y = np.empty(x.shape, np.uint32), np.empty_like(x), np.empty(x.shape)
    by_slot = np.zeros((n, spare + features), np.float32)
    for f in range(features):
        for place, row in enumerate(order[f]):
            position[f, row], sorted_x[f, place], sorted_y[f, place] = place, x[f, row], y[row]
            by_slot[row, spare + f] = x[f, row]
    return _Candidates(position, sorted_x, sorted_y, by_slot, np.arange(-spare, features))


@njit(cache=True, nogil=True)
def _move_slot(by: _Candidates, source: int, target: int) -> None:
    by.in_slot[target] = by.in_slot[source]
    for row in by.by_slot:
        row[target] = row[source]


@njit(cache=True, nogil=True)
def _scan(
    by: _Candidates, features: np.ndarray, members: np.ndarray, total: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's best cut of `members`, and how much it reduces the variance (for 0 and 1, the Gini
    impurity); -1 if it has no cut.

    Marking the members' sorted positions in a bit set sorts them in linear time, with no state to repair
    when a subtree is regrown.
    """
    m, positions, sorted_x, sorted_y = len(members), by.position, by.sorted_x, by.sorted_y
    weight = np.zeros(m)
    for size in range(1, m):
        weight[size] = 1.0 / (size * (m - size))
    marks = np.zeros((sorted_x.shape[1] + 63) // 64, np.uint64)
    gains, cuts, best = np.empty(len(features)), np.empty(len(features)), 0.0
    for k in range(len(features)):
        f = np.uint64(features[k])
        for row in members:
            position = np.uint64(positions[f, np.uint64(row)])
            marks[position >> np.uint64(6)] |= np.uint64(1) << (position & np.uint64(63))
        left, excess, gain, cut, previous = np.uint64(0), 0.0, -1.0, 0.0, np.uint64(0)
        for word in range(len(marks)):
            bits, marks[word] = marks[word], 0
            while bits:
                position = np.uint64(64 * word) + trailing_zeros(bits)  # type: ignore[call-arg]
                bits &= bits - np.uint64(1)
                here = excess * excess * weight[left]
                if here >= best and here > gain and left:  # only a cut that could win is worth a look
                    low, high = sorted_x[f, previous], sorted_x[f, position]
                    if high > low + _SAME_VALUE:
                        gain, cut, best = here, np.float64(low) / 2 + np.float64(high) / 2, here
                excess += sorted_y[f, position] * m - total
                left, previous = left + np.uint64(1), position
        gains[k], cuts[k] = gain, cut
    return gains, cuts


@njit(cache=True, nogil=True, error_model="numpy")
def _compare_pairs(by_slot: np.ndarray, first: int, members: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`_scan`'s gains, up to a factor, for a small node and the slots from `first` on.

    Comparing every pair of members needs no sorting, so it runs across features in vector instructions.
    One int32 adds up both the outcomes on the left, as 19-bit integers, and their count, in its low 6 bits.
    """
    m, start = len(members), first - first % _LANES
    outcomes = y[members]
    outcomes -= outcomes.min()
    packed, total, unit = np.zeros(m + 1, np.int32), np.int32(0), 2.0**19 / outcomes.max()
    for i in range(m):
        packed[i] = (np.int32(outcomes[i] * unit + 0.5) << 6) + 1
        total = np.int32(total + (packed[i] >> 6))
    width = by_slot.shape[1] - start
    gains, left = np.full(width, -1, np.float32), np.empty(width, np.int32)
    for row in members:
        cut = by_slot[row, start:]
        left[:] = 0
        for i in range(0, m, 2):
            one, two = by_slot[members[i], start:], by_slot[members[min(i + 1, m - 1)], start:]
            a, b = packed[i], packed[i + 1]
            for k in range(width):
                limit = cut[k] + _SAME_VALUE
                left[k] += (a if one[k] <= limit else np.int32(0)) + (b if two[k] <= limit else np.int32(0))
        for k in range(width):
            count = np.int32(left[k] & 63)
            excess = np.float32(np.int32((left[k] >> 6) * m - count * total))
            gain = excess * excess / np.float32(np.int32(count * (m - count)))  # NaN if all go left
            gains[k] = gain if gain > gains[k] else gains[k]
    return gains[first - start :].astype(np.float64)


@njit(cache=True, nogil=True)
def _best_split(
    by: _Candidates, first: int, members: np.ndarray, y: np.ndarray, total: float, rng: np.random.Generator
) -> tuple[int, float]:
    """The best feature and cut. Equally good features are chosen among at random."""
    features = by.in_slot[first:]
    if len(members) <= _SMALL_NODE:
        gains = _compare_pairs(by.by_slot, first, members, y)
    else:
        gains = _scan(by, features, members, total)[0]
    best, ties = -1.0, 0
    for gain in gains:
        ties = 1 if gain > best else ties + (gain == best)
        best = max(best, gain)
    if best < 0:
        return _LEAF, 0.0
    chosen, skip = 0, int(rng.random() * ties)
    while gains[chosen] < best or skip:
        skip -= gains[chosen] == best
        chosen += 1
    gains, cuts = _scan(by, features[chosen : chosen + 1], members, total)
    return features[chosen] if gains[0] >= 0 else _LEAF, cuts[0]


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
    by: _Candidates,
    first: int,
    rng: np.random.Generator,
) -> None:
    members = tree.members[start:end]
    total, pure = 0.0, True
    for row in members:
        total += y[row]
        pure &= y[row] == y[members[0]]
    feature, cut = (_LEAF, 0.0) if pure else _best_split(by, first, members, y, total, rng)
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
    by = _lay_out(x, order, y)
    spare = first = len(by.in_slot) - features
    trees = [
        _Tree(
            rows[s, sizes[s] :].copy(), np.full(2 * n, _UNGROWN), np.empty(2 * n), np.empty(2 * n, np.int64)
        )
        for s in range(len(sizes))
    ]
    kept, rises = np.ones(features, np.bool_), np.empty(len(sizes))
    for f in range(features):
        if first == spare + features - 1:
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
                            _grow_node(tree, node, start, end, x, y, by, first, rng)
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
            _move_slot(by, first, spare + f)
            first += 1
    return kept
