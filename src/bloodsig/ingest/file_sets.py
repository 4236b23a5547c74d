"""A cohort in several files: a list, a folder, or an archive such as GEO's _RAW.tar.

An archive's files are read in memory, one at a time. Nothing is ever written.
"""

import re
import tarfile
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.errors import InputError, examples
from bloodsig.folders import files_in
from bloodsig.ingest.tables.files import (
    MAX_WHOLE_BYTES,
    TAR,
    ZIP,
    DamagedFile,
    files_in_zip,
    first_bytes,
    is_workbook,
    named_file,
    open_bytes,
    read_whole,
    seekable,
)
from bloodsig.ingest.tables.matrix import Part, join_parts, read_part
from bloodsig.ingest.tables.matrix_labels import Options
from bloodsig.ingest.tables.numeric_reader import MAX_SAMPLES, check_size
from bloodsig.ingest.tables.qpcr import Wells
from bloodsig.ingest.tables.sample_files import SampleFile, in_order_of

MAX_ENTRIES = 200_000  # Salmon leaves about ten beside each sample's counts
MAX_ARCHIVE_BYTES = 50_000_000_000

# Where a program's results lie among its logs and reads, the first of these that is there is read alone.
_RESULTS = (
    r"quant\.genes\.sf",
    r"quant\.sf",
    r"ReadsPerGene\.out\.tab",
    r"abundance\.tsv",
    r"genes\.results",
    r"star_gene_counts\.tsv",
    r"\.rcc",
)
_NOT_DATA = re.compile(
    r"(^|/)(\.[^./]|__MACOSX|~\$|(readme|filelist|md5|manifest|thumbs\.db|desktop\.ini)[^/]*$)|"
    r"\.(ya?ml|json|log|summary|md5?|html|pdf|eds|ba[mi])$",
    re.I,
)
_KINDS = {Wells: "qPCR wells", SampleFile: "one sample", RawCohort: "a table of several samples"}

_Files = dict[str, Callable[[], bytes | Path]]  # by name


def is_file_set(path: Path) -> bool:
    """A folder, a tar archive, or a zip of several files."""
    if path.is_dir():
        return True
    with open_bytes(path, tar=True) as file:
        if not first_bytes(file).startswith(ZIP):
            return bool(re.match(TAR, first_bytes(file)))
        with zipfile.ZipFile(seekable(file, path.name)) as archive:
            return not is_workbook(archive) and len(files_in_zip(archive)) > 1


def read_file_set(
    paths: Mapping[str, Path], name: str, options: Options, beside: Collection[Path] = ()
) -> RawCohort:
    """`paths` has each file, folder or archive under the study's name for it, which may name its sample.

    `beside` are the cohort's other files, such as its sample table, which may lie in the same folder.
    """
    parts: list[Part] = []
    files: list[str] = []
    samples = 0
    for file in _files(paths, {path.name for path in beside}):
        part = read_part(file, options, one_of_several=True)
        if parts and type(part) is not type(parts[0]):
            raise InputError(
                f"{files[0]} holds {_KINDS[type(parts[0])]}, but {file.name} holds {_KINDS[type(part)]}. "
                "Give files of one kind: move the others away, or list the right ones in `expression`."
            )
        if isinstance(part, SampleFile):
            part = in_order_of(cast(SampleFile, parts[0]), part) if parts else part
            check_size(len(part.block.values), len(parts) + 1, name)
        elif isinstance(part, RawCohort):
            check_size(samples := samples + len(part.expression), len(part.features), name)
        parts.append(part)
        files.append(file.name)
    raw = join_parts(parts, name, options)
    raw.notes.insert(0, f"Expression files read: {len(files):,} ({examples(files, 3)}).")
    return raw


def _files(paths: Mapping[str, Path], skipped: Collection[str]) -> Iterator[Path]:
    for label, path in paths.items():
        if not is_file_set(path):
            yield named_file(label, path)
            continue
        with ExitStack() as stack:
            files = _in_folder(path) if path.is_dir() else _in_archive(path, stack)
            prefix = f"{label}/" if len(paths) > 1 else ""
            for name in _data_files(files, skipped, path.name):
                yield named_file(prefix + name, files[name]())


def _data_files(names: Collection[str], skipped: Collection[str], place: str) -> list[str]:
    names = [name for name in names if not _NOT_DATA.search(name) and PurePosixPath(name).name not in skipped]
    results = ([name for name in names if re.search(rf"{end}(\.gz)?$", name, re.I)] for end in _RESULTS)
    if not (chosen := next(filter(None, results), names)):
        raise InputError(f"{place} holds no file of expression values.")
    if len(chosen) > MAX_SAMPLES:
        raise InputError(f"{place} holds {len(chosen):,} files. The limit is {MAX_SAMPLES:,}.")
    return sorted(chosen)


def _in_folder(folder: Path) -> _Files:
    return {name: partial(folder.joinpath, name) for name in files_in(folder)}


def _in_archive(path: Path, stack: ExitStack) -> _Files:
    file = stack.enter_context(open_bytes(path, tar=True))
    members = _zip_members if first_bytes(file).startswith(ZIP) else _tar_members
    files: _Files = {}
    total = 0

    def unpacked(name: str, size: int, opened: Callable[[], Any]) -> bytes:
        if size > MAX_WHOLE_BYTES:
            raise InputError(
                f"{name} in {path.name} is over {MAX_WHOLE_BYTES:,} bytes, the limit. Unpack it."
            )
        try:
            return read_whole(opened(), name).getvalue()
        except RuntimeError as error:
            raise InputError(f"{path.name} has a password or an unusual compression. Unpack it.") from error

    for count, (name, size, opened) in enumerate(members(file, path.name), 1):
        if count > MAX_ENTRIES or (total := total + size) > MAX_ARCHIVE_BYTES:
            raise InputError(
                f"{path.name} is past the limits for an archive: {MAX_ENTRIES:,} files, and "
                f"{MAX_ARCHIVE_BYTES:,} bytes unpacked."
            )
        name = name.removeprefix("./")
        if name in files:
            raise InputError(f"{path.name} holds two files named {name!r}. Unpack it, and keep one.")
        if opened:
            files[name] = partial(unpacked, name, size, opened)
    return files


_Members = Iterator[tuple[str, int, Callable[[], Any] | None]]  # name, size, and for a file how to open it


def _zip_members(file: IO[bytes], name: str) -> _Members:
    archive = zipfile.ZipFile(seekable(file, name))
    for member in archive.infolist():
        yield member.filename, member.file_size, None if member.is_dir() else partial(archive.open, member)


def _tar_members(file: IO[bytes], name: str) -> _Members:
    try:
        archive = tarfile.TarFile(fileobj=cast(IO[bytes], _SmallReads(file, name)))
        for member in archive:
            if not (member.isfile() or member.isdir()):
                raise InputError(f"{name} holds {member.name!r}, which is a link or a device, not a file.")
            yield member.name, member.size, partial(archive.extractfile, member) if member.isfile() else None
        # A whole archive ends in a block of zeros. `tarfile` also stops, silently, at a damaged header.
        file.seek(archive.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError
    except tarfile.TarError as error:
        raise DamagedFile(f"{name} is truncated or damaged. Download or copy it again.") from error


class _SmallReads:
    """`tarfile` reads a long file name whole, however long its header says that it is."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name, self.seek, self.tell = file, name, file.seek, file.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 1 << 23:
            raise DamagedFile(f"{self._name} is damaged: it has a header of {size:,} bytes.")
        return self._file.read(size)
