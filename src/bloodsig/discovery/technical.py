"""The technical check: is a panel's signal its own genes', or a difference in depth, level or RNA input?"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from bloodsig.discovery.fold_results import FoldResults
from bloodsig.discovery.technical_models import (
    MIN_FEATURES,
    RANDOM_PANELS,
    has_ct,
    has_many_features,
    measured_features,
)
from bloodsig.errors import examples
from bloodsig.models.preprocessing import TARGETED
from bloodsig.results.models import on_random_genes, on_ranks
from bloodsig.stats.scorer import Estimate, Scorer
from bloodsig.table_codes import ADJUST_FOR, MEAN, TECHNICAL

# Shares of the panel's skill.
RANDOM_SHARE, SUMMARY_SHARE = 1 / 3, 1 / 2  # below both, the signal is the panel's own
RANK_SHARE = 1 / 2  # otherwise the ranks must keep this
ARTEFACT_SHARE = 2 / 3  # where they do not, random genes that keep this show an artefact

Finding = Literal["yes", "no", "unclear", "not tested"]


@dataclass(frozen=True)
class Skills:
    """Each model's score above chance. A Ct table of few features has only the first two."""

    panel: Estimate
    summaries: Estimate
    random_genes: Estimate | None = None
    ranks: Estimate | None = None
    # In a targeted table, a disease can move every gene, as an artefact does.
    is_targeted: bool = field(default=False, kw_only=True)

    def keeps(self, skill: Estimate | None, share: float) -> bool:
        return skill is not None and skill.value >= share * self.panel.value

    @property
    def suspects(self) -> list[Estimate]:
        """The technical models that keep enough of the panel's skill to need explaining."""
        limits = ((self.summaries, SUMMARY_SHARE), (self.random_genes, RANDOM_SHARE))
        return [skill for skill, share in limits if skill and self.keeps(skill, share)]

    @property
    def answer(self) -> Finding:
        """Whether the signal is more than a technical difference."""
        if self.panel.value <= 0:
            return "not tested"
        if not self.suspects:
            return "yes"
        if self.ranks is None:
            return "unclear"
        kept, beats_chance = self.keeps(self.ranks, RANK_SHARE), self.ranks.low > 0
        if kept and beats_chance:
            return "yes"
        explained = not kept and not beats_chance and self.keeps(self.random_genes, ARTEFACT_SHARE)
        return "no" if explained and not self.is_targeted else "unclear"

    @property
    def shows_a_difference(self) -> bool:
        """Whether a technical model that matters beats chance, be there a true signal beside it or not."""
        return any(skill.low > 0 for skill in self.suspects)

    @property
    def cohort_answer(self) -> Finding:
        """One cohort of several has no permutation test, and its skill can be so slight as to be luck."""
        shown = {"yes": self.panel.low > 0, "no": self.shows_a_difference}.get(self.answer, True)
        return self.answer if shown else "unclear"


