"""A value's association with the outcome, where people may have several samples."""

import numpy as np
import pandas as pd
from scipy import stats

from bloodsig.analyses.statistics import MIN_PEOPLE, Correlation, correlate, fisher_z
from bloodsig.outcomes.metrics import ALPHA, PEARSON, SPEARMAN


def changes_within_people(outcome: pd.Series, people: pd.Series) -> bool:
    return bool((outcome.groupby(people).nunique() > 1).any())


def associate(values: pd.Series, outcome: pd.Series, people: pd.Series, *, ranks: bool) -> Correlation:
    """Each person counts once, by their mean. But where someone's outcome changes, as under treatment, every
    sample counts, and the error comes from leaving out one person at a time."""
    values = values.dropna()
    outcome, people = outcome[values.index], people[values.index]
    if not changes_within_people(outcome, people):
        return correlate(values.groupby(people).mean(), outcome.groupby(people).mean(), ranks=ranks)
    person, count = pd.factorize(people)[0], people.nunique()
    weights = (person != np.arange(-1, count)[:, None]).astype(float)
    r = (SPEARMAN if ranks else PEARSON).weighted(outcome.to_numpy(), values.to_numpy(), weights)
    if count < MIN_PEOPLE or np.isnan(r).any():
        return Correlation(np.nan, np.nan, np.nan, np.nan, count, np.nan)
    z, without_one = fisher_z(r[0]), fisher_z(r[1:])
    # A few people can agree by luck, so the variance is at least half that of as many unrelated samples.
    variance = max((count - 1) * without_one.var(), 1 / (len(values) - 3) / 2)
    margin = stats.t.isf(ALPHA / 2, count - 1) * np.sqrt(variance)
    p_value = 2 * stats.t.sf(abs(z) / np.sqrt(variance), count - 1)
    return Correlation(r[0], np.tanh(z - margin), np.tanh(z + margin), p_value, count, variance)


def mann_whitney(values: pd.Series, outcome: pd.Series, people: pd.Series) -> float:
    """The p-value for an outcome of 0 and 1."""
    if changes_within_people(outcome, people):
        return associate(values, outcome, people, ranks=True).p_value
    values, outcome = values.groupby(people).mean(), outcome.groupby(people).mean()
    if outcome.nunique() < 2 or values.nunique() < 2:
        return np.nan
    return float(stats.mannwhitneyu(values[outcome == 1], values[outcome == 0]).pvalue)
