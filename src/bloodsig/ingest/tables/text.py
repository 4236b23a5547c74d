"""Small tables, read as text."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, islice
from typing import IO

import pandas as pd

from bloodsig.cohorts.numbers import as_typed
from bloodsig.cohorts.samples.rows import is_redcap, with_record_fields
from bloodsig.errors import InputError, examples
from bloodsig.ingest.tables.files import (
    AnyPath,
    data_columns,
    format_of,
    open_parquet,
    open_table,
    read_whole,
)
from bloodsig.ingest.tables.layout import find_layout
from bloodsig.ingest.tables.shifted_cells import refuse_shifted, shifted_rows
from bloodsig.ingest.tables.statistics_files import statistics_rows

MAX_TEXT_CELLS = 20_000_000
_MOST_SHIFTED = 100  # pandas copies `attrs` at every step


def read_table(
    path: AnyPath,
    errors: str = "strict",
    sheet: str | None = None,
    wanted: Callable[[list[str]], list[str]] = list,
) -> pd.DataFrame:
    """Every cell as text without its outer spaces. `sheet` names one of a workbook's.

    Given the names of all columns, `wanted` returns those to keep.
    """
    rows: Sequence[Sequence[str]]
    shifted: dict[int, str] = {}
    unnamed_ids = quoted = False
    with open_table(path) as file:
        if format_of(file) == "parquet":
            (header, rows), separator = _parquet_rows(file, path.name), ""
        elif format_of(file) == "statistics":
            header, rows = statistics_rows(read_whole(file, path.name), path.name, MAX_TEXT_CELLS)
            separator = ""
            check_cells(len(rows) * len(header), path.name)
        else:
            whole = file if format_of(file) == "workbook" else io.BufferedReader(read_whole(file, path.name))
            layout = find_layout(whole, path.name, errors, sheet)
            separator, header, lines = layout.separator, layout.header, list(islice(layout.lines, 2))
            unnamed_ids, quoted = layout.unnamed_ids, "".join(lines).lstrip().startswith('"')
            rows = _text_rows(chain(lines, layout.lines), separator, len(header), path.name)
            shifted = shifted_rows(header, rows)
            rows = [
                row if len(row) >= len(header) else (*row, *[""] * (len(header) - len(row))) for row in rows
            ]
    used = [at for at, name in enumerate(header) if name or any(row[at] for row in rows)]
    places = dict(zip(numbered(header[at] or f"column {at + 1}" for at in used), used, strict=True))
    names = wanted(list(places))
    columns = {name: pd.array([row[places[name]] for row in rows], "str") for name in names}
    table = pd.DataFrame(columns, pd.RangeIndex(len(rows)))
    table.attrs = {"name": path.name, "separator": separator, "quoted": quoted}
    table.attrs |= {"shifted": dict(islice(shifted.items(), _MOST_SHIFTED)), "unnamed_ids": unnamed_ids}
    return table


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with "(2)" after the second of a kind, and so on."""
    seen: dict[str, int] = {}
    unique = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique


def unique_ids(ids: list[str], kind: str, name: str) -> pd.Index:
    """The ids of a file's samples or features, none of them blank or repeated."""
    index = pd.Index(ids, name=kind, dtype=str)
    if "" in index:
        if not any(ids):
            raise InputError(f"Every {kind} id in {name} is blank. Fill them in: each {kind} needs its own.")
        at = ids.index("")
        raise InputError(f"{name} has a {kind} with no id" + (f", after {ids[at - 1]!r}." if at else "."))
    if not index.is_unique:
        twice = index[index.duplicated()].unique()
        raise InputError(f"{name} has duplicate {kind} ids: {examples(twice)}. Each {kind} needs its own.")
    return index


def check_cells(cells: int, name: str) -> None:
    if cells > MAX_TEXT_CELLS:
        raise InputError(f"{name} has over {MAX_TEXT_CELLS:,} cells, the limit for a table of text.")


def _text_rows(lines: Iterable[str], separator: str, width: int, name: str) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = []
    # An open quotation mark swallows the rows below it, and at last this empty one.
    for cells in csv.reader(
        chain(lines, [separator * width + "\n"]), delimiter=separator, skipinitialspace=True
    ):
        row = tuple(map(str.strip, cells))
        if any(row[width:]):
            raise InputError(f"{name}: row {row[0]!r} has {len(row)} cells, but the header has {width}.")
        if "\n" in "".join(cells) and any(
            "\n" in cell and cell.count(separator) >= max(width - 1, 2) for cell in cells
        ):
            raise InputError(f"{name}: row {row[0][:40]!r} has a quotation mark that is never closed.")
        if any(row):
            rows.append(row)
            check_cells(len(rows) * width, name)
    return rows


def _parquet_rows(file: IO[bytes], name: str) -> tuple[list[str], list[list[str]]]:
    with open_parquet(file, name) as parquet:
        check_cells(parquet.metadata.num_rows * parquet.metadata.num_columns, name)
        order, header = data_columns(parquet)
        table = parquet.read()
    columns = [[as_typed(cell).strip() for cell in table.column(at).to_pylist()] for at in order]
    return header, [list(row) for row in zip(*columns, strict=True) if any(row)]


def index_by_sample(table: pd.DataFrame, samples: Collection[str]) -> pd.DataFrame:
    """The table indexed by the column that holds the most of these ids. That column stays in it.

    A sample may have several rows.
    """
    name, known = table.attrs["name"], list(samples)
    if table.empty:
        raise InputError(f"{name} has no rows below its header.")
    folded = {label.casefold(): label for label in known}
    spelled = {column: cells.tolist() for column, cells in table.items()}
    if len(folded) == len(known):  # letter case tells no two samples apart
        spelled = {name: [folded.get(c.casefold(), c) for c in cells] for name, cells in spelled.items()}
    matches = {column: len(set(cells).intersection(known)) for column, cells in spelled.items()}
    best = [column for column in table if matches[column] == max(matches.values())]
    for column in best:
        heading = re.sub(r" \(\d+\)$", "", column)  # as it was before `numbered`
        if (lost := folded.get(heading.casefold())) and lost not in spelled[column]:
            raise InputError(
                f"{name} seems to have no header row: its first row holds the sample id {heading!r}. "
                "Add a first row that names each column, above a row for each sample."
            )
    if not matches[best[0]]:
        raise InputError(
            f"No column of {name} holds the expression table's sample ids. They are {examples(known)}; "
            f"its first column holds {examples(table.iloc[:, 0])}."
        )
    best = [column for column in best if not column.startswith("column ")] or best  # R's row numbers
    ids = spelled[best[0]]
    for other in best[1:]:
        if table[other].is_unique and len(set(ids)) == len(ids) and spelled[other] != ids:
            raise InputError(f"Columns {best[0]!r} and {other!r} of {name} both look like the sample ids.")
    refuse_shifted(table, best[0], known)
    labels = [label or f"(data row {at + 1}, no id)" for at, label in enumerate(ids)]
    rows = table.set_axis(pd.Index(labels, name="sample", dtype=str))
    return with_record_fields(rows)[list(map(bool, ids))] if is_redcap(table) else rows
