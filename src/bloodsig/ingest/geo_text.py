"""The lines of GEO's text files, and what arrives in their place when a download goes wrong."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from bloodsig.errors import InputError
from bloodsig.ingest.files import MAX_LINE

MAX_TEXT = 8_000_000_000  # characters in a file, once unzipped


class DamagedFile(InputError):
    """Not the whole of the file that was meant, so another download may mend it."""


@contextmanager
def open_lines(path: Path) -> Iterator[Iterator[str]]:
    """The lines that hold anything, without their ends. Only a line feed ends a line; gzip is undone."""
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            with io.TextIOWrapper(stream, "utf-8-sig", "backslashreplace", newline="\n") as text:
                lines = _lines(text, path.name)
                first = next(lines, "")
                _refuse_stand_ins(first, path.name)
                yield chain([first], lines)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DamagedFile(f"{path.name} is a truncated or corrupt gzip file. Download it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def unquote(cell: str) -> str:
    cell = cell.replace("\r", " ").strip()
    return cell[1:-1].replace('""', '"').strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def tag(line: str) -> str:
    """A line's first cell, in lower case, such as `!series_matrix_table_begin`."""
    return unquote(line.partition("\t")[0]).lower()


def _lines(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    size = 0
    while line := text.readline(MAX_LINE + 1):
        size += len(line)
        if len(line) > MAX_LINE:
            raise InputError(f"{name} has a line of over {MAX_LINE:,} characters, which is the limit.")
        if size > MAX_TEXT:
            raise InputError(f"{name} holds over {MAX_TEXT:,} characters, which is the limit.")
        if not line.isspace():
            yield line.rstrip("\r\n")


def _refuse_stand_ins(first: str, name: str) -> None:
    if not first:
        raise DamagedFile(f"{name} is empty.")
    if "\r!" in first:
        raise InputError(f"{name} was saved with carriage returns alone as line ends. Give GEO's own file.")
    if first.startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Run `git lfs pull`, or download it.")
    if first.lstrip().lower().startswith(("<!doctype", "<html", "<head", "<?xml")):
        raise DamagedFile(f"{name} is a web page (an error or a browser check), not the data.")


def plain(name: str) -> str:
    """A column's name in lower case, without spaces or punctuation."""
    return "".join(filter(str.isalnum, name.lower()))
