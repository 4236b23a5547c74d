"""An outcome as it is observed: its keys in the study file, and how its columns are read and described."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, Self

from pydantic import Field, model_validator

from bloodsig.errors import examples
from bloodsig.section import Names, StudySection

if TYPE_CHECKING:
    import pandas as pd

Direction = Literal["better", "worse"]
CENSORED, EVENT = ["0", "false"], ["1", "true"]  # in an event column, unless the study gives labels


class Columns(Protocol):
    """A cohort's sample table. Each method leaves out the samples that it finds no value for, and says why.

    The result has a row for each sample that was kept until then.
    """

    def numbers(self, name: str) -> pd.Series: ...

    def times(self, names: list[str]) -> pd.Series:
        """From the column that each sample fills. Blanks that fall mostly on one class are refused."""

    def measurement(self, name: str, keep_fallback: bool) -> pd.DataFrame:
        """`outcome`; and, with `keep_fallback`, ADNI's shorter follow-up where the full one is missing."""

    def ranks(self, name: str, classes: list[list[str]], each_needed: bool) -> pd.DataFrame:
        """`outcome`, the position of each sample's class; and `label`, as the study spells it."""

    def events(self, name: str) -> pd.Series:
        """1 for an event and 0 for none."""

    def labelled_events(self, name: str, censored: list[str], event: list[str]) -> pd.Series:
        """The same from labels. Any other label is refused."""


class Group(NamedTuple):
    """Samples among which a cohort must have several people."""

    name: str  # as in "Too few events"
    rows: pd.Series
    each: str  # as in "needs at least 4 in each class"


