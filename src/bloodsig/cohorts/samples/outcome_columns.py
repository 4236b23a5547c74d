"""The columns of the sample table that an outcome is read from. Each kind of outcome asks for its own."""

import json
from itertools import chain

import numpy as np
import pandas as pd

from bloodsig.cohorts.label_matching import count_labels, differ_in_punctuation, has_label, one_spelling
from bloodsig.cohorts.numbers import is_missing
from bloodsig.cohorts.quality.notes import CohortNotes
from bloodsig.cohorts.samples.conversions import factor_for, multiplied
from bloodsig.cohorts.samples.sample_filter import SampleFilter, lopsided_class
from bloodsig.cohorts.samples.table import SampleTable
from bloodsig.errors import InputError, examples
from bloodsig.outcomes.observed import CENSORED, EVENT

_FEW_BLANKS = 2


class OutcomeColumns:
    """The `Columns` of outcomes/observed.py. Samples without a value are left out of `chosen`."""

    def __init__(self, chosen: SampleFilter, notes: CohortNotes) -> None:
        self._chosen, self._notes = chosen, notes

    def numbers(self, name: str) -> pd.Series:
        table = self._chosen.table()
        values = table.numbers(name, check_codes=False)
        self._leave_out_blank(table, name, values.isna())
        return self._converted(values, name)

    def times(self, names: list[str]) -> pd.Series:
        table = self._chosen.table()
        times = pd.concat([table.numbers(name, check_codes=False) for name in names], axis=1)
        for _, time in times.items():
            _check_times(time)
        converted = times.apply(lambda time: self._converted(time, str(time.name)))
        measured = converted.loc[self._chosen.eligible]
        if len(both := measured.index[measured.max(axis=1) > measured.min(axis=1)]):
            raise InputError(
                f"The columns {examples(times)} give different times for {examples(both)}. Each person needs "
                "one: the time of the event, or else that of the last contact. Blank the other."
            )
        blank = times.isna().all(axis=1)
        lost, total = self._chosen.count_by_class(blank)
        if (name := lopsided_class(lost, total)) and lost[name] > _FEW_BLANKS:
            counts = " and ".join(f"{lost[c]:,} of {total[c]:,} ({c})" for c in total.index)
            raise InputError(
                f"{' or '.join(times)} is blank for {counts}. Leaving them out would make every risk too "
                f"{'low' if name == 'event' else 'high'}. Everyone needs the time of the event, or else "
                "that of the last contact. If those are in two columns, list both, as in "
                "`time: [days_to_death, days_to_last_contact]`. If the blanks have nothing to do with the "
                f'outcome, leave them out with `where_not: {{{times.columns[0]}: ""}}`.'
            )
        if len(names) == 1:
            self._leave_out_blank(table, names[0], blank)
        self._chosen.leave_out(blank, f"no {' or '.join(times)}")
        return converted.max(axis=1)

    def measurement(self, name: str, keep_fallback: bool) -> pd.DataFrame:
        table = self._chosen.table()
        name = str(table.cells(name).name)

        def beside(suffix: str) -> pd.Series:
            if f"{name}_{suffix}" in table.text:
                return table.numbers(f"{name}_{suffix}", check_codes=False)
            return pd.Series(np.nan, table.text.index)

        try:
            design = table.numbers(name, check_codes=False).to_frame("outcome")
        except InputError as error:
            if not table.has_words(name):
                raise
            raise InputError(f"{error} If it holds labels, give the outcome `case` and `control`.") from error
        fallback = design["outcome"].isna() & beside("fallback").notna()
        if keep_fallback and f"{name}_fallback" in table.text:
            design = design.assign(
                outcome=design["outcome"].fillna(beside("fallback")),
                fallback=fallback,
                months=beside("months").mask(fallback, beside("fallback_months")),
            )
        else:
            self._chosen.leave_out(
                fallback, f"no {name}: only a 6-month follow-up, which validation alone uses"
            )
        self._leave_out_blank(table, name, design["outcome"].isna())
        return design.assign(outcome=self._converted(design["outcome"], name))

    def ranks(self, name: str, classes: list[list[str]], each_needed: bool) -> pd.DataFrame:
        table = self._chosen.table()
        column = SampleTable(table.text).cells(name)  # a label that the study names is no missing-value code
        rows_by_label = {label: has_label(column, [label]).to_numpy() for label in chain(*classes)}
        ranks, spelled = np.full(len(column), np.nan), np.full(len(column), "", object)
        for rank, labels in enumerate(classes):
            for label in labels:
                ranks[rows_by_label[label]], spelled[rows_by_label[label]] = rank, label
        unnamed, blank = pd.Series(np.isnan(ranks), column.index), table.labels(name) == ""
        others = column[unnamed & ~blank]
        for labels in classes:
            absent = [label for label in labels if not rows_by_label[label].any()]
            message = f"No sample has {column.name} {examples(absent)}."
            if absent == labels and each_needed:
                raise InputError(f"{message} It holds {count_labels(column)}.")
            # Cohorts share an outcome, and each has only some of its labels. That alone loses no sample.
            if absent == labels or (absent and len(others)):
                self._notes.warnings.append(message)
        self._leave_out_blank(table, name, unnamed & blank)
        if len(others):
            _refuse_misspelt(others[others.index.isin(self._chosen.eligible)], classes)
        self._chosen.leave_out_other_labels(unnamed, column)
        return pd.DataFrame({"outcome": ranks, "label": pd.array(spelled, "str")}, column.index)

    def events(self, name: str) -> pd.Series:
        table = self._chosen.table()
        column = SampleTable(table.text).cells(name)
        event, censored = has_label(column, EVENT), has_label(column, CENSORED)
        if (~event & ~censored & ~is_missing(table.cells(name))).any():
            known = one_spelling(column[~is_missing(column)])
            raise InputError(
                f"The event column {column.name!r} holds {count_labels(known)}. It must hold 1 for an event "
                "and 0 for censored, or true and false. For any other coding, say which is which in the "
                "outcome: `case: [LABEL]` for the event and `control: [LABEL]` for censored."
            )
        self._leave_out_blank(table, name, ~(event | censored))
        return event.astype(float).where(event | censored)

    def labelled_events(self, name: str, censored: list[str], event: list[str]) -> pd.Series:
        column = self._chosen.table().labels(name)
        other = column[(column != "") & ~has_label(column, censored + event)]
        events = self.ranks(name, [censored, event], each_needed=True)["outcome"]
        if len(other):
            raise InputError(
                f"The event column {column.name!r} also holds {count_labels(other)}. Leaving people out for "
                "what later happened to them would bias every risk. List each label under `case` for the "
                "event, or under `control` for censored, as a death usually is. If those people were never "
                "at risk, leave them out with `where_not`."
            )
        return events

    def _converted(self, values: pd.Series, name: str) -> pd.Series:
        return multiplied(values, factor_for(self._chosen.spec, name))

    def _leave_out_blank(self, table: SampleTable, name: str, blank: pd.Series) -> None:
        """A column X_reason, as the ADNI reader writes, says why X is blank."""
        name = str(table.cells(name).name)
        if (why := table.text.get(f"{name}_reason")) is not None:
            self._chosen.leave_out(blank & (why != "") & self._chosen.may_show(why), f"no {name}: " + why)
        self._chosen.leave_out(blank, f"no {name}")


