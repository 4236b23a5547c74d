"""The cumulative hazard that a survival signature stores, and the times at which it does."""

import numpy as np

_MOST_STEPS = 130
_SHARED_BY = 5  # samples, for a time to be no one participant's


def round_times(end: float) -> np.ndarray:
    """An even grid up to `end`, which gives away no participant's own time.

    Its step is round, because events found at visits fall on round times, and those are asked for. Between
    two points of the grid, only part of such a jump in the hazard would count.
    """
    steps = np.array([1, 2, 5, 10]) * 10.0 ** np.floor(np.log10(end / _MOST_STEPS))
    step = steps[np.argmax(steps * _MOST_STEPS >= end)]
    return (step * np.arange(end / step + 1e-9)).round(9)


def visit_times(y: np.ndarray, end: float) -> np.ndarray:
    """Event times that several samples share, as day 365 is where visits are yearly."""
    times, counts = np.unique(y[:, 0], return_counts=True)
    return np.intersect1d(times[(counts >= _SHARED_BY) & (times <= end)], y[y[:, 1] > 0, 0])


def cumulative_hazard(y: np.ndarray, score: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Breslow's estimate, for a score of 0."""
    times, place = np.unique(y[:, 0], return_inverse=True)
    at_risk = np.bincount(place, np.exp(score))[::-1].cumsum()[::-1]
    return np.r_[0, (np.bincount(place, y[:, 1]) / at_risk).cumsum()][np.searchsorted(times, at, "right")]
