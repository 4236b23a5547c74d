"""What a selector returns."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Selection:
    columns: np.ndarray  # can be empty
    statistics: dict[str, float] = field(default_factory=dict)
    places: np.ndarray | None = None  # of each column in the selector's own order, from 0 for its best
    signs: np.ndarray | None = None  # where the selector fixes each column's weight at plus or minus 1

    @classmethod
    def in_order(cls, best_first: np.ndarray, signs: np.ndarray | None = None, **statistics: float) -> Self:
        places = np.argsort(best_first := np.asarray(best_first, np.int64))
        return cls(best_first[places], statistics, places, None if signs is None else signs[places])

    def best(self, count: int | None) -> Self:
        if count is None or self.places is None:
            return self
        kept = self.places < count
        signs = None if self.signs is None else self.signs[kept]
        return type(self)(self.columns[kept], self.statistics, self.places[kept], signs)


NOTHING = Selection.in_order(np.empty(0))