class Observed(StudySection):
    """signature.json holds each of these keys for every kind. A kind can add fields of its own.

    `design` is what `read` gave, for the samples that were kept. `role` is the cohort's.
    """

    asked_by: ClassVar[tuple[str, ...]] = ()  # any of these keys in a study asks for this kind
    also_takes: ClassVar[tuple[str, ...]] = ()
    column_key: ClassVar[str] = "column"  # `column` repeats this key
    higher_means: ClassVar[Direction | None] = None  # unless the study says

    column: str = Field("", description="The sample table's column that holds the outcome.")
    case: Names = Field(
        default_factory=list,
        description="The labels of the cases. With `time`, the labels that mean an event.",
    )
    control: Names = Field(
        default_factory=list,
        description="The labels of the controls. With `time`, the labels that mean censored.",
    )
    order: Names = Field(
        default_factory=list, description="The labels of ordered stages, from least to most severe."
    )
    higher_is: Direction | None = Field(
        None,
        description="What a high value means for the person. Replication and biomarkers need it. It is "
        "`worse` for labels and events, and is known for ADNI's scores.",
    )
    time: str | list[str] | None = Field(
        None,
        description="The column of times from the blood draw to the event or the last contact. Or a list "
        "of columns, such as the time to the event and the time to the last contact, if each person has "
        "a value in one of them.",
    )
    event: str | None = Field(
        None,
        description="The column that holds 1 or true for an event, and 0 or false for censored. For other "
        "codes, add `case` and `control`.",
    )
    horizon: Annotated[float, Field(gt=0)] | None = Field(
        None,
        description="A prediction is the risk of the event by this time, in the unit of `time`. It must "
        "lie between the first event and the end of follow-up. By default it is the median of "
        "`time`.",
    )

    # The study's keys

    @model_validator(mode="before")
    @classmethod
    def _with_column(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get(cls.column_key) and not data.get("column"):
            return data | {"column": _one_name(data[cls.column_key])}
        return data

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        self.check_keys()
        if not self.column:
            raise ValueError("give the outcome's `column`, or `time` and `event`")
        if self.column != _one_name(getattr(self, self.column_key)):
            raise ValueError(f"`{self.column_key}` takes the place of `column`")
        given = [key for key, value in self if value and key not in ("column", "higher_is")]
        if foreign := [key for key in given if key not in self.asked_by + self.also_takes]:
            first = next(key for key in given if key in self.asked_by)
            raise ValueError(f"give `{first}` or `{foreign[0]}`, not both")
        labels = [label.strip().casefold() for label in self.case + self.control + self.order]
        if len(set(labels)) < len(labels):
            raise ValueError("an outcome label is listed twice")
        return self

    def check_keys(self) -> None:
        """Raise a ValueError if this kind's own keys are incomplete."""

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()

    @property
    def form(self) -> str:
        """What cohorts must have in common for one signature to be scored in them all."""
        return self.kind

    @property
    def direction(self) -> Direction | None:
        """What a higher prediction means for the person; None where the study does not say."""
        return self.higher_is or self.higher_means

    @property
    def columns(self) -> list[str]:
        """Those of the sample table that it is read from."""
        return [self.column]

    @property
    def class_labels(self) -> list[list[str]]:
        """Each class's labels in `column`, from the lowest class. A column of numbers has none."""
        return []

    @property
    def number_columns(self) -> list[str]:
        """Those that the outcome's number is read from, if it is one."""
        return [] if self.class_labels else [self.column]

    @property
    def counted_by(self) -> tuple[str, dict[str, list[str]]]:
        """The column that samples are counted by, and each class's name and labels there."""
        return self.column, dict(zip(self.class_names(" / "), self.class_labels, strict=True))

    def class_names(self, between: str = " or ") -> list[str]:
        return [between.join(labels) for labels in self.class_labels]

    # Reading

    def read(self, table: Columns, role: str) -> pd.DataFrame:
        """The column `outcome`, and any others that this kind needs."""
        return table.numbers(self.column).to_frame("outcome")

    def groups(self, design: pd.DataFrame, role: str) -> list[Group]:
        return []

    def _class_group(self, design: pd.DataFrame, rank: int, each: str) -> Group:
        name = f"samples with {self.column} {examples(self.class_labels[rank])}"
        return Group(name, design["outcome"] == rank, each)

    def settled(self, design: pd.DataFrame, role: str) -> Self:
        """With any setting that depends on the data filled in, or checked against them."""
        return self

    def shared_with(self, others: list[Self]) -> Self:
        """The one outcome of several discovery cohorts."""
        return self

    def runs_against(self, other: Self) -> bool:
        """Whether the two put some labels in opposite orders."""
        ours, theirs = (
            {
                label.strip().casefold(): rank
                for rank, labels in enumerate(each.class_labels)
                for label in labels
            }
            for each in (self, other)
        )
        shared = [label for label in ours if label in theirs]
        return any(ours[a] < ours[b] and theirs[a] > theirs[b] for a in shared for b in shared)

    def warning_for(self, cohort: str, stated: Self) -> str:
        """If a signature for this outcome is scored in a cohort whose `stated` outcome may differ."""
        if not self.runs_against(stated):
            return ""
        orders = (" < ".join(each.class_names()) for each in (stated, self))
        return (
            "Cohort {!r} has its labels as {}, and the signature as {}. Unless they mean something else "
            "there, its scores are wrong."
        ).format(cohort, *orders)

    # Describing

    def variables(self, design: pd.DataFrame) -> dict[str, pd.Series]:
        """The first rows of the baseline table. One that is categorical also groups the samples."""
        if not (names := self.class_names(" / ")):
            return {self.column: design["outcome"]}
        return {self.column: as_categories(design["outcome"], names)}

    def summary(self, design: pd.DataFrame) -> str:
        """For `bloodsig check`."""
        values = design["outcome"]
        return f"from {values.min():g} to {values.max():g}, mean {values.mean():.3g}, SD {values.std():.3g}"

    def people_by_class(self, design: pd.DataFrame) -> list[int]:
        """A person counts once in each class that they were in."""
        ranks = range(len(self.class_labels))
        return [design.loc[design["outcome"] == rank, "subject"].nunique() for rank in ranks]

    def overview(self, design: pd.DataFrame) -> dict[str, float]:
        """This kind's cells of the `cohorts` table."""
        return {}

    @property
    def settings(self) -> dict[str, str]:
        """Those that `bloodsig check` shows with discovery's."""
        return {}


def _one_name(columns: Any) -> Any:
    return " or ".join(map(str, columns)) if isinstance(columns, list | tuple) else columns


def as_categories(codes: pd.Series, names: list[str]) -> pd.Series:
    return codes.map(dict(enumerate(names))).astype("category").cat.set_categories(names)
