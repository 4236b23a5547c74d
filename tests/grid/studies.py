"""The grid: small seeded studies over every outcome kind, selector and design."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from itertools import combinations, cycle, product
from typing import Any, NamedTuple, Self, get_args
from unittest.mock import patch

import numpy as np
import pandas as pd

import bloodsig
from bloodsig.models import model
from bloodsig.models.fold import Fold
from bloodsig.models.selectors import blanket, stability
from bloodsig.outcomes import registry, resampling
from bloodsig.outcomes.labels import Labels
from bloodsig.pipeline.results import Results
from bloodsig.randomness import stream
from bloodsig.study.discovery import SelectorName

GENES = [f"GENE{number}" for number in range(110)]  # enough for the technical check
UP, DOWN = GENES[:2], GENES[2:4]
FOLDS, HORIZON = 3, 12
LEVELS = ["mild", "moderate", "severe"]
# A kind takes the keys that ask for it. One with a new key needs a row here, and its column in `_people`.
OUTCOME_KEYS: dict[str, dict[str, Any]] = {
    "case": {"column": "status", "case": "ill"},
    "control": {"control": "well"},
    "order": {"column": "stage", "order": LEVELS},
    "classes": {"column": "stage", "classes": LEVELS},
    "time": {"time": "months"},
    "event": {"event": "died"},
    "horizon": {"horizon": HORIZON},
}


class Cell(NamedTuple):
    kind: str
    discovery: int  # cohorts
    repeated: bool
    batches: bool
    adjusted: bool
    validation: int  # cohorts
    selector: str

    def __str__(self) -> str:
        flags = [name for name in ("repeated", "batches", "adjusted") if getattr(self, name)]
        parts = [self.kind, f"{self.discovery}+{self.validation}", *flags, self.selector]
        return "-".join(filter(None, parts))

    @property
    def outcome(self) -> dict[str, Any]:
        (kind,) = [each for each in registry._CLASSES if each.__name__.lower() == self.kind]
        keys = [item for key in kind.asked_by for item in OUTCOME_KEYS[key].items()]
        return dict(keys) or {"column": "severity"}


def _cells() -> Iterator[Cell]:
    """The selectors take turns, so that each meets every kind and design feature."""
    both, selectors = (False, True), cycle(get_args(SelectorName))
    for kind, repeated, batches in product(registry.KINDS, both, both):
        for validation in (1, 2):
            yield Cell(kind, 0, repeated, batches, False, validation, "")
        for discovery, adjusted, validation in product((1, 2), both, (0, 1)):
            yield Cell(kind, discovery, repeated, batches, adjusted, validation, next(selectors))


CELLS = list(_cells())


def covering(cells: list[Cell]) -> list[Cell]:
    """Few cells that hold every selector, every kind with each number of discovery cohorts, and every pair
    of design features."""

    def features(cell: Cell) -> set[tuple]:
        design = list(zip(cell._fields, cell, strict=True))[1:-1]
        with_kind = [(cell.kind, feature) for feature in design if feature[1] or feature[0] == "discovery"]
        return {(cell.selector,), *with_kind, *combinations(design, 2)}

    chosen, left = [], set().union(*map(features, cells))
    while left:
        chosen.append(max(cells, key=lambda cell: len(features(cell) & left)))
        left -= features(chosen[-1])
    return chosen


@dataclass(frozen=True)
class Cohort:
    name: str
    role: str
    expression: pd.DataFrame
    samples: pd.DataFrame


@dataclass(frozen=True)
class Study:
    cell: Cell
    cohorts: list[Cohort]
    outcome: dict[str, Any]
    up: list[str]
    down: list[str]
    decision: dict[str, float] | None

    @classmethod
    def of(cls, cell: Cell, seed: int = 0, effect: float = 1) -> Self:
        """With no `effect`, the genes follow only the person, the batch and age."""
        rng = stream(seed, "grid", str(cell))
        levels, roles = rng.normal(8, 1.5, len(GENES)), ["discovery"] * cell.discovery
        roles += ["validation"] * cell.validation
        cohorts = [_cohort(cell, number, role, levels, effect, rng) for number, role in enumerate(roles)]
        decision = {"sensitivity": 0.8, "prevalence": 0.2} if "case" in cell.outcome else None
        return cls(cell, cohorts, cell.outcome, UP, DOWN, decision)

    def with_each_cohort(self, change: Callable[[Cohort], Cohort]) -> Self:
        return replace(self, cohorts=[change(cohort) for cohort in self.cohorts])

    def run(self, permutations: int = 0) -> Results:
        cell = self.cell
        design = {"scale": "log2", "subject": "person", "batch": "plate" if cell.batches else None}
        discovery = {"selectors": cell.selector, "max_features": 4, "adjust_for": ["age"] * cell.adjusted}
        discovery |= {"folds": FOLDS, "repeats": 2, "permutations": permutations, "learning_curve": False}
        planted = {"name": "planted", "up": self.up, "down": self.down}
        planted |= {"class": LEVELS[-1]} if "classes" in self.outcome else {}
        return bloodsig.run(
            {
                "name": "grid",
                "outcome": self.outcome,
                "cohorts": [{f.name: getattr(c, f.name) for f in fields(c)} | design for c in self.cohorts],
                "discovery": discovery if cell.discovery else None,
                "compare": [planted],
                "decision": self.decision,
                "gene_sets": [],
            },
            jobs=1,
        )


def _people(count: int, case_share: float, rng: np.random.Generator) -> pd.DataFrame:
    """From the least severe to the most. Every kind of outcome follows that severity."""
    severity = np.sort(rng.normal(size=count))
    place = np.arange(count) / count
    event, censoring = HORIZON * np.exp(rng.normal(-severity, 0.2)), rng.uniform(0.5, 4, count) * HORIZON
    return pd.DataFrame(
        {
            "severity": severity,
            "status": np.where(place >= 1 - case_share, "ill", "well"),
            "stage": np.array(LEVELS)[(place * len(LEVELS)).astype(int)],
            "months": np.minimum(event, censoring).round(2) + 0.01,
            "died": (event <= censoring) * 1,
            "age": 70 + 2 * severity + rng.normal(0, 6, count),
        }
    )


def _cohort(
    cell: Cell, number: int, role: str, levels: np.ndarray, effect: float, rng: np.random.Generator
) -> Cohort:
    """Cohorts differ in size and in their share of cases. Each person's number is unique in the study."""
    groups = len(LEVELS) if "classes" in cell.outcome else 2  # each has a score to learn
    people = _people(count := 21 * groups + 6 * number, (0.5, 0.4, 0.3)[number], rng)
    people["person"] = [f"P{100 * (number + 1) + person}" for person in range(count)]
    people["plate"] = [f"plate {number}{'ab'[person % 2]}" for person in range(count)]
    x = levels + rng.normal(0, 0.5, (count, len(GENES)))
    x += rng.normal(0, 1, len(GENES)) * (cell.discovery != 1)  # a platform of its own
    x[:, :4] += np.outer(people["severity"], effect * np.array([1, 0.9, -0.8, -0.7]))
    x[:, 4:8] += 0.05 * (people[["age"]].to_numpy() - 70) * cell.adjusted
    x += np.outer(np.arange(count) % 2, rng.normal(0, 0.5, len(GENES))) * cell.batches
    rows = np.repeat(np.arange(count), rng.integers(1, 4, count) if cell.repeated else 1)
    ids = [f"S{number}_{row:03}" for row in range(len(rows))]
    expression = pd.DataFrame(x[rows] + rng.normal(0, 0.25, (len(rows), len(GENES))), ids, GENES)
    return Cohort(f"site{number}", role, expression, people.iloc[rows].set_axis(ids))


