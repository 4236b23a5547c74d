"""Labels are matched whole, without regard to letter case or outer spaces."""

from collections.abc import Iterable

import pandas as pd

from bloodsig.cohorts.labels import label_key
from bloodsig.ingest.tables.numbers import is_missing


def has_label(column: pd.Series, labels: Iterable[str]) -> pd.Series:
    return column.map(label_key).isin([label_key(label) for label in labels])


def one_spelling(column: pd.Series) -> pd.Series:
    """Each label as it is first spelled in the column, and "" where it is missing."""
    first: dict[str, str] = {}
    spelled = [first.setdefault(label_key(label), label) for label in column.tolist()]
    return pd.Series(spelled, column.index, column.dtype, column.name).mask(is_missing(column), "")


def count_labels(column: pd.Series, limit: int = 10) -> str:
    """Such as "'AD' 145, 'CTL' 104"."""
    counts = column.value_counts()
    more = f" and {len(counts) - limit:,} more" if len(counts) > limit else ""
    return ", ".join(f"{label!r} {count:,}" for label, count in counts.head(limit).items()) + more
