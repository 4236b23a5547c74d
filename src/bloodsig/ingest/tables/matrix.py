"""An expression table, either way round, with or without annotation columns."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import DTypeLike

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.genes.names import is_date
from bloodsig.errors import InputError, examples
from bloodsig.ingest.tables.files import format_of, open_table
from bloodsig.ingest.tables.headerless import refuse_headerless
from bloodsig.ingest.tables.layout import find_layout
from bloodsig.ingest.tables.matrix_columns import (
    Known,
    gene_columns,
    has_headings,
    id_column,
    no_ids,
    numeric_columns,
    samples_in_rows,
)
from bloodsig.ingest.tables.numbers import as_typed, find_style
from bloodsig.ingest.tables.numeric_reader import Block, check_size, not_a_number, read_block
from bloodsig.ingest.tables.parquet import data_columns, open_parquet
from bloodsig.ingest.tables.summaries import SUMS, TOTALS, summary_samples
from bloodsig.ingest.tables.text import index_by_sample, numbered, plain_name, to_numbers, unique_ids

_POINT_GROUPS = re.compile(r"[1-9]\d{0,2}\.\d{3}")

_COUNT_LINES_ABOVE = 100_000_000  # bytes on disk; a smaller file is measured as it is read
_PARQUET_HEAD = 200


def read_expression(
    path: Path,
    *,
    samples: Collection[str] | None = None,
    features: Collection[str] | None = None,
    table: pd.DataFrame | None = None,
    dtype: DTypeLike = np.float32,
) -> RawCohort:
    """The whole table, samples by features, on the file's scale. Known ids settle which way round it is.

    A sample with a name like `mean` is kept if it is among `samples`, or is an id in the sample `table`.
    """
    known = Known(*(frozenset(() if ids is None else ids) - {""} for ids in (samples, features)))
    with open_table(path) as file:
        read = _read_parquet if format_of(file) == "parquet" else _read_text
        header, (text, values) = read(file, path, known, dtype)
    ids = id_column(text, header, known)
    textual = set(text)
    down, across = text[ids].tolist(), [name for at, name in enumerate(header) if at not in textual]
    beside = text.drop(columns=[at for at in text if at == ids or not header[at]])
    beside.columns = pd.Index(numbered(header[at] for at in beside), dtype=str)
    if not has_headings(header[ids], beside.columns):
        refuse_headerless(header[ids], down, across, values, known, path.name)
    notes = [f"{path.name}: {examples(beside)} are not expression values."] if beside.shape[1] else []

    in_rows = samples_in_rows(down, across, plain_name(header[ids]), known)
    sample_ids = unique_ids(down if in_rows else across, "sample", path.name)
    feature_ids = _feature_ids(across if in_rows else down, path.name)
    expression = pd.DataFrame(values if in_rows else values.T, sample_ids, feature_ids, copy=False)
    sample_table = beside.set_axis(sample_ids) if in_rows else pd.DataFrame(index=sample_ids)
    annotation = pd.DataFrame(index=feature_ids) if in_rows else gene_columns(beside.set_axis(feature_ids))
    if (totals := feature_ids.str.fullmatch(TOTALS, case=False)).any():
        notes.append(f"{path.name}: the totals {examples(feature_ids[totals])} are not features.")
        expression, annotation = expression.loc[:, ~totals], annotation[~totals]
    if (totals := sample_ids.str.fullmatch(SUMS, case=False)).any():
        notes.append(f"{path.name}: the totals {examples(sample_ids[totals])} are not samples.")
        expression, sample_table = expression[~totals], sample_table[~totals]
    if expression.empty:
        raise InputError(f"{path.name} holds nothing but totals.")
    listed = known.samples if table is None else index_by_sample(table, expression.index).index
    if (summaries := summary_samples(expression.index, listed)).any():
        names = examples(expression.index[summaries], limit=20)
        advice = "If one is a sample, list it in the sample table or rename it."
        if summaries.all():
            raise InputError(f"{path.name} holds no sample, only the summaries {names}. {advice}")
        notes.append(f"{path.name}: the summaries {names} are left out. {advice}")
        expression, sample_table = expression[~summaries], sample_table[~summaries]
    return RawCohort(expression, sample_table, annotation, notes=notes)


def _read_text(file: IO[bytes], path: Path, known: Known, dtype: DTypeLike) -> tuple[list[str], Block]:
    separator, header, head, lines = find_layout(file, path.name)
    if header[0].startswith("!") or "!Sample_geo_accession" in (row[0] for row in head):
        raise InputError(f"{path.name} is a GEO series matrix. Give it as `geo:`, not as `expression:`.")
    numeric = numeric_columns(header, head, known, path.name)
    check_size(1, len(numeric), path.name)
    if path.stat().st_size > _COUNT_LINES_ABOVE:
        _check_length(path, len(numeric))
    cells = [row[at] for row in head for at in numeric]
    style = find_style(cells, path.name, separator)
    _refuse_thousands_points(cells, path.name)
    return header, read_block(
        lines, header, numeric, separator=separator, name=path.name, style=style, dtype=dtype
    )


def _refuse_thousands_points(cells: list[str], name: str) -> None:
    """Counts saved as 812 and 1.791. True decimals are all padded to one length, or else vary in length."""
    if all(_POINT_GROUPS.fullmatch(cell) for cell in cells if "." in cell):
        dotted = next((cell for cell in cells if "." in cell), None)
        whole = next((cell for cell in cells if len(cell) == 3 and cell.isdigit()), None)
        if dotted and whole:
            raise InputError(
                f"{name} holds {whole!r} beside {dotted!r}, whose point could mark decimals or thousands. "
                "Save it without thousands separators."
            )


def _check_length(path: Path, columns: int) -> None:
    """Count the lines first, so that an oversized table is refused before any of it is held."""
    lines = 0
    with open_table(path) as file:
        while chunk := file.read(1 << 22):
            lines += chunk.count(b"\n")
            check_size(max(lines - 1, 0), columns, path.name)


def _read_parquet(file: IO[bytes], path: Path, known: Known, dtype: DTypeLike) -> tuple[list[str], Block]:
    with open_parquet(file, path.name) as parquet:
        rows = parquet.metadata.num_rows
        check_size(rows, parquet.metadata.num_columns - 1, path.name)
        order, header = data_columns(parquet)
        kinds = parquet.schema_arrow.types

        def cells(at: int, limit: int = rows) -> list[str]:
            return [
                as_typed(cell).strip() for cell in parquet.reader.read_column(order[at])[:limit].to_pylist()
            ]

        typed = [pa.types.is_floating(kinds[at]) or pa.types.is_integer(kinds[at]) for at in order]
        shown = min(rows, _PARQUET_HEAD)
        zeros = ["0"] * shown
        top = (zeros if at and typed[at] else cells(at, shown) for at in range(len(order)))
        numeric = numeric_columns(header, list(zip(*top, strict=True)), known, path.name)
        if pa.types.is_floating(kinds[order[0]]) and 0 not in numeric:
            raise no_ids(path.name, header)
        text = pd.DataFrame({at: cells(at) for at in sorted({*range(len(order))} - {*numeric})}, dtype=str)
        row_ids = text.iloc[:, 0].tolist()
        values = np.empty((len(numeric), rows), dtype)
        for out, at in zip(values, numeric, strict=True):
            if typed[at]:
                out[:] = parquet.reader.read_column(order[at]).to_numpy()
            else:
                out[:] = to_numbers(pd.Series(cells(at), row_ids, name=header[at]))
            if (infinite := np.isinf(out)).any():
                raise not_a_number(path.name, str(out[infinite][0]), row_ids[infinite.argmax()], header[at])
    return header, Block(text, values.T)


def _feature_ids(ids: list[str], name: str) -> pd.Index:
    """Only dates may repeat: a spreadsheet turns both MARC1 and MARCH1 into 1-Mar."""
    distinct = [
        new if new != old and is_date(old) else old for old, new in zip(ids, numbered(ids), strict=True)
    ]
    return unique_ids(distinct, "feature", name)
