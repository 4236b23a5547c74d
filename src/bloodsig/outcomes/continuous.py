"""A number, such as a change in MMSE."""

from dataclasses import replace

import numpy as np

from bloodsig.outcomes import metrics
from bloodsig.outcomes.base import Baseline, person_means
from bloodsig.outcomes.generalised_linear import GeneralisedLinear
from bloodsig.outcomes.metrics import Metric
from bloodsig.study import OutcomeSpec


class Continuous(GeneralisedLinear):
    primary, pooled, predicts_value = "r2", "pearson", True

    def fold_strata(self, y: np.ndarray, person: np.ndarray) -> np.ndarray:
        means = person_means(y, person)
        return np.searchsorted(np.quantile(means, [0.25, 0.5, 0.75]), means)

    def unit(self, y: np.ndarray) -> float:
        return float(y.std())

    def predict(self, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        return (baseline.intercept + score)[:, None]

    def metrics(self, mean: float, span: float | None = None) -> list[Metric]:
        last = (
            replace(metrics.NRMSE, function=lambda *scored: metrics.RMSE.function(*scored) / span)
            if span
            else metrics.SPEARMAN
        )
        return [metrics.R2, metrics.MAE, metrics.RMSE, metrics.PEARSON, last]

    @property
    def constant_guesses(self) -> dict[str, float]:
        return {"zero": 0.0}

    def _loss(self, y: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return (y - linear) ** 2

    def _centre(self, y: np.ndarray) -> float:
        return float(y.mean())


NUMBER = Continuous(OutcomeSpec(column="y"))  # for values that come from no study
