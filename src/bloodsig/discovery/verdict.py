"""The verdict: fixed rules that turn a signature's numbers into plain answers."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from bloodsig.discovery.comparable import comparable
from bloodsig.discovery.fold_results import FoldResults
from bloodsig.discovery.selections import selector_row
from bloodsig.discovery.splits import MIN_PERMUTABLE, NOT_PERMUTABLE
from bloodsig.discovery.technical import TechnicalCheck
from bloodsig.models.panels import Panel
from bloodsig.outcomes.metrics import ALPHA
from bloodsig.results.checks import Check
from bloodsig.results.models import combined
from bloodsig.results.result_tables import ResultTables
from bloodsig.stats.class_scores import not_told_apart
from bloodsig.stats.scorer import Estimate
from bloodsig.table_codes import ADJUST_FOR, CELLS, CORRECTED, COVARIATES, GIVEN

RAISED_NULL = 0.1  # a null this far above chance is the design's doing
STABLE = 0.5
MAX_STABILITY_FOLDS = 10  # beyond this, training sets are too alike for agreement to mean much
OWN_SHARE = 0.25  # of the panel's skill, which it must add to the cell scores
MAX_CELL_SHARE = 0.5  # of the panel's skill; above it, a gain may only be cell mix measured better
ALMOST_PERFECT = 0.99  # if the cell scores may reach this, the lack of a gain proves nothing
STRONG = 0.8  # of the way from chance to a perfect score; "no" needs an interval that ends below it
_DESIGN = "a person's batch or number of samples"


class CheckAnswer(NamedTuple):
    answer: Literal["yes", "no", "unclear", "not tested"]
    detail: str


def add_verdict(
    fold_results: FoldResults, results: ResultTables, model: Panel, technical: TechnicalCheck
) -> dict[Check, CheckAnswer]:
    """The overall answer, then one for each check. `results` holds the study's scores."""
    rules = _Rules(fold_results, results, model)
    checks = {
        Check.CHANCE: rules.chance(),
        Check.COVARIATES: rules.covariates(),
        Check.STABILITY: rules.stable(),
        Check.TECHNICAL: CheckAnswer(*technical.answer(rules.signal)),
        Check.CELL_MIX: rules.cell_mix(),
    }
    answers = {Check.OVERALL: rules.overall(checks, "predicts better than chance")} | checks
    rows = [(model.name, check.question, *answer, check.id) for check, answer in answers.items()]
    results.add({"verdict": pd.DataFrame(rows, columns=["model", "question", *CheckAnswer._fields, "check"])})
    if (unconfirmed := rules.overall(checks, "beat chance in discovery")) != answers[Check.OVERALL]:
        results.add({"_unconfirmed": pd.DataFrame({"model": [model.name], "detail": unconfirmed.detail})})
    return answers


def with_interval(estimate: Estimate, signed: bool = False) -> str:
    value, low, high = (f"{x:{'+' if signed and round(x, 2) else ''}z.2f}" for x in estimate)
    return f"{value} (95% interval {low} to {high})"


def in_these_cohorts(here: Estimate) -> str:
    return (
        "That interval allows for cohorts differing; in these cohorts alone it is "
        f"{here.low:z.2f} to {here.high:z.2f}."
    )


