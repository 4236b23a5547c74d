"""HGNC's approved genes, looked up by any of their names."""

import pandas as pd

from bloodsig.cohorts.genes.names import entrez_id, split_genes, symbol_key


class Hgnc:
    """Built from text columns named as in HGNC's complete set. Look-ups give "" for no single gene."""

    COLUMNS = ("symbol", "prev_symbol", "alias_symbol", "entrez_id", "ensembl_gene_id")
    LOCUS_COLUMNS = ("locus_group", "locus_type")

    def __init__(self, table: pd.DataFrame) -> None:
        loci = [
            table[column].str.contains("pseudogene", case=False)
            for column in self.LOCUS_COLUMNS
            if column in table
        ]
        # None if the table does not say.
        self.pseudogenes = (
            set(table["symbol"][pd.concat(loci, axis=1).any(axis=1)].tolist()) if loci else None
        )
        table = table.reindex(columns=[*self.COLUMNS, "name"], fill_value="")
        cells = {name: column.tolist() for name, column in table.items()}
        symbols, ids = cells["symbol"], list(map(entrez_id, cells["entrez_id"]))
        cells["entrez_id"] = [entrez or cell for entrez, cell in zip(ids, cells["entrez_id"], strict=True)]
        self._current, self._previous, self._aliases, self._by_entrez, self._by_ensembl = (
            _genes_by_name(symbols, cells[column]) for column in self.COLUMNS
        )
        self._names = dict(zip(symbols, cells["name"], strict=True))
        self._entrez = dict(zip(symbols, ids, strict=True))

    def candidates(self, name: str, *, aliases: bool = True) -> list[str]:
        """The genes with this symbol, Ensembl gene id, previous symbol or alias, tried in that order."""
        key = symbol_key(name)
        for table in (self._current, self._by_ensembl, self._previous, self._aliases if aliases else {}):
            if key in table:
                return list(table[key])
        return []

    def is_current(self, name: str) -> bool:
        return symbol_key(name) in self._current

    def was_named(self, symbol: str, name: str) -> bool:
        """Whether `name` is among the previous symbols and aliases of the gene now called `symbol`."""
        return any(symbol in table.get(symbol_key(name), ()) for table in (self._previous, self._aliases))

    def symbol_of(self, entrez: str) -> str:
        genes = self._by_entrez.get(entrez, ())
        return genes[0] if len(genes) == 1 else ""

    def name_of(self, symbol: str) -> str:
        """In full, such as "guanylate binding protein 5"."""
        return self._names.get(symbol, "")

    def entrez_of(self, symbol: str) -> str:
        return self._entrez.get(symbol, "")


def _genes_by_name(symbols: list[str], cells: list[str]) -> dict[str, tuple[str, ...]]:
    genes: dict[str, tuple[str, ...]] = {}  # the garbage collector passes over tuples of text, but not lists
    for symbol, cell in zip(symbols, cells, strict=True):
        for key in map(symbol_key, split_genes(cell)) if cell else ():
            if symbol not in (named := genes.get(key, ())):
                genes[key] = (*named, symbol)
    return genes
