"""A value's association with the outcome, where people may have several samples."""

import numpy as np
import pandas as pd
import scipy

from bloodsig.outcomes.base import Outcome
from bloodsig.outcomes.metrics import ALPHA
from bloodsig.stats.basic import MIN_PEOPLE, Correlation, correlate


def changes_within_people(outcome: pd.Series, people: pd.Series) -> bool:
    return bool((outcome.groupby(people).nunique() > 1).any())


def associate(values: pd.Series, outcome: pd.Series, people: pd.Series, *, ranks: bool) -> Correlation:
    """Each person counts once, by their mean. But where someone's outcome changes, as under treatment, every
    sample counts: the correlation is a sum of each person's own part, and those parts get a t test."""
    values = values.dropna()
    outcome, people = outcome[values.index], people[values.index]
    if not changes_within_people(outcome, people):
        return correlate(values.groupby(people).mean(), outcome.groupby(people).mean(), ranks=ranks)
    count, pairs = people.nunique(), pd.concat([values, outcome], axis=1)
    pairs = pairs.rank() if ranks else pairs
    if count < MIN_PEOPLE or pairs.nunique().min() < 2:
        return Correlation(np.nan, np.nan, np.nan, np.nan, count, np.nan)
    parts = ((pairs - pairs.mean()) / pairs.std(ddof=0)).prod(axis=1).groupby(people).sum() / len(pairs)
    r = float(np.clip(parts.sum(), -1, 1))
    # A few people can agree by luck, so the variance is at least a quarter of that of unrelated samples.
    variance = max(count * parts.var(), 1 / (4 * len(pairs)))
    margin = scipy.special.stdtrit(count - 1, 1 - ALPHA / 2) * np.sqrt(variance)
    p_value = 2 * scipy.special.stdtr(count - 1, -abs(r) / np.sqrt(variance))
    of_z = variance / max(1 - r**2, 1e-3) ** 2
    return Correlation(r, max(-1, r - margin), min(1, r + margin), p_value, count, of_z)


def rank_correlation(
    values: pd.Series, response: pd.Series, people: pd.Series, outcome: Outcome
) -> Correlation:
    """Spearman's; or, where the outcome's response cannot be ranked, that of the values' ranks with it."""
    if outcome.response_can_be_ranked:
        return associate(values, response, people, ranks=True)
    return associate(values.rank(), response, people, ranks=False)


def mann_whitney(values: pd.Series, outcome: pd.Series, people: pd.Series) -> float:
    """The p-value for an outcome of 0 and 1."""
    if changes_within_people(outcome, people):
        return associate(values, outcome, people, ranks=True).p_value
    values, outcome = values.groupby(people).mean(), outcome.groupby(people).mean()
    if outcome.nunique() < 2 or values.nunique() < 2:
        return np.nan
    return float(scipy.stats.mannwhitneyu(values[outcome == 1], values[outcome == 0]).pvalue)
