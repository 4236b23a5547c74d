"""Scores of repeated out-of-fold predictions, with intervals and paired differences."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.evaluation.bootstrap import draw_weights, interval
from bloodsig.evaluation.problem import Problem
from bloodsig.outcomes import metrics
from bloodsig.randomness import stream

CORRECTED = "lead_corrected"
MIN_SUBGROUP = 5
RANKINGS = ("auroc", "auprc", "balanced_accuracy", "pearson")


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Scorer:
    """Scores predictions (repeats by samples). Every model and repeat meets the same bootstrap draws."""

    def __init__(self, problem: Problem, training_means: np.ndarray | None = None) -> None:
        """`training_means` is the mean baseline's predictions, which empty panels share."""
        self.training_means = training_means
        labels = self.labels = problem.labels
        strata = labels.y if labels.strata is None and labels.binary else labels.strata
        draws = draw_weights(labels.subjects, strata, stream(problem.seed, "bootstrap"))
        self.weights = np.vstack([np.ones(len(labels.y)), draws])  # row 0 is the data as it is
        self.primary = metrics.primary_metric(labels.binary)
        self.metrics = metrics.BINARY if labels.binary else (*metrics.CONTINUOUS, "nrmse")
        self.outcome_range = problem.settings.outcome_range or np.ptp(labels.y)

    def among(self, rows: np.ndarray) -> Self:
        """A scorer that counts only the samples in the boolean mask `rows`, in the same draws."""
        narrowed = copy(self)
        narrowed.weights = self.weights * rows
        return narrowed

    @property
    def samples(self) -> int:
        return int(self.weights[0].sum())

    def draws(self, predicted: np.ndarray, metric: str, weights: np.ndarray | None = None) -> np.ndarray:
        """The metric under each weighting, averaged over repeats."""
        if metric == "nrmse":
            return self.draws(predicted, "rmse", weights) / self.outcome_range
        if (
            metric in RANKINGS
            and self.training_means is not None
            and np.allclose(predicted, self.training_means, 1e-12, 0)
        ):
            # A fold's training mean falls as its test outcomes rise, which pooling would take for a ranking.
            predicted = np.zeros((1, predicted.shape[1]))
        y, weights = self.labels.y, self.weights if weights is None else weights
        return np.mean(
            [metrics.weighted_score(metric, y, run, weights, y.mean()) for run in predicted], axis=0
        )

    def estimate(self, predicted: np.ndarray, metric: str | None = None) -> Estimate:
        return _summary(self.draws(predicted, metric or self.primary))

    def performance(self, model: str, estimate: str, predicted: np.ndarray) -> pd.DataFrame:
        rows = [
            {
                "model": model,
                "estimate": estimate,
                "metric": metric,
                **self.estimate(predicted, metric)._asdict(),
            }
            for metric in self.metrics
        ]
        return pd.DataFrame(rows).assign(n=self.samples).dropna(subset="value")

    def differences(self, predictions: dict[str, np.ndarray], pairs: list[tuple[str, str]]) -> pd.DataFrame:
        """Each model's score minus its baseline's, in the same draws."""
        rows = []
        for metric in (self.primary, "brier" if self.labels.binary else "mae"):
            draws = {model: self.draws(predictions[model], metric) for model in set().union(*pairs)}
            rows += [(model, base, metric, *_summary(draws[model] - draws[base])) for model, base in pairs]
        columns = ["model", "baseline", "metric", "difference", "low", "high"]
        return pd.DataFrame(rows, columns=columns).assign(n=self.samples)

    def subgroups(self, model: str, predicted: np.ndarray, groups: pd.DataFrame) -> pd.DataFrame:
        """Errors of the same predictions, within each value of each column of `groups`."""
        rows = []
        for variable, column in groups.items():
            for group, size in column[column != ""].value_counts().sort_index().items():
                if size < MIN_SUBGROUP:
                    continue
                weights = self.weights * (column == group).to_numpy()
                for metric in ("auroc", "brier") if self.labels.binary else ("mae", "rmse", "nrmse"):
                    found = _summary(self.draws(predicted, metric, weights))
                    rows.append((model, variable, group, metric, *found, size))
        columns = ["model", "variable", "group", "metric", *Estimate._fields, "n"]
        return pd.DataFrame(rows, columns=columns).dropna(subset="value")

    def corrected_for_choice(self, predictions: dict[str, np.ndarray], lead: str) -> Estimate:
        """The lead's score, less what it gained by being the best of these (Tsamardinos et al. 2018).

        In each draw, the model that is best on the people drawn is scored on the people not drawn. The gain
        is how far that falls short of the lead on the same people. Taking the difference cancels the bias
        that R2 has in so small a sample.
        """
        drawn = self.weights[1:]
        inside, outside = (
            np.array([self.draws(p, self.primary, weights) for p in predictions.values()])
            for weights in (drawn, (drawn == 0).astype(float))
        )
        winner = outside[np.nan_to_num(inside, nan=-np.inf).argmax(axis=0), np.arange(len(drawn))]
        gain = max(0.0, float(np.nanmean(outside[list(predictions).index(lead)] - winner)))
        return Estimate(*(bound - gain for bound in self.estimate(predictions[lead])))


def prediction_table(cohort: Cohort, model: str, estimate: str, predicted: np.ndarray) -> pd.DataFrame:
    repeats, n = predicted.shape
    return pd.DataFrame(
        {
            "model": model,
            "estimate": estimate,
            "repeat": np.repeat(np.arange(1, repeats + 1), n),
            "sample": np.tile(cohort.design.index, repeats),
            "observed": np.tile(cohort.design["outcome"], repeats),
            "predicted": predicted.ravel(),
        }
    )


def _summary(draws: np.ndarray) -> Estimate:
    return Estimate(float(draws[0]), *interval(draws[1:]))
