"""Opening a file, whatever it is packed in, with errors that say what is wrong with it."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, cast

import pyarrow as pa
import pyarrow.parquet as pq

from bloodsig.errors import InputError
from bloodsig.ingest.tables import statistics_files
from bloodsig.ingest.tables.lines import read_lines
from bloodsig.ingest.tables.workbooks import sheet_lines

AnyPath = Path | zipfile.Path

MAX_WHOLE_BYTES = 256_000_000  # unpacked, for a file that is held in memory whole

ZIP = b"PK\x03\x04"
TAR = rb"(?s).{257}ustar"

# Each kind of file is known by its first bytes.
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
CONTAINER_FORMATS = {  # each is a file in ingest/containers/, with `read_expression` and `read_samples`
    "r_files": rb"RD[XAB][23]\r?\n|[XB]\n[\0\x02\x03]\0\0|A\r?\n[23]\r?\n\d{6}\r?\n",
    "h5ad": rb"\x89HDF",
}
_FORMATS = {
    "workbook": ZIP + rb"|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1",
    "statistics": b"|".join(statistics_files.READERS),
    **CONTAINER_FORMATS,
}
_NOT_TABLES = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    rb"%PDF": "a PDF, not a table. Give the spreadsheet or text file that it was made from",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "a picture, not a table",
    TAR: "a tar archive. Unpack it, and give the one table",
    rb"Rar!\x1a|7z\xbc\xaf|\x28\xb5\x2f\xfd": "packed with rar, 7-Zip or zstd. Unpack it first",
    rb"BAM\x01|CRAM[\x02\x03]": "a file of aligned reads. Count them by gene first, as featureCounts does",
    rb"\[CEL\]|@\0\0\0\x04\0\0\0|;\x01\0\0\0\x01|IDAT\x03\0": "one array's raw data, not a table",
    rb"\d+[ \t]+\d+[ \t]+1\s*[\r\n]#|#numeric\s*[\r\n]#": (
        "a CLS file, which names no sample. Give a table with a column of sample ids and a column of classes"
    ),
}

_SCHEMA_LIMIT = 2**31 - 1  # pyarrow's default refuses a table with a column for each probe


class DamagedFile(InputError):
    """Not the whole of the file that was meant, so another download may mend it."""


@dataclass(frozen=True)
class NamedFile:
    """As much of a path as the readers use: for bytes in memory, or a file under another name."""

    name: str
    content: bytes | Path

    def open(self, mode: str) -> IO[bytes]:
        if isinstance(self.content, Path):
            return self.content.open("rb")
        return io.BufferedReader(io.BytesIO(self.content))

    def stat(self) -> Any:
        if isinstance(self.content, Path):
            return self.content.stat()
        return SimpleNamespace(st_size=len(self.content))

    def is_dir(self) -> bool:
        return False

    def __str__(self) -> str:
        return self.name


def named_file(name: str, content: bytes | Path) -> Path:
    return cast(Path, NamedFile(name, content))


def in_memory(path: Path) -> Path:
    """The file as it is now. Two of these are equal if their names and their bytes are."""
    try:
        with path.open("rb") as file:
            return named_file(path.name, read_whole(file, path.name).getvalue())
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: AnyPath, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}.")


@contextmanager
def open_bytes(path: AnyPath, *, tar: bool = False) -> Iterator[IO[bytes]]:
    """The file's bytes, out of gzip, bzip2 or xz. A fault met while reading them becomes an InputError.

    A tar archive is refused, unless `tar`.
    """
    damaged = f"{path.name} is truncated or damaged. Download or copy it again."
    try:
        with ExitStack() as stack:
            yield _decompressed(stack.enter_context(path.open("rb")), path.name, stack, tar)
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise DamagedFile(damaged) from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as 'CSV UTF-8' or as xlsx."
        ) from error
    except csv.Error as error:
        raise InputError(f"{path.name} has a quotation mark that is never closed ({error}).") from error
    except OSError as error:
        if error.errno is None:  # as gzip and bzip2 report bad data
            raise DamagedFile(damaged) from error
        raise _unreadable(path, error) from error


@contextmanager
def open_table(path: AnyPath) -> Iterator[IO[bytes]]:
    """As `open_bytes`, but a zip gives the one file that it holds."""
    with open_bytes(path) as file, ExitStack() as stack:
        if first_bytes(file).startswith(ZIP):
            archive = stack.enter_context(zipfile.ZipFile(file := seekable(file, path.name)))
            if is_workbook(archive):
                file.seek(0)
            else:
                file = _decompressed(stack.enter_context(_only_file(archive, path.name)), path.name, stack)
        yield file


def _decompressed(file: Any, name: str, stack: ExitStack, tar: bool = False) -> IO[bytes]:
    for start, unpack in _COMPRESSIONS.items():
        if re.match(start, first_bytes(file)):
            file = stack.enter_context(unpack(file))
            break
    for start, what in _NOT_TABLES.items():
        if re.match(start, first_bytes(file)) and not (tar and start == TAR):
            raise InputError(f"{name} is {what}.")
    return file


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}.isdisjoint(archive.namelist())


def files_in_zip(archive: zipfile.ZipFile) -> list[str]:
    """Without folders, and the hidden files that macOS adds."""
    return [name for name in archive.namelist() if not re.search(r"(^|/)(\.[^./]|__MACOSX)|/$", name)]


def _only_file(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    files = files_in_zip(archive)
    if len(files) != 1:
        raise InputError(f"{name} is a zip of {len(files):,} files. Unpack it, and give the one table.")
    try:
        return archive.open(files[0])
    except RuntimeError as error:
        raise InputError(f"{name} has a password or an unusual compression. Unpack it first.") from error


def first_bytes(file: Any) -> bytes:
    return file.peek(512)[:512]


def format_of(file: IO[bytes]) -> str:
    """One of "text", "workbook", "parquet", "statistics", and CONTAINER_FORMATS."""
    return next((kind for kind, start in _FORMATS.items() if re.match(start, first_bytes(file))), "text")


def read_whole(file: IO[bytes], name: str, limit: int | None = None) -> io.BytesIO:
    limit, data = limit or MAX_WHOLE_BYTES, io.BytesIO()
    while chunk := file.read(1 << 22):
        if data.tell() + len(chunk) > limit:
            raise InputError(f"{name} unpacks to over {limit:,} bytes, the limit for such a file.")
        data.write(chunk)
    data.seek(0)
    return data


def seekable(file: IO[bytes], name: str) -> IO[bytes]:
    """For the formats that are read out of order. A compressed file is unpacked into memory."""
    return file if isinstance(file, io.BufferedReader) else io.BufferedReader(read_whole(file, name))


def table_lines(
    file: IO[bytes], name: str, errors: str = "strict", sheet: str | None = None
) -> Iterator[str]:
    """The lines of a text file, or a workbook's rows as tab-separated lines."""
    kind = format_of(file)
    if kind == "workbook":
        return sheet_lines(read_whole(file, name), name, sheet, MAX_WHOLE_BYTES)
    if kind == "statistics":
        raise InputError(f"{name} is an SPSS, Stata or SAS file, which is read as a sample table only.")
    if kind != "text":
        raise InputError(f"{name} is an R, AnnData or Parquet file. Here, give a CSV, TSV or xlsx table.")
    return read_lines(file, name, errors)


@contextmanager
def open_parquet(file: IO[bytes], name: str) -> Iterator[pq.ParquetFile]:
    source = seekable(file, name)
    try:
        yield pq.ParquetFile(
            source, thrift_string_size_limit=_SCHEMA_LIMIT, thrift_container_size_limit=_SCHEMA_LIMIT
        )
    except pa.ArrowException as error:
        raise InputError(f"{name} is a truncated or unreadable Parquet file: {error}") from error


def data_columns(parquet: pq.ParquetFile) -> tuple[list[int], list[str]]:
    """The columns' positions and names, with pandas's index first, though it is stored last."""
    schema = parquet.schema_arrow
    names = schema.names
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(len(names)), key=lambda at: names[at] not in index)
    return order, ["" if names[at].startswith("__index_level_") else names[at].strip() for at in order]
