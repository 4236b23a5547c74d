"""What an analysis gives: tables, notes and signatures."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd

from bloodsig.parquet import read_parquet
from bloodsig.results.tables import declared
from bloodsig.signature.signature import Signature

Level = Literal["info", "warning", "not_run"]
LEAD = "signature.json"
_FIRST = ["cohort", "model", "estimate"]
_NO_NOTES = pd.DataFrame(columns=["step", "cohort", "level", "message", "model"], dtype=str)


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows with these values. A list or tuple allows several."""
    kept = np.full(len(table), not table.empty)
    for column, wanted in values.items():
        if kept.any():
            kept &= (
                table[column].isin(wanted if isinstance(wanted, list | tuple) else [wanted]).to_numpy(bool)
            )
    return table[kept] if values else table


class ResultTables:
    """`step` and `cohort` label the notes, and `cohort` every table that does not name its cohorts itself."""

    def __init__(self, step: str = "", cohort: str = "") -> None:
        self.step, self.cohort = step, cohort
        self.signatures: dict[str, Signature] = {}  # by path within the results
        # A file among them is read on first use.
        self._parts: dict[str, list[pd.DataFrame | Path]] = {"notes": [_NO_NOTES]}

    def about(self, step: str, cohort: str | None = None) -> Self:
        """A view that adds to these same results, under another label."""
        view = type(self)(step, self.cohort if cohort is None else cohort)
        view._parts, view.signatures = self._parts, self.signatures
        return view

    def add(self, tables: Mapping[str, pd.DataFrame]) -> None:
        for name, table in tables.items():
            if self.cohort and "cohort" not in table:
                table = table.copy(deep=False)
                table.insert(0, "cohort", self.cohort)
            self._parts.setdefault(declared(name).name, []).append(table)

    def add_rows(self, tables: Mapping[str, pd.DataFrame], **labels: object) -> None:
        """Add those that have rows, with `labels` as columns."""
        for name, table in tables.items():
            if len(table):
                labelled = table.assign(**labels)
                order = dict.fromkeys([*(column for column in _FIRST if column in labelled), *labelled])
                self.add({name: labelled[list(order)]})

    def replace(self, name: str, table: pd.DataFrame) -> None:
        self._parts[name] = [table]

    def say(self, level: Level, *messages: str, model: str = "") -> None:
        """Add rows to `notes`. The reader sees each message as it is, after its model's label."""
        rows = [(self.step, self.cohort, level, message, model) for message in messages]
        if rows:
            self.add({"notes": pd.DataFrame(rows, columns=_NO_NOTES.columns, dtype=str)})

    def __getitem__(self, name: str) -> pd.DataFrame:
        parts = [read_parquet(part) if isinstance(part, Path) else part for part in self._parts[name]]
        self._parts[name][:] = parts
        return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)

    def __contains__(self, name: str) -> bool:
        return declared(name).name in self._parts

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: self[name] for name in sorted(self._parts)}

    @property
    def published(self) -> dict[str, pd.DataFrame]:
        return {name: table for name, table in self.tables.items() if declared(name).is_published}

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        joined = cls()
        for part in parts:
            joined.add(part.tables)
            joined.signatures |= part.signatures
        return joined

    def save(self, folder: str | Path) -> None:
        (tables := Path(folder, "tables")).mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            table.to_parquet(tables / f"{name}.parquet", index=False)
        for name, signature in self.signatures.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            signature.save(Path(folder, name))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        loaded, folder = cls(), Path(folder)
        loaded._parts |= {declared(path.stem).name: [path] for path in folder.glob("tables/*.parquet")}
        for path in sorted([*folder.glob(LEAD), *folder.glob("signatures/**/*.json")]):
            loaded.signatures[path.relative_to(folder).as_posix()] = Signature.load(path)
        return loaded
