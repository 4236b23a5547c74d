"""The time to an event: a penalised Cox model with Breslow's ties, and a baseline hazard for each cohort.

`y` has two columns: the time, and 1 for an event or 0 for censoring.
"""

from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from bloodsig.errors import InputError
from bloodsig.outcomes import metrics, survival_curves, survival_metrics
from bloodsig.outcomes.base import Baseline, Outcome, Penalties, person_means
from bloodsig.outcomes.metrics import Metric
from bloodsig.outcomes.newton import Derivatives, newton_path

_MOST_STEPS = 130  # of the stored hazard


class Survival(Outcome):
    primary = pooled = "concordance"
    predicts_probability = True

    @property
    def horizon(self) -> float:
        assert self.spec.horizon, "the reader fills it in"
        return self.spec.horizon

    def at(self, time: float) -> Self:
        if not time > 0:
            raise InputError(f"The time to predict at must be above 0, not {time:g}.")
        return replace(self, spec=self.spec.model_copy(update={"horizon": time}))

    def values(self, design: pd.DataFrame) -> np.ndarray:
        return design[["outcome", "event"]].to_numpy(float)

    def observed_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"observed": y[:, 0], "event": y[:, 1].astype(int)}

    def response(self, y: np.ndarray) -> np.ndarray:
        """Martingale residuals: the event, minus the number expected by then."""
        return self.residuals(y, np.zeros(len(y)), Baseline(0, {}))

    def residuals(self, y: np.ndarray, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        return y[:, 1] - np.exp(score) * _cumulative_hazard(y, score, y[:, 0])

    def classes(self, y: np.ndarray) -> np.ndarray:
        return y[:, 1]

    def most_folds(self, y: np.ndarray) -> int:
        return int(y[:, 1].sum())

    def fold_strata(self, y: np.ndarray, person: np.ndarray) -> np.ndarray:
        """Events, and then whether the time is past the horizon."""
        return 2 * (person_means(y[:, 1], person) > 0) + (person_means(y[:, 0], person) > self.horizon)

    def fit(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalty: Penalties
    ) -> tuple[np.ndarray, list[Baseline]]:
        beta = np.zeros(z.shape[1])
        if len(beta):
            (beta,) = newton_path(_partial_likelihood(z, y, cohorts), beta, penalty, 1e-9)
        score, each = z @ beta, [cohorts == cohort for cohort in range(cohorts.max() + 1)]
        times = np.unique(np.r_[_round_times(min(y[rows, 0].max() for rows in each)), self.horizon])
        shared = {
            "times": times.tolist(),
            "tertiles": np.quantile(score, [1 / 3, 2 / 3], method="hazen").round(2).tolist(),
        }
        hazards = (_cumulative_hazard(y[rows], score[rows], times) for rows in each)
        return beta, [Baseline(0.0, shared | {"hazard": hazard.tolist()}) for hazard in hazards]

    def held_out_loss(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalties: Penalties, test: np.ndarray
    ) -> np.ndarray:
        """What the test rows add to the partial likelihood (Verweij and van Houwelingen 1993)."""
        known = _partial_likelihood(z[~test], y[~test], cohorts[~test])
        scores = z @ newton_path(known, np.zeros(z.shape[1]), penalties, 1e-5).T
        return _losses(scores, y, cohorts) - _losses(scores[~test], y[~test], cohorts[~test])

    @property
    def meaning(self) -> str:
        event = " or ".join(self.spec.case) or self.spec.event
        return f"risk of the event ({event}) by {self.horizon:g} ({self.spec.time})"

    @property
    def predicted_columns(self) -> list[str]:
        return ["predicted", "risk_group", "score"]

    def predict(self, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        """The risk by the horizon; the risk group, from 1, by thirds of the training scores; and the score.

        Scores are centred on the training rows, so those of different folds can be ranked together.
        """
        times, hazard, tertiles = (baseline.parameters[key] for key in ("times", "hazard", "tertiles"))
        if self.horizon > times[-1]:
            raise InputError(f"The signature predicts up to time {times[-1]:g}, and not to {self.horizon:g}.")
        risk = -np.expm1(-np.interp(self.horizon, times, hazard) * np.exp(np.minimum(score, 500)))
        group = 1 + (score >= tertiles[0]) + (score > tertiles[1])  # with no gene, all are in the middle
        return np.c_[risk, np.where(np.isnan(score), np.nan, group), score]

    def link(self, predicted: np.ndarray) -> np.ndarray:
        return np.log(-np.log1p(-np.clip(predicted, 1e-12, 1 - 1e-12)))

    def metrics(self, mean: float, span: float | None = None) -> list[Metric]:
        auc, brier = (partial(f, self.horizon) for f in (survival_metrics.auc_at, survival_metrics.brier_at))
        return [
            replace(
                metrics.CONCORDANCE,
                label="Harrell's C",
                function=survival_metrics.harrell,
                test="pearson",
                column=-1,
            ),
            replace(metrics.AUROC, label="AUC at the horizon", function=auc, test=None, column=-1),
            replace(metrics.BRIER, label="Brier score at the horizon", function=brier),
        ]

    def pair_counts(self, y: np.ndarray) -> tuple[int, int]:
        """Events are compared with all who outlast them: on average, half of the other events too."""
        events = int(y[:, 1].sum())
        return events, len(y) - (events + 1) // 2

    def calibration_target(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_then, weights = survival_metrics.known_at(self.horizon, y, np.ones((1, len(y))))
        return by_then * 1.0, np.nan_to_num(weights[0])

    def event_rate(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        times, surviving = survival_metrics.kaplan_meier(y, weights)
        return 1 - np.c_[np.ones(len(weights)), surviving][:, np.searchsorted(times, self.horizon, "right")]

    def tables(self, y: np.ndarray, predicted: np.ndarray) -> dict[str, pd.DataFrame]:
        return {
            "kaplan_meier": survival_curves.by_risk_group(y, predicted[:, 1]),
            "proportional_hazards": survival_curves.proportional_hazards(y, predicted[:, 2]),
        }


def _losses(scores: np.ndarray, y: np.ndarray, cohorts: np.ndarray) -> np.ndarray:
    """Minus the log partial likelihood, for each column of `scores`."""
    total = np.zeros(scores.shape[1])
    for cohort in np.unique(cohorts):
        rows = np.flatnonzero(cohorts == cohort)
        rows = rows[np.argsort(-y[rows, 0])]
        own, time, event = scores[rows] - scores[rows].max(axis=0), y[rows, 0], y[rows, 1] > 0
        at_risk = np.exp(own).cumsum(axis=0)[np.searchsorted(-time, -time[event], "right") - 1]
        total += (np.log(np.maximum(at_risk, 1e-300)) - own[event]).sum(axis=0)
    return total


def _partial_likelihood(z: np.ndarray, y: np.ndarray, cohorts: np.ndarray) -> Derivatives:
    from bloodsig.outcomes.cox import partial_likelihood  # numba is slow to import, and predicting needs none

    return partial_likelihood(z, y, cohorts)


def _round_times(end: float) -> np.ndarray:
    """An even grid up to `end`, which gives away no participant's own time.

    Its step is round, because events found at visits fall on round times, and those are asked for. Between
    two points of the grid, only part of such a jump in the hazard would count.
    """
    steps = np.array([1, 2, 5, 10]) * 10.0 ** np.floor(np.log10(end / _MOST_STEPS))
    step = steps[np.argmax(steps * _MOST_STEPS >= end)]
    return (step * np.arange(end / step + 1e-9)).round(9)


def _cumulative_hazard(y: np.ndarray, score: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Breslow's estimate, for a score of 0."""
    times, place = np.unique(y[:, 0], return_inverse=True)
    at_risk = np.bincount(place, np.exp(score))[::-1].cumsum()[::-1]
    return np.r_[0, (np.bincount(place, y[:, 1]) / at_risk).cumsum()][np.searchsorted(times, at, "right")]
