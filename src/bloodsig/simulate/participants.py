"""Simulated ADNI participants: their visits, scores and biomarkers, and how these pair with the draws."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bloodsig.ingest.adni.pairing import months_between
from bloodsig.randomness import stream
from bloodsig.simulate.transcriptome import draw_planted, risk_weights

TRUE_R2 = 0.65
MMSE_CHANGE_MEAN, MMSE_CHANGE_SD = -1.2, 2.3
PLATES = 4

# The log hazard ratio for one SD of each gene. Few genes and large effects, since few people are at risk.
LOG_HAZARD_RATIOS = {"SIMHARM1": 1.3, "SIMPROT1": -1.3}

_BASELINE_HAZARD = 1 / 40  # per month
_FALSE_ALARMS = 0.15  # the share who get a worse diagnosis once, which their next visit takes back
_NEXT_STAGE = {"CN": "MCI", "MCI": "AD", "AD": "AD"}


class Visit(NamedTuple):
    phase: str
    code: str  # VISCODE
    translated: str  # VISCODE2
    month: float
    tested: bool = True  # whether the schedule has cognitive tests here


class Schedule(NamedTuple):
    """A schedule of visits, and the translated code of the one at which blood is drawn."""

    visits: list[Visit]
    draw: str
    entry_year: int


def _continuing(last_in_go: int) -> list[Visit]:
    """Someone from ADNI1. Their first ADNI2 visit is v06, whatever the month."""
    visits = [Visit("ADNI1", "sc", "sc", -1), Visit("ADNI1", "bl", "bl", 0, False)]
    for month in (6, 12, 24, *range(36, last_in_go + 1, 12)):
        visits.append(Visit("ADNI1" if month <= 36 else "ADNIGO", f"m{month:02d}", f"m{month:02d}", month))
    for year, code in enumerate(("v06", "v11", "v21"), 1):
        visits.append(Visit("ADNI2", code, f"m{last_in_go + 12 * year}", last_in_go + 12 * year))
    return visits


def _newcomer(phase: str, codes: tuple[str, ...]) -> list[Visit]:
    schedule = [("sc", -1, True), ("scmri", -0.5, False), ("bl", 0, False), ("m03", 3, False)]
    schedule += [("m06", 6, True), ("m12", 12, True), ("m24", 24, True)]
    visits = [
        Visit("ADNI2" if code.startswith("v") else phase, code, *rest)
        for code, rest in zip(codes, schedule, strict=True)
    ]
    return [*visits, Visit("ADNI3", "init", "m72", 72)]


_GO = _newcomer("ADNIGO", ("sc", "scmri", "bl", "m03", "m06", "v06", "v11"))
_ADNI2 = _newcomer("ADNI2", ("v01", "v02", "v03", "v04", "v05", "v11", "v21"))
_DISCOVERY = Schedule(_continuing(48), "m48", 2006)
_BASELINE_DRAWS = [Schedule(_ADNI2, "bl", 2011), Schedule(_GO, "bl", 2010)]
_OTHERS = [
    *_BASELINE_DRAWS,
    Schedule(_continuing(48), "m60", 2006),  # v06 at month 60
    Schedule(_continuing(60), "m60", 2005),  # ADNIGO m60
    _BASELINE_DRAWS[0],
    Schedule(_continuing(60), "m72", 2005),  # v06 at month 72
    Schedule(_continuing(48), "m72", 2006),  # v11 at month 72
]
_UNPAIRED_FATES = ["dropped out", "follow-up not scored", "follow-up too late", "baseline not scored"]

# Score -> the highest value, the step, the usual value by diagnosis, and the change per point of MMSE.
_SCALES: dict[str, tuple[float, float, dict[str, float], float]] = {
    "MMSE": (30, 1, {"CN": 28, "MCI": 26, "AD": 22}, 1),
    "CDRSB": (18, 0.5, {"CN": 0.5, "MCI": 2, "AD": 5}, -0.4),
    "ADAS13": (85, 1, {"CN": 10, "MCI": 18, "AD": 30}, -1.5),
}
_DIAGNOSES = ["CN", "MCI", "AD"]


@dataclass(frozen=True)
class Participants:
    people: pd.DataFrame  # a row for each person and their one draw: the truth
    visits: pd.DataFrame  # a row for each scheduled visit, whether or not it was `done`
    planted: pd.DataFrame  # standardised expression of the planted genes, in the order of `people`
    conversion: pd.DataFrame  # each person's true hazard, and the conversion that their visits show


def make_participants(discovery: int, others: int, seed: int) -> Participants:
    """That many people with a 12-month pair, and a few more whose follow-up goes wrong in some way."""
    rng = stream(seed, "simulate", "participants")
    plans = [(_DISCOVERY, "paired")] * discovery + [(_DISCOVERY, fate) for fate in _UNPAIRED_FATES]
    plans += [(_OTHERS[number % len(_OTHERS)], "paired") for number in range(others)]
    plans += [(_BASELINE_DRAWS[number % 2], "six months only") for number in range(max(8, others // 6))]
    plans += [(_OTHERS[2], fate) for fate in _UNPAIRED_FATES]
    planted = draw_planted(len(plans), rng)
    risks = (planted @ risk_weights()).tolist()
    people, visits = [], []
    for row, number in enumerate(rng.permutation(len(plans))):
        schedule, fate = plans[number]
        person = _person(3 * row + 2, risks[row], rng) | {"fate": fate}
        history = _history(person, schedule, rng)
        people.append(person | _truth(person, schedule, history))
        visits += history
    table = pd.DataFrame(people)
    table = table.assign(**_plasma(table["yearly_change"], stream(seed, "simulate", "plasma")))
    diagnosed, conversion = plant_conversion(table, pd.DataFrame(visits), planted, seed)
    return Participants(table, diagnosed, planted, conversion)


def _person(rid: int, risk: float, rng: np.random.Generator) -> dict[str, Any]:
    decline = np.sqrt(TRUE_R2) * risk + np.sqrt(1 - TRUE_R2) * rng.normal()
    severity = 0.4 * decline + 0.9 * rng.normal()
    pathology = 0.6 * decline + 0.8 * rng.normal(size=3)
    return {
        "RID": rid,
        "PTID": f"{rng.integers(900, 930)}_S_{rid:04d}",
        "risk": risk,
        "yearly_change": MMSE_CHANGE_MEAN - MMSE_CHANGE_SD * decline,
        "diagnosis": _DIAGNOSES[int(np.digitize(severity, [-0.4, 0.55]))],
        "sex": rng.choice(["Male", "Female"]),
        "born": pd.Timestamp(int(rng.integers(1925, 1948)), int(rng.integers(1, 13)), 15),
        "education": int(rng.integers(10, 21)),
        "APOE4": rng.binomial(2, 0.35 if severity > 0 else 0.15),
        "mother": rng.choice(3, p=[0.6, 0.38, 0.02]),  # had dementia: 0 no, 1 yes, 2 not known
        "father": rng.choice(3, p=[0.8, 0.18, 0.02]),
        "plate": int(rng.integers(1, PLATES + 1)),
        "RIN": round(rng.uniform(6, 8.5), 1),
        "has_csf": rng.random() < 0.7,
        "ABETA": round(950 * np.exp(-0.5 * pathology[0]), 1),
        "TAU": round(280 * np.exp(0.35 * pathology[1]), 1),
        "PTAU": round(26 * np.exp(0.4 * pathology[2]), 2),
    }


def _plasma(yearly_change: pd.Series, rng: np.random.Generator) -> dict[str, pd.Series]:
    """Plasma p-tau217 at the draw, in pg/mL: the true level, and as measured in four people of five."""
    decline = (MMSE_CHANGE_MEAN - yearly_change) / MMSE_CHANGE_SD
    level = (0.25 * np.exp(0.5 * (0.6 * decline + 0.8 * rng.normal(size=len(decline))))).round(3)
    return {"ptau217": level, "pT217_F": level.where(rng.random(len(level)) < 0.8)}


def _history(person: dict[str, Any], schedule: Schedule, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Every scheduled visit. `part` marks the baseline, the follow-up and the 6-month visit."""
    drawn = next(visit for visit in schedule.visits if visit.translated == schedule.draw)
    baseline = drawn if drawn.tested else schedule.visits[0]
    parts = {baseline.month: "baseline", drawn.month + 6: "halfway", drawn.month + 12: "follow-up"}
    entry = pd.Timestamp(schedule.entry_year, 3, 1) + pd.Timedelta(days=int(rng.integers(240)))
    last = {"dropped out": drawn.month, "six months only": drawn.month + 6}.get(person["fate"], np.inf)
    courses = {score: _course(score, person, rng) for score in _SCALES}
    rows = []
    for visit in schedule.visits:
        part = parts.get(visit.month, "")
        late = 150 if (part, person["fate"]) == ("follow-up", "follow-up too late") else 0
        days = round(visit.month * 365.25 / 12) + late + (rng.integers(-20, 21) if visit.month > 0 else 0)
        years = 0 if visit is baseline else (visit.month - drawn.month) / 12
        done = visit.month <= last
        scored = done and visit.tested and person["fate"] != f"{part} not scored"
        # Fast decliners were a stage better a year before the draw. A reader must take the stage at it.
        was_better = years <= -1 and person["yearly_change"] < MMSE_CHANGE_MEAN
        stage = _DIAGNOSES.index(person["diagnosis"]) - was_better
        rows.append(
            {"RID": person["RID"], "PTID": person["PTID"], **visit._asdict(), "part": part, "done": done}
            | {"date": entry + pd.Timedelta(days=int(days)), "drawn": visit is drawn}
            | {"diagnosis": _DIAGNOSES[max(stage, 0)]}
            | {s: _score(s, *course, years) if scored else np.nan for s, course in courses.items()}
        )
    return rows


