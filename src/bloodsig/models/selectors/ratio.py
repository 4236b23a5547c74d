"""The mean of the up genes minus the mean of the down genes, in log2, which needs no reference gene."""

import numpy as np

from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.moderated import ModeratedEffects
from bloodsig.models.selectors.ranked import pool_size
from bloodsig.models.selectors.result import NOTHING, Selection
from bloodsig.models.selectors.screen import largest
from bloodsig.study import Discovery


def select(candidates: Candidates, rng: np.random.Generator, settings: Discovery) -> Selection:
    size = settings.max_features or candidates.labels.outcome.panel_size
    return ratio(candidates.effects, size, stop_early=settings.max_features is None)


def ratio(effects: ModeratedEffects, size: int, stop_early: bool = False) -> Selection:
    """Start from the best pair, and add the gene that most raises the score's difference over its SD."""
    (pooled,), measured = effects.values, effects.measured
    if len(measured) < 2 or not pooled.any():
        return NOTHING
    # If every gene moves the same way, the one that moves least is the other side.
    rising = int(np.clip((pooled[measured] > 0).sum(), 1, len(measured) - 1))
    up = measured[largest(pooled[measured], min(rising, pool_size(size) // 2))]
    others = np.setdiff1d(measured, up, assume_unique=True)
    down = others[largest(-pooled[others], min(len(measured) - rising, pool_size(size) // 2))]
    pool, signs = np.r_[up, down], np.r_[np.ones(len(up)), -np.ones(len(down))]
    signed_sds = signs * effects.sds(pool)
    differences = pooled[pool] * signed_sds
    covariances = effects.correlations(pool) * np.outer(signed_sds, signed_sds)
    chosen, distance = _best_pair(differences, covariances, len(up))
    sides = np.array([signs > 0, signs < 0], float)
    while len(chosen) < min(size, len(pool)):
        distances = _with_one_more(differences, covariances, sides, chosen).round(6)
        distances[chosen] = -np.inf
        if stop_early and distances.max() <= distance:
            break
        chosen.append(int(distances.argmax()))
        distance = distances.max()
    return Selection.of_ratio(pool[chosen], signs[chosen])


def _best_pair(differences: np.ndarray, covariances: np.ndarray, ups: int) -> tuple[list[int], float]:
    variances = np.diag(covariances)
    spread = np.sqrt(variances[:ups, None] + variances[ups:] + 2 * covariances[:ups, ups:])
    distances = ((differences[:ups, None] + differences[ups:]) / spread).round(6)
    up, down = divmod(int(distances.argmax()), distances.shape[1])
    return [up, ups + down], distances.max()


def _with_one_more(
    differences: np.ndarray, covariances: np.ndarray, sides: np.ndarray, chosen: list[int]
) -> np.ndarray:
    """For each gene, the distance of the panel that has it too. `sides` is 2 by genes, of 0 or 1."""
    members = sides[:, chosen]
    side_weights = 1 / (members.sum(axis=1)[:, None] + sides)
    weights, new_weight = members.T @ side_weights, (sides * side_weights).sum(axis=0)
    with_chosen = covariances[chosen]
    variances = (weights * (with_chosen[:, chosen] @ weights + 2 * new_weight * with_chosen)).sum(axis=0)
    variances += new_weight**2 * np.diag(covariances)
    return (differences[chosen] @ weights + new_weight * differences) / np.sqrt(variances)
