"""Which gene each probe measures: GEO's platform files, plain tables, and HGNC's complete set."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

import pandas as pd

from bloodsig.cohorts.cohort import GENE_SEPARATOR
from bloodsig.cohorts.columns import plain_name
from bloodsig.cohorts.genes import Hgnc
from bloodsig.cohorts.genes.names import entrez_id, is_number, split_genes
from bloodsig.errors import InputError, examples
from bloodsig.ingest.geo.text import first_line, open_lines, tag, unquote
from bloodsig.ingest.tables.files import DamagedFile, in_memory
from bloodsig.ingest.tables.numeric_reader import MAX_FEATURES
from bloodsig.ingest.tables.text import read_table

# Column names, as `plain_name` spells them, best first.
_IDS = ("id", "idref", "probe", "probeid", "probeset", "probesetid", "probename", "feature", "featureid")
_SYMBOLS = ("genesymbol", "symbol", "genesymbols", "hgncsymbol", "approvedsymbol", "externalgenename")
_ENTREZ = (
    "entrezgeneid",
    "entrezid",
    "entrezgene",
    "entrez",
    "ncbigeneid",
    "locuslink",
    "locuslinkid",
    "geneid",
)
_ASSIGNMENT = "geneassignment"  # Affymetrix: transcript // symbol // title // band // Entrez id /// ...
_EITHER = ("gene", "genename", "ensemblgeneid", "ensembl")  # a symbol, or a number, depending on who wrote it

# The names in HGNC's custom downloads -> those in its complete set.
_HGNC_NAMES = {
    "approvedsymbol": "symbol",
    "approvedname": "name",
    "name": "name",
    "previoussymbols": "prev_symbol",
    "aliassymbols": "alias_symbol",
    "synonyms": "alias_symbol",
    "ncbigeneid": "entrez_id",
    **{plain_name(column): column for column in (*Hgnc.COLUMNS, *Hgnc.LOCUS_COLUMNS, "status")},
}
_GEO_START = re.compile(r'"?(\^[a-z]+|![a-z]+_|#id =)', re.I)


def read_annotation(path: Path) -> pd.DataFrame:
    """A table indexed by feature, with `symbol` and `entrez`: text, several joined by GENE_SEPARATOR."""
    if _GEO_START.match(first_line(path)):
        return read_platform(path)
    table = read_table(path)
    columns = _Columns(list(table.columns))
    if not columns.name_genes:
        raise InputError(
            f"{path.name} has no column of genes. Name one `symbol` or `entrez`; "
            f"its columns are {examples(table.columns, 20)}."
        )
    return _collect(map(columns.read, table.to_numpy().tolist()), path.name)


def read_platform(path: Path) -> pd.DataFrame:
    """As read_annotation, for a file that must be GEO's own."""
    with open_lines(path) as lines:
        return _read_platform(lines, path.name)


def read_hgnc(path: Path) -> Hgnc:
    """HGNC's complete set, or a custom download from its site. Withdrawn entries are left out."""
    return _parse_hgnc(in_memory(path))


@lru_cache(maxsize=1)  # by the file's bytes: every cohort of a study asks for the same table
def _parse_hgnc(path: Path) -> Hgnc:
    def known_columns(header: list[str]) -> list[str]:
        names = {_HGNC_NAMES.get(plain_name(column)) for column in header}
        if "symbol" not in names or not {"prev_symbol", "alias_symbol"} & names:
            raise InputError(
                f"{path.name} is not an HGNC table: it needs `symbol`, with `prev_symbol` or `alias_symbol`, "
                f"but has {examples(header)}. Give hgnc_complete_set.txt, or write `hgnc: download`."
            )
        return [column for column in header if plain_name(column) in _HGNC_NAMES]

    table = read_table(path, wanted=known_columns).rename(columns=lambda name: _HGNC_NAMES[plain_name(name)])
    table = table.loc[:, ~table.columns.duplicated()]
    if "status" in table:
        table = table[~table["status"].str.contains("withdrawn", case=False)]
    table = table[table["symbol"] != ""]
    if table.empty:
        raise InputError(f"{path.name} lists no approved gene.")
    return Hgnc(table)


