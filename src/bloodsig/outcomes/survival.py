"""The time to an event: a penalised Cox model with Breslow's ties, and a baseline hazard for each cohort.

`case` and `control`, if given, are the labels in the `event` column for an event and for censoring.
`y` has two columns: the time, and 1 for an event or 0 for censoring.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from bloodsig.errors import InputError
from bloodsig.outcomes.base import Baseline, Outcome, Penalties, Words, person_means
from bloodsig.outcomes.baseline_hazard import cumulative_hazard, round_times, visit_times
from bloodsig.outcomes.metrics import Metric, censored
from bloodsig.outcomes.metrics.registry import named
from bloodsig.outcomes.newton import Derivatives, newton_path
from bloodsig.outcomes.observed import CENSORED, EVENT, Columns, Group, as_categories

if TYPE_CHECKING:
    import pandas as pd

_FEW_BLANKS = 2


class Survival(Outcome):
    asked_by, also_takes, column_key = ("time", "event", "horizon"), ("case", "control"), "time"
    higher_means = "worse"
    primary = pooled = "concordance"
    predicts_probability = True
    selectors = ("ranked", "stability")
    panel_size = 20
    classes_by_design = False  # the number of events is luck, and the Brier score follows it
    has_case_mix = False  # a cohort's share of events reflects its follow-up
    response_can_be_ranked = False  # among the censored, the residuals' ranks are those of follow-up alone

    @property
    def words(self) -> Words:
        strata, heading = "event and follow-up past the horizon", f"Risk of the event ({self._event_name})"
        return Words("Cox", "log hazard ratio", strata, "", heading, "Risk")

    @property
    def _event_name(self) -> str:
        return " or ".join(self.case) or str(self.event)

    @property
    def _horizon(self) -> float:
        assert self.horizon, "`settled` fills it in"
        return self.horizon

    def check_keys(self) -> None:
        if not (self.time and self.event):
            raise ValueError("the time to an event needs both `time` and `event`")
        if len({name.strip().casefold() for name in self.columns}) < len(self.columns):
            raise ValueError("`time` and `event` must be different columns")
        if self.higher_is == "better":
            raise ValueError("with `time` and `event`, a prediction is the event's risk: remove `higher_is`")
        if bool(self.case) != bool(self.control):
            raise ValueError("a survival outcome needs both `case` and `control`")

    @property
    def columns(self) -> list[str]:
        return [*self.number_columns, str(self.event)]

    @property
    def number_columns(self) -> list[str]:
        return self.time if isinstance(self.time, list) else [str(self.time)]

    @property
    def counted_by(self) -> tuple[str, dict[str, list[str]]]:
        return str(self.event), {"censored": self.control or CENSORED, "event": self.case or EVENT}

    def read(self, table: Columns, role: str) -> pd.DataFrame:
        name, design = str(self.event), table.times(self.number_columns).to_frame("outcome")
        if design["outcome"].isna().all():
            return design.assign(event=np.nan)
        design["event"] = (
            table.labelled_events(name, self.control, self.case) if self.case else table.events(name)
        )
        no_event = (design["outcome"].notna() & design["event"].isna()).sum()
        if no_event > max(_FEW_BLANKS, 4 * (design["event"] == 0).sum()):
            raise InputError(
                f"{no_event:,} samples have only one of {self.column!r} and {name!r}, and leaving them out "
                "would leave almost no one without the event, so every risk would be too high. For those who "
                "did not have it, give the time of the last contact, and mark them as censored."
            )
        return design

    def groups(self, design: pd.DataFrame, role: str) -> list[Group]:
        return [Group(f"events in {self.event}", design["event"] == 1, "with an event")]

    def settled(self, design: pd.DataFrame, role: str) -> Self:
        """With the study's horizon if the follow-up covers it, or by default the median time."""
        time = design["outcome"]
        median = float(time.median() or time[time > 0].median())
        first = time[design["event"] == 1].min()
        if self.horizon is None:
            if role == "discovery" and median < first:
                raise InputError(
                    f"No one has the event by the median of {self.column!r}, {median:g}, so every risk by "
                    f"then would be 0. Give the outcome a `horizon` between {first:g} and {time.max():g}."
                )
            return self.model_copy(update={"horizon": median})
        advice = (
            f"Give it in the unit of {self.column!r}, whose median is {median:g}. If this cohort has another "
            "unit than the rest, convert it with `multiply`."
        )
        if role != "replication" and self.horizon > time.max():
            if role == "validation":
                advice += (
                    " To score only Harrell's C here, give this cohort its own `outcome` with no `horizon`."
                )
            raise InputError(
                f"The `horizon`, {self.horizon:g}, is past the end of follow-up, at {time.max():g}. {advice}"
            )
        if role != "replication" and self.horizon < first:
            raise InputError(
                f"The `horizon`, {self.horizon:g}, is before the first event, at {first:g}. {advice}"
            )
        return self

    def shared_with(self, others: list[Self]) -> Self:
        return self.at(min(each._horizon for each in (self, *others)))

    def warning_for(self, cohort: str, stated: Self) -> str:
        """A signature has one horizon, in one unit."""
        said = f"Cohort {cohort!r} is scored at the signature's horizon, {self._horizon:g}"
        if stated.horizon not in (None, self.horizon):
            said += f", and not at its own, {stated.horizon:g}"
        elif stated.column.casefold() == self.column.casefold():
            return ""
        return (
            f"{said}. Its times ({stated.column}) must be in the unit of the signature's ({self.column}), "
            "or its risks and its scores at the horizon are wrong."
        )

    def variables(self, design: pd.DataFrame) -> dict[str, pd.Series]:
        events = as_categories(1 - design["event"], ["event", "censored"])
        return {self.column: design["outcome"], str(self.event): events}

    def summary(self, design: pd.DataFrame) -> str:
        time, events = design["outcome"], int(self.overview(design)["events"])
        censored = design["subject"].nunique() - events
        span = f"from {time.min():g} to {time.max():g}"
        return f"{events:,} events ({self.event}) and {censored:,} censored, at times {span}"

    def overview(self, design: pd.DataFrame) -> dict[str, float]:
        """A person's event counts once, however many samples came before it."""
        return {"events": design.groupby("subject")["event"].max().sum(), "horizon": self._horizon}

    @property
    def settings(self) -> dict[str, str]:
        return {"horizon": f"{self._horizon:g} ({self.column})"}

    def at(self, time: float) -> Self:
        if not time > 0:
            raise InputError(f"The time to predict at must be above 0, not {time:g}.")
        return self.model_copy(update={"horizon": time})

    def values(self, design: pd.DataFrame) -> np.ndarray:
        return design[["outcome", "event"]].to_numpy(float)

    def observed_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"observed": y[:, 0], "event": y[:, 1].astype(int)}

    def response(self, y: np.ndarray) -> np.ndarray:
        """Martingale residuals: the event, minus the number expected by then."""
        return self.residuals(y, np.zeros(len(y)), Baseline(0, {}))

    def residuals(self, y: np.ndarray, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        return y[:, 1] - np.exp(score) * cumulative_hazard(y, score, y[:, 0])

    def class_codes(self, y: np.ndarray) -> np.ndarray:
        return y[:, 1]

    def most_folds(self, y: np.ndarray) -> int:
        return int(y[:, 1].sum())

    def fold_strata(self, y: np.ndarray, person: np.ndarray) -> np.ndarray:
        """Events, and then whether the time is past the horizon."""
        return 2 * (person_means(y[:, 1], person) > 0) + (person_means(y[:, 0], person) > self._horizon)

    def fit(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalty: Penalties
    ) -> tuple[np.ndarray, list[Baseline]]:
        beta = np.zeros(z.shape[1])
        if len(beta):
            (beta,) = newton_path(_partial_likelihood(z, y, cohorts), beta, penalty, 1e-9)
        score, each = z @ beta, [cohorts == cohort for cohort in range(cohorts.max() + 1)]
        end = min(y[rows, 0].max() for rows in each)
        times = np.unique(np.r_[round_times(end), visit_times(y, end), self._horizon])
        shared = {
            "times": times.tolist(),
            "tertiles": np.quantile(score, [1 / 3, 2 / 3], method="hazen").round(2).tolist(),
        }
        hazards = (cumulative_hazard(y[rows], score[rows], times) for rows in each)
        return beta, [Baseline(0.0, shared | {"hazard": hazard.tolist()}) for hazard in hazards]

    def held_out_loss(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalties: Penalties, tests: np.ndarray
    ) -> np.ndarray:
        """What the test rows add to the partial likelihood (Verweij and van Houwelingen 1993)."""
        loss = np.zeros(len(penalties.lassos))
        for train in ~tests:
            known = _partial_likelihood(z[train], y[train], cohorts[train])
            scores = z @ newton_path(known, np.zeros(z.shape[1]), penalties, 1e-5).T
            loss += _losses(scores, y, cohorts) - _losses(scores[train], y[train], cohorts[train])
        return loss

    @property
    def meaning(self) -> str:
        return f"risk of the event ({self._event_name}) by {self._horizon:g} ({self.column})"

    @property
    def predicted_columns(self) -> list[str]:
        return ["predicted", "risk_group", "score"]

    def predict(self, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        """The risk by the horizon; the risk group, from 1, by thirds of the training scores; and the score.

        Scores are centred on the training rows, so those of different folds can be ranked together.
        """
        times, hazard, tertiles = (baseline.parameters[key] for key in ("times", "hazard", "tertiles"))
        if self._horizon > times[-1]:
            raise InputError(
                f"The signature predicts up to time {times[-1]:g}, and not to {self._horizon:g}."
            )
        risk = -np.expm1(-np.interp(self._horizon, times, hazard) * np.exp(np.minimum(score, 500)))
        group = 1 + (score >= tertiles[0]) + (score > tertiles[1])  # with no gene, all are in the middle
        return np.c_[risk, np.where(np.isnan(score), np.nan, group), score]

    def link(self, predicted: np.ndarray) -> np.ndarray:
        return np.log(-np.log1p(-np.clip(predicted, 1e-12, 1 - 1e-12)))

    def metrics(self, mean: float, span: float | None = None) -> list[Metric]:
        concordance, auroc, brier = named("concordance", "auroc", "brier")
        auc_at, brier_at = (partial(f, self._horizon) for f in (censored.auc_at, censored.brier_at))
        return [
            replace(
                concordance,
                label="Harrell's C",
                function=censored.harrell,
                test="pearson",
                column=-1,
                meaning="Harrell's C is the probability that, of two people, the one whose event comes first "
                "scores higher: 0.5 is chance, and 1 is perfect.",
            ),
            replace(auroc, label=f"AUC at time {self._horizon:g}", function=auc_at, test=None, column=-1),
            replace(brier, label=f"Brier score at time {self._horizon:g}", function=brier_at),
        ]

    def pair_counts(self, y: np.ndarray) -> tuple[int, int]:
        """Events are compared with all who outlast them: on average, half of the other events too."""
        events = int(y[:, 1].sum())
        return events, len(y) - (events + 1) // 2

    def calibration_target(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_then, weights = censored.known_at(self._horizon, y, np.ones((1, len(y))))
        return by_then * 1.0, np.nan_to_num(weights[0])

    def event_rate(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        times, surviving = censored.kaplan_meier(y, weights)
        return 1 - np.c_[np.ones(len(weights)), surviving][:, np.searchsorted(times, self._horizon, "right")]

    def tables(self, y: np.ndarray, predicted: np.ndarray, people: np.ndarray) -> dict[str, pd.DataFrame]:
        from bloodsig.outcomes import survival_curves

        y, runs = survival_curves.each_person_once(y, np.array(predicted, ndmin=3), people)
        return {
            "kaplan_meier": survival_curves.by_risk_group(y, runs[..., 1].mean(axis=0).round()),
            "proportional_hazards": survival_curves.proportional_hazards(y, runs[..., 2]),
        }


def _losses(scores: np.ndarray, y: np.ndarray, cohorts: np.ndarray) -> np.ndarray:
    """Minus the log partial likelihood, for each column of `scores`."""
    total = np.zeros(scores.shape[1])
    for cohort in np.unique(cohorts):
        rows = np.flatnonzero(cohorts == cohort)
        rows = rows[np.argsort(-y[rows, 0])]
        shifted, time, event = scores[rows] - scores[rows].max(axis=0), y[rows, 0], y[rows, 1] > 0
        at_risk = np.exp(shifted).cumsum(axis=0)[np.searchsorted(-time, -time[event], "right") - 1]
        total += (np.log(np.maximum(at_risk, 1e-300)) - shifted[event]).sum(axis=0)
    return total


def _partial_likelihood(z: np.ndarray, y: np.ndarray, cohorts: np.ndarray) -> Derivatives:
    from bloodsig.outcomes.cox import partial_likelihood  # numba is slow to import, and predicting needs none

    return partial_likelihood(z, y, cohorts)
