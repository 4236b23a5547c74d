"""The clinical tables together: dated scores and diagnoses, and the time to a worse diagnosis that lasts."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from bloodsig.ingest.adni.pairing import NO_DATE, Calendar, diagnosis_at_draw, months_between
from bloodsig.ingest.adni.table import CDR_BOXES, AdniTable

# Score -> its highest value, and its column in each of its own tables.
SCORES = {
    "MMSE": (30, {"MMSE": "MMSCORE"}),
    "CDRSB": (18, {"CDR": "CDRSB"}),
    "ADAS13": (85, {"ADAS": "TOTAL13", "ADASSCORES": "TOTALMOD"}),
}

_CN, _MCI, _AD = "cn|nl|normal", "[el]?mci", "ad|dementia"
_CURRENT = {f"1|{_CN}": "CN", f"2|{_MCI}": "MCI", f"3|{_AD}": "AD"}
_CHANGED = {  # in words, "Stable: NL" or "Conversion: MCI to Dementia": the last is the present diagnosis
    f"[179]|(?:.*[ :])?(?:{_CN})": "CN",
    f"[248]|(?:.*[ :])?(?:{_MCI})": "MCI",
    f"[356]|(?:.*[ :])?(?:{_AD})": "AD",
}

_SEVERITY = {"CN": 0, "MCI": 1, "AD": 2}


class Clinical:
    def __init__(self, tables: Mapping[str, AdniTable]) -> None:
        self.tables = tables
        self.calendar = Calendar(tables)
        self.notes: list[str] = []

    def scores(self, name: str) -> pd.DataFrame | None:
        """The dated scores; None if no table has them."""
        top, source_kind = SCORES[name]
        columns = {kind: source_kind[kind] for kind in source_kind if kind in self.tables}
        if not columns and "ADNIMERGE" in self.tables and self.tables["ADNIMERGE"].has(name):
            columns = {"ADNIMERGE": name}
        sources = []
        for kind, column in columns.items():
            table = self.tables[kind]
            values = table.numbers(column)
            if kind == "CDR":
                boxes = pd.concat(map(table.numbers, CDR_BOXES), axis=1)
                values = values.fillna(boxes.where(boxes >= 0).sum(axis=1, skipna=False))
            if kind == "ADAS":
                values = values.fillna(table.numbers(source_kind["ADASSCORES"]))
            impossible = (values < 0) | (values > top)
            self._left_out(table.name, name, impossible, f"outside 0 to {top}")
            sources.append(self.dated(table, values.mask(impossible), name))
        return self._without_conflicts(pd.concat(sources), name) if sources else None

    @cached_property
    def diagnoses(self) -> pd.DataFrame | None:
        """The dated diagnoses, as CN, MCI or AD; None if no table has them."""
        if table := self.tables.get("DXSUM"):
            values = table.labels("DIAGNOSIS", _CURRENT)
            for column, meanings in (("DXCURREN", _CURRENT), ("DXCHANGE", _CHANGED)):
                values = values.where(values.notna(), table.labels(column, meanings))
        elif table := self.tables.get("ADNIMERGE"):
            values = table.labels("DX", _CHANGED)
        else:
            return None
        return self._without_conflicts(self.dated(table, values, "diagnosis"), "diagnosis")

    def dated(self, table: AdniTable, values: pd.Series, name: str) -> pd.DataFrame:
        """The table's rows that have a value, a person and a date, their own or their visit's."""
        self._left_out(table.name, name, values.notna() & table.rid.isna(), "with no RID")
        records = self.calendar.fill_in(table.visits.assign(value=values).dropna(subset=["rid", "value"]))
        advice = "" if "REGISTRY" in self.tables else " (add REGISTRY, which dates the visits)"
        self._left_out(table.name, name, records["date"].isna(), f"with no date{advice}")
        return records.dropna(subset="date")[["rid", "translated", "date", "value"]]

    def _without_conflicts(self, records: pd.DataFrame, name: str) -> pd.DataFrame:
        conflict = records.groupby(["rid", "date"])["value"].transform("nunique").to_numpy() > 1
        self._left_out(
            "ADNI", name, pd.Series(conflict), "that contradict another of the same person and day"
        )
        return records[~conflict]

    def _left_out(self, source: str, name: str, rows: pd.Series, why: str) -> None:
        if rows.any():
            self.notes.append(f"{source}: left out {rows.sum():,} {name} value(s) {why}.")


def conversion(draws: pd.DataFrame, diagnoses: pd.DataFrame | None) -> pd.DataFrame:
    """`conversion_months`, `converted` (1 or 0), and why both are missing for those who are not followed."""
    if diagnoses is None:
        reason = "the download has no table of diagnoses (DXSUM, in ADNIMERGE2)"
        blank = {"conversion_months": np.nan, "converted": np.nan, "conversion_months_reason": reason}
        return pd.DataFrame(blank, draws.index)
    start = diagnosis_at_draw(draws, diagnoses)
    visits = _later_visits(draws, start[start["value"].isin(["CN", "MCI"])], diagnoses)
    last_seen = visits.groupby("draw")["date"].max().reindex(draws.index)
    # A worse diagnosis counts only if every visit after it is worse too.
    lasting = visits["worse"][::-1].groupby(visits["draw"]).cummin()[::-1]
    converted_on = visits[lasting].groupby("draw")["date"].min().reindex(draws.index)
    reasons = {
        NO_DATE: draws["date"].isna(),
        "no diagnosis at the draw": start["value"].isna(),
        "dementia at the draw, so not at risk": start["value"] == "AD",
        "no diagnosis after the draw": last_seen.isna(),
    }
    return pd.DataFrame(
        {
            "conversion_months": months_between(draws["date"], converted_on.fillna(last_seen)).round(2),
            "converted": converted_on.notna().astype(float).where(last_seen.notna()),
            "conversion_months_reason": np.select(list(reasons.values()), list(reasons), ""),
        }
    )


def _later_visits(draws: pd.DataFrame, start: pd.DataFrame, diagnoses: pd.DataFrame) -> pd.DataFrame:
    """In date order, the diagnoses after both the draw and its own diagnosis, and whether each is `worse`."""
    at_risk = draws.loc[start.index]
    people = pd.DataFrame(
        {"rid": at_risk["rid"], "first": start["value"], "since": start["date"].clip(lower=at_risk["date"])}
    )
    visits = people.reset_index(names="draw").merge(diagnoses, on="rid")
    visits = visits[visits["date"] > visits["since"]].sort_values("date")
    return visits.assign(worse=visits["value"].map(_SEVERITY) > visits["first"].map(_SEVERITY))
