"""Whose each sample is, which samples must share a fold, and whether a cohort has enough people."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from bloodsig.cohorts.columns import find_column, plain_name
from bloodsig.cohorts.duplicates import PAIR, alike_samples, join_linked, nearest_samples
from bloodsig.cohorts.label_matching import has_label, one_spelling
from bloodsig.cohorts.quality.notes import CohortNotes
from bloodsig.cohorts.samples.columns import recorded_sex
from bloodsig.cohorts.samples.table import SampleTable, numeric_share
from bloodsig.errors import InputError, examples
from bloodsig.outcomes.base import Outcome
from bloodsig.study import CohortSpec

# Names are compared in lower case, without punctuation.
# Written for a blank, or for the person in the row above. As a name, it would join different people.
_NO_ONE = """[-\N{EN DASH}\N{EM DASH}?"'/*^]+|unknown|none|missing|ditto|same|(same |see )?(as )?above"""
_NUMBER = "(id|ids|identifier|no|nr|num|number|code|name)"
_PERSON = re.compile(
    f"(patient|subject|subj|donor|participant|individual|person|volunteer){_NUMBER}?"
    "|ptid|rid|pid|usubjid|(pat|pt|case|indiv)id"
)
_PERHAPS_PERSON = re.compile(
    f"id|uid|eid|iid|mrn|pt|pat|(study|record|unique|anon|child|infant|animal|mouse|proband){_NUMBER}"
)
_TECHNICAL = re.compile("batch|plate|chip|sentrix|slide|array|lane|flowcell|pool|run|site|cent(er|re)|date")
_FEWEST_PEOPLE = 4
_PEOPLE_TO_JUDGE_BY_EXPRESSION = 8
_MOST_VISITS = 6  # on average; larger sets of alike samples are more often batches

# The fewest people in all; and in each class or level, or with an event.
_DISCOVERY_NEEDS = (12, 4)
_OTHER_ROLES_NEED = (4, 2)


def person_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if _PERSON.fullmatch(_plain(name))]


def repeating_person_column(table: pd.DataFrame) -> str | None:
    """A column that by its name may hold people, some of whom have several samples."""
    for pattern, fewest in ((_PERSON, 1), (_PERHAPS_PERSON, _FEWEST_PEOPLE)):
        for name in table:
            if pattern.fullmatch(_plain(name)):
                people = _known(table[name])
                if people.duplicated().any() and people.nunique() >= fewest:
                    return name
    return None


def identifies_people(table: pd.DataFrame, name: str, spec: CohortSpec) -> bool:
    """Whether this column's values could name a sample or a participant, and so stay out of the report."""
    known = _known(table[name])
    if _PERSON.fullmatch(_plain(name)) or _PERHAPS_PERSON.fullmatch(_plain(name)):
        return True
    if spec.subject and name == find_column(table, spec.subject):
        return True
    return known.is_unique or known.nunique() > max(2 * _FEWEST_PEOPLE, len(known) / 4)


def stated_people(table: SampleTable, spec: CohortSpec) -> pd.Series | None:
    """The column that says whose each sample is, if there is one, with "" where it does not."""
    if not spec.subject and (name := repeating_person_column(table.text)):
        raise _ask_for_subject(table.text, name, "")
    filled = (name for name in person_columns(table.text) if len(_known(table.text[name])))
    if not (name := spec.subject or next(filled, None)):
        return None
    # Someone may well be number 88, so only codes that are listed under this column's name apply to it.
    people = (table if isinstance(table.missing, dict) else SampleTable(table.text)).labels(name)
    people = people.mask(people.str.fullmatch(_NO_ONE, case=False), "")
    if len(blank := people.index[people == ""]) and not spec.blank_subject:
        raise InputError(
            f"{people.name} is blank for {len(blank):,} of {len(people):,} samples: {examples(blank)}. "
            "If each is the only sample of its person, add `blank_subject: own_person` to the cohort; to "
            "leave them out, `blank_subject: leave_out`. If they are repeat samples, as below a merged cell, "
            "fill the column in."
        )
    return people


