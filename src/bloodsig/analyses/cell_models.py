"""Is the signal transcription, or cell mix? Models A (panel), B (cells) and C (both), on the same folds."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import stats

from bloodsig.analyses.cell_scores import Markers
from bloodsig.cohorts.cohort import Cohort
from bloodsig.evaluation.comparators import rival_tables
from bloodsig.evaluation.evidence import Evidence
from bloodsig.evaluation.nested import fit_final, fit_predict, refit_across
from bloodsig.evaluation.problem import Fold, encode
from bloodsig.evaluation.scoring import Scorer

Cells: TypeAlias = Markers | pd.DataFrame  # scored from expression, or measured


def composition_tables(
    evidence: Evidence, cohort: Cohort, cells: Cells, rows: np.ndarray
) -> dict[str, pd.DataFrame]:
    """The models are scored among `rows`, the samples whose cell mix is known."""
    problem, settings = evidence.problem, evidence.problem.settings
    scorer = Scorer(problem, evidence.observed("mean"))
    held_out = _out_of_fold(evidence, cells) | {model: evidence.observed(model) for model in settings.models}
    tables = rival_tables(cohort, problem, scorer, held_out, "cells", rows)
    performance = [tables["performance"]]

    whole = problem.all_rows()
    scores, _ = _scores(cells, whole, np.zeros(len(problem.x), bool))
    mix = pd.DataFrame(scores, columns=cells.weights.columns) if isinstance(cells, Markers) else cells
    retention, correlations = [], list(_spearman(mix, "", "outcome", problem.labels.y))
    for model in settings.models:
        columns, name = evidence.panel(model), f"{model}+cells"
        panel, features = whole.train[:, columns], cohort.features.iloc[columns]
        alone = fit_final(problem, panel, model).coefficients
        joint = fit_final(problem, np.c_[panel, scores], name, mix.shape[1]).coefficients[: len(columns)]
        retention.append(
            pd.DataFrame(
                {"model": model, "feature": features.index, "symbol": features["symbol"].array}
            ).assign(coefficient=alone, coefficient_with_cells=joint, retained=alone * joint > 0)
        )
        for feature, values in zip(features.index, panel.T, strict=True):
            correlations += _spearman(mix, model, feature, values)
        if settings.paper and problem.given is None:
            both = np.c_[panel, scores]
            refits = [refit_across(problem, both, folds, name, free=mix.shape[1]) for folds in evidence.folds]
            performance.append(scorer.among(rows).performance(name, "selected_on_all", np.array(refits)))
    return tables | {
        "performance": pd.concat(performance),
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


def _spearman(mix: pd.DataFrame, model: str, variable: str, values: np.ndarray) -> Iterator[tuple]:
    """With each population, over the samples in which it was measured."""
    for population, score in mix.items():
        known = score.notna().to_numpy()
        if np.ptp(score[known].to_numpy()) and np.ptp(values[known]):
            yield model, variable, population, *stats.spearmanr(score[known], values[known])
