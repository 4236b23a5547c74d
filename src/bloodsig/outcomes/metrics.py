"""Scores of predictions, for many weightings of the samples at once.

`weights` has a row for each weighting: ones for the plain score, or a bootstrap draw's counts.
A score that a weighting leaves undefined, such as the AUROC of one class, is NaN.
"""

import numpy as np

ALPHA = 0.05  # the level of every test
CONTINUOUS = ("r2", "mae", "rmse", "pearson")
BINARY = ("auroc", "auprc", "balanced_accuracy", "brier")
LOWER_IS_BETTER = ("mae", "rmse", "nrmse", "brier")
CHANCE = {"r2": 0.0, "auroc": 0.5}
NAMES = {
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
    "nrmse": "nRMSE",
    "pearson": "Pearson r",
    "spearman": "Spearman r",
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "balanced_accuracy": "Balanced accuracy",
    "brier": "Brier score",
}


def primary_metric(binary: bool) -> str:
    return "auroc" if binary else "r2"


def score(metric: str, observed: np.ndarray, predicted: np.ndarray) -> float:
    return float(weighted_score(metric, observed, predicted, np.ones((1, len(observed))))[0])


def weighted_score(
    metric: str, observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray, threshold: float = 0.5
) -> np.ndarray:
    """One score for each row of `weights`. Balanced accuracy calls a case at `threshold` or above."""
    y, p = np.asarray(observed, float), np.asarray(predicted, float)

    def mean(values: np.ndarray) -> np.ndarray:
        return _ratio(weights @ values, weights.sum(axis=1))

    def covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        a, b = a - np.median(a), b - np.median(b)
        return mean(a * b) - mean(a) * mean(b)

    def variance(a: np.ndarray) -> np.ndarray:
        spread = covariance(a, a)
        return np.where(spread > 1e-12 * a.var(), spread, 0)

    match metric:
        case "mae":
            return mean(np.abs(y - p))
        case "rmse":
            return np.sqrt(mean((y - p) ** 2))
        case "brier":
            return mean((y - p) ** 2)
        case "r2":
            return 1 - _ratio(mean((y - p) ** 2), variance(y))
        case "pearson":
            return _ratio(covariance(y, p), np.sqrt(variance(y) * variance(p)))
        case "balanced_accuracy":
            called = p >= threshold
            return (_ratio(mean(y * called), mean(y)) + _ratio(mean((1 - y) * ~called), mean(1 - y))) / 2
        case "auroc":
            cases, controls = _by_prediction(y, p, weights)
            outranked = controls.sum(axis=1, keepdims=True) - controls.cumsum(axis=1) + controls / 2
            return _ratio((cases * outranked).sum(axis=1), cases.sum(axis=1) * controls.sum(axis=1))
        case "auprc":
            cases, controls = _by_prediction(y, p, weights)
            precision = np.nan_to_num(_ratio(cases.cumsum(axis=1), (cases + controls).cumsum(axis=1)))
            return _ratio((cases * precision).sum(axis=1), cases.sum(axis=1))
    raise ValueError(f"unknown metric {metric!r}")


def _by_prediction(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of cases and of controls at each distinct prediction, highest first."""
    order = np.argsort(-p, kind="stable")
    starts = np.flatnonzero(np.r_[True, np.diff(p[order]) != 0])
    ordered = weights[:, order]
    return (
        np.add.reduceat(ordered * y[order], starts, axis=1),
        np.add.reduceat(ordered * (1 - y[order]), starts, axis=1),
    )


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)
