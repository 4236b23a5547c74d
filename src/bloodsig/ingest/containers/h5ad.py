"""AnnData's .h5ad files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.errors import InputError
from bloodsig.ingest.containers.assays import as_text, assay_cohort, choose_assay
from bloodsig.ingest.tables.files import open_table, seekable
from bloodsig.ingest.tables.matrix_labels import Options
from bloodsig.ingest.tables.numeric_reader import MAX_FEATURES, MAX_VALUES, check_size


def read_expression(path: Path, options: Options) -> RawCohort:
    """`X`, a layer or `raw`, with `obs` as the sample table and `var` as the genes."""
    with _open(path) as store:
        places = (
            {"X": "X"} | {layer: f"layers/{layer}" for layer in store.get("layers", ())} | {"raw": "raw/X"}
        )
        places = {assay: place for assay, place in places.items() if place in store}
        if not places:
            raise InputError(f"{path.name} holds no expression matrix: it has no X and no layer.")
        place = places[choose_assay(places, options.assay, path.name)]
        rows, columns = store[place].attrs["shape"] if "shape" in store[place].attrs else store[place].shape
        check_size(rows, columns, path.name)
        values = _read(store[place], MAX_VALUES, path.name)
        samples = _read(store["obs"], MAX_FEATURES, path.name)
        features = _read(store["raw/var" if place == "raw/X" else "var"], MAX_FEATURES, path.name)
        return assay_cohort(values, samples, features, path.name, options)


def read_samples(path: Path) -> pd.DataFrame:
    with _open(path) as store:
        return as_text(_read(store["obs"], MAX_FEATURES, path.name).reset_index(allow_duplicates=True))


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    import h5py

    with open_table(path) as file:
        try:
            with h5py.File(seekable(file, path.name), "r") as store:
                if not {"obs", "var"} <= set(store):
                    raise InputError(f"{path.name} is an HDF5 file, but not AnnData: it has no obs and var.")
                yield store
        except InputError:
            raise
        except Exception as error:  # h5py and anndata have no one class for a bad file
            raise InputError(f"{path.name} is a truncated or unreadable h5ad file: {error}") from error


def _read(element: Any, most_values: int, name: str) -> Any:
    """A small file can declare a vast array, or one that is kept in another file."""
    import h5py
    from anndata.io import read_elem

    def check(_: str, part: Any) -> None:
        if isinstance(part, h5py.Dataset) and (part.external or part.is_virtual):
            raise InputError(f"{name} keeps its data in other files. Write it again as one h5ad file.")
        if isinstance(part, h5py.Dataset) and (part.size or 0) > most_values:
            raise InputError(f"{name} has an array of over {most_values:,} values, the limit.")

    check("", element)
    if isinstance(element, h5py.Group):
        element.visititems(check)
    with warnings.catch_warnings(action="ignore"):  # about files from older versions
        return read_elem(element)
