"""The compiled Markov-blanket tests.

A feature is tested by how much a full decision tree's test loss rises when that feature's test values are
shuffled, over several splits. Throughout, `keys` has a row for each feature, which `sort_keys` makes and the
caller sorts, and `features` are rows of it. Split `s` tests on the samples `rows[s, :sizes[s]]` and trains on
the rest of `rows[s]`; its test row `i` takes the value of test row `shuffles[s, i]`. Samples that are not in
`rows` play no part, so one sort serves every subsample.

All but the vector operations are in one file, because numba's cache does not notice a change in another.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from bloodsig.models.selectors.lanes import (
    LANES,
    aligned,
    all_of,
    bits_of,
    count_bits,
    higher,
    load,
    lower,
    prefetch,
    signed_as_floats,
    store,
    where,
)

_SAME_VALUE = np.float32(1e-7)  # scikit-learn's trees do not split values this close
_SUREST = float(-np.log(np.finfo(np.float64).eps))  # and its log loss clips probabilities at these log-odds
_UNGROWN, _LEAF = -1, -2
_TINY_NODE = 5  # members; up to here the gains are found as fast as they could be looked up
_REMEMBERED = 128  # nodes
_SCRAMBLES = np.uint64(0x9E3779B97F4A7C15)
_SMALL_NODE = 32  # up to here the rough gains settle a split
_HUGE_NODE = 1024  # and beyond here they are too rough to be of use
_AT_ONCE = 8  # samples whose keys fill a line of the cache
_SPLITS = LANES // 2  # in a vector
_UNTAUGHT = -np.inf
_ONE = np.uint64(1)  # unsigned indices spare the check for negative ones
_NEARLY = np.float32(0.999)  # of the best rough gain; what reaches it is looked at exactly
# With no memory manager, a function cannot allocate, and spends no time counting references to arrays.
_without_allocating = njit(cache=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
# A call passes every array of a tuple, field by field, which takes longer than splitting a small node.
_inlined = njit(cache=True, error_model="numpy", _nrt=False, forceinline=True)  # type: ignore[call-overload]


class BlanketSplits(NamedTuple):
    """The train-test splits and shuffles that every test of one blanket shares."""

    rows: np.ndarray
    sizes: np.ndarray
    shuffles: np.ndarray


@njit(cache=True, nogil=True)
def sort_keys(x: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A row for each of those columns of `x`, of integers that sort by value and then by sample."""
    keys, bits = np.empty((len(columns), len(x)), np.int64), x.view(np.int32)
    for first in range(0, len(x), _AT_ONCE):
        for f, column in enumerate(columns):
            for i in range(_AT_ONCE):
                row = min(first + i, len(x) - 1)
                value = bits[np.uint64(row), np.uint64(column)]
                keys[f, np.uint64(row)] = np.int64(_flipped(value)) << 32 | row
    return keys


