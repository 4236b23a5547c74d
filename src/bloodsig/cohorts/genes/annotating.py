"""The final symbol and Entrez id of each feature."""

from collections.abc import Iterable

import pandas as pd

from bloodsig.cohorts.cohort import GENE_SEPARATOR
from bloodsig.cohorts.genes.hgnc import Hgnc
from bloodsig.cohorts.genes.names import (
    DATE_PRONE,
    entrez_id,
    is_date,
    is_ensembl,
    is_number,
    split_genes,
    without_number,
    without_version,
)
from bloodsig.errors import InputError, examples

COLUMNS = ["symbol", "entrez"]
PSEUDOGENE = "pseudogene"

_Cells = tuple[str, str]  # a feature's symbols and Entrez ids


def annotate(
    features: pd.DataFrame, annotation: pd.DataFrame | None, hgnc: Hgnc | None
) -> tuple[pd.DataFrame, list[str]]:
    """Give each feature its `symbol` and `entrez`, and say what was done.

    The annotation comes before the features' own columns; with neither, ids are the symbols. With an HGNC
    table, a third column, `renamed_from`, keeps each symbol that was brought up to date. If that table gives
    the kind of locus, a fourth, `pseudogene`, is "yes" or blank.
    """
    ids, given = list(map(str, features.index.tolist())), _gene_cells(features)
    notes: list[str] = []
    if annotation is not None:
        given, notes = _join(ids, given, annotation)
        if not any(map(any, given)):
            notes.append("The annotation names no gene for any feature.")
    elif not any(map(any, given)):
        given, notes = _from_ids(ids, hgnc)
    namer = _Namer(hgnc, {name for symbols, _ in given for name in split_genes(symbols)})
    named = [namer.name(*cells) for cells in given]
    several = [GENE_SEPARATOR in symbol + entrez for symbol, entrez in named]
    symbols = [symbol for symbol, _ in named]
    columns = {"symbol": symbols, "entrez": [entrez for _, entrez in named]}
    if hgnc is not None:
        columns["renamed_from"] = [
            old if old != new and old in namer.renamed and not shared else ""
            for (old, _), new, shared in zip(given, symbols, several, strict=True)
        ]
        if hgnc.pseudogenes is not None:
            columns[PSEUDOGENE] = ["yes" if symbol in hgnc.pseudogenes else "" for symbol in symbols]
    notes += namer.notes()
    columns["symbol"] = [
        "" if symbol == ensembl else symbol
        for symbol, ensembl in zip(symbols, map(_ensembl_id, ids), strict=True)
    ]
    if any(symbols) and not any(columns["symbol"]):
        advice = "" if hgnc else " Add `hgnc: download` to the study, or give the cohort an `annotation`."
        notes.append(f"No feature has a gene symbol: the ids are Ensembl's.{advice}")
    if any(several):
        notes.append(f"Probes for several genes, which cannot be matched by gene: {sum(several):,}.")
    return pd.DataFrame(columns, features.index, dtype="str"), notes


def gene_names(features: pd.DataFrame) -> pd.Series:
    """What each feature is matched by: its symbol, or else its Ensembl id without the version, or ""."""
    symbols = features["symbol"]
    if (nameless := (symbols == "").to_numpy()).any():
        symbols = symbols.copy()
        symbols[nameless] = [_ensembl_id(str(name)) for name in features.index[nameless].tolist()]
    return symbols


def _ensembl_id(feature: str) -> str:
    name = without_number(feature)
    return without_version(name) if is_ensembl(name) else ""


def stands_for_several(features: pd.DataFrame) -> pd.Series:
    return (features["symbol"] + features["entrez"]).str.contains(GENE_SEPARATOR, regex=False)


def _gene_cells(table: pd.DataFrame) -> list[_Cells]:
    symbols, ids = (
        table[name].fillna("").astype("str").tolist() if name in table else [""] * len(table)
        for name in COLUMNS
    )
    return list(zip(symbols, ids, strict=True))


def _join(ids: list[str], given: list[_Cells], annotation: pd.DataFrame) -> tuple[list[_Cells], list[str]]:
    listed: dict[str, _Cells] = {}
    for feature, cells in zip(annotation.index.tolist(), _gene_cells(annotation), strict=True):
        listed.setdefault(without_version(feature), cells)
    annotated = [listed.get(without_version(without_number(feature))) for feature in ids]
    absent = [feature for feature, cells in zip(ids, annotated, strict=True) if cells is None]
    if len(absent) == len(ids):
        raise InputError(
            f"The annotation matches no feature. Its ids are like {examples(annotation.index[:3])}; "
            f"the expression table's are like {examples(ids[:3])}. Is it for another platform?"
        )
    joined = [new if new and any(new) else old for new, old in zip(annotated, given, strict=True)]
    note = f"The annotation lacks {len(absent):,} of {len(ids):,} features: {examples(absent)}."
    return joined, [note] if absent else []


