"""Pooling scores, and paired differences of scores, across cohorts. Predictions are never pooled.

The estimate is a weighted mean of the cohorts' own scores. The weights depend on the cohorts' sizes alone,
so a model that is at least as good in every cohort never pools lower, and the pooled difference of two
models is the difference of their pooled scores.
"""

from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import scipy

from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics import ALPHA, Metric, Z

_DIFFERENCE_PRIOR = 0.75  # of a score's: a cohort that is hard for one model tends to be hard for both
_SPREADS = np.geomspace(0.02, 8, 60)  # the SDs between cohorts that are averaged over, in prior scales
_NORMAL = np.array([NormalDist().inv_cdf((step + 0.5) / 200) for step in range(200)])  # equally likely


class CohortScore(NamedTuple):
    """One cohort's score or paired difference, with its own 95% interval and its `cohort_weight`."""

    value: float
    low: float
    high: float
    weight: float


class Pooled(NamedTuple):
    value: float
    low: float  # these bound the average in cohorts like these: how far the result carries
    high: float
    here_low: float  # these bound the average in these very cohorts, and judge what beats what
    here_high: float
    next_low: float  # these bound the score in one more cohort like these; NaN from one cohort
    next_high: float
    cohorts: int
    tau2: float  # the variance between cohorts, on the scale of the interval

    def as_difference(self) -> dict[str, float]:
        """Its columns in the table `comparisons`."""
        return dict(zip(("difference", *self._fields[1:5]), self[:5], strict=True))


class _Scale(NamedTuple):
    """One on which a score's error depends little on its value."""

    forth: Callable[[np.ndarray], np.ndarray]
    back: Callable[[np.ndarray], np.ndarray]
    prior: float  # the likeliest SD between cohorts, before any is seen


_ARCSINE = _Scale(lambda x: np.arcsin(np.sqrt(x)), lambda x: np.sin(np.clip(x, 0, np.pi / 2)) ** 2, 0.13)
_FISHER = _Scale(lambda r: np.arctanh(np.clip(r, -0.9999, 0.9999)), np.tanh, 0.2)
_LOG = _Scale(lambda x: np.log(np.maximum(x, 1e-300)), np.exp, 0.2)
_PLAIN = _Scale(np.asarray, np.asarray, 0.2)
# By a metric's bounds.
_SCALES: dict[tuple[float, float], _Scale] = {(0, 1): _ARCSINE, (-1, 1): _FISHER, (0, np.inf): _LOG}


def cohort_weight(labels: Labels) -> float:
    """One over the variance that a cohort of this size has by chance, plus a usual one between cohorts."""
    if counts := labels.outcome.pair_counts(labels.per_person()):
        cases, controls = np.maximum(counts, 1)
        return float(1 / ((cases + controls + 1) / (12 * cases * controls) + 0.02))
    return 1 / (1 / max(1, labels.people - 3) + 0.045)


def pool(
    scores: Sequence[CohortScore], metric: Metric, difference: bool = False, inflation: float = 1
) -> Pooled:
    """Cohorts in which the score is undefined are left out. One cohort keeps its own interval.

    `inflation` multiplies the sampling variance of the mean, where the cohorts' errors are not independent.
    """
    known = np.array([score for score in scores if np.isfinite(score[:3]).all()], float)
    if not len(known):
        return Pooled(np.nan, np.nan, np.nan, np.nan, np.nan, np.nan, np.nan, 0, np.nan)
    values, lows, highs, weights = known.T
    if len(known) == 1:
        return Pooled(values[0], lows[0], highs[0], lows[0], highs[0], np.nan, np.nan, 1, np.nan)
    shares = weights / weights.sum()
    if not np.ptp(known[:, :3]):  # a constant prediction scores the same in any cohort
        return Pooled._make([*[values[0]] * 7, len(known), 0.0])
    mean = float(np.clip(shares @ values, values.min(), values.max()))
    # The arms add in quadrature (Zou and Donner 2008), which keeps their skew.
    down, up = (np.sqrt(inflation) * np.linalg.norm(shares * (ends - values)) for ends in (lows, highs))
    scale = _SCALES.get(metric.bounds, _PLAIN)
    if difference:
        unit = np.abs(known[:, :3]).max() if scale is _LOG else 1  # such errors are in the outcome's unit
        scale = _PLAIN._replace(prior=_DIFFERENCE_PRIOR * scale.prior * unit)
    variances = ((scale.forth(highs) - scale.forth(lows)) / (2 * Z)) ** 2
    between, belief = _between_cohorts(scale.forth(values), variances, scale.prior)
    of_mean = ((inflation * variances + between) @ shares**2)[:, None]
    of_cohort, centre = between + shares @ variances, scale.forth(np.array(mean))
    errors, spread = np.sqrt(of_mean) * _NORMAL, np.sqrt(of_cohort)
    # Near a ceiling, cohorts can only differ downward, so their average lies below the typical one's score.
    typical = shares @ scale.forth(values) + errors
    average = (scale.back(typical - spread) + scale.back(typical + spread)) / 2
    one_more = scale.back(centre + np.sqrt(of_mean + of_cohort) * _NORMAL)
    here = np.array([mean - down, mean + up])
    carried = _hull(here, _interval(scale.back(centre + errors), belief), _interval(average, belief))
    ends = np.r_[carried, here, _hull(carried, _interval(one_more, belief))]
    least, most = metric.bounds
    ends = np.clip(ends, *((least - most, most - least) if difference else (least, most)))
    return Pooled._make([mean, *ends.tolist(), len(known), float(belief @ between[:, 0])])


def _between_cohorts(
    values: np.ndarray, variances: np.ndarray, prior: float
) -> tuple[np.ndarray, np.ndarray]:
    """A column of variances between cohorts, and the posterior probability of each (Röver et al. 2021).

    The prior on their SD is Rayleigh's. It vanishes at 0, since a few cohorts often agree by luck.
    """
    between = (prior * _SPREADS[:, None]) ** 2
    weights = 1 / (variances + between)
    total = weights.sum(axis=1)
    misfit = (weights * (values - (weights @ values / total)[:, None]) ** 2).sum(axis=1)
    log_likelihood = (np.log(weights).sum(axis=1) - np.log(total) - misfit) / 2
    log_prior = 2 * np.log(_SPREADS) - _SPREADS**2 / 2  # the grid's steps grow with the SD
    return between, scipy.special.softmax(log_likelihood + log_prior)


def _interval(values: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """The middle 95% of `values`, whose rows have the probabilities `belief`."""
    weights = np.broadcast_to(belief[:, None], values.shape)
    return np.quantile(values, [ALPHA / 2, 1 - ALPHA / 2], weights=weights, method="inverted_cdf")


def _hull(*intervals: np.ndarray) -> np.ndarray:
    return np.array([np.min(intervals), np.max(intervals)])


def headline_score(labels: Labels, predicted: np.ndarray, metric: Metric) -> float:
    """One repeat's score, with no interval. The cohorts are scored apart, and pooled."""
    cohorts = [(labels.take(rows), predicted[rows]) for rows in labels.by_cohort().values()]
    scores = np.nan_to_num([metric.score(cohort.y, run) for cohort, run in cohorts], nan=metric.chance)
    return float(np.average(scores, weights=[cohort_weight(cohort) for cohort, _ in cohorts]))
