"""Stability selection, with a cut-off set by permuted decoys (after Stabl; Hedou et al. 2024)."""

from itertools import chain

import numpy as np
from numba import njit

from bloodsig.selection.lasso import entrants
from bloodsig.selection.resampling import Labels, draw_many_folds, swap_people
from bloodsig.selection.result import Selection
from bloodsig.selection.screen import screen_blocks, spans

SUBSAMPLES = 100
PATH_LENGTH = 20
RIDGE = 40  # divided by the people; it lets correlated features enter together, so they split fewer votes
MIN_SHARE_OF_TOP = 0.25
MAX_PANEL = 30
MAX_SCREENED = 500  # so short a path rarely reaches further down the screen
_DECOY_ORDERS = 256


def frequencies(
    x: np.ndarray, labels: Labels, rng: np.random.Generator, subsamples: int, keep: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """How often each feature, and each feature's decoy, enters the elastic-net path on half of the people."""
    p, people = x.shape[1], labels.people
    if labels.constant or people < 2:
        return np.zeros(p), np.zeros(p)
    halves = draw_many_folds(labels, 2, (subsamples + 1) // 2, rng) == 0
    x = np.ascontiguousarray(x, np.float32)
    orders = np.ascontiguousarray(swap_people(labels.subjects, rng, _DECOY_ORDERS).T)
    if keep is None:
        screened = [np.arange(2 * p)] * 2 * len(halves)
    else:
        blocks = chain(
            (x[:, span] for span in spans(p)), (_decoys(x, orders, np.r_[span]) for span in spans(p))
        )
        screened = screen_blocks(blocks, labels.y, halves, min(keep, MAX_SCREENED), and_rest=True)
    needed = np.flatnonzero(np.bincount(np.concatenate(screened), minlength=2 * p))
    real, decoys = needed[needed < p], needed[needed >= p] - p
    by_feature = np.ascontiguousarray(np.vstack([x.take(real, axis=1).T, _decoys(x, orders, decoys).T]))
    place, counts = np.zeros(2 * p, np.int64), np.zeros(2 * p)
    place[needed] = np.arange(len(needed))
    size = int(np.clip(min(people / 2, np.sqrt(1.6 * p)), 1, PATH_LENGTH))
    for half, columns in zip(np.vstack([halves, ~halves])[:subsamples], screened, strict=False):
        if len(columns):
            counts[columns] += entrants(
                by_feature, place[columns], np.flatnonzero(half), labels.y, size, RIDGE / people
            )
    return counts[:p] / subsamples, counts[p:] / subsamples


@njit(cache=True, nogil=True)
def _decoys(x: np.ndarray, orders: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """These columns with their rows permuted. The columns take turns at the permutations in `orders`."""
    decoys = np.empty((len(x), len(columns)), np.float32)
    for i in range(len(x)):
        for j, column in enumerate(columns):
            decoys[i, j] = x[orders[i, column % _DECOY_ORDERS], column]
    return decoys


def cut_off(real: np.ndarray, decoys: np.ndarray) -> Selection:
    """Keep the features above the frequency that minimises (1 + decoys kept) / features kept.

    The lowest frequency considered is relative, because in a small cohort even true genes seldom repeat.
    """
    levels = np.unique(real[(real > 0) & (real >= MIN_SHARE_OF_TOP * real.max())])[::-1]
    levels = levels[: max(1, sum((real >= level).sum() <= MAX_PANEL for level in levels))]
    if not len(levels):
        return Selection(np.empty(0, np.int64))
    false_share = [(1 + (decoys >= level).sum()) / (real >= level).sum() for level in levels]
    best = int(np.argmin(false_share))  # of equals, the strictest
    statistics = {"cutoff": float(levels[best]), "false_discovery": min(1.0, float(false_share[best]))}
    return Selection(np.flatnonzero(real >= levels[best]), statistics)


def stability(
    x: np.ndarray, labels: Labels, rng: np.random.Generator, *, keep: int | None = 2000
) -> Selection:
    return cut_off(*frequencies(x, labels, rng, SUBSAMPLES, keep))