def _from_ids(ids: list[str], hgnc: Hgnc | None) -> tuple[list[_Cells], list[str]]:
    names = list(map(without_number, ids))
    numbers = list(filter(is_number, names))
    if len(numbers) * 2 <= len(ids):
        return [(name, "") for name in names], []
    if hgnc is not None and _are_entrez_ids(numbers, hgnc):
        note = "The feature ids are numbers that HGNC knows as Entrez ids, and were read as such."
        return [("", name) for name in names], [note]
    advice = "Give the cohort an `annotation`" + ("" if hgnc else ", or add `hgnc` if they are Entrez ids")
    note = f"The feature ids are plain numbers, which name no gene. {advice}."
    return [("" if is_number(name) else name, "") for name in names], [note]


def _are_entrez_ids(numbers: list[str], hgnc: Hgnc) -> bool:
    """Two in three of the numbers below 10,000 are Entrez ids, so row numbers can look much like them.

    Row numbers fill their range, and stay small. Entrez ids are sparse, and a whole genome's reach far.
    """
    values = [int(number) for number in numbers]
    if len(values) * 2 > max(values) - min(values):
        return False
    known = sum(bool(hgnc.symbol_of(number)) for number in numbers) / len(numbers)
    return known >= (0.5 if max(values) > 100_000 else 0.95)


class _Namer:
    """Turns a feature's two cells into their final form, and remembers what the user should hear of."""

    def __init__(self, hgnc: Hgnc | None, present: set[str]) -> None:
        self.hgnc = hgnc
        self.present = present
        self.renamed: dict[str, str] = {}
        self.ambiguous: dict[str, None] = {}
        self.dates: list[tuple[str, str]] = []  # each date met, and its symbol or ""

    def name(self, symbol_cell: str, entrez_cell: str) -> tuple[str, str]:
        symbols = split_genes(symbol_cell)
        if len(symbols) == 1 and not entrez_cell:  # as most are
            return self._gene(symbols[0], "")
        symbols = list(dict.fromkeys(symbols))
        ids = list(dict.fromkeys(filter(None, map(entrez_id, split_genes(entrez_cell)))))
        if len(symbols) <= 1 and len(ids) <= 1:
            return self._gene("".join(symbols), "".join(ids))
        # Makers sort each of the two lists on its own, so a symbol's place says nothing of its id.
        prone = [entrez for entrez in ids if entrez in DATE_PRONE]
        of_date = prone[0] if len(prone) == 1 else ""
        genes = [self._gene(symbol, of_date if is_date(symbol) else "") for symbol in symbols]
        names = [name or symbol for (name, _), symbol in zip(genes, symbols, strict=True)]
        return (
            _joined(names or (self._gene("", entrez)[0] for entrez in ids)),
            _joined(ids or (entrez for _, entrez in genes)),
        )

    def _gene(self, name: str, entrez: str) -> tuple[str, str]:
        if is_date(name) or is_number(name):
            symbol = (self.hgnc.symbol_of(entrez) if self.hgnc else "") or DATE_PRONE.get(entrez, "")
            if is_date(name) or len(name) == 5:  # five digits are a date that lost its format
                self.dates.append((name, symbol))
            return symbol, entrez
        symbol = self._current(self.hgnc, name, entrez) if self.hgnc else ""
        if not (symbol and self.hgnc):
            return without_version(name), entrez
        if name and symbol != name:
            self.renamed[name] = symbol
        return symbol, self.hgnc.entrez_of(symbol) or entrez

    def _current(self, hgnc: Hgnc, name: str, entrez: str) -> str:
        by_id = hgnc.symbol_of(entrez or entrez_id(name))
        # A symbol can pass from one gene to another. Then, and only then, the id overrules a current symbol.
        if by_id and (not hgnc.is_current(name) or hgnc.was_named(by_id, name)):
            return by_id
        genes = hgnc.candidates(name, aliases=not entrez)
        if len(genes) > 1:
            self.ambiguous[name] = None
        if len(genes) != 1:
            return ""
        # A table that lists a gene under its current symbol means something else by one of its aliases.
        is_taken = genes[0] != name and genes[0] in self.present
        return "" if is_taken and not hgnc.candidates(name, aliases=False) else genes[0]

    def notes(self) -> list[str]:
        notes = []
        if self.dates:
            resolved = sum(bool(symbol) for _, symbol in self.dates)
            notes.append(
                f"Gene symbols that a spreadsheet turned into dates: {len(self.dates):,} "
                f"({examples(dict.fromkeys(date for date, _ in self.dates))}); {resolved:,} resolved by "
                f"Entrez id, {len(self.dates) - resolved:,} left without a symbol."
            )
        if self.renamed:
            changes = examples((f"{old} to {new}" for old, new in self.renamed.items()), 3)
            notes.append(f"Names changed to the current HGNC symbol: {len(self.renamed):,} ({changes}).")
        if self.ambiguous:
            notes.append(
                f"Old symbols left as they are, since each could mean several genes: {len(self.ambiguous):,} "
                f"({examples(self.ambiguous)})."
            )
        return notes


def _joined(names: Iterable[str]) -> str:
    return GENE_SEPARATOR.join(dict.fromkeys(name for name in names if name))
