"""Any file of expression values, with its sample table: the one way in for a study and for `predict`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.numbers import looks_numeric
from bloodsig.cohorts.samples.rows import is_redcap, one_row_each
from bloodsig.errors import InputError, examples
from bloodsig.ingest.clinical_columns import copied_columns, refuse_sample_table, without_clinical_columns
from bloodsig.ingest.file_sets import is_file_set, read_file_set
from bloodsig.ingest.geo.series_matrix import read_series_matrix, read_series_samples
from bloodsig.ingest.geo.text import is_geo_file
from bloodsig.ingest.tables.files import CONTAINER_FORMATS, format_of, open_table
from bloodsig.ingest.tables.matrix import read_matrix
from bloodsig.ingest.tables.matrix_columns import Known
from bloodsig.ingest.tables.matrix_labels import Options
from bloodsig.ingest.tables.sample_names import table_ids
from bloodsig.ingest.tables.text import index_by_sample, read_table
from bloodsig.study import Scale
from bloodsig.study.cohorts import Strand

_CONTAINERS = {name: import_module(f"bloodsig.ingest.containers.{name}") for name in CONTAINER_FORMATS}
# The readers of a format's expression and of its samples. Any other format is a plain table.
_READERS: dict[str, tuple[Callable[[Path, Options], RawCohort], Callable[[Path], pd.DataFrame]]] = {
    "geo": (read_series_matrix, read_series_samples),
    **{name: (container.read_expression, container.read_samples) for name, container in _CONTAINERS.items()},
}


def read_expression_file(
    path: Path | Mapping[str, Path],
    *,
    samples: Path | pd.DataFrame | None = None,
    sheet: str | Mapping[Literal["expression", "samples"], str] | None = None,
    assay: str | None = None,
    strand: Strand | None = None,
    scale: Scale | None = None,
    max_ct: float = 40,
    features: Collection[str] | None = None,
    dtype: DTypeLike = np.float32,
    beside: Collection[Path] = (),
    keep_controls: bool = False,
) -> RawCohort:
    """Read a table, a qPCR export, an R or AnnData file, or a series matrix. Values stay on its scale.

    `path` may be a folder or an archive of plates or of samples' files, or several of these by name.
    The files in `beside` are no part of such a folder.
    `samples` is a sample table, as a file or from `read_sample_table`; the samples then take its ids.
    `sheet` names the workbook's sheet, or one for each of "expression" and "samples".
    `scale` decides what repeated rows become, and "ct" lets `Undetermined` stand for `max_ct`.
    `features` are those of a signature: they show which way round the table is, and an Ensembl id
    takes the version that it has there.
    """
    sheets = {"expression": sheet} if isinstance(sheet, str) else dict(sheet or {})
    table = samples
    if not (table is None or isinstance(table, pd.DataFrame)):
        table = read_sample_table(table, sheets.get("samples"))
    paths = path if isinstance(path, Mapping) else {path.name: path}
    first = next(iter(paths.values()))
    several = len(paths) > 1 or is_file_set(first)
    name = first.name + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    kind = "text" if several else file_format(first, sheets.get("expression"))
    if assay and kind not in CONTAINER_FORMATS:
        raise InputError(f"`assay` is for R and AnnData files, and {name} is neither. Leave it out.")
    known = Known.of(features=features, table=table)
    options = Options(known, dtype, scale, max_ct, sheets.get("expression"), assay, strand, keep_controls)
    if several:
        raw = read_file_set(
            paths, name, options, [*beside, *([samples] if isinstance(samples, Path) else [])]
        )
    else:
        raw = (_READERS[kind][0] if kind in _READERS else read_matrix)(first, options)
    if features and not {*features} & {*raw.expression.columns}:
        refuse_sample_table(raw, name)
    if table is not None:
        _refuse_swapped(raw, table, name)
        raw = _join(raw, table)
    return raw if features is not None or raw.samples.columns.empty else _genes_alone(raw)


def _refuse_swapped(raw: RawCohort, table: pd.DataFrame, name: str) -> None:
    """A sample table has a row for each sample, and fewer columns of numbers than there are genes."""
    if set(raw.expression.index.tolist()).isdisjoint(table.to_numpy().ravel()):
        axes = raw.expression.axes
        swapped = any(ids.isin(table.columns).sum() > max(2, len(ids) / 2) for ids in axes)
    else:
        wider = table.shape[1] > 3 * (raw.expression.shape[1] + raw.samples.shape[1] + 1)
        swapped = wider and raw.samples.size > 0 and all(map(looks_numeric, table.iloc[0, 1:]))
    if swapped:
        raise InputError(
            f"{table.attrs['name']} is given as the sample table, but looks like an expression table: it has "
            f"the columns {examples(table.columns)}. Is it swapped with {name}? The expression table comes "
            "first, as `expression`. `samples` has a row for each sample."
        )


def file_format(path: Path, sheet: str | None = None) -> str:
    with open_table(path) as file:
        kind = format_of(file)
    if sheet and kind != "workbook":
        raise InputError(f"`sheet` names {sheet!r}, but {path.name} is not a workbook. Leave it out.")
    return "geo" if kind == "text" and is_geo_file(path) else kind


def read_sample_table(path: Path, sheet: str | None = None) -> pd.DataFrame:
    """As text, from a table, a series matrix, or an R or AnnData file."""
    kind = file_format(path, sheet)
    if kind not in _READERS:
        return read_table(path, sheet=sheet)
    table = _READERS[kind][1](path)
    table.attrs |= {"name": path.name, "separator": ""}
    return table


def add_sample_table(raw: RawCohort, table: pd.DataFrame) -> RawCohort:
    """Join the user's table to what the reader knows. Its ids, its order and its columns win."""
    return _genes_alone(_join(raw, table))


