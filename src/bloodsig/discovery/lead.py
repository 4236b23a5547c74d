"""Which selector's signature leads the results.

In a small cohort, cross-validation often prefers the selector that does worse in other cohorts. So a selector
of moderated effects leads, unless another is clearly better.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bloodsig.outcomes.metrics import ALPHA
from bloodsig.study.discovery import RANKED, RATIO

# In the headline metric. With more people it shrinks as the variance of cross-validation does.
MARGIN, UP_TO_PEOPLE = 0.10, 40


def head_starts(selectors: Sequence[str], people: int, filled: Callable[[str], float]) -> pd.Series:
    """By selector: how far another's score must exceed its own.

    `filled` gives the share of its size limit that a selector's panels used. Where it stops early, few genes
    follow the outcome, and moderated effects have no advantage.
    """
    margins = pd.Series(0.0, selectors)
    if preferred := next((name for name in (RANKED, RATIO) if name in selectors), None):
        margins[preferred] = MARGIN * min(1.0, UP_TO_PEOPLE / people) * filled(preferred)
    return margins


@dataclass(frozen=True)
class LeadRule:
    """Each array has a row for each selector."""

    head_start: np.ndarray
    to_beat_chance: np.ndarray  # the score above which the selector beats chance

    @classmethod
    def of(cls, scores: pd.Series, margins: pd.Series, tested: pd.DataFrame, no_skill: float) -> Self:
        """`scores` and `margins` are by selector. `tested` is the permutation test's statistic, draws by
        selectors. `no_skill` is the score of chance, or of `adjust_for` alone if that is higher."""
        head_start = margins[scores.index].to_numpy()
        null = np.sort(tested.drop(index=0).max(axis=1))[::-1]
        allowed = int(ALPHA * (len(null) + 1) + 1e-9) - 1  # null values at or above a significant one
        critical = null[allowed] + 1e-12 if allowed >= 0 else np.inf
        needed = np.maximum(scores - (tested.loc[0, scores.index] - critical), no_skill)
        return cls(head_start[:, None], needed.to_numpy()[:, None])

    def choose(self, scores: np.ndarray) -> np.ndarray:
        """The lead's row in each column of `scores`. If any selector beats chance, it is one that does."""
        scores = np.nan_to_num(scores, nan=-np.inf)
        beats_chance = scores > self.to_beat_chance
        eligible = beats_chance | ~beats_chance.any(axis=0)
        return np.where(eligible, scores + self.head_start, -np.inf).argmax(axis=0)
