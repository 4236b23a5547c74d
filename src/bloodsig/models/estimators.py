"""The selectors as scikit-learn estimators."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from bloodsig.models.elastic_net import fit_elastic_net, fit_log_contrasts
from bloodsig.models.selectors.blanket import Engine, Search, consensus
from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.forward import forward
from bloodsig.models.selectors.registry import select
from bloodsig.models.selectors.result import Selection
from bloodsig.models.selectors.screen import by_strength, screen
from bloodsig.models.selectors.stability import SUBSAMPLES, choose, frequencies
from bloodsig.outcomes.base import Outcome
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.classes import MOST_CLASSES, Classes
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels
from bloodsig.study import Discovery

Seed = int | np.random.RandomState | None


class _Selector(SelectorMixin, BaseEstimator):
    screen: int | None = None
    max_features: int | None
    _attributes: ClassVar[tuple[str, ...]] = ()  # those that `_select` sets

    def fit(self, X: Any, y: Any, groups: Any = None, cohorts: Any = None) -> Self:
        """Select among the log2 columns of `X`.

        `y` holds labels, or numbers. Three or more labels or categories are classes in no order. Three or
        more distinct numbers are a continuous outcome, even if they are codes such as 0, 1 and 2. `groups`
        names each row's person, so that one person's samples stay together. `cohorts` names each row's
        cohort. Each is then standardised separately, so that no gene is selected for differing between them.
        """
        categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        values = _as_one_array(table := X)
        X, y = validate_data(self, values, y, dtype=np.float32, ensure_min_samples=2)
        if values is not table:
            self.feature_names_in_ = table.columns.to_numpy(object)
        if self.screen is not None and self.screen < 1:
            raise ValueError(f"screen must be None or at least 1, not {self.screen}")
        classes, codes = np.unique(y, return_inverse=True)
        outcome: Outcome = TWO_CLASSES if len(classes) == 2 else NUMBER
        if outcome is NUMBER and (categorical or isinstance(classes[0], str)):
            if not 2 < len(classes) <= MOST_CLASSES:
                raise ValueError(f"y must hold numbers, or 2 to {MOST_CLASSES} labels, not {len(classes)}")
            outcome = Classes(column="y", classes=[str(code) for code in range(len(classes))])
        if self.max_features is not None and self.max_features < 1:
            raise ValueError(f"max_features must be None or at least 1, not {self.max_features}")
        labels = Labels(
            (y if outcome is NUMBER else codes).astype(float),
            outcome,
            np.arange(len(y)) if groups is None else _codes("groups", groups, len(y)),
            cohorts=_codes("cohorts", np.zeros(len(y)) if cohorts is None else cohorts, len(y)),
        )
        X = np.require(X, requirements=["C", "W"])  # for any other array, numba would compile again
        panel = self._select_for_all(Candidates.of(X, labels)).best(self.max_features)
        self.support_ = np.isin(np.arange(X.shape[1]), panel.columns)
        return self

    def _select_for_all(self, candidates: Candidates) -> Selection:
        """With several classes, each fitted attribute gets a row for each class against the rest."""
        parts, attributes = [], []
        for one in candidates.each_score:
            parts.append(self._select(one))
            attributes.append([getattr(self, name) for name in self._attributes])
        for name, values in zip(self._attributes, zip(*attributes, strict=True), strict=True):
            setattr(self, name, np.array(values) if values[1:] else values[0])
        return candidates.one_panel(parts)

    @abstractmethod
    def _select(self, candidates: Candidates) -> Selection: ...

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _as_one_array(X: Any) -> Any:
    """scikit-learn checks a DataFrame's columns and their names one by one, which takes longer than selecting
    among them. So it is given the array of a plain one."""
    if isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string" and X.columns.is_unique:
        return values if (values := X.to_numpy()).dtype.kind == "f" else X
    return X


def _codes(name: str, values: Any, rows: int) -> np.ndarray:
    codes = np.unique(values, return_inverse=True)[1]
    if codes.shape != (rows,):
        raise ValueError(f"{name} has {len(codes)} entries for {rows} rows")
    return codes


def _generator(random_state: Seed) -> np.random.Generator:
    """With no seed, fresh entropy: NumPy's global generator is neither read nor moved."""
    return np.random.default_rng(
        None if random_state is None else check_random_state(random_state).randint(2**31)
    )


def _check_search(simulations: int, engine: str) -> None:
    if not 1 <= simulations <= 50:
        raise ValueError(f"simulations must be from 1 to 50, not {simulations}")
    if engine not in ("compiled", "pyimpetus"):
        raise ValueError(f"engine must be 'compiled' or 'pyimpetus', not {engine!r}")


