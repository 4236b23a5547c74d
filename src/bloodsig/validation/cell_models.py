"""Is the signal transcription, or cell mix? Models A (panel), B (cells) and C (both), on the same folds."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import stats

from bloodsig.cohort import Cohort
from bloodsig.evaluation.evidence import Evidence
from bloodsig.evaluation.nested import fit_final, fit_predict, refit_across
from bloodsig.evaluation.problem import Fold, encode
from bloodsig.evaluation.scoring import Scorer
from bloodsig.evaluation.summary import prediction_table
from bloodsig.validation.cell_scores import Markers

Cells: TypeAlias = Markers | pd.DataFrame  # scored from expression, or measured


def composition_tables(evidence: Evidence, cohort: Cohort, cells: Cells) -> dict[str, pd.DataFrame]:
    problem, settings = evidence.problem, evidence.problem.settings
    scorer, with_cells = Scorer(problem), _out_of_fold(evidence, cells)
    held_out = with_cells | {model: evidence.observed(model) for model in settings.models}
    pairs = [(f"{model}+cells", base) for model in settings.models for base in ("cells", model)]
    performance = [scorer.performance(model, settings.estimate, p) for model, p in with_cells.items()]

    whole = problem.all_rows()
    scores, _ = _scores(cells, whole, np.zeros(len(problem.x), bool))
    populations = cells.weights.columns if isinstance(cells, Markers) else cells.columns
    retention, correlations = [], _spearman(scores, populations, "", "outcome", problem.labels.y)
    for model in settings.models:
        columns, name = evidence.panel(model), f"{model}+cells"
        panel, features = whole.train[:, columns], cohort.features.iloc[columns]
        alone = fit_final(problem, panel, model).coefficients
        joint = fit_final(problem, np.c_[panel, scores], name, len(populations)).coefficients[: len(columns)]
        retention.append(
            pd.DataFrame(
                {"model": model, "feature": features.index, "symbol": features["symbol"].array}
            ).assign(coefficient=alone, coefficient_with_cells=joint, retained=alone * joint > 0)
        )
        for feature, values in zip(features.index, panel.T, strict=True):
            correlations += _spearman(scores, populations, model, feature, values)
        if settings.paper and problem.given is None:
            both = np.c_[panel, scores]
            refits = [
                refit_across(problem, both, folds, name, free=len(populations)) for folds in evidence.folds
            ]
            performance.append(scorer.performance(name, "selected_on_all", np.array(refits)))
    return {
        "performance": pd.concat(performance),
        "predictions": pd.concat(
            prediction_table(cohort, m, settings.estimate, p) for m, p in with_cells.items()
        ),
        "comparisons": scorer.differences(held_out, pairs),
        "cell_retention": pd.concat(retention),
        "cell_correlations": pd.DataFrame(
            correlations, columns=["model", "variable", "population", "spearman", "p_value"]
        ),
    }


def _scores(cells: Cells, fold: Fold, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(cells, Markers):
        return cells.score(fold.train), cells.score(fold.test)
    return encode(cells, test)


def _out_of_fold(evidence: Evidence, cells: Cells) -> dict[str, np.ndarray]:
    """B and each C, with every fold's own panel. The cell scores are not penalised."""
    problem = evidence.problem
    panels = {
        m: evidence.fold_panels(m).set_index(["repeat", "fold"])["columns"] for m in problem.settings.models
    }
    predicted = {name: np.empty(evidence.folds.shape) for name in ["cells", *(f"{m}+cells" for m in panels)]}
    for repeat, folds in enumerate(evidence.folds, 1):
        for number in range(problem.fold_count):
            test = folds == number
            fold = problem.fold(test)
            known, new = _scores(cells, fold, test)
            chosen = [np.empty(0, int), *(panel[repeat, number] for panel in panels.values())]
            for name, columns in zip(predicted, chosen, strict=True):
                train, held = np.c_[fold.train[:, columns], known], np.c_[fold.test[:, columns], new]
                predicted[name][repeat - 1, test] = fit_predict(
                    problem, fold.labels, train, held, name, repeat, number, free=known.shape[1]
                )
    return predicted


def _spearman(
    scores: np.ndarray, populations: pd.Index, model: str, variable: str, values: np.ndarray
) -> list[tuple]:
    return [
        (model, variable, population, *stats.spearmanr(score, values))
        for population, score in zip(populations, scores.T, strict=True)
        if np.ptp(score) and np.ptp(values)
    ]
