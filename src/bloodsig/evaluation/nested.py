"""Running work units: everything that learns is redone on each unit's training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from bloodsig.evaluation.model_list import all_models, panels, tested_models
from bloodsig.evaluation.plan import Plan
from bloodsig.evaluation.units import QUARTERS, Kind, Unit
from bloodsig.models.fold import Fold
from bloodsig.models.panels import SelectedPanel
from bloodsig.outcomes.resampling import draw_folds
from bloodsig.randomness import stream


@dataclass
class UnitOutput:
    """What some units found, a row for each unit and model. Rows and columns are positions in the matrix."""

    units: list[dict[str, object]] = field(default_factory=list)
    selections: list[dict[str, object]] = field(default_factory=list)
    predictions: list[dict[str, object]] = field(default_factory=list)

    def selected(self, unit: Unit, fold: Fold) -> None:
        for model, found in fold.selections.items():
            panel = {"columns": found.columns, "places": found.places, "signs": found.signs}
            self.selections.append(unit._asdict() | {"model": model} | panel | found.statistics)

    def predicted(self, unit: Unit, model: str, rows: np.ndarray, predicted: np.ndarray) -> None:
        found = {"model": model, "rows": np.flatnonzero(rows), "predicted": predicted.ravel()}
        self.predictions.append(unit._asdict() | found)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*([row for part in parts for row in vars(part)[name]] for name in vars(cls())))

    def save(self, folder: Path) -> None:
        for name, rows in vars(self).items():
            pd.DataFrame(rows).to_parquet(folder / f"{name}.parquet", index=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(pd.read_parquet(folder / f"{name}.parquet").to_dict("records") for name in vars(cls())))


def run_units(plan: Plan, numbers: Sequence[int], jobs: int = 1) -> UnitOutput:
    """Run these of the plan's units. Threads share the matrix, and the kernels release the GIL."""

    def run(unit: Unit) -> UnitOutput:
        output = UnitOutput([unit._asdict()])
        _WORK[unit.kind](plan, unit, output)
        return output

    return UnitOutput.join(Parallel(jobs, prefer="threads")(delayed(run)(plan.units[n]) for n in numbers))


def _hold_out(plan: Plan, unit: Unit, output: UnitOutput) -> None:
    problem = plan.problem.permuted(unit.draw)
    test = plan.splits.folds(problem, unit.draw, unit.repeat) == unit.fold
    fold, held_out = problem.split(test, *unit.identity)
    if unit.size < QUARTERS:
        rng = stream(problem.seed, "curve", unit.repeat, unit.fold)
        fold = fold.take(draw_folds(fold.labels, QUARTERS, rng) < unit.size)
    for model in all_models(problem) if unit.is_estimate else tested_models(problem):
        own = replace(fold, identity=(unit.repeat, unit.fold)) if model.name.endswith("cells") else fold
        output.predicted(unit, model.name, test, model.fit(own).predict(held_out))
    if unit.is_estimate:
        output.selected(unit, fold)


def _select_on_all(plan: Plan, unit: Unit, output: UnitOutput) -> None:
    problem, splits = plan.problem.permuted(unit.draw), plan.splits
    whole, everyone = problem.all_rows(*unit.identity), np.ones(len(problem.x), bool)
    for model in panels(problem):
        for repeat in range(1, 2) if unit.draw else range(splits.test_repeat, splits.repeats + 1):
            if isinstance(model, SelectedPanel):
                refit, folds = unit._replace(repeat=repeat), splits.folds(problem, unit.draw, repeat)
                predicted = model.inputs(whole).refit_across(whole, folds, model.name, *refit.identity)
                output.predicted(refit, model.name, everyone, predicted)
    output.selected(unit, whole)


_WORK: dict[Kind, Callable[[Plan, Unit, UnitOutput], None]] = {
    "held_out": _hold_out,
    "all_rows": _select_on_all,
}
