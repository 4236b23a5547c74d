"""Which samples a study keeps, and why it leaves out each of the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import scipy

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.columns import find_column
from bloodsig.cohorts.label_matching import count_labels, has_label, one_spelling, shared_labels
from bloodsig.cohorts.numbers import is_missing
from bloodsig.cohorts.quality.notes import CohortNotes
from bloodsig.cohorts.samples.conversions import in_study_terms
from bloodsig.cohorts.samples.people import identifies_people
from bloodsig.cohorts.samples.rows import one_row_each
from bloodsig.cohorts.samples.table import SampleTable
from bloodsig.errors import InputError, examples
from bloodsig.outcomes.base import Outcome
from bloodsig.study import CohortSpec

NO_EXPRESSION = "not in the expression table"
NO_ROW = "not in the sample table"
NO_VALUES = "every expression value is missing"

_LOPSIDED_P = 0.01


class SampleFilter:
    """Starts with the samples that pass `where` and `where_not`. The first reason to leave one out stands.

    The report prints the reasons, so none may name a sample or a participant.
    """

    def __init__(self, raw: RawCohort, spec: CohortSpec, outcome: Outcome) -> None:
        self.spec, self._measured = spec, raw.expression.index
        rows = in_study_terms(raw.samples if raw.sample_rows is None else raw.sample_rows, spec)
        if "sample" not in map(str.casefold, rows):
            rows = rows.assign(sample=rows.index)
        reasons = _unwanted(rows, spec)
        if not rows.index.is_unique:  # a sample is made of its rows that pass; or of its first, if none does
            passes = reasons == ""
            used = (passes | ~(passes.groupby(level=0).transform("any") | rows.index.duplicated())).to_numpy()
            rows, reasons = rows[used], reasons[used].groupby(level=0, sort=False).first()
        self.samples = one_row_each(rows, self._measured)  # every sample, kept or not
        self._set_reasons(reasons)
        self._unlisted = self._measured.difference(self.samples.index, sort=False)
        self._count = len(self.samples) + len(self._unlisted)
        self.eligible = self.kept.intersection(self._measured)  # whatever their labels
        name, self._class_labels = outcome.counted_by
        classes = np.full(len(self.samples), "", object)
        for class_name, labels in self._class_labels.items():
            classes[has_label(self.samples[find_column(self.samples, name)], labels).to_numpy()] = class_name
        self._classes = pd.Series(classes, self.samples.index, dtype=str)

    def _set_reasons(self, reasons: pd.Series) -> None:
        self._reasons, passes = reasons, (reasons == "").to_numpy()
        self.kept = reasons.index[passes].rename("sample")
        self._table = SampleTable(self.samples[passes].set_axis(self.kept), self.spec.missing)

    def table(self) -> SampleTable:
        """The rows of the samples kept so far."""
        return self._table

    def leave_out(self, which: pd.Series, reason: str | pd.Series) -> None:
        """`which` need only have rows for the samples kept so far."""
        if which.any():
            which = which.reindex(self._reasons.index, fill_value=False)
            self._set_reasons(self._reasons.mask((self._reasons == "") & which, reason))

    def leave_out_other_labels(self, which: pd.Series, column: pd.Series) -> None:
        if which.any():
            shown = one_spelling(column).where(self.may_show(column), "another value")
            self.leave_out(which, f"{column.name} is " + shown)

    def may_show(self, column: pd.Series) -> pd.Series:
        """Whether each of a column's cells may be printed in the report."""
        if self.spec.adni and not self.spec.samples:  # the reader's own words
            return pd.Series(True, column.index)
        return _may_show(self.samples.loc[column.index], column, self.spec)

    def match(self, notes: CohortNotes) -> None:
        """One table may hold more samples than the other. If each has its own, ids were probably mistyped."""
        unmeasured = self.kept.difference(self._measured, sort=False)
        if len(unmeasured) and len(self._unlisted):
            raise InputError(
                f"Unmatched sample ids. Only in the sample table: {examples(unmeasured)}. Only in the "
                f"expression table: {examples(self._unlisted)}. Mend the ids; if these are different "
                "samples, remove the former from the sample table."
            )
        self.leave_out(pd.Series(True, unmeasured), NO_EXPRESSION)
        for ids, reason in ((unmeasured, NO_EXPRESSION), (self._unlisted, NO_ROW)):
            notes.flag(reason, ids, f"Samples {reason}, and so left out")

    def count_by_class(self, which: pd.Series) -> tuple[pd.Series, pd.Series]:
        """Among the measured samples that pass `where`: how many of each class these are, and all are."""
        classes = self._classes[self.eligible]
        some, total = (
            part.value_counts().reindex(list(self._class_labels), fill_value=0)
            for part in (classes[which.reindex(classes.index, fill_value=False)], classes)
        )
        return some, total

    def report_losses(self, notes: CohortNotes) -> None:
        notes.info.append(f"Kept {len(self.kept):,} of {self._count:,} samples.{self.left_out()}")
        if len(self.kept) == self._count:
            return
        lost, total = self.count_by_class(self._reasons != "")
        if name := lopsided_class(lost, total):
            counts = ", ".join(f"{lost[c]:,} of {total[c]:,} ({c})" for c in total.index)
            notes.warnings.append(
                f"The samples left out fall mostly on one class, {name}: {counts}. Those that remain may not "
                "be typical of it."
            )

    def account(self) -> pd.DataFrame:
        unlisted = len(self._unlisted)
        reasons = np.array(self._reasons.tolist() + [NO_ROW] * unlisted, object)
        return pd.DataFrame(
            {
                "sample": self._reasons.index.tolist() + self._unlisted.tolist(),
                "kept": reasons == "",
                "reason": reasons,
                "class": self._classes.tolist() + [""] * unlisted,
            }
        )

    def left_out(self) -> str:
        """A sentence to follow another, or nothing if every sample is kept."""
        if len(self.kept) == self._count:
            return ""
        account = self.account()
        lost = account[~account["kept"]]
        listed = "; ".join(
            f"{reason} ({count_classes(lost['class'][lost['reason'] == reason])})"
            for reason in lost["reason"].value_counts().index
        )
        return f" Left out: {listed}."


