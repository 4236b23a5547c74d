"""What a model is fitted on, and what it then predicts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bloodsig.models.selectors.candidates import Candidates, Expression
from bloodsig.models.selectors.result import Selection
from bloodsig.models.selectors.screen import least_variance
from bloodsig.outcomes.labels import Labels
from bloodsig.randomness import stream
from bloodsig.study import Discovery
from bloodsig.table_codes import ADJUST_FOR


@dataclass(frozen=True)
class Samples:
    """Some rows, without their outcome."""

    x: np.ndarray  # log2, with no gaps, batch-corrected
    cohorts: np.ndarray
    columns: Mapping[str, np.ndarray]  # by set, each named as the model that uses that set alone
    # By cohort, the gene means that centring took off. A gene that the cohort lacks has NaN, and is 0 in `x`.
    levels: Mapping[int, np.ndarray] = field(default_factory=dict)

    def take(self, rows: np.ndarray) -> Self:
        columns = {name: part[rows] for name, part in self.columns.items()}
        return replace(self, x=self.x[rows], cohorts=self.cohorts[rows], columns=columns)

    @property
    def measured(self) -> np.ndarray:
        """For each gene, whether all of these samples' cohorts have it."""
        levels = [level for code, level in self.levels.items() if code in self.cohorts]
        return ~np.isnan(sum(levels, np.zeros(self.x.shape[1])))


@dataclass(frozen=True)
class Fold:
    """Training rows and their outcomes. It holds no other row, so no model can learn from one."""

    train: Samples
    labels: Labels
    settings: Discovery
    seed: int
    identity: tuple[str | int, ...]  # what its random streams depend on
    candidates: np.ndarray | None = None  # the columns that selectors may choose, if not all
    expression: Expression | None = None  # of `train`, where other folds have the same rows
    selections: dict[str, Selection] = field(default_factory=dict)  # made once, for all who share them
    fits: dict[str, Any] = field(default_factory=dict)  # likewise, by model

    def stream(self, *purpose: str) -> np.random.Generator:
        return stream(self.seed, *purpose, *self.identity)

    def take(self, rows: np.ndarray, *identity: str | int) -> Self:
        """A fold of some of these rows, in which everything is selected again."""
        train, labels = self.train.take(rows), self.labels.take(rows)
        return type(self)(
            train, labels, self.settings, self.seed, (*self.identity, *identity), self.candidates
        )

    def least_variance(self, x: np.ndarray) -> float:
        return least_variance(x, relative=not self.settings.paper)

    def among_all_columns(self, selection: Selection) -> Selection:
        """Selectors number only the candidates."""
        if self.candidates is None:
            return selection
        return replace(selection, columns=self.candidates[selection.columns])

    @cached_property
    def varies(self) -> np.ndarray:
        return np.ptp(self.train.x, axis=0) > 0

    @cached_property
    def expression_ranks(self) -> np.ndarray:
        """Genes by cohorts: the rank of a gene's mean, from 0 to 1, or NaN where it is not measured."""
        levels = self.train.levels
        means = {
            code: levels[code] if code in levels else self.train.x[rows].mean(axis=0)
            for code, rows in self.labels.by_cohort().items()
        }
        return pd.DataFrame(means).rank(pct=True).to_numpy()

    @cached_property
    def for_selectors(self) -> Candidates:
        train, relative = self.train, not self.settings.paper
        expression = self.expression or Expression(train.x, train.cohorts, self.candidates, relative)
        return Candidates(expression, self.labels, train.columns.get(ADJUST_FOR))