def _course(score: str, person: dict[str, Any], rng: np.random.Generator) -> tuple[float, float]:
    """The score at the draw, and its change in the next year. The first leaves room for the second."""
    top, step, usual, ratio = _SCALES[score]
    noise = 0 if score == "MMSE" else rng.normal(0, 1.5)
    change = step * round(ratio * (person["yearly_change"] + noise) / step)
    start = usual[person["diagnosis"]] + step * int(rng.integers(-1, 3))
    return min(max(start, 0, -change), top, top - change), change


def _score(score: str, start: float, change: float, years: float) -> float:
    top, step, *_ = _SCALES[score]
    slope = change if years >= 0 else change / 4
    return min(max(start + step * round(slope * years / step), 0), top)


def _truth(person: dict[str, Any], schedule: Schedule, history: list[dict[str, Any]]) -> dict[str, Any]:
    """What was planted, read off the schedule and never off the dates."""
    drawn = next(visit for visit in history if visit["drawn"])
    parts = {visit["part"]: visit for visit in history}
    truth = {
        "Phase": drawn["phase"],
        "Visit": drawn["code"],
        "VISCODE2": schedule.draw,
        "date": drawn["date"],
    }
    truth["age"] = round((drawn["date"] - person["born"]).days / 365.25, 1)
    for score in _SCALES:
        start = truth[score] = parts["baseline"][score]
        paired, halfway = person["fate"] == "paired", person["fate"] == "six months only"
        truth[f"{score}_change"] = parts["follow-up"][score] - start if paired else np.nan
        truth[f"{score}_change_fallback"] = parts["halfway"][score] - start if halfway else np.nan
    return truth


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
