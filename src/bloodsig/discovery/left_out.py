"""Predictions for a cohort that is left out whole, as a new site would get them by stating its case mix.

Centring the cohort takes off its platform's level, and with it the part of each gene's mean that is due to
its share of cases, or its mean outcome. That part is put back here. Only the mean of the cohort's outcomes is
read, so no person's rank moves.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bloodsig.models.fold import Fold, Samples
from bloodsig.models.model import Fitted, LinearFit, Model
from bloodsig.models.panels import Panel
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.resampling import draw_folds
from bloodsig.stats.slopes import cohort_average, slopes
from bloodsig.table_codes import ADJUST_FOR

_INNER_FOLDS = 3
_ENOUGH_PEOPLE = 100  # held out, to measure how far a panel's score follows the outcome in new people


@dataclass(frozen=True)
class LeftOutCohort:
    fold: Fold  # the other cohorts
    samples: Samples
    outcome_mean: Any  # of its `response`
    _kept: dict[str, float] = field(default_factory=dict)  # by panel; it depends on `fold` alone

    def predict(self, model: Model, fitted: Fitted) -> np.ndarray:
        """A panel predicts as its signature would, once adapted. Any other model is a comparator, and is
        moved to the cohort's mean, or the panel would get the credit for knowing that mean."""
        predicted, labels = fitted.predict(self.samples), self.fold.labels
        if not (isinstance(model, Panel) and isinstance(fitted, LinearFit)):
            return self.at_its_mean(predicted)
        offset = self._offset(fitted)
        if np.any(offset) and model.name not in self._kept:
            self._kept[model.name] = self._kept_in_new_people(model)
        offset *= self._kept.get(model.name, 0)
        return labels.outcome.shifted(predicted, offset + average_intercept_offset(labels))

    def at_its_mean(self, predicted: np.ndarray) -> np.ndarray:
        return self.fold.labels.outcome.at_mean(predicted, self.outcome_mean)

    def _offset(self, fitted: LinearFit) -> np.ndarray:
        """How far this cohort's case mix moves the score, if its genes follow the outcome as in training."""
        train, labels = self.fold.train, self.fold.labels
        measured = self.samples.measured
        if not measured[fitted.inputs.panel.columns].all():
            levels = {code: np.where(measured, level, np.nan) for code, level in train.levels.items()}
            train = replace(train, x=train.x * measured, levels=levels)
        return np.dot(self.outcome_mean - _average_mean(labels), _slope(fitted, train, labels))

    def _kept_in_new_people(self, model: Panel) -> float:
        """Selected genes follow the outcome more in training than in new people. This is the share that is
        left, by inner folds in which the genes are selected again."""
        fold, inside, outside, people = self.fold, 0.0, 0.0, 0
        inner = draw_folds(fold.labels, _INNER_FOLDS, fold.stream("case mix"))
        for number in np.unique(inner):
            test = inner == number
            known, labels = fold.take(~test, "case mix", number), fold.labels.take(test)
            fitted = model.fit(known)
            inside += _summed(_slope(fitted, known.train, known.labels))
            outside += _summed(_slope(fitted, fold.train.take(test), labels))
            if (people := people + labels.people) >= _ENOUGH_PEOPLE and inside > 0:
                break
        return float(np.clip(outside / inside, 0, 1)) if inside > 0 else 0.0


def with_case_mix(predicted: np.ndarray, fitted: LinearFit, whole: Fold) -> np.ndarray:
    """Every cohort's left-out predictions by a panel that was selected on them all, and so is not shrunk."""
    moved, slope = np.empty_like(predicted), _slope(fitted, whole.train, whole.labels)
    for rows in whole.labels.by_cohort().values():
        others = whole.labels.take(~rows)
        excess = others.outcome.response(whole.labels.y[rows]).mean(axis=0) - _average_mean(others)
        offset = np.dot(excess, slope) + average_intercept_offset(others)
        moved[rows] = others.outcome.shifted(predicted[rows], offset)
    return moved


def average_intercept_offset(labels: Labels) -> Any:
    """What the cohorts' average intercept needs, for probabilities to assume their average share of cases."""
    outcome = labels.outcome
    if not (outcome.makes_calls or outcome.score_names):
        return 0.0
    shares = np.array([outcome.assumed_mean(labels.y[rows]) for rows in labels.by_cohort().values()])
    return outcome.link(shares.mean(axis=0)) - outcome.link(shares).mean(axis=0)


def _average_mean(labels: Labels) -> np.ndarray:
    return cohort_average(labels.outcome.response(labels.y), labels)


def _slope(fitted: LinearFit, samples: Samples, labels: Labels) -> np.ndarray:
    """Of the score on the outcome, within cohorts and at the same values of `adjust_for`.

    With several scores, it is classes by scores.
    """
    adjusted = samples.columns.get(ADJUST_FOR, np.empty((len(labels.y), 0)))
    each = slopes(fitted.score(samples), np.c_[labels.outcome.response(labels.y), adjusted], labels)
    return each[: len(labels.outcome.score_names)] if labels.outcome.score_names else each[0]


def _summed(slope: np.ndarray) -> float:
    """Over the classes: how far each one's own score rises above the others."""
    return float(np.trace(slope) - slope.mean(axis=1).sum() if np.ndim(slope) else slope)
