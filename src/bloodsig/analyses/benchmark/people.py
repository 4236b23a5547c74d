"""Who is who across cohorts, and splits and permutations that keep a person's samples together."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from sklearn.model_selection import train_test_split

from bloodsig.cohorts.cohort import Cohort

# For two cohorts' names, the samples (`sample_a`, `sample_b`) that come from one person.
SharedPeople = Mapping[tuple[str, str], pd.DataFrame]


def link_people(cohorts: Sequence[Cohort], shared: SharedPeople) -> dict[str, dict[str, int]]:
    """Cohort -> sample -> a number, from 1, that all of one person's samples have in every cohort."""
    subjects = {cohort.name: cohort.design["subject"].to_dict() for cohort in cohorts}
    people = DisjointSet((name, subject) for name, own in subjects.items() for subject in own.values())
    for (a, b), pairs in shared.items():
        for sample_a, sample_b in zip(pairs["sample_a"], pairs["sample_b"], strict=True):
            people.merge((a, subjects[a][sample_a]), (b, subjects[b][sample_b]))
    numbers: dict[tuple[str, str], int] = {}
    return {
        name: {
            sample: numbers.setdefault(people[name, subject], len(numbers) + 1)
            for sample, subject in own.items()
        }
        for name, own in subjects.items()
    }


def split_people(
    people: np.ndarray, outcome: np.ndarray, fraction: float, random_state: int
) -> tuple[np.ndarray, np.ndarray]:
    """Training and test rows. With one sample a person, this is scikit-learn's stratified split."""
    members = _members(people)
    ever_case = np.array([outcome[rows].max() for rows in members], int)
    strata = ever_case if np.bincount(ever_case, minlength=2).min() > 1 else None
    train, test = train_test_split(members, test_size=fraction, random_state=random_state, stratify=strata)
    return np.concatenate(train), np.concatenate(test)


def _members(people: np.ndarray) -> list[np.ndarray]:
    """Each person's rows, with people in the order in which they first appear."""
    codes = pd.factorize(people)[0]
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
