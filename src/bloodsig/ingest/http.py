"""One download: shown as it goes, retried, and checked before it takes its place."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep
from typing import TYPE_CHECKING, TypeVar

from bloodsig import __version__
from bloodsig.errors import InputError
from bloodsig.ingest.tables.files import DamagedFile

if TYPE_CHECKING:  # requests and rich are slow to import, and most runs download nothing
    import requests

ATTEMPTS = 5
LONGEST_WAIT = 60  # seconds, whatever the server asks for
TIMEOUT = 60  # seconds of silence
MAX_BYTES = 4_000_000_000

_PASSING = (403, 404, 408, 429, *range(500, 600))  # at NCBI even a 403 or 404 can pass

# Environment variable -> the address that it replaces, for a mirror.
ADDRESSES = {
    "BLOODSIG_GEO_URL": "https://ftp.ncbi.nlm.nih.gov/geo",
    "BLOODSIG_GEO_QUERY_URL": "https://www.ncbi.nlm.nih.gov/geo/query",
    "BLOODSIG_HGNC_URL": "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv",
    "BLOODSIG_AGORA_URL": "https://agora.adknowledgeportal.org/api/v1",
    "BLOODSIG_CURATEDTB_URL": "https://raw.githubusercontent.com/wejlab/curatedTBData",
}

Checked = TypeVar("Checked")


class DownloadError(InputError):
    """The server did not deliver."""


class Absent(DownloadError):
    """The server kept saying that it has no such file."""


def address(variable: str, path: str) -> str:
    return f"{(os.environ.get(variable) or ADDRESSES[variable]).rstrip('/')}/{path}"


@contextmanager
def scratch(cache: Path) -> Iterator[Path]:
    """A folder on the cache's own file system, so that moving a file out of it is atomic."""
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=cache) as folder:
            yield Path(folder)
    except OSError as error:
        raise InputError(
            f"Cannot write to the cache {cache}: {error.strerror}. Set BLOODSIG_CACHE to another folder."
        ) from error


def download(url: str, file: Path, check: Callable[[Path], Checked], attempts: int = ATTEMPTS) -> Checked:
    """Save `url` as `file` and return what `check` makes of it.

    urllib3 retries failed connections and refusals. A bad body shows only later, so it is retried here.
    """
    import requests

    for attempt in range(attempts):
        if attempt:
            sleep(2 ** (attempt - 1))
        try:
            _save(url, file, attempts)
            return check(file)
        except DamagedFile as error:
            cause = error
        except requests.RequestException as error:
            raise DownloadError(f"Cannot download {url}: {_network_cause(error)}") from error
    raise DownloadError(f"Cannot download {url}: {cause}") from cause


@contextmanager
def _get(url: str, attempts: int) -> Iterator["requests.Response"]:
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    retry = Retry(
        attempts - 1,
        status_forcelist=_PASSING,
        backoff_factor=0.5,
        retry_after_max=LONGEST_WAIT,
        raise_on_status=False,
    )
    with requests.Session() as session:
        session.headers["User-Agent"] = f"bloodsig/{__version__}"
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        with session.get(url, stream=True, timeout=TIMEOUT) as response:
            if response.status_code != 200:
                kind = Absent if response.status_code in (403, 404) else DownloadError
                raise kind(
                    f"Cannot download {url}: the server answered {response.status_code} {response.reason}."
                )
            try:
                yield response
            except requests.RequestException as error:
                raise DamagedFile("the connection broke, and the download was truncated.") from error


def _network_cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate was not accepted. Behind a proxy, set REQUESTS_CA_BUNDLE."
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server cannot be reached, or stopped answering. Is this machine offline?"
    return f"{error}"


def _save(url: str, file: Path, attempts: int) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

    console = Console(stderr=True)
    if not console.is_terminal:
        print(f"Downloading {file.name}", file=sys.stderr)
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with _get(url, attempts) as response:
        length = response.headers.get("Content-Length", "")
        total = int(length) if length.isdecimal() else 0
        with (
            Progress(*columns, console=console, disable=not console.is_terminal) as bar,
            file.open("wb") as out,
        ):
            task = bar.add_task(file.name, total=total or None)
            _refuse_too_large(url, total)
            for chunk in response.iter_content(1 << 16):
                _refuse_too_large(url, out.tell() + len(chunk))
                out.write(chunk)
                bar.update(task, completed=response.raw.tell() or out.tell())


def _refuse_too_large(url: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{url} is over {MAX_BYTES:,} bytes, which is the limit for a download.")
