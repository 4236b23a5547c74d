"""The numbers of a large text table, read a few megabytes at a time.

The numeric cells of many lines become one long column for pyarrow to convert, so the cost per cell
is the same for a table with 96 columns and for one with 500,000.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as pacsv
from numpy.typing import DTypeLike

from bloodsig.cohorts.numbers import MISSING, UNDETERMINED, Style, find_style, looks_numeric, parse_numbers
from bloodsig.errors import InputError, NeedsSetting

MAX_VALUES = 500_000_000
MAX_FEATURES = 1_000_000
MAX_SAMPLES = 20_000

_CHUNK_CELLS = 500_000


class Block(NamedTuple):
    text: pd.DataFrame  # the other columns, labelled by their position in the file
    values: np.ndarray  # lines by numeric columns; NaN where missing, and infinite where a Ct is undetermined


def check_size(rows: int, columns: int, name: str) -> None:
    """Refuse a table past the limits, whichever way round it is."""
    if rows * columns > MAX_VALUES or max(rows, columns) > MAX_FEATURES or min(rows, columns) > MAX_SAMPLES:
        raise InputError(
            f"{name} has at least {rows:,} rows of {columns:,} numbers. The limits are {MAX_SAMPLES:,} "
            f"samples, {MAX_FEATURES:,} features and {MAX_VALUES:,} values."
        )


def read_block(
    lines: Iterable[str],
    header: Sequence[str],
    numeric: Sequence[int],
    *,
    separator: str,
    name: str,
    style: Style | None = "point",
    dtype: DTypeLike = np.float32,
    is_ct: bool = False,
    row_width: int | None = None,
) -> Block:
    """Read the lines below a header. `numeric` lists the positions of the numeric columns, in order.

    Errors name the file by `name`, a column by `header` and a row by its first cell. Empty rows are skipped.
    With no `style`, the first cells that hold a point or a comma settle it.
    `row_width` is how many cells the rows have; one with a cell more or less is then refused.
    """
    numeric = list(numeric)
    others = sorted(set(range(len(header))) - set(numeric))
    columns = [header[at] for at in numeric]
    text: list[list[str]] = []
    pending: list[str] = []
    data = bytearray()

    def convert() -> None:
        nonlocal style
        check_size(len(text), len(numeric), name)
        rows = [cells[0] if cells else "" for cells in text[len(text) - len(pending) :]]
        cells = _one_per_line(pending, separator)
        if style is None and (b"." in cells or b"," in cells):
            style = find_style(_column(cells, pa.string()).unique().to_pylist(), name, separator)
        data.extend(_convert(cells, style or "point", np.dtype(dtype), is_ct, name, rows, columns).data)
        pending.clear()

    for cells, numbers in _cut(iter(lines), len(header), row_width, numeric, others, separator, name):
        text.append(cells)
        pending.append(numbers)
        if len(pending) * len(numeric) >= _CHUNK_CELLS:
            convert()
    if pending:
        convert()
    values = np.frombuffer(data, dtype).reshape(len(text), len(numeric))
    return Block(pd.DataFrame(text, columns=others, dtype=str), values)


def _cut(
    lines: Iterator[str],
    width: int,
    row_width: int | None,
    numeric: list[int],
    others: list[int],
    separator: str,
    name: str,
) -> Iterator[tuple[list[str], str]]:
    """Each row's text cells, and its numeric cells still joined by the separator or by line feeds."""
    before, after = numeric[0], width - 1 - numeric[-1]
    in_one_run = before + after == len(others) and row_width in (None, width)
    for line in lines:
        line = line.rstrip("\r\n")
        peeled = _peel(line, before, after, separator) if in_one_run else None
        if peeled and any(peeled[0]) and peeled[1].count(separator) == len(numeric) - 1:
            yield peeled
            continue
        reader = csv.reader(chain([line + "\n"], lines), delimiter=separator, skipinitialspace=True)
        row = [" ".join(cell.split()) for cell in next(reader)]
        if not any(row) or (row[0].startswith("#") and len(row) <= numeric[-1]):
            continue
        if len(row) <= numeric[-1] or any(row[width:]):
            raise _wrong_width(row, f"the header has {width:,}", width, lines, name)
        # A row may stop before annotation that it lacks. Ending in a blank, it has lost or gained a cell.
        if row_width and len(row) != row_width and not (row[-1] and len(row) <= width):
            raise _wrong_width(row, f"the others have {row_width:,}", row_width, lines, name)
        row += [""] * (width - len(row))
        yield [row[at] for at in others], "\n".join(['"' + row[at].replace('"', "'") + '"' for at in numeric])


