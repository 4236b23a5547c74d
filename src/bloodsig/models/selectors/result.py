"""What a selector returns."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Selection:
    columns: np.ndarray  # ascending; can be empty
    statistics: dict[str, float] = field(default_factory=dict)
