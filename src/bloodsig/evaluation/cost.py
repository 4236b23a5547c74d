"""What discovery should cost, in CPU seconds on the machine of docs/performance.md.

The constants are fitted to timings; `make benchmark` holds them to a factor of 2.
"""

import numpy as np
import pandas as pd

from bloodsig.evaluation.problem import Problem
from bloodsig.evaluation.units import ALL_ROWS, QUARTERS


def unit_seconds(problem: Problem, units: pd.DataFrame) -> np.ndarray:
    n, p = problem.x.shape
    held_out, quarters = (units["fold"] != ALL_ROWS).to_numpy(), units["quarters"].to_numpy()
    rows = n * (1 - held_out / problem.fold_count) * quarters / QUARTERS
    compared = held_out & (units["draw"] == 0).to_numpy() & (quarters == QUARTERS)
    seconds = _fold_seconds(problem) + compared * (1e-8 * rows * p + 2.5e-11 * rows**2 * p + 1e-9 * rows**3)
    return seconds + sum(_selector_seconds(problem, model, rows) for model in problem.settings.models)


def other_seconds(problem: Problem) -> float:
    """Everything around the units: reading, summaries, cell composition, the signatures and the report."""
    folds = problem.fold_count * problem.settings.rounds
    return 9 + 1.5e-7 * problem.x.size + folds * (_fold_seconds(problem) + 0.01)


def _fold_seconds(problem: Problem) -> float:
    return 0.005 + problem.x.size * (1e-9 if problem.batches is None else 1.5e-8)


def _selector_seconds(problem: Problem, model: str, rows: np.ndarray) -> np.ndarray:
    settings, p = problem.settings, problem.x.shape[1]
    screened = min(p, settings.screen or p)
    if model == "stability":
        path = min(2 * p, settings.screen or 2 * p)
        return 0.01 + 7e-7 * (rows + 30) * path + p * (1.2e-6 + 1.3e-8 * rows)
    if model == "markov_blanket":
        searched = 10 * screened if settings.consensus == "folds" else 2.7 * p
        if settings.engine == "pyimpetus":
            each = np.full(len(rows), 0.02)
        else:
            each = (4.5e-6 if problem.labels.binary else 8e-6) * (rows / 77) ** 1.33
        return 0.01 + 4e-9 * rows * p + searched * each * settings.simulations / 5
    return 0.005 + 3e-9 * rows * p
