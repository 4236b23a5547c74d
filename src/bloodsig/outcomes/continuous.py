"""A number, such as a change in MMSE."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bloodsig.outcomes.base import Baseline, Words, person_means
from bloodsig.outcomes.generalised_linear import GeneralisedLinear
from bloodsig.outcomes.metrics import Metric
from bloodsig.outcomes.metrics.registry import named
from bloodsig.outcomes.observed import Columns, Direction

if TYPE_CHECKING:
    import pandas as pd

# The outcomes that the ADNI reader computes, whose direction is a matter of definition.
_ADNI_DIRECTIONS: dict[str, Direction] = {
    "mmse_change": "better",
    "cdrsb_change": "worse",
    "adas13_change": "worse",
}


class Continuous(GeneralisedLinear):
    primary, pooled, predicts_value = "r2", "pearson", True
    panel_size = 20

    @property
    def words(self) -> Words:
        score = f"predicted {self.column}"
        return Words("linear", score, "outcome quartile", heading=f"Predicted {self.column}")

    @property
    def direction(self) -> Direction | None:
        return self.higher_is or _ADNI_DIRECTIONS.get(self.column.casefold())

    def read(self, table: Columns, role: str) -> pd.DataFrame:
        return table.measurement(self.column, keep_fallback=role == "validation")

    def variables(self, design: pd.DataFrame) -> dict[str, pd.Series]:
        values = design["outcome"]
        return {self.column: values.mask(design["fallback"]) if "fallback" in design else values}

    def fold_strata(self, y: np.ndarray, person: np.ndarray) -> np.ndarray:
        means = person_means(y, person)
        return np.searchsorted(np.quantile(means, [0.25, 0.5, 0.75]), means)

    def unit(self, y: np.ndarray) -> float:
        return float(y.std())

    def predict(self, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        return (baseline.intercept + score)[:, None]

    def metrics(self, mean: float, span: float | None = None) -> list[Metric]:
        nrmse, spearman = named("nrmse", "spearman")
        last = replace(nrmse, function=lambda *scored: nrmse.function(*scored) / span) if span else spearman
        return [*named("r2", "mae", "rmse", "pearson"), last]

    @property
    def constant_guesses(self) -> dict[str, float]:
        return {"zero": 0.0}

    def loss(self, y: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return (y - linear) ** 2

    def _centre(self, y: np.ndarray) -> float:
        return float(y.mean())


NUMBER = Continuous(column="y")  # for values that come from no study
