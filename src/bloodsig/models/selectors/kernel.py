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
_SMALL_NODE = 32  # members; up to here the rough gains settle a split
_HUGE_NODE = 1024  # and beyond here they are too rough to be of use
_LANES = 16  # features that a vector loop takes at a time
_ONE = np.uint64(1)  # unsigned indices spare the check for negative ones
_NEARLY = np.float32(0.999)  # of the best rough gain; what reaches it is looked at exactly
# With no memory manager, a function cannot allocate, and spends no time counting references to arrays.
_without_allocating = njit(cache=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]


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


@njit(cache=True, nogil=True, error_model="numpy")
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
    level_of, test_levels, test_y = np.empty(n, np.uint64), np.empty(n, np.uint64), np.empty(n)
    # The feature's distinct values, between two sentinels that no test row is ever nearest to.
    value, total, count = np.empty(n + 2), np.empty(n + 2), np.empty(n + 2, np.int64)
    for f in range(features):
        levels, previous, running, members = np.uint64(0), np.float32(-np.inf), 0.0, 0
        for place in range(n):
            row = np.uint64(order[f, place])
            if x[f, row] > previous + _SAME_VALUE:
                levels, running, members = levels + _ONE, 0.0, 0
            previous, running, members = x[f, row], running + y[row], members + 1
            level_of[row], value[levels], total[levels], count[levels] = levels, previous, running, members
        value[0], value[levels + _ONE], count[0], count[levels + _ONE] = -np.inf, np.inf, 1, 1
        misses = 0
        for s in range(len(sizes)):
            size = sizes[s]
            for i in range(size):
                row = np.uint64(rows[s, i])
                level, test_y[i] = level_of[row], y[row]
                test_levels[i] = level
                total[level] -= test_y[i]
                count[level] -= 1
            for i in range(size):
                level = below = above = test_levels[i]
                for _ in range(3):  # most searches end within these steps, which take no branch
                    below, above = below - np.uint64(count[below] == 0), above + np.uint64(count[above] == 0)
                while count[below] == 0:
                    below -= _ONE
                while count[above] == 0:
                    above += _ONE
                nearest = below + (above - below) * np.uint64(
                    value[level] > value[below] / 2 + value[above] / 2
                )
                predicted[i] = total[nearest] / count[nearest]
            rise = 0.0
            for i in range(size):
                shuffled = predicted[np.uint64(shuffles[s, i])]
                rise += _loss(test_y[i], shuffled, binary) - _loss(test_y[i], predicted[i], binary)
                total[test_levels[i]] += test_y[i]
                count[test_levels[i]] += 1
            rises[s] = _rounded(rise / size)
            misses += rises[s] <= 0
            if _hopeless(misses, len(sizes), threshold):
                break
        else:
            p_values[f] = signed_rank_p(rises)
    return p_values


class _Candidates(NamedTuple):
    """The features that trees may split on, laid out for both ways of finding a split, and room to work."""

    position: np.ndarray  # features by samples: each sample's place in the feature's order
    sorted_x: np.ndarray
    sorted_y: np.ndarray
    ranks: np.ndarray  # samples by slots, above `low_bits`; the features still kept fill the last slots
    low_bits: int
    in_slot: np.ndarray  # the feature in each slot
    keys: np.ndarray  # a node's members by slots, and a row for sums
    gains: np.ndarray  # by slot
    marks: np.ndarray
    weight: np.ndarray
    finalists: np.ndarray


