"""How often the composite of noise genes is significant against a marker of the outcome.

Usage: python benchmarks/biomarker_null.py [COHORTS]
"""

import sys

import numpy as np
import pandas as pd

from bloodsig.evaluation.metrics import score
from bloodsig.evaluation.nested import fit_predict, select
from bloodsig.evaluation.problem import Problem
from bloodsig.selection.resampling import Labels
from bloodsig.study import Discovery
from bloodsig.validation.biomarkers import out_of_fold_composite, variance_factor
from bloodsig.validation.statistics import ALPHA, correlate

MARKERS = 10  # for each cohort and strength


def noise_predictions(settings: Discovery, y: np.ndarray, x: np.ndarray, seed: int) -> pd.DataFrame:
    """Each selector's nested predictions, and the training mean's."""
    labels, none = Labels(y, False, np.arange(len(y)), None), np.empty(0, int)
    problem = Problem(settings, seed, x, none, labels, None, none, pd.DataFrame(), None)
    rows = []
    for repeat in range(1, settings.rounds + 1):
        folds = problem.draw_folds(0, repeat)
        for number in np.unique(folds):
            fold, key = problem.fold(folds == number), (0, repeat, number, 0)
            predicted = {"mean": np.full(len(fold.test), fold.labels.y.mean())}
            for model in settings.models:
                panel = select(problem, fold.train, fold.labels, model, key).columns
                predicted[model] = fit_predict(
                    problem, fold.labels, fold.train[:, panel], fold.test[:, panel], *key
                )
            for model, values in predicted.items():
                rows += [
                    (model, repeat, *pair)
                    for pair in zip(np.flatnonzero(folds == number), values, strict=True)
                ]
    return pd.DataFrame(rows, columns=["model", "repeat", "sample", "predicted"])


def false_positives(
    settings: Discovery, cohorts: int, people: int, genes: int, strengths: list[float]
) -> pd.DataFrame:
    """By the marker's correlation with the outcome: the share of significant tests of the lead model."""
    rows = []
    for seed in range(cohorts):
        rng = np.random.default_rng(seed)
        y, x = pd.Series(rng.normal(size=people)), rng.normal(size=(people, genes)).astype(np.float32)
        table = noise_predictions(settings, y.to_numpy(copy=True), x, seed)
        of = {model: table[table["model"] == model] for model in settings.models}
        lead = max(of, key=lambda model: score("r2", y[of[model]["sample"]], of[model]["predicted"]))
        plain, composite = (
            of[lead].groupby("sample")["predicted"].mean(),
            out_of_fold_composite(table, lead, False),
        )
        for r in np.repeat(strengths, MARKERS):
            marker = r * y + np.sqrt(1 - r**2) * rng.normal(size=people)
            tests = [(plain, 1.0), (composite, 1.0), (composite, variance_factor(marker, y))]
            rows.append(
                (r, *(correlate(s, marker, ranks=True, inflation=f).p_value < ALPHA for s, f in tests))
            )
    return pd.DataFrame(rows, columns=["r", "plain", "centred", "reported"]).groupby("r").mean()


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 150
    designs = {
        "default": Discovery(),
        "forward, leave-one-out": Discovery(selectors=["forward"], folds="loo"),
    }
    for name, design in designs.items():
        print(name, false_positives(design, count, 60, 200, [0.3, 0.6, 0.9]).round(3), sep="\n", flush=True)
