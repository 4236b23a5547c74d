"""The study file's outcome and cohorts."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from bloodsig.study.section import Names, Section
from bloodsig.study.sources import Source, sources

Scale = Literal["log2", "linear", "counts"]
Direction = Literal["better", "worse"]

# The outcomes that the ADNI reader computes, whose direction is a matter of definition.
_ADNI_DIRECTIONS: dict[str, Direction] = {
    "mmse_change": "better",
    "cdrsb_change": "worse",
    "adas13_change": "worse",
}


class Outcome(Section):
    """A number; two sets of labels; or, for replication, labels from least to most severe."""

    column: str
    case: Names = Field(default_factory=list)
    control: Names = Field(default_factory=list)
    order: Names = Field(default_factory=list)
    higher_is: Direction | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.case) != bool(self.control):
            raise ValueError("a binary outcome needs both `case` and `control`")
        if self.case and self.order:
            raise ValueError("give `case` and `control`, or `order`, not both")
        if len(self.order) == 1:
            raise ValueError("`order` needs at least two labels")
        labels = [label.strip().casefold() for label in self.case + self.control + self.order]
        if len(set(labels)) < len(labels):
            raise ValueError("an outcome label is listed twice")
        return self

    @property
    def kind(self) -> Literal["continuous", "binary", "ordered"]:
        return "binary" if self.case else "ordered" if self.order else "continuous"

    @property
    def direction(self) -> Direction | None:
        """What a higher outcome means for the person; None where the study does not say."""
        if self.kind != "continuous":
            return self.higher_is or "worse"
        return self.higher_is or _ADNI_DIRECTIONS.get(self.column.casefold())


class Adni(Section):
    """A folder or zip of ADNI downloads, and the follow-up at which a score's change is taken."""

    path: str
    horizon: Annotated[int, Field(ge=6, le=120)] = 12


class Biomarker(Section):
    """A numeric column, and the way it moves as disease gets worse."""

    column: str
    worse: Literal["higher", "lower"]
    cutoff: float | None = None


class CohortSpec(Section):
    name: Annotated[str, Field(min_length=1)]
    role: Literal["discovery", "validation", "replication", "benchmark"] = "discovery"
    expression: str | None = None
    samples: str | None = None
    geo: str | None = None
    adni: Adni | str | None = None
    annotation: str | None = None
    scale: Scale | None = None
    outcome: Outcome | None = None
    subject: str | None = None
    strata: str | None = None
    batch: str | None = None
    covariates: Names = Field(default_factory=list)
    cell_counts: Names = Field(default_factory=list)
    biomarkers: list[Biomarker] = Field(default_factory=list)
    where: dict[str, Names] = Field(default_factory=dict)
    where_not: dict[str, Names] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.expression, self.geo, self.adni)) != 1:
            raise ValueError("give exactly one of `expression`, `geo` and `adni`")
        if self.expression and not self.samples:
            raise ValueError("`expression` needs `samples`, the table that holds the outcome")
        return self

    @property
    def adni_options(self) -> Adni | None:
        return Adni(path=self.adni) if isinstance(self.adni, str) else self.adni


class CohortJob(Section):
    """All that preparing one cohort depends on. The cohort's outcome is the study's, or its own."""

    cohort: CohortSpec
    outcome: Outcome
    hgnc: str | None = None
    simulated: bool = False

    def sources(self) -> list[Source]:
        spec, adni = self.cohort, self.cohort.adni_options
        return sources(
            (spec.expression, "file"),
            (spec.samples, "file"),
            (spec.geo, "series"),
            (adni.path if adni else None, "file"),
            (spec.annotation, "platform"),
            (self.hgnc, "hgnc"),
        )
