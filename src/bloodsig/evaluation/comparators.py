"""The panel against a rival explanation, the covariates or the cell mix, where the rival was measured.

A filled-in value predicts nothing. Scored on such samples too, a rival would lose to any gene that merely
tracks it.
"""

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.evaluation.problem import Problem
from bloodsig.evaluation.scoring import Scorer, prediction_table

MIN_PEOPLE, MIN_IN_CLASS = 12, 4


def comparable(problem: Problem, values: pd.DataFrame) -> np.ndarray:
    """Which samples have every one of `values`. If gaps leave too few to score, none."""
    rows = (values.notna() & (values != "")).all(axis="columns").to_numpy(bool)
    known = problem.labels.take(rows)
    enough = known.people >= MIN_PEOPLE and not known.constant
    if enough and known.binary:
        enough = min(known.take(known.y == label).people for label in (0, 1)) >= MIN_IN_CLASS
    return rows & (enough or rows.all())


def rival_tables(
    cohort: Cohort,
    problem: Problem,
    scorer: Scorer,
    held_out: dict[str, np.ndarray],
    rival: str,
    rows: np.ndarray,
) -> dict[str, pd.DataFrame]:
    """Scores of the rival, alone and with each panel, and their paired differences, all among `rows`."""
    scorer, models, estimate = scorer.among(rows), problem.settings.models, problem.settings.estimate
    own = [rival, *(f"{model}+{rival}" for model in models)]
    pairs = [(model, rival) for model in models]
    pairs += [(f"{model}+{rival}", base) for model in models for base in (rival, model)]
    predictions = pd.concat(prediction_table(cohort, name, estimate, held_out[name]) for name in own)
    return {
        "performance": pd.concat(scorer.performance(name, estimate, held_out[name]) for name in own),
        "predictions": predictions[predictions["sample"].isin(cohort.design.index[rows])],
        "comparisons": scorer.differences(held_out, pairs),
    }


def gap_warning(rows: np.ndarray, what: str) -> list[str]:
    if rows.all():
        return []
    if not rows.any():
        return [f"Too few people have all of the {what} for a comparison with the panel."]
    return [
        f"Only {rows.sum():,} of {len(rows):,} samples have all of the {what}. Models that use them are "
        "scored, and compared with the panel, on those samples alone."
    ]
