"""The permutation test of the whole procedure."""

import numpy as np
import pandas as pd

from bloodsig.evaluation.evidence import Evidence
from bloodsig.evaluation.problem import Problem
from bloodsig.outcomes.metrics import primary_metric, score
from bloodsig.outcomes.resampling import swap_people
from bloodsig.randomness import stream

MIN_MOVABLE = 0.1  # of the outcome's variance
IMMOVABLE = (
    "Permuting hardly changes the outcome. It swaps only between people with equally many samples in the "
    "same batches, and here such people are few or have the same outcome. If samples were assigned to "
    "batches at random, leave `batch` out to run the test."
)


def p_value(observed: float, null: np.ndarray) -> float:
    """(k + 1) / (B + 1), where k counts the null values at or above the observed one."""
    return float((np.sum(null >= observed - 1e-12) + 1) / (len(null) + 1))


def statistics(evidence: Evidence) -> pd.DataFrame:
    """Each model's statistics for the real outcome (draw 0) and each permuted one, all from one repeat."""
    problem = evidence.problem
    rows: list[tuple] = []
    metric = primary_metric(problem.labels.binary)
    draws = range(evidence.predictions["draw"].max() + 1)
    outcomes = [problem.permuted(draw).labels.y for draw in draws]
    kinds = {problem.settings.estimate: False} | ({"selected_on_all": True} if problem.given is None else {})
    for model in problem.settings.models:
        for statistic, on_all in kinds.items():
            for draw, predicted in enumerate(evidence.by_draw(model, on_all=on_all)):
                rows.append((model, statistic, metric, draw, score(metric, outcomes[draw], predicted)))
        if model == "markov_blanket":
            rows += [
                (model, "jaccard", "jaccard", *item) for item in evidence.on_all(model)["jaccard"].items()
            ]
    return pd.DataFrame(rows, columns=["model", "statistic", "metric", "draw", "value"])


def movable_share(problem: Problem) -> float:
    """The share of the outcome's variance that permutations can move: 1 for unrelated people in one batch."""
    y = problem.labels.y
    orders = swap_people(problem.labels.subjects, stream(problem.seed, "movable"), 200, problem.batches)
    return float(min(1, ((y[orders] - y) ** 2).mean() / (2 * y.var())))


def tests(table: pd.DataFrame) -> pd.DataFrame:
    """A p-value for each model and statistic, also adjusted across models by the maximum statistic."""
    rows = []
    for (statistic, metric), part in table.groupby(["statistic", "metric"], sort=False):
        values = part.pivot(index="draw", columns="model", values="value")
        null = values.drop(index=0)
        for model in part["model"].unique() if len(null) else ():
            observed = values.loc[0, model]
            raw, adjusted = (p_value(observed, n.to_numpy()) for n in (null[model], null.max(axis=1)))
            rows.append((model, statistic, metric, observed, null[model].mean(), len(null), raw, adjusted))
    columns = [
        "model",
        "statistic",
        "metric",
        "observed",
        "null_mean",
        "permutations",
        "p_value",
        "p_adjusted",
    ]
    return pd.DataFrame(rows, columns=columns)
