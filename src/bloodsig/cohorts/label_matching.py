"""Labels and ids are matched whole, without regard to letter case or spacing."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from bloodsig.cohorts.numbers import is_missing_cell, looks_numeric

SEVERAL_PEOPLE = 3
OTHER = "(other)"  # stands for the labels that fewer people have

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")  # as pandas writes a column of 0 and 1 that has gaps


def label_key(label: str) -> str:
    """The label without regard to letter case or spacing."""
    key = " ".join(unicodedata.normalize("NFKC", label).split()).casefold()
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(key)) else key


def has_label(column: pd.Series, labels: Iterable[str]) -> pd.Series:
    keys, cells = set(map(label_key, labels)), column.tolist()
    matching = {cell for cell in set(cells) if label_key(cell) in keys}
    return pd.Series(np.array([cell in matching for cell in cells], bool), column.index, name=column.name)


def differ_in_punctuation(a: str, b: str) -> bool:
    """As "AD." and "AD" do. "ER+" and "ER-" are different labels, and so are -1 and 1."""
    bare_a, bare_b = (
        [mark for mark in label_key(label) if unicodedata.category(mark)[0] not in "PZC"] for label in (a, b)
    )
    return bare_a == bare_b and not (looks_numeric(a) and looks_numeric(b))


def shared_labels(column: pd.Series, people: pd.Series) -> pd.Series:
    """Whether several people have each cell's text. Any other text could name someone, and is never shown."""
    return people.groupby(column).transform("nunique") >= SEVERAL_PEOPLE


def without_rare_labels(column: pd.Series, people: pd.Series) -> pd.Series:
    return column.where(shared_labels(column, people) | (column == ""), OTHER)


def one_spelling(column: pd.Series) -> pd.Series:
    """Each label as it is first spelled in the column, and "" where it is missing."""
    first: dict[str, str] = {}
    cells = column.tolist()
    spelling = {cell: first.setdefault(label_key(cell), cell) for cell in dict.fromkeys(cells)}
    spelling |= dict.fromkeys(filter(is_missing_cell, spelling), "")
    return pd.Series([spelling[cell] for cell in cells], column.index, column.dtype, column.name)


def count_labels(column: pd.Series, limit: int = 10) -> str:
    """Such as "'AD' 145, 'CTL' 104"."""
    counts = column.value_counts()
    more = f" and {len(counts) - limit:,} more" if len(counts) > limit else ""
    return ", ".join(f"{label!r} {count:,}" for label, count in counts.head(limit).items()) + more
