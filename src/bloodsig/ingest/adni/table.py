"""One of ADNI's tables: recognising it by its columns, and reading them."""

import io
import re
import tarfile
import zipfile
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from bloodsig.cohorts.columns import bad_cell, find_column, plain_name, to_dates, to_numbers
from bloodsig.cohorts.numbers import is_missing
from bloodsig.errors import InputError
from bloodsig.ingest.containers.r_files import read_samples
from bloodsig.ingest.tables.files import MAX_WHOLE_BYTES, AnyPath
from bloodsig.ingest.tables.text import read_table

EXPRESSION = "expression"
CSF_SUBSTUDY = (
    "CSF substudy"  # Elecsys results of a few people, which must not stand in for the whole study's
)
CDR_BOXES = ["CDMEMORY", "CDORIENT", "CDJUDGE", "CDCOMMUN", "CDHOME", "CDCARE"]

_VISIT = "VISCODE|VISCODE2|VISDATE|EXAMDATE"

# What a table needs beside RID; `|` joins alternatives. The first match wins, so ADNIMERGE, which has
# columns of most others, leads. ADNI1's ADAS scores are a download of their own, beside the later phases'.
_COLUMNS = {
    "ADNIMERGE": ["COLPROT", "VISCODE", "EXAMDATE", "DX", "MMSE"],
    "REGISTRY": ["VISCODE", "EXAMDATE", "RGCONDCT|VISTYPE|RGSTATUS|PTSTATUS"],
    "MMSE": [_VISIT, "MMSCORE"],
    "DXSUM": [_VISIT, "DIAGNOSIS|DXCURREN|DXCHANGE"],
    "CDR": [_VISIT, f"CDRSB|{CDR_BOXES[0]}"],
    "ADAS": [_VISIT, "TOTAL13"],
    "ADASSCORES": [_VISIT, "TOTALMOD"],
    "PTDEMOG": ["PTGENDER", "PTDOB|PTDOBYY"],
    "APOERES": ["GENOTYPE|APGEN1"],
    "FHQ": ["FHQMOM", "FHQDAD"],
    "UPENNBIOMK_MASTER": ["BATCH", "ABETA", "TAU", "PTAU", "DRAWDTE|ABETA_RAW"],
    # AB40 is in UPENNBIOMKADNIDIAN2017 and UPENNBIOMK12, and DRAWDATE in UPENNBIOMK10.
    CSF_SUBSTUDY: ["ABETA|ABETA42", "TAU", "PTAU", "AB40|A4240|DRAWDATE"],
    "UPENNBIOMK_ROCHE_ELECSYS": [_VISIT, "ABETA42", "TAU", "PTAU"],
    "UPENNBIOMK9": [_VISIT, "ABETA", "TAU", "PTAU"],
    "UPENN_PLASMA_FUJIREBIO_QUANTERIX": [_VISIT, "PT217_F"],
    "C2N_PRECIVITYAD2_PLASMA": [_VISIT, "PT217_C2N"],
}
KINDS = list(_COLUMNS)

_DICTIONARY_NAME = re.compile(r"(?<![a-z])(data)?dic(t|tionary)?(?![a-z])", re.I)
_SUBSTUDY_NAME = re.compile(r"ADNI[\W_]?DIAN", re.I)
_MEASUREMENT = re.compile(r"[+-]?\d+([.,]\d+)?(E[+-]?\d+)?")

DATE = "datetime64[us]"

_MISSING_CODE = "[-\N{MINUS SIGN}][14](?:[.,]0*)?"
_TRANSLATED = r"sc|scmri|bl|m\d+"
_ADNI2_NEWCOMER = {"v01": "sc", "v02": "scmri", "v03": "bl", "v04": "m03", "v05": "m06"}

ARCHIVE_NAME = re.compile(r"[^.].*\.(tar|tar\.gz|tgz)", re.I)
MAX_ARCHIVE_BYTES = 2_000_000_000  # unpacked; ADNIMERGE2 has about a tenth of that


def kind_of(name: str, rows: list[list[str]]) -> str | None:
    """The kind of the file with this name and these first rows; None for an unrelated file."""
    if _DICTIONARY_NAME.search(name):
        return None
    rows = [[cell.strip().upper() for cell in row] for row in rows if "".join(row).strip()]
    if _is_expression(rows):
        return EXPRESSION
    for header in (set(row) for row in rows if "RID" in row):
        for kind, columns in _COLUMNS.items():
            if all(header.intersection(column.split("|")) for column in columns):
                return CSF_SUBSTUDY if "PTAU" in columns and _SUBSTUDY_NAME.search(name) else kind
    return None


def _is_expression(rows: list[list[str]]) -> bool:
    """A data dictionary can have the same row labels, but goes on to describe LocusLink and Symbol."""
    labels = [plain_name(row[0]) for row in rows]
    if "subjectid" not in labels or "probeset" not in labels:
        return False
    below = labels.index("probeset") + 1
    if {"locuslink", "symbol"}.intersection(labels[below:]):
        return False
    return any(_MEASUREMENT.fullmatch(cell) for row in rows[below:] for cell in row[1:])


def phase_names(text: pd.Series) -> pd.Series:
    return text.str.normalize("NFKC").str.upper().str.replace(r"[\W_]", "", regex=True)


