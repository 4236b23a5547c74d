"""The downloads that a study can ask for, and the cache that keeps them."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from bloodsig.errors import InputError, examples
from bloodsig.ingest.agora import download_targets
from bloodsig.ingest.annotation import read_hgnc, read_platform
from bloodsig.ingest.downloads.http import Absent, DownloadError, address, download, scratch
from bloodsig.ingest.geo.series_matrix import read_platform_id, read_series_matrix
from bloodsig.ingest.geo.text import open_lines
from bloodsig.ingest.tables.files import DamagedFile
from bloodsig.study.sources import Source, sources

_MATRIX = "_series_matrix.txt.gz"
_CURATED, _SUBMITTED = ".annot.gz", ".soft"
_HGNC = "hgnc_complete_set.txt"
_AGORA = "agora_targets.json"


def default_cache() -> Path:
    return Path(os.environ.get("BLOODSIG_CACHE") or user_cache_path("bloodsig")).expanduser()


def fetch(source: Source, cache: Path | None = None) -> Path:
    """A download's place in the cache. Only what is not there yet is fetched, so this works offline later.

    A series is a folder with its matrix and its platform's annotation; anything else is one file.
    """
    if source.kind == "file" or sources((source.name, source.kind)) != [source]:
        raise InputError(f"{source.name!r} names nothing that can be downloaded.")
    cache = (cache or default_cache()).absolute()
    if source.kind == "series":
        return _series(source.name.upper(), cache)
    if source.kind == "platform":
        return _platform(source.name.upper(), cache)
    if source.kind == "hgnc":
        url = address("BLOODSIG_HGNC_URL", _HGNC)
        return _cached(cache, cache / _HGNC, lambda file: download(url, file, _check_hgnc))
    return _cached(cache, cache / _AGORA, download_targets)


def annotation_in(folder: Path, platform: str) -> Path | None:
    """The platform's annotation, if the folder holds it under the name that `fetch` gives it."""
    files = (folder / f"{platform}{ending}" for ending in (_CURATED, _SUBMITTED))
    return next((file for file in files if platform and file.is_file()), None)


def _cached(cache: Path, target: Path, write: Callable[[Path], object]) -> Path:
    """`write` makes and checks the file elsewhere, so that the cache never shows a partial or bad one."""
    if not target.is_file():
        with scratch(cache) as folder:
            write(folder / target.name)
            target.parent.mkdir(exist_ok=True)
            (folder / target.name).replace(target)
    return target


def _geo_folder(kind: str, accession: str) -> str:
    return address("BLOODSIG_GEO_URL", f"{kind}/{accession[:3]}{accession[3:-3]}nnn/{accession}")


def _series(name: str, cache: Path) -> Path:
    matrix = _cached(cache, cache / name / f"{name}{_MATRIX}", lambda file: _download_matrix(name, file))
    platform = read_platform_id(matrix)
    if platform and not annotation_in(matrix.parent, platform):
        try:
            annotation = _platform(platform, cache)
        except InputError as error:
            raise DownloadError(
                f"{error}\nThe series itself is at {matrix}. Try again, or give that file as `geo`, "
                "with an `annotation` file."
            ) from error
        _cached(cache, matrix.with_name(annotation.name), lambda file: shutil.copyfile(annotation, file))
    return matrix.parent


def _download_matrix(name: str, file: Path) -> None:
    series = name.partition("-")[0]
    folder = f"{_geo_folder('series', series)}/matrix/"
    try:
        download(folder + file.name, file, read_series_matrix)
    except Absent as error:
        offered = _matrices_offered(series, folder, file.with_name(f"{series} index"))
        if offered and name not in offered:
            why = "has several platforms" if len(offered) > 1 else "has one series matrix"
            raise InputError(f"{series} {why}. As `geo`, write one of: {examples(offered, 20)}.") from error
        raise Absent(f"{error} Check the accession, and that the series is public.") from error


def _matrices_offered(series: str, url: str, file: Path) -> list[str]:
    """The names in the series' folder on the server. They only improve a message, so failure gives none."""
    try:
        index = download(url, file, Path.read_bytes).decode(errors="replace")
    except DownloadError:
        return []
    return sorted(set(re.findall(rf"({series}(?:-GPL[0-9]+)?){re.escape(_MATRIX)}", index)))


def _platform(name: str, cache: Path) -> Path:
    if found := annotation_in(cache, name):
        return found
    curated = f"{_geo_folder('platforms', name)}/annot/{name}{_CURATED}"
    # The record alone: the platform's family file also holds every sample ever run on it.
    submitted = address("BLOODSIG_GEO_QUERY_URL", f"acc.cgi?targ=self&acc={name}&form=text&view=full")
    try:
        return _cached(
            cache, cache / f"{name}{_CURATED}", lambda file: download(curated, file, read_platform)
        )
    except Absent:
        return _cached(
            cache, cache / f"{name}{_SUBMITTED}", lambda file: download(submitted, file, read_platform)
        )


def _check_hgnc(file: Path) -> None:
    with open_lines(file) as lines:
        widths = {line.count("\t") for line in lines}
    if len(widths) > 1:  # the table has no end marker, but every row has every cell
        raise DamagedFile(f"{file.name} is truncated.")
    try:
        read_hgnc(file)
    except InputError as error:
        raise DamagedFile(str(error)) from error