class _Rules:
    """A model's skill is its score above chance; with `adjust_for`, above that of those columns alone."""

    def __init__(self, fold_results: FoldResults, results: ResultTables, model: Panel) -> None:
        self.fold_results, self.model, self.settings = fold_results, model.name, fold_results.data.settings
        self.given, self.metric = model.estimate == GIVEN, fold_results.scorer.primary
        self.selector = selector_row(fold_results, model)
        tests = results["permutation"]
        self.weak_pairs = ""
        if classes := fold_results.labels.outcome.score_names:
            rows = results["class_performance"]
            rows = rows[(rows["model"] == model.name) & (rows["cohort"] == results.cohort)]
            self.weak_pairs = not_told_apart(rows, classes)
        self.tests = tests[tests["statistic"] == model.estimate].set_index("model")
        scores = results[fold_results.data.design.score_table]
        self.corrected = scores.loc[
            (scores["estimate"] == CORRECTED) & (scores["model"] == model.name), "value"
        ]
        self.adjusted = fold_results.observed(ADJUST_FOR) if fold_results.has(ADJUST_FOR) else None
        self.panel_skill = self.skill(model.name)
        self.signal = self.panel_skill.value > 0 and self.chance().answer != "no"

    def score(self, model: str, minus: str | None = None, among: str = "") -> Estimate:
        scorer = self.fold_results.scorer.among(comparable(self.fold_results.data, among))
        return scorer.estimate(
            self.fold_results.observed(model), baseline=self.fold_results.observed(minus) if minus else None
        )

    def skill(self, model: str, among: str = "") -> Estimate:
        scorer = self.fold_results.scorer.among(comparable(self.fold_results.data, among))
        predicted = self.fold_results.observed(model)
        return scorer.skill(predicted, None if self.adjusted is None else self.adjusted[: len(predicted)])

    def compared(self, other: str) -> bool:
        return self.fold_results.has(other) and bool(comparable(self.fold_results.data, other).any())

    def among(self, other: str) -> str:
        rows = comparable(self.fold_results.data, other)
        return (
            ""
            if rows.all()
            else f" This is among the {rows.sum():,} of {len(rows):,} samples that have every value."
        )

    def under_chance(self, other: str) -> str:
        if round(score := self.score(other, among=other).value, 2) >= self.metric.chance:
            return ""
        return f" Part of that is no gain, since without the panel the score is {score:.2f}, under chance."

    def chance(self) -> CheckAnswer:
        count = self.settings.permutations
        if 1 / (count + 1) > ALPHA:
            return CheckAnswer(
                "not tested", f"The test needs at least 19 permutations, and the study ran {count}."
            )
        p, permutable = self.tests.loc[self.model, ["p_adjusted", "movable"]]
        if permutable < MIN_PERMUTABLE:
            return CheckAnswer("not tested", NOT_PERMUTABLE)
        adjusted = ", adjusted across selectors" if len(self.tests) > 1 else ""
        raised = self.raised_null()
        detail = " ".join([f"Permutation p = {p:.3g} from {count:,} permutations{adjusted}.", *raised])
        if p > ALPHA:
            room = self.metric.bounds[1] - self.metric.chance
            if self.panel_skill.low > 0:
                return CheckAnswer("unclear", f"{detail} Yet the score's own interval lies above chance.")
            if self.panel_skill.value > 0 and self.panel_skill.high > STRONG * room:
                return CheckAnswer(
                    "unclear", f"{detail} But so few people do not rule out a strong signature."
                )
            return CheckAnswer("unclear" if raised else "no", detail)
        if self.panel_skill.value <= 0:
            plain = "the average outcome does" if self.adjusted is None else f"{self.adjusted_for()} alone"
            return CheckAnswer("unclear", f"{detail} Yet it predicts no better than {plain}.")
        return CheckAnswer("yes", detail)

    def adjusted_for(self) -> str:
        *others, last = self.settings.adjust_for
        return f"{', '.join(others)} and {last}" if others else last

    def baseline(self) -> str:
        """What the skill is measured from, with `adjust_for`."""
        alone, score = f"{self.adjusted_for()} alone", self.score(ADJUST_FOR).value
        return alone if score > self.metric.chance else f"chance (the score of {alone} is {score:z.2f})"

    def raised_null(self) -> list[str]:
        null = self.tests.loc[self.model, "null_mean"]
        reach, chance = (self.metric.label, self.metric.chance) if self.adjusted is None else ("a gain of", 0)
        sentence = f"Permuted outcomes reach {reach} {null:.2f} too, because {_DESIGN} predicts them."
        return [sentence] if null > chance + RAISED_NULL else []

    def covariates(self) -> CheckAnswer:
        name = self.metric.label
        if self.compared(COVARIATES):
            gain, added = (
                self.score(m, COVARIATES, COVARIATES) for m in (self.model, combined(self.model, COVARIATES))
            )
            alone = "alone" if self.adjusted is None else f"(with {self.adjusted_for()})"
            detail = (
                f"In {name}, the panel minus the covariates {alone} is {with_interval(gain, True)}. "
                f"Adding the panel to the covariates changes theirs by {with_interval(added, True)}."
                f"{self.among(COVARIATES)}{self.under_chance(COVARIATES)}"
            )
        elif self.adjusted is not None:
            gain = self.panel_skill
            detail = f"In {name}, the genes' gain over {self.baseline()} is {with_interval(gain, True)}."
        else:
            return CheckAnswer(
                "not tested", "The study names no covariates, or too few people have them all."
            )
        if gain.high <= 0 or self.chance().answer == "no":
            return CheckAnswer("no", detail)
        # Covariates can score below chance, most of all under leave-one-out, and beating that proves nothing.
        clear = self.signal and gain.low > 0 and self.score(self.model).low > self.metric.chance
        return CheckAnswer("yes" if clear else "unclear", detail)

    def stable(self) -> CheckAnswer:
        if self.given:
            return CheckAnswer("not tested", "The panel was given, not selected.")
        index = self.selector["overlap_index"]
        if np.isnan(index):
            if self.selector["mean_fold_size"]:
                return CheckAnswer("not tested", "Every fold selected every feature.")
            return CheckAnswer("no", "No fold selected any feature.")
        detail = (
            f"The folds' panels overlap by {index:z.2f}, where 0 is chance and {STABLE} counts as stable."
        )
        if index < STABLE:
            return CheckAnswer("no", detail)
        if self.signal and self.fold_results.splits.count <= MAX_STABILITY_FOLDS:
            return CheckAnswer("yes", detail)
        reason = "But folds share most of their people, so even noise can repeat itself."
        return CheckAnswer("unclear" if self.signal else "no", f"{detail} {reason}")

    def cell_mix(self) -> CheckAnswer:
        if not self.compared(CELLS):
            return CheckAnswer("not tested", "The cohort has too few cell markers or measured cell counts.")
        score, cells = self.score(CELLS, among=CELLS), self.skill(CELLS, CELLS)
        gain, skill = self.score(combined(self.model, CELLS), CELLS, CELLS), self.panel_skill.value
        detail = (
            f"Cell mix alone reaches {self.metric.label} {with_interval(score)}. "
            f"Adding the panel changes it by {with_interval(gain, True)}.{self.among(CELLS)}"
            f"{self.under_chance(CELLS)}"
        )
        if not self.signal:
            return CheckAnswer("not tested", f"The panel has no signal to explain. {detail}")
        # Cell scores that overfit fall below chance, and making up for that is no credit to the panel.
        panel_gain = gain.value + min(0, cells.value)
        if panel_gain >= OWN_SHARE * skill:
            if cells.value > MAX_CELL_SHARE * skill:
                reason = "Cell mix carries most of the signal, and the panel may only measure it better."
                return CheckAnswer("unclear", f"{detail} {reason}")
            return CheckAnswer("yes" if gain.low > 0 else "unclear", detail)
        if gain.low > 0 and panel_gain >= (1 - score.value) / 2:
            return CheckAnswer(
                "unclear", f"{detail} Cell mix leaves little to explain, and the panel explains most."
            )
        if score.high > ALMOST_PERFECT:
            reason = "Cell mix may explain it, but scores too well to leave room for any gain to show."
            return CheckAnswer("unclear", f"{detail} {reason}")
        # A blend can fall short of the panel alone, and that is no credit to the cell scores.
        matched = self.score(self.model, among=CELLS).value - score.value < OWN_SHARE * skill
        if cells.low > MAX_CELL_SHARE * skill and gain.high < MAX_CELL_SHARE * skill and matched:
            return CheckAnswer("no", f"The signal is compositional. {detail}")
        return CheckAnswer("unclear", detail)

    def estimate(self) -> str:
        if not self.selector["mean_fold_size"] and self.adjusted is None:
            return "No fold selected any feature, so the score is that of the training mean."
        score, name = self.score(self.model), self.metric.label
        sentence = f"{'Cross-validated' if self.given else 'Nested'} {name} is {with_interval(score)}."
        if self.fold_results.scorer.pools:
            pooled = self.fold_results.scorer.pooled(self.fold_results.observed(self.model))
            sentence = (
                f"Over {pooled.cohorts} cohorts, each left out in turn, {name} is "
                f"{with_interval(Estimate(*pooled[:3]))}. {in_these_cohorts(score)}"
            )
        for corrected in self.corrected:
            if f"{corrected:z.2f}" != f"{score.value:z.2f}":
                sentence += f" Corrected for the choice among selectors, it is {corrected:z.2f}."
        if self.adjusted is not None:
            sentence += f" The gain over {self.baseline()} is {with_interval(self.panel_skill, True)}."
        return sentence

    def overall(self, checks: Mapping[Check, CheckAnswer], claim: str) -> CheckAnswer:
        """`claim` is what to say of a panel that beats chance."""
        chance, covariates, stable, technical, cell_mix = checks.values()
        estimate, size = self.estimate(), self.selector["panel_size"]
        subject = f"This {size}-feature {'panel' if self.given else 'signature'}"
        beyond = (
            ""
            if self.adjusted is None
            else f", once {self.adjusted_for()} {'are' if self.settings.adjust_for[1:] else 'is'} allowed for"
        )
        if chance.answer == "no":
            others = (
                len(self.fold_results.panels) > len(self.tests) or self.tests["p_adjusted"].min() <= ALPHA
            )
            opening = f"{subject} does not beat chance" if others else "Nothing beats chance here"
            return CheckAnswer("no", f"{opening}{beyond}. {estimate}")
        if not size:
            return CheckAnswer(
                "no", f"No feature was selected on the whole cohort, so there is no signature. {estimate}"
            )
        if technical.answer == "no":
            cause = "a technical difference between the samples, such as depth or overall level"
            return CheckAnswer("no", f"{subject} follows {cause}, and not particular genes. {estimate}")
        estimate = f"{estimate} {self.weak_pairs}".strip()
        if chance.answer != "yes":
            reason = "was not tested against" if chance.answer == "not tested" else "is not shown to beat"
            return CheckAnswer("unclear", f"{subject} {reason} chance. {estimate} {chance.detail}")
        if technical.answer == "unclear":
            doubt = "but a technical difference between the samples, such as depth or RNA input, may be why"
            return CheckAnswer("unclear", f"{subject} {claim}{beyond}, {doubt}. {estimate}")
        if self.given:
            proviso = "provided that these people had no part in choosing it"
            return CheckAnswer("unclear", f"{subject} {claim}{beyond}, {proviso}. {estimate}")
        doubts = {
            "It does no better than the covariates.": covariates.answer == "no",
            "It is not shown to do better than the covariates.": covariates.answer == "unclear",
            "Its choice of genes is not stable.": stable.answer == "no",
            "Its signal is mostly the mix of cell types.": cell_mix.answer == "no",
        }
        caveats = self.raised_null() + [doubt for doubt, holds in doubts.items() if holds]
        return CheckAnswer("yes", " ".join([f"{subject} {claim}{beyond}.", estimate, *caveats]))
