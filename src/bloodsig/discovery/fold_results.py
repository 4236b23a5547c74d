"""All units' output together, in the shapes that the summaries need."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from bloodsig.discovery.lead import LeadRule, head_starts
from bloodsig.discovery.model_list import panels
from bloodsig.discovery.nested import UnitOutput
from bloodsig.discovery.plan import Plan
from bloodsig.discovery.splits import MIN_PERMUTABLE, permutable_share
from bloodsig.discovery.units import QUARTERS, Unit
from bloodsig.models.fold import Fold
from bloodsig.models.model import LinearFit
from bloodsig.models.panels import Panel
from bloodsig.models.selectors.result import Selection
from bloodsig.outcomes.labels import Labels
from bloodsig.stats.scorer import Scorer
from bloodsig.table_codes import ADJUST_FOR, MEAN


class FoldResults:
    def __init__(self, plan: Plan, outputs: Sequence[UnitOutput]) -> None:
        output = UnitOutput.join(outputs)
        if sorted(Unit(**unit) for unit in output.units) != sorted(plan.units):  # type: ignore[arg-type]
            raise RuntimeError("The shards do not hold each planned unit exactly once.")
        self.plan, self.data, self.splits = plan, plan.data, plan.splits
        self.labels, self.panels = plan.data.labels, panels(plan.data)
        self._selections, self.planted = pd.DataFrame(output.selections), pd.DataFrame(output.planted)
        self._final: dict[str, LinearFit] = {}
        self._headlines: dict[tuple[str, str], pd.Series] = {}
        self._runs: dict[tuple[str, str, int], dict[tuple[int, int], np.ndarray]] = {}
        for unit in pd.DataFrame(output.predictions).itertuples():
            runs = self._runs.setdefault((unit.model, unit.kind, unit.size), {})
            predicted = unit.predicted.reshape(len(unit.rows), -1)
            if (key := (unit.draw, unit.repeat)) not in runs:
                runs[key] = np.full((len(self.data.x), predicted.shape[1]), np.nan)
            runs[key][unit.rows] = predicted

    @property
    def estimate(self) -> str:
        """What the comparators' scores are called."""
        return self.panels[0].estimate

    def has(self, model: str, kind: str = "held_out") -> bool:
        return bool(self.sizes(model, kind))

    def sizes(self, model: str, kind: str = "held_out") -> list[int]:
        return sorted(key[2] for key in self._runs if key[:2] == (model, kind))

    def runs(
        self, model: str, kind: str = "held_out", size: int = QUARTERS
    ) -> dict[tuple[int, int], np.ndarray]:
        """By draw and repeat: samples by the outcome's `predicted_columns`, of each random panel if any."""
        return self._runs[model, kind, size]

    def observed(self, model: str, kind: str = "held_out", size: int = QUARTERS) -> np.ndarray:
        """Out-of-fold predictions of the real outcome: repeats by samples by `predicted_columns`."""
        runs = self.runs(model, kind, size)
        return np.array([runs[key] for key in sorted(runs) if not key[0] and key[1]])

    def fold_panels(self, model: Panel) -> list[np.ndarray]:
        """The columns that each fold of the estimate used."""
        if model.name not in self.data.settings.selectors:
            return [self.panel(model).columns] * self.splits.repeats * self.splits.count
        return list(self._selected(model, "held_out").sort_values(["repeat", "fold"])["columns"])

    def on_all(self, model: Panel) -> pd.DataFrame:
        """A selector's choice on all rows, and its statistics, indexed by draw."""
        return self._selected(model, "all_rows").set_index("draw").sort_index()

    def panel(self, model: Panel) -> Selection:
        """That of the final signature."""
        if model.name not in self.data.settings.selectors:
            return model.select(self.whole)
        selected = self.on_all(model).loc[0]
        weights = selected["weights"] if isinstance(selected["weights"], np.ndarray) else None
        return Selection(
            np.asarray(selected["columns"], int), {}, selected["places"], weights, bool(selected["is_ratio"])
        )

    def final(self, model: Panel) -> LinearFit:
        if model.name not in self._final:
            self._final[model.name] = model.fit_final(self.whole, self.panel(model))
        return self._final[model.name]

    @cached_property
    def whole(self) -> Fold:
        return self.data.all_rows()

    @cached_property
    def scorer(self) -> Scorer:
        adapted = [model.name for model in self.panels]
        return replace(self.splits.scorer, training_means=self.observed(MEAN), adapted_models=adapted)

    def test_statistics(self, model: str, kind: str = "held_out") -> pd.Series:
        """The permutation test's, by draw, all from one repeat; draw 0 is the real outcome. With
        `adjust_for`, it is the gain over those columns alone."""
        baseline = self._headline_scores(ADJUST_FOR, "held_out") if self.has(ADJUST_FOR) else 0
        return (self._headline_scores(model, kind) - baseline).dropna()

    def _headline_scores(self, model: str, kind: str) -> pd.Series:
        if (model, kind) not in self._headlines:
            first = self.splits.test_repeat if self.data.settings.permutations else 1
            self._headlines[model, kind] = pd.Series(
                {
                    draw: self.splits.statistic(self._permuted_labels[draw], run)
                    for (draw, repeat), run in sorted(self.runs(model, kind).items())
                    if draw or repeat == first
                }
            )
        return self._headlines[model, kind]

    @cached_property
    def _permuted_labels(self) -> list[Labels]:
        draws = max(self.data.settings.permutations, self.data.settings.jaccard_permutations)
        return [self.data.permuted(draw).labels for draw in range(draws + 1)]

    @cached_property
    def margins(self) -> pd.Series:
        settings, models = self.data.settings, {model.name: model for model in self.panels}
        candidates = self.data.x.shape[1] if self.data.candidates is None else len(self.data.candidates)
        limit = min(settings.max_features or self.labels.outcome.panel_size, candidates)

        def filled(name: str) -> float:
            return float(np.mean([len(panel) for panel in self.fold_panels(models[name])]) / limit)

        return head_starts(settings.selectors, self.labels.people, filled)

    @cached_property
    def lead_rule(self) -> LeadRule:
        selectors, no_skill = self.data.settings.selectors, self.scorer.primary.chance
        tested = pd.DataFrame({name: self.test_statistics(name) for name in selectors})
        if self.has(ADJUST_FOR):
            no_skill = max(no_skill, self._scores([ADJUST_FOR]).item())
        # Where few outcomes can be permuted, there is no test.
        tested = tested if permutable_share(self.data) >= MIN_PERMUTABLE else tested.head(1)
        return LeadRule.of(self._scores(selectors), self.margins, tested, no_skill)

    @cached_property
    def lead(self) -> Panel:
        """A given panel may be flattered, so it leads only where it is alone."""
        if len(selectors := self.data.settings.selectors) < 2:
            return self.panels[0]
        return self.panels[self.lead_rule.choose(self._scores(selectors).to_numpy()[:, None]).item()]

    def _scores(self, models: Sequence[str]) -> pd.Series:
        return pd.Series({name: self.scorer.estimate(self.observed(name)).value for name in models})

    def _selected(self, model: Panel, kind: str) -> pd.DataFrame:
        rows = self._selections
        return rows[(rows["model"] == model.name) & (rows["kind"] == kind)]