def assign_people(
    table: pd.DataFrame,
    stated: pd.Series | None,
    expression: pd.DataFrame,
    spec: CohortSpec,
    outcome: Outcome,
    notes: CohortNotes,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each sample's `subject` and `group`; and the pairs that are as close as technical replicates.

    Alike samples share a group. Replicates are one person only if no column says who is who.
    """
    subjects = table.index.to_series()
    if stated is not None:
        known = stated[table.index] != ""
        taken = has_label(subjects, stated)  # sample 12 is not thereby subject 12
        subjects = stated[table.index].where(known, subjects.mask(taken, "sample " + subjects))
        if not spec.subject:  # no one repeats here, but they may be in another cohort too
            notes.info.append(f"The study gives no `subject`; people are identified by {stated.name}.")
        if not known.all():
            notes.info.append(f"Samples with no {stated.name}, each its own person: {(~known).sum():,}.")

    batches = one_spelling(table[find_column(table, spec.batch)]) if spec.batch else None
    alike = alike_samples(expression, batches)
    groups = join_linked(subjects, alike)
    if not spec.subject and (
        name := _column_that_expression_follows(table, expression, groups, spec, outcome)
    ):
        raise _ask_for_subject(table, name, ", and samples with the same value are alike in expression")
    apart = alike[differ(alike, subjects)]
    replicates = alike[alike["replicate"]].drop(columns="replicate").reset_index(drop=True)
    if stated is None:
        sex = recorded_sex(table)
        one_person = replicates if sex is None else replicates[~differ(replicates, sex.mask(sex == ""))]
        subjects = join_linked(subjects, one_person)
        which = "Samples as close as technical replicates, which count as one person's and share a fold"
        notes.flag("technical replicate", samples_in(one_person), which)
    which = "Samples that count as different people's, but are so alike that they share a fold"
    notes.flag("alike", samples_in(apart[differ(apart, subjects)]), which)
    return pd.DataFrame({"subject": subjects, "group": groups}), replicates


def differ(pairs: pd.DataFrame, values: pd.Series) -> np.ndarray:
    """For each pair of samples, whether their values are both known and not the same."""
    if pairs.empty:
        return np.zeros(0, bool)
    a, b = (values.loc[pairs[side]].reset_index(drop=True) for side in PAIR)
    return ((a != b) & a.notna() & b.notna()).to_numpy()


def samples_in(pairs: pd.DataFrame) -> Collection[str]:
    return [sample for pair in zip(*(pairs[side].tolist() for side in PAIR), strict=True) for sample in pair]


def _column_that_expression_follows(
    table: pd.DataFrame, expression: pd.DataFrame, groups: pd.Series, spec: CohortSpec, outcome: Outcome
) -> str | None:
    """A column of many small sets, in which most samples are nearest to another of their set."""
    used = {_plain(name) for name in (outcome.column, spec.batch, spec.strata, *spec.covariates) if name}
    shares, nearest = {}, None
    for name in table:
        plain = _plain(name)
        if plain in used or _TECHNICAL.search(plain) or (people := _known(table[name])).is_unique:
            continue
        repeats = people.duplicated(keep=False).reindex(table.index, fill_value=False).to_numpy()
        if repeats.sum() < _PEOPLE_TO_JUDGE_BY_EXPRESSION:
            continue
        if people.nunique() < max(_PEOPLE_TO_JUDGE_BY_EXPRESSION, len(people) / _MOST_VISITS):
            continue
        if people.value_counts().max() > len(people) / 4:  # a category, such as a usual finding
            continue
        if numeric_share(people) == 1 and not re.search(f"{_NUMBER}$", plain):
            continue
        nearest = nearest_samples(expression) if nearest is None else nearest
        values = people.reindex(table.index).to_numpy()
        unlinked = groups.to_numpy() != groups.to_numpy()[nearest]
        shares[name] = ((values == values[nearest]) & unlinked)[repeats].mean()
    return max(shares, key=shares.__getitem__) if shares and max(shares.values()) >= 0.5 else None


def _ask_for_subject(table: pd.DataFrame, name: str, evidence: str) -> InputError:
    people = _known(table[name])
    id_column = next((column for column in table if (table[column] == table.index).all()), "sample")
    return InputError(
        f"Column {name!r} repeats ({examples(people[people.duplicated()].unique())}){evidence}, "
        "so some people seem to have several samples, which would leak between training and testing. "
        f"Add `subject: {name}`; or, if every sample is from another person, `subject: {id_column}`."
    )


def _known(column: pd.Series) -> pd.Series:
    spelled = one_spelling(column)
    return spelled[spelled != ""]


def _plain(name: str) -> str:
    return plain_name(name).removesuffix("ch1")


def check_enough(design: pd.DataFrame, role: str, outcome: Outcome, causes: str) -> None:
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
    for what, which, each in outcome.groups(design, role):
        rows = design[which]
        if (people := rows["subject"].nunique()) < in_each:
            raise InputError(f"Too few {what}: {people} people, and {needs} {in_each} {each}.{causes}")
        if role == "discovery" and rows["group"].nunique() < 2:
            raise InputError(
                f"All the {what} are so alike in expression that they must share a fold, which leaves none "
                "to test on. Check whether one sample was measured several times."
            )
