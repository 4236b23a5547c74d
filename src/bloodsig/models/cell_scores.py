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
    table = table[~table["population"].isin(leave_out)].rename_axis("marker").reset_index()
    cohort_genes = features[["symbol", "entrez"]].assign(
        probeset=features.index.astype(str), column=range(len(features))
    )
    named = [cohort_genes[key].isin(table[key].dropna()) for key in ("symbol", "entrez", "probeset")]
    cohort_genes = cohort_genes[measured & np.any(named, axis=0)]
    markers = table.dropna(subset="probeset")
    matched = markers.merge(cohort_genes, on="probeset")
    if len(matched) / len(markers) < MIN_COVERAGE:
        markers = table.dropna(subset="symbol")
        matched = pd.concat(
            [
                markers.merge(cohort_genes, on="entrez"),
                markers.merge(cohort_genes[cohort_genes["entrez"] == ""], on="symbol"),
            ]
        )
    published = markers.groupby("population", sort=False).size()
    markers_matched = matched.groupby("population")["marker"].nunique().reindex(published.index, fill_value=0)
    coverage = pd.DataFrame(
        {
            "markers": published,
            "found": markers_matched,
            "scored": markers_matched / published >= MIN_COVERAGE,
        }
    )
    matched = matched[matched["population"].isin(coverage.index[coverage["scored"]])].reset_index(drop=True)
    probes = matched.groupby("marker")["column"].transform("size")
    matched["weight"] = 1 / (probes * markers_matched[matched["population"]].to_numpy())
    weights = matched.pivot(index="column", columns="population", values="weight")
    weights = weights.reindex(columns=coverage.index[coverage["scored"]]).fillna(0).astype(float)
    return Markers(weights.index.to_numpy(int), weights, coverage.reset_index())
