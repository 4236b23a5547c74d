"""Markov blankets, and the consensus of several."""

from collections.abc import Sequence
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from bloodsig.models.selectors import kernel
from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.result import Selection
from bloodsig.models.selectors.screen import MIN_VARIANCE, by_strength, screen
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.resampling import draw_many_folds
from bloodsig.study import Discovery

Engine = Literal["compiled", "pyimpetus"]
THRESHOLDS = (0.10, 0.05)
SEEDS, FOLDS = 2, 5
TEST_SHARE = 0.2


def blankets(
    x: np.ndarray,
    labels: Labels,
    thresholds: Sequence[float],
    simulations: int,
    rng: np.random.Generator,
    engine: Engine = "compiled",
) -> list[np.ndarray]:
    """One blanket for each threshold, as columns of `x`. Of equally weak columns, the first goes first."""
    if labels.constant or labels.people < 2 or not x.shape[1]:
        return [np.empty(0, np.int64) for _ in thresholds]
    classify = labels.outcome.log_loss
    y = labels.y if classify else (labels.y - labels.y.mean()) / labels.y.std()
    splits = draw_splits(labels.subjects, simulations, rng)
    if engine == "pyimpetus":
        from bloodsig.models.selectors.pyimpetus import find_blankets  # slow to import

        return find_blankets(x, y, classify, splits, thresholds, rng)
    values = np.ascontiguousarray(x.T, np.float32)
    order = _sorted_rows(values)
    p_values = kernel.grow(values, order, y, classify, *splits, max(thresholds))
    weakest_first = np.argsort(-p_values, kind="stable")
    chosen = []
    for threshold in thresholds:
        grown = weakest_first[p_values[weakest_first] < threshold]
        kept = kernel.shrink(values[grown], order[grown], y, classify, *splits, threshold, rng)
        chosen.append(np.sort(grown[kept]))
    return chosen


def _sorted_rows(values: np.ndarray) -> np.ndarray:
    """`argsort` along each feature. Sorting integers that hold the value and then the row is much faster."""
    bits = values.view(np.int32)
    keys = np.empty((*values.shape, 2), "<i4")
    keys[..., 0], keys[..., 1] = np.arange(values.shape[1]), bits ^ ((bits >> 31) & 0x7FFFFFFF)
    keys.view("<i8").sort(axis=1)
    return np.ascontiguousarray(keys[..., 0])


def consensus(
    x: np.ndarray,
    labels: Labels,
    rng: np.random.Generator,
    *,
    rule: Literal["folds", "all_rows"] = "folds",
    keep: int | None = 2000,
    simulations: int = 5,
    engine: Engine = "compiled",
    least: float = MIN_VARIANCE,
) -> Selection:
    """The features that both thresholds agree on, and the Jaccard index of the two thresholds' unions.

    "folds" screens and searches each training part of two 5-fold splits, and intersects the two unions.
    "all_rows" searches all rows twice, unscreened, and intersects the blankets that are not empty.
    """
    if rule == "folds":
        draws = draw_many_folds(labels, FOLDS, SEEDS, rng)
        subsets = np.array([folds != fold for folds in draws for fold in np.unique(folds)])
    else:
        subsets, keep = np.ones((SEEDS, len(x)), bool), None
    screened, fold_blankets = screen(x, labels.y, subsets, keep, least), []
    used = np.bincount(np.concatenate(screened), minlength=x.shape[1]) > 0
    values, places = np.ascontiguousarray(x.compress(used, axis=1).T, np.float32), used.cumsum() - 1
    for rows, columns in zip(subsets, screened, strict=True):
        part = values.take(places[columns], axis=0).compress(rows, axis=1).T
        fold_blankets.append(
            [columns[b] for b in blankets(part, labels.take(rows), THRESHOLDS, simulations, rng, engine)]
        )
    loose, strict = (
        np.unique(np.concatenate(at_threshold)) for at_threshold in zip(*fold_blankets, strict=True)
    )
    panel = np.intersect1d(loose, strict)
    jaccard = len(panel) / max(1, len(np.union1d(loose, strict)))
    if rule == "all_rows":
        filled = [blanket for pair in fold_blankets for blanket in pair if len(blanket)]
        panel = reduce(np.intersect1d, filled) if filled else panel
    votes = np.bincount(
        np.concatenate([blanket for pair in fold_blankets for blanket in pair]), minlength=x.shape[1]
    )
    return Selection.in_order(by_strength(x, labels.y, panel, votes[panel]), jaccard=jaccard)


def select(candidates: Candidates, rng: np.random.Generator, settings: Discovery) -> Selection:
    return consensus(
        *candidates.standardised,
        rng,
        rule=settings.consensus,
        keep=settings.screen,
        simulations=settings.simulations,
        engine=settings.engine,
        least=candidates.least_variance,
    )


class BlanketSplits(NamedTuple):
    """The train-test splits and shuffles that every test of one blanket shares; see the kernel."""

    rows: np.ndarray
    sizes: np.ndarray
    shuffles: np.ndarray


def draw_splits(subjects: np.ndarray, simulations: int, rng: np.random.Generator) -> BlanketSplits:
    people, person = np.unique(subjects, return_inverse=True)
    turn = rng.random((simulations, len(people))).argsort(axis=1)[:, person]
    sizes = (turn < np.ceil(TEST_SHARE * len(people))).sum(axis=1)
    shuffles = np.zeros_like(turn)
    for shuffle, size in zip(shuffles, sizes, strict=True):
        shuffle[:size] = rng.permutation(size)
    return BlanketSplits(
        np.ascontiguousarray(turn.argsort(axis=1, kind="stable")), sizes, np.ascontiguousarray(shuffles)
    )
