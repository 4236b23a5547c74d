"""What a selector is given: the training rows of the features that it may choose, and their outcome."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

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
        x = self.expression if self.columns is None else self.expression.take(self.columns, axis=1)
        if self.adjusted is None and len(self.labels.by_cohort()) == 1:
            return x, self.labels.for_selectors()
        standardised, response = np.empty(x.shape, x.dtype), self.labels.response()
        for rows in self.labels.by_cohort().values():
            values = x[rows]
            values -= values[0].copy()  # so that a constant column is exactly 0
            if self.adjusted is None:
                values -= values.mean(axis=0)
            else:
                basis = orthonormal_basis(self.adjusted[rows]).astype(x.dtype)
                values -= basis @ (basis.T @ values)
                response[rows] = self._residuals(self.labels.take(rows), self.adjusted[rows])
            if not rows.all():
                spread = np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
                values /= np.where(spread > 1e-5, spread, np.inf)
            standardised[rows] = values
        return standardised, self.labels.as_numbers(response)

    @cached_property
    def least_variance(self) -> float:
        """What a `standardised` column must exceed to pass a screen."""
        return least_variance(self.standardised[0], self.relative_variance)

    def one_panel(self, parts: list[Selection]) -> Selection:
        """Of the selections for `each_score`."""
        return Selection.in_turn(parts, np.abs(self.effects.values).max(axis=0)) if parts[1:] else parts[0]

    def _residuals(self, labels: Labels, adjusted: np.ndarray) -> np.ndarray:
        """Nothing is penalised, so nothing is tuned or drawn."""
        fitted = fit_elastic_net(adjusted, labels, np.random.default_rng(0), free=adjusted.shape[1])
        return labels.outcome.residuals(labels.y, fitted.score(adjusted), fitted.baseline)
