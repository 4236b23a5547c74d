"""Pairing each draw, by date, with what was recorded at it and after it.

`draws` and `records` have the columns `rid`, `date` and `translated`; records also have a `value`.
A result has the draws' index, and the chosen record's `value` and `date`, missing where there is none.
"""

import numpy as np
import pandas as pd

from bloodsig.ingest.adni.calendar import months_between

# All in months.
WINDOW = 3  # around a follow-up's target, and before a draw
AFTER_DRAW = 1  # a later score, from another visit, is no baseline: the decline may have begun
SCREENING = 6  # how long before a baseline draw its screening score may be
DIAGNOSIS_LASTS = 12  # where the draw's own visit has no diagnosis
FALLBACK = 6
FALLBACK_HORIZON = 12  # the fallback is doubled later, so it stands in for this horizon alone

ENTRY_VISITS = ["sc", "scmri", "bl"]
NO_DATE = "the draw's visit has no date in REGISTRY or any other table"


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
