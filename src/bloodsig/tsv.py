"""Tables written for people to open."""

import csv
import io
from pathlib import Path

import pandas as pd

from bloodsig.folders import write_whole

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    write_whole(path, as_tsv(table))


def as_tsv(table: pd.DataFrame) -> bytes:
    """The columns, not the index. Text that a spreadsheet would run gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")  # twice as fast as `to_csv`
    writer.writerow(map(_cell, table.columns))
    writer.writerows(map(_cell, row) for row in table.to_numpy(object).tolist())
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.12g}" if value == value else ""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
    return "" if value is pd.NA else value
