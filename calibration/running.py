"""Running the product's own code on simulated cohorts, no further than a trial needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bloodsig.cohorts.cohort import Cohort
from bloodsig.discovery.model_list import tested_models
from bloodsig.discovery.plan import Plan
from bloodsig.discovery.units import Unit
from bloodsig.models.model import Model
from bloodsig.results.result_tables import ResultTables
from bloodsig.table_codes import ADJUST_FOR
from tests.discovery import answers, discover, plan_of

UNTESTED = {"learning_curve": False, "permutations": 0}
TESTED = {"learning_curve": False, "permutations": 19, "folds": 3, "repeats": 1}


def analyse(*cohorts: Cohort, seed: int, **settings: Any) -> ResultTables:
    return discover(*cohorts, seed=seed, **UNTESTED | settings)


def held_out(
    plan: Plan, models: Sequence[Model], draw: int = 0, repeat: int = 1, selections: list | None = None
) -> dict[str, np.ndarray]:
    """One repeat's predictions, as the study's own units make them. `selections` gets each fold's."""
    data = plan.data.permuted(draw)
    folds, width = plan.splits.folds(data, draw, repeat), len(data.labels.outcome.predicted_columns)
    predicted = {model.name: np.empty((len(folds), width)) for model in models}
    for number in np.unique(folds):
        fold, new = data.split(folds == number, *Unit("held_out", draw, repeat, number).identity)
        for model in models:
            predicted[model.name][folds == number] = model.fit(fold).predict(new)
        if selections is not None:
            selections.append(fold.selections)
    return predicted


def rejects(*cohorts: Cohort, seed: int, **settings: Any) -> bool:
    """Whether some selector's adjusted p is 0.05. One permutation that scores as well settles it."""
    plan = plan_of(*cohorts, seed=seed, **TESTED | settings)

    def statistic(draw: int) -> float:
        labels, runs = plan.data.permuted(draw).labels, held_out(plan, tested_models(plan.data), draw)
        scores = {name: plan.splits.statistic(labels, run) for name, run in runs.items()}
        baseline = scores.pop(ADJUST_FOR, 0)
        return max(scores.values()) - baseline

    observed = statistic(0)
    return all(statistic(draw) < observed - 1e-12 for draw in range(1, 20))


def says_yes(*cohorts: Cohort, seed: int, **settings: Any) -> bool:
    """Whether the overall answer is yes."""
    if not rejects(*cohorts, seed=seed, **settings):
        return False
    return answers(discover(*cohorts, seed=seed, **TESTED | settings))["answer"]["Overall"] == "yes"