@njit(cache=True)
def _flipped(bits: int) -> np.int32:
    """A float's bits as an integer that sorts as the float does, or the reverse."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@njit(cache=True)
def _value_and_row(key: int) -> tuple[np.float32, np.uint64]:
    return np.int32(_flipped(key >> 32)).view(np.float32), np.uint64(key & 0xFFFFFFFF)


@_without_allocating
def signed_rank_p(rises: np.ndarray, patterns: np.ndarray) -> float:
    """Exact one-sided Wilcoxon p that the loss rises, with zeros split between the signs.

    `patterns` is room for n * (n + 1) + 1 counts of sign patterns, by twice their sum of negative ranks.
    """
    observed = 0
    for i in range(len(rises)):
        observed += _twice_rank(rises, i) if rises[i] < 0 else 0
    for total in range(observed + 1):
        patterns[total] = total == 0
    for i in range(len(rises)):
        if rises[i] != 0:  # which adds the same to every pattern
            rank = _twice_rank(rises, i) if observed else 1
            for total in range(observed, -1, -1):
                patterns[total] = (patterns[total] + (patterns[total - rank] if total >= rank else 0)) / 2
    p_value = 0.0
    for total in range(observed + 1):
        p_value += patterns[total]
    return p_value


@_without_allocating
def _twice_rank(rises: np.ndarray, i: int) -> int:
    rank = 1
    for j in range(len(rises)):
        rank += 2 * (abs(rises[j]) < abs(rises[i])) + (abs(rises[j]) == abs(rises[i]))
    return rank


@njit(cache=True)
def _gain(predicted: float, binary: bool) -> float:
    """How far the loss of this prediction falls for each unit that the outcome rises, leaving aside what
    does not depend on the prediction."""
    if not binary:
        return 2 * predicted
    if predicted * (1 - predicted) == 0:
        return (2 * predicted - 1) * _SUREST
    return np.log(predicted / (1 - predicted))


@njit(cache=True)
def _loss(observed: float, predicted: float, binary: bool) -> float:
    if binary:
        return min(-np.log(predicted if observed else 1 - predicted), _SUREST)
    return (observed - predicted) ** 2


@njit(cache=True)
def _rounded(rise: float) -> float:
    """Rounding error must not pass for a rise, or break a tie."""
    return np.rint(rise * 1e9) / 1e9


@njit(cache=True)
def _hopeless(misses: int, splits: int, threshold: float) -> bool:
    """With this many splits in which the loss did not rise, p must exceed the threshold."""
    return threshold * (1 << (splits - misses)) < 1


@njit(cache=True, nogil=True, error_model="numpy")
def grow(
    keys: np.ndarray,
    features: np.ndarray,
    y: np.ndarray,
    binary: bool,
    rows: np.ndarray,
    sizes: np.ndarray,
    shuffles: np.ndarray,
    threshold: float,
) -> np.ndarray:
    """Each feature's p given no other, or 1 if it is sure to exceed `threshold`.

    A full tree on one feature predicts the mean outcome at the nearest training value, so none is built. The
    splits go side by side, each in a lane.
    """
    n, splits = keys.shape[1], len(sizes)
    width = splits - splits % -_SPLITS
    # Samples by splits. `taught` is the `_gain` of a training sample's outcome, and has more rows for ties.
    # `differences` is how far a test sample's outcome is from that of the one that gets its prediction.
    taught, differences = aligned(2 * n, width, np.float64), aligned(n, width, np.float64)
    for row in range(n):
        for s in range(width):
            taught[row, s], differences[row, s] = _UNTAUGHT, 0
    for s, size in enumerate(sizes):
        for i, row in enumerate(rows[s]):
            if i < size:
                donor = rows[s, shuffles[s, i]]
                differences[donor, s] = (y[donor] - y[row]) / size
            else:
                taught[row, s] = _gain(y[row], binary)
    below, sums = aligned(n, 2 * _SPLITS, np.float64), aligned(1, width, np.float64)
    p_values, rises, patterns = np.ones(len(features)), sums[0, :splits], np.empty(splits * (splits + 1) + 1)
    values, order, teachers = np.empty(n), np.empty(n, np.uint32), np.empty(n, np.uint32)
    singles = np.zeros((1, n + LANES + 1), np.float32)  # the values in their own precision
    for f, feature in enumerate(features):
        for place in range(n):
            single, sample = _value_and_row(keys[feature, place])
            singles[0, place], values[place], order[place], teachers[place] = single, single, sample, sample
        for place in range(0, n, 8):
            prefetch(keys, features[min(f + 1, len(features) - 1)], place)
        _pool_ties(singles, values, teachers, y, binary, splits, taught)
        for first in range(0, splits, _SPLITS):
            value, gain = all_of(-np.inf), all_of(0.0)
            for place in range(n):
                own = load(taught, teachers[place], first)
                value, gain = (
                    where(own > _UNTAUGHT, all_of(values[place]), value),
                    where(own > _UNTAUGHT, own, gain),
                )
                store(below, place, 0, value)
                store(below, place, _SPLITS, gain)
            rise, above, above_gain = all_of(0.0), all_of(np.inf), all_of(0.0)
            for place in range(n - 1, -1, -1):
                value, gain, here = (
                    load(below, place, 0),
                    load(below, place, _SPLITS),
                    values[np.uint64(place)],
                )
                above, above_gain = where(value < here, above, value), where(value < here, above_gain, gain)
                nearest = where(value + above < 2 * here, above_gain, gain)
                rise = rise + nearest * load(differences, order[np.uint64(place)], first)
            store(sums, 0, first, rise)
        misses = 0
        for s in range(splits):
            rises[s] = _rounded(rises[s])
            misses += rises[s] <= 0
        if not _hopeless(misses, splits, threshold):
            p_values[f] = signed_rank_p(rises, patterns)
    return p_values


@_inlined
def _pool_ties(
    singles: np.ndarray,
    values: np.ndarray,
    teachers: np.ndarray,
    y: np.ndarray,
    binary: bool,
    splits: int,
    taught: np.ndarray,
) -> None:
    """Give each run of tied `values` one value, and as its teacher a spare row of `taught`, which gets the
    `_gain` of the run's mean training outcome."""
    n, end = len(teachers), 0
    for block in range(0, n, LANES):
        with_next = ~bits_of(load(singles, 0, block + 1) > load(singles, 0, block) + _SAME_VALUE)
        with_next &= (_ONE << np.uint64(min(LANES, n - 1 - block))) - _ONE
        while with_next:
            start = block + np.int64(trailing_zeros(with_next))  # type: ignore[call-arg]
            with_next &= with_next - _ONE
            if start < end:
                continue
            end = start + 2
            while end < n and singles[0, end] <= singles[0, end - 1] + _SAME_VALUE:
                end += 1
            for first in range(0, splits, _SPLITS):
                count, total = all_of(0.0), all_of(0.0)
                for row in teachers[start:end]:
                    trains = where(load(taught, row, first) > _UNTAUGHT, all_of(1.0), all_of(0.0))
                    count, total = count + trains, total + trains * y[row]
                store(taught, n + start, first, total / count)
            for s in range(splits):
                mean = taught[n + start, s]
                taught[n + start, s] = _gain(mean, binary) if mean == mean else _UNTAUGHT
            for place in range(start, end):
                values[place], teachers[place] = values[end - 1], n + start


