"""Reading an expression table from text, a workbook, Parquet or a data frame."""

import csv
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from statistics import mode
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.columns import to_numbers
from bloodsig.cohorts.numbers import UNDETERMINED, as_typed, find_style, has_marks
from bloodsig.errors import InputError
from bloodsig.ingest.tables.files import data_columns, format_of, open_parquet, open_table
from bloodsig.ingest.tables.layout import layout_of, read_top
from bloodsig.ingest.tables.matrix_columns import header_shift, no_ids, numeric_columns
from bloodsig.ingest.tables.matrix_labels import Options, label_block
from bloodsig.ingest.tables.numeric_reader import Block, check_size, not_a_number, read_block
from bloodsig.ingest.tables.qpcr import WIDEST_EXPORT, Wells, average_wells, holds_wells, read_wells
from bloodsig.ingest.tables.sample_files import SampleFile, join_samples, join_tables, read_tool_output
from bloodsig.ingest.tables.stated_layouts import stated_layout

_COUNT_LINES_ABOVE = 100_000_000  # bytes on disk; a smaller file is measured as it is read
_HEAD_ROWS = 200
_PREDICTION_COLUMNS = ({"sample", "signature", "warnings"}, {"sample", "model", "observed", "predicted"})

Part = Wells | SampleFile | RawCohort


def read_matrix(path: Path, options: Options) -> RawCohort:
    part = read_part(path, options, one_of_several=False)
    return join_parts([part], path.name, options)


def join_parts(parts: list[Part], name: str, options: Options) -> RawCohort:
    """One cohort from one or more files of one kind."""
    if plates := [part for part in parts if isinstance(part, Wells)]:
        return average_wells(plates, name, options.max_ct, options.dtype)
    if samples := [part for part in parts if isinstance(part, SampleFile)]:
        return join_samples(samples, name, options)
    return join_tables([part for part in parts if isinstance(part, RawCohort)], name, options)


def read_part(path: Path, options: Options, *, one_of_several: bool) -> Part:
    """A qPCR plate, one sample's file, or a whole table."""
    with open_table(path) as file:
        if format_of(file) != "parquet":
            return _read_text(file, path, options, one_of_several)
        with open_parquet(file, path.name) as parquet:
            order, header = data_columns(parquet)
            types = parquet.schema_arrow.types
            return read_columns(
                header,
                [types[at] for at in order],
                lambda at: parquet.reader.read_column(order[at]),
                parquet.metadata.num_rows,
                path.name,
                options,
            )


def _read_text(file: IO[bytes], path: Path, options: Options, one_of_several: bool) -> Part:
    name, is_text, is_ct = path.name, format_of(file) == "text", options.scale == "ct"
    separator, top, lines = read_top(file, name, sheet=options.sheet)
    if holds_wells(_narrow_rows(top, separator), is_ct, name):
        rows = csv.reader(chain(top, lines), delimiter=separator, skipinitialspace=True)
        return read_wells(rows, name=name, separator=separator, is_ct=is_ct)
    if sample := read_tool_output(separator, top, lines, name, options, one_of_several):
        return sample
    stated = stated_layout(separator, top, lines, name)
    layout = stated.layout if stated else layout_of(separator, top, lines, name)
    header, head = layout.header, layout.head
    if header[0].startswith("!") or "!Sample_geo_accession" in (row[0] for row in head):
        raise InputError(f"{name} is a GEO series matrix. Give it as `geo:`, not as `expression:`.")
    _refuse_predictions(header, name)
    numeric = stated.numeric if stated else numeric_columns(header, head, options.known, name)
    if not stated and (shift := header_shift(header, head, numeric, layout.unnamed_ids, options.known)):
        raise InputError(f"{name}: {shift}.")
    last = max(at for at, label in enumerate(header) if label or not at)
    if max(layout.widths) < len(header) and not any(row[last] for row in head):
        raise InputError(
            f"{name}: its header has {len(header):,} names, but its rows have {max(layout.widths):,} cells. "
            "Remove the name that has no column."
        )
    check_size(1, len(numeric), name)
    if is_text and path.stat().st_size > _COUNT_LINES_ABOVE:
        _check_length(path, len(numeric))
    cells = [row[at] for row in head for at in numeric]
    block = read_block(
        layout.lines,
        header,
        numeric,
        separator=separator,
        name=name,
        style=find_style(cells, name, separator) if any(map(has_marks, cells)) else None,
        dtype=options.dtype,
        is_ct=is_ct,
        row_width=mode(layout.widths),
    )
    if stated:
        return stated.described(label_block(header, block, name, options, genes_in_rows=True), block, name)
    if one_of_several and len(numeric) == 1:
        return SampleFile(name, header[numeric[0]], [header[at] for at in block.text], block)
    return label_block(header, block, name, options)


