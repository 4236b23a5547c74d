"""The container formats. Each is read by the file here that has its name."""

from importlib import import_module
from pathlib import Path
from typing import Protocol

import pandas as pd

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.ingest.tables.files import CONTAINER_FORMATS
from bloodsig.ingest.tables.matrix_labels import Options


class Container(Protocol):
    """What such a file defines."""

    def read_expression(self, path: Path, options: Options) -> RawCohort: ...

    def read_samples(self, path: Path) -> pd.DataFrame:
        """The sample table alone, as text, with the ids in a column."""


CONTAINERS: dict[str, Container] = {
    name: import_module(f".{name}", __package__) for name in CONTAINER_FORMATS
}
