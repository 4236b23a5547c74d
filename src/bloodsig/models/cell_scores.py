"""MCP-counter scores: the mean log2 expression of each cell population's markers.

mcp_counter.tsv lists the markers of Becht et al. 2016 (Genome Biology 17:218; CC0), as genes and as
Affymetrix HG-U133 probe sets. Their symbol "C" is corrected to CAVIN2.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

NOT_IN_BLOOD = ("Endothelial cells", "Fibroblasts")
MIN_COVERAGE = 1 / 3


@dataclass(frozen=True)
class Markers:
    columns: np.ndarray  # the matrix columns that measure a marker
    weights: pd.DataFrame  # those columns by the populations that get a score
    coverage: pd.DataFrame

    def score(self, x: np.ndarray) -> np.ndarray:
        """Samples by populations, from a log2 matrix with no gaps."""
        return x[:, self.columns] @ self.weights.to_numpy()

    def describe(self, expression: pd.DataFrame) -> pd.DataFrame:
        """A whole cohort's scores, with a marker's gaps filled by its median."""
        values = expression.iloc[:, self.columns].astype(float)
        scores = values.fillna(values.median()).to_numpy() @ self.weights.to_numpy()
        scores = scores.round(10)  # so that rounding error breaks no tie
        return pd.DataFrame(scores, expression.index, self.weights.columns)


@cache
def marker_table() -> pd.DataFrame:
    with (files(__package__) / "mcp_counter.tsv").open(encoding="utf-8") as file:
        return pd.read_csv(file, sep="\t", dtype=str)


def marker_examples() -> list[str]:
    return marker_table().dropna(subset="symbol").drop_duplicates("population")["symbol"].tolist()[:3]


def find_markers(
    features: pd.DataFrame, measured: np.ndarray, leave_out: Collection[str] = NOT_IN_BLOOD
) -> Markers:
    """Match markers to the `measured` features. A marker with several probes counts once, as their mean."""
    table = marker_table()
    table = table[~table["population"].isin(leave_out)]
    names = {
        "probeset": features.index.astype(str),
        "entrez": features["entrez"],
        "symbol": features["symbol"],
    }
    named = np.any([cells.isin(table[key].dropna()) for key, cells in names.items()], axis=0)
    columns = np.flatnonzero(measured & named)
    # Markers by those columns.
    same = {
        key: table[key].to_numpy(object)[:, None] == np.asarray(cells.take(columns), object)
        for key, cells in names.items()
    }
    listed, matches = table["probeset"].notna().to_numpy(), same["probeset"]
    if matches.sum() / listed.sum() < MIN_COVERAGE:
        has_no_id = features["entrez"].take(columns).to_numpy() == ""
        listed, matches = table["symbol"].notna().to_numpy(), same["entrez"] | (same["symbol"] & has_no_id)
    (codes, populations), matches = pd.factorize(table["population"][listed]), matches[listed]
    members = codes[:, None] == np.arange(len(populations))
    published, found = members.sum(axis=0), members[matches.any(axis=1)].sum(axis=0)
    scored = found / published >= MIN_COVERAGE
    weights = (matches.T / matches.sum(axis=1).clip(1)) @ members[:, scored] / found[scored]
    used = weights.any(axis=1)
    coverage = pd.DataFrame(
        {"population": populations, "markers": published, "found": found, "scored": scored}
    )
    return Markers(columns[used], pd.DataFrame(weights[used], columns[used], populations[scored]), coverage)
