"""`protocol: paper`: the six-probe paper's tables, in which the panel is chosen on all rows."""

import numpy as np
import pandas as pd

from bloodsig.evaluation.evidence import Evidence
from bloodsig.evaluation.nested import refit_across
from bloodsig.evaluation.problem import encode
from bloodsig.evaluation.scoring import RANKINGS, Scorer
from bloodsig.outcomes.resampling import draw_folds
from bloodsig.randomness import stream


def paper_tables(evidence: Evidence, scorer: Scorer) -> pd.DataFrame:
    """Leave-one-out scores pooled, with intervals; 5-fold scores as the mean and SD over folds."""
    problem, rows = evidence.problem, []
    x = problem.all_rows().train
    covariates, _ = encode(problem.covariates, np.zeros(len(x), bool))
    estimate = "selected_on_all" if problem.given is None else problem.settings.estimate
    five = (
        evidence.folds[0]
        if problem.fold_count == 5
        else draw_folds(problem.labels, 5, stream(problem.seed, "paper"))
    )
    inputs = {model: x[:, evidence.panel(model)] for model in problem.settings.models}
    if covariates.size:
        inputs |= {f"{model}+covariates": np.c_[panel, covariates] for model, panel in inputs.items()}

    def by_fold(model: str, kind: str, predicted: np.ndarray) -> None:
        weights = (five == np.unique(five)[:, None]).astype(float)
        for metric in scorer.metrics:
            scores = pd.Series(scorer.draws(predicted[None], metric, weights))
            rows.append((model, kind, "5-fold", metric, scores.mean(), scores.std(), np.nan, np.nan))

    for model, columns in inputs.items():
        left_out = refit_across(problem, columns, problem.labels.subjects, model, "loo")[None]
        for metric in scorer.metrics:
            if metric in RANKINGS and not columns.size:
                continue
            value, low, high = scorer.estimate(left_out, metric)
            rows.append((model, estimate, "leave-one-out", metric, value, np.nan, low, high))
        by_fold(model, estimate, refit_across(problem, columns, five, model, "5-fold"))
    if problem.fold_count == 5:
        by_fold("all_features", problem.settings.estimate, evidence.observed("all_features")[0])
    return pd.DataFrame(rows, columns=["model", "estimate", "design", "metric", "value", "sd", "low", "high"])
