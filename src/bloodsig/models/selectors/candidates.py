"""What a selector is given: the training rows of the features that it may choose, and their outcome."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numba import njit

from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.models.selectors.moderated import ModeratedEffects, orthonormal_basis
from bloodsig.models.selectors.result import Selection
from bloodsig.models.selectors.screen import least_variance
from bloodsig.outcomes.labels import Labels


@dataclass(frozen=True)
class Candidates:
    """Each view is made when a selector first asks for it. Selectors number the candidates from 0."""

    expression: np.ndarray  # log2; samples by all features
    labels: Labels
    columns: np.ndarray | None = None  # those that may be chosen, if not all
    adjusted: np.ndarray | None = None  # the columns of `adjust_for`
    relative_variance: bool = True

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
        return ModeratedEffects.of(self.expression, self.labels, self.columns, self.adjusted)

    @cached_property
    def standardised(self) -> tuple[np.ndarray, Labels]:
        """The values and the response, each free of the cohort and of `adjust_for`. Several cohorts are each
        scaled to unit variance."""
        x, labels, columns = self.expression, self.labels, self.columns
        if self.adjusted is None:
            labels = labels.for_selectors()
        else:
            x, labels = self._free_of_adjusted(self.adjusted)
        if len(cohorts := labels.by_cohort()) == 1:
            return x if columns is None else x.take(columns, axis=1), labels
        columns = np.arange(x.shape[1]) if columns is None else columns
        x, scaled = np.ascontiguousarray(x, np.float32), np.empty((len(x), len(columns)), np.float32)
        for rows in cohorts.values():
            _standardise(x, np.flatnonzero(rows), columns.astype(np.uint32), scaled)
        return scaled, labels

    @cached_property
    def least_variance(self) -> float:
        """What a `standardised` column must exceed to pass a screen."""
        return least_variance(self.standardised[0], self.relative_variance)

    def one_panel(self, parts: list[Selection]) -> Selection:
        """Of the selections for `each_score`."""
        return Selection.in_turn(parts, np.abs(self.effects.values).max(axis=0)) if parts[1:] else parts[0]

    def _free_of_adjusted(self, adjusted: np.ndarray) -> tuple[np.ndarray, Labels]:
        """What those columns leave of the values and of the outcome, in each cohort."""
        x, response = np.empty_like(self.expression), self.labels.response()
        for rows in self.labels.by_cohort().values():
            values, labels, terms = self.expression[rows], self.labels.take(rows), adjusted[rows]
            values -= values[0].copy()  # so that a constant column is exactly 0
            basis = orthonormal_basis(terms).astype(x.dtype)
            x[rows] = values - basis @ (basis.T @ values)
            # Nothing is penalised, so nothing is tuned or drawn.
            fitted = fit_elastic_net(terms, labels, np.random.default_rng(0), free=terms.shape[1])
            response[rows] = labels.outcome.residuals(labels.y, fitted.score(terms), fitted.baseline)
        return x, self.labels.as_numbers(response)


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
