"""Which samples a study keeps, and why it leaves out each of the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.errors import InputError, examples
from bloodsig.ingest.labels import count_labels, has_label, one_spelling
from bloodsig.ingest.tables.text import find_column, to_numbers
from bloodsig.study import CohortSpec, OutcomeSpec

NO_EXPRESSION = "not in the expression table"
NO_ROW = "not in the sample table"
NO_VALUES = "every expression value is missing"


class SampleFilter:
    """The first reason given for leaving a sample out is the one that stands."""

    def __init__(self, raw: RawCohort, spec: CohortSpec, outcome: OutcomeSpec) -> None:
        self.table = raw.samples
        self.reasons = pd.Series("", raw.samples.index, dtype=str)
        self.warnings: list[str] = []
        self._unlisted = raw.expression.index.difference(raw.samples.index, sort=False)

        for name, values in spec.where.items():
            self._leave_out(
                ~self._matches({name: values}, "where"), f"where: {name} is not {' or '.join(values)}"
            )
        if spec.where_not:
            rule = " and ".join(f"{name} is {' or '.join(values)}" for name, values in spec.where_not.items())
            self._leave_out(self._matches(spec.where_not, "where_not"), f"where_not: {rule}")
        self.eligible = self.kept.intersection(raw.expression.index)  # whatever their labels
        column = self.table[find_column(self.table, outcome.column)]
        if outcome.kind == "continuous":
            design = self._numbers(column, keep_fallback=spec.role == "validation")
        else:
            design = self._labels(column, outcome)
        if spec.subject:
            subject = one_spelling(self.table[find_column(self.table, spec.subject)])
            self._leave_out(subject == "", f"no {spec.subject}")
        self._match(raw.expression)
        self.design = design.loc[self.kept]

    @property
    def kept(self) -> pd.Index:
        return self.reasons.index[self.reasons == ""]

    def account(self) -> pd.DataFrame:
        reasons = pd.concat([self.reasons, pd.Series(NO_ROW, self._unlisted, dtype=str)])
        return pd.DataFrame({"kept": reasons == "", "reason": reasons}).rename_axis("sample").reset_index()

    def _leave_out(self, which: pd.Series | np.ndarray, reason: str | pd.Series) -> None:
        self.reasons = self.reasons.mask((self.reasons == "") & which, reason)

    def _matches(self, rule: Mapping[str, list[str]], key: str) -> pd.Series:
        matches = pd.Series(True, self.table.index)
        for name, values in rule.items():
            column = self.table[find_column(self.table, name)]
            for value in values:
                if not has_label(column, [value]).any():
                    raise InputError(
                        f"`{key}`: no sample has {name} {value!r}. It holds {count_labels(column)}."
                    )
            matches &= has_label(column, values)
        if not matches.any():
            raise InputError(f"`{key}`: no sample matches {examples(rule)} at once.")
        return matches

    def _beside(self, column: pd.Series, suffix: str) -> pd.Series | None:
        return self.table.get(f"{column.name}_{suffix}")

    def _without_outcome(self, column: pd.Series, blank: pd.Series) -> None:
        if (why := self._beside(column, "reason")) is not None:
            self._leave_out(blank & (why != ""), f"no {column.name}: " + why)
        self._leave_out(blank, f"no {column.name}")

    def _numbers(self, column: pd.Series, keep_fallback: bool) -> pd.DataFrame:
        def numbers(cells: pd.Series | None) -> pd.Series:
            if cells is None:
                return pd.Series(np.nan, column.index)
            return to_numbers(cells.loc[self.kept]).reindex(column.index)

        try:
            design = numbers(column).to_frame("outcome")
        except InputError as error:
            raise InputError(f"{error} If it holds labels, give the outcome `case` and `control`.") from error
        short = numbers(self._beside(column, "fallback"))
        fallback = design["outcome"].isna() & short.notna()
        if keep_fallback and self._beside(column, "fallback") is not None:
            months, short_months = (
                numbers(self._beside(column, key)) for key in ("months", "fallback_months")
            )
            design = design.assign(
                outcome=design["outcome"].fillna(short),
                fallback=fallback,
                months=months.mask(fallback, short_months),
            )
        else:
            self._leave_out(
                fallback, f"no {column.name}: only a 6-month follow-up, which validation alone uses"
            )
        self._without_outcome(column, design["outcome"].isna())
        return design

    def _labels(self, column: pd.Series, outcome: OutcomeSpec) -> pd.DataFrame:
        groups = [[label] for label in outcome.order] or [outcome.control, outcome.case]
        ranks = pd.Series(np.nan, column.index)
        candidates = column.loc[self.kept]
        for rank, labels in enumerate(groups):
            ranks[has_label(column, labels)] = rank
            absent = [label for label in labels if not has_label(candidates, [label]).any()]
            message = f"No sample has {column.name} {examples(absent)}. It holds {count_labels(candidates)}."
            if absent == labels and outcome.kind == "binary":
                raise InputError(message)
            if absent:
                self.warnings.append(message)
        spelled = one_spelling(column)
        self._without_outcome(column, ranks.isna() & (spelled == ""))
        self._leave_out(ranks.isna(), f"{column.name} is " + spelled)
        return ranks.to_frame("outcome")

    def _match(self, expression: pd.DataFrame) -> None:
        """One table may hold more samples than the other. If each has its own, ids were probably mistyped."""
        unmeasured = self.kept.difference(expression.index, sort=False)
        if len(unmeasured) and len(self._unlisted):
            raise InputError(
                f"Unmatched sample ids. Only in the sample table: {examples(unmeasured)}. Only in the "
                f"expression table: {examples(self._unlisted)}. Mend the ids; if these are different "
                "samples, remove the former from the sample table."
            )
        self._leave_out(~self.table.index.isin(expression.index), NO_EXPRESSION)
        empty = expression.index[np.isnan(np.fmax.reduce(expression.to_numpy(), axis=1))]
        self._leave_out(self.table.index.isin(empty), NO_VALUES)
        for ids, reason in ((unmeasured, NO_EXPRESSION), (self._unlisted, NO_ROW)):
            if len(ids):
                self.warnings.append(f"Samples {reason}, and so left out: {examples(ids)}.")
