"""`python -m bloodsig.warmup`: compile every kernel into numba's cache, so that no run has to."""

import gc
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib import import_module

import numpy as np

from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.models.selectors.blanket import Search
from bloodsig.models.selectors.candidates import Candidates
from bloodsig.models.selectors.registry import SELECTORS
from bloodsig.outcomes.classes import Classes
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.ordered import Ordered
from bloodsig.outcomes.survival import Survival
from bloodsig.pipeline.step_table import STEPS
from bloodsig.study import Discovery


def _example() -> tuple[np.ndarray, Labels, np.random.Generator]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 40)).astype(np.float32)
    return x, Labels(x[:, 0].astype(float), NUMBER, np.arange(len(x))), rng


def _compile_blankets() -> None:
    x, labels, rng = _example()
    columns = np.arange(x.shape[1])
    Search(x, columns, labels, 5).blankets(np.ones(len(x), bool), columns, [1.0], rng)


def _compile_other_selectors() -> None:
    x, labels, rng = _example()
    for name in SELECTORS.keys() - {"markov_blanket"}:
        SELECTORS[name](Candidates.of(x, replace(labels, cohorts=labels.subjects % 2)), rng, Discovery())


def _compile_outcomes() -> None:
    x, labels, rng = _example()
    above = (x[:, 1] > 0) * 1.0
    for outcome, y in (
        (NUMBER, labels.y),
        (Ordered(column="stage", order=["early", "late"]), above),
        (Classes(column="class", classes=["a", "b", "c"]), above + (x[:, 2] > 0)),
        (Survival(time="time", event="event", horizon=1), np.c_[np.exp(labels.y), above]),
    ):
        fit_elastic_net(x[:, :3], Labels(y, outcome, labels.subjects), rng)


# These run side by side, so they must share no kernel: numba does not lock its cache.
_PARTS = (_compile_blankets, _compile_other_selectors, _compile_outcomes)


def warm_up() -> None:
    """Compile or load every kernel, in this process."""
    for part in _PARTS:
        part()


def _import_steps() -> None:
    """A first import is slow too: Python compiles each module, and matplotlib lists the fonts."""
    for module in (*(step.module for step in STEPS.values()), "bloodsig.report"):
        import_module(module)


def main() -> None:
    jobs = (*_PARTS, _import_steps)
    with ProcessPoolExecutor(len(jobs), initializer=gc.disable) as pool:
        for started in [pool.submit(job) for job in jobs]:
            started.result()


if __name__ == "__main__":
    main()
