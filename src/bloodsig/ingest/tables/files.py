"""Opening a table's file, whatever it is packed in, with errors that say what is wrong with it."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import IO, Any, Literal

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from bloodsig.errors import InputError

AnyPath = Path | zipfile.Path
Format = Literal["text", "workbook", "parquet"]

MAX_LINE = 32_000_000  # characters
MAX_WHOLE_BYTES = 256_000_000  # unpacked, for a file that is held in memory whole
MAX_TEXT_CELLS = 20_000_000  # in such a table, or in a workbook's sheet

_ZIP = b"PK\x03\x04"
_FORMATS: dict[bytes, Format] = {_ZIP: "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "parquet"}
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,7})"[^<>/]*>')


class DamagedFile(InputError):
    """Not the whole of the file that was meant, so another download may mend it."""


@contextmanager
def open_bytes(path: AnyPath) -> Iterator[IO[bytes]]:
    """The file's bytes, gunzipped if need be. A fault met while reading them becomes an InputError."""
    try:
        with ExitStack() as stack:
            file: Any = stack.enter_context(path.open("rb"))
            if file.peek(2)[:2] == b"\x1f\x8b":
                file = stack.enter_context(gzip.GzipFile(fileobj=file))
            if file.peek(64).startswith(b"version https://git-lfs"):
                raise InputError(f"{path.name} is a Git LFS pointer, not the data. Run `git lfs pull`.")
            yield file
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise DamagedFile(f"{path.name} is truncated or damaged. Download or copy it again.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8' or as xlsx.") from error
    except csv.Error as error:
        raise InputError(f"{path.name} has a quotation mark that is never closed ({error}).") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def format_of(file: Any) -> Format:
    return _FORMATS.get(file.peek(4)[:4], "text")


def read_whole(file: IO[bytes], name: str) -> io.BytesIO:
    data = file.read(MAX_WHOLE_BYTES + 1)
    if len(data) > MAX_WHOLE_BYTES:
        raise InputError(f"{name} unpacks to over {MAX_WHOLE_BYTES:,} bytes, the limit for such a table.")
    return io.BytesIO(data)


def table_lines(file: IO[bytes], name: str, errors: str = "strict") -> Iterator[str]:
    """The lines of a text file, or a workbook's rows as tab-separated lines."""
    return _workbook_lines(file, name) if format_of(file) == "workbook" else read_lines(file, name, errors)


def read_lines(
    file: IO[bytes], name: str, errors: str = "strict", newline: str | None = None
) -> Iterator[str]:
    """The lines of UTF-8 text, with or without a byte-order mark. `newline` is as for `open`."""
    with io.TextIOWrapper(file, "utf-8-sig", errors, newline) as text:
        while line := text.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise InputError(f"{name} has a line of over {MAX_LINE:,} characters, the limit.")
            yield line


def _workbook_lines(file: IO[bytes], name: str) -> Iterator[str]:
    """The first visible sheet that holds anything."""
    data = read_whole(file, name)
    if data.getbuffer()[:4] == _ZIP:
        with zipfile.ZipFile(data) as archive:
            _check_workbook(archive, name)
        data.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(data)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in visible)
        sheet = next((sheet for sheet in sheets if sheet.height), None)
    except CalamineError as error:
        raise InputError(
            f"{name} is not a readable workbook ({error}). If it is a zip, unpack it."
        ) from error
    for row in sheet.iter_rows() if sheet else ():
        line = io.StringIO()
        csv.writer(line, delimiter="\t", lineterminator="\n").writerow(map(as_typed, row))
        yield line.getvalue()


def _check_workbook(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is held as a full rectangle, so one stray cell in a small file can cost gigabytes."""
    if sum(member.file_size for member in archive.infolist()) > MAX_WHOLE_BYTES:
        raise InputError(f"{name} unpacks to over {MAX_WHOLE_BYTES:,} bytes. Save it as CSV.")
    for sheet in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        columns, rows = {b"A"}, 0
        for cell in _FILLED_CELL.finditer(archive.read(sheet)):
            columns.add(cell[1])
            rows = max(rows, int(cell[2]))
        last = max(columns, key=lambda letters: (len(letters), letters))
        width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(last[::-1]))
        if rows * width > MAX_TEXT_CELLS:
            raise InputError(
                f"{name} has a sheet that reaches row {rows:,} and column {last.decode()}: over "
                f"{MAX_TEXT_CELLS:,} cells, the limit. Delete any stray cell far from the table."
            )


def as_typed(cell: object) -> str:
    """A workbook's or Parquet file's value as a person would have typed it: 7, not 7.0."""
    if isinstance(cell, float):
        return "" if cell != cell else repr(cell).removesuffix(".0")
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return "" if cell is None else str(cell)
