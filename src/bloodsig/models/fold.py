"""What a model is fitted on, and what it then predicts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.models.selectors.result import Selection
from bloodsig.models.selectors.screen import least_variance
from bloodsig.outcomes.labels import Labels
from bloodsig.randomness import stream
from bloodsig.study import Discovery

# The sets of sample columns. Each is also the name of the model that uses that set alone.
COVARIATES, ADJUST_FOR, CELLS, TECHNICAL = "covariates", "adjust_for", "cells", "technical"


@dataclass(frozen=True)
class Samples:
    """Some rows, without their outcome."""

    x: np.ndarray  # log2, with no gaps, batch-corrected; with several cohorts, each is centred
    cohorts: np.ndarray | None
    columns: Mapping[str, np.ndarray]  # by set

    def take(self, rows: np.ndarray) -> Self:
        cohorts = None if self.cohorts is None else self.cohorts[rows]
        return type(self)(self.x[rows], cohorts, {name: part[rows] for name, part in self.columns.items()})


@dataclass(frozen=True)
class Fold:
    """Training rows and their outcomes. It holds no other row, so no model can learn from one."""

    train: Samples
    labels: Labels
    settings: Discovery
    seed: int
    identity: tuple[str | int, ...]  # what its random streams depend on
    candidates: np.ndarray | None = None  # the columns that selectors may choose, if not all
    selections: dict[str, Selection] = field(default_factory=dict)  # made once, for all who share them

    def stream(self, *purpose: str) -> np.random.Generator:
        return stream(self.seed, *purpose, *self.identity)

    def take(self, rows: np.ndarray, *identity: str | int) -> Self:
        """A fold of some of these rows, in which everything is selected again."""
        train, labels = self.train.take(rows), self.labels.take(rows)
        return replace(self, train=train, labels=labels, identity=(*self.identity, *identity), selections={})

    def least_variance(self, x: np.ndarray) -> float:
        return least_variance(x, relative=not self.settings.paper)

    @cached_property
    def for_selectors(self) -> tuple[np.ndarray, Labels]:
        """The candidates' values and the response, each free of the cohort and of `adjust_for`."""
        x = self.train.x if self.candidates is None else self.train.x.take(self.candidates, axis=1)
        adjusted = self.train.columns.get(ADJUST_FOR)
        if adjusted is None and self.labels.cohorts is None:
            return x, self.labels.for_selectors()
        x, response = x.copy(), self.labels.response()
        for rows in self.labels.by_cohort().values():
            own = x[rows] - x[rows][0]  # so that a constant column is exactly 0
            if adjusted is None:
                own -= own.mean(axis=0)
            else:
                own = _unexplained(own, adjusted[rows])
                response[rows] = self._residuals(self.labels.take(rows), adjusted[rows])
            if self.labels.cohorts is not None:
                spread = np.sqrt(np.einsum("ij,ij->j", own, own) / len(own))
                own /= np.where(spread > 1e-5, spread, np.inf)
            x[rows] = own
        return x, self.labels.as_numbers(response)

    def _residuals(self, labels: Labels, adjusted: np.ndarray) -> np.ndarray:
        fitted = fit_elastic_net(adjusted, labels, self.stream("adjust"), free=adjusted.shape[1])
        return labels.outcome.residuals(labels.y, fitted.score(adjusted), fitted.baseline)


def _unexplained(x: np.ndarray, by: np.ndarray) -> np.ndarray:
    vectors, lengths, _ = np.linalg.svd(np.c_[np.ones(len(by)), by - by.mean(axis=0)], full_matrices=False)
    basis = vectors[:, lengths > 1e-9 * lengths[0]].astype(x.dtype)
    return x - basis @ (basis.T @ x)
