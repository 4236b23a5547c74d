"""Elastic-net paths by coordinate descent (Friedman et al. 2010), compiled."""

import numpy as np
from numba import njit

# Every coefficient has this much ridge in a logistic model, so that separable classes have a solution.
_LOGISTIC_RIDGE = 1e-6


@njit(cache=True, nogil=True)
def path(
    design: np.ndarray,
    y: np.ndarray,
    binary: bool,
    lassos: np.ndarray,
    ridges: np.ndarray,
    penalised: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """Coefficients that minimise mean loss + lasso * |b| + ridge * b^2 / 2, for each pair of penalties.

    The loss is half the squared error, or the log loss. `design` includes the column of ones, and
    `penalised` is 1 or 0 for each column. Each solution starts from the one before.
    """
    n, k = design.shape
    coefficients, beta = np.empty((len(lassos), k)), np.zeros(k)
    gram, target = design.T @ design / n, design.T @ y / n
    for step in range(len(lassos)):
        lasso, ridge = lassos[step] * penalised, ridges[step] * penalised
        if binary:
            _logistic(design, y, beta, lasso, ridge + _LOGISTIC_RIDGE, tolerance)
        else:
            descend(gram, target - gram @ beta, beta, lasso, ridge, tolerance)
        for j in range(k):
            coefficients[step, j] = beta[j]
    return coefficients


@njit(cache=True, nogil=True)
def descend(
    gram: np.ndarray,
    pull: np.ndarray,
    beta: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
    tolerance: float,
) -> None:
    """Minimise a penalised quadratic in place. `pull` is minus its gradient at `beta`."""
    for _ in range(int(10 / np.sqrt(tolerance))):
        largest = 0.0
        for j in range(len(beta)):
            if gram[j, j] == 0:
                continue
            free = pull[j] + gram[j, j] * beta[j]
            move = np.sign(free) * max(abs(free) - lasso[j], 0.0) / (gram[j, j] + ridge[j]) - beta[j]
            if move != 0:
                beta[j] += move
                for i in range(len(beta)):
                    pull[i] -= move * gram[j, i]
                largest = max(largest, abs(move))
        if largest < tolerance:
            return


@njit(cache=True, nogil=True)
def _logistic(
    design: np.ndarray,
    y: np.ndarray,
    beta: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
    tolerance: float,
) -> None:
    """Newton steps in place, each halved until it lowers the objective."""
    n = len(y)
    objective, fitted = _objective(design, y, beta, lasso, ridge)
    for _ in range(100):
        weighted = design * (np.maximum(fitted * (1 - fitted), 1e-10) / n).reshape((n, 1))
        start, before = beta.copy(), objective
        descend(design.T @ weighted, design.T @ (y - fitted) / n, beta, lasso, ridge, tolerance)
        for _ in range(30):
            objective, fitted = _objective(design, y, beta, lasso, ridge)
            if objective <= before + 1e-14:
                break
            for j in range(len(beta)):
                beta[j] = (beta[j] + start[j]) / 2
        if before - objective < tolerance / 10:
            return


@njit(cache=True, nogil=True)
def _objective(
    design: np.ndarray, y: np.ndarray, beta: np.ndarray, lasso: np.ndarray, ridge: np.ndarray
) -> tuple[float, np.ndarray]:
    fitted, total = design @ beta, 0.0
    for i, linear in enumerate(fitted):
        small = np.exp(-abs(linear))
        total += np.log1p(small) + max(linear, 0.0) - y[i] * linear
        fitted[i] = (1.0 if linear > 0 else small) / (1 + small)
    return total / len(y) + penalty(beta, lasso, ridge), fitted


@njit(cache=True, nogil=True)
def penalty(beta: np.ndarray, lasso: np.ndarray, ridge: np.ndarray) -> float:
    total = 0.0
    for j, b in enumerate(beta):
        total += lasso[j] * abs(b) + ridge[j] * b * b / 2
    return total
