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

    The loss is half the squared error, or the log loss. `design` starts with an indicator for each cohort,
    and `penalised` is 1 or 0 for each of its other columns. Each solution starts from the one before.
    """
    (n, k), count = design.shape, design.shape[1] - len(penalised)
    z, cohorts = design[:, count:].copy(), np.zeros(n, np.uint64)
    for i in range(n):
        for code in range(count):
            cohorts[i] += np.uint64(code * design[i, code])
    coefficients, beta, lasso, ridge = np.empty((len(lassos), k)), np.zeros(k), np.zeros(k), np.zeros(k)
    if binary:
        fitted, loss = np.full(n, 0.5), np.log(2)
    else:
        gram, pull = _quadratic(z, cohorts, count, np.ones(n), y)
    for step in range(len(lassos)):
        for j in range(k):
            weight = penalised[j - count] if j >= count else 0.0
            lasso[j], ridge[j] = lassos[step] * weight, ridges[step] * weight + binary * _LOGISTIC_RIDGE
        if binary:
            loss = _logistic(z, cohorts, y, beta, fitted, loss, lasso, ridge, tolerance)
        else:
            descend(gram, pull, beta, lasso, ridge, tolerance)
        for j in range(k):
            coefficients[step, j] = beta[j]
    return coefficients


@njit(cache=True, nogil=True)
def _quadratic(
    z: np.ndarray, cohorts: np.ndarray, count: int, weights: np.ndarray, residuals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The design's weighted mean products with itself, and its mean products with the residuals."""
    n, k = z.shape
    gram, pull, weighted = np.zeros((count + k, count + k)), np.zeros(count + k), np.empty((n, k))
    by_column = pull[count:]
    for i in range(n):
        code, weight, residual = cohorts[i], weights[i] / n, residuals[i] / n
        gram[code, code] += weight
        pull[code] += residual
        with_cohort = gram[code, count:]
        for j in range(k):
            weighted[i, j] = weight * z[i, j]
            with_cohort[j] += weight * z[i, j]
            by_column[j] += residual * z[i, j]
    products = z.T @ weighted
    for j in range(k):
        for code in range(count):
            gram[count + j, code] = gram[code, count + j]
        for other in range(k):
            gram[count + j, count + other] = products[j, other]
    return gram, pull


@njit(cache=True, nogil=True)
def descend(
    gram: np.ndarray,
    pull: np.ndarray,
    beta: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
    tolerance: float,
) -> None:
    """Minimise a penalised quadratic in place. `pull` is minus its gradient at `beta`, and stays so."""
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
    z: np.ndarray,
    cohorts: np.ndarray,
    y: np.ndarray,
    beta: np.ndarray,
    fitted: np.ndarray,
    loss: float,
    lasso: np.ndarray,
    ridge: np.ndarray,
    tolerance: float,
) -> float:
    """Newton steps, each halved until it lowers the objective. They move `beta` and the `fitted`
    probabilities in place, and give the new `loss`."""
    objective, weights, residuals = loss + penalty(beta, lasso, ridge), np.empty(len(y)), np.empty(len(y))
    for _ in range(100):
        for i, probability in enumerate(fitted):
            weights[i], residuals[i] = max(probability * (1 - probability), 1e-10), y[i] - probability
        start, before = beta.copy(), objective
        gram, pull = _quadratic(z, cohorts, len(beta) - z.shape[1], weights, residuals)
        descend(gram, pull, beta, lasso, ridge, tolerance)
        for halvings in range(30):
            for j in range(len(beta) if halvings else 0):
                beta[j] = (beta[j] + start[j]) / 2
            loss = _log_loss(z, cohorts, y, beta, fitted)
            objective = loss + penalty(beta, lasso, ridge)
            if objective <= before + 1e-14:
                break
        if before - objective < tolerance / 10:
            break
    return loss


@njit(cache=True, nogil=True)
def _log_loss(
    z: np.ndarray, cohorts: np.ndarray, y: np.ndarray, beta: np.ndarray, fitted: np.ndarray
) -> float:
    """Its mean. The probabilities go into `fitted`."""
    total, product = 0.0, 1.0  # of factors from 1 to 2, so that one logarithm serves hundreds of samples
    for i, score in enumerate(z @ beta[len(beta) - z.shape[1] :]):
        linear = score + beta[cohorts[i]]
        small = np.exp(-abs(linear))
        total, product = total + max(linear, 0.0) - y[i] * linear, product * (1 + small)
        if product > 1e100:
            total, product = total + np.log(product), 1.0
        fitted[i] = (1.0 if linear > 0 else small) / (1 + small)
    return (total + np.log(product)) / len(y)


@njit(cache=True, nogil=True)
def penalty(beta: np.ndarray, lasso: np.ndarray, ridge: np.ndarray) -> float:
    total = 0.0
    for j, b in enumerate(beta):
        total += lasso[j] * abs(b) + ridge[j] * b * b / 2
    return total