def translate(codes: pd.Series) -> pd.Series:
    """Each code's VISCODE2 where that is the same for everyone; "" otherwise, as for v06 and v11."""
    fixed = codes.replace(_ADNI2_NEWCOMER)
    return fixed.where(fixed.str.fullmatch(_TRANSLATED), "")


class AdniTable:
    """Columns are found by name in any letter case. An absent column reads as missing values."""

    def __init__(self, path: AnyPath, people: Collection[float]) -> None:
        self.name = path.name
        self._people = people  # the RIDs that have a draw
        if kind := table_kind(path.name):
            self.cells = read_samples(path).reset_index(drop=True)
            self.cells.attrs = {"name": path.name}
            if kind_of(path.name, [list(self.cells)]) != kind:
                raise InputError(f"{path.name} lacks the columns of ADNI's {kind} table.")
        else:
            # Free-text columns, which are never used, hold bytes of many encodings.
            self.cells = read_table(path, errors="replace")
        self._columns = {column.upper() for column in self.cells}

    def has(self, column: str) -> bool:
        return column in self._columns

    def text(self, column: str) -> pd.Series:
        """The cells, with "" for blank, NA and ADNI's codes -1 and -4."""
        if not self.has(column):
            return self._filled("", str)
        cells = self.cells[find_column(self.cells, column)]
        return cells.mask(is_missing(cells) | cells.str.fullmatch(_MISSING_CODE), "")

    def numbers(self, column: str) -> pd.Series:
        return to_numbers(self.text(column)) if self.has(column) else self._filled(np.nan, float)

    def dates(self, column: str) -> pd.Series:
        if not self.has(column):
            return self._filled(pd.NaT, DATE)
        cells = self.text(column)
        dates = pd.to_datetime(cells, format="%Y-%m-%d", errors="coerce").astype(DATE)  # as ADNI writes them
        return dates if dates.count() == (cells != "").sum() else to_dates(cells)

    def _filled(self, value: object, dtype: type | str) -> pd.Series:
        return pd.Series(value, self.cells.index, dtype)

    def labels(self, column: str, meanings: Mapping[str, object]) -> pd.Series:
        """What each cell means. The keys are patterns for the portal's numbers and the R package's words."""
        cells = self.text(column)
        by_name = {
            cell: meaning
            for cell in cells.unique()
            for pattern, meaning in meanings.items()
            if re.fullmatch(rf"(?:{pattern})(?:[.,]0+)?", cell, re.I)
        }
        # ADNI adds codes for its later phases. They matter only for people who have a draw.
        if (unknown := ~cells.isin([*by_name, ""]) & self.rid.isin(self._people)).any():
            raise bad_cell(cells, unknown.to_numpy(), "one of that column's codes")
        return cells.map(by_name).astype(object)

    @cached_property
    def rid(self) -> pd.Series:
        """The participant's number; NaN in a row that has none."""
        numbers = self.numbers("RID")
        if (broken := np.mod(numbers, 1) > 0).any():
            raise bad_cell(self.text("RID"), broken.to_numpy(), "a participant's number")
        return numbers

    @cached_property
    def visits(self) -> pd.DataFrame:
        """Each row's `rid`, `phase`, `code`, `translated` code and own `date`, as far as the table says."""
        code = self.text("VISCODE").str.lower()
        translated = translate(self.text("VISCODE2").str.lower())
        # USERDATE is the day of data entry, and never stands in for these.
        exam, visit, tap = map(self.dates, ("EXAMDATE", "VISDATE", "DRAWDTE"))
        return pd.DataFrame(
            {
                "rid": self.rid,
                "phase": phase_names(self.text("PHASE" if self.has("PHASE") else "COLPROT")),
                "code": code,
                "translated": translated.mask(translated == "", translate(code)),
                "date": tap.fillna(exam).fillna(visit),
            }
        )


def table_kind(name: str) -> str | None:
    """The kind of table in an R file. The package has over 200, too many to open, so its names decide."""
    stem, _, suffix = name.upper().rpartition(".")
    return stem if suffix in ("RDA", "RDATA") and stem in KINDS else None


def is_package(folder: AnyPath) -> bool:
    return (folder / "DESCRIPTION").exists() and (folder / "data").exists()


def packed_tables(path: AnyPath) -> zipfile.ZipFile:
    """The tables in a tar archive that are used. They are held in memory, and nothing is written to disk."""
    tables, kept = zipfile.ZipFile(io.BytesIO(), "w"), 0
    try:
        with path.open("rb") as file, tarfile.open(fileobj=file, mode="r|*") as archive:
            for number, member in enumerate(archive):
                name = PurePosixPath(member.name).name
                kept += member.size if table_kind(name) else 0
                if archive.offset > MAX_ARCHIVE_BYTES or kept > MAX_WHOLE_BYTES:
                    raise InputError(f"{path.name} is far larger than ADNIMERGE2. Unpack it first.")
                if member.isfile() and table_kind(name) and (content := archive.extractfile(member)):
                    tables.writestr(f"{number}/{name}", content.read())
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, OSError) as error:
        raise InputError(f"{path.name} is truncated or damaged. Download or copy it again.") from error
    tables.filename = path.name
    return tables
