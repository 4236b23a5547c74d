"""The selectors as scikit-learn estimators."""

from abc import abstractmethod
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from bloodsig.models.selectors.blanket import Engine, blankets, consensus
from bloodsig.models.selectors.forward import forward
from bloodsig.models.selectors.screen import screen
from bloodsig.models.selectors.stability import SUBSAMPLES, choose, frequencies
from bloodsig.outcomes.resampling import Labels

Seed = int | np.random.RandomState | None


class _Selector(SelectorMixin, BaseEstimator):
    screen: int | None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select among the log2 columns of `X`. `y` is a number, or holds two labels.

        `groups` names each row's person, so that no split parts one person's samples.
        """
        X, y = validate_data(self, X, y, dtype=np.float32, ensure_min_samples=2)
        if self.screen is not None and self.screen < 1:
            raise ValueError(f"screen must be None or at least 1, not {self.screen}")
        classes, codes = np.unique(y, return_inverse=True)
        binary = len(classes) == 2
        if not binary and isinstance(classes[0], str):
            raise ValueError(f"y must be a number or hold two labels, but it holds {len(classes)} labels")
        subjects = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        if subjects.shape != y.shape:
            raise ValueError(f"groups has {len(subjects)} entries for {len(y)} rows")
        self.support_ = np.zeros(X.shape[1], bool)
        self.support_[self._select(X, Labels((codes if binary else y).astype(float), binary, subjects))] = (
            True
        )
        return self

    @abstractmethod
    def _select(self, x: np.ndarray, labels: Labels) -> np.ndarray: ...

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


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
    ) -> None:
        self.threshold = threshold
        self.simulations = simulations
        self.screen = screen
        self.random_state = random_state
        self.engine = engine

    def _select(self, x: np.ndarray, labels: Labels) -> np.ndarray:
        _check_search(self.simulations, self.engine)
        if not 0.5**self.simulations < self.threshold <= 1:
            raise ValueError(
                f"with {self.simulations} simulations, threshold must be above {0.5**self.simulations:g} "
                f"and at most 1, not {self.threshold}"
            )
        (columns,) = screen(x, labels.y, np.ones((1, len(x)), bool), self.screen)
        rng = _generator(self.random_state)
        return columns[
            blankets(x[:, columns], labels, [self.threshold], self.simulations, rng, self.engine)[0]
        ]


class ConsensusSelector(_Selector):
    """The consensus of many Markov blankets: a study's `markov_blanket`. Sets `jaccard_`."""

    def __init__(
        self,
        rule: Literal["folds", "all_rows"] = "folds",
        simulations: int = 5,
        screen: int | None = 2000,
        random_state: Seed = None,
        engine: Engine = "compiled",
    ) -> None:
        self.rule = rule
        self.simulations = simulations
        self.screen = screen
        self.random_state = random_state
        self.engine = engine

    def _select(self, x: np.ndarray, labels: Labels) -> np.ndarray:
        _check_search(self.simulations, self.engine)
        if self.rule not in ("folds", "all_rows"):
            raise ValueError(f"rule must be 'folds' or 'all_rows', not {self.rule!r}")
        rng = _generator(self.random_state)
        found = consensus(
            x, labels, rng, rule=self.rule, keep=self.screen, simulations=self.simulations, engine=self.engine
        )
        self.jaccard_ = found.statistics["jaccard"]
        return found.columns


class StabilitySelector(_Selector):
    """Stability selection with decoys: a study's `stability`.

    Sets `frequencies_`, and `cutoff_` and `false_discovery_`, which are NaN if nothing is selected.
    """

    def __init__(
        self, subsamples: int = SUBSAMPLES, screen: int | None = 2000, random_state: Seed = None
    ) -> None:
        self.subsamples = subsamples
        self.screen = screen
        self.random_state = random_state

    def _select(self, x: np.ndarray, labels: Labels) -> np.ndarray:
        if self.subsamples < 2:
            raise ValueError(f"subsamples must be at least 2, not {self.subsamples}")
        rng = _generator(self.random_state)
        self.frequencies_, decoys = frequencies(x, labels, rng, self.subsamples, self.screen)
        found = choose(x, labels, self.frequencies_, decoys, self.screen)
        self.cutoff_ = found.statistics.get("cutoff", np.nan)
        self.false_discovery_ = found.statistics.get("false_discovery", np.nan)
        return found.columns


class ForwardSelector(_Selector):
    """Forward selection with an extended-BIC stop: a study's `forward`."""

    def __init__(self, screen: int | None = 2000) -> None:
        self.screen = screen

    def _select(self, x: np.ndarray, labels: Labels) -> np.ndarray:
        return forward(x, labels, keep=self.screen).columns
