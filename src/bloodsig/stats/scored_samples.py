"""Fixed predictions in one cohort: their scores, and tests against no association."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bloodsig.outcomes.base import Outcome
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics import Metric
from bloodsig.outcomes.metrics.multiclass import between, pairs_in
from bloodsig.randomness import stream
from bloodsig.stats.association import associate, mann_whitney
from bloodsig.stats.scorer import Scorer

Predictions: TypeAlias = pd.DataFrame | pd.Series  # indexed by sample


class ScoredSamples:
    def __init__(
        self, cohort: str, design: pd.DataFrame, outcome: Outcome, seed: int, mean: Any = 0.5
    ) -> None:
        """`design` holds the samples to score. `mean` is the training cohort's average prediction."""
        self.design, self.labels = design, Labels.of(design, outcome, sort=True)
        self.scorer = Scorer.drawing(self.labels, stream(seed, "external", cohort), mean)

    def array(self, predicted: Predictions) -> np.ndarray:
        return predicted.loc[self.design.index].to_numpy(float).reshape(1, len(self.design), -1)

    def scores(self, predicted: Predictions, metrics: Sequence[Metric] | None = None) -> pd.DataFrame:
        metrics, values = metrics or self.scorer.metrics, self.array(predicted)
        p_values = [self._p_value(metric, metric.part_of(values[0])) for metric in metrics]
        return self.scorer.scores(values, metrics).assign(p_value=p_values)

    def _p_value(self, metric: Metric, predicted: np.ndarray) -> float:
        """Two-sided, for the metrics that have such a test."""
        if metric.test is None or not np.ptp(predicted, axis=0).any():
            return np.nan
        if metric.column is None:
            return self._best_pair(predicted)
        response = self.labels.outcome.response(self.labels.y)
        paired = [pd.Series(values) for values in (predicted, response, self.labels.subjects)]
        if metric.test == "mann_whitney":
            return mann_whitney(*paired)
        return associate(*paired, ranks=metric.test == "spearman").p_value

    def _best_pair(self, probabilities: np.ndarray) -> float:
        """The smallest p-value of a pair of classes, times the number of pairs (Bonferroni)."""
        y, p_values = self.labels.y, []
        for first, second in pairs_in(y):
            rows = (y == first) | (y == second)
            paired = (between(probabilities, first, second), (y == first) * 1.0, self.labels.subjects)
            p_values.append(mann_whitney(*(pd.Series(values[rows]) for values in paired)))
        return float(np.minimum(1, len(p_values) * pd.Series(p_values, dtype=float).min()))
