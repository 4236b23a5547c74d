"""Whether a cohort has enough people, events and follow-up for its role."""

import pandas as pd

from bloodsig.errors import InputError, examples
from bloodsig.study import OutcomeSpec

# The fewest people in all; and in each class or level, or with an event.
_DISCOVERY_NEEDS = (12, 4)
_OTHER_ROLES_NEED = (4, 2)


def check_enough(design: pd.DataFrame, role: str, outcome: OutcomeSpec, causes: str) -> None:
    """`causes` is added to each refusal: sentences on the samples that were left out or counted as one."""
    in_all, in_each = _DISCOVERY_NEEDS if role == "discovery" else _OTHER_ROLES_NEED
    needs = f"a {role} cohort needs at least"
    if (people := design["subject"].nunique()) < in_all:
        raise InputError(
            f"Too few samples: {len(design)} from {people} people, and {needs} {in_all} people.{causes}"
        )
    if design["outcome"].nunique() < 2:
        raise InputError(
            f"The outcome {outcome.column!r} is constant: all {len(design):,} samples have the same "
            f"value.{causes}"
        )
    for what, rows, each in _classes(design, role, outcome):
        if (people := rows["subject"].nunique()) < in_each:
            raise InputError(f"Too few {what}: {people} people, and {needs} {in_each}{each}.{causes}")
        if role == "discovery" and rows["group"].nunique() < 2:
            raise InputError(
                f"All the {what} are so alike in expression that they must share a fold, which leaves none "
                "to test on. Check whether one sample was measured several times."
            )


def _classes(design: pd.DataFrame, role: str, outcome: OutcomeSpec) -> list[tuple[str, pd.DataFrame, str]]:
    """The sets of samples that each need some people: what they are, their rows, and how to say "each"."""
    if outcome.kind == "survival":
        return [(f"events in {outcome.event}", design[design["event"] == 1], " with an event")]
    if outcome.kind == "binary":
        ranks, each = {1: outcome.case, 0: outcome.control}, " in each class"
    else:  # replication tests a trend, which a small level does not upset
        levels = outcome.order if role != "replication" else []
        ranks, each = {rank: [label] for rank, label in enumerate(levels)}, " at each level"
    return [
        (f"samples with {outcome.column} {examples(labels)}", rows, each)
        for rank, labels in ranks.items()
        if len(rows := design[design["outcome"] == rank]) or role == "discovery" or outcome.kind == "binary"
    ]


def with_horizon(outcome: OutcomeSpec, design: pd.DataFrame, role: str) -> OutcomeSpec:
    """For the time to an event: the study's horizon if the follow-up covers it, or else the median time."""
    if outcome.kind != "survival":
        return outcome
    time = design["outcome"]
    median = float(time.median() or time[time > 0].median())
    first = time[design["event"] == 1].min()
    if outcome.horizon is None:
        if role == "discovery" and median < first:
            raise InputError(
                f"No one has the event by the median of {outcome.column!r}, {median:g}, so every risk by "
                f"then would be 0. Give the outcome a `horizon` between {first:g} and {time.max():g}."
            )
        return outcome.model_copy(update={"horizon": median})
    advice = f"Give it in the unit of {outcome.column!r}, whose median is {median:g}."
    if role != "replication" and outcome.horizon > time.max():
        if role == "validation":
            advice += " To score only Harrell's C here, give this cohort its own `outcome` with no `horizon`."
        raise InputError(
            f"The `horizon`, {outcome.horizon:g}, is past the end of follow-up, at {time.max():g}. {advice}"
        )
    if role != "replication" and outcome.horizon < first:
        raise InputError(
            f"The `horizon`, {outcome.horizon:g}, is before the first event, at {first:g}. {advice}"
        )
    return outcome
