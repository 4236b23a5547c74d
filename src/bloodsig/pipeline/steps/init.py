"""`bloodsig init`: draft a study file from the user's files."""

import os
import re
import zipfile
from pathlib import Path

from bloodsig.errors import InputError
from bloodsig.ingest.draft import draft_study
from bloodsig.ingest.read_cohort import read_cohort
from bloodsig.ingest.tables.files import open_bytes
from bloodsig.study import CohortSpec

_SUFFIXES = re.compile(r"(_series_matrix|[_.-]expr(ession)?)?(\.(gz|txt|csv|tsv|xlsx?|parquet|zip))*$", re.I)


def init(expression: Path, samples: Path | None, out: Path) -> None:
    """`expression` is a table, a GEO series matrix, or a folder or zip of ADNI downloads."""
    if out.exists():
        raise InputError(f"{out} exists already. Move it, or name another file.")
    paths = {_kind(expression): expression} | ({"samples": samples} if samples else {})
    if set(paths) == {"expression"}:
        raise InputError(f"{expression.name} needs a sample table too: `bloodsig init EXPRESSION SAMPLES`.")
    origin = {key: _relative(path, out.parent) for key, path in paths.items()}
    name = _SUFFIXES.sub("", expression.resolve().name, count=1) or "study"
    spec = CohortSpec.model_validate({"name": name, **origin})
    text = draft_study(name, read_cohort(spec, {origin[key]: path for key, path in paths.items()}), origin)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error


def _kind(path: Path) -> str:
    if path.is_dir() or (path.suffix.lower() == ".zip" and zipfile.is_zipfile(path)):
        return "adni"
    with open_bytes(path) as file:
        return "geo" if re.search(rb"!Series_|!Sample_|\^DATABASE", file.read(4096)) else "expression"


def _relative(path: Path, folder: Path) -> str:
    name = Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    return f"./{name}" if re.fullmatch(r"[\w-]+", name) else name  # a bare GSE1 would ask for a download
