"""Who is scored in another cohort, and from samples to people."""

from dataclasses import replace

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet, keep_samples
from bloodsig.results.result_tables import ResultTables
from bloodsig.stats.basic import MIN_PEOPLE


def new_people(cohort: Cohort, discovery: CohortSet, results: ResultTables) -> Cohort:
    """Without every sample of anyone who is also in a discovery cohort."""
    matches = discovery.also_here(cohort)
    shared, people = cohort.design["subject"].isin(matches["subject"]), matches["subject"].nunique()
    if people:
        results.say(
            "warning",
            f"Dropped {people} people ({shared.sum()} samples) who are also in "
            f"{' or '.join(matches['cohort'].unique())} ({', '.join(sorted(set(matches['reason'])))}). "
            "If they are other people, give them other ids.",
        )
    counts = {"step": results.step, "people_dropped": people, "samples_dropped": shared.sum()}
    results.add({"shared_people": pd.DataFrame([counts | {"samples_kept": (~shared).sum()}])})
    return keep_samples(cohort, ~shared)


def has_enough(cohort: Cohort, results: ResultTables) -> bool:
    if why := shortage(cohort):
        results.say("not_run", why)
    return not why


def shortage(cohort: Cohort) -> str:
    """Leaving people out can leave too few, or one class only. It is empty if enough are left."""
    scored = keep_samples(cohort, ~is_fallback(cohort))
    if (count := scored.design["subject"].nunique()) < MIN_PEOPLE:
        return f"This needs {MIN_PEOPLE} people outside discovery, and found {count}."
    if len(scored.response().drop_duplicates()) < 2:
        return f"The {count} people who are left in {cohort.name!r} all have one outcome."
    return ""


def everyone(cohort: Cohort) -> Cohort:
    """With the expression of every sample, scored or not, in an order that no label affects."""
    if cohort.unscored is None:
        return cohort
    return replace(cohort, expression=pd.concat([cohort.expression, cohort.unscored]).sort_index())


def is_fallback(cohort: Cohort) -> pd.Series:
    """Which samples have only the 6-month follow-up."""
    return cohort.design.get("fallback", pd.Series(False, cohort.design.index)).astype(bool)
