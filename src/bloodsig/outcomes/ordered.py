"""Stages in order, such as CTL, MCI and AD: one score, and a proportional-odds link (McCullagh 1980).

The chance of being at level j or above is expit(intercept + score - cuts[j - 1]), and the first cut is 0.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import scipy

from bloodsig.outcomes.base import Baseline, Outcome, Penalties, Words, person_means
from bloodsig.outcomes.generalised_linear import with_intercepts
from bloodsig.outcomes.metrics import Metric
from bloodsig.outcomes.metrics.classes import AUROC, concordance
from bloodsig.outcomes.metrics.registry import named
from bloodsig.outcomes.newton import newton_path
from bloodsig.outcomes.observed import Columns, Group

if TYPE_CHECKING:
    import pandas as pd

_FAR = 40.0  # a cut that no one passes, or that everyone does


class Ordered(Outcome):
    asked_by = ("order",)
    higher_means = "worse"
    primary = pooled = "concordance"

    @property
    def words(self) -> Words:
        score = "log-odds of a later level"
        return Words("proportional-odds", score, "level", "level", predicted="Expected level")

    def check_keys(self) -> None:
        if len(self.order) < 2:
            raise ValueError("`order` needs at least two labels")

    @property
    def form(self) -> str:
        return f"{len(self.order)}-level ordered"

    @property
    def class_labels(self) -> list[list[str]]:
        return [[label] for label in self.order]

    def read(self, table: Columns, role: str) -> pd.DataFrame:
        return table.ranks(self.column, self.class_labels, each_needed=role == "discovery")[["outcome"]]

    def groups(self, design: pd.DataFrame, role: str) -> list[Group]:
        if role == "replication":  # which tests a trend, and a small level does not upset that
            return []
        levels = (self._class_group(design, rank, "at each level") for rank in range(len(self.order)))
        return [level for level in levels if level.rows.any() or role == "discovery"]

    def summary(self, design: pd.DataFrame) -> str:
        counts = zip(self.order, self.people_by_class(design), strict=True)
        return " < ".join(f"{level} ({people:,})" for level, people in counts)

    def class_codes(self, y: np.ndarray) -> np.ndarray:
        return y

    def fold_strata(self, y: np.ndarray, person: np.ndarray) -> np.ndarray:
        return person_means(y, person).round()

    def fit(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalty: Penalties
    ) -> tuple[np.ndarray, list[Baseline]]:
        (cuts,), (beta,) = self._path(with_intercepts(z, cohorts), y, penalty, 1e-9)
        count, parameters = cohorts.max() + 1, {"cuts": cuts.tolist()}
        return beta[count:], [Baseline(float(level), parameters) for level in beta[:count]]

    def held_out_loss(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalties: Penalties, tests: np.ndarray
    ) -> np.ndarray:
        design, chances = with_intercepts(z, cohorts), np.empty((len(penalties.lassos), len(y)))
        for test in tests:
            cuts, betas = self._path(design[~test], y[~test], penalties, 1e-5)
            edges = np.pad(cuts, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
            linear, levels = betas @ design[test].T, y[test].astype(int)
            reached, passed = (scipy.special.expit(linear - edges[:, levels + step]) for step in (0, 1))
            chances[:, test] = reached - passed
        return -np.log(np.maximum(chances, 1e-9)).sum(axis=1)

    @property
    def meaning(self) -> str:
        levels = ", ".join(f"{rank} for {level}" for rank, level in enumerate(self.order))
        return f"expected {self.column} ({levels})"

    @property
    def levels(self) -> list[str]:
        return list(self.order)

    @property
    def predicted_columns(self) -> list[str]:
        return ["predicted", *(f"probability_{level}" for level in self.order)]

    def predict(self, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        """The expected level, counted from 0, and then each level's probability."""
        chances = _probabilities(baseline.intercept + score, np.array(baseline.parameters["cuts"]))
        return np.c_[chances @ np.arange(chances.shape[1]), chances]

    def shifted(self, predicted: np.ndarray, offset: float) -> np.ndarray:
        at_or_above = predicted[:, :1:-1].cumsum(axis=1)[:, ::-1]
        log_odds = scipy.special.logit(np.clip(at_or_above, 1e-15, 1 - 1e-15))
        chances = _probabilities(np.full(len(predicted), offset), -log_odds)
        return np.c_[chances @ np.arange(chances.shape[1]), chances]

    def metrics(self, mean: float, span: float | None = None) -> list[Metric]:
        by_cut = [
            replace(
                AUROC,
                name=f"auroc_{level}",
                label=f"AUROC, {level} or above",
                function=partial(_cut_auroc, rank),
                test=None,
            )
            for rank, level in enumerate(self.order[1:], 1)
        ]
        return [*named("concordance"), *by_cut, *named("mae")]

    def pair_counts(self, y: np.ndarray) -> tuple[int, int]:
        """At the cut that divides the people most evenly."""
        above = min((int((y >= level).sum()) for level in np.unique(y)), key=lambda n: abs(2 * n - len(y)))
        return above, len(y) - above

    def _path(
        self, design: np.ndarray, y: np.ndarray, penalties: Penalties, tolerance: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cuts and coefficients for each penalty. A level that no one is at gets no probability."""
        from bloodsig.outcomes.proportional_odds import derivatives  # numba is slow to import

        present, level = np.unique(y, return_inverse=True)
        free = max(0, len(present) - 2)
        above = scipy.special.logit([(level >= j).mean() for j in range(1, len(present))] or [0.5])
        start = np.r_[above[0] - above[1:], np.zeros(design.shape[1])]
        start[free : len(start) - len(penalties.penalised)] = above[0]
        path = newton_path(partial(derivatives, design, level), start, penalties, tolerance)
        edges = np.full((len(path), len(present) + 1), _FAR, float)
        edges[:, 0], edges[:, 1 : len(present)], edges[:, 2 : len(present)] = -_FAR, 0, path[:, :free]
        return edges[:, np.searchsorted(present, np.arange(1, len(self.order)))], path[:, free:]


def _probabilities(linear: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return -np.diff(scipy.special.expit(linear[:, None] - cuts), prepend=1, append=0, axis=1) + 0.0


def _cut_auroc(rank: int, y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return concordance(y >= rank, p, weights)
