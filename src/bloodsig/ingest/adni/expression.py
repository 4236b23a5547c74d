"""ADNI_Gene_Expression_Profile.csv: rows about the samples, then a row for each probe set."""

import csv
import re
from itertools import chain
from statistics import mode

import pandas as pd

from bloodsig.cohorts.cohort import GENE_SEPARATOR, RawCohort
from bloodsig.cohorts.columns import plain_name
from bloodsig.cohorts.numbers import find_style, is_missing
from bloodsig.errors import InputError, examples
from bloodsig.ingest.adni.table import phase_names
from bloodsig.ingest.geo.series_matrix import SIMULATED_SUMMARY
from bloodsig.ingest.tables.files import AnyPath, open_bytes
from bloodsig.ingest.tables.layout import read_top
from bloodsig.ingest.tables.numeric_reader import check_size, read_block
from bloodsig.ingest.tables.text import numbered, unique_ids

PLATFORM = "GPL13667"
PTID = re.compile(r"\d{3}_S_\d+", re.I)

_REQUIRED = ("Phase", "Visit", "SubjectID")
_ABOUT = {
    "PTID": "subjectid",
    "Phase": "phase",
    "Visit": "visit",
    "plate": "affyplate",
    "RIN": "rin",
    "YearofCollection": "yearofcollection",
}


def read_profile(path: AnyPath) -> RawCohort:
    """The arrays, with what the file itself says about each sample."""
    with open_bytes(path) as file:
        separator, top, lines = read_top(file, path.name)
        rows = [[cell.strip() for cell in next(csv.reader([line], delimiter=separator))] for line in top]
        about, start = _rows_about_samples(rows, path.name)
        columns = _sample_columns(about, path.name)
        check_size(1, len(columns), path.name)
        samples = _samples(about, columns)
        header = about["probeset"].copy()
        for at, sample in zip(columns, samples.index, strict=True):
            header[at] = sample
        cells = (cell for row in rows[start:] for cell in row[columns[0] : columns[-1] + 1])
        text, values = read_block(
            chain(top[start:], lines),
            header,
            columns,
            separator=separator,
            name=path.name,
            style=find_style(cells, path.name, separator),
        )
    features = _features(text, header, path.name)
    expression = pd.DataFrame(values.T, samples.index, features.index, copy=False)
    simulated = any(SIMULATED_SUMMARY in line for line in top[:start])
    return RawCohort(expression, samples, features, platform=PLATFORM, simulated=simulated)


def _rows_about_samples(rows: list[list[str]], name: str) -> tuple[dict[str, list[str]], int]:
    """The rows down to ProbeSet, by their labels and equally long, and the number of the row after them."""
    labels = [plain_name(row[0]) if row else "" for row in rows]
    end = labels.index("probeset") + 1 if "probeset" in labels else 0
    if absent := [label for label in (*_REQUIRED, "ProbeSet") if plain_name(label) not in labels[:end]]:
        raise InputError(
            f"{name} is not laid out as ADNI's: no row at its top is labelled {examples(absent)}."
        )
    # The gene titles' column may have no cell in these rows.
    width = max(*map(len, rows[:end]), mode([len(row) for row in rows[end:] if any(row)] or [0]))
    padded = [row + [""] * (width - len(row)) for row in rows[:end]]
    return dict(zip(labels[:end], padded, strict=True)), end


def _sample_columns(about: dict[str, list[str]], name: str) -> list[int]:
    """The columns with a SubjectID. A draw that lacks one is an error, not a column to skip."""
    subjects = about["subjectid"]
    columns = [at for at, cell in enumerate(subjects) if PTID.fullmatch(cell)]
    if not columns:
        raise InputError(f"{name} has no SubjectID like 002_S_0413. That row holds {examples(subjects[1:])}.")
    for at, phase in enumerate(about["phase"]):
        if phase.upper().startswith("ADNI") and about["visit"][at] and at not in columns:
            raise InputError(
                f"{name}: the SubjectID in column {at + 1} is {subjects[at]!r}, not an id like 002_S_0413."
            )
    return columns


def _samples(about: dict[str, list[str]], columns: list[int]) -> pd.DataFrame:
    """A sample's id is its PTID, with the visit added for someone who has several."""
    cells = {name: [about[row][at] if row in about else "" for at in columns] for name, row in _ABOUT.items()}
    samples = pd.DataFrame(cells, dtype=str).apply(lambda column: column.mask(is_missing(column), ""))
    ptid = samples["PTID"] = samples["PTID"].str.upper()
    samples["Phase"] = phase_names(samples["Phase"])
    samples["Visit"] = samples["Visit"].str.lower()
    samples["RIN"] = samples["RIN"].str.replace(",", ".").mask(samples["RIN"].str.startswith("-"), "")
    samples.insert(0, "RID", ptid.str.split("_").str[-1].astype(int).astype(str))
    ids = ptid.mask(ptid.duplicated(keep=False), ptid + "_" + samples["Visit"])
    return samples.set_axis(pd.Index(numbered(ids), name="sample", dtype=str))


def _features(text: pd.DataFrame, header: list[str], name: str) -> pd.DataFrame:
    probes = unique_ids(text[0].tolist(), "feature", name)
    if probes.empty:
        raise InputError(f"{name} has no probe sets.")
    at = {plain_name(header[position]): position for position in text}
    genes = pd.DataFrame(
        {
            key: text[at[label]]
            for key, label in (("symbol", "symbol"), ("entrez", "locuslink"))
            if label in at
        },
        text.index,
    )
    for key in genes:
        several = genes[key].str.contains("||", regex=False)
        genes.loc[several, key] = genes[key][several].str.replace(r"\s*\|\|\s*", GENE_SEPARATOR, regex=True)
    if "entrez" in genes:
        genes["entrez"] = genes["entrez"].str.replace("LOC", "")
    return genes.set_axis(probes)
