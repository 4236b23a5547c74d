"""What a section is made of. All text is plain: the template escapes it, and sets `backticks` as code."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from bloodsig.report.numbers import BLANK

MAX_ROWS = 150
_NARROW, _WIDE = 45, 118  # characters across; a wide table sets each interval under its value
_NUMERIC = re.compile(r"(?:[-+<\N{MINUS SIGN}\N{EN DASH}\d\s.,%()±e]|to|of)*")


@dataclass
class Text:
    text: str
    style: str = ""  # "lead" for a finding, "caution" for a caveat, "caption" for small print


@dataclass
class Heading:
    text: str


@dataclass
class Notes:
    rows: pd.DataFrame  # of the `notes` table
    name_cohorts: bool = False


@dataclass
class NotRun:
    """Why a step did not run, where the study never asked for it and so no note says."""

    reason: str


@dataclass
class Table:
    caption: str
    columns: Mapping[str, Iterable[object]]
    sources: Sequence[str] = ()  # names in tables/
    muted: Iterable[bool] = ()  # rows that are no primary evidence

    def __post_init__(self) -> None:
        cells = {
            name: ["" if pd.isna(cell) else str(cell) for cell in column]
            for name, column in self.columns.items()
        }
        filled = {name: column for name, column in cells.items() if set(column) - {"", BLANK}}
        rows = list(zip(*filled.values(), strict=True))
        self.header, self.rows, self.more = list(filled), rows[:MAX_ROWS], max(0, len(rows) - MAX_ROWS)
        self.muted = list(self.muted)
        self.numeric = [
            at > 0 and all(map(_NUMERIC.fullmatch, column)) for at, column in enumerate(filled.values())
        ]
        width = sum(min(max(map(len, column)), 30) + 3 for column in filled.values())
        self.shape = "wide" if width > _WIDE else "narrow" if width < _NARROW else ""


@dataclass
class Chart:
    name: str  # of its file in figures/
    figure: Figure
    title: str
    caption: str
    sources: Sequence[str]


@dataclass
class Fold:
    """Secondary detail, closed until the reader opens it or prints the page."""

    title: str
    blocks: list["Block"]


@dataclass
class Verdict:
    answer: str
    text: str


@dataclass
class Headline:
    """The headline numbers: each with its label above and its interval or caveat below."""

    items: list[tuple[str, str, str]]


@dataclass
class Genes:
    items: list[tuple[str, str]]  # each gene's name, and a word on it


@dataclass
class Answers:
    items: list[tuple[str, str, str, str]]  # question, answer, detail, and the section that shows why


@dataclass
class References:
    items: list[str]


@dataclass
class Listing:
    text: str


Block = (
    Text
    | Heading
    | Notes
    | NotRun
    | Table
    | Chart
    | Fold
    | Verdict
    | Headline
    | Genes
    | Answers
    | References
    | Listing
)


@dataclass
class Section:
    anchor: str
    title: str
    blocks: list[Block] = field(default_factory=list)

    @property
    def ran(self) -> bool:
        return not all(isinstance(block, NotRun | Notes) for block in self.blocks)


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Fold):
            yield from walk(block.blocks)
