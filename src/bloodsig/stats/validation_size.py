"""How many people a validation study needs for intervals of a given width.

The criteria are those of Riley et al. (2021) for a probability, and of Archer et al. (2021) for a number.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics import ALPHA, Metric, Z
from bloodsig.stats.intervals import hanley_mcneil

SCORE_WIDTH, CALIBRATION_WIDTH = 0.1, 0.2  # of a 95% interval, from end to end
# Nearer to 1, the normal approximation would promise a narrow interval from a handful of people.
HIGHEST_SCORE, HIGHEST_SHARE = 0.99, 0.95
_SCORE_VARIANCE, _CALIBRATION_VARIANCE = (
    (width / (2 * Z)) ** 2 for width in (SCORE_WIDTH, CALIBRATION_WIDTH)
)


class Criterion(NamedTuple):
    target: str
    expected: float
    width: float
    people: float


def validation_size(
    labels: Labels, metric: Metric, score: float, calls: Mapping[str, float], prevalence: float | None = None
) -> pd.DataFrame:
    """A row for each quantity that the study would estimate, if its people were like those of `labels`.

    `score` is the held-out estimate in `metric`, and is above chance. `calls` has the held-out sensitivity
    and specificity, if there are any. `prevalence` takes the place of the share of cases in `labels`.
    """
    outcome, y, score = labels.outcome, labels.per_person(), min(score, HIGHEST_SCORE)
    counts, share = outcome.pair_counts(y), np.nan
    if counts is None:
        criteria = list(_for_a_number(metric, score))
    else:
        sides = (prevalence, 1 - prevalence) if prevalence else (counts[0] / len(y), counts[1] / len(y))
        criteria = [Criterion(metric.name, score, SCORE_WIDTH, _for_a_concordance(score, *sides))]
        if outcome.predicts_probability:
            share = sides[0]
            criteria += _for_a_risk(score, *outcome.calibration_target(y), prevalence)
    for name, value in calls.items():
        expected = float(np.clip(value, 1 - HIGHEST_SHARE, HIGHEST_SHARE))
        needed = expected * (1 - expected) / _SCORE_VARIANCE / (share if name == "sensitivity" else 1 - share)
        criteria.append(Criterion(name, expected, SCORE_WIDTH, needed))
    table = pd.DataFrame(criteria)
    table["people"] = np.ceil(table["people"]).astype(int)
    return table.assign(events=np.ceil((table["people"] * share).round(6)))


def _for_a_concordance(score: float, one_side: float, other_side: float) -> float:
    """By Newcombe's variance. The sides that it compares are given as shares of the people."""
    # It is a / people + b / people ** 2, so two values give a and b.
    one, two = (hanley_mcneil(score, one_side * people, other_side * people) * people**2 for people in (1, 2))
    a, b = two - one, 2 * one - two
    return (a + math.sqrt(a**2 + 4 * b * _SCORE_VARIANCE)) / (2 * _SCORE_VARIANCE)


def _for_a_risk(
    score: float, observed: np.ndarray, weights: np.ndarray, prevalence: float | None
) -> Iterator[Criterion]:
    """Calibration. `weights` undo censoring, which raises every variance by about the same factor."""
    if not 0 < weights @ observed < weights.sum():
        return
    seen = np.average(observed, weights=weights)
    risk, censoring = prevalence or seen, np.mean((weights * (observed - seen)) ** 2) / (seen * (1 - seen))
    log_error = math.asinh(CALIBRATION_WIDTH / 2) / Z
    yield Criterion("observed_expected", 1, CALIBRATION_WIDTH, censoring * (1 - risk) / risk / log_error**2)
    people = censoring * _slope_variance(score, risk) / _CALIBRATION_VARIANCE
    yield Criterion("calibration_slope", 1, CALIBRATION_WIDTH, people)


def _slope_variance(auroc: float, risk: float) -> float:
    """From one person, if the log-odds are calibrated, and normal with one SD in cases and in controls."""
    spread = math.sqrt(2) * scipy.special.ndtri(auroc)
    nodes, mass = np.polynomial.hermite_e.hermegauss(101)
    log_odds = scipy.special.logit(risk) + spread * np.r_[nodes + spread / 2, nodes - spread / 2]
    probability = scipy.special.expit(log_odds)
    information = np.r_[risk * mass, (1 - risk) * mass] / mass.sum() * probability * (1 - probability)
    return 1 / (information @ (log_odds - np.average(log_odds, weights=information)) ** 2)


def _for_a_number(metric: Metric, score: float) -> Iterator[Criterion]:
    r2 = score**2 if metric.is_correlation else score
    variance = (1 - r2) ** 2 * (1 if metric.is_correlation else 4 * r2)
    yield Criterion(metric.name, score, SCORE_WIDTH, variance / _SCORE_VARIANCE)
    yield Criterion(
        "mean_error", 0, CALIBRATION_WIDTH, (1 - r2) / _CALIBRATION_VARIANCE
    )  # in the outcome's SDs
    yield Criterion("calibration_slope", 1, CALIBRATION_WIDTH, 1 + (1 - r2) / r2 / _CALIBRATION_VARIANCE)
    people = np.arange(2, 1000)  # Archer's: the residual SD to within a factor of 1.1
    factor = np.sqrt((people - 1) / scipy.special.chdtri(people - 1, 1 - ALPHA / 2))
    yield Criterion("residual_sd", 1, CALIBRATION_WIDTH, people[factor <= 1 + CALIBRATION_WIDTH / 2][0])