class TechnicalCheck:
    """Of one panel. It reads the metric that needs no level, since random genes are not calibrated."""

    def __init__(self, fold_results: FoldResults, model: str) -> None:
        self.fold_results, self.model, outcome = fold_results, model, fold_results.labels.outcome
        self.metric = outcome.metric(outcome.pooled)
        self.many_features, self.ct = has_many_features(fold_results.data), has_ct(fold_results.data)
        self.scorer = fold_results.scorer.among(self.many_features if self.many_features.any() else self.ct)

    @cached_property
    def predictions(self) -> dict[str, np.ndarray]:
        """By model, in the order of `Skills`."""
        predictions = {name: self.fold_results.observed(name) for name in (self.model, TECHNICAL)}
        if self.many_features.any():
            predictions[on_random_genes(self.model)] = self._median_random_panel()
            predictions[on_ranks(self.model)] = self.fold_results.observed(on_ranks(self.model))
        return predictions

    @cached_property
    def by_cohort(self) -> dict[str, Skills]:
        """Of the cohorts that can be checked."""
        cohorts = self.fold_results.scorer.cohorts.items()
        checked = self.many_features | self.ct
        return {name: self._skills(scorer) for name, scorer in cohorts if checked[scorer.rows].all()}

    def table(self) -> pd.DataFrame:
        """For each cohort, the share of the panel's skill that each other model keeps."""
        rows = [
            {"cohort": name, "model": self.model, "metric": self.metric.name, "skill": skills.panel.value}
            | {
                key: skill.value / skills.panel.value if skill and skills.panel.value > 0 else np.nan
                for key, skill in vars(skills).items()
                if key not in ("panel", "is_targeted")
            }
            | {"answer": skills.cohort_answer if self.scorer.pools else skills.answer}
            for name, skills in self.by_cohort.items()
        ]
        return pd.DataFrame(rows)

    def answer(self, has_signal: bool) -> tuple[Finding, str]:
        """The verdict's answer and its reasons."""
        if not self.by_cohort:
            return "not tested", f"This check needs {MIN_FEATURES} features, or Ct values."
        skills = self._skills(self.scorer)
        if not has_signal or skills.answer == "not tested":
            return "not tested", f"The panel has no signal to explain. {self._scores(ranks=False)}"
        answer, detail = skills.answer, self._scores(ranks=bool(skills.suspects))
        if not self.scorer.pools:
            return answer, f"{detail} {_reason(skills)}"
        cohorts = self.by_cohort.items()
        artefacts = [name for name, each in cohorts if each.cohort_answer == "no"]
        differing = [name for name, each in cohorts if each.shows_a_difference and name not in artefacts]
        real = [name for name, each in cohorts if each.cohort_answer == "yes"]
        unchecked = [name for name in self.fold_results.data.cohort_names if name not in self.by_cohort]
        named = {
            "The panel follows a technical difference in {}.": artefacts,
            "Whole samples also differ with the outcome in {}, through disease or handling.": differing,
            "The signal is the panel's own in {}.": real if answer == "no" else [],
            "Too few features to check in {}.": unchecked,
        }
        sentences = [sentence.format(examples(names, 20)) for sentence, names in named.items() if names]
        if (answer == "yes" and artefacts) or (answer == "no" and real):
            return "unclear", " ".join([detail, "The cohorts disagree.", *sentences])
        return answer, " ".join([detail, _reason(skills), *sentences])

    def _median_random_panel(self) -> np.ndarray:
        """In each repeat and cohort, the predictions of the random panel whose score is the median."""
        runs = self.fold_results.observed(on_random_genes(self.model))
        runs = runs.reshape(*runs.shape[:2], RANDOM_PANELS, -1).swapaxes(1, 2)
        median = np.empty_like(runs[:, 0])
        for scorer in self.fold_results.scorer.cohorts.values():
            for repeat, panels in enumerate(runs):
                means = self.fold_results.observed(MEAN)[[repeat]]
                in_repeat = scorer.cross_validated(means, scorer.folds) if scorer.leaves_one_out else scorer
                scores = in_repeat.by_repeat(panels, self.metric, scorer.rows[None])[:, 0]
                middle = np.argsort(scores, kind="stable")[RANDOM_PANELS // 2]
                median[repeat, scorer.rows] = panels[middle, scorer.rows]
        return median

    def _skills(self, scorer: Scorer) -> Skills:
        """With `adjust_for`, above the score of those columns alone, if that is above chance."""
        metric, adjusted = self.metric, None
        if self.fold_results.has(ADJUST_FOR):
            adjusted = self.fold_results.observed(ADJUST_FOR)
            adjusted = adjusted if scorer.estimate(adjusted, metric).value > metric.chance else None

        def skill(predicted: np.ndarray) -> Estimate:
            if adjusted is None:
                gain = np.array(scorer.estimate(predicted, metric)) - metric.chance
            else:
                gain = np.array(scorer.estimate(predicted, metric, adjusted[: len(predicted)]))
            return Estimate(*np.nan_to_num(gain).tolist())

        runs = list(self.predictions.values())
        runs = runs if self.many_features[scorer.rows].all() else runs[:2]
        is_targeted = measured_features(self.fold_results.data)[scorer.rows].max() < TARGETED
        return Skills(*map(skill, runs), is_targeted=bool(is_targeted))

    def _scores(self, ranks: bool) -> str:
        def score(model: str) -> str:
            estimate = self.scorer.estimate(self.predictions[model], self.metric)
            value, low, high = np.where(np.isnan(estimate), self.metric.chance, estimate)
            return f"{value:z.2f} (95% interval {low:z.2f} to {high:z.2f})"

        panel = self.scorer.estimate(self.predictions[self.model], self.metric).value
        against = f"Against the panel's {self.metric.label} of {np.nan_to_num(panel):z.2f}"
        if not self.many_features.any():
            return f"{against}, the reference genes' mean Ct alone reaches {score(TECHNICAL)}."
        sentence = (
            f"{against}, random genes of like expression reach {score(on_random_genes(self.model))}, and "
            f"summaries of each sample, such as its overall level, reach {score(TECHNICAL)}."
        )
        if ranks:
            sentence += (
                f" Redone on each sample's gene ranks, the analysis reaches {score(on_ranks(self.model))}."
            )
        return sentence


def _reason(skills: Skills) -> str:
    if not skills.suspects:
        return "That is too little to explain the panel's score."
    if skills.ranks is None:
        return "RNA input may follow the outcome, and it decides which genes go undetected."
    if skills.is_targeted and skills.answer == "unclear":
        return "The genes move together. In so small a table, that may be the disease or the amount of RNA."
    return {
        "yes": "Depth and level do not move ranks, so the signal is more than those.",
        "no": "Any genes do nearly as well, and the signal is lost once depth and level are removed.",
    }.get(skills.answer, "That neither shows a technical difference nor rules one out.")
