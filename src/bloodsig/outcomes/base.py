"""All that the analysis may ask of an outcome, which is never its kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import scipy

from bloodsig.errors import InputError
from bloodsig.outcomes.metrics import Metric, ratio
from bloodsig.outcomes.observed import Observed

if TYPE_CHECKING:
    import pandas as pd

# Of a solver's coefficients. Folds with the same model must tie, whatever the order of their rows.
DECIMALS = 12


class Baseline(NamedTuple):
    """What turns a score into a prediction in one cohort."""

    intercept: Any  # a number; or a list, with one for each of several scores
    parameters: dict[str, list[float]]  # such as cut points, or a cumulative hazard

    @classmethod
    def average(cls, baselines: Sequence[Self]) -> Self:
        """For a cohort that the model has not seen."""
        if len(baselines) == 1:
            return baselines[0]
        parameters = {}
        for key, first in baselines[0].parameters.items():
            values = [each.parameters[key] for each in baselines]
            shared = all(value == first for value in values)  # such as times, which rounding must not move
            parameters[key] = first if shared else np.mean(values, axis=0).tolist()
        return cls(np.mean([each.intercept for each in baselines], axis=0).tolist(), parameters)


class Penalties(NamedTuple):
    """Pairs of elastic-net penalties, from strong to weak, and the columns that they apply to."""

    lassos: np.ndarray
    ridges: np.ndarray
    penalised: np.ndarray  # 1 or 0 for each column


class Words(NamedTuple):
    """What the report and the scoring page must say of any kind."""

    regression: str  # as in "logistic regression"
    score: str  # what a coefficient changes, and what the SHAP values add up to
    fold_strata: str  # as in "folds were stratified by class"
    drawn_within: str = ""  # what one of its `classes` is, if the bootstrap keeps their sizes
    heading: str = ""  # over a prediction on the page, if not its `meaning`
    predicted: str = "Predicted"  # over a column of them


class Outcome(Observed, ABC):
    """In every method, `y` has a row for each sample, as `values` gives it; `z` is the standardised
    inputs; and `cohorts` numbers each sample's cohort from 0.

    A model has one score or several. With several, `score_names` names them, and every response, score,
    coefficient, intercept and mean has one more axis, the last, with an entry for each.
    """

    primary: ClassVar[str]  # the metric of the headline
    pooled: ClassVar[str]  # the one that no cohort's level affects, so that cohorts can be pooled on it
    predicts_probability: ClassVar[bool] = False
    predicts_value: ClassVar[bool] = False  # the score is in the outcome's own unit
    makes_calls: ClassVar[bool] = False  # a threshold calls a sample positive or negative
    log_loss: ClassVar[bool] = False  # selectors' trees classify it
    classes_by_design: ClassVar[bool] = True  # their sizes are chosen, so the bootstrap keeps them
    response_can_be_ranked: ClassVar[bool] = True
    has_case_mix: ClassVar[bool] = True  # its mean in a cohort says who was sampled, and so moves the genes
    # The default in one cohort. docs/calibration.md has the evidence.
    selectors: ClassVar[tuple[str, ...]] = ("markov_blanket", "stability", "ranked")
    panel_size: ClassVar[int] = 10  # the default of `ranked` and `ratio`

    @property
    @abstractmethod
    def words(self) -> Words: ...

    @property
    def levels(self) -> list[str]:
        """The names of its levels, if it has some in order."""
        return []

    @property
    def score_names(self) -> list[str]:
        """Empty where a model has one score."""
        return []

    @property
    def case_mix(self) -> str:
        """What a cohort's mean `response` is, in words."""
        return (
            "mix of classes" if self.score_names else "share of cases" if self.makes_calls else "mean outcome"
        )

    @property
    def score_shape(self) -> tuple[int, ...]:
        return (len(self.score_names),) if self.score_names else ()

    def in_terms_of(self, other: Outcome) -> Self:
        """With its scores in the order of the `other`'s, if they have the same names."""
        return self

    def check_discovery(self, y: np.ndarray, cohorts: np.ndarray) -> list[str]:
        """Warnings about the discovery cohorts together. Raises InputError if they cannot teach a model."""
        return []

    # The observed outcome

    def values(self, design: pd.DataFrame) -> np.ndarray:
        return design["outcome"].to_numpy(float)

    def observed_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """As the `predictions` table shows it."""
        return {"observed": y}

    def response(self, y: np.ndarray) -> np.ndarray:
        """For each sample of one cohort, a number that rises with the score. Selectors see this."""
        return y

    def assumed_mean(self, y: np.ndarray) -> Any:
        """The mean that a model of this cohort assumes, if the outcome `has_case_mix`."""
        return self.response(y).mean(axis=0)

    def contrasts(self, y: np.ndarray) -> np.ndarray:
        """Samples of one cohort by the outcome's scores. A gene's effect is its slope on each column.

        One unit is the step between two classes, or else two SDs of the `response`. A column adds up to 0,
        and is 0 for a sample that takes no part in it.
        """
        centred = (response := self.response(y)) - response.mean()
        unit = np.ptp(response) if len(np.unique(response)) <= 2 else 2 * centred.std()
        return (centred / (unit or np.inf))[:, None]

    def class_codes(self, y: np.ndarray) -> np.ndarray | None:
        """The groups that must each have enough people."""
        return None

    def most_folds(self, y: np.ndarray) -> int:
        """How many folds each hold something to score, given one row for each person."""
        classes = self.class_codes(y)
        return len(y) if classes is None else int(np.unique(classes, return_counts=True)[1].min())

    @abstractmethod
    def fold_strata(self, y: np.ndarray, person: np.ndarray) -> np.ndarray:
        """For each person, the group that folds share out evenly."""

    # The model

    def unit(self, y: np.ndarray) -> float:
        """What the solver divides the outcome by, so that its unit cannot change the model."""
        return 1.0

    @abstractmethod
    def fit(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalty: Penalties
    ) -> tuple[np.ndarray, list[Baseline]]:
        """The coefficients for one penalty, and each cohort's baseline. `z` can have no column."""

    def fit_weights(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalty: Penalties
    ) -> tuple[np.ndarray, list[Baseline]]:
        """As `fit`, where `z` holds some models' scores side by side, and each model gets one weight."""
        return self.fit(z, y, cohorts, penalty)

    @abstractmethod
    def held_out_loss(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalties: Penalties, tests: np.ndarray
    ) -> np.ndarray:
        """For each penalty, the rows' summed loss when each is held out. `tests` has a mask for each fold."""

    @property
    def meaning(self) -> str:
        """What `predicted` is, in words."""
        return self.column

    @property
    def predicted_columns(self) -> list[str]:
        return ["predicted"]

    def shown_columns(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        """Samples' predictions, as the tables show them."""
        return dict(zip(self.predicted_columns, predicted.T, strict=True))

    def expected(self, predicted: np.ndarray) -> np.ndarray:
        """The part of the `predicted_columns`, on the last axis, that the `link` takes to the scores."""
        return predicted[..., 0]

    @abstractmethod
    def predict(self, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        """Samples by `predicted_columns`."""

    def at(self, time: float) -> Self:
        """The same outcome, predicted for another time."""
        raise InputError("Only a signature for the time to an event predicts at a time.")

    def link(self, predicted: np.ndarray) -> np.ndarray:
        """`predicted` on a scale on which differences add up."""
        return predicted

    def shifted(self, predicted: np.ndarray, offset: Any) -> np.ndarray:
        """The predictions that scores higher by `offset` would get, if the outcome `has_case_mix`."""
        return self.predict(self.link(self.expected(predicted)), Baseline(offset, {}))

    def at_mean(self, predicted: np.ndarray, mean: Any) -> np.ndarray:
        """With the intercept moved until the average prediction is `mean`."""

        def excess(offset: float) -> float:
            return self.shifted(predicted, offset)[:, 0].mean() - mean

        bounds = (reach for reach in 2.0 ** np.arange(64) if excess(-reach) <= 0 <= excess(reach))
        reach = next(bounds)
        return self.shifted(predicted, scipy.optimize.brentq(excess, -reach, reach, xtol=1e-14))

    def residuals(self, y: np.ndarray, score: np.ndarray, baseline: Baseline) -> np.ndarray:
        """What a model of one cohort leaves of the `response`."""
        return y - self.predict(score, baseline)[:, 0]

    # Scoring

    @abstractmethod
    def metrics(self, mean: Any, span: float | None = None) -> list[Metric]:
        """`mean` is the training cohort's average prediction. Only cross-validation gives `span`,
        the outcome's range."""

    def metric(self, name: str) -> Metric:
        return {metric.name: metric for metric in (*self.metrics(0.5), *self.metrics(0.5, 1))}[name]

    @property
    def pools_correlation(self) -> bool:
        """Otherwise `pooled` is a concordance, such as the AUROC."""
        return self.metric(self.pooled).is_correlation

    def pair_counts(self, y: np.ndarray) -> tuple[int, int] | None:
        """The sizes of the two sides that a concordance compares, given one row for each person."""
        return None

    def calibration_target(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What `predicted` should equal on average, and each sample's weight."""
        return y, np.ones(len(y))

    def event_rate(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each row of `weights`, the share that a predicted probability aims at."""
        return ratio(weights @ y, weights.sum(axis=1))

    def tables(self, y: np.ndarray, predicted: np.ndarray, people: np.ndarray) -> dict[str, pd.DataFrame]:
        """Any result tables of this kind's own, from one cohort's held-out predictions in every repeat."""
        return {}

    @property
    def constant_guesses(self) -> dict[str, float]:
        """Predictions that need no model, besides the training mean."""
        return {}


def told_apart(coefficients: np.ndarray) -> tuple[int, int]:
    """Given a gene's coefficient for each class: the class that more of it favours most, and least."""
    order = np.argsort(coefficients, kind="stable")
    return int(order[-1]), int(order[0])


def person_means(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    return np.bincount(person, values) / np.bincount(person)
