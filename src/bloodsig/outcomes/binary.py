"""Case or control."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from bloodsig.outcomes import metrics
from bloodsig.outcomes.base import Baseline, person_means
from bloodsig.outcomes.generalised_linear import GeneralisedLinear
from bloodsig.outcomes.metrics import Metric
from bloodsig.study import OutcomeSpec


class Binary(GeneralisedLinear):
    primary = pooled = "auroc"
    predicts_probability = makes_calls = log_loss = True

    def classes(self, y: np.ndarray) -> np.ndarray:
        return y

    def fold_strata(self, y: np.ndarray, person: np.ndarray) -> np.ndarray:
        """Always a control, sometimes a case, always a case."""
        return np.searchsorted([0.0, 0.999], person_means(y, person))

    @property
    def meaning(self) -> str:
        control, case = self.class_names
        return f"probability that {self.spec.column} is {case}, not {control}"

    def predict(self, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        return expit(baseline.intercept + score)[:, None]

    def link(self, predicted: np.ndarray) -> np.ndarray:
        return logit(np.clip(predicted, 1e-12, 1 - 1e-12))

    def metrics(self, mean: float, span: float | None = None) -> list[Metric]:
        at_mean = partial(metrics.balanced_accuracy, threshold=mean)
        return [
            metrics.AUROC,
            metrics.AUPRC,
            replace(metrics.BALANCED_ACCURACY, function=at_mean),
            metrics.BRIER,
        ]

    def pair_counts(self, y: np.ndarray) -> tuple[int, int]:
        return int((y == 1).sum()), int((y == 0).sum())

    def _loss(self, y: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, linear) - y * linear


TWO_CLASSES = Binary(OutcomeSpec(column="y", case=["1"], control=["0"]))  # for values that come from no study