def _check_times(time: pd.Series) -> None:
    meant = "Time runs from the blood draw to the event or to the last contact."
    if len(negative := time[time < 0]):
        first = f"{negative.iloc[0]:g}"
        raise InputError(
            f"Column {time.name!r} holds a negative time, {first}, in {examples(negative.index)}. {meant} "
            f"Mend those rows; or, if that number stands for a missing value, add `missing: [{first}]` to "
            "the cohort."
        )
    if time.min() > max(1900, 10 * (time.max() - time.min())):
        raise InputError(
            f"Column {time.name!r} runs from {time.min():.10g} to {time.max():.10g}, as dates do. {meant}"
        )


def _refuse_misspelt(others: pd.Series, classes: list[list[str]]) -> None:
    """`others` holds the labels that the study does not list, which would be left out."""
    for other, count in others.value_counts().items():
        for label in (label for labels in classes for label in labels):
            if differ_in_punctuation(str(other), label):
                odd, listed = (json.dumps(str(text), ensure_ascii=False) for text in (other, label))
                raise InputError(
                    f"{others.name} is {other!r} for {count:,} samples, which differs from {label!r} only in "
                    "punctuation. If they are the same, give the cohort "
                    f"`recode: {{{others.name}: {{{odd}: {listed}}}}}`. To leave them out, give it "
                    f"`where_not: {{{others.name}: {odd}}}`."
                )
