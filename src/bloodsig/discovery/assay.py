"""A panel as a qPCR assay, which measures only the panel and a few reference genes."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from bloodsig.discovery.data import DiscoveryData
from bloodsig.models.fold import Fold, Samples
from bloodsig.models.model import LinearFit
from bloodsig.models.selectors.result import Selection
from bloodsig.signature.parts import one_coefficient
from bloodsig.table_codes import PANEL, REFERENCE, STAND_IN

REFERENCE_GENES = 3
WELL_EXPRESSED = 0.75  # a rank by mean expression, from 0 to 1
# An array's brightest probes are saturated. They look steady, and would not be so by qPCR.
SATURATED, WHOLE_TRANSCRIPTOME = 0.995, 5000  # a rank; and the features that a table needs for it to apply
_STAND_INS = 3  # for each panel gene


class ReferenceGenes:
    """Chosen on training rows: well expressed in every cohort, steady, and unmoved by the outcome."""

    def __init__(self, data: DiscoveryData, fold: Fold) -> None:
        self.data, self.fold, self.ranks = data, fold, fold.expression_ranks
        self._lowest = self.ranks.min(axis=1)
        self._steadiest: dict[float, np.ndarray] = {}  # by the least rank; panels share them

    def choose(self, panel: Selection, measured: np.ndarray | bool = True) -> np.ndarray:
        """Their columns, among those `measured`. A ratio needs none, and a study may have its own."""
        features = self.data.cohort.features
        if panel.is_ratio or not len(panel.columns):
            return np.empty(0, int)
        if stated := self.data.cohort.info.reference_genes:
            return features.index.get_indexer(stated)
        genes, lowest = self.data.gene_codes, self._lowest
        allowed = self._allowed & measured & ~np.isin(genes, genes[panel.columns])
        # Where the cohorts share too few well-expressed genes, the next best make up the number.
        least = np.sort(lowest[allowed])[-REFERENCE_GENES:].min(initial=WELL_EXPRESSED)
        if least not in self._steadiest:
            columns = np.flatnonzero(lowest >= least)
            self._steadiest[least] = columns[np.argsort(self._unsteadiness(columns), kind="stable")]
        columns = self._steadiest[least][allowed[self._steadiest[least]]]
        return columns[~pd.Index(genes[columns]).duplicated()][:REFERENCE_GENES]

    def as_assay(self, panel: Selection, samples: Samples) -> Samples | None:
        """With the panel's genes relative to the reference genes' mean, at the training rows' level.

        None if there is no gene to serve as a reference.
        """
        if panel.is_ratio or not len(panel.columns):
            return samples
        measured = samples.measured
        if not len(references := self.choose(panel, measured)):
            return None
        level = self.fold.train.x[:, references].mean(dtype=float)
        x, genes = samples.x.copy(), panel.columns[measured[panel.columns]]
        x[:, genes] -= samples.x[:, references].mean(axis=1, keepdims=True, dtype=float) - level
        return replace(samples, x=x)

    @cached_property
    def _allowed(self) -> np.ndarray:
        allowed = ~np.isnan(self.ranks).any(axis=1) & self.fold.varies
        if len(allowed) >= WHOLE_TRANSCRIPTOME:
            allowed &= self.ranks.max(axis=1) <= SATURATED
        return allowed & self.data.takes_primers & ~self.data.barred

    def _unsteadiness(self, columns: np.ndarray) -> np.ndarray:
        """In log2: a gene's SD plus the size of its effect, summed over the cohorts."""
        labels, total = self.fold.labels, np.zeros(len(columns))
        values = self.fold.train.x.take(columns, axis=1)
        for rows in labels.by_cohort().values():
            x, contrasts = values[rows].astype(float), labels.outcome.contrasts(labels.y[rows])
            effects = x.T @ contrasts / np.maximum((contrasts**2).sum(axis=0), 1e-12)
            total += x.std(axis=0) + np.abs(effects).max(axis=1)
        return total


def doubts(table: pd.DataFrame) -> list[str]:
    """About the reference genes of an `assay_table`, where the data chose them."""
    references = table[table["role"] == REFERENCE]
    if len(references) < REFERENCE_GENES:
        return [
            f"Only {len(references)} of the measured genes can serve as a reference, and an assay should "
            "have three."
        ]
    return [
        "Too few genes are in the top quarter of expression in every cohort, so some reference genes are "
        "lower."
    ] * bool((references["expression_percentile"] < 100 * WELL_EXPRESSED).any())


def assay_table(references: ReferenceGenes, fitted: LinearFit, stand_ins: pd.DataFrame) -> pd.DataFrame:
    """The genes to order. `weight` is per log2 unit, and the reference genes' cancel the panel's."""
    features, panel = references.data.cohort.features, fitted.inputs.panel
    weights = (fitted.linear.coefficients.T / fitted.linear.sd).T[: len(panel.columns)]
    chosen, genes = references.choose(panel), features.iloc[panel.columns]
    another_gene = ~stand_ins["stand_in"].isin(genes.index) & ~stand_ins["stand_in_symbol"].isin(
        set(genes["symbol"]) - {""}
    )
    candidates = references.fold.candidates  # it takes a panel gene's place
    allowed = features.index[~references.data.barred if candidates is None else candidates]
    another_gene &= stand_ins["stand_in"].isin(allowed)
    stand_ins = stand_ins[another_gene & (stand_ins["pearson"] > 0)].groupby("feature").head(_STAND_INS)
    parts = [
        {"feature": genes.index, "role": PANEL, "weight": list(map(one_coefficient, weights))},
        {
            "feature": features.index[chosen],
            "role": REFERENCE,
            "weight": one_coefficient(-weights.sum(axis=0) / max(1, len(chosen))),
        },
        {
            "feature": stand_ins["stand_in"],
            "role": STAND_IN,
            "stands_in_for": stand_ins["feature"],
            "pearson": stand_ins["pearson"],
        },
    ]
    table = pd.concat(map(pd.DataFrame, parts), ignore_index=True).fillna({"stands_in_for": ""})
    table = table.astype(dict.fromkeys(["feature", "role", "stands_in_for"], "str") | {"pearson": float})
    columns = features.index.get_indexer(table["feature"])
    table["symbol"] = features["symbol"].to_numpy()[columns]
    table["expression_percentile"] = 100 * np.fmin.reduce(references.ranks[columns], axis=1)
    return table[["feature", "symbol", "role", "weight", "expression_percentile", "stands_in_for", "pearson"]]
