"""Intervals: bootstrap draws of people, and the training variance that a bootstrap of fixed predictions
leaves out. The two variances are added. docs/calibration.md has the coverage that results."""

from typing import Any

import numpy as np

from bloodsig.outcomes.base import Baseline, Outcome
from bloodsig.outcomes.metrics import Metric, Z, ratio

DRAWS = 1000
_MIN_STRATUM = 5  # people
_HIGH = 0.9  # a concordance
_FEW = 20  # people on one side of it
MOST = 6  # times the bootstrap's variance, since a few repeats can differ by chance


def draw_weights(subjects: np.ndarray, strata: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """How often each sample appears in each draw (draws by samples). A person's samples move together.

    People are drawn within the stratum of their first sample. Small strata are drawn together, since a
    stratum of one adds no sampling error. Never stratify by a continuous outcome's quantiles: that hides
    part of the error too.
    """
    _, first, person = np.unique(subjects, return_index=True, return_inverse=True)
    named = np.zeros(len(first)) if strata is None else np.asarray(strata)[first]
    _, stratum, size = np.unique(named, return_inverse=True, return_counts=True)
    stratum[size[stratum] < _MIN_STRATUM] = -1
    counts = np.empty((DRAWS, len(first)))
    for level in np.unique(stratum):
        members = np.flatnonzero(stratum == level)
        counts[:, members] = rng.multinomial(len(members), np.full(len(members), 1 / len(members)), DRAWS)
    return counts[:, person]


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The 95% percentile interval of the draws in which the statistic is defined."""
    defined = draws[np.isfinite(draws)]
    if not len(defined):
        return np.nan, np.nan
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def hanley_mcneil(auroc: Any, cases: float, controls: float) -> Any:
    """Their variance of an AUROC, in Newcombe's form, which treats the two classes alike."""
    n = (cases + controls) / 2
    spread = 1 + (n - 1) * ((1 - auroc) / (2 - auroc) + auroc / (1 + auroc))
    return auroc * (1 - auroc) * spread / (cases * controls)


def least_interval(metric: Metric, value: float, cases: int, controls: int) -> tuple[float, float]:
    """Where a bootstrap shows too little doubt: near either end, and with few people on one side.

    It is Wilson's for a share, and Newcombe's (2006) for a concordance.
    """
    if not (cases and controls and np.isfinite(value)):
        return value, value
    true, few = np.linspace(0, 1, 4001), min(cases, controls) < _FEW
    if metric.trials:
        variance = true * (1 - true) / metric.trials(cases, controls)
    else:
        variance = hanley_mcneil(true, cases, controls)
    fits = true[np.abs(value - true) <= Z * np.sqrt(variance)]
    low = fits.min(initial=value) if few or value > _HIGH else value
    high = fits.max(initial=value) if few or value < 1 - _HIGH else value
    return float(low), float(high)


def across_folds(by_repeat: np.ndarray, without_each_fold: np.ndarray, bootstrap: float) -> float:
    """From each repeat's score, and its score with each fold left out (repeats by folds).

    Two signs of that variance are read, and the larger counts. The repeats test the same people with other
    models. And folds share training people, for which Nadeau and Bengio (2003) add the folds' variance times
    the ratio of test to training people. It is taken by the jackknife, since one fold may have no score of
    its own, and counts for more where repeats are too few to speak.
    """
    repeats, folds = without_each_fold.shape
    spread = variance_where_defined(without_each_fold).mean()
    between = folds / 2 * _between_repeats(by_repeat)
    return max(min(between, MOST * bootstrap), (0.5 + 1 / repeats) * folds * spread)


def across_splits(scores: np.ndarray, test_share: float) -> float:
    """Nadeau and Bengio's term for random splits. `scores` is splits by the scorer's weightings.

    A few splits can agree by chance, so their variance is at least that which one split's bootstrap shows.
    """
    between = _between_repeats(scores[:, 0])
    return float(max(between, variance_where_defined(scores[:, 1:]).mean()) * test_share / (1 - test_share))


def _between_repeats(scores: np.ndarray) -> float:
    """The variance of those that are defined, or 0 if there are not two."""
    known = scores[np.isfinite(scores)]
    return float(known.var(ddof=1)) if len(known) > 1 else 0.0


def mean_where_defined(scores: np.ndarray) -> np.ndarray:
    """Over the first axis; NaN where no score is."""
    defined = np.isfinite(scores)
    return ratio(np.where(defined, scores, 0).sum(axis=0), defined.sum(axis=0))


def variance_where_defined(scores: np.ndarray) -> np.ndarray:
    """Over the last axis; 0 where no score is defined."""
    return np.fmax(mean_where_defined((scores.T - mean_where_defined(scores.T)) ** 2), 0)


def lengthened(value: float, low: float, high: float, variance: float) -> tuple[float, float]:
    """Each arm grows in quadrature, which keeps the bootstrap's skew."""
    if not variance:
        return low, high
    extra = Z * np.sqrt(variance)
    return value - np.hypot(value - low, extra), value + np.hypot(high - value, extra)


def on_one_level(outcome: Outcome, predicted: np.ndarray, means: np.ndarray) -> np.ndarray:
    """What a model adds to its fold's training mean, added to one mean for all folds.

    When one person is left out, that mean moves against their outcome. So a model with little else to say
    ranks people backwards, and can get an AUROC of 0.
    """
    if outcome.score_names:
        added, level = outcome.link(predicted) - outcome.link(means), outcome.link(means)
        added[np.abs(added) < 0.01 * np.ptp(level, axis=(0, 1)).max()] = 0
        return outcome.predict(added, Baseline(outcome.link(means.mean(axis=(0, 1))), {}))
    on_link, level = (outcome.link(np.atleast_3d(values)[..., :1]) for values in (predicted, means))
    return np.atleast_3d(means)[..., 0].mean() + np.where(
        np.abs(on_link - level) < 0.01 * np.ptp(level), 0, on_link - level
    )