@contextmanager
def folds_held_fixed() -> Iterator[None]:
    """Every split, inner ones too, deals people out by the number in their name, and all folds share their
    other random draws. So neither the order of a table nor the coding of the outcome moves anyone."""
    labels_of = Labels.of

    def numbered(design: pd.DataFrame, *args: Any, **kwargs: Any) -> Labels:
        numbers = design["subject"].str.extract(r"(\d{3})\D*$")[0]
        return replace(labels_of(design, *args, **kwargs), subjects=pd.factorize(numbers, sort=True)[0])

    def dealt(labels: Labels, folds: int, draws: int, rng: np.random.Generator, *_: Any) -> np.ndarray:
        people, person = np.unique(labels.subjects, return_inverse=True)
        blocks = np.arange(len(people)) // folds
        place = np.argsort(blocks + rng.random((draws, len(people))), axis=1)
        return (place % min(folds, len(people)))[:, person]

    def one_shuffle(subjects: np.ndarray, rng: np.random.Generator, draws: int) -> np.ndarray:
        """A gene's decoy takes one of these by its place in the table."""
        return resampling.swap_people(subjects, rng).repeat(draws, axis=0)

    with (
        patch.object(stability, "swap_people", one_shuffle),
        patch.object(Labels, "of", numbered),
        patch.object(resampling, "draw_many_folds", dealt),
        patch.object(stability, "draw_many_folds", dealt),
        patch.object(blanket, "draw_many_folds", dealt),
        patch.object(model, "stream", lambda seed, *_: stream(seed)),
        patch.object(Fold, "stream", lambda fold, *purpose: stream(fold.seed, *purpose)),
    ):
        yield
