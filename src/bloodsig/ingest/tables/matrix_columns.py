"""What each column of an expression table holds: ids, annotation or measurements."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import pandas as pd

from bloodsig.cohorts.columns import plain_name
from bloodsig.cohorts.genes.names import without_version
from bloodsig.cohorts.numbers import MISSING, UNDETERMINED, looks_numeric
from bloodsig.errors import InputError, examples
from bloodsig.ingest.tables.sample_names import r_name, undecorated

# Column names, in lower case and without punctuation.
_SYMBOL = re.compile(r"(gene|prgene|hgnc)?symbols?|(external)?genename|featurename")
_ENTREZ = re.compile(r"entrez(gene)?(id)?|ncbigeneid|locuslink")
_FEATURE_IDS = re.compile(r"(gene|probe|probeset|feature|transcript|symbol|ensembl).*|idref")
_SAMPLE_IDS = re.compile(r"(sample|subject|patient|participant)s?(id|name)?")
_IDS = re.compile(f"(gene|probe|probeset|feature)(id)?|idref|{_SAMPLE_IDS.pattern}")
_NOT_VALUES = re.compile(
    f"{_SYMBOL.pattern}|{_ENTREZ.pattern}|{_IDS.pattern}|chr|chromosome(name)?|strand|description|"
    "(gene|effective|transcript)?(length|start|end|id)(position|bp)?|arrayaddressid|controltype|"
    "(percent)?samplesabovethreshold"
)
_OTHER_HEADINGS = re.compile(r"(gene|probe|feature|transcript|protein|mirna|target|name)s?|ensembl|hugo|x|v1")
# Stand-ins for numbers: undetermined wells, failed formulas, and counts in cells formatted as dates.
_FOR_A_NUMBER = re.compile(rf"{UNDETERMINED}|#(DIV/0|NUM|VALUE|REF)!|(1899|19[01]\d)-\d\d-\d\d.*")
_ID_WORDS = re.compile(
    "gene|probe|symbol|feature|transcript|ensembl|entrez|name|accession|barcode|column|index|sample|subject|"
    "patient|id$"
)
_FRACTION = re.compile(r"[.,]0*[1-9]")
_SOME_IDS = 200


class Known(NamedTuple):
    samples: frozenset[str]
    features: frozenset[str]

    @classmethod
    def of(
        cls,
        samples: Iterable[str] | None = None,
        features: Iterable[str] | None = None,
        table: pd.DataFrame | None = None,
    ) -> Self:
        ids = {*(() if samples is None else samples), *(() if table is None else possible_ids(table))}
        return cls(frozenset(ids - {""}), frozenset(() if features is None else features) - {""})


def possible_ids(table: pd.DataFrame) -> set[str]:
    """The cells of a sample table's columns that are named as ids, or are varied enough to hold them."""
    filled = {column: list(filter(None, cells.tolist())) for column, cells in table.items()}
    return {
        cell
        for column, cells in filled.items()
        if 2 * len(set(cells)) > len(cells) or _SAMPLE_IDS.fullmatch(plain_name(column))
        for cell in cells
    }


def has_headings(corner: str, beside: Iterable[str]) -> bool:
    """Whether the column of ids, or an annotation column beside it, has a usual name."""
    if not corner or any(names.fullmatch(plain_name(corner)) for names in (_NOT_VALUES, _OTHER_HEADINGS)):
        return True
    # A row's own annotation can be the word "gene".
    return any(_NOT_VALUES.fullmatch(name) and name != "gene" for name in map(plain_name, beside))


def numeric_columns(header: list[str], head: Sequence[Sequence[str]], known: Known, name: str) -> list[int]:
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
        return 2 * sum(looks_numeric(cell) or bool(_FOR_A_NUMBER.fullmatch(cell)) for cell in cells) >= len(
            cells
        )

    if not head:
        raise InputError(f"{name} has no rows below its header.")
    numeric = [at for at in range(1, len(header)) if is_numeric(at)]
    if numeric and _starts_with_values(header, head, known):
        if len(numeric) == len(header) - 1:
            raise no_ids(name, header)
        numeric.insert(0, 0)
    if not numeric:
        raise InputError(
            f"{name} has no column of numbers. Its columns are {examples(header)}. If it is the sample "
            "table, the two files may be swapped: `expression` is the one with the genes."
        )
    return numeric


