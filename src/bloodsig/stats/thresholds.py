"""The threshold at or above which a sample is called positive, chosen on out-of-fold predictions."""

import numpy as np
from scipy.special import expit, logit

from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics import ratio
from bloodsig.stats.slopes import cohort_average, slopes
from bloodsig.study.compare import Decision

_JUST_ABOVE = 1e-10


def choose_threshold(decision: Decision, labels: Labels, predicted: np.ndarray) -> float:
    """The mean over the repeats, which are the rows of `predicted`.

    A new case falls below the k-th lowest of n with a chance of k / (n + 1). The plain quantile would
    give 0.86 for a sensitivity of 0.90, with 21 cases.
    """
    rows, place = labels.y == bool(decision.sensitivity), _place(decision, labels)
    ordered = np.sort(predicted[:, rows], axis=1)
    return float(
        ordered[:, place - 1].mean() if decision.sensitivity else ordered[:, -place].mean() + _JUST_ABOVE
    )


def _place(decision: Decision, labels: Labels) -> int:
    """Among the samples of the class that has the target, counted from the worst."""
    rows = labels.y == bool(decision.sensitivity)
    return max(1, round(allowed_misses(decision, labels) * rows.sum() / labels.take(rows).people))


def other_measure_draws(
    decision: Decision, labels: Labels, score: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The specificity at a target sensitivity, or the reverse, with the threshold set anew in each draw."""
    rows, score = labels.y == bool(decision.sensitivity), score if decision.sensitivity else -score
    order = np.flatnonzero(rows)[np.argsort(score[rows])]
    passed = weights[:, order].cumsum(axis=1)
    place = _place(decision, labels) * passed[:, -1:] / len(order)
    thresholds = score[order][(passed >= place - 1e-9).argmax(axis=1)]
    others = weights[:, ~rows]
    return ratio((others * (score[~rows] < thresholds[:, None])).sum(axis=1), others.sum(axis=1))


def allowed_misses(decision: Decision, labels: Labels) -> int:
    """It is 0 where there are too few people to set such a threshold."""
    people = labels.take(labels.y == bool(decision.sensitivity)).people
    return int((1 - (decision.sensitivity or decision.specificity or 1)) * (people + 1) + 1e-9)


def as_adapted(labels: Labels, predicted: np.ndarray, adjusted: np.ndarray | None) -> np.ndarray:
    """Held-out predictions, as the locked signature would make them once adapted to each cohort."""
    return expit(labels.outcome.link(predicted) + _to_all_cohorts(labels, predicted, adjusted))


def training_share(labels: Labels) -> np.ndarray:
    """For each sample, the share of cases that its held-out prediction assumes."""
    cohorts = np.unique(labels.cohorts, return_inverse=True)[1]
    own = np.bincount(cohorts, labels.y) / np.bincount(cohorts)
    return np.array([own[_training_rows(cohort)].mean() for cohort in np.eye(len(own), dtype=bool)])[cohorts]


def _training_rows(cohort: np.ndarray) -> np.ndarray:
    """A cohort is predicted from the others, or from its own folds if there are none."""
    return cohort if cohort.all() else ~cohort


def _to_all_cohorts(labels: Labels, predicted: np.ndarray, adjusted: np.ndarray | None) -> np.ndarray:
    """In log-odds. A left-out cohort's predictions assume the other cohorts' average share of cases, at
    their average of `adjusted`, the columns of `adjust_for`. The signature assumes that of them all."""
    offsets = np.zeros(predicted.shape)
    offsets += logit(cohort_average(labels.y, labels)) - logit(training_share(labels))
    if adjusted is not None:
        log_odds, terms = labels.outcome.link(predicted), np.c_[labels.y, adjusted]
        for rows in labels.by_cohort().values():
            rest = labels.take(trained := _training_rows(rows))
            apart = cohort_average(adjusted[trained], rest) - cohort_average(adjusted, labels)
            offsets[:, rows] += (apart @ slopes(log_odds[:, trained].T, terms[trained], rest)[1:])[:, None]
    return offsets


def cross_fitted_thresholds(
    decision: Decision,
    labels: Labels,
    predicted: np.ndarray,
    folds: np.ndarray,
    adjusted: np.ndarray | None = None,
) -> np.ndarray:
    """Repeats by samples: the other folds' threshold, on the scale of each sample's own prediction."""
    thresholds, adapted = np.empty(predicted.shape), as_adapted(labels, predicted, adjusted)
    for repeat, assigned in enumerate(folds):
        for test in (assigned == fold for fold in np.unique(assigned)):
            thresholds[repeat, test] = choose_threshold(
                decision, labels.take(~test), adapted[[repeat]][:, ~test]
            )
    return expit(labels.outcome.link(thresholds) - _to_all_cohorts(labels, predicted, adjusted))