def is_plate(path: Path) -> bool:
    """Whether a text file or workbook has a row for each qPCR well."""
    with open_table(path) as file:
        if format_of(file) not in ("text", "workbook"):
            return False
        separator, top, _ = read_top(file, path.name)
        return holds_wells(_narrow_rows(top, separator), False, path.name)


def _narrow_rows(top: list[str], separator: str) -> Iterator[list[str]]:
    narrow = (line if line.count(separator) < WIDEST_EXPORT else "" for line in top)
    return (next(csv.reader([line], delimiter=separator), []) for line in narrow)


def _refuse_predictions(header: list[str], name: str) -> None:
    """By the columns that `predict` and a run write."""
    if any(columns <= {*header} for columns in _PREDICTION_COLUMNS):
        raise InputError(
            f"{name} holds bloodsig's predictions, not expression values. Give the genes' table."
        )


def _check_length(path: Path, columns: int) -> None:
    """Count the lines first, so that an oversized table is refused before any of it is held."""
    lines = 0
    with open_table(path) as file:
        while chunk := file.read(1 << 22):
            lines += chunk.count(b"\n")
            check_size(max(lines - 1, 0), columns, path.name)


def read_columns(
    header: list[str],
    types: Sequence[pa.DataType],
    column: Callable[[int], pa.Array],
    rows: int,
    name: str,
    options: Options,
) -> RawCohort:
    """A table whose columns have types, read one column at a time."""

    def cells(at: int, limit: int = rows) -> list[str]:
        return [as_typed(cell).strip() for cell in column(at)[:limit].to_pylist()]

    if holds_wells([header], is_ct := options.scale == "ct", name):
        table = chain([header], zip(*map(cells, range(len(header))), strict=True))
        return join_parts([read_wells(table, name=name, separator="", is_ct=is_ct)], name, options)
    _refuse_predictions(header, name)
    check_size(rows, len(header) - 1, name)
    typed = [pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in types]
    shown = min(rows, _HEAD_ROWS)
    zeros = ["0"] * shown
    top = (zeros if at and typed[at] else cells(at, shown) for at in range(len(header)))
    numeric = numeric_columns(header, list(zip(*top, strict=True)), options.known, name)
    if pa.types.is_floating(types[0]) and 0 not in numeric and not all(map(str.isdigit, cells(0))):
        raise no_ids(name, header)
    text = pd.DataFrame({at: cells(at) for at in sorted({*range(len(header))} - {*numeric})}, dtype=str)
    row_ids = text.iloc[:, 0].tolist()
    values = np.empty((len(numeric), rows), options.dtype)
    for out, at in zip(values, numeric, strict=True):
        if typed[at]:
            out[:] = column(at).to_numpy(zero_copy_only=False)
            if (infinite := np.isinf(out)).any():
                raise not_a_number(name, str(out[infinite][0]), row_ids[infinite.argmax()], header[at])
        else:
            words = pd.Series(cells(at), row_ids, name=header[at])
            silent = words.str.fullmatch(UNDETERMINED) & (options.scale == "ct")
            out[:] = np.where(silent, np.inf, to_numbers(words.mask(silent, "")))
    return label_block(header, Block(text, values.T), name, options)