def _starts_with_values(header: list[str], head: Sequence[Sequence[str]], known: Known) -> bool:
    """Whether the first column holds measurements, and not ids that are numbers."""
    ids, corner = known.samples | known.features, plain_name(header[0])
    first, last = [row[0] for row in head], [row[-1] for row in head]
    numbers = [cell for cell in first if looks_numeric(cell)]
    if header[0] in ids:
        return bool(numbers)
    named_as_ids = not corner or _FEATURE_IDS.fullmatch(corner) or _NOT_VALUES.fullmatch(corner)
    if named_as_ids or 2 * len(numbers) <= len(first) or not ids.isdisjoint(first):
        return False
    ids_last = _SAMPLE_IDS.fullmatch(plain_name(header[-1])) or not known.features.isdisjoint(last)
    return bool(ids_last or any(map(_FRACTION.search, numbers)))


def no_ids(name: str, header: list[str]) -> InputError:
    if all(looks_numeric(cell) or cell in MISSING for cell in header):
        return InputError(
            f"{name} seems to have no header row, or no ids: its first row holds only numbers, "
            f"{examples(header, 3)}. Add a first row that names each column, with the ids first, under `id`."
        )
    return InputError(
        f"{name} has no ids: its first column, {header[0]!r}, holds measurements. Put the ids first, as text "
        "in a column named `id`."
    )


def id_column(text: pd.DataFrame, header: list[str], known: Known) -> int:
    """The first column, unless it is row numbers or classes, or only another column holds the known ids."""
    if text.shape[1] == 1:
        return text.columns[0]
    candidates = list(text)[_starts_with_row_numbers(text, header, known) :]
    ids = known.samples | known.features
    distinct = [at for at in candidates if 2 * text[at][text[at] != ""].nunique() > len(text)]
    first = candidates[0]
    if distinct and first not in distinct and ids.isdisjoint(text[first]) and not _names_ids(header[first]):
        candidates = sorted(distinct, key=lambda at: not _names_ids(header[at]))
    # Symbols that repeat, as a gene's probes do, give way to a column of ids beside them.
    if _SYMBOL.fullmatch(plain_name(header[candidates[0]])) and not text[candidates[0]].is_unique:
        candidates.sort(
            key=lambda at: not (_FEATURE_IDS.fullmatch(plain_name(header[at])) and text[at].is_unique)
        )
    held = (at for at in candidates if text[at].is_unique and not ids.isdisjoint(text[at].tolist()))
    return next(held, candidates[0]) if ids.isdisjoint(header) else candidates[0]


def _names_ids(heading: str) -> bool:
    plain = plain_name(heading)
    usual = (_IDS, _SYMBOL, _ENTREZ, _OTHER_HEADINGS)
    return plain in ("id", "targetname", "detector") or any(names.fullmatch(plain) for names in usual)


def _starts_with_row_numbers(text: pd.DataFrame, header: list[str], known: Known) -> bool:
    """As R and pandas write them. Those of a filtered table have gaps, so the next column's name tells."""
    first, second = text.iloc[:, 0].tolist(), text.iloc[:, 1]
    if header[0] or not second.is_unique:
        return False
    if first in ([str(n + start) for n in range(len(text))] for start in (0, 1)):
        return True
    named = _IDS.fullmatch(plain_name(header[text.columns[1]]))
    wanted = known.samples if known.samples.isdisjoint(header) else frozenset()
    return bool(named) and all(map(str.isdigit, first)) and (wanted | known.features).isdisjoint(first)


def samples_in_rows(down: list[str], across: list[str], corner: str, known: Known) -> bool:
    def share(ids: list[str], among: frozenset[str]) -> float:
        folded = {without_version(label).casefold() for label in among}
        return (
            len(folded.intersection(without_version(label).casefold() for label in ids)) / len(ids)
            if among
            else 0
        )

    def rewritten(ids: list[str]) -> int:
        return sum(not listed.isdisjoint(map(r_name, undecorated(label))) for label in ids[:_SOME_IDS])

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
    listed = set(map(r_name, known.samples))
    if evidence := rewritten(down) - rewritten(across):
        return evidence > 0
    return bool(_SAMPLE_IDS.fullmatch(corner)) or len(down) < len(across)


