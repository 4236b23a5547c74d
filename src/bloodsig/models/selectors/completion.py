"""Completing a panel with the genes that show only once the rest of it is accounted for."""

import numpy as np
from scipy.special import betaincc, ndtri

from bloodsig.models.selectors.partial import Given
from bloodsig.outcomes.labels import Labels

LEVEL = 0.05  # for all features together


def complete(x: np.ndarray, labels: Labels, panel: np.ndarray, most: int, min_variance: float) -> np.ndarray:
    """Add the feature with the largest partial correlation, while it passes a Bonferroni test.

    It must pass with the residuals' normal scores too. Otherwise one odd outcome, in a sample where
    some gene is odd as well, would be enough. The degrees of freedom count people, not samples.
    """
    chosen, people = panel.tolist(), labels.effective_people
    while len(chosen) < min(most, people - 2):
        given = Given(x, chosen)
        residual = given.residual(labels.y)
        gains = given.squared_correlations([residual, _normal_scores(residual)], min_variance).min(axis=0)
        p_value = betaincc(0.5, (people - len(chosen) - 2) / 2, min(1, gains.max()))
        if p_value * x.shape[1] > LEVEL:
            break
        chosen.append(int(gains.argmax()))
    return np.array(chosen, np.int64)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Ranked here, because `rankdata` would have every shard import scipy.stats."""
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = ties.cumsum() - (ties - 1) / 2
    return ndtri(ranks[place] / (len(values) + 1))