@njit(cache=True, nogil=True)
def _lay_out(x: np.ndarray, order: np.ndarray, y: np.ndarray) -> _Candidates:
    features, n = x.shape
    spare, low_bits = -features % _LANES, 20
    while n > 1 << (32 - low_bits):
        low_bits -= 1
    slots = spare + features
    position, sorted_x, sorted_y = np.empty(x.shape, np.uint32), np.empty_like(x), np.empty(x.shape)
    ranks = np.zeros((n, slots), np.uint32)
    for f in range(features):
        rank, previous = -1, np.float32(-np.inf)
        for place in range(n):
            row = np.uint64(order[f, place])
            rank, previous = rank + (x[f, row] > previous + _SAME_VALUE), x[f, row]
            position[f, row], sorted_x[f, place], sorted_y[f, place] = place, previous, y[row]
            ranks[row, spare + f] = rank << low_bits
    room = (
        np.empty((min(n, _HUGE_NODE) + 1, slots), np.uint32),
        np.empty(slots, np.float32),
        np.zeros((n + 63) // 64, np.uint64),
        np.empty(n),
        np.empty(slots, np.int64),
    )
    return _Candidates(position, sorted_x, sorted_y, ranks, low_bits, np.arange(-spare, features), *room)


@_without_allocating
def _move_slot(by: _Candidates, source: int, target: int) -> None:
    """Apart from `shrink`, where numba would take these stores for dead code, and drop them."""
    by.in_slot[target] = by.in_slot[source]
    for row in range(len(by.ranks)):
        by.ranks[row, target] = by.ranks[row, source]


@_without_allocating
def _scan(by: _Candidates, count: int, members: np.ndarray, total: float, draw: float) -> tuple[int, float]:
    """The best of the first `count` finalists, and its cut of `members`: the one that most reduces the
    variance (for 0 and 1, the Gini impurity). `draw`, from 0 to 1, chooses among equally good features.

    Marking the members' sorted positions in a bit set sorts them in linear time, with no state to repair
    when a subtree is regrown.
    """
    m, positions, sorted_x, sorted_y = len(members), by.position, by.sorted_x, by.sorted_y
    marks, weight, finalists = by.marks, by.weight, by.finalists
    for size in range(m):
        weight[size] = 1.0 / (size * (m - size)) if size else 0.0
    while True:
        best, best_cut, ties = 0.0, 0.0, 0
        for k in range(count):
            f = np.uint64(finalists[k])
            for i in range(m):
                position = np.uint64(positions[f, np.uint64(members[i])])
                marks[position >> np.uint64(6)] |= _ONE << (position & np.uint64(63))
            left, excess, gain, cut, previous = np.uint64(0), 0.0, -1.0, 0.0, np.uint64(0)
            for word in range(len(marks)):
                bits, marks[word] = marks[word], 0
                while bits:
                    position = np.uint64(64 * word) + trailing_zeros(bits)  # type: ignore[call-arg]
                    bits &= bits - _ONE
                    here = excess * excess * weight[left]
                    if here >= best and here > gain and left:  # only a cut that could win is worth a look
                        low, high = sorted_x[f, previous], sorted_x[f, position]
                        if high > low + _SAME_VALUE:
                            gain, cut = here, np.float64(low) / 2 + np.float64(high) / 2
                    excess += sorted_y[f, position] * m - total
                    left, previous = left + _ONE, position
            if gain >= best:
                ties = 1 if gain > best else ties + 1
                best, best_cut, finalists[ties - 1] = gain, cut, f
        if ties <= 1:
            return finalists[0] if ties else _LEAF, best_cut
        finalists[0], count = finalists[int(draw * ties)], 1


@_without_allocating
def _sort_columns(keys: np.ndarray, m: int, start: np.uint64) -> None:
    """Batcher's merge exchange on the first `m` rows. Its steps do not depend on the values, so it sorts all
    the columns from `start` on side by side, in vector instructions."""
    top, end = 1, np.uint64(keys.shape[1])
    while 2 * top < m:
        top *= 2
    bit = top
    while bit:
        distance, merged, wanted = bit, top, 0
        while distance:
            i = wanted
            while i < m - distance:
                a, b = keys[np.uint64(i)], keys[np.uint64(i + distance)]
                for k in range(start, end):
                    a[k], b[k] = min(a[k], b[k]), max(a[k], b[k])
                i = ((i | bit) + 1) & ~bit | wanted  # the next row with the wanted bit
            distance, merged, wanted = merged - bit, merged // 2, bit
        bit //= 2


@_without_allocating
def _rough_gains(by: _Candidates, start: np.uint64, members: np.ndarray, y: np.ndarray) -> None:
    """`_scan`'s gains, up to a factor, for the slots from `start` on.

    One integer holds a member's rank and, below it, its outcome rounded to a whole number, so sorting one
    brings the other along.
    """
    m, ranks, keys, gains, low, high = len(members), by.ranks, by.keys, by.gains, np.inf, -np.inf
    for i in range(m):
        low, high = min(low, y[members[i]]), max(high, y[members[i]])
    mask, left, end = np.uint32((1 << by.low_bits) - 1), keys[m], np.uint64(len(gains))
    unit, total = min((mask + 1) / 2, 2.0**32 / m**2) / (high - low), 0
    for i in range(m):
        outcome = np.uint32((y[members[i]] - low) * unit + 0.5)
        total, key, rank = total + int(outcome), keys[i], ranks[members[i]]
        for k in range(start, end):
            key[k] = rank[k] | outcome
    _sort_columns(keys, m, start)
    members_32, total_32 = np.uint32(m), np.uint32(total)  # they may wrap around, but the excess fits
    for k in range(start, end):
        gains[k], left[k] = -1, 0
    for count in range(1, m):
        key, following, pairs = keys[count - 1], keys[count], np.float32(count * (m - count))
        for k in range(start, end):
            left[k] += np.uint32(np.uint32(key[k] & mask) * members_32) - total_32
            excess = np.float32(np.int32(left[k]))
            gain = excess * excess / pairs if np.uint32(key[k] | mask) < following[k] else np.float32(-1)
            gains[k] = gain if gain > gains[k] else gains[k]


@_without_allocating
def _best_split(
    by: _Candidates, first: int, members: np.ndarray, y: np.ndarray, total: float, draw: float
) -> tuple[int, float]:
    """The best feature and cut. `draw`, from 0 to 1, chooses among equally good features."""
    m, gains, in_slot, finalists = len(members), by.gains, by.in_slot, by.finalists
    begin, start, end = np.uint64(first), np.uint64(first - first % _LANES), np.uint64(len(gains))
    if m <= _HUGE_NODE:
        _rough_gains(by, start, members, y)
    else:
        for k in range(start, end):
            gains[k] = 0
    bits, best = gains.view(np.int32), np.int32(0)  # as integers, the largest is found in vector instructions
    for k in range(begin, end):
        best = max(best, bits[k])
    least = np.int32(best).view(np.float32) * (np.float32(1) if m <= _SMALL_NODE else _NEARLY)
    count = 0
    for k in range(begin, end):
        finalists[np.uint64(count)] = in_slot[k]
        count += gains[k] >= least
    if m <= _SMALL_NODE and count:
        finalists[0], count = finalists[int(draw * count)], 1
    return _scan(by, count, members, total, draw)


class _Tree(NamedTuple):
    """A tree grown only where test rows go. A node owns a run of `members`; if it parts them at
    index `middle`, its children are nodes 2 * middle and 2 * middle + 1."""

    members: np.ndarray
    feature: np.ndarray
    cut: np.ndarray  # at a leaf, the prediction
    middle: np.ndarray


@_without_allocating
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
    for i in range(len(members)):
        total += y[members[i]]
        pure &= y[members[i]] == y[members[0]]
    feature, cut = (_LEAF, 0.0) if pure else _best_split(by, first, members, y, total, rng.random())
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
    for child, size, row in ((2 * middle, left, members[0]), (2 * middle + 1, end - middle, members[-1])):
        tree.feature[child], tree.cut[child] = _LEAF if size == 1 else _UNGROWN, y[row]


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
    # The features that each tree's test rows last met, and whether one has been dropped since.
    last_met, last_walk = np.full((len(sizes), features), -1), np.full(len(sizes), -1)
    spoilt = np.ones(len(sizes), np.bool_)
    for f in range(features):
        if first == spare + features - 1:
            break  # given nothing, the last feature has already passed
        misses = 0
        for s in range(len(sizes)):
            tree = trees[s]
            feature, cut, middle = tree.feature, tree.cut, tree.middle
            rise, walk = 0.0, spoilt[s] or last_met[s, f] == last_walk[s]
            if walk:
                spoilt[s], last_walk[s] = False, f
            for i in range(sizes[s] if walk else 0):
                row, used, intact = rows[s, i], False, 0.0
                for shuffled in (False, True):
                    donor = rows[s, shuffles[s, i]] if shuffled else row
                    node, start, end = np.int64(0), np.int64(0), n - sizes[s]
                    while feature[node] != _LEAF:
                        split = feature[node]
                        if split == _UNGROWN or not kept[split]:
                            _grow_node(tree, node, start, end, x, y, by, first, rng)
                            continue
                        used |= split == f
                        last_met[s, split] = f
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
            for s in range(len(sizes)):
                spoilt[s] |= last_met[s, f] == last_walk[s]
            _move_slot(by, first, spare + f)
            first += 1
    return kept
