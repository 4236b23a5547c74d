"""The study file's `outcome`."""

from typing import Annotated, Any, Literal, Self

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
    """A number; two sets of labels; labels from least to most severe; or the time to an event.

    For the time to an event, `column` repeats `time`. `case` and `control`, if given, are the labels in the
    `event` column for those who had the event and those who were censored.
    """

    column: str = ""
    case: Names = Field(default_factory=list)
    control: Names = Field(default_factory=list)
    order: Names = Field(default_factory=list)
    higher_is: Direction | None = None
    time: str | None = None
    event: str | None = None
    horizon: Annotated[float, Field(gt=0)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _time_is_the_column(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("time") and not data.get("column"):
            return data | {"column": data["time"]}
        return data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.time or self.event or self.horizon:
            self._check_survival()
        if not self.column:
            raise ValueError("give the outcome's `column`, or `time` and `event`")
        if bool(self.case) != bool(self.control):
            raise ValueError(
                f"a {'survival' if self.time else 'binary'} outcome needs both `case` and `control`"
            )
        if self.case and self.order:
            raise ValueError("give `case` and `control`, or `order`, not both")
        if len(self.order) == 1:
            raise ValueError("`order` needs at least two labels")
        labels = [label.strip().casefold() for label in self.case + self.control + self.order]
        if len(set(labels)) < len(labels):
            raise ValueError("an outcome label is listed twice")
        return self

    def _check_survival(self) -> None:
        if not (self.time and self.event):
            raise ValueError("the time to an event needs both `time` and `event`")
        if self.column != self.time or self.order:
            raise ValueError("`time` and `event` take the place of `column` and `order`")
        if self.time.strip().casefold() == self.event.strip().casefold():
            raise ValueError("`time` and `event` must be different columns")
        if self.higher_is == "better":
            raise ValueError("with `time` and `event`, a prediction is the event's risk: remove `higher_is`")

    @property
    def kind(self) -> Literal["continuous", "binary", "ordered", "survival"]:
        if self.time:
            return "survival"
        return "binary" if self.case else "ordered" if self.order else "continuous"

    @property
    def classes(self) -> list[list[str]]:
        """Each class's labels in `column`, from the lowest class. A number or a time has none."""
        return [self.control, self.case] if self.kind == "binary" else [[label] for label in self.order]

    def class_names(self, between: str) -> list[str]:
        return [between.join(labels) for labels in self.classes]

    @property
    def direction(self) -> Direction | None:
        """What a higher prediction means for the person; None where the study does not say."""
        if self.kind != "continuous":
            return self.higher_is or "worse"
        return self.higher_is or _ADNI_DIRECTIONS.get(self.column.casefold())
