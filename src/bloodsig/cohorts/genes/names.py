"""How files spell genes: lists in one cell, Entrez and Ensembl ids, and what spreadsheets leave behind."""

import re
from collections import Counter
from collections.abc import Collection

_SEPARATORS = re.compile(r"//+|[|;,]")
_NO_GENE = {"", "-", "--", "---", "na", "n/a", "#n/a", "nan", "null", "none"}
_THOUSANDS = r"[1-9][0-9]{0,2}(?:[., '\u00a0\u202f][0-9]{3})+"  # as a spreadsheet groups digits
_ENTREZ = re.compile(rf"(?:LOC)?([1-9][0-9]*)(?:\.0)?|{_THOUSANDS}")
_ENSEMBL = re.compile(
    r"(ENS[A-Z]{0,3}[GT][0-9]{11})(?:\.[0-9]+)?(_PAR_Y)?", re.I
)  # a gene on X, and its copy on Y
_MONTH = r"(?:mar|sep|sept|dec|oct|nov|feb|apr|mrz|dez|okt)"
_DATE = re.compile(
    rf"\d\d?[-./ ] ?{_MONTH}\.?(?:[-./ ]\d{{2,4}})?|{_MONTH}[-/ ]\d\d"
    r"|(?:\d{4}-\d\d-\d\d|\d\d?[-./]\d\d?[-./]\d{2,4})(?:[ T][0-9:]+)?",
    re.I,
)

_MARCH = (55016, 51257, 115123, 57574, 54708, 10299, 64844, 220972, 92979, 162333, 441061)
_SEPT = (1731, 4735, 55964, 5414, 5413, 23157, 989, 23176, 10801, 151011, 55752, 124404, 641977, 346288)

# Entrez id -> the symbol, as it was before HGNC's renaming of 2020, that a spreadsheet reads as a date.
DATE_PRONE = {
    "50514": "DEC1",
    "64757": "MARC1",
    "54996": "MARC2",
    "9403": "SEP15",
    **{str(entrez): f"MARCH{number}" for number, entrez in enumerate(_MARCH, 1)},
    **{str(entrez): f"SEPT{number}" for number, entrez in enumerate(_SEPT, 1)},
}


def split_genes(cell: str) -> list[str]:
    """The names in one cell, without the marks that stand for none."""
    if not cell or cell.isalnum():  # as most are
        return [] if cell.casefold() in _NO_GENE else [cell]
    names = map(str.strip, _SEPARATORS.split(cell))
    return [name for name in names if name.casefold() not in _NO_GENE]


def entrez_id(name: str) -> str:
    """The id in `7412`, `7412.0`, `7.412` or `LOC7412`; "" for anything else."""
    if not (match := _ENTREZ.fullmatch(name)):
        return ""
    return match[1] or re.sub(r"\D", "", name)


def without_version(name: str) -> str:
    """An Ensembl id loses its version; any other name stays as it is."""
    match = _ENSEMBL.fullmatch(name)
    return (match[1] + (match[2] or "")).upper() if match else name


def is_ensembl(name: str) -> bool:
    return _ENSEMBL.fullmatch(name) is not None


def in_versions_of(ids: list[str], wanted: Collection[str]) -> list[str]:
    """The ids, with each Ensembl id in the version that `wanted` has, if that leaves no doubt."""
    spelling = {without_version(name): name for name in wanted if is_ensembl(name)}
    if not spelling:
        return ids
    versions = Counter(map(without_version, set(ids)))
    wanted_versions = Counter(map(without_version, set(wanted)))
    spelling = {bare: name for bare, name in spelling.items() if versions[bare] == wanted_versions[bare] == 1}
    return [spelling.get(without_version(name), name) for name in ids]


def without_number(name: str) -> str:
    """The id in the file: a table's second row for Y_RNA is read as `Y_RNA (2)`."""
    return re.sub(r" \([0-9]+\)$", "", name) if name.endswith(")") else name


def symbol_key(name: str) -> str:
    """A name whatever its letter case, but for the likes of `thrB`: a bacterial control, not THRB."""
    name = without_version(name.replace(" ", ""))
    return name if name[:1].islower() and not name.islower() else name.upper()


def is_number(name: str) -> bool:
    return name.isascii() and name.isdigit()


def is_date(name: str) -> bool:
    """Whether this is what a spreadsheet makes of a symbol such as MARCH3."""
    return _DATE.fullmatch(without_number(name)) is not None
