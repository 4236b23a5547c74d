"""People who are in two cohorts under other ids, with their arrays normalised apart."""

import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort, shared_people

from bloodsig.cohorts.cohort_set import CohortSet


@pytest.fixture(scope="module")
def injuries(shared):
    """burn has 21 patients and trauma 23. The other 37 samples of each are the same controls."""
    burn, trauma = (
        pd.read_table(shared / f"cohorts/{name}_expr.tsv.gz", index_col=0).T for name in ("burn", "trauma")
    )
    a, b = ((table - table.mean()).to_numpy() for table in (burn[21:], trauma[23:][burn.columns]))
    partner = np.corrcoef(a, b)[:37, 37:].argmax(axis=1)
    assert len(set(partner)) == 37
    return burn, trauma.iloc[np.r_[:23, 23 + partner]]


def matches(injuries, in_burn, in_trauma):
    """The pairs found, as numbers of controls, with only these controls in each cohort."""
    cohorts, numbers = [], {}
    for name, table, controls in zip("ab", injuries, (in_burn, in_trauma), strict=True):
        kept = np.r_[37 - len(table) : 0, controls].astype(int)  # patients have negative numbers
        values = table.to_numpy()[kept + len(table) - 37]
        cohorts.append(make_cohort(values, kept < 0, name, features=table.columns))
        numbers |= dict(zip(cohorts[-1].design.index, kept, strict=True))
    return sorted((numbers[a], numbers[b]) for a, b, _ in shared_people(*cohorts).to_numpy())


def test_all_the_shared_controls_are_found_and_no_patient(injuries):
    assert matches(injuries, range(37), range(37)) == [(n, n) for n in range(37)]


def test_one_shared_person_is_mostly_found_and_takes_no_one_else_along(injuries):
    found = []
    for person in range(0, 37, 4):
        rest = np.delete(np.arange(37), person)
        found.append(matches(injuries, [person, *rest[::2]], [person, *rest[1::2]]))
        assert found[-1] in ([], [(person, person)])
    assert sum(map(len, found)) >= 7


def test_alike_controls_are_not_one_person(injuries):
    assert matches(injuries, range(0, 37, 2), range(1, 37, 2)) == []


@pytest.mark.parametrize("copies", [0, 1, 10])
def test_mutual_matches_of_unrelated_people_stay_apart(copies):
    rng = np.random.default_rng(copies)
    x = (
        rng.normal(8, 2, 500)
        + rng.normal(size=(80, 3)) @ rng.normal(size=(3, 500))
        + rng.normal(size=(80, 500))
    )
    a, b = x[:40], x[40:].copy()
    b[:copies] = a[:copies] + rng.normal(0, 0.3, (copies, 500))
    pairs = shared_people(make_cohort(a, np.arange(40), "a"), make_cohort(b, np.arange(40), "b"))
    assert pairs.iloc[:, :2].to_numpy().tolist() == [[f"a{n:04}", f"b{n:04}"] for n in range(copies)]


def test_a_match_is_not_remembered_for_another_cohort_of_the_same_name():
    x, y = np.random.default_rng(0).normal(8, 1, (3, 20, 200)), np.arange(20) % 2
    a, strangers = make_cohort(x[0], y, "a"), make_cohort(x[1], y, "b")
    with_a_copy = make_cohort(np.r_[x[0, :1], x[2, 1:]], y, "b")
    for b, number in ((strangers, 21), (with_a_copy, 1), (strangers, 21)):
        assert CohortSet([a, b]).people()["b"]["b0000"] == number


def test_a_person_is_followed_through_a_chain_of_cohorts():
    x = np.random.default_rng(0).normal(8, 1, (3, 20, 200))
    x[2, 5] = x[1, 3]
    subjects = [[f"{name}{at}" for at in range(20)] for name in "pqr"]
    subjects[1][3] = "p7"
    people = CohortSet(
        [
            make_cohort(values, np.arange(20) % 2, name, design={"subject": ids})
            for values, name, ids in zip(x, "abc", subjects, strict=True)
        ]
    ).people()
    assert people["a"]["a0007"] == people["b"]["b0003"] == people["c"]["c0005"] == 8
    assert people["c"]["c0019"] == 58