class _Columns:
    """Where a table keeps its ids and genes, and how to take them from a row."""

    def __init__(self, header: list[str]) -> None:
        names = [plain_name(name) for name in header]

        def find(wanted: Iterable[str], but: int | None = None) -> list[int]:
            return [names.index(name) for name in wanted if name in names and names.index(name) != but]

        self.symbol = find(_SYMBOLS)[:1]
        # Otherwise the first column, not counting R's row numbers.
        others = [at for at in range(len(names)) if at not in self.symbol]
        unnamed = len(others) > 1 and header[others[0]] == "column 1" and names[others[1]] not in _ENTREZ
        self.id = next(iter(find(_IDS) + others[unnamed:]), 0)
        self.entrez = find(_ENTREZ)[:1]
        self.assignment = [] if self.symbol else find([_ASSIGNMENT])
        self.either = find(_EITHER, but=self.id)[:1]
        self.name_genes = len(names) > 1 and bool(
            self.symbol or self.entrez or self.assignment or self.either
        )

    def read(self, cells: list[str]) -> tuple[str, list[str], list[str]]:
        def cell(*at: int) -> str:
            return unquote(cells[at[0]]) if at and at[0] < len(cells) else ""

        symbols, ids = split_genes(cell(*self.symbol)), split_genes(cell(*self.entrez))
        if len(symbols) == 1 and entrez_id(cell(*self.entrez)):  # 115,362 beside one symbol is one id
            ids = [cell(*self.entrez)]
        for entry in cell(*self.assignment).split("///"):
            if len(fields := entry.split("//")) > 1:
                symbols += split_genes(fields[1])
                ids += split_genes(fields[4]) if len(fields) > 4 else []
        either = split_genes(cell(*self.either))
        if all(map(is_number, either)):
            ids = ids or either
        elif not (self.symbol or self.assignment):
            symbols = [name for name in either if " " not in name]  # with spaces, it is the gene's title
        return cell(self.id), symbols, [entrez for entrez in map(entrez_id, ids) if entrez]


def _collect(rows: Iterable[tuple[str, list[str], list[str]]], name: str) -> pd.DataFrame:
    """A probe listed on several rows measures the genes of them all."""
    genes: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for feature, symbols, ids in rows:
        if feature:
            genes[feature][0].extend(symbols)
            genes[feature][1].extend(ids)
        if len(genes) > MAX_FEATURES:
            raise InputError(f"{name} lists over {MAX_FEATURES:,} features, the limit.")
    cells = [[GENE_SEPARATOR.join(dict.fromkeys(names)) for names in pair] for pair in genes.values()]
    index = pd.Index(list(genes), name="feature", dtype="str")
    return pd.DataFrame(cells, index, ["symbol", "entrez"], dtype="str")


def _read_platform(lines: Iterator[str], name: str) -> pd.DataFrame:
    rows = _platform_rows(lines, name)
    columns = _Columns([unquote(cell) for cell in next(rows, "").split("\t")])
    return _collect((columns.read(row.split("\t")) for row in rows), name)


def _platform_rows(lines: Iterator[str], name: str) -> Iterator[str]:
    """The table's header and rows: between markers or, as a browser saves it, after the `#` lines."""
    in_record = described = tableless = False
    for line in lines:
        first = tag(line)
        if first == "!platform_table_begin":
            yield from _marked_rows(lines, name)
            return
        if first.startswith(("^dataset", "!series_matrix_table_begin")):
            record = "a GDS record" if first.startswith("^") else "a series matrix"
            raise InputError(f"{name} is {record}, not a platform's annotation. Give the GPL accession.")
        if first == "id" and described and not in_record:
            yield from chain([line], lines)
            return
        in_record = in_record or first.startswith("^")
        described = described or first.startswith("#")
        tableless = tableless or first == "!platform_data_row_count = 0"
    if not tableless:
        raise DamagedFile(f"{name} has no platform table: it is truncated, or not a GEO platform file.")


def _marked_rows(lines: Iterator[str], name: str) -> Iterator[str]:
    for line in lines:
        if re.fullmatch(r"![a-z]+_table_end", tag(line)):
            break
        yield line
    else:
        raise DamagedFile(f"{name} is truncated: its table has no end marker. Download it again.")
    for line in lines:  # a family file goes on with its samples, which can be gigabytes
        if tag(line).startswith("^sample"):
            return
        if tag(line).startswith("^platform"):
            raise InputError(f"{name} holds several platforms. Give the one platform's accession or file.")
