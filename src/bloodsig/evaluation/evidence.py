"""All units' findings together, in the shapes that the summaries need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bloodsig.evaluation.problem import Problem
from bloodsig.evaluation.units import ALL_ROWS, QUARTERS


@dataclass(frozen=True)
class Evidence:
    problem: Problem
    folds: np.ndarray  # the observed folds, repeats by samples
    selections: pd.DataFrame
    predictions: pd.DataFrame

    @cached_property
    def _pooled(self) -> dict[tuple[str, bool, int], dict[tuple[int, int], np.ndarray]]:
        pooled: dict[tuple[str, bool, int], dict[tuple[int, int], np.ndarray]] = {}
        for unit in self.predictions.itertuples():
            runs = pooled.setdefault((unit.model, unit.fold == ALL_ROWS, unit.quarters), {})
            run = runs.setdefault((unit.draw, unit.repeat), np.full(len(self.problem.x), np.nan))
            run[unit.rows] = unit.predicted
        return pooled

    @property
    def models(self) -> list[str]:
        """The panels' models, then the comparators."""
        own = self.problem.settings.models
        return own + sorted(set(self.predictions["model"]) - set(own))

    def observed(self, model: str, *, on_all: bool = False, quarters: int = QUARTERS) -> np.ndarray:
        """Out-of-fold predictions of the real outcome, repeats by samples."""
        runs = self._pooled[model, on_all, quarters]
        return np.array([runs[0, repeat + 1] for repeat in range(len(self.folds))])

    def by_draw(self, model: str, *, on_all: bool = False) -> np.ndarray:
        """One repeat's predictions for the real outcome (row 0) and for each permuted one."""
        runs = self._pooled[model, on_all, QUARTERS]
        return np.array([runs[draw, 1] for draw in sorted({draw for draw, _ in runs})])

    def fold_panels(self, model: str) -> pd.DataFrame:
        """The selection in each observed fold."""
        rows = self.selections
        return rows[
            (rows["model"] == model)
            & (rows["draw"] == 0)
            & (rows["fold"] != ALL_ROWS)
            & (rows["quarters"] == QUARTERS)
        ]

    def on_all(self, model: str) -> pd.DataFrame:
        """The selection on all rows, indexed by draw."""
        rows = self.selections
        return rows[(rows["model"] == model) & (rows["fold"] == ALL_ROWS)].set_index("draw")

    def panel(self, model: str) -> np.ndarray:
        """The columns of the final signature."""
        return self.on_all(model).loc[0, "columns"] if self.problem.given is None else self.problem.given
