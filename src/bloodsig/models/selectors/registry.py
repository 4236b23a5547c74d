"""The selectors that a study can name."""

from collections.abc import Callable

import numpy as np

from bloodsig.models.selectors import blanket, forward, ranked, stability
from bloodsig.models.selectors.result import Selection
from bloodsig.outcomes.labels import Labels
from bloodsig.study import Discovery

# From the training values, their response, a generator, the settings, and the least variance of a candidate.
Selector = Callable[[np.ndarray, Labels, np.random.Generator, Discovery, float], Selection]

SELECTORS: dict[str, Selector] = {
    "markov_blanket": blanket.select,
    "stability": stability.select,
    "forward": forward.select,
    "ranked": ranked.select,
}
