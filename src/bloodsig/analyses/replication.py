"""Replication: does each gene, and the composite, move with another cohort's label in the expected way?"""

import numpy as np
import pandas as pd
from scipy import stats

from bloodsig.analyses.people import is_fallback, per_person
from bloodsig.analyses.statistics import adjust, correlate
from bloodsig.analyses.terms import Terms, agreement
from bloodsig.cohorts.cohort import Cohort
from bloodsig.outcomes.metrics import ALPHA
from bloodsig.study import OutcomeSpec


def orientation(predicted: OutcomeSpec, label: OutcomeSpec) -> int:
    """1 if a higher prediction should go with a higher label, and -1 if with a lower one.

    A higher predicted MMSE change is better, and a later label in CTL, MCI, AD is worse. Only a validation
    cohort may leave the direction unstated, and its outcome is the one predicted.
    """
    return -1 if {predicted.direction, label.direction} == {"better", "worse"} else 1


def replicate_terms(terms: Terms, sign: int, cohort: Cohort, seed: int) -> dict[str, pd.DataFrame]:
    """`sign` is the label's `orientation`."""
    values = terms.values[~is_fallback(cohort)]
    people, outcome = per_person(values, cohort, seed)
    groups = _groups(cohort.info.outcome)
    rows = []
    for term in people:
        rho = correlate(people[term], outcome, ranks=True)
        h, p = _kruskal(people[term], outcome) if groups else (np.nan, np.nan)
        rows.append((*rho, h, p))
    columns = ["rho", "low", "high", "p_value", "people", "kruskal_h", "kruskal_p"]
    table = terms.about.join(pd.DataFrame(rows, people.columns, columns))
    table["n"] = values.count()
    for raw, adjusted in (("p_value", "p_adjusted"), ("kruskal_p", "kruskal_p_adjusted")):
        table[adjusted] = table.groupby("kind")[raw].transform(adjust)
    table["expected_sign"] = (sign * terms.signs).astype(int)
    table["direction"] = agreement(table["rho"], table["expected_sign"])
    table["replicated"] = (table["direction"] == "agrees") & (table["p_adjusted"] < ALPHA)

    label = cohort.design["outcome"]
    long = terms.long(values, "sample")
    long["outcome"] = long["sample"].map(label)
    long["group"] = [groups.get(rank, "") for rank in long["outcome"]]
    tables = {"replication": table, "replication_values": long}
    if groups:
        tables["replication_groups"] = _group_means(terms, people, outcome, groups)
    return tables


def _groups(outcome: OutcomeSpec) -> dict[int, str]:
    names = [" or ".join(outcome.control), " or ".join(outcome.case)] if outcome.case else outcome.order
    return dict(enumerate(names))


def _kruskal(values: pd.Series, outcome: pd.Series) -> tuple[float, float]:
    groups = [group for _, group in values.dropna().groupby(outcome)]
    if len(groups) < 2 or values.nunique() < 2:
        return np.nan, np.nan
    h, p = stats.kruskal(*groups)
    return float(h), float(p)


def _group_means(
    terms: Terms, people: pd.DataFrame, outcome: pd.Series, groups: dict[int, str]
) -> pd.DataFrame:
    parts = []
    for rank, group in people.groupby(outcome):
        summary = {"people": group.count(), "mean": group.mean(), "sd": group.std(), "median": group.median()}
        parts.append(terms.names.assign(group=groups[int(rank)], rank=int(rank), **summary))
    return pd.concat(parts).sort_index(kind="stable")
