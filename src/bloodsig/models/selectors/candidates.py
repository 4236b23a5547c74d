"""What a selector is given: the training rows of the features that it may choose, and their outcome."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.models.selectors.moderated import ModeratedEffects, orthonormal_basis
from bloodsig.models.selectors.result import Selection
from bloodsig.models.selectors.screen import least_variance
from bloodsig.outcomes.labels import Labels


@dataclass(frozen=True)
class Expression:
    """The training rows, and what is made of them without the outcome. Permutations can share it."""

    x: np.ndarray  # log2; samples by all features
    cohorts: np.ndarray
    columns: np.ndarray | None = None  # those that may be chosen, if not all
    relative_variance: bool = True

    @cached_property
    def scaled(self) -> np.ndarray:
        """The `columns`. Several cohorts are each scaled to unit variance."""
        if not np.ptp(self.cohorts):
            return self.x if self.columns is None else self.x.take(self.columns, axis=1)
        columns = (np.arange(self.x.shape[1]) if self.columns is None else self.columns).astype(np.uint32)
        x = np.ascontiguousarray(self.x, np.float32)
        scaled = np.empty((len(x), len(columns)), np.float32)
        for code in np.unique(self.cohorts):
            _standardise(x, np.flatnonzero(self.cohorts == code), columns, scaled)
        return scaled

    @cached_property
    def least_variance(self) -> float:
        return least_variance(self.scaled, self.relative_variance)


@dataclass(frozen=True)
class Candidates:
    """Each view is made when a selector first asks for it. Selectors number the candidates from 0."""

    expression: Expression
    labels: Labels
    adjusted: np.ndarray | None = None  # the columns of `adjust_for`

    @classmethod
    def of(cls, x: np.ndarray, labels: Labels) -> Self:
        return cls(Expression(x, labels.cohorts), labels)

    @property
    def each_score(self) -> list["Candidates"]:
        """These; or, with several classes, one for each against the rest.

        Cached, a list that held these would keep their matrices until the next search for garbage.
        """
        return self._each_class if self.labels.outcome.score_names else [self]

    @cached_property
    def _each_class(self) -> list["Candidates"]:
        return [replace(self, labels=labels) for labels in self.labels.each_score().values()]

    @cached_property
    def effects(self) -> ModeratedEffects:
        return ModeratedEffects.of(self.expression.x, self.labels, self.expression.columns, self.adjusted)

    @property
    def standardised(self) -> tuple[np.ndarray, Labels]:
        """The `scaled` values and the response, each free of the cohort and of `adjust_for`."""
        expression, labels = self._free
        return expression.scaled, labels

    @property
    def least_variance(self) -> float:
        """What a `standardised` column must exceed to pass a screen."""
        return self._free[0].least_variance

    def one_panel(self, parts: list[Selection]) -> Selection:
        """Of the selections for `each_score`."""
        return Selection.in_turn(parts, np.abs(self.effects.values).max(axis=0)) if parts[1:] else parts[0]

    @cached_property
    def _free(self) -> tuple[Expression, Labels]:
        """What the columns of `adjust_for` leave of the values and of the outcome, in each cohort."""
        if self.adjusted is None:
            return self.expression, self.labels.for_selectors()
        x, response = np.empty_like(self.expression.x), self.labels.response()
        for rows in self.labels.by_cohort().values():
            values, labels, terms = self.expression.x[rows], self.labels.take(rows), self.adjusted[rows]
            values -= values[0].copy()  # so that a constant column is exactly 0
            basis = orthonormal_basis(terms).astype(x.dtype)
            x[rows] = values - basis @ (basis.T @ values)
            # Nothing is penalised, so nothing is tuned or drawn.
            fitted = fit_elastic_net(terms, labels, np.random.default_rng(0), free=terms.shape[1])
            response[rows] = labels.outcome.residuals(labels.y, fitted.score(terms), fitted.baseline)
        return replace(self.expression, x=x), self.labels.as_numbers(response)


@njit(cache=True, nogil=True, error_model="numpy")
def _standardise(x: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """Write those `columns` to the same `rows` of `out`, with mean 0 and SD 1; or 0 if constant.

    The sums are in double precision, so that the order of the rows changes no value's rounding.
    """
    n, p = len(rows), len(columns)
    top, sums, squares = x[rows[0]][columns].astype(np.float64), np.zeros(p), np.zeros(p)
    for row in rows:
        source, values = x[row], out[row]
        for j in range(p):
            values[j] = source[columns[j]]
        for j in range(p):
            distance = values[j] - top[j]
            sums[j] += distance
            squares[j] += distance * distance
    mean, scale = np.empty(p, np.float32), np.empty(p, np.float32)
    for j in range(p):
        variance = squares[j] / n - (sums[j] / n) ** 2
        mean[j], scale[j] = top[j] + sums[j] / n, 1 / np.sqrt(variance) if variance > 1e-10 else 0
    for row in rows:
        values = out[row]
        for j in range(p):
            values[j] = (values[j] - mean[j]) * scale[j]
