"""Running work units: everything that learns is redone on each unit's training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bloodsig.evaluation.problem import Fold, Problem, encode
from bloodsig.evaluation.units import ALL_ROWS, KEYS, QUARTERS
from bloodsig.models.all_features import predict_from_all
from bloodsig.models.elastic_net import LinearModel, fit_elastic_net
from bloodsig.models.selectors.blanket import consensus
from bloodsig.models.selectors.forward import forward
from bloodsig.models.selectors.result import Selection
from bloodsig.models.selectors.stability import stability
from bloodsig.outcomes.resampling import Labels, draw_folds
from bloodsig.randomness import stream

Key = tuple[int, int, int, int]  # see KEYS


@dataclass
class Findings:
    """What some units found. Rows and columns are positions in the cohort's matrix."""

    selections: list[tuple[Key, str, Selection]] = field(default_factory=list)
    predictions: list[tuple[Key, str, np.ndarray, np.ndarray]] = field(default_factory=list)

    def tables(self) -> dict[str, pd.DataFrame]:
        """One row for each unit and model, with arrays in the cells."""
        selections = [
            dict(zip(KEYS, key, strict=True), model=model, columns=found.columns, **found.statistics)
            for key, model, found in self.selections
        ]
        predictions = [(*key, *rest) for key, *rest in self.predictions]
        return {
            "selections": pd.DataFrame(selections),
            "predictions": pd.DataFrame(predictions, columns=[*KEYS, "model", "rows", "predicted"]),
        }


def run_units(problem: Problem, observed_folds: np.ndarray, units: list[Key]) -> Findings:
    """`observed_folds` is repeats by samples. Each permuted outcome gets folds drawn afresh from it."""
    findings = Findings()
    for key in units:
        draw, repeat, fold, _ = key
        permuted = problem.permuted(draw)
        folds = permuted.draw_folds(draw, 1)[None] if draw else observed_folds
        if fold == ALL_ROWS:
            _select_on_all(permuted, folds, key, findings)
        else:
            _hold_out(permuted, folds[repeat - 1] == fold, key, findings)
    return findings


def select(problem: Problem, x: np.ndarray, labels: Labels, model: str, key: Key) -> Selection:
    settings, rng = problem.settings, stream(problem.seed, "select", model, *key)
    if problem.given is not None:
        return Selection(problem.given)
    if model == "stability":
        return stability(x, labels, rng, keep=settings.screen)
    if model == "forward":
        return forward(x, labels, keep=settings.screen)
    return consensus(
        x,
        labels,
        rng,
        rule=settings.consensus,
        keep=settings.screen,
        simulations=settings.simulations,
        engine=settings.engine,
    )


def fit_final(problem: Problem, x: np.ndarray, model: str, free: int = 0) -> LinearModel:
    """The model of all rows, as a signature holds it."""
    rng = stream(problem.seed, "final", model)
    return fit_elastic_net(x, problem.labels, rng, problem.settings.penalty, free)


def fit_predict(
    problem: Problem, labels: Labels, train: np.ndarray, test: np.ndarray, *identity: str | int, free: int = 0
) -> np.ndarray:
    rng = stream(problem.seed, "fit", *identity)
    return fit_elastic_net(train, labels, rng, problem.settings.penalty, free).predict(test)


def refit_across(
    problem: Problem, x: np.ndarray, folds: np.ndarray, *identity: str | int, free: int = 0
) -> np.ndarray:
    """Out-of-fold predictions from fixed columns, of which only the coefficients are cross-validated."""
    predicted = np.empty(len(x))
    for fold in np.unique(folds):
        test = folds == fold
        predicted[test] = fit_predict(
            problem, problem.labels.take(~test), x[~test], x[test], *identity, fold, free=free
        )
    return predicted


def _hold_out(problem: Problem, test: np.ndarray, key: Key, findings: Findings) -> None:
    draw, repeat, number, quarters = key
    fold = problem.fold(test)
    if quarters < QUARTERS:
        part = draw_folds(fold.labels, QUARTERS, stream(problem.seed, "curve", repeat, number)) < quarters
        fold = Fold(fold.labels.take(part), fold.train[part], fold.test, fold.combat)
    panels = {
        model: select(problem, fold.train, fold.labels, model, key) for model in problem.settings.models
    }
    predicted = {
        model: fit_predict(
            problem, fold.labels, fold.train[:, p.columns], fold.test[:, p.columns], model, *key
        )
        for model, p in panels.items()
    }
    if not draw and quarters == QUARTERS:
        predicted |= _comparators(problem, fold, test, panels, key)
    findings.selections += [(key, model, panel) for model, panel in panels.items()]
    findings.predictions += [(key, model, np.flatnonzero(test), p) for model, p in predicted.items()]


def _comparators(
    problem: Problem, fold: Fold, test: np.ndarray, panels: dict[str, Selection], key: Key
) -> Iterator[tuple[str, np.ndarray]]:
    yield "mean", np.full(len(fold.test), fold.labels.y.mean())
    rng = stream(problem.seed, "all_features", *key)
    yield "all_features", predict_from_all(fold.train, fold.labels, fold.test, rng, problem.settings.penalty)
    if problem.covariates.columns.empty:
        return
    known, new = encode(problem.covariates, test)
    yield "covariates", fit_predict(problem, fold.labels, known, new, "covariates", *key)
    for model, panel in panels.items():
        name = f"{model}+covariates"
        train, held = np.c_[fold.train[:, panel.columns], known], np.c_[fold.test[:, panel.columns], new]
        yield name, fit_predict(problem, fold.labels, train, held, name, *key)


def _select_on_all(problem: Problem, folds: np.ndarray, key: Key, findings: Findings) -> None:
    x = problem.all_rows().train
    for model in problem.settings.models:
        panel = select(problem, x, problem.labels, model, key)
        findings.selections.append((key, model, panel))
        for repeat, assigned in enumerate(folds, 1):
            refit = (key[0], repeat, ALL_ROWS, QUARTERS)
            predicted = refit_across(problem, x[:, panel.columns], assigned, model, *refit)
            findings.predictions.append((refit, model, np.arange(len(x)), predicted))
