"""The selectors that a study can name. Each is the function `select`, in the file here that has its name."""

from collections.abc import Callable
from copy import deepcopy
from importlib import import_module
from typing import get_args

import numpy as np

from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.result import Selection
from bloodsig.study.discovery import RANKED, Discovery, SelectorName

Selector = Callable[[Candidates, np.random.Generator, Discovery], Selection]

_SHORTER_FILE_NAMES = {"markov_blanket": "blanket"}

SELECTORS: dict[str, Selector] = {
    name: import_module(f".{_SHORTER_FILE_NAMES.get(name, name)}", __package__).select
    for name in get_args(SelectorName)
}


def select(name: str, candidates: Candidates, rng: np.random.Generator, settings: Discovery) -> Selection:
    """`ranked` weighs every pair of classes at once. Any other selector takes each class against the rest."""
    each = [candidates] if name == RANKED else candidates.each_score
    # Each class gets the same draws, so that their order decides nothing.
    draws = zip(each, [rng, *(deepcopy(rng) for _ in each[1:])], strict=True)
    selection = candidates.one_panel([SELECTORS[name](*one, settings) for one in draws])
    usual = candidates.labels.outcome.panel_size if selection.is_ratio else None
    return selection.best(settings.max_features or usual)
