"""The proportional-odds likelihood, compiled."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, error_model="numpy")
def derivatives(
    design: np.ndarray, level: np.ndarray, parameters: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Minus its logarithm over n, with the gradient and Hessian.

    The parameters are the cuts after the first, which is 0, and then the coefficients. A sample's probability
    is expit(a) - expit(b), where a and b are its score minus the cuts below and above its level.
    """
    n, size = len(design), len(parameters)
    free = size - design.shape[1]
    cuts = np.zeros(free + 3)
    cuts[0], cuts[-1] = -np.inf, np.inf
    for cut in range(free):
        cuts[cut + 2] = parameters[cut]
    score, loss, gradient, hessian = design @ parameters[free:], 0.0, np.zeros(size), np.zeros((size, size))
    pull, bent = np.empty(n), np.empty_like(design)
    for i in range(n):
        a, b = 1 / (1 + np.exp(cuts[level[i]] - score[i])), 1 / (1 + np.exp(cuts[level[i] + 1] - score[i]))
        if a <= b:
            return np.inf, gradient, np.eye(size)
        loss -= np.log(a - b)
        by_a, by_b = -a * (1 - a) / (a - b), b * (1 - b) / (a - b)
        aa, bb, ab = by_a * (by_a + 1 - 2 * a), by_b * (by_b + 1 - 2 * b), by_a * by_b
        pull[i] = by_a + by_b
        for j in range(design.shape[1]):
            bent[i, j] = (aa + bb + 2 * ab) * design[i, j]
        for cut, slope, curvature in ((level[i] - 2, by_a, aa), (level[i] - 1, by_b, bb)):
            if 0 <= cut < free:
                gradient[cut] -= slope
                hessian[cut, cut] += curvature
                for j in range(design.shape[1]):
                    hessian[cut, free + j] -= (curvature + ab) * design[i, j]
        if 2 <= level[i] <= free:
            hessian[level[i] - 2, level[i] - 1] += ab
    slopes, curvature = pull @ design, design.T @ bent
    for j in range(len(slopes)):
        gradient[free + j] = slopes[j]
        for k in range(len(slopes)):
            hessian[free + j, free + k] = curvature[j, k]
    for cut in range(free):
        for j in range(cut + 1, size):
            hessian[j, cut] = hessian[cut, j]
    return loss / n, gradient / n, hessian / n
