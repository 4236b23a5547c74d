"""The study file's `outcome`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from bloodsig.study.section import Names, Section

Direction = Literal["better", "worse"]

# The outcomes that the ADNI reader computes, whose direction is a matter of definition.
_ADNI_DIRECTIONS: dict[str, Direction] = {
    "mmse_change": "better",
    "cdrsb_change": "worse",
    "adas13_change": "worse",
}


class OutcomeSpec(Section):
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
