"""Finding the expression file and the clinical tables among a user's downloads."""

import csv
import hashlib
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from bloodsig.errors import InputError
from bloodsig.ingest.adni.table import (
    ARCHIVE_NAME,
    CSF_SUBSTUDY,
    EXPRESSION,
    is_package,
    kind_of,
    packed_tables,
    table_kind,
)
from bloodsig.ingest.tables.files import AnyPath, format_of, open_bytes, open_parquet, read_whole
from bloodsig.ingest.tables.layout import read_top

_TABLE_NAME = re.compile(r"[^.~].*\.(csv|tsv|txt|xlsx|xls|parquet)(\.(gz|bz2|xz))?", re.I)
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ZIP_DEPTH = 2  # the expression file's zip, inside a zip of the folder


class Download(NamedTuple):
    expression: AnyPath
    tables: dict[str, AnyPath]  # by kind
    notes: list[str]


def find_files(path: Path, archives: ExitStack) -> Download:
    """Recognise files by their headers. The zips that hold them stay open until `archives` closes."""
    if not path.exists():
        raise InputError(f"The ADNI download {path} does not exist.")
    files_by_kind: dict[str, dict[str, AnyPath]] = defaultdict(dict)
    packaged: dict[str, dict[str, AnyPath]] = defaultdict(dict)
    notes: list[str] = []
    for name, file in _walk(path, path.name, archives, notes):
        if kind := table_kind(file.name):
            packaged[kind][name.removeprefix(f"{path.name}/")] = file
            continue
        try:
            kind = _recognise(file)
        except InputError as error:
            notes.append(f"Skipped: {error}")
            continue
        if kind == CSF_SUBSTUDY:
            notes.append(
                f"{file.name} was not used: it holds the CSF results of one substudy or batch. "
                "UPENNBIOMK_ROCHE_ELECSYS has the whole study's."
            )
        elif kind:
            files_by_kind[kind][name.removeprefix(f"{path.name}/")] = file
    if EXPRESSION not in files_by_kind:
        missing = (
            f"{path} holds no ADNI expression file. Add ADNI_Gene_Expression_Profile.csv, or its zip, as "
            "downloaded: its first rows are labelled Phase, Visit and SubjectID."
            + " ADNIMERGE2 does not hold it: put both in one folder."
            * bool(packaged)
        )
        raise InputError(" ".join([missing, *notes]))
    if both := sorted(files_by_kind.keys() & packaged.keys()):
        notes.append(f"The separate downloads of {', '.join(both)} are used, and not the R package's copies.")
    files = {kind: _one_file(kind, matches) for kind, matches in (packaged | files_by_kind).items()}
    return Download(files.pop(EXPRESSION), files, notes)


def is_download(path: Path) -> bool:
    """Whether a folder or an archive holds any of ADNI's tables."""
    with ExitStack() as archives:
        for _, file in _walk(path, path.name, archives, []):
            with suppress(InputError):
                if table_kind(file.name) or _recognise(file):
                    return True
    return False


def _walk(
    path: AnyPath, name: str, archives: ExitStack, notes: list[str], zips: int = 0
) -> Iterator[tuple[str, AnyPath]]:
    if path.is_dir():
        try:
            children: list[AnyPath] = list(path.iterdir())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        if is_package(path):  # its other folders hold examples and derived tables
            children = [child for child in children if child.name == "data" or not child.is_dir()]
        for child in sorted(children, key=lambda child: child.name):
            if not child.name.startswith((".", "__MACOSX")) and not _is_link_to_parent(child):
                yield from _walk(child, f"{name}/{child.name}", archives, notes, zips)
    elif path.name.lower().endswith(".zip") and zips < _ZIP_DEPTH:
        try:
            with open_bytes(path) as file:
                archive = zipfile.ZipFile(path if isinstance(path, Path) else read_whole(file, name))
        except InputError as error:
            notes.append(f"Skipped: {error}")
            return
        archives.enter_context(archive).filename = name
        if any(part.flag_bits & 1 or part.compress_type not in _METHODS for part in archive.infolist()):
            notes.append(f"Skipped: {path.name} has a password or an unusual compression. Unpack it first.")
            return
        yield from _walk(zipfile.Path(archive), name, archives, notes, zips + 1)
    elif ARCHIVE_NAME.fullmatch(path.name):
        try:
            archive = archives.enter_context(packed_tables(path))
        except InputError as error:
            if "ADNIMERGE" in path.name.upper():
                raise
            notes.append(f"Skipped: {error}")
            return
        yield from _walk(zipfile.Path(archive), name, archives, notes, _ZIP_DEPTH)
    elif path.name == "Rdata.rdb":
        notes.append("Skipped: a package that R has installed. Add ADNIMERGE2.tar.gz as it was downloaded.")
    elif _TABLE_NAME.fullmatch(path.name) or table_kind(path.name):
        yield name, path


def _is_link_to_parent(path: AnyPath) -> bool:
    return isinstance(path, Path) and any(parent.resolve() == path.resolve() for parent in path.parents)


def _recognise(path: AnyPath) -> str | None:
    """The kind of table, from its first lines alone, so that unrelated files are never read whole."""
    with open_bytes(path) as file:
        if format_of(file) == "parquet":
            with open_parquet(file, path.name) as parquet:
                return kind_of(path.name, [parquet.schema_arrow.names])
        separator, lines, _ = read_top(file, path.name, "replace")
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
    return kind_of(path.name, rows)


def _one_file(kind: str, matches: dict[str, AnyPath]) -> AnyPath:
    """Identical copies, such as a zip and the file unpacked from it, count once."""
    if len(matches) > 1 and len(set(map(_checksum, matches.values()))) > 1:
        names = " and ".join(map(repr, matches))
        raise InputError(f"{names} each look like ADNI's {kind} table, and they differ. Keep one of them.")
    return min(matches.values(), key=lambda path: isinstance(path, zipfile.Path))


def _checksum(path: AnyPath) -> bytes:
    digest = hashlib.sha256()
    with open_bytes(path) as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.digest()
