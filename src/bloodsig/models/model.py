"""A model: anything that is fitted on a fold and then predicts other samples."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bloodsig.models.elastic_net import LinearModel, fit_elastic_net, fit_fixed_weights, fit_log_contrasts
from bloodsig.models.fold import Fold, Samples
from bloodsig.models.selectors.result import NOTHING, Selection
from bloodsig.outcomes.labels import Labels
from bloodsig.randomness import stream
from bloodsig.table_codes import ADJUST_FOR


class Fitted(Protocol):
    def predict(self, samples: Samples) -> np.ndarray:
        """Samples by the outcome's `predicted_columns`."""


@dataclass(frozen=True)
class Model(ABC):
    name: str

    @abstractmethod
    def fit(self, fold: Fold) -> Fitted: ...


@dataclass(frozen=True)
class Inputs:
    """What a linear model takes: a panel of genes, then sets of sample columns."""

    panel: Selection = NOTHING
    penalised: tuple[str, ...] = ()
    free: tuple[str, ...] = ()

    def matrix(self, samples: Samples) -> np.ndarray:
        sets = (samples.columns[name] for name in (*self.penalised, *self.free))
        genes = samples.x[:, self.panel.columns]
        for code, level in samples.levels.items() if self.panel.is_ratio else ():
            weights = np.ones(genes.shape[1]) if self.panel.weights is None else self.panel.weights
            _fill_sides(genes, weights > 0, samples.cohorts == code, np.isnan(level[self.panel.columns]))
        return np.column_stack([genes, *sets])

    def fit(self, fold: Fold, rng: np.random.Generator) -> "LinearFit":
        linear = self._fit(self.matrix(fold.train), fold.labels, rng, fold)
        return LinearFit(self, linear)

    def refit_across(
        self, whole: Fold, folds: np.ndarray, *identity: str | int, held_out: Samples | None = None
    ) -> np.ndarray:
        """Out-of-fold predictions in which the panel is fixed, and only its coefficients are refitted.

        `held_out` is the same rows as they are when they are tested, if that differs.
        """
        x, labels = self.matrix(whole.train), whole.labels
        new = x if held_out is None else self.matrix(held_out)
        predicted = np.empty((len(x), len(labels.outcome.predicted_columns)))
        for number in np.unique(folds):
            test = folds == number
            rng = stream(whole.seed, "fit", *identity, number)
            fitted = self._fit(x[~test], labels.take(~test), rng, whole)
            predicted[test] = fitted.predict(new[test], labels.cohorts[test])
        return predicted

    def _fit(self, x: np.ndarray, labels: Labels, rng: np.random.Generator, fold: Fold) -> LinearModel:
        free = sum(fold.train.columns[name].shape[1] for name in self.free)
        if self.panel.weights is not None and len(self.panel.weights):
            return fit_fixed_weights(x, self.panel.weights, labels, rng, free)
        if self.panel.is_ratio and len(self.panel.columns):
            return fit_log_contrasts(x, len(self.panel.columns), labels, rng, fold.settings.penalty, free)
        return fit_elastic_net(x, labels, rng, fold.settings.penalty, free)


@dataclass(frozen=True)
class LinearFit:
    inputs: Inputs
    linear: LinearModel

    def score(self, samples: Samples) -> np.ndarray:
        return self.linear.score(self.inputs.matrix(samples))

    def predict(self, samples: Samples) -> np.ndarray:
        return self.linear.predict(self.inputs.matrix(samples), samples.cohorts)


@dataclass(frozen=True)
class Linear(Model):
    """An elastic net on whatever `inputs` gives."""

    @abstractmethod
    def inputs(self, fold: Fold) -> Inputs: ...

    def fit(self, fold: Fold) -> LinearFit:
        if self.name not in fold.fits:
            fold.fits[self.name] = self.inputs(fold).fit(fold, fold.stream("fit", self.name))
        return fold.fits[self.name]


def _fill_sides(genes: np.ndarray, up: np.ndarray, rows: np.ndarray, absent: np.ndarray) -> None:
    """In a ratio, a gene that the cohort of these `rows` lacks takes the mean of its side."""
    for side in (up, ~up) if absent.any() else ():
        if (side & ~absent).any():
            genes[np.ix_(rows, side & absent)] = genes[np.ix_(rows, side & ~absent)].mean(1, keepdims=True)


def adjusted_for(fold: Fold) -> tuple[str, ...]:
    return (ADJUST_FOR,) if ADJUST_FOR in fold.train.columns else ()
