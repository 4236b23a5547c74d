"""Scores of predictions for censored times, for many weightings of the samples at once."""

import numpy as np

from bloodsig.outcomes.metrics.base import ratio
from bloodsig.outcomes.metrics.classes import concordance

_EVENTS_AT_ONCE = 512


def harrell(y: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of the pairs in which one is known to have had the event first, the share where they score higher."""
    time, event = y[:, 0], y[:, 1] > 0
    agreeing, pairs = np.zeros((2, len(weights)))
    for first in np.array_split(np.flatnonzero(event), 1 + event.sum() // _EVENTS_AT_ONCE):
        outlasts = (time[:, None] > time[first]) | ((time[:, None] == time[first]) & ~event[:, None])
        credit = (1 + np.sign(score[first] - score[:, None])) / 2
        agreeing += (weights @ (outlasts * credit) * weights[:, first]).sum(axis=1)
        pairs += (weights @ outlasts.astype(float) * weights[:, first]).sum(axis=1)
    return ratio(agreeing, pairs)


def kaplan_meier(
    y: np.ndarray, weights: np.ndarray, of_censoring: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times, and each weighting's survival just after each. At a tie, events come first."""
    order = np.argsort(y[:, 0], kind="stable")
    times, starts = np.unique(y[order, 0], return_index=True)
    leaving, events = (np.add.reduceat(w[:, order], starts, axis=1) for w in (weights, weights * y[:, 1]))
    at_risk = leaving[:, ::-1].cumsum(axis=1)[:, ::-1]
    lost = ratio(leaving - events, at_risk - events) if of_censoring else ratio(events, at_risk)
    return times, (1 - np.nan_to_num(lost)).cumprod(axis=1)


def known_at(horizon: float, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Who had the event by the horizon, and the weights divided by the chance of being followed that long.

    Those censored earlier weigh 0. If follow-up ends before the horizon, the weights are NaN.
    """
    if y[:, 0].max() == horizon:  # those who reached the end of the study without the event are the controls
        y = np.c_[np.where((y[:, 0] == horizon) & (y[:, 1] == 0), np.inf, y[:, 0]), y[:, 1]]
    by_then, beyond = (y[:, 0] <= horizon) & (y[:, 1] > 0), y[:, 0] > horizon
    times, followed = kaplan_meier(y, weights, of_censoring=True)
    followed = np.c_[np.ones(len(weights)), followed]
    chance = followed[:, np.searchsorted(times, np.minimum(y[:, 0], horizon), "right")]
    known = np.nan_to_num(ratio(weights * (by_then | beyond), chance))
    return by_then, np.where((weights @ beyond > 0)[:, None], known, np.nan)


def auc_at(horizon: float, y: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The cumulative/dynamic AUC (Uno et al. 2007)."""
    by_then, known = known_at(horizon, y, weights)
    return concordance(by_then, score, known)


def brier_at(horizon: float, y: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Graf et al. (1999)."""
    by_then, known = known_at(horizon, y, weights)
    return ratio(known @ (by_then - risk) ** 2, weights.sum(axis=1))
