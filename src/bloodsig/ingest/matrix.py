"""An expression table, either way round, with or without annotation columns."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import DTypeLike

from bloodsig.cohort import RawCohort
from bloodsig.errors import InputError, examples
from bloodsig.ingest.block import Block, check_size, not_a_number, read_block
from bloodsig.ingest.files import as_typed, format_of, open_bytes
from bloodsig.ingest.layout import find_layout
from bloodsig.ingest.numbers import MISSING, find_style, looks_numeric
from bloodsig.ingest.parquet import data_columns, open_parquet
from bloodsig.ingest.text import numbered, plain_name, to_numbers

# Column names, in lower case and without punctuation.
_SYMBOL = re.compile(r"(gene|hgnc)?symbols?|(external)?genename")
_ENTREZ = re.compile(r"entrez(gene)?(id)?|ncbigeneid|locuslink")
_FEATURE_IDS = re.compile(r"(gene|probe|probeset|feature|transcript|symbol|ensembl).*|idref")
_SAMPLE_IDS = re.compile(r"(sample|subject|patient|participant)s?(id|name)?")
_NOT_VALUES = re.compile(
    f"{_SYMBOL.pattern}|{_ENTREZ.pattern}|{_SAMPLE_IDS.pattern}|chr|chromosome(name)?|strand|description|"
    "(gene|effective|transcript)?(length|start|end|id)(position|bp)?|arrayaddressid"
)
_DATE = re.compile(r"\d{1,2}-[A-Za-z]{3}|[A-Za-z]{3}-\d\d|\d{4}-\d\d-\d\d")
_TOTALS = (
    r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|(grand )?totals?|sum"  # HTSeq, STAR, people
)
_POINT_GROUPS = re.compile(r"[1-9]\d{0,2}\.\d{3}")

_COUNT_LINES_ABOVE = 100_000_000  # bytes on disk; a smaller file is measured as it is read
_PARQUET_HEAD = 200


class _Known(NamedTuple):
    samples: frozenset[str]
    features: frozenset[str]


def read_expression(
    path: Path,
    *,
    samples: Collection[str] | None = None,
    features: Collection[str] | None = None,
    dtype: DTypeLike = np.float32,
) -> RawCohort:
    """The whole table, samples by features, on the file's scale. Known ids settle which way round it is."""
    known = _Known(*(frozenset(() if ids is None else ids) - {""} for ids in (samples, features)))
    with open_bytes(path) as file:
        read = _read_parquet if format_of(file) == "parquet" else _read_text
        header, (text, values) = read(file, path, known, dtype)
    ids = _id_column(text, header, known)
    textual = set(text)
    down, across = text[ids].tolist(), [name for at, name in enumerate(header) if at not in textual]
    beside = text.drop(columns=[at for at in text if at == ids or not header[at]])
    beside.columns = pd.Index(numbered(header[at] for at in beside), dtype=str)
    notes = [f"{path.name}: {examples(beside)} are not expression values."] if beside.shape[1] else []

    in_rows = _samples_in_rows(down, across, plain_name(header[ids]), known)
    sample_ids = _index(down if in_rows else across, "sample", path.name)
    feature_ids = _index(across if in_rows else down, "feature", path.name)
    expression = pd.DataFrame(values if in_rows else values.T, sample_ids, feature_ids, copy=False)
    sample_table = beside.set_axis(sample_ids) if in_rows else pd.DataFrame(index=sample_ids)
    annotation = pd.DataFrame(index=feature_ids) if in_rows else _annotation(beside.set_axis(feature_ids))
    if (totals := feature_ids.str.fullmatch(_TOTALS, case=False)).any():
        notes.append(f"{path.name}: the totals {examples(feature_ids[totals])} are not features.")
        expression, annotation = expression.loc[:, ~totals], annotation[~totals]
    return RawCohort(expression, sample_table, annotation, notes=notes)


def _read_text(file: IO[bytes], path: Path, known: _Known, dtype: DTypeLike) -> tuple[list[str], Block]:
    separator, header, head, lines = find_layout(file, path.name)
    if header[0].startswith("!") or "!Sample_geo_accession" in (row[0] for row in head):
        raise InputError(f"{path.name} is a GEO series matrix. Give it as `geo:`, not as `expression:`.")
    numeric = _numeric_columns(header, head, known, path.name)
    check_size(1, len(numeric), path.name)
    if path.stat().st_size > _COUNT_LINES_ABOVE:
        _check_length(path, len(numeric))
    cells = [row[at] for row in head for at in numeric]
    style = find_style(cells, path.name, separator)
    _refuse_thousands_points(cells, path.name)
    return header, read_block(
        lines, header, numeric, separator=separator, name=path.name, style=style, dtype=dtype
    )


def _refuse_thousands_points(cells: list[str], name: str) -> None:
    """Counts saved as 812 and 1.791. True decimals are all padded to one length, or else vary in length."""
    if all(_POINT_GROUPS.fullmatch(cell) for cell in cells if "." in cell):
        dotted = next((cell for cell in cells if "." in cell), None)
        whole = next((cell for cell in cells if len(cell) == 3 and cell.isdigit()), None)
        if dotted and whole:
            raise InputError(
                f"{name} holds {whole!r} beside {dotted!r}, whose point could mark decimals or thousands. "
                "Save it without thousands separators."
            )


def _check_length(path: Path, columns: int) -> None:
    """Count the lines first, so that an oversized table is refused before any of it is held."""
    lines = 0
    with open_bytes(path) as file:
        while chunk := file.read(1 << 22):
            lines += chunk.count(b"\n")
            check_size(max(lines - 1, 0), columns, path.name)


