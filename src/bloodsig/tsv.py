"""Tables written for people to open."""

from pathlib import Path

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write the columns, not the index. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        safe[column] = table[column].astype(object).map(_as_text)
    safe.rename(columns=_as_text).to_csv(
        path, sep="\t", index=False, float_format="%.12g", lineterminator="\n"
    )


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
