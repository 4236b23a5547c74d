"""The outcome of some samples, with the people and cohorts that they come from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from bloodsig.outcomes.base import Outcome
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.continuous import NUMBER


@dataclass(frozen=True)
class Labels:
    y: np.ndarray
    outcome: Outcome
    subjects: np.ndarray  # integer codes; samples with one code are never parted
    strata: np.ndarray | None = None  # integer codes
    cohorts: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # integer codes; by default all 0

    def __post_init__(self) -> None:
        if not len(self.cohorts):
            object.__setattr__(self, "cohorts", np.zeros(len(self.y), int))

    @classmethod
    def of(cls, design: pd.DataFrame, outcome: Outcome, sort: bool = False) -> Self:
        """With `sort`, the codes do not depend on the order of the rows."""
        subjects = pd.factorize(design.get("group", design["subject"]), sort=sort)[0]
        strata = pd.factorize(design["stratum"], sort=sort)[0] if "stratum" in design else None
        cohorts = pd.factorize(np.broadcast_to(design.get("cohort", ""), len(design)))[0]
        return cls(outcome.values(design), outcome, subjects, strata, cohorts)

    def take(self, rows: np.ndarray) -> Self:
        strata = None if self.strata is None else self.strata[rows]
        return type(self)(self.y[rows], self.outcome, self.subjects[rows], strata, self.cohorts[rows])

    def reordered(self, order: np.ndarray) -> Self:
        """With outcomes moved between people. A stratum goes with its outcome, to keep folds balanced."""
        return replace(self.take(order), subjects=self.subjects)

    @cached_property
    def people(self) -> int:
        return len(set(self.subjects.tolist()))

    @property
    def effective_people(self) -> float:
        """Kish's effective size: fewer than `people` if some have more samples than others."""
        sizes = np.unique(self.subjects, return_counts=True)[1]
        return float(sizes.sum() ** 2 / (sizes**2).sum())

    @property
    def constant(self) -> bool:
        response = self.outcome.response(self.y)
        return bool((response == response[0]).all())

    @property
    def is_one_number(self) -> bool:
        """For each sample. A time with its event is two."""
        return self.y.ndim == 1

    def by_cohort(self) -> dict[int, np.ndarray]:
        """Each cohort's rows, as a mask."""
        return {code: self.cohorts == code for code in np.flatnonzero(np.bincount(self.cohorts)).tolist()}

    def per_person(self) -> np.ndarray:
        """`y` with one row for each person, or one for each class that they were in."""
        classes = self.outcome.class_codes(self.y)
        keys = self.subjects if classes is None else self.subjects * (classes.max(initial=0) + 1) + classes
        return self.y[np.unique(keys, return_index=True)[1]]

    def response(self) -> np.ndarray:
        """The outcome's `response`, less its cohort's average."""
        values = np.empty((len(self.y), *self.outcome.score_shape))
        for rows in self.by_cohort().values():
            response = self.outcome.response(self.y[rows])
            values[rows] = response - response.mean(axis=0)
        return values

    def each_score(self) -> dict[str, Self]:
        """For what needs one score: these labels, under no name; or each class against the rest, by name.

        Of two classes, only the second is given, since the first would say the same.
        """
        if not (names := self.outcome.score_names):
            return {"": self}
        return {name: self.one_class(code) for code, name in enumerate(names) if code or names[2:]}

    def one_class(self, code: int) -> Self:
        """With that class as the cases, and the rest as the controls."""
        return replace(self, y=(self.y == code) * 1.0, outcome=TWO_CLASSES)

    def as_numbers(self, values: np.ndarray) -> Self:
        return replace(self, y=values, outcome=NUMBER)

    def for_selectors(self) -> Self:
        as_it_is = self.is_one_number and len(self.by_cohort()) == 1
        return self if as_it_is else self.as_numbers(self.response())


def stacked_by_class(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table of those for `each_score`. If they are by class, the column `class` comes last."""
    named = (table.assign(**{"class": name}) if name else table for name, table in tables.items())
    return pd.concat(named, ignore_index=True)
