"""The selectors that a study can name. Each is the function `select`, in the file here that has its name."""

from collections.abc import Callable
from importlib import import_module
from typing import get_args

import numpy as np

from bloodsig.models.selectors.result import Selection
from bloodsig.outcomes.labels import Labels
from bloodsig.study.discovery import Discovery, SelectorName

# From the training values, their response, a generator, the settings, and the least variance of a candidate.
Selector = Callable[[np.ndarray, Labels, np.random.Generator, Discovery, float], Selection]

_SHORTER_FILE_NAMES = {"markov_blanket": "blanket"}

SELECTORS: dict[str, Selector] = {
    name: import_module(f".{_SHORTER_FILE_NAMES.get(name, name)}", __package__).select
    for name in get_args(SelectorName)
}
