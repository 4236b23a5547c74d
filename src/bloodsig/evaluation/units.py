"""The work units of a discovery study."""

import pandas as pd

from bloodsig.evaluation.problem import MIN_TRAINING_PEOPLE, Problem

ALL_ROWS = -1  # in place of a fold: select on every row
QUARTERS = 4  # the learning curve trains on 1, 2 and 3 quarters of a fold's people
KEYS = ["draw", "repeat", "fold", "quarters"]  # a unit's identity; draw 0 is the observed outcome


def list_units(problem: Problem) -> pd.DataFrame:
    settings, folds = problem.settings, range(problem.fold_count)
    training = problem.labels.people * (1 - 1 / problem.fold_count)
    shares = [q for q in range(1, QUARTERS) if training * q / QUARTERS >= MIN_TRAINING_PEOPLE + 1]
    units = [
        (0, repeat, fold, quarters)
        for repeat in range(1, settings.rounds + 1)
        for fold in folds
        for quarters in [*(shares if settings.learning_curve else []), QUARTERS]
    ]
    units += [(draw, 1, fold, QUARTERS) for draw in range(1, settings.permutations + 1) for fold in folds]
    if problem.given is None:
        draws = max(settings.permutations, settings.jaccard_permutations)
        units += [(draw, 1, ALL_ROWS, QUARTERS) for draw in range(draws + 1)]
    return pd.DataFrame(units, columns=KEYS)
