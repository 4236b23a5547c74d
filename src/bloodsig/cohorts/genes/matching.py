"""Which of a cohort's features stands for a wanted feature or gene."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import GENE_SEPARATOR, Cohort
from bloodsig.cohorts.genes.annotating import COLUMNS, gene_names, stands_for_several
from bloodsig.cohorts.genes.names import is_date, is_number, symbol_key, without_version

# No platform has this many rows, so a longer number is an accession, such as an Affymetrix cluster's.
_ROW_NUMBER_DIGITS = 6


class _Feature(NamedTuple):
    id: str
    symbol: str
    entrez: str
    old_symbols: str = ""  # of a wanted gene, between bars


def single_genes(features: pd.DataFrame) -> pd.Series:
    """Feature -> gene, as `gene_names` calls it, for the features that measure exactly one."""
    genes = gene_names(features)
    return genes[~stands_for_several(features) & genes.ne("")]


def gene_level(cohort: Cohort) -> pd.Series:
    """Gene, as `gene_names` calls it -> the feature that stands for it: its probe with the highest mean."""
    return cohort.derive(_best_probes).copy()


def _best_probes(cohort: Cohort) -> pd.Series:
    genes = single_genes(_ranked(cohort)).drop_duplicates()
    order = genes.array.argsort()
    return pd.Series(genes.index[order], pd.Index(genes.array[order], name="symbol"), name="feature")


def features_by_key(cohort: Cohort) -> pd.Series:
    """`gene_level` by `symbol_key`, under which cohorts are matched with each other."""
    features = gene_level(cohort)
    features.index = pd.Index(list(map(symbol_key, features.index.tolist())), "str", name="symbol")
    return features[~features.index.duplicated()]


def match_features(wanted: pd.DataFrame, cohort: Cohort, *, platform: str = "") -> pd.DataFrame:
    """For each wanted feature: `feature` ("" if unmapped), `matched_by`, and the `reason` if unmapped.

    The same id wins; otherwise the gene's probe with the highest mean. Ids that are row numbers mean nothing
    on another platform: they match if the gene is the same too, if `platform` (the wanted features') is the
    cohort's, or if the row is a name that the user typed (its symbol is its id). A gene that the cohort lacks
    under its `symbol` is sought under its `old_symbols`, if `wanted` has that column.
    """
    index = cohort.derive(_Index)
    same_platform = bool(platform) and platform == cohort.info.platform
    rows = [index.match(feature, same_platform) for feature in _features(wanted)]
    return pd.DataFrame(rows, wanted.index, ["feature", "matched_by", "reason"], dtype="str")


def _ranked(cohort: Cohort) -> pd.DataFrame:
    """The features that have values, highest mean first; ties go by id, so row order plays no part."""
    means, features = cohort.expression.mean(), cohort.features
    if not features.index.equals(means.index):
        features = features.loc[means.index]
    by_id = means.index.argsort()
    order = by_id[np.argsort(-means.to_numpy()[by_id], kind="stable")]  # with NaN last
    return features.iloc[order[: means.count()]]


def _features(table: pd.DataFrame) -> list[_Feature]:
    genes = table.reindex(columns=[*COLUMNS, "old_symbols"], fill_value="").fillna("")
    columns = (table.index, gene_names(genes), genes["entrez"], genes["old_symbols"])
    return list(map(_Feature, *(column.tolist() for column in columns)))


class _Index:
    """A cohort's features by id and by gene. Lists of features keep the order of `_ranked`."""

    def __init__(self, cohort: Cohort) -> None:
        ranked = _ranked(cohort)
        self.by_id = {feature.id: feature for feature in _features(ranked)}
        self.by_bare_id = {without_version(name): self.by_id[name] for name in reversed(self.by_id)}
        self.rank = {name: rank for rank, name in enumerate(self.by_id)}
        self.by_entrez: dict[str, list[_Feature]] = defaultdict(list)
        self.by_symbol: dict[str, list[_Feature]] = defaultdict(list)
        self.by_old_name: dict[str, list[_Feature]] = defaultdict(list)
        self.shared: set[str] = set()  # genes on multi-gene probes
        old_names = ranked["renamed_from"].tolist() if "renamed_from" in ranked else [""] * len(ranked)
        for feature, old_name in zip(self.by_id.values(), old_names, strict=True):
            if GENE_SEPARATOR in feature.symbol + feature.entrez:
                self.shared.update(map(symbol_key, feature.symbol.split(GENE_SEPARATOR)))
                continue
            for table, key in (
                (self.by_entrez, feature.entrez),
                (self.by_symbol, symbol_key(feature.symbol)),
                (self.by_old_name, symbol_key(old_name)),
            ):
                if key:
                    table[key].append(feature)

    def match(self, wanted: _Feature, same_platform: bool) -> tuple[str, str, str]:
        twin = self.by_id.get(wanted.id) or self.by_bare_id.get(without_version(wanted.id))
        if twin and self._is_same(wanted, twin, same_platform):
            return twin.id, "id", ""
        if GENE_SEPARATOR in wanted.symbol + wanted.entrez:
            return "", "", "it measures several genes, and the cohort lacks the same probe"
        by_entrez = self.by_entrez.get(wanted.entrez, [])
        named = self._named(wanted)
        probes = by_entrez + [probe for probe in named if not (probe.entrez and wanted.entrez)]
        if probes:
            best = min(probes, key=lambda probe: self.rank[probe.id])
            return best.id, "entrez" if best in by_entrez else "symbol", ""
        return "", "", self._reason(wanted, twin, named)

    def _is_same(self, wanted: _Feature, twin: _Feature, same_platform: bool) -> bool:
        row_number = is_number(wanted.id) and len(wanted.id) <= _ROW_NUMBER_DIGITS
        if not (row_number or is_date(wanted.id)) or same_platform or wanted.symbol == wanted.id:
            return True
        if wanted.entrez and twin.entrez:
            return wanted.entrez == twin.entrez
        return bool(wanted.symbol) and symbol_key(wanted.symbol) == symbol_key(twin.symbol)

    def _named(self, wanted: _Feature) -> list[_Feature]:
        for key in map(symbol_key, (wanted.symbol, *wanted.old_symbols.split("|"))):
            if key in self.by_symbol:
                return self.by_symbol[key]
            if len({probe.symbol for probe in self.by_old_name.get(key, [])}) == 1:
                return self.by_old_name[key]
        return []

    def _reason(self, wanted: _Feature, twin: _Feature | None, named: list[_Feature]) -> str:
        if named:
            return f"the cohort's {wanted.symbol} has Entrez id {named[0].entrez}, not {wanted.entrez}"
        if not (wanted.symbol or wanted.entrez):
            if twin:
                return "it has no gene, and its id may mean something else here; annotate both cohorts"
            return "it has no gene symbol, and the cohort lacks the same probe"
        gene = wanted.symbol or f"Entrez id {wanted.entrez}"
        if wanted.symbol and symbol_key(wanted.symbol) in self.shared:
            return f"the cohort measures {gene} only together with other genes"
        return f"the cohort has no feature for {gene}"
