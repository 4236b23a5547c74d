"""Cox's partial likelihood with Breslow's ties, compiled."""

from functools import partial

import numpy as np
from numba import njit

from bloodsig.outcomes.newton import Derivatives


def partial_likelihood(z: np.ndarray, y: np.ndarray, cohorts: np.ndarray) -> Derivatives:
    """People are compared only within their cohort."""
    order = np.lexsort((-y[:, 0], cohorts))
    return partial(_derivatives, np.ascontiguousarray(z[order]), y[order, 0], y[order, 1], cohorts[order])


@njit(cache=True, nogil=True, error_model="numpy")
def _derivatives(
    z: np.ndarray, time: np.ndarray, event: np.ndarray, cohort: np.ndarray, beta: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Minus its logarithm over n, with the gradient and Hessian. Rows go by cohort, latest time first."""
    n, k = z.shape
    score = z @ beta
    score -= score.max()
    risk, steps, means = np.exp(score), np.zeros(n), np.empty((n, k))
    loss, total, weighted, events, count = 0.0, 0.0, np.zeros(k), 0.0, 0
    for i in range(n):
        if i and cohort[i] != cohort[i - 1]:
            total, weighted[:] = 0.0, 0.0
        total += risk[i]
        for j in range(k):
            weighted[j] += risk[i] * z[i, j]
        events += event[i]
        loss -= event[i] * score[i]
        if events and (i + 1 == n or time[i + 1] != time[i] or cohort[i + 1] != cohort[i]):
            if total == 0:
                return np.inf, np.zeros(k), np.eye(k)
            loss += events * np.log(total)
            steps[i] = events / total
            for j in range(k):
                means[count, j] = np.sqrt(events) * weighted[j] / total
            events, count = 0.0, count + 1
    hazard, expected, scaled = 0.0, np.empty(n), np.empty((n, k))
    for i in range(n - 1, -1, -1):
        hazard = steps[i] + (hazard if i + 1 < n and cohort[i + 1] == cohort[i] else 0.0)
        expected[i] = risk[i] * hazard
        for j in range(k):
            scaled[i, j] = expected[i] * z[i, j]
    return loss / n, (expected - event) @ z / n, (z.T @ scaled - means[:count].T @ means[:count]) / n