class _Candidates(NamedTuple):
    """The features that trees may split on, laid out for both ways of finding a split, and room to work."""

    x: np.ndarray  # features by samples
    position: np.ndarray  # each sample's place in the feature's order
    keys: np.ndarray
    features: np.ndarray  # the row of `keys` that each has
    y: np.ndarray
    ranks: np.ndarray  # samples by slots, above `low_bits`; the features still kept fill the last slots
    low_bits: int
    in_slot: np.ndarray  # the feature in each slot
    sorting: np.ndarray  # a node's members by the slots of one vector
    outcomes: np.ndarray  # its members', as whole numbers
    gains: np.ndarray  # by slot: a row for tiny nodes, and one for each of some others, to use again
    gains_of: np.ndarray  # each row's members, as the sum of their `tags`
    tags: np.ndarray  # 64 scrambled bits for each sample
    marks: np.ndarray
    weight: np.ndarray
    finalists: np.ndarray


@njit(cache=True, nogil=True)
def _lay_out(keys: np.ndarray, features: np.ndarray, y: np.ndarray) -> _Candidates:
    count, n = len(features), keys.shape[1]
    spare, low_bits = -count % LANES, 20
    while n > 1 << (32 - low_bits):
        low_bits -= 1
    slots, shape = spare + count, (count, n)
    x, position = np.empty(shape, np.float32), np.empty(shape, np.uint32)
    ranks = aligned(n, slots, np.uint32)
    for row in range(n):
        for slot in range(spare):
            ranks[row, slot] = 0
    for f, feature in enumerate(features):
        rank, previous = -1, np.float32(-np.inf)
        for place in range(0, n, 8):
            prefetch(keys, features[min(f + 2, count - 1)], place)
        for place, key in enumerate(keys[feature]):
            here, sample = _value_and_row(key)
            rank, previous = rank + int(here > previous + _SAME_VALUE), here
            x[f, sample], position[f, sample] = here, place
            ranks[sample, np.uint64(spare + f)] = rank << low_bits
    tags = np.empty(n, np.uint64)
    for row in range(n):
        tag = np.uint64(row + 1)
        for _ in range(3):
            tag *= _SCRAMBLES
            tag ^= tag >> np.uint64(29)
        tags[row] = tag
    room = (
        aligned(min(n, _HUGE_NODE) + 4, LANES, np.uint32),
        np.empty(n, np.uint32),
        aligned(1 + _REMEMBERED, slots, np.float32),
        np.zeros(1 + _REMEMBERED, np.uint64),
        tags,
        np.zeros((n + 63) // 64, np.uint64),
        np.empty(n),
        np.empty(slots, np.int64),
    )
    return _Candidates(x, position, keys, features, y, ranks, low_bits, np.arange(-spare, count), *room)


@_inlined
def _move_slot(by: _Candidates, source: int, target: int) -> None:
    """Apart from `shrink`, where numba would take these stores for dead code, and drop them."""
    by.in_slot[target] = by.in_slot[source]
    for row in range(len(by.ranks)):
        by.ranks[row, target] = by.ranks[row, source]
    for row in range(len(by.gains)):
        by.gains[row, target] = by.gains[row, source]


@_inlined
def _scan(by: _Candidates, count: int, members: np.ndarray, total: float, draw: float) -> tuple[int, float]:
    """The best of the first `count` finalists, and its cut of `members`: the one that most reduces the
    variance (for 0 and 1, the Gini impurity). `draw`, from 0 to 1, chooses among equally good features.

    Marking the members' sorted positions in a bit set sorts them in linear time, with no state to repair
    when a subtree is regrown.
    """
    m, positions = len(members), by.position
    marks, weight, finalists = by.marks, by.weight, by.finalists
    for size in range(m):
        weight[size] = 1.0 / (size * (m - size)) if size else 0.0
    while True:
        best, best_cut, ties = 0.0, 0.0, 0
        for k in range(count):
            f = np.uint64(finalists[k])
            keys = by.keys[by.features[f]]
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
                        low, high = _value_and_row(keys[previous])[0], _value_and_row(keys[position])[0]
                        if high > low + _SAME_VALUE:
                            gain, cut = here, np.float64(low) / 2 + np.float64(high) / 2
                    excess += by.y[_value_and_row(keys[position])[1]] * m - total
                    left, previous = left + _ONE, position
            if gain >= best:
                ties = 1 if gain > best else ties + 1
                best, best_cut, finalists[ties - 1] = gain, cut, f
        if ties <= 1:
            return finalists[0] if ties else _LEAF, best_cut
        finalists[0], count = finalists[int(draw * ties)], 1


@_inlined
def _in_order(a: Any, b: Any) -> tuple[Any, Any]:
    return lower(a, b), higher(a, b)


@_inlined
def _merge(keys: np.ndarray, i: int, j: int) -> None:
    """Two sorted runs of four rows, so that the first has the lower half."""
    a, e = _in_order(load(keys, i, 0), load(keys, j, 0))
    b, f = _in_order(load(keys, i + 1, 0), load(keys, j + 1, 0))
    c, g = _in_order(load(keys, i + 2, 0), load(keys, j + 2, 0))
    d, h = _in_order(load(keys, i + 3, 0), load(keys, j + 3, 0))
    (c, e), (d, f) = _in_order(c, e), _in_order(d, f)
    (b, c), (d, e), (f, g) = _in_order(b, c), _in_order(d, e), _in_order(f, g)
    _store_four(keys, i, a, b, c, d)
    _store_four(keys, j, e, f, g, h)


@_inlined
def _store_four(keys: np.ndarray, i: int, a: Any, b: Any, c: Any, d: Any) -> None:
    store(keys, i, 0, a)
    store(keys, i + 1, 0, b)
    store(keys, i + 2, 0, c)
    store(keys, i + 3, 0, d)


@_inlined
def _key(by: _Candidates, members: np.ndarray, i: int, slot: int) -> Any:
    if i < len(members):
        return load(by.ranks, members[i], slot) | by.outcomes[i]
    return all_of(np.uint32(0xFFFFFFFF))


@_inlined
def _sort_members(by: _Candidates, members: np.ndarray, slot: int) -> None:
    """Into `sorting`, by Batcher's merge exchange on runs of four. Its steps do not depend on the values, so
    it sorts a vector of features side by side."""
    for i in range(0, len(members), 4):
        a, b = _in_order(_key(by, members, i, slot), _key(by, members, i + 1, slot))
        c, d = _in_order(_key(by, members, i + 2, slot), _key(by, members, i + 3, slot))
        (a, c), (b, d) = _in_order(a, c), _in_order(b, d)
        b, c = _in_order(b, c)
        _store_four(by.sorting, i, a, b, c, d)
    runs, top = (len(members) + 3) // 4, 1
    while 2 * top < runs:
        top *= 2
    bit = top
    while bit:
        distance, merged, wanted = bit, top, 0
        while distance:
            i = wanted
            while i < runs - distance:
                _merge(by.sorting, 4 * i, 4 * (i + distance))
                i = ((i | bit) + 1) & ~bit | wanted  # the next run with the wanted bit
            distance, merged, wanted = merged - bit, merged // 2, bit
        bit //= 2


@_inlined
def _rough_gains(by: _Candidates, start: int, members: np.ndarray, row: int) -> None:
    """Into that row of `gains`: those of `_scan`, up to a factor, for the slots from `start` on.

    One integer holds a member's rank and, below it, its outcome rounded to a whole number, so sorting one
    brings the other along.
    """
    m, y, mask, low, high = len(members), by.y, (1 << by.low_bits) - 1, np.inf, -np.inf
    for i in range(m):
        low, high = min(low, y[members[i]]), max(high, y[members[i]])
    unit, total = min((mask + 1) / 2, 2.0**32 / m**2) / (high - low), 0
    for i in range(m):
        by.outcomes[i] = np.uint32((y[members[i]] - low) * unit + 0.5)
        total += int(by.outcomes[i])
    for slot in range(start, len(by.in_slot), LANES):
        _sort_members(by, members, slot)
        best, left = all_of(np.float32(-1)), all_of(np.uint32(0))  # the sums may wrap, but the excess fits
        for count in range(1, m):
            key = load(by.sorting, count - 1, 0)
            left = left + ((key & mask) * m - total)
            excess = signed_as_floats(left)
            gain = excess * excess / (count * (m - count))
            best = where((key | mask) < load(by.sorting, count, 0), higher(gain, best), best)
        store(by.gains, row, slot, best)


@_inlined
def _best_split(
    by: _Candidates, first: int, members: np.ndarray, total: float, draw: float
) -> tuple[int, float]:
    """The best feature and cut. `draw`, from 0 to 1, chooses among equally good features."""
    m, start, end, tag = len(members), first - first % LANES, len(by.in_slot), np.uint64(0)
    for i in range(m):
        tag += by.tags[members[i]]
    row = 1 + np.int64(tag % np.uint64(_REMEMBERED)) if m > _TINY_NODE else 0
    if m > _HUGE_NODE:
        for slot in range(start, end):
            by.gains[row, slot] = 0
    elif by.gains_of[row] != tag:
        _rough_gains(by, start, members, row)
    by.gains_of[row], best = tag, np.int32(0)
    bits = by.gains[row].view(np.int32)  # as integers, the largest is found in vector instructions
    for slot in range(np.uint64(first), np.uint64(end)):
        best = max(best, bits[slot])
    least = np.int32(best).view(np.float32) * (np.float32(1) if m <= _SMALL_NODE else _NEARLY)
    ties = 0
    for slot in range(start, end, LANES):
        ties += count_bits(_reaching(by, row, slot, first, least))
    # In a small node the finalists are equally good, so only the one that is drawn need be found.
    passed_over, count = (int(draw * ties), min(ties, 1)) if m <= _SMALL_NODE else (0, ties)
    slot, found = start, 0
    while found < count:
        reaching = _reaching(by, row, slot, first, least)
        if count_bits(reaching) <= passed_over:
            passed_over, reaching = passed_over - count_bits(reaching), np.uint64(0)
        while reaching and found < count:
            by.finalists[found] = by.in_slot[slot + np.int64(trailing_zeros(reaching))]  # type: ignore[call-arg]
            found, passed_over = found + (passed_over == 0), max(0, passed_over - 1)
            reaching &= reaching - _ONE
        slot += LANES
    return _scan(by, count, members, total, draw)


@_inlined
def _reaching(by: _Candidates, row: int, slot: int, first: int, least: np.float32) -> np.uint64:
    """A bit for each of a vector's slots, from `first` on, whose gain is no less."""
    dropped = np.uint64(max(0, first - slot))
    return (bits_of(load(by.gains, row, slot) < least) ^ np.uint64(2**LANES - 1)) >> dropped << dropped


class _Trees(NamedTuple):
    """A row for each split's tree, grown only where test rows go. A node owns a run of `members`; if it parts
    them at index `middle`, its children are nodes 2 * middle and 2 * middle + 1."""

    members: np.ndarray
    feature: np.ndarray
    cut: np.ndarray  # at a leaf, the prediction
    middle: np.ndarray


@_inlined
def _grow_node(
    trees: _Trees,
    s: int,
    node: int,
    start: int,
    end: int,
    by: _Candidates,
    first: int,
    rng: np.random.Generator,
) -> None:
    members, y = trees.members[s, start:end], by.y
    total, pure = 0.0, True
    for i in range(len(members)):
        total += y[members[i]]
        pure &= y[members[i]] == y[members[0]]
    feature, cut = (_LEAF, 0.0) if pure else _best_split(by, first, members, total, rng.random())
    trees.feature[s, node] = feature
    if feature == _LEAF:
        trees.cut[s, node] = total / len(members)
        return
    left = 0
    for i in range(len(members)):
        row = members[i]
        members[i], members[left] = members[left], row
        left += by.x[feature, row] <= cut
    middle = start + left
    trees.cut[s, node], trees.middle[s, node] = cut, middle
    for child, size, row in ((2 * middle, left, members[0]), (2 * middle + 1, end - middle, members[-1])):
        trees.feature[s, child], trees.cut[s, child] = _LEAF if size == 1 else _UNGROWN, y[row]


@njit(cache=True, nogil=True)
def shrink(
    keys: np.ndarray,
    features: np.ndarray,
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
    count, n = len(features), rows.shape[1]
    y = np.rint(y * 2.0**20) / 2.0**20  # sums are now exact, so equally good splits tie exactly
    by = _lay_out(keys, features, y)
    spare = first = len(by.in_slot) - count
    splits, shape = len(sizes), (len(sizes), 2 * n)
    feature, cut, middle = np.full(shape, _UNGROWN), np.empty(shape), np.empty(shape, np.int64)
    trees = _Trees(rows[:, ::-1].copy(), feature, cut, middle)
    kept, rises, patterns = np.ones(count, np.bool_), np.empty(splits), np.empty(splits * (splits + 1) + 1)
    # For each tree, a bit for every 64th test row: those that have met each feature, and those that met one
    # that has since been dropped.
    met, spoilt = np.zeros((splits, count), np.uint64), np.full(splits, ~np.uint64(0))
    for f in range(count):
        if first == spare + count - 1:
            break  # given nothing, the last feature has already passed
        misses = 0
        for s in range(splits):
            rise, walkers, spoilt[s] = 0.0, spoilt[s] | met[s, f], 0
            for i in range(sizes[s] if walkers else 0):
                bit = _ONE << np.uint64(i % 64)
                if not walkers & bit:
                    continue
                row, used, intact = rows[s, i], False, 0.0
                for shuffled in (False, True):
                    donor = rows[s, shuffles[s, i]] if shuffled else row
                    node, start, end = np.int64(0), np.int64(0), n - sizes[s]
                    while feature[s, np.uint64(node)] != _LEAF:
                        split = feature[s, np.uint64(node)]
                        if split == _UNGROWN or not kept[np.uint64(split)]:
                            _grow_node(trees, s, node, start, end, by, first, rng)
                            continue
                        used |= split == f
                        met[s, np.uint64(split)] |= np.uint64(0) if shuffled else bit
                        parting = middle[s, np.uint64(node)]
                        value = by.x[np.uint64(split), np.uint64(donor if split == f else row)]
                        right = value > cut[s, np.uint64(node)]
                        node = 2 * parting + right
                        start, end = (parting, end) if right else (start, parting)
                    if not used:
                        break
                    if shuffled:
                        rise += _loss(y[row], cut[s, node], binary) - _loss(y[row], intact, binary)
                    intact = cut[s, node]
            rises[s] = _rounded(rise / sizes[s])
            misses += rises[s] <= 0
            if _hopeless(misses, splits, threshold):
                break
        if _hopeless(misses, splits, threshold) or signed_rank_p(rises, patterns) > threshold:
            kept[f] = False
            for s in range(splits):
                spoilt[s] |= met[s, f]
            if first < spare + f:
                _move_slot(by, first, spare + f)
            first += 1
    return kept
