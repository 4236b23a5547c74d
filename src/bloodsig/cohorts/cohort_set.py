"""Several cohorts together: who is who across them, and which come from one table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.duplicates import PAIR, Identities, join_linked


class _Matches:
    """The samples that a cohort shares with each that it has been matched with, in whatever `CohortSet`."""

    def __init__(self, _cohort: Cohort) -> None:
        self.by_cohort: dict[_Matches, list[tuple[str, str, str]]] = {}


class CohortSet:
    def __init__(self, cohorts: Sequence[Cohort]) -> None:
        self._by_name = {cohort.name: cohort for cohort in cohorts}
        self._identities: dict[str, Identities] = {}

    def __iter__(self) -> Iterator[Cohort]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Cohort:
        return self._by_name[name]

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    def shared(self, a: Cohort, b: Cohort) -> list[tuple[str, str, str]]:
        """The samples of one person in both: that of `a`, that of `b`, and the reason to think so."""
        known, other = a.derive(_Matches).by_cohort, b.derive(_Matches)
        if other not in known:
            known[other] = self._identities_of(a).shared_with(self._identities_of(b))
        return list(known[other])

    def _identities_of(self, cohort: Cohort) -> Identities:
        if cohort.name not in self._identities or self._identities[cohort.name].cohort is not cohort:
            self._identities[cohort.name] = Identities(cohort)
        return self._identities[cohort.name]

    def people(self, together: str = "subject") -> dict[str, dict[str, int]]:
        """Cohort -> sample -> a number, from 1, that all of one person's samples have in every cohort.

        With `together` "group", samples that must share a fold have one number too.
        """
        people = {
            (c.name, sample): (c.name, person)
            for c in self
            for sample, person in c.design.get(together, c.design["subject"]).to_dict().items()
        }
        row = {sample: at for at, sample in enumerate(people)}
        pairs = [
            (row[a.name, sample_a], row[b.name, sample_b])
            for a, b in combinations(self, 2)
            for sample_a, sample_b, _ in self.shared(a, b)
        ]
        joined = join_linked(pd.Series(list(people.values())), pd.DataFrame(pairs, columns=PAIR))
        numbers: dict[str, dict[str, int]] = {name: {} for name in self.names}
        for (name, sample), code in zip(people, pd.factorize(joined)[0].tolist(), strict=True):
            numbers[name][sample] = code + 1
        return numbers

    def also_here(self, other: Cohort) -> pd.DataFrame:
        """The subjects of another cohort who are in one of these: subject, cohort and reason."""
        subjects = other.design["subject"]
        rows = [
            (cohort.name, reason, subjects[sample])
            for cohort in self
            for sample, _, reason in self.shared(other, cohort)
        ]
        return pd.DataFrame(rows, columns=["cohort", "reason", "subject"], dtype=str)

    def each_person_once(self) -> "CohortSet":
        """A person who is in several cohorts stays in the first."""
        if len(self) == 1:
            return self
        seen: set[int] = set()
        kept = []
        for name, numbers in self.people().items():
            kept.append(keep_samples(self[name], pd.Series({s: n not in seen for s, n in numbers.items()})))
            seen.update(numbers.values())
        return CohortSet(kept)


def same_source(a: Cohort, b: Cohort) -> bool:
    """Whether they were read from one expression table, under whatever name."""
    return bool(a.info.source) and a.info.source == b.info.source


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
