"""How a study's samples are divided: the folds of its estimate, and those of its permutation test."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bloodsig.discovery.data import DiscoveryData
from bloodsig.errors import InputError, examples
from bloodsig.models.fold import Samples
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.resampling import MIN_BATCH_PEOPLE, swap_people
from bloodsig.randomness import stream
from bloodsig.results.designs import LEAVE_ONE_COHORT_OUT
from bloodsig.stats.intervals import on_one_level
from bloodsig.stats.pooling import headline_score
from bloodsig.stats.scorer import Scorer
from bloodsig.stats.slopes import cohort_average

MIN_TRAINING_PEOPLE = 8
SMALL_COHORT = 150  # people; below it, a fold that lacks a fifth of them finds too few genes
FOLDS, SMALL_COHORT_FOLDS = 5, 10
FEW_COHORTS = 5  # below it, the nested estimate within cohorts is given too

MIN_PERMUTABLE = 0.1  # of the outcome's variance
NOT_PERMUTABLE = (
    "Permuting hardly changes the outcome. It swaps only between people with equally many samples in the "
    "same batches, and here such people are few or have the same outcome. If samples were assigned to "
    "batches at random, leave `batch` out to run the test."
)


@dataclass(frozen=True)
class Splits(ABC):
    """The folds are all that sets a study of one cohort apart from a study of several."""

    data: DiscoveryData
    count: int
    repeats: int
    test_count: int  # folds in each permutation

    @staticmethod
    def of(data: DiscoveryData) -> "Splits":
        people, settings = data.labels.people, data.settings
        if data.design is LEAVE_ONE_COHORT_OUT:
            return CohortFolds(data, len(data.cohort_names), 1, len(data.cohort_names))
        if settings.folds == "loo":
            return PeopleFolds(data, people, 1, people)
        if settings.folds != "auto":
            return PeopleFolds(data, settings.folds, settings.repeats, settings.folds)
        count = _at_most(SMALL_COHORT_FOLDS if people < SMALL_COHORT else FOLDS, data)
        return PeopleFolds(data, count, settings.repeats, min(count, FOLDS))

    @abstractmethod
    def folds(self, data: DiscoveryData, draw: int, repeat: int) -> np.ndarray:
        """Each row's fold, where `data` has the outcome of that draw of the permutations."""

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def _scoring(self, scorer: Scorer) -> Scorer:
        """The scorer, set to allow for these folds."""

    @property
    def knows_case_mix(self) -> bool:
        """Whether held-out predictions are given their cohort's mean outcome, as a new site's would be."""
        return False

    @property
    def keeps_cohorts_whole(self) -> bool:
        """If so, a fold has the same rows and matrices whatever the outcome."""
        return False

    def as_held_out(self, everyone: Samples) -> Samples:
        """All samples, each as it is when its fold is held out."""
        return everyone

    @cached_property
    def within_cohorts(self) -> np.ndarray:
        """Further folds, which cut across the cohorts: repeats by samples."""
        return np.empty((0, len(self.data.x)), int)

    @cached_property
    def observed(self) -> np.ndarray:
        """Each row's fold, repeats by samples."""
        return np.array([self.folds(self.data, 0, repeat + 1) for repeat in range(self.repeats)])

    @property
    def test_repeat(self) -> int:
        """The repeat whose score is compared with the permutations'. 0 has folds of its own."""
        return int(self.test_count == self.count)

    @cached_property
    def scorer(self) -> Scorer:
        data, labels = self.data, self.data.labels
        span = data.settings.outcome_range or float(np.ptp(labels.y))
        mean = float(cohort_average(labels.y, labels).mean())
        scorer = Scorer.drawing(labels, stream(data.seed, "bootstrap"), mean, span)
        return self._scoring(replace(scorer, cohort_names=data.cohort_names))

    def statistic(self, labels: Labels, predicted: np.ndarray) -> float:
        """One repeat's headline score, as `scorer` gives it, for outcomes that may be permuted or planted."""
        if self.scorer.leaves_one_out and self.scorer.primary.ranks and not self.scorer.primary.column:
            response = labels.outcome.response(labels.y) if labels.is_one_number else labels.y
            others = labels.subjects[:, None] != labels.subjects
            means = others / others.sum(axis=1, keepdims=True) @ response
            predicted = on_one_level(labels.outcome, predicted[None], means[None])[0]
        return headline_score(labels, predicted, self.scorer.primary)

    @property
    def training_people(self) -> float:
        return self.data.labels.people * (1 - 1 / self.count)

    def check(self) -> None:
        """Refuse a design that cannot run."""
        data, folds, design = self.data, self.count, self.data.cohort.design
        people, groups = design["subject"].nunique(), data.labels.people
        if groups < folds <= people:
            raise InputError(
                f"The {people} people form {groups} groups of alike samples, each of which shares a fold. "
                f"Set `folds` to at most {groups}, or leave it out."
            )
        if folds > people:
            raise InputError(f"Too few samples: {folds} folds need at least {folds} people, not {people}.")
        if people - -(-people // folds) < MIN_TRAINING_PEOPLE:
            raise InputError(
                f"Too few samples: with {people} people and {folds} folds, a fold would train on fewer than "
                f"{MIN_TRAINING_PEOPLE} people. Use more folds, or more people."
            )
        for code, rows in data.labels.by_cohort().items() if data.batches is not None else ():
            names = data.cohort.design["batch"].to_numpy(object)[rows]
            sizes = design["subject"][rows].groupby(names).nunique()
            if len(sizes) > 1 and len(small := sizes[sizes < MIN_BATCH_PEOPLE]):
                where = f" in {data.cohort_names[code]!r}"
                raise InputError(
                    f"Batches too small for the folds: {examples(small.index)}{where}. Every training fold "
                    f"must estimate every batch, so each needs at least {MIN_BATCH_PEOPLE} people. Merge "
                    "them, leave them out with `where_not`, or drop `batch`."
                )


class PeopleFolds(Splits):
    def folds(self, data: DiscoveryData, draw: int, repeat: int) -> np.ndarray:
        return data.draw_folds(self.count if repeat and not draw else self.test_count, draw, repeat)

    @property
    def description(self) -> str:
        if self.data.settings.folds == "loo":
            return "leave one out"
        return f"{self.count}" + f", repeated {self.repeats} times" * (self.repeats > 1)

    def _scoring(self, scorer: Scorer) -> Scorer:
        return replace(scorer, folds=self.observed)


class CohortFolds(Splits):
    def folds(self, data: DiscoveryData, draw: int, repeat: int) -> np.ndarray:
        return data.labels.cohorts

    @property
    def description(self) -> str:
        return "leave one cohort out"

    def _scoring(self, scorer: Scorer) -> Scorer:
        """It has no `folds`, since no left-out cohort's model saw any of its samples."""
        return replace(scorer, pools=True)

    @property
    def knows_case_mix(self) -> bool:
        return self.data.labels.outcome.has_case_mix

    @property
    def keeps_cohorts_whole(self) -> bool:
        return True

    def as_held_out(self, everyone: Samples) -> Samples:
        return self.data.each_left_out(everyone)

    @cached_property
    def within_cohorts(self) -> np.ndarray:
        data, folds = self.data, self.data.settings.folds
        count = _at_most(folds if isinstance(folds, int) else FOLDS, data)
        repeats = data.settings.repeats * (self.count < FEW_COHORTS)
        return np.array([data.draw_folds(count, "within", r) for r in range(repeats)], int).reshape(
            repeats, len(data.x)
        )


def _at_most(count: int, data: DiscoveryData) -> int:
    """No more folds than there are people in the smaller class, events or groups."""
    for rows in data.labels.by_cohort().values():
        cohort_labels = data.labels.take(rows)
        count = min(count, cohort_labels.people, cohort_labels.outcome.most_folds(cohort_labels.per_person()))
    return max(2, count)


def permutable_share(data: DiscoveryData) -> float:
    """The share of the outcome's variance that permutations can move: 1 for unrelated people in one batch."""
    y = data.labels.response()
    orders = swap_people(data.labels.subjects, stream(data.seed, "movable"), 200, data.batches)
    return float(min(1, ((y[orders] - y) ** 2).mean() / (2 * y.var(axis=0).mean())))
