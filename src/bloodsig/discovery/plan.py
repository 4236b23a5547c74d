"""All that is settled before any model is fitted: the samples, the features, the folds and the work units."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from bloodsig.cohorts.cohort import Cohort
from bloodsig.discovery import cost
from bloodsig.discovery.comparable import comparable, gap_warning
from bloodsig.discovery.data import DiscoveryData
from bloodsig.discovery.simulated_outcomes import half_of
from bloodsig.discovery.splits import MIN_PERMUTABLE, NOT_PERMUTABLE, Splits, permutable_share
from bloodsig.discovery.units import Unit, list_units
from bloodsig.study import Discovery
from bloodsig.table_codes import CELLS, COVARIATES


class Choices(BaseModel):
    """With the samples, these decide the plan."""

    settings: Discovery
    seed: int
    given: list[str] | None = None
    candidates: list[str] | None = None
    barred: list[str] = []  # from an assay: by `exclude`, as a pseudogene or control, or for not being shared
    warnings: list[str] = []
    genes: str = ""  # how several cohorts' genes overlap, in words
    left_out: str = ""  # how many features are no candidates, and why


@dataclass(frozen=True)
class Plan:
    data: DiscoveryData
    choices: Choices

    @classmethod
    def of(cls, cohort: Cohort, choices: Choices) -> Self:
        features = choices.given, choices.candidates, choices.barred
        return cls(DiscoveryData.of(cohort, choices.settings, choices.seed, *features), choices)

    @cached_property
    def splits(self) -> Splits:
        return Splits.of(self.data)

    @cached_property
    def units(self) -> list[Unit]:
        return list_units(self.splits, self.half)

    @cached_property
    def half(self) -> Splits | None:
        """For `power`."""
        return half_of(self.data) if self.choices.settings.power else None

    @property
    def unit_seconds(self) -> list[float]:
        return [cost.unit_seconds(self.splits, unit) for unit in self.units]

    @property
    def unit_groups(self) -> list[int]:
        return cost.unit_groups(self.splits, self.units)

    @property
    def other_seconds(self) -> float:
        return cost.other_seconds(self.data)

    @property
    def warnings(self) -> list[str]:
        """What the results will not be able to say, as far as the design shows it."""
        data, warnings = self.data, list(self.choices.warnings)
        if data.settings.permutations and permutable_share(data) < MIN_PERMUTABLE:
            warnings.append(f"The permutation test will say nothing. {NOT_PERMUTABLE}")
        for name in (COVARIATES, CELLS):
            warnings += gap_warning(comparable(data, name), name)
        return warnings

    def describe(self) -> list[tuple[str, str]]:
        settings, splits, outcome = self.data.settings, self.splits, self.data.cohort.info.outcome
        lines = {
            "genes": self.choices.genes,
            "candidates": f"{len(self.choices.candidates):,} features" if self.choices.candidates else "",
            "left out": self.choices.left_out,
            "selectors": ", ".join(settings.selectors),
            "panel": ", ".join(settings.panel or ()),
            "adjust for": ", ".join(settings.adjust_for),
            **outcome.settings,
            "folds": splits.description,
            "permutations": f"{settings.permutations:,}",
        }
        return [line for line in lines.items() if line[1]]

    def save(self, folder: Path) -> None:
        self.data.cohort.save(folder)
        (folder / "plan.json").write_text(self.choices.model_dump_json(), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.of(Cohort.load(folder), Choices.model_validate_json((folder / "plan.json").read_bytes()))