def _wrong_width(row: list[str], expected: str, width: int, below: Iterator[str], name: str) -> InputError:
    if len(row) > width:
        cause = "A cell is extra or holds the separator, or the header lacks a name."
    elif not any(map(looks_numeric, row[1:])) and (len(row) > 1 or re.search(r"[\s\[:=]", row[0])):
        cause = "If it is a note, or begins another table, save the expression table on its own."
    elif any(line.strip() for line in below):
        cause = "A cell is missing, or the header has a name too many."
    else:
        cause = "It is the last row, so the file may be cut short."
    return InputError(f"{name}: row {row[0][:40]!r} has {len(row):,} cells, but {expected}. {cause}")


def _peel(line: str, before: int, after: int, separator: str) -> tuple[list[str], str] | None:
    """Take the text cells off both ends without splitting the middle. None if that is not simple."""
    if not after and '"' not in line:  # as most are
        *cells, numbers = line.split(separator, before)
        return (list(map(str.strip, cells)), numbers) if len(cells) == before else None
    start, end = 0, len(line)
    left, right = [], []
    for _ in range(before):
        cut = line.find(separator, start)
        while cut >= 0 and line.count('"', start, cut) % 2:
            cut = line.find(separator, cut + 1)
        if cut < 0:
            return None
        left.append(line[start:cut])
        start = cut + 1
    for _ in range(after):
        cut = line.rfind(separator, start, end)
        while cut >= 0 and line.count('"', cut, end) % 2:
            cut = line.rfind(separator, start, cut)
        if cut < 0:
            return None
        right.append(line[cut + 1 : end])
        end = cut
    if line.find('"', start, end) >= 0:
        return None
    return [_unquoted(cell.strip()) for cell in left + right[::-1]], line[start:end]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[-1:] == '"' else cell


def _one_per_line(parts: list[str], separator: str) -> bytearray:
    """Quoted cells are so already."""
    data = bytearray()
    for quoted, run in groupby(parts, lambda part: part[:1] == '"'):
        start = len(data)
        for part in run:
            data += (part + "\n").encode()
        if not quoted:
            _end_lines_at(ord(separator), np.frombuffer(data, np.uint8, offset=start))
    return data


def _end_lines_at(separator: int, text: np.ndarray) -> None:
    """In place, and in pieces that stay in cache: several times faster than `bytes.translate`."""
    for piece in np.array_split(text, 1 + len(text) // 65_536):
        piece ^= (piece == separator) * np.uint8(separator ^ ord("\n"))


def _convert(
    data: bytearray,
    style: Style,
    dtype: np.dtype,
    is_ct: bool,
    name: str,
    rows: list[str],
    columns: list[str],
) -> np.ndarray:
    try:
        values = _column(
            data, pa.from_numpy_dtype(dtype), "." if style in ("point", "grouped") else ","
        ).to_numpy()
        bad = np.isinf(values)
    except pa.ArrowInvalid:  # thousands separators, a rare spelling of "missing", or a word
        cells = _column(data, pa.string()).to_pandas()
        parsed, bad = parse_numbers(cells, style)
        bad |= np.abs(parsed) > np.finfo(dtype).max
        values = np.where(bad, np.nan, parsed).astype(dtype)
        if is_ct:
            undetermined = cells.str.strip().str.fullmatch(UNDETERMINED).to_numpy(bool)
            values[undetermined], bad = np.inf, bad & ~undetermined
    if bad.any():
        at = int(bad.argmax())
        row, column = divmod(at, len(columns))
        raise not_a_number(name, _column(data, pa.string())[at].as_py(), rows[row], columns[column])
    return values


def _column(data: bytearray, kind: pa.DataType, decimal_point: str = ".") -> pa.ChunkedArray:
    return pacsv.read_csv(
        pa.BufferReader(data),
        pacsv.ReadOptions(column_names=["cell"]),
        pacsv.ParseOptions(delimiter="\x1f", ignore_empty_lines=False),
        pacsv.ConvertOptions(
            column_types={"cell": kind},
            null_values=[*MISSING, "NULL"],
            decimal_point=decimal_point,
        ),
    ).column(0)


def not_a_number(name: str, cell: str, row: str, column: str) -> InputError:
    message = f"{name}: {cell!r} in row {row!r}, column {column!r} is not a finite number."
    if re.fullmatch(UNDETERMINED, cell.strip()):
        return NeedsSetting(message, "If the values are Ct, give `scale: ct`.", key="scale", choices=["ct"])
    if "-inf" in cell.lower():
        message += " If it is the logarithm of 0, give the values before logging."
    elif re.match(r"\d{4}-\d\d-\d\d|\d+:\d\d|\d+ days?,", cell):
        message += " If the cell is formatted as a date or a time, set its format to General."
    elif cell.startswith("#"):
        message += " Mend the formula, or empty the cell if the value is missing."
    return InputError(message)
