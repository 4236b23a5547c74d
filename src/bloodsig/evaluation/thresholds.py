"""The threshold at or above which a sample is called positive, chosen on out-of-fold predictions."""

import numpy as np

from bloodsig.outcomes.labels import Labels
from bloodsig.study.compare import Decision

_JUST_ABOVE = 1e-10


def has_target(decision: Decision | None) -> bool:
    return bool(decision and (decision.sensitivity or decision.specificity))


def choose_threshold(decision: Decision, labels: Labels, predicted: np.ndarray) -> float:
    """The mean over the repeats, which are the rows of `predicted`.

    A new case falls below the k-th lowest of n with a chance of k / (n + 1). The plain quantile would
    give 0.86 for a sensitivity of 0.90, with 21 cases.
    """
    rows = labels.y == bool(decision.sensitivity)
    place = max(1, round(allowed_misses(decision, labels) * rows.sum() / labels.take(rows).people))
    ordered = np.sort(predicted[:, rows], axis=1)
    return float(
        ordered[:, place - 1].mean() if decision.sensitivity else ordered[:, -place].mean() + _JUST_ABOVE
    )


def allowed_misses(decision: Decision, labels: Labels) -> int:
    """It is 0 where there are too few people to set such a threshold."""
    people = labels.take(labels.y == bool(decision.sensitivity)).people
    return int((1 - (decision.sensitivity or decision.specificity or 1)) * (people + 1) + 1e-9)


def cross_fitted_calls(
    decision: Decision, labels: Labels, predicted: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Repeats by samples. Each fold is called at the other folds' threshold."""
    called = np.empty(predicted.shape)
    for repeat, assigned in enumerate(folds):
        for test in (assigned == fold for fold in np.unique(assigned)):
            threshold = choose_threshold(decision, labels.take(~test), predicted[[repeat]][:, ~test])
            called[repeat, test] = predicted[repeat, test] >= threshold
    return called