def _read_parquet(file: IO[bytes], path: Path, known: _Known, dtype: DTypeLike) -> tuple[list[str], Block]:
    with open_parquet(file, path.name) as parquet:
        rows = parquet.metadata.num_rows
        check_size(rows, parquet.metadata.num_columns - 1, path.name)
        order, header = data_columns(parquet)
        kinds = parquet.schema_arrow.types
        if pa.types.is_floating(kinds[order[0]]):
            raise InputError(f"{path.name} has no ids: its first column, {header[0]!r}, holds measurements.")

        def cells(at: int, limit: int = rows) -> list[str]:
            return [
                as_typed(cell).strip() for cell in parquet.reader.read_column(order[at])[:limit].to_pylist()
            ]

        typed = [pa.types.is_floating(kinds[at]) or pa.types.is_integer(kinds[at]) for at in order]
        shown = min(rows, _PARQUET_HEAD)
        zeros = ["0"] * shown
        head = list(zip(*(zeros if typed[at] else cells(at, shown) for at in range(len(order))), strict=True))
        numeric = _numeric_columns(header, head, known, path.name)
        text = pd.DataFrame({at: cells(at) for at in sorted({*range(len(order))} - {*numeric})}, dtype=str)
        row_ids = text.iloc[:, 0].tolist()
        values = np.empty((len(numeric), rows), dtype)
        for out, at in zip(values, numeric, strict=True):
            if typed[at]:
                out[:] = parquet.reader.read_column(order[at]).to_numpy()
            else:
                out[:] = to_numbers(pd.Series(cells(at), row_ids, name=header[at]))
            if (infinite := np.isinf(out)).any():
                raise not_a_number(path.name, str(out[infinite][0]), row_ids[infinite.argmax()], header[at])
    return header, Block(text, values.T)


def _numeric_columns(header: list[str], head: Sequence[Sequence[str]], known: _Known, name: str) -> list[int]:
    """Every column but the first, unless its name or its first cells say that it is annotation."""
    missing = {word.lower() for word in MISSING}

    def is_numeric(at: int) -> bool:
        if header[at] in known.samples or header[at] in known.features:
            return True
        if _NOT_VALUES.fullmatch(plain_name(header[at])):
            return False
        if looks_numeric(head[0][at]) and looks_numeric(head[-1][at]):
            return True
        cells = [row[at] for row in head if row[at].lower() not in missing]
        if not cells:
            return bool(header[at])
        # A few words among numbers are mistakes to report, not a reason to drop the column.
        return 2 * sum(map(looks_numeric, cells)) >= len(cells)

    if not head:
        raise InputError(f"{name} has no rows below its header.")
    numeric = [at for at in range(1, len(header)) if is_numeric(at)]
    first_is_known = header[0] in known.samples or header[0] in known.features
    if first_is_known and len(numeric) < len(header) - 1 and any(looks_numeric(row[0]) for row in head):
        numeric.insert(0, 0)  # the ids are further right
    if not numeric:
        raise InputError(f"{name} has no column of numbers. Its columns are {examples(header)}.")
    return numeric


def _id_column(text: pd.DataFrame, header: list[str], known: _Known) -> int:
    """The first column, unless it is R's row numbers, or only another column holds the known ids."""
    if text.shape[1] == 1:
        return text.columns[0]
    counted = text.iloc[:, 0].tolist() in ([str(n + start) for n in range(len(text))] for start in (0, 1))
    numbers_only = counted and not header[0] and text.iloc[:, 1].is_unique
    candidates = list(text)[numbers_only:]
    held = (at for at in candidates if text[at].is_unique and not known.samples.isdisjoint(text[at].tolist()))
    return candidates[0] if known.samples.intersection(header) else next(held, candidates[0])


def _samples_in_rows(down: list[str], across: list[str], corner: str, known: _Known) -> bool:
    def share(ids: list[str], among: frozenset[str]) -> float:
        folded = {label.casefold() for label in among}
        return len(folded.intersection(map(str.casefold, ids))) / len(ids)

    evidence = (
        share(down, known.samples)
        + share(across, known.features)
        - share(across, known.samples)
        - share(down, known.features)
    )
    if evidence:
        return evidence > 0
    if _FEATURE_IDS.fullmatch(corner):
        return False
    return bool(_SAMPLE_IDS.fullmatch(corner)) or len(down) < len(across)


def _index(ids: list[str], kind: str, name: str) -> pd.Index:
    index = pd.Index(ids, name=kind, dtype=str)
    if "" in index:
        at = ids.index("")
        raise InputError(f"{name} has a {kind} with no id" + (f", after {ids[at - 1]!r}." if at else "."))
    twice = index[index.duplicated()].unique()
    # A spreadsheet turns both MARC1 and MARCH1 into 1-Mar.
    twice = [label for label in twice if kind == "sample" or not _DATE.fullmatch(label)]
    if twice:
        raise InputError(f"{name} has duplicate {kind} ids: {examples(twice)}. Each {kind} needs its own.")
    return index if index.is_unique else pd.Index(numbered(ids), name=kind, dtype=str)


def _annotation(beside: pd.DataFrame) -> pd.DataFrame:
    found = {
        key: next((column for column in beside if names.fullmatch(plain_name(column))), None)
        for key, names in (("symbol", _SYMBOL), ("entrez", _ENTREZ))
    }
    return pd.DataFrame({key: beside[column] for key, column in found.items() if column}, beside.index)