class MarkovBlanketSelector(_Selector):
    """One Markov blanket, by PyImpetus's algorithm.

    `threshold` is the p-value that a feature must reach, over `simulations` random 80/20 splits.
    `screen` is how many features pass the variance and F screen; None turns screening off.
    """

    def __init__(
        self,
        threshold: float = 0.05,
        simulations: int = 5,
        screen: int | None = 2000,
        random_state: Seed = None,
        engine: Engine = "compiled",
        max_features: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.simulations = simulations
        self.screen = screen
        self.random_state = random_state
        self.engine = engine
        self.max_features = max_features

    def _select(self, candidates: Candidates) -> Selection:
        (x, labels), least = candidates.standardised, candidates.least_variance if self.screen else 0
        _check_search(self.simulations, self.engine)
        if not 0.5**self.simulations < self.threshold <= 1:
            raise ValueError(
                f"with {self.simulations} simulations, threshold must be above {0.5**self.simulations:g} "
                f"and at most 1, not {self.threshold}"
            )
        everyone = np.ones(len(x), bool)
        (columns,) = screen(x, labels.y, everyone[None], self.screen, least)
        search = Search(x, np.sort(columns), labels, self.simulations, self.engine)
        (blanket,) = search.blankets(everyone, columns, [self.threshold], _generator(self.random_state))
        return Selection.in_order(by_strength(x, labels.y, blanket, np.zeros(len(blanket))))


class ConsensusSelector(_Selector):
    """The consensus of many Markov blankets: a study's `markov_blanket`. Sets `jaccard_`."""

    _attributes = ("jaccard_",)

    def __init__(
        self,
        rule: Literal["folds", "all_rows"] = "folds",
        simulations: int = 5,
        screen: int | None = 2000,
        random_state: Seed = None,
        engine: Engine = "compiled",
        max_features: int | None = None,
    ) -> None:
        self.rule = rule
        self.simulations = simulations
        self.screen = screen
        self.random_state = random_state
        self.engine = engine
        self.max_features = max_features

    def _select(self, candidates: Candidates) -> Selection:
        (x, labels), least = candidates.standardised, candidates.least_variance
        _check_search(self.simulations, self.engine)
        if self.rule not in ("folds", "all_rows"):
            raise ValueError(f"rule must be 'folds' or 'all_rows', not {self.rule!r}")
        rng = _generator(self.random_state)
        selection = consensus(
            x,
            labels,
            rng,
            rule=self.rule,
            keep=self.screen,
            simulations=self.simulations,
            engine=self.engine,
            least=least,
        )
        self.jaccard_ = selection.statistics["jaccard"]
        return selection


class StabilitySelector(_Selector):
    """Stability selection with decoys: a study's `stability`.

    Sets `frequencies_`, and `cutoff_` and `false_discovery_`, which are NaN if nothing is selected.
    """

    _attributes = ("frequencies_", "cutoff_", "false_discovery_")

    def __init__(
        self,
        subsamples: int = SUBSAMPLES,
        screen: int | None = 2000,
        random_state: Seed = None,
        max_features: int | None = None,
    ) -> None:
        self.subsamples = subsamples
        self.screen = screen
        self.random_state = random_state
        self.max_features = max_features

    def _select(self, candidates: Candidates) -> Selection:
        (x, labels), least = candidates.standardised, candidates.least_variance
        if self.subsamples < 2:
            raise ValueError(f"subsamples must be at least 2, not {self.subsamples}")
        rng = _generator(self.random_state)
        self.frequencies_, decoys = frequencies(x, labels, rng, self.subsamples, self.screen, least)
        selection = choose(x, labels, self.frequencies_, decoys, least if self.screen else 0)
        self.cutoff_ = selection.statistics.get("cutoff", np.nan)
        self.false_discovery_ = selection.statistics.get("false_discovery", np.nan)
        return selection


class ForwardSelector(_Selector):
    """Forward selection with an extended-BIC stop: a study's `forward`."""

    def __init__(self, screen: int | None = 2000, max_features: int | None = None) -> None:
        self.screen = screen
        self.max_features = max_features

    def _select(self, candidates: Candidates) -> Selection:
        return forward(*candidates.standardised, self.screen, candidates.least_variance)


class _WeightingSelector(_Selector):
    """A selector that also fixes its features' weights."""

    _name: ClassVar[str]

    def __init__(self, max_features: int | None = None) -> None:
        self.max_features = max_features

    def _select(self, candidates: Candidates) -> Selection:
        settings = Discovery(max_features=self.max_features)
        rng, labels = np.random.default_rng(0), candidates.labels
        selection = select(self._name, candidates, rng, settings)
        self.weights_ = np.zeros((self.n_features_in_, *labels.outcome.score_shape))
        if selection.weights is not None:
            self.weights_[selection.columns] = selection.weights
        elif count := len(selection.columns):
            x = candidates.expression.x[:, selection.columns].astype(float)
            for rows in labels.by_cohort().values():
                x[rows] -= x[rows].mean(axis=0)
            is_ratio = selection.is_ratio
            fitted = fit_log_contrasts(x, count, labels, rng) if is_ratio else fit_elastic_net(x, labels, rng)
            self.weights_[selection.columns] = fitted.coefficients / fitted.sd[:, None]
        self.signs_ = np.sign(self.weights_).astype(int)
        return selection

    def _select_for_all(self, candidates: Candidates) -> Selection:
        return self._select(candidates)

    def decision_function(self, X: Any) -> np.ndarray:
        """Each row's score, `X @ weights_`. It rises with `y`, and has no intercept.

        With two labels, it is higher for the one that sorts last. With more, there is a column for each
        label, in sorted order.
        """
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.weights_


class RankedSelector(_WeightingSelector):
    """Features with large moderated effects that complement each other: a study's `ranked`.

    `max_features` is the panel's size; by default, up to 10 for two labels and 20 for a number.
    Sets `weights_`, per log2 unit, and their `signs_`. Both are 0 for a feature that is not selected.
    """

    _name = "ranked"


class RatioSelector(_WeightingSelector):
    """Up features and down features, whose two means are subtracted: a study's `ratio`.

    Its parameter and attributes are those of `RankedSelector`. The `weights_` add up to 0, so whatever moves
    a whole sample leaves its `decision_function` unchanged.
    """

    _name = "ratio"

    def _select(self, candidates: Candidates) -> Selection:
        if self.max_features == 1:
            raise ValueError("a ratio needs two features, so max_features cannot be 1")
        return super()._select(candidates)
