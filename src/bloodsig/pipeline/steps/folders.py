"""A step's output folder. Everything under tables/ is a result, and reaches the user."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

import pandas as pd


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame], cohort: str | None = None) -> None:
    """`cohort` becomes the first column of each table that does not name its cohorts itself."""
    (folder / "tables").mkdir(exist_ok=True)
    for name, table in tables.items():
        if cohort is not None and "cohort" not in table:
            table = table.assign(cohort=cohort)[["cohort", *table.columns]]
        table.to_parquet(folder / "tables" / f"{name}.parquet", index=False)


def read_table(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_parquet(folder / "tables" / f"{name}.parquet")


def gather_tables(folders: Iterable[Path]) -> dict[str, pd.DataFrame]:
    """The tables of several steps, with those of one name stacked in the order of `folders`."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for folder in folders:
        for path in sorted(folder.glob("tables/*.parquet")):
            parts.setdefault(path.stem, []).append(pd.read_parquet(path))
    return {
        name: pd.concat([part for part in found if len(part)] or found[:1], ignore_index=True)
        for name, found in sorted(parts.items())
    }


def notes(
    step: str, cohort: str, level: Literal["info", "warning", "not_run"], messages: Iterable[str]
) -> pd.DataFrame:
    """Rows for the `notes` table, which carries what the report must say in words."""
    rows = [(step, cohort, level, message) for message in messages]
    return pd.DataFrame(rows, columns=["step", "cohort", "level", "message"], dtype=str)
