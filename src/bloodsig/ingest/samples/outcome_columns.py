"""Each kind of outcome, read from the sample table into the columns of a cohort's `design`."""

import numpy as np
import pandas as pd

from bloodsig.cohorts.quality.notes import Notes
from bloodsig.errors import InputError, examples
from bloodsig.ingest.labels import count_labels, has_label, one_spelling
from bloodsig.ingest.samples.sample_filter import SampleFilter
from bloodsig.ingest.samples.table import SampleTable
from bloodsig.ingest.tables.numbers import is_missing
from bloodsig.study import OutcomeSpec

_CENSORED, _EVENT = ["0", "false"], ["1", "true"]


def read_outcome(chosen: SampleFilter, outcome: OutcomeSpec, role: str, notes: Notes) -> pd.DataFrame:
    """A row for each sample kept so far. Those without an outcome are then left out of `chosen`."""
    if outcome.kind == "continuous":
        return _numbers(chosen, outcome.column, keep_fallback=role == "validation")
    if outcome.kind == "survival":
        return _time_to_event(chosen, outcome, notes)
    if outcome.kind == "ordered":
        return _ranks(chosen, outcome.column, outcome.classes, notes, role == "discovery")[["outcome"]]
    return _ranks(chosen, outcome.column, outcome.classes, notes, each_needed=True)


def _leave_out_blank(chosen: SampleFilter, table: SampleTable, name: str, blank: pd.Series) -> None:
    """A column X_reason, as the ADNI reader writes, says why X is blank."""
    name = str(table.cells(name).name)
    if (why := table.text.get(f"{name}_reason")) is not None:
        chosen.leave_out(blank & (why != ""), f"no {name}: " + why)
    chosen.leave_out(blank, f"no {name}")


def _numbers(chosen: SampleFilter, name: str, keep_fallback: bool) -> pd.DataFrame:
    table = chosen.table()
    name = str(table.cells(name).name)

    def beside(suffix: str) -> pd.Series:
        if f"{name}_{suffix}" in table.text:
            return table.numbers(f"{name}_{suffix}", vetted=False)
        return pd.Series(np.nan, table.text.index)

    try:
        design = table.numbers(name, vetted=False).to_frame("outcome")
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
        chosen.leave_out(fallback, f"no {name}: only a 6-month follow-up, which validation alone uses")
    _leave_out_blank(chosen, table, name, design["outcome"].isna())
    return design


def _ranks(
    chosen: SampleFilter, name: str, classes: list[list[str]], notes: Notes, each_needed: bool
) -> pd.DataFrame:
    """`outcome`, the position of each sample's class; and `label`, as the study spells it."""
    table = chosen.table()
    column = SampleTable(table.text).cells(name)  # a label that the study names is no missing-value code
    design = pd.DataFrame({"outcome": np.nan, "label": ""}, column.index)
    for rank, labels in enumerate(classes):
        found = {label: has_label(column, [label]) for label in labels}
        for label, which in found.items():
            design.loc[which, ["outcome", "label"]] = rank, label
        absent = [label for label in labels if not found[label].any()]
        message = f"No sample has {column.name} {examples(absent)}."
        if absent == labels and each_needed:
            raise InputError(f"{message} It holds {count_labels(column)}.")
        if absent:
            notes.warnings.append(message)
    _leave_out_blank(chosen, table, name, design["outcome"].isna() & (table.labels(name) == ""))
    chosen.leave_out_other_labels(design["outcome"].isna(), column)
    return design


def _time_to_event(chosen: SampleFilter, outcome: OutcomeSpec, notes: Notes) -> pd.DataFrame:
    assert outcome.event
    table = chosen.table()
    time = table.numbers(outcome.column, vetted=False)
    if len(negative := time[time < 0]):
        first = f"{negative.iloc[0]:g}"
        raise InputError(
            f"Column {time.name!r} holds a negative time, {first}, in {examples(negative.index)}. "
            "Time runs from the blood draw to the event or to the last contact. Mend those rows; or, if that "
            f"number stands for a missing value, add `missing: [{first}]` to the cohort."
        )
    _leave_out_blank(chosen, table, outcome.column, time.isna())
    if chosen.kept.empty:
        return pd.DataFrame({"outcome": time, "event": np.nan})
    if outcome.case:
        event = _ranks(chosen, outcome.event, [outcome.control, outcome.case], notes, each_needed=True)[
            "outcome"
        ]
    else:
        event = _ones_and_zeros(chosen.table(), outcome.event)
        _leave_out_blank(chosen, table, outcome.event, event.isna().reindex(time.index, fill_value=False))
    return pd.DataFrame({"outcome": time, "event": event.reindex(time.index)})


def _ones_and_zeros(table: SampleTable, name: str) -> pd.Series:
    column = SampleTable(table.text).cells(name)
    event, censored = has_label(column, _EVENT), has_label(column, _CENSORED)
    if (~event & ~censored & ~is_missing(table.cells(name))).any():
        known = one_spelling(column[~is_missing(column)])
        raise InputError(
            f"The event column {column.name!r} holds {count_labels(known)}. It must hold 1 for an event and "
            "0 for censored, or true and false. For any other coding, say which is which in the outcome: "
            "`case: [LABEL]` for the event and `control: [LABEL]` for censored."
        )
    return event.astype(float).where(event | censored)