def _join(raw: RawCohort, table: pd.DataFrame) -> RawCohort:
    name, notes = table.attrs["name"], list(raw.notes)
    if ids := table_ids(raw.expression.index, table):
        raw = _renamed(raw, ids)
        notes.append(
            f"Sample names that a tool had rewritten or decorated, each matched to one id of {name}: "
            f"{len(ids):,}."
        )
    table = index_by_sample(table, raw.expression.index)
    if repeats := table.index.duplicated().sum():
        notes.append(
            f"Rows of {name} that repeat a sample: {repeats:,}. Those that `where` keeps are merged."
        )
    if is_redcap(table):
        notes.append(f"{name} is a REDCap export: a field of one event alone holds for the whole record.")
    if column := table.attrs.get("ids"):  # a series names its samples by accession, whatever matched
        raw, table = (
            _renamed(raw, table[column].to_dict()),
            table.set_axis(pd.Index(table[column], name="sample")),
        )
    given = {column.casefold() for column in table}
    if replaced := [column for column in raw.samples if column.casefold() in given]:
        notes.append(f"The columns {examples(replaced)} are taken from {name}.")
    rows = table.join(raw.samples.drop(columns=replaced)).fillna("")
    rows.attrs = table.attrs
    samples, repeated = one_row_each(rows, raw.expression.index), None if rows.index.is_unique else rows
    simulated = raw.simulated or table.attrs.get("simulated", False)
    return replace(raw, samples=samples, sample_rows=repeated, notes=notes, simulated=simulated)


def _genes_alone(raw: RawCohort) -> RawCohort:
    return without_clinical_columns(_without_copied_columns(raw), (), (), None)


def _without_copied_columns(raw: RawCohort) -> RawCohort:
    if not (copies := copied_columns(raw.samples, raw.expression)):
        return raw
    name = raw.samples.attrs.get("name", "the sample table")
    what = "are columns" if len(copies) > 1 else "is a column"
    note = f"{examples(copies, 20)} {what} of {name}, copied or recoded, and so left out of the features."
    expression, features = raw.expression.drop(columns=copies), raw.features.drop(index=copies)
    return replace(raw, expression=expression, features=features, notes=[*raw.notes, note])


def _renamed(raw: RawCohort, ids: Mapping[str, str]) -> RawCohort:
    expression = raw.expression.rename(index=ids)
    if not expression.index.is_unique:
        twice = expression.index[expression.index.duplicated()]
        raise InputError(f"The expression table holds {examples(twice)} twice, under different names.")
    return replace(raw, expression=expression, samples=raw.samples.rename(index=ids))
