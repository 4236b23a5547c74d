"""Finding a study's inputs, and recording their checksums."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bloodsig.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from bloodsig.study import Source, Study

INPUTS = "inputs.json"
STATE = ".bloodsig"  # the runners' own folder, within a results folder


def locate(sources: Sequence["Source"], folder: Path) -> dict[str, Path]:
    """Each source's local path. Nothing is downloaded until every file has been found in `folder`."""
    located = {name: _existing(folder, name) for kind, name in sources if kind == "file"}
    for source in sources:
        if source.kind != "file":
            from bloodsig.ingest.downloads.cache import fetch

            located[source.name] = fetch(source)
    return {source.name: located[source.name] for source in sources}


def _existing(folder: Path, name: str) -> Path:
    path = (folder / (Path(name).expanduser() if name.startswith("~/") else name)).absolute()
    if not path.exists():
        hint = did_you_mean(path.name, (other.name for other in path.parent.glob("*")))
        raise InputError(f"The study names {name!r}, but {path} does not exist.{hint}")
    return path


def staged(sources: Sequence["Source"], folder: Path) -> dict[str, Path]:
    """Each source's path, where Nextflow put the first in `folder`/1, the second in `folder`/2 and so on."""
    return {name: next((folder / str(number)).iterdir()) for number, (_, name) in enumerate(sources, 1)}


def vet(study: "Study", located: Mapping[str, Path]) -> None:
    """Refuse now what only the last step would read."""
    if study.string_links:
        from bloodsig.ingest.string_links import check_links

        check_links(located[study.string_links])


def record(located: Mapping[str, Path], out: Path) -> dict[str, str]:
    """Write the checksums that decide what a rerun redoes, and that the provenance quotes."""
    try:
        checksums = {name: checksum(path) for name, path in located.items()}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    (out / INPUTS).write_text(json.dumps(checksums), encoding="utf-8")
    return checksums


def checksum(path: Path) -> str:
    """A file's SHA-256. A folder's is that of the list of its files and their checksums."""
    if path.is_dir():
        listing = "".join(f"{checksum(path / name)}  {name}\n" for name in sorted(files_in(path)))
        return hashlib.sha256(os.fsencode(listing)).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(folder: Path) -> Iterator[str]:
    """The files at any depth, by relative path. Hidden ones and results folders are no part of it."""
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_file():
            yield path.name
        elif path.is_dir() and not _loops(path) and not (path / STATE).exists():
            yield from (f"{path.name}/{name}" for name in files_in(path))


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and any(map(folder.samefile, folder.parents))
