"""The lines of GEO's text files, and what arrives in their place when a download goes wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from bloodsig.errors import InputError
from bloodsig.ingest.tables.files import DamagedFile, first_bytes, format_of, open_table
from bloodsig.ingest.tables.lines import read_lines

MAX_TEXT = 8_000_000_000  # characters in a file, once unzipped

_RECORD = re.compile(r'[\s"]*(!Series_|!Sample_|\^DATABASE)', re.I)
_TOP_LINES = 20


@contextmanager
def open_lines(path: Path) -> Iterator[Iterator[str]]:
    """The lines that hold anything, without their ends."""
    with open_table(path) as file:
        if format_of(file) != "text":
            raise InputError(f"{path.name} is not one of GEO's text files. Give the file as GEO offers it.")
        top = first_bytes(file)
        # A carriage return can stand inside a cell, unless the file was saved with nothing else as line ends.
        newline = None if b"\r" in top and b"\n" not in top else "\n"
        # Submitters' text can mix encodings within one file, so a stray byte is kept as an escape.
        lines = _filled(read_lines(file, path.name, "backslashreplace", newline), path.name)
        first = next(lines, "")
        _refuse_stand_ins(first, path.name)
        yield chain([first], lines)


def is_geo_file(path: Path) -> bool:
    """Whether this is a series matrix or another of GEO's records, perhaps below a few lines of notes."""
    with open_table(path) as file:
        top = islice(read_lines(file, path.name, "replace"), _TOP_LINES) if format_of(file) == "text" else ()
        return any(map(_RECORD.match, top))


def first_line(path: Path) -> str:
    """The first line that holds anything; "" for a file that is not text, such as a workbook."""
    with open_table(path) as file:
        if format_of(file) != "text":
            return ""
    with open_lines(path) as lines:
        return next(lines)


def unquote(cell: str) -> str:
    cell = cell.replace("\r", " ").strip()
    return cell[1:-1].replace('""', '"').strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def tag(line: str) -> str:
    """A line's first cell, in lower case, such as `!series_matrix_table_begin`."""
    return unquote(line.partition("\t")[0]).lower()


def _filled(lines: Iterator[str], name: str) -> Iterator[str]:
    size = 0
    for line in lines:
        size += len(line)
        if size > MAX_TEXT:
            raise InputError(f"{name} holds over {MAX_TEXT:,} characters, which is the limit.")
        if not line.isspace():
            yield line.rstrip("\r\n")


def _refuse_stand_ins(first: str, name: str) -> None:
    if not first:
        raise DamagedFile(f"{name} is empty.")
    if "\r!" in first:
        raise InputError(f"{name} was saved with carriage returns alone as line ends. Give GEO's own file.")
    if first.lstrip().lower().startswith(("<!doctype", "<html", "<head", "<?xml")):
        raise DamagedFile(f"{name} is a web page (an error or a browser check), not the data.")