def name_shape(label: str) -> str:
    """The same for ILMN_1343291 and ILMN_2055271, or for A1BG and A2M."""
    for run, mark in (("[A-Z]+", "A"), ("[a-z]+", "a"), ("[0-9]+", "9")):
        label = re.sub(run, mark, label)
    return label


def header_shift(
    header: list[str], head: Sequence[Sequence[str]], numeric: list[int], unnamed_ids: bool, known: Known
) -> str:
    """Why the header's names may stand one column to the side of their values; "" if they do not."""
    names = [header[at] for at in numeric]
    if unnamed_ids and not _is_r_layout(header, head, numeric, known):
        as_r = f" If that is the first, as R writes it, put `id` before {header[1]!r}."
        return (
            f"its rows have {len(header):,} cells and its header has {len(header) - 1:,}, so a column has no "
            f"name.{'' if _names_ids(header[1]) else as_r} Give each column its name, or remove the extra "
            "one, and see that no decimal comma splits a number in two"
        )
    listed = header[0] in known.samples and not known.samples.isdisjoint(names)
    if numeric[0] and (listed or _numbered_alike(header[0], names)) and not _names_ids(header[0]):
        return (
            f"{header[0]!r} stands above the ids, but is named like the columns of values. Start the header "
            "with a name for the ids, such as `id`, and see that each other name is above its own values"
        )
    return ""


def _is_r_layout(header: list[str], head: Sequence[Sequence[str]], numeric: list[int], known: Known) -> bool:
    """Whether the name that the header lacks is the first. `header` has a blank there."""
    first, others = header[numeric[0]], [header[at] for at in numeric[1:]]
    words = [
        not all(looks_numeric(row[at]) or row[at] in MISSING for row in head) for at in range(numeric[0])
    ]
    for at in range(1, numeric[0]):
        plain = plain_name(header[at])
        worded = _names_ids(header[at]) or plain in ("description", "strand")
        if worded and not words[at] and not (_ENTREZ.fullmatch(plain) and at > 1 and words[at - 1]):
            return False
    if numeric[0] > 1:  # read the other way, the first name would be that of the ids
        counted = [row[0] for row in head] == [str(n + 1) for n in range(len(head))]
        if _names_ids(header[1]) and not words[-1] and not counted:
            return False
    ids = known.samples | known.features
    if first in ids or _numbered_alike(first, others):
        return True
    if _names_ids(first) or (_ID_WORDS.search(plain_name(first)) and not re.search(r"\d$", first)):
        return False
    if not others or not set(map(r_name, known.samples)).isdisjoint(map(r_name, undecorated(first))):
        return True
    numbered = bool(re.search(r"\d", first)) and not re.match("unnamed|column|hg|grch", first, re.I)
    if head[0][0] in known.samples or not known.features.isdisjoint(others):  # it must pass for a gene
        return numbered or first.isupper()
    # A plain word could head the ids, and so could any name that stands before the listed samples.
    alike = (numbered or len(first) == 1) and name_shape(first) in map(name_shape, others)
    return alike and known.samples.isdisjoint(others)


def _numbered_alike(name: str, others: list[str]) -> bool:
    """As S01 and S02 are."""
    form = re.sub(r"\d+", "9", name)
    named = form != name and not looks_numeric(name)
    return named and any(re.sub(r"\d+", "9", other) == form for other in others[:_SOME_IDS])


def gene_columns(beside: pd.DataFrame) -> pd.DataFrame:
    by_kind = {
        key: next((column for column in beside if names.fullmatch(plain_name(column))), None)
        for key, names in (("symbol", _SYMBOL), ("entrez", _ENTREZ))
    }
    return pd.DataFrame({key: beside[column] for key, column in by_kind.items() if column}, beside.index)
