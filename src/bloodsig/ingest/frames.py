"""A cohort from two DataFrames, read by the rules that their files would be."""

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.errors import InputError, examples
from bloodsig.ingest.read_cohort import add_sample_table, possible_ids
from bloodsig.ingest.tables.numbers import as_typed, is_missing, looks_numeric
from bloodsig.ingest.tables.numeric_reader import check_size, not_a_number
from bloodsig.ingest.tables.summaries import TOTALS, summary_samples
from bloodsig.ingest.tables.text import numbered, to_numbers, unique_ids
from bloodsig.study import CohortSpec


def read_frames(spec: CohortSpec, expression: pd.DataFrame, samples: pd.DataFrame) -> RawCohort:
    """`expression` is samples by features, and `samples` is indexed alike. Neither is changed."""
    names = spec.expression or "expression", spec.samples or "samples"
    for name, frame in zip(names, (expression, samples), strict=True):
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{name} must be a pandas DataFrame, not {type(frame).__name__}.")
        if frame.index.nlevels > 1 or frame.columns.nlevels > 1:
            raise InputError(f"{name} has a MultiIndex. Give each row and each column one name.")
    table = _as_text(samples, names[1])
    ids = possible_ids(table)
    if (
        len(ids.intersection(_texts(expression.columns)))
        > len(ids.intersection(_texts(expression.index)))
        == 0
    ):
        expression = expression.T
    return add_sample_table(_as_numbers(expression, ids, names[0]), table)


def _texts(cells: pd.Index | pd.Series) -> list[str]:
    values = cells.to_numpy()
    if values.dtype == np.float32:  # 61.3, not 61.29999923706055
        cells = pd.Series(values.astype(str).astype(float))
    return ["" if pd.isna(cell) is True else as_typed(cell).strip() for cell in cells.tolist()]


def _as_text(samples: pd.DataFrame, name: str) -> pd.DataFrame:
    """The index, then each column, as the cells of a file."""
    columns = [_texts(samples.index), *(_texts(column) for _, column in samples.items())]
    header = [str(samples.index.name or ""), *_texts(samples.columns)]
    if header[0] in header[1:]:
        header[0] = ""
    header = numbered(heading or f"column {at + 1}" for at, heading in enumerate(header))
    table = pd.DataFrame(dict(zip(header, columns, strict=True)), dtype=str)
    table.attrs = {"name": name, "separator": ""}
    return table


def _as_numbers(expression: pd.DataFrame, listed: set[str], name: str) -> RawCohort:
    if expression.empty:
        raise InputError(f"{name} holds no expression values.")
    check_size(*expression.shape, name)
    samples = unique_ids(_texts(expression.index), "sample", name)
    features = unique_ids(_texts(expression.columns), "feature", name)
    expression, words = expression.set_axis(samples).set_axis(features, axis=1), pd.DataFrame(index=samples)
    for feature in expression.select_dtypes(exclude="number"):
        cells = pd.Series(_texts(expression[feature]), samples, str, feature)
        known = cells[~is_missing(cells)]
        if known.map(looks_numeric).sum() * 2 < len(known):
            words[feature] = cells
        else:
            cells.attrs = {"name": name}
            expression[feature] = to_numbers(cells)
    notes = [f"{name}: {examples(words)} are not expression values."] if words.shape[1] else []
    if (totals := features.str.fullmatch(TOTALS, case=False)).any():
        notes.append(f"{name}: the totals {examples(features[totals])} are not features.")
    if (summaries := summary_samples(samples, listed)).any():
        advice = "If one is a sample, list it in the sample table or rename it."
        notes.append(f"{name}: the summaries {examples(samples[summaries], 20)} are left out. {advice}")
    expression = expression.loc[~summaries, ~totals & ~features.isin(words.columns)]
    if expression.empty:
        raise InputError(f"{name} holds no expression values.")
    values = expression.to_numpy(np.float32, na_value=np.nan)
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise not_a_number(name, str(values[row, column]), expression.index[row], expression.columns[column])
    matrix = pd.DataFrame(values, expression.index, expression.columns, copy=False)
    return RawCohort(matrix, words[~summaries], pd.DataFrame(index=matrix.columns), notes=notes)
