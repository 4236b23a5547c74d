"""When each visit took place, and pairing each draw with what was recorded at it and after it.

`draws` and `records` have the columns `rid`, `date` and `translated`; records also have a `value`.
A result has the draws' index, and the chosen record's `value` and `date`, missing where there is none.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bloodsig.ingest.adni.table import AdniTable

DAYS_PER_MONTH = 365.25 / 12

_NOT_DONE = {"ADNIGO": "3", "ADNI2": "3", "ADNI3": "4", "ADNI4": "4"}  # REGISTRY's VISTYPE, by phase
_ONE_VISIT = pd.Timedelta(days=45)  # rows with the same codes but further apart are different visits

# All in months.
WINDOW = 3  # around a follow-up's target, and before a draw
AFTER_DRAW = 1  # a later score, from another visit, is no baseline: the decline may have begun
SCREENING = 6  # how long before a baseline draw its screening score may be
DIAGNOSIS_LASTS = 12  # where the draw's own visit has no diagnosis
FALLBACK = 6
FALLBACK_HORIZON = 12  # the fallback is doubled later, so it stands in for this horizon alone

ENTRY_VISITS = ["sc", "scmri", "bl"]
NO_DATE = "the draw's visit has no date in REGISTRY or any other table"


def months_between(start: pd.Series, end: pd.Series) -> pd.Series:
    return (end - start).dt.days / DAYS_PER_MONTH


class Calendar:
    """The visits that the tables know. REGISTRY is asked first, then the others in the order given."""

    def __init__(self, tables: Mapping[str, AdniTable]) -> None:
        known: list[pd.DataFrame] = []
        for kind, table in tables.items():
            visits = table.visits.assign(rank=-1 if kind == "REGISTRY" else len(known))
            if kind == "REGISTRY":
                visits["date"] = visits["date"].mask(_not_done(table))
            known.append(visits[visits["rid"].notna()])
        self._known = pd.concat(known) if known else None

    def fill_in(self, visits: pd.DataFrame) -> pd.DataFrame:
        """The visits, with each missing `translated` code and `date` filled in where the tables settle it."""
        filled, known = visits.copy(), self._known
        if known is None:
            return filled
        if (unknown := visits["translated"] == "").any():
            codes = _matches(visits[unknown], known[known["translated"] != ""], "code")
            agreed = codes.groupby("row")["translated"].agg(["first", "nunique"])
            agreed = agreed[agreed["nunique"] == 1]
            filled.loc[agreed.index, "translated"] = agreed["first"].to_numpy(str)
        for key in ("code", "translated"):
            if (undated := filled["date"].isna()).any():
                dates = _matches(filled[undated], known.dropna(subset="date"), key)
                span = dates.groupby("row")["date"].agg(["min", "max"])
                filled["date"] = filled["date"].fillna(span["min"][span["max"] - span["min"] <= _ONE_VISIT])
        return filled


def _matches(wanted: pd.DataFrame, known: pd.DataFrame, key: str) -> pd.DataFrame:
    """For each wanted `row`, the first table's rows with its person, code and (where both say) phase."""
    asked = wanted.loc[wanted[key] != "", ["rid", key, "phase"]].reset_index(names="row")
    pairs = asked.merge(known, on=["rid", key], suffixes=("_wanted", ""))
    phases = pairs[["phase", "phase_wanted"]]
    pairs = pairs[(phases["phase"] == phases["phase_wanted"]) | (phases == "").any(axis=1)]
    return pairs[pairs["rank"] == pairs.groupby("row")["rank"].transform("min")]


def _not_done(registry: AdniTable) -> pd.Series:
    """Such a visit can still carry a date: the day on which it was due, or was written off."""
    conducted, kind = (
        registry.text(column).str.lower().str.replace(r"[.,]0+$", "", regex=True)
        for column in ("RGCONDCT", "VISTYPE")
    )
    by_number = kind == registry.visits["phase"].map(_NOT_DONE)
    return conducted.isin(["0", "no"]) | by_number | kind.str.contains("not done|not conducted")


def at_draw(draws: pd.DataFrame, records: pd.DataFrame, before: int = WINDOW) -> pd.DataFrame:
    """The nearest record from that many months before the draw, or from its own visit or screening."""
    pairs = _pairs(draws, records)
    own_visit = (pairs["translated"] == pairs["visit"]) & (pairs["visit"] != "")
    screening = (pairs["translated"] == "sc") & pairs["visit"].isin(ENTRY_VISITS)
    usable = (
        _within(pairs, -before, AFTER_DRAW)
        | (own_visit & _within(pairs, -WINDOW, WINDOW))
        | (screening & _within(pairs, -SCREENING, AFTER_DRAW))
    )
    return _nearest(pairs[usable], 0, draws)


def diagnosis_at_draw(draws: pd.DataFrame, diagnoses: pd.DataFrame) -> pd.DataFrame:
    return at_draw(draws, diagnoses, DIAGNOSIS_LASTS)


def nearest(draws: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    """The nearest record, however far."""
    return _nearest(_pairs(draws, records), 0, draws)


def change(draws: pd.DataFrame, scores: pd.DataFrame, name: str, horizon: int) -> pd.DataFrame:
    """The score at each draw, its change, why a change is missing, and the fallback's change."""
    baseline = at_draw(draws, scores)
    pairs = _pairs(draws, scores)
    pairs = pairs[pairs["date"] > baseline["date"].reindex(pairs["draw"]).to_numpy()]
    later, halfway = (
        _nearest(pairs[_within(pairs, months - WINDOW, months + WINDOW)], months, draws)
        for months in (horizon, FALLBACK)
    )
    unpaired = later["date"].isna()
    halfway = halfway[unpaired & (horizon == FALLBACK_HORIZON)].reindex(draws.index)
    reasons = {
        NO_DATE: draws["date"].isna(),
        f"no {name} score at the draw": baseline["date"].isna(),
        f"no {name} score {horizon - WINDOW} to {horizon + WINDOW} months after the draw": unpaired,
    }
    return pd.DataFrame(
        {
            name: baseline["value"],
            f"{name}_change": later["value"] - baseline["value"],
            f"{name}_change_months": months_between(baseline["date"], later["date"]).round(1),
            f"{name}_change_reason": np.select(list(reasons.values()), list(reasons), ""),
            f"{name}_change_fallback": halfway["value"] - baseline["value"],
            f"{name}_change_fallback_months": months_between(baseline["date"], halfway["date"]).round(1),
        }
    )


def _pairs(draws: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    dated = draws[["rid", "date", "translated"]].dropna().set_axis(["rid", "drawn", "visit"], axis=1)
    return dated.reset_index(names="draw").merge(records, on="rid")


def _within(pairs: pd.DataFrame, first: int, last: int) -> pd.Series:
    """Calendar months from the draw, both ends included."""
    return pairs["date"].between(*(pairs["drawn"] + pd.DateOffset(months=months) for months in (first, last)))


def _nearest(pairs: pd.DataFrame, months: int, draws: pd.DataFrame) -> pd.DataFrame:
    """Of two records equally near the target, the earlier."""
    distance = (pairs["date"] - (pairs["drawn"] + pd.DateOffset(months=months))).abs()
    ranked = pairs.assign(distance=distance).sort_values(["distance", "date", "value"])
    return ranked.drop_duplicates("draw").set_index("draw")[["value", "date"]].reindex(draws.index)
