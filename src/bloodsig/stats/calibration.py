"""Whether predictions are right in level and in spread."""

import numpy as np
import pandas as pd
import scipy

from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.labels import Labels, stacked_by_class
from bloodsig.outcomes.metrics import ALPHA
from bloodsig.stats.basic import MIN_PEOPLE, average_ranks, wilson

MAX_BINS = 10
PER_BIN = 10  # people
_NEWTON_STEPS = 100
_UNDEFINED = (np.nan, np.nan, np.nan)


def calibration_tables(
    labels: Labels,
    predicted: np.ndarray,
    residual_quantiles: tuple[float, float] | None = None,
    knows_mean: bool = False,
) -> dict[str, pd.DataFrame]:
    """`predicted` may have a row for each repeat. The tables are then the repeats' averages.

    Where the predictions were made knowing the cohort's mean outcome, their average tests nothing.
    With several classes, its last axis has each one's probability, and each is judged against the rest.
    """
    if names := labels.outcome.score_names:
        each = {
            names[code]: calibration_tables(labels.one_class(code), predicted[..., code], None, knows_mean)
            for code in np.unique(labels.y).astype(int)
        }
        return {
            table: stacked_by_class({name: tables[table] for name, tables in each.items()})
            for table in ("calibration", "calibration_measures")
        }
    observed, weights = labels.outcome.calibration_target(labels.y)
    if not weights.any():
        return {}
    probability = labels.outcome.predicts_probability
    runs = [(observed, run, labels.subjects, probability) for run in np.atleast_2d(predicted)]
    bins = pd.concat(calibration_bins(*run, weights) for run in runs)
    # Equal predictions share a bin, so a bin can be larger in one repeat than in another.
    sizes = bins.groupby("bin")["n"].sum()
    means = bins.drop(columns=["bin", "n"]).mul(bins["n"], axis=0).groupby(bins["bin"]).sum(skipna=False)
    means = means.div(sizes, axis=0).assign(n=(sizes / len(runs)).round().astype(int))
    measures = pd.concat(calibration_measures(*run, weights, residual_quantiles) for run in runs)
    measures = measures[measures["measure"] != "mean_error"] if knows_mean else measures
    return {
        "calibration": means.reset_index()[bins.columns],
        "calibration_measures": measures.groupby("measure", sort=False, as_index=False).mean(),
    }


def calibration_bins(
    observed: np.ndarray, predicted: np.ndarray, people: np.ndarray, probability: bool, weights: np.ndarray
) -> pd.DataFrame:
    """Mean outcome against mean prediction, in bins of about equal size. Equal predictions share a bin."""
    count = int(np.clip(len(set(people)) // PER_BIN, 2, MAX_BINS))
    bins, rows = np.ceil(average_ranks(predicted) * count / len(predicted)), []
    for number, place in enumerate(np.unique(bins[weights > 0]), start=1):
        known = (inside := bins == place) & (weights > 0)
        mean, low, high = _mean(observed[known], weights[known], people[known])
        if probability:
            low, high = wilson(mean, len(set(people[known])))
        rows.append((number, inside.sum(), predicted[inside].mean(), mean, low, high))
    return pd.DataFrame(rows, columns=["bin", "n", "predicted", "observed", "low", "high"])


def calibration_measures(
    observed: np.ndarray,
    predicted: np.ndarray,
    people: np.ndarray,
    probability: bool,
    weights: np.ndarray,
    residual_quantiles: tuple[float, float] | None,
) -> pd.DataFrame:
    """The mean error and the slope, and how many outcomes fell within their 90% interval."""
    y, p, w, known_people = (values[weights > 0] for values in (observed, predicted, weights, people))
    rows = [
        ("mean_error", 0.0, *_mean(y - p, w, known_people)),
        ("slope", 1.0, *_slope(y, p, w, known_people, probability)),
    ]
    if residual_quantiles is not None:
        covered = pd.Series(observed - predicted).between(*residual_quantiles).mean()
        rows.append(("interval_coverage", 0.9, covered, *wilson(covered, len(set(people)))))
    return pd.DataFrame(rows, columns=["measure", "ideal", "value", "low", "high"])


def _mean(values: np.ndarray, weights: np.ndarray, people: np.ndarray) -> tuple[float, float, float]:
    mean = float(np.average(values, weights=weights))
    margin = _margin(np.ones((len(values), 1)), weights * (values - mean), weights, people)
    return mean, mean - margin, mean + margin


def _slope(
    y: np.ndarray, predicted: np.ndarray, weights: np.ndarray, people: np.ndarray, probability: bool
) -> tuple[float, float, float]:
    """Of the outcome on the prediction, or of its log-odds on the predicted log-odds."""
    x = TWO_CLASSES.link(predicted) if probability else predicted
    if np.ptp(x) == 0 or len(set(people)) < MIN_PEOPLE or (probability and not _classes_overlap(x, y)):
        return _UNDEFINED
    design, beta = np.c_[np.ones(len(x)), (x - x.mean()) / x.std()], np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        fitted = scipy.special.expit(design @ beta) if probability else design @ beta
        residual, curvature = weights * (y - fitted), weights * (fitted * (1 - fitted) if probability else 1)
        beta += (step := np.linalg.lstsq(design.T * curvature @ design, residual @ design)[0])
        if np.abs(step).max() <= 1e-12 * max(1, *np.abs(beta)):
            break
    slope, margin = beta[1] / x.std(), _margin(design, residual, curvature, people) / x.std()
    return slope, slope - margin, slope + margin


def _classes_overlap(x: np.ndarray, y: np.ndarray) -> bool:
    """Where they do not, the logistic slope is infinite."""
    cases, controls = x[y == 1], x[y == 0]
    return bool(
        len(cases) and len(controls) and cases.min() < controls.max() and controls.min() < cases.max()
    )


def _margin(design: np.ndarray, residual: np.ndarray, weight: np.ndarray, people: np.ndarray) -> float:
    """Half the last coefficient's 95% interval, by the sandwich estimate with each person as a cluster."""
    person = np.unique(people, return_inverse=True)[1]
    scores = np.transpose([np.bincount(person, column * residual) for column in design.T])
    (n, terms), clusters = design.shape, len(scores)
    if clusters <= terms:
        return np.nan
    influence = scores @ np.linalg.pinv(design.T * weight @ design)[-1]
    variance = influence @ influence * clusters / (clusters - 1) * (n - 1) / (n - terms)
    return float(scipy.special.stdtrit(clusters - 1, 1 - ALPHA / 2) * np.sqrt(variance))
