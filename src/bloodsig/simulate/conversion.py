"""When each simulated participant's diagnosis worsens, and the visit at which that is first seen."""

import numpy as np
import pandas as pd

from bloodsig.ingest.adni.calendar import months_between
from bloodsig.randomness import stream

# The log hazard ratio for one SD of each gene. Few genes and large effects, since few people are at risk.
LOG_HAZARD_RATIOS = {"SIMHARM1": 1.3, "SIMPROT1": -1.3}

_BASELINE_HAZARD = 1 / 40  # per month
_FALSE_ALARMS = 0.15  # the share who get a worse diagnosis once, which their next visit takes back
_NEXT_STAGE = {"CN": "MCI", "MCI": "AD", "AD": "AD"}


def plant_conversion(
    people: pd.DataFrame, visits: pd.DataFrame, planted: pd.DataFrame, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The visits with their later diagnoses, drawn under proportional hazards; and each person's truth."""
    rng = stream(seed, "simulate", "conversion")
    people = people.set_index("RID")
    log_ratio = (planted[list(LOG_HAZARD_RATIOS)] @ pd.Series(LOG_HAZARD_RATIOS)).set_axis(people.index)
    onset = rng.exponential(size=len(people)) / (_BASELINE_HAZARD * np.exp(log_ratio))
    prone_to_alarm = pd.Series(rng.random(len(people)) < _FALSE_ALARMS, people.index)

    rid = visits["RID"]
    months = months_between(rid.map(people["date"]), visits["date"])
    worse = months >= rid.map(onset)
    seen = (months > 0) & visits["tested"] & visits["done"]
    well = seen & ~worse
    first_of_several = well & (well.groupby(rid).cumsum() == 1) & (well.groupby(rid).transform("sum") > 1)
    at_draw = rid.map(people["diagnosis"])
    later = at_draw.mask(worse | (first_of_several & rid.map(prone_to_alarm)), at_draw.map(_NEXT_STAGE))

    at_risk = seen & (at_draw != "AD")
    last_seen = months[at_risk].groupby(rid).max().reindex(people.index)
    first_worse = months[at_risk & worse].groupby(rid).min().reindex(people.index)
    truth = people[["PTID"]].assign(
        log_hazard_ratio=log_ratio,
        conversion_months=first_worse.fillna(last_seen).round(2),
        converted=first_worse.notna().astype(float).where(last_seen.notna()),
    )
    return visits.assign(diagnosis=visits["diagnosis"].mask(months > 0, later)), truth
