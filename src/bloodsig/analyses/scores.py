"""Scores of fixed predictions in one cohort, with intervals from drawing people."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from bloodsig.analyses.people import per_person
from bloodsig.analyses.statistics import correlate, weighted_spearman
from bloodsig.cohorts.cohort import Cohort
from bloodsig.evaluation.bootstrap import draw_weights, interval
from bloodsig.outcomes.metrics import weighted_score
from bloodsig.randomness import stream


class Scorer:
    """Scores predictions for some of a cohort's samples. All share the draws, so differences are paired."""

    def __init__(self, cohort: Cohort, observed: pd.Series, seed: int, threshold: float = 0.5) -> None:
        self.threshold = threshold  # for balanced accuracy
        self.cohort, self.observed, self.seed = cohort, observed, seed
        design = cohort.design.loc[observed.index]
        self.people = design["subject"].nunique()
        strata = design["outcome"] if cohort.binary else design.get("stratum")
        draws = draw_weights(design["subject"].to_numpy(), strata, stream(seed, "external", cohort.name))
        self._weights = np.vstack([np.ones(len(design)), draws])

    def scores(self, predicted: pd.Series, metrics: Sequence[str]) -> pd.DataFrame:
        rows = [
            self._row(metric, self._draws(metric, predicted)) | {"p_value": self._p_value(metric, predicted)}
            for metric in metrics
        ]
        return pd.DataFrame(rows)

    def differences(self, predicted: pd.Series, other: pd.Series, metrics: Sequence[str]) -> pd.DataFrame:
        rows = [self._row(m, self._draws(m, predicted) - self._draws(m, other)) for m in metrics]
        return pd.DataFrame(rows)

    def _row(self, metric: str, draws: np.ndarray) -> dict[str, object]:
        low, high = interval(draws[1:])
        return {"metric": metric, "value": draws[0], "low": low, "high": high, "n": len(self.observed)}

    def _draws(self, metric: str, predicted: pd.Series) -> np.ndarray:
        y, p = self.observed.to_numpy(float), predicted[self.observed.index].to_numpy(float)
        if metric == "spearman":
            return weighted_spearman(y, p, self._weights)
        return weighted_score(metric, y, p, self._weights, self.threshold)

    def _p_value(self, metric: str, predicted: pd.Series) -> float:
        """Two-sided, against no association, for the metrics that have such a test."""
        if metric not in ("auroc", "pearson", "spearman") or predicted.nunique() < 2:
            return np.nan
        means, outcome = per_person(predicted[self.observed.index].to_frame("score"), self.cohort, self.seed)
        score = means["score"]
        if metric != "auroc":
            return correlate(score, outcome, ranks=metric == "spearman").p_value
        if outcome.nunique() < 2 or score.nunique() < 2:
            return np.nan
        return float(stats.mannwhitneyu(score[outcome == 1], score[outcome == 0]).pvalue)
