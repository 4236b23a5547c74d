"""From samples to people: a test counts each person once, however many samples they gave."""

from dataclasses import replace

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.randomness import stream


def keep_samples(cohort: Cohort, keep: pd.Series) -> Cohort:
    if keep.all():
        return cohort
    return replace(
        cohort,
        expression=cohort.expression.loc[keep],
        samples=cohort.samples.loc[keep],
        design=cohort.design.loc[keep],
        unscored=pd.concat([cohort.unscored, cohort.expression.loc[~keep]]),
    )


def everyone(cohort: Cohort) -> Cohort:
    """With the expression of every sample, scored or not, in an order that no label affects."""
    if cohort.unscored is None:
        return cohort
    return replace(cohort, expression=pd.concat([cohort.expression, cohort.unscored]).sort_index())


def is_fallback(cohort: Cohort) -> pd.Series:
    """Which samples have only the 6-month follow-up."""
    return cohort.design.get("fallback", pd.Series(False, cohort.design.index)).astype(bool)


def per_person(values: pd.DataFrame, cohort: Cohort, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Each person's mean of `values`, which has rows for some of the cohort's samples, and their outcome.

    Labels cannot be averaged. Someone whose label changes is counted under the label of one of their
    samples, drawn at random, with the samples that have it.
    """
    design = cohort.design.loc[values.index]
    if cohort.info.outcome.kind != "continuous":
        shuffled = design.sort_index().sample(frac=1, random_state=stream(seed, "label", cohort.name))
        label = shuffled.groupby("subject")["outcome"].first()
        design = design[design["outcome"] == design["subject"].map(label)]
    people = design["subject"]
    return values.loc[design.index].groupby(people).mean(), design["outcome"].groupby(people).mean()
