"""How far predictions are from what was observed."""

import numpy as np

from bloodsig.outcomes.metrics.base import Metric, ratio, variance, weighted_mean


def absolute_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weighted_mean(np.abs(y - p), weights)


def squared_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weighted_mean((y - p) ** 2, weights)


def root_squared_error(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(squared_error(y, p, weights))


def r2(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return 1 - ratio(squared_error(y, p, weights), variance(y, weights))


_NO_CEILING = (0, np.inf)
R2 = Metric(
    "r2",
    "R²",
    r2,
    0.0,
    (-np.inf, 1),
    meaning="R² is the share of the outcome's variance that is predicted (1 \N{MINUS SIGN} SSE/SST): 0 is no "
    "better than the mean, and 1 is perfect.",
)
MAE = Metric("mae", "MAE", absolute_error, bounds=_NO_CEILING, is_error=True)
RMSE = Metric("rmse", "RMSE", root_squared_error, bounds=_NO_CEILING, is_error=True)
NRMSE = Metric("nrmse", "nRMSE", root_squared_error, bounds=_NO_CEILING, is_error=True)
BRIER = Metric("brier", "Brier score", squared_error, is_error=True)