def count_classes(classes: pd.Series) -> str:
    """Such as "12: 10 AD, 2 CTL", for some samples' `class` in the account."""
    counts = ", ".join(f"{count:,} {name}" for name, count in classes[classes != ""].value_counts().items())
    return ": ".join(filter(None, [f"{len(classes):,}", counts]))


def lopsided_class(lost: pd.Series, total: pd.Series) -> str | None:
    """A class that loses over twice the others' share, if that is most of it or is hardly chance."""
    for name in total.index:
        here, elsewhere = (lost[name], total[name]), (lost.sum() - lost[name], total.sum() - total[name])
        if here[0] * elsewhere[1] > 2 * elsewhere[0] * here[1]:
            p_value = scipy.stats.hypergeom.sf(lost[name] - 1, total.sum(), total[name], lost.sum())
            if p_value < _LOPSIDED_P or 2 * lost[name] > total[name]:
                return name
    return None


def _unwanted(rows: pd.DataFrame, spec: CohortSpec) -> pd.Series:
    """For each row, the first rule of `where` and `where_not` that it fails; "" if it passes."""

    def shown(name: str, values: list[str]) -> str:
        column = find_column(rows, name)
        cells = rows[column]
        if identifies_people(rows, column, spec) or not all(
            _may_show(rows, cells, spec)[has_label(cells, values)]
        ):
            return "among those listed"
        return " or ".join(value or "blank" for value in values)

    reasons = pd.Series("", rows.index, dtype=str)
    for name, values in spec.where.items():
        fails = ~_matches(rows, {name: values}, "where")
        reasons = reasons.mask((reasons == "") & fails, f"{name} is not {shown(name, values)} (`where`)")
    if spec.where_not:
        fails = _matches(rows, spec.where_not, "where_not")
        rules = " and ".join(f"{name} is {shown(name, values)}" for name, values in spec.where_not.items())
        reasons = reasons.mask((reasons == "") & fails, f"{rules} (`where_not`)")
    return reasons


def _may_show(table: pd.DataFrame, column: pd.Series, spec: CohortSpec) -> pd.Series:
    people = table.index.to_series()
    if spec.subject:
        stated = one_spelling(table[find_column(table, spec.subject)])
        people = stated.mask(stated == "", people)
    return shared_labels(one_spelling(column), people) | is_missing(column)


def _matches(rows: pd.DataFrame, rule: Mapping[str, list[str]], key: str) -> pd.Series:
    matches = pd.Series(True, rows.index)
    for name, values in rule.items():
        column = rows[find_column(rows, name)]
        for value in values:
            if not has_label(column, [value]).any():
                raise InputError(f"`{key}`: no sample has {name} {value!r}. It holds {count_labels(column)}.")
        matches &= has_label(column, values)
    if not matches.any():
        raise InputError(f"`{key}`: no sample matches {examples(rule)} at once.")
    return matches
