"""The verdict: fixed rules that turn a signature's numbers into plain answers."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from bloodsig.evaluation.movable import IMMOVABLE, MIN_MOVABLE
from bloodsig.evaluation.scoring import CORRECTED
from bloodsig.outcomes.metrics import ALPHA, Metric
from bloodsig.study import Discovery

RAISED_NULL = 0.1  # a null this far above chance is the design's doing
STABLE = 0.5
MAX_STABILITY_FOLDS = 10  # beyond this, training sets are too alike for agreement to mean much
OWN_SHARE = 0.25  # of the panel's skill, which it must add to the cell scores
MAX_CELL_SHARE = 0.5  # of the panel's skill; above it, a gain may only be cell mix measured better
_DESIGN = "a person's batch or number of samples"


class Answer(NamedTuple):
    answer: Literal["yes", "no", "unclear", "not tested"]
    detail: str


def verdict(
    tables: Mapping[str, pd.DataFrame], settings: Discovery, metric: Metric, model: str
) -> pd.DataFrame:
    """The overall sentence, then a row for each of the four questions."""
    rules = _Rules(tables, settings, metric, model)
    answers = {
        "Better than chance?": rules.chance(),
        "Better than the covariates?": rules.covariates(),
        "Stable?": rules.stable(),
        "Independent of cell mix?": rules.cell_mix(),
    }
    overall = rules.overall(*answers.values())
    rows = [(rules.model, question, *answer) for question, answer in ({"Overall": overall} | answers).items()]
    return pd.DataFrame(rows, columns=["model", "question", "answer", "detail"])


def _with_interval(value: float, low: float, high: float, sign: str = "") -> str:
    return f"{value:{sign}z.2f} (95% interval {low:{sign}z.2f} to {high:{sign}z.2f})"


class _Rules:
    def __init__(
        self, tables: Mapping[str, pd.DataFrame], settings: Discovery, metric: Metric, model: str
    ) -> None:
        self.settings, self.name, self.by_chance = settings, metric.label, metric.chance
        selectors, performance, comparisons = (
            tables["selectors"],
            tables["performance"],
            tables["comparisons"],
        )
        self.model, self.selector = model, selectors.set_index("model").loc[model]
        chosen = (performance["estimate"] == settings.estimate) & (performance["metric"] == metric.name)
        by_model = performance[chosen].set_index("model")
        self.scores, self.samples = by_model[["value", "low", "high"]], by_model["n"]
        self.gains = {
            (row.model, row.baseline): (row.difference, row.low, row.high)
            for row in comparisons[comparisons["metric"] == metric.name].itertuples()
        }
        self.tests = tables["permutation"].set_index("model")
        self.p_values = self.tests["p_adjusted"]
        self.corrected = performance.loc[
            (performance["estimate"] == CORRECTED) & (performance["model"] == model), "value"
        ]
        self.skill = self.scores.loc[self.model, "value"] - self.by_chance
        self.signal = self.skill > 0 and self.chance().answer != "no"

    def chance(self) -> Answer:
        count = self.settings.permutations
        if 1 / (count + 1) > ALPHA:
            return Answer(
                "not tested", f"The test needs at least 19 permutations, and the study ran {count}."
            )
        p, movable = self.tests.loc[self.model, ["p_adjusted", "movable"]]
        if movable < MIN_MOVABLE:
            return Answer("not tested", IMMOVABLE)
        adjusted = ", adjusted across selectors" if len(self.p_values) > 1 else ""
        raised = self.raised_null()
        detail = " ".join([f"Permutation p = {p:.3g} from {count:,} permutations{adjusted}.", *raised])
        if p > ALPHA:
            return Answer("unclear" if raised else "no", detail)
        if self.skill <= 0:
            return Answer("unclear", f"{detail} Yet it predicts no better than the average outcome does.")
        return Answer("yes", detail)

    def raised_null(self) -> list[str]:
        null = self.tests.loc[self.model, "null_mean"]
        sentence = f"Permuted outcomes reach {self.name} {null:.2f} too, because {_DESIGN} predicts them."
        return [sentence] if null > self.by_chance + RAISED_NULL else []

    def among(self, rival: str) -> str:
        scored, total = self.samples[rival], self.samples[self.model]
        if scored == total:
            return ""
        return f" This is among the {scored:,} of {total:,} samples that have every value."

    def covariates(self) -> Answer:
        if "covariates" not in self.scores.index:
            return Answer("not tested", "The study names no covariates, or too few people have them all.")
        gain, added = (
            self.gains[self.model, "covariates"],
            self.gains[f"{self.model}+covariates", "covariates"],
        )
        detail = (
            f"The panel's {self.name} less that of the covariates alone is {_with_interval(*gain, '+')}. "
            f"Adding the panel to them changes it by {_with_interval(*added, '+')}.{self.among('covariates')}"
        )
        if not self.signal or gain[0] <= 0:
            return Answer("no", detail)
        # Covariates can score below chance, most of all under leave-one-out, and beating that proves nothing.
        clear = gain[1] > 0 and self.scores.loc[self.model, "low"] > self.by_chance
        return Answer("yes" if clear else "unclear", detail)

    def stable(self) -> Answer:
        if self.settings.panel:
            return Answer("not tested", "The panel was given, not selected.")
        index = self.selector["overlap_index"]
        if np.isnan(index):
            if self.selector["mean_fold_size"]:
                return Answer("not tested", "Every fold selected every feature.")
            return Answer("no", "No fold selected any feature.")
        detail = (
            f"The folds' panels overlap by {index:z.2f}, where 0 is chance and {STABLE} counts as stable."
        )
        if index < STABLE:
            return Answer("no", detail)
        folds = self.settings.folds
        if self.signal and isinstance(folds, int) and folds <= MAX_STABILITY_FOLDS:
            return Answer("yes", detail)
        reason = "But folds share most of their people, so even noise can repeat itself."
        return Answer("unclear" if self.signal else "no", f"{detail} {reason}")

    def cell_mix(self) -> Answer:
        if "cells" not in self.scores.index:
            return Answer("not tested", "The cohort has too few cell markers or measured cell counts.")
        cells, gain = self.scores.loc["cells"], self.gains[f"{self.model}+cells", "cells"]
        detail = (
            f"Cell mix alone reaches {self.name} {_with_interval(*cells)}. "
            f"Adding the panel changes it by {_with_interval(*gain, '+')}.{self.among('cells')}"
        )
        if not self.signal:
            return Answer("not tested", f"The panel has no signal to explain. {detail}")
        # Cell scores that overfit fall below chance, and making up for that is no credit to the panel.
        own = gain[0] - max(0, self.by_chance - cells["value"])
        if own >= OWN_SHARE * self.skill:
            if cells["value"] - self.by_chance > MAX_CELL_SHARE * self.skill:
                reason = "Cell mix carries most of the signal, and the panel may only measure it better."
                return Answer("unclear", f"{detail} {reason}")
            return Answer("yes" if gain[1] > 0 else "unclear", detail)
        if gain[1] > 0 and own >= (1 - cells["value"]) / 2:
            return Answer(
                "unclear", f"{detail} Cell mix leaves little to explain, and the panel explains most."
            )
        if cells["low"] > self.by_chance:
            return Answer("no", f"The signal is compositional. {detail}")
        return Answer("unclear", detail)

    def overall(self, chance: Answer, covariates: Answer, stable: Answer, cell_mix: Answer) -> Answer:
        kind = "Cross-validated" if self.settings.panel else "Nested"
        estimate = f"{kind} {self.name} is {_with_interval(*self.scores.loc[self.model])}."
        for corrected in self.corrected:
            if f"{corrected:z.2f}" != f"{self.scores.loc[self.model, 'value']:z.2f}":
                estimate += f" Corrected for the choice among selectors, it is {corrected:z.2f}."
        if not self.selector["mean_fold_size"]:
            estimate = "No fold selected any feature, so the score is that of the training mean."
        size = self.selector["panel_size"]
        subject = f"This {size}-feature {'panel' if self.settings.panel else 'signature'}"
        if chance.answer == "no":
            alone = self.p_values.min() <= ALPHA  # another selector did
            opening = f"{subject} does not beat chance." if alone else "Nothing beats chance here."
            return Answer("no", f"{opening} {estimate}")
        if not size:
            return Answer(
                "no", f"No feature was selected on the whole cohort, so there is no signature. {estimate}"
            )
        if self.settings.panel and chance.answer == "yes":
            return Answer(
                "unclear",
                f"{subject} predicts better than chance, provided that these people had no part in choosing "
                f"it. {estimate}",
            )
        if chance.answer != "yes":
            reason = "was not tested against" if chance.answer == "not tested" else "is not shown to beat"
            return Answer("unclear", f"{subject} {reason} chance. {estimate} {chance.detail}")
        doubts = {
            "It does no better than the covariates.": covariates.answer == "no",
            "Its choice of genes is not stable.": stable.answer == "no",
            "Its signal is mostly the mix of cell types.": cell_mix.answer == "no",
        }
        caveats = self.raised_null() + [doubt for doubt, holds in doubts.items() if holds]
        return Answer("yes", " ".join([f"{subject} predicts better than chance.", estimate, *caveats]))
