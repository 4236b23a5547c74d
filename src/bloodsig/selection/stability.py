"""Stability selection, with a cut-off set by permuted decoys (after Stabl; Hedou et al. 2024)."""

import numpy as np

from bloodsig.selection.lasso import entrants
from bloodsig.selection.resampling import Labels, draw_folds, swap_people
from bloodsig.selection.result import Selection
from bloodsig.selection.screen import strengths, strongest

SUBSAMPLES = 100
PATH_LENGTH = 20
MIN_FREQUENCY = 0.3
_DECOY_ORDERS = 256


def frequencies(
    x: np.ndarray, labels: Labels, rng: np.random.Generator, subsamples: int, keep: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """How often each feature, and each feature's decoy, enters the lasso path on half of the people."""
    p = x.shape[1]
    if labels.constant or labels.people < 2:
        return np.zeros(p), np.zeros(p)
    splits = [draw_folds(labels, 2, rng) for _ in range((subsamples + 1) // 2)]
    halves = np.array([split == half for split in splits for half in (0, 1)])[:subsamples]
    both = _with_decoys(x, labels.subjects, rng)
    if keep is None:
        screened = [np.arange(2 * p)] * subsamples
    else:
        screened = [strongest(scores, keep) for scores in strengths(both, labels.y, halves)]
    size = int(np.clip(min(labels.people / 4, np.sqrt(1.6 * p)), 1, PATH_LENGTH))
    by_feature = np.ascontiguousarray(both.T)
    counts = np.zeros(2 * p)
    for half, columns in zip(halves, screened, strict=True):
        if len(columns):
            counts[columns] += entrants(by_feature, columns, np.flatnonzero(half), labels.y, size)
    return counts[:p] / subsamples, counts[p:] / subsamples


def _with_decoys(x: np.ndarray, subjects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    n, p = x.shape
    both = np.empty((n, 2 * p), np.float32)
    both[:, :p] = x
    orders = swap_people(subjects, rng, min(p, _DECOY_ORDERS))
    edges = np.linspace(0, p, len(orders) + 1).astype(int)
    for order, start, end in zip(orders, edges, edges[1:], strict=False):
        both[:, p + start : p + end] = x[order, start:end]
    return both


def cut_off(real: np.ndarray, decoys: np.ndarray) -> Selection:
    """Keep the features above the frequency that minimises (1 + decoys kept) / features kept."""
    levels = np.unique(real[real >= MIN_FREQUENCY])
    if not len(levels):
        return Selection(np.empty(0, np.int64))
    false_share = [(1 + (decoys >= level).sum()) / (real >= level).sum() for level in levels]
    best = len(levels) - 1 - int(np.argmin(false_share[::-1]))  # of equals, the strictest
    statistics = {"cutoff": float(levels[best]), "false_discovery": min(1.0, float(false_share[best]))}
    return Selection(np.flatnonzero(real >= levels[best]), statistics)


def stability(
    x: np.ndarray, labels: Labels, rng: np.random.Generator, *, keep: int | None = 2000
) -> Selection:
    return cut_off(*frequencies(x, labels, rng, SUBSAMPLES, keep))
