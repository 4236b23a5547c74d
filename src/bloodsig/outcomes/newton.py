"""Elastic-net paths for any smooth convex loss, by Newton steps that coordinate descent solves."""

from collections.abc import Callable

import numpy as np

from bloodsig.outcomes.base import DECIMALS, Penalties

# The mean loss at some parameters, with its gradient and Hessian. It is infinite where they cannot be.
Derivatives = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]

_LEAST_RIDGE = 1e-6  # so that perfectly ordered outcomes have a solution


def newton_path(
    derivatives: Derivatives, start: np.ndarray, penalties: Penalties, tolerance: float
) -> np.ndarray:
    """Penalties by parameters. The coefficients come last; parameters before them are not penalised."""
    from bloodsig.outcomes.solvers import (  # numba is slow to import, and predicting needs none
        descend,
        penalty,
    )

    penalised = np.r_[np.zeros(len(start) - len(penalties.penalised)), penalties.penalised]
    beta, path = start.astype(float), []
    loss, gradient, hessian = derivatives(beta)
    lassos, ridges = (
        np.outer(penalties.lassos, penalised),
        np.outer(penalties.ridges, penalised) + _LEAST_RIDGE,
    )
    for lasso, ridge in zip(lassos, ridges, strict=True):
        objective = loss + penalty(beta, lasso, ridge)
        for _ in range(100):
            last, before, beta = beta, objective, beta.copy()
            descend(hessian, -gradient, beta, lasso, ridge, tolerance)
            for _ in range(60):
                loss, gradient, hessian = derivatives(beta)
                objective = loss + penalty(beta, lasso, ridge)
                if objective <= before + 1e-14:
                    break
                beta = (beta + last) / 2
            if before - objective < tolerance / 10:
                break
        path.append(beta)
    return np.array(path).round(DECIMALS)
