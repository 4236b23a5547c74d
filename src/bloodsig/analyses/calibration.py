"""Whether predictions in another cohort are right in level and in spread."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit

from bloodsig.analyses.statistics import MIN_PEOPLE, Z
from bloodsig.outcomes.metrics import ALPHA

MAX_BINS = 10
PER_BIN = 10
_NEWTON_STEPS = 50
_UNDEFINED = (np.nan, np.nan, np.nan)


def calibration_bins(
    observed: pd.Series, predicted: pd.Series, people: pd.Series, binary: bool
) -> pd.DataFrame:
    """Mean outcome against mean prediction, in bins of about equal size. Equal predictions share a bin."""
    count = int(np.clip(len(observed) // PER_BIN, 2, MAX_BINS))
    bins = np.ceil(predicted.rank() * count / len(predicted))
    rows = []
    for number, (_, y) in enumerate(observed.groupby(bins), start=1):
        n = people[y.index].nunique()
        low, high = _wilson(y.mean(), n) if binary else _mean(y, people)[1:]
        rows.append((number, len(y), predicted[y.index].mean(), y.mean(), low, high))
    return pd.DataFrame(rows, columns=["bin", "n", "predicted", "observed", "low", "high"])


def calibration_measures(
    observed: pd.Series,
    predicted: pd.Series,
    people: pd.Series,
    binary: bool,
    residual_quantiles: tuple[float, float] | None,
) -> pd.DataFrame:
    """The mean error and the slope, and how many outcomes fell within their 90% interval."""
    error = observed - predicted
    rows = [
        ("mean_error", 0.0, *_mean(error, people)),
        ("slope", 1.0, *_slope(observed.to_numpy(float), predicted.to_numpy(float), people, binary)),
    ]
    if residual_quantiles is not None:
        covered = error.between(*residual_quantiles).mean()
        rows.append(("interval_coverage", 0.9, covered, *_wilson(covered, people.nunique())))
    return pd.DataFrame(rows, columns=["measure", "ideal", "value", "low", "high"])


def _wilson(share: float, n: int) -> tuple[float, float]:
    centre, margin = share + Z**2 / (2 * n), Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    low, high = np.clip(np.array([centre - margin, centre + margin]) / (1 + Z**2 / n), 0, 1)
    return float(low), float(high)


def _mean(values: pd.Series, people: pd.Series) -> tuple[float, float, float]:
    y, mean = values.to_numpy(float), float(values.mean())
    margin = _margin(np.ones((len(y), 1)), y - mean, np.ones(len(y)), people[values.index])
    return mean, mean - margin, mean + margin


def _slope(
    y: np.ndarray, predicted: np.ndarray, people: pd.Series, binary: bool
) -> tuple[float, float, float]:
    """Of the outcome on the prediction, or of its log-odds on the predicted log-odds."""
    x = logit(np.clip(predicted, 1e-12, 1 - 1e-12)) if binary else predicted
    if np.ptp(x) == 0 or people.nunique() < MIN_PEOPLE or (binary and not _classes_overlap(x, y)):
        return _UNDEFINED
    design, beta = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        fitted = expit(design @ beta) if binary else design @ beta
        weight = fitted * (1 - fitted) if binary else np.ones(len(y))
        step = np.linalg.pinv(design.T * weight @ design) @ design.T @ (y - fitted)
        if np.abs(step).max() < 1e-9 * max(1, np.abs(beta).max()):
            slope, margin = beta[1] / x.std(), _margin(design, y - fitted, weight, people) / x.std()
            return slope, slope - margin, slope + margin
        beta += step
    return _UNDEFINED


def _classes_overlap(x: np.ndarray, y: np.ndarray) -> bool:
    """Where they do not, the logistic slope is infinite."""
    cases, controls = x[y == 1], x[y == 0]
    return bool(
        len(cases) and len(controls) and cases.min() < controls.max() and controls.min() < cases.max()
    )


def _margin(design: np.ndarray, residual: np.ndarray, weight: np.ndarray, people: pd.Series) -> float:
    """Half the last coefficient's 95% interval, by the sandwich estimate with each person as a cluster."""
    scores = pd.DataFrame(design * residual[:, None]).groupby(people.to_numpy()).sum().to_numpy()
    (n, terms), clusters = design.shape, len(scores)
    if clusters <= terms:
        return np.nan
    influence = scores @ np.linalg.pinv(design.T * weight @ design)[-1]
    variance = influence @ influence * clusters / (clusters - 1) * (n - 1) / (n - terms)
    return float(stats.t.isf(ALPHA / 2, clusters - 1) * np.sqrt(variance))
