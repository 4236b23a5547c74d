"""Markov blankets, and the consensus of several."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Literal

import numpy as np

from bloodsig.models.selectors import kernel
from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.kernel import BlanketSplits
from bloodsig.models.selectors.result import Selection
from bloodsig.models.selectors.screen import MIN_VARIANCE, by_strength, screen, z_scores
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.resampling import draw_many_folds, numbered
from bloodsig.study import Discovery

Engine = Literal["compiled", "pyimpetus"]
THRESHOLDS = (0.10, 0.05)
SEEDS, FOLDS = 2, 5
TEST_SHARE = 0.2


class Search:
    """For blankets among some `columns` of `x`, in any subsample of its rows."""

    def __init__(
        self,
        x: np.ndarray,
        columns: np.ndarray,
        labels: Labels,
        simulations: int,
        engine: Engine = "compiled",
    ) -> None:
        self.x, self.labels, self.simulations, self.engine = x, labels, simulations, engine
        self._keys, self._places = sorted_keys(x, columns), np.empty(x.shape[1], np.int64)
        self._places[columns] = np.arange(len(columns))

    def blankets(
        self, rows: np.ndarray, columns: np.ndarray, thresholds: Sequence[float], rng: np.random.Generator
    ) -> list[np.ndarray]:
        """One for each threshold, in the mask `rows`. Of equally weak `columns`, the first goes first."""
        labels, keys, features = self.labels.take(rows), self._keys, self._places[columns]
        if labels.people < 2 or labels.constant or not len(columns):
            return [columns[:0] for _ in thresholds]
        classify, y = labels.outcome.log_loss, np.zeros(len(rows))
        y[rows] = labels.y if classify else z_scores(labels.y)
        splits = draw_splits(labels.subjects, self.simulations, rng)
        splits = splits._replace(rows=np.flatnonzero(rows)[splits.rows])
        if self.engine == "pyimpetus":
            from bloodsig.models.selectors.pyimpetus import find_blankets  # slow to import

            found = find_blankets(self.x[:, columns], y, classify, splits, thresholds, rng)
            return [columns[blanket] for blanket in found]
        p_values = kernel.grow(keys, features, y, classify, *splits, max(thresholds))
        passed = np.flatnonzero(p_values < max(thresholds))
        weakest_first = passed[np.argsort(-p_values[passed], kind="stable")]
        chosen = []
        for threshold in thresholds:
            grown = weakest_first[p_values[weakest_first] < threshold]
            if len(grown) > 1:
                grown = grown[kernel.shrink(keys, features[grown], y, classify, *splits, threshold, rng)]
            chosen.append(columns[np.sort(grown)])
        return chosen


def sorted_keys(x: np.ndarray, columns: np.ndarray) -> np.ndarray:
    keys = kernel.sort_keys(np.ascontiguousarray(x, np.float32), columns)
    keys.sort(axis=1)
    return keys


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
    screened = screen(x, labels.y, subsets, keep, least)
    search = Search(x, np.flatnonzero(np.bincount(np.concatenate(screened))), labels, simulations, engine)
    fold_blankets = [
        search.blankets(*subset, THRESHOLDS, rng) for subset in zip(subsets, screened, strict=True)
    ]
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


def draw_splits(subjects: np.ndarray, simulations: int, rng: np.random.Generator) -> BlanketSplits:
    _, person, samples = numbered(subjects)
    turn = rng.random((simulations, len(samples))).argsort(axis=1).take(person, axis=1)
    sizes = (turn < math.ceil(TEST_SHARE * len(samples))).sum(axis=1)
    shuffles = np.zeros(turn.shape, np.int64)
    for shuffle, size in zip(shuffles, sizes.tolist(), strict=True):
        shuffle[:size] = rng.permutation(size)
    return BlanketSplits(turn.argsort(axis=1, kind="stable"), sizes, shuffles)
