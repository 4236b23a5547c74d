"""Classes in no order, such as bacterial, viral and healthy: a score for each, and a multinomial model."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import combinations
from statistics import harmonic_mean
from typing import TYPE_CHECKING, Self

import numpy as np
import scipy
from pydantic import Field

from bloodsig.errors import InputError, examples
from bloodsig.outcomes.base import Baseline, Outcome, Penalties, Words, person_means
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.generalised_linear import with_intercepts
from bloodsig.outcomes.metrics import Metric
from bloodsig.outcomes.metrics.multiclass import MULTICLASS_METRICS, likeliest, mean_sensitivity
from bloodsig.outcomes.observed import Columns, Group
from bloodsig.section import Names

if TYPE_CHECKING:
    import pandas as pd

REST = "rest"  # in `class_performance`, all other classes together
MOST_CLASSES = 20
_UNSEEN = 0.5  # people whom a cohort is taken to have, of a class that it lacks


class Classes(Outcome):
    """With two classes, the binary outcome's solver gives the difference of the two scores."""

    asked_by = ("classes",)
    primary = pooled = "auroc"

    classes: dict[str, Names] | list[str] = Field(
        default_factory=list,
        description="The labels of classes in no order. Or each class's name with its labels, as in "
        "`{infection: [bacterial, viral], healthy: [HC]}`.",
    )

    @property
    def words(self) -> Words:
        heading = f"Likeliest {self.column}"
        return Words("multinomial logistic", "log-odds", "class", "class", heading, "Likeliest class")

    # The study's keys

    def check_keys(self) -> None:
        names = [name.strip().casefold() for name in self.classes]
        if not 2 <= len(names) <= MOST_CLASSES:
            raise ValueError(f"`classes` needs from 2 to {MOST_CLASSES} classes, not {len(names)}")
        if self.higher_is:
            raise ValueError(
                "`classes` have no order, so `higher_is` does not apply. For stages, use `order`"
            )
        if "" in names or REST in names:
            raise ValueError(
                f"a class needs a name other than {REST!r}, which the results use for all other classes. "
                f"Name it as in `classes: {{others: [{REST}], ...}}`"
            )
        owners: dict[str, str] = {}
        for name, labels in zip(self.classes, self.class_labels, strict=True):
            if not labels:
                raise ValueError(f"the class {name!r} has no label")
            if names.count(name.strip().casefold()) > 1:
                raise ValueError(f"`classes` lists {name!r} twice")
            for label in labels:
                if (owner := owners.setdefault(label.strip().casefold(), name)) != name:
                    raise ValueError(f"the label {label!r} is in two classes, {owner!r} and {name!r}")

    @property
    def form(self) -> str:
        return f"{len(self.classes)}-class ({', '.join(self.classes)})"

    @property
    def score_names(self) -> list[str]:
        return list(self.classes)

    @property
    def class_labels(self) -> list[list[str]]:
        named = self.classes
        return list(named.values()) if isinstance(named, dict) else [[label] for label in named]

    def class_names(self, between: str = " or ") -> list[str]:
        return self.score_names

    def in_terms_of(self, other: Outcome) -> Self:
        names = other.score_names
        keys = [name.strip().casefold() for name in self.classes]
        labels = dict(zip(keys, self.class_labels, strict=True))
        if names == self.score_names or labels.keys() != {name.strip().casefold() for name in names}:
            return self
        return self.model_copy(update={"classes": {name: labels[name.strip().casefold()] for name in names}})

    def runs_against(self, other: Self) -> bool:
        """Whether the two put some label in different classes."""
        theirs = {label.casefold(): code for code, each in enumerate(other.class_labels) for label in each}
        ours = ((label.casefold(), code) for code, each in enumerate(self.class_labels) for label in each)
        return any(theirs.get(label, code) != code for label, code in ours)

    def warning_for(self, cohort: str, stated: Self) -> str:
        return (
            f"Cohort {cohort!r} puts a label in another class than the signature does. Unless it means "
            "something else there, its scores are wrong."
        ) * self.runs_against(stated)

    # Reading

    def read(self, table: Columns, role: str) -> pd.DataFrame:
        return table.ranks(self.column, self.class_labels, each_needed=False)[["outcome"]]

    def groups(self, design: pd.DataFrame, role: str) -> list[Group]:
        each = "in each class that it has"
        classes = (self._class_group(design, code, each) for code in range(len(self.classes)))
        return [group for group in classes if group.rows.any()]

    def check_discovery(self, y: np.ndarray, cohorts: np.ndarray) -> list[str]:
        has, names = self._present(y, cohorts), np.array(self.score_names, object)
        if not (known := has.any(axis=0)).all():
            raise InputError(
                f"No discovery sample is in the class {examples(names[~known])}. Correct its label to one "
                f"that {self.column} holds, or take it out of `classes`."
            )
        linked = np.linalg.matrix_power(has.T @ has, len(names))[0]
        if not linked.all():
            raise InputError(
                f"No discovery cohort has both one of {examples(names[linked], 20)} and one of "
                f"{examples(names[~linked], 20)}, so their difference cannot be told from that between "
                "cohorts. Study the two sets of classes apart."
            )
        uneven = (
            "Not every discovery cohort has every class, so the pooled AUROC counts some pairs of classes "
            "more often than others. Read each pair's own AUROC too."
        )
        return [uneven] * (not has.all()) + [
            f"Only one discovery cohort has the class {name!r}. When it is left out, the others cannot teach "
            "that class, so its scores understate what the final signature has learnt."
            for name in names[(has.sum(axis=0) == 1) & (len(has) > 1)]
        ]

    def summary(self, design: pd.DataFrame) -> str:
        counts = zip(self.classes, self.people_by_class(design), strict=True)
        return ", ".join(f"{name} ({people:,})" for name, people in counts)

    def overview(self, design: pd.DataFrame) -> dict[str, float]:
        codes = enumerate(self.classes)
        return {f"samples_{name}": int((design["outcome"] == code).sum()) for code, name in codes}

    # The observed outcome

    def observed_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"observed": np.array(self.score_names, object)[y.astype(int)]}

    def response(self, y: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes))[y.astype(int)]

    def contrasts(self, y: np.ndarray) -> np.ndarray:
        """One for each pair of classes."""
        pairs = list(combinations(range(len(self.classes)), 2))
        contrasts = np.zeros((len(y), len(pairs)))
        for column, (first, second) in enumerate(pairs):
            if (rows := (y == first) | (y == second)).any():
                contrasts[rows, column] = TWO_CLASSES.contrasts((y[rows] == second) * 1.0)[:, 0]
        return contrasts

    def class_codes(self, y: np.ndarray) -> np.ndarray:
        return y

    def fold_strata(self, y: np.ndarray, person: np.ndarray) -> np.ndarray:
        return person_means(y, person)

    def assumed_mean(self, y: np.ndarray) -> np.ndarray:
        counts = np.maximum(self.response(y).sum(axis=0), _UNSEEN)
        return counts / counts.sum()

    # The model

    def fit(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalty: Penalties
    ) -> tuple[np.ndarray, list[Baseline]]:
        from bloodsig.outcomes.multinomial import path  # numba is slow to import

        if not z.shape[1]:
            shares = [self.assumed_mean(y[cohorts == code]) for code in range(cohorts.max() + 1)]
            return np.zeros((0, len(self.classes))), [Baseline(self.link(s).tolist(), {}) for s in shares]
        if len(self.classes) == 2:
            return _halved(*TWO_CLASSES.fit(z, y, cohorts, penalty))
        possible = self._present(y, cohorts)[cohorts]
        (beta,) = path(with_intercepts(z, cohorts), y.astype(int), possible, penalty, 1e-9)
        return self._with_baselines(beta, z, y, cohorts)

    def fit_weights(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalty: Penalties
    ) -> tuple[np.ndarray, list[Baseline]]:
        from bloodsig.outcomes.multinomial import weighted_sum

        possible = self._present(y, cohorts)[cohorts]
        beta = weighted_sum(with_intercepts(z, cohorts), y.astype(int), possible, cohorts.max() + 1, penalty)
        return self._with_baselines(beta, z, y, cohorts)

    def held_out_loss(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalties: Penalties, tests: np.ndarray
    ) -> np.ndarray:
        from bloodsig.outcomes.multinomial import path

        if len(self.classes) == 2:
            return TWO_CLASSES.held_out_loss(z, y, cohorts, penalties, tests)
        design, codes, loss = with_intercepts(z, cohorts), y.astype(int), np.zeros(len(penalties.lassos))
        for train in ~tests:
            possible = self._present(y[train], cohorts[train], cohorts.max() + 1)[cohorts]
            betas = path(design[train], codes[train], possible[train], penalties, 1e-5)
            # A class that was not taught favours no penalty.
            test = ~train & possible[np.arange(len(y)), codes]
            logs = scipy.special.log_softmax(np.where(possible[test], design[test] @ betas, -np.inf), axis=2)
            loss -= logs[:, np.arange(test.sum()), codes[test]].sum(axis=1)
        return loss

    def _present(self, y: np.ndarray, cohorts: np.ndarray, count: int = 0) -> np.ndarray:
        """Cohorts by classes."""
        present = np.zeros((count or cohorts.max() + 1, len(self.classes)), bool)
        present[cohorts, y.astype(int)] = True
        return present

    def _with_baselines(
        self, beta: np.ndarray, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray
    ) -> tuple[np.ndarray, list[Baseline]]:
        """A cohort's intercept for a class is the log of its share there, less the cohort's level of that
        score, plus a constant for the class. That gives the intercepts of the classes that it lacks."""
        present = self._present(y, cohorts)
        (count, classes), each = present.shape, np.eye(len(present))
        intercepts, coefficients = beta[:count], beta[count:]
        if not present.all():
            levels = np.linalg.lstsq(np.c_[each[cohorts], self.response(y)], z @ coefficients)[0][:count]
            known = np.log([self.assumed_mean(y[cohorts == code]) for code in range(count)]) - levels
            by_cohort = np.repeat(each, classes, axis=0)
            cells = np.c_[by_cohort, np.tile(np.eye(classes), (count, 1))]
            # A class that no cohort has gets the others' average constant.
            terms = np.r_[cells[present.ravel()], [np.r_[np.zeros(count), np.ones(classes)]]]
            constants = np.linalg.lstsq(terms, np.r_[(intercepts - known)[present], 0])[0]
            intercepts = np.where(present, intercepts, known + (cells @ constants).reshape(present.shape))
        intercepts = intercepts - intercepts.mean(axis=1, keepdims=True)
        return coefficients, [Baseline(row.tolist(), {}) for row in intercepts]

    @property
    def meaning(self) -> str:
        return f"likeliest {self.column}, of {', '.join(self.classes)}"

    @property
    def predicted_columns(self) -> list[str]:
        return [f"probability_{name}" for name in self.classes]

    def shown_columns(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        called = np.array(self.score_names, object)[likeliest(predicted, self.score_names)]
        called[np.isnan(predicted[:, 0])] = None
        return {"predicted": called} | super().shown_columns(predicted)

    def expected(self, predicted: np.ndarray) -> np.ndarray:
        return predicted

    def predict(self, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        return scipy.special.softmax(score + np.asarray(baseline.intercept), axis=-1)

    def link(self, predicted: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(predicted, 1e-300))
        return logs - logs.mean(axis=-1, keepdims=True)

    def at_mean(self, predicted: np.ndarray, mean: float | np.ndarray) -> np.ndarray:
        """By iterative scaling."""
        wanted = np.maximum(mean, 1e-12)
        for _ in range(2000):
            predicted = predicted * wanted / predicted.mean(axis=0)
            predicted = predicted / predicted.sum(axis=1, keepdims=True)
            if np.abs(predicted.mean(axis=0) - wanted).max() < 1e-10:
                break
        return predicted

    # Scoring

    def metrics(self, mean: float | np.ndarray, span: float | None = None) -> list[Metric]:
        auroc, accuracy, brier = MULTICLASS_METRICS
        calls = partial(mean_sensitivity, names=self.score_names)
        if len(self.classes) > 2:
            return [auroc, replace(accuracy, function=calls, chance=1 / len(self.classes)), brier]
        share = np.ravel(mean)[-1]  # a binary outcome's calls are made at its share of cases
        at_share = partial(calls, shares=np.maximum([1 - share, share], 1e-12))
        return [auroc, replace(accuracy, function=at_share), replace(brier, bounds=(0, 1))]

    def pair_counts(self, y: np.ndarray) -> tuple[int, int]:
        """Every class counts alike, so small ones limit the precision, as their harmonic mean says."""
        counts = np.unique(y, return_counts=True)[1].tolist()
        if len(counts) <= 2:
            return (counts[0], counts[1]) if counts[1:] else (len(y), 0)
        side = round(len(counts) * harmonic_mean(counts) / 2)
        return side, side


def _halved(coefficients: np.ndarray, baselines: list[Baseline]) -> tuple[np.ndarray, list[Baseline]]:
    """A logistic model as two scores, whose difference is its log-odds."""
    halves = np.array([-0.5, 0.5])
    return np.outer(coefficients, halves), [Baseline((b.intercept * halves).tolist(), {}) for b in baselines]
