"""Genes with large moderated effects that complement each other. They are summed, with no fitted weights."""

import numpy as np

from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.moderated import ModeratedEffects
from bloodsig.models.selectors.result import NOTHING, Selection
from bloodsig.study import Discovery

LEAST_POOL, POOL_PER_GENE = 100, 10


def select(candidates: Candidates, rng: np.random.Generator, settings: Discovery) -> Selection:
    size = settings.max_features or candidates.labels.outcome.panel_size
    return ranked(candidates.effects, size, stop_early=settings.max_features is None)


def pool_size(size: int) -> int:
    """Among how many of the strongest genes a panel is sought."""
    return max(LEAST_POOL, POOL_PER_GENE * size)


def ranked(effects: ModeratedEffects, size: int, stop_early: bool = False) -> Selection:
    """Add the gene that most raises the distance: the summed effect over the SD of the sum.

    With several contrasts, it is the gene that most lowers the sum of exp(-distance), so the hardest contrast
    gets the genes; their weights are then left to the model. `stop_early` ends the panel where the best
    gene is not expected to help in new people.
    """
    pool = effects.strongest(pool_size(size))
    if not len(pool):
        return NOTHING
    values, correlations = effects.values[:, pool], effects.correlations(pool)
    one_score = len(values) == 1
    weights = np.sign(values) if one_score else values  # a gene for one contrast must not dilute another
    # For each contrast: the panel's summed effect, that sum's variance, and its covariance with each gene.
    total, variance, shared = np.zeros((len(values), 1)), np.zeros((len(values), 1)), np.zeros(values.shape)
    chosen: list[int] = []
    expected, least = weights * effects.expected(pool) if stop_early else None, np.inf
    while len(chosen) < min(size, len(pool)):
        totals, variances = total + weights * values, variance + weights * (2 * shared + weights)
        losses = _losses(totals, variances)
        losses[chosen] = np.inf
        best = int(losses.argmin())
        total, variance = totals[:, [best]], variances[:, [best]]
        if expected is not None:
            loss = _losses(expected[:, [*chosen, best]].sum(axis=1, keepdims=True), variance)[0]
            if loss >= least:
                break
            least = loss
        chosen.append(best)
        shared += weights[:, [best]] * correlations[best]
    genes = pool[chosen]
    return Selection.in_order(genes, weights[0, chosen] / effects.sds(genes) if one_score else None)


def _losses(totals: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Of panels, given each contrast's summed effect and the variance of the sum."""
    return np.logaddexp.reduce(-totals / np.sqrt(variances + 1e-300), axis=0).round(6)
