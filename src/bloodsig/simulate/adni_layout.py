"""Simulated participants in the layout of ADNI's downloads."""

import io
import zipfile

import numpy as np
import pandas as pd

from bloodsig.ingest.geo.series_matrix import SIMULATED_SUMMARY
from bloodsig.simulate.participants import Participants
from bloodsig.simulate.transcriptome import make_probes

EXPRESSION_FILE = "ADNI_Gene_Expression_Profile"

_ELECSYS_RANGES = {"ABETA": (200, 1700), "TAU": (80, 1300), "PTAU": (8, 120)}
_IN_COMMENT = {"ABETA": "Abeta42", "TAU": "Tau", "PTAU": "PTau"}
_DICTIONARY = {  # the layout of the real one is unconfirmed
    "Phase": "the phase of the study",
    "Visit": "the visit's VISCODE",
    "SubjectID": "the participant's PTID",
    "RIN": "the RNA integrity number",
    "Affy Plate": "the plate that held the array",
    "ProbeSet": "the probe set's id",
    "LocusLink": "its Entrez gene id",
    "Symbol": "its gene symbol",
}
_NOT_DONE = {"ADNIGO": 3, "ADNI2": 3, "ADNI3": 4}  # REGISTRY's VISTYPE


def adni_probes(genes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Probe sets by id. As on the real array, some name no gene, some name two, and some are controls."""
    probes = make_probes(genes, rng)
    ids = np.array(
        [f"{99_000_000 + row}{('_at', '_a_at', '_x_at')[row % 3]}" for row in probes.index], object
    )
    probes["entrez"] = "LOC" + probes["entrez"]
    spare = probes.index[probes["dim"]]
    unnamed, double, controls = spare[0::4], spare[1::4], spare[2::4]
    probes.loc[unnamed.union(controls), ["symbol", "entrez"]] = ""
    for column in ("symbol", "entrez"):
        probes.loc[double, column] += " || " + probes.loc[~probes["dim"], column].iloc[0]
    ids[controls] = [f"AFFX-Sim{number}_at" for number in range(len(controls))]
    return probes.set_axis(pd.Index(ids, dtype="str"))


def expression_csv(people: pd.DataFrame, probes: pd.DataFrame, values: pd.DataFrame) -> bytes:
    """Nine rows about the samples, then a row for each probe set, with a gene title in the last column."""
    about = {
        "Phase": people["Phase"],
        "Visit": people["Visit"],
        "SubjectID": people["PTID"],
        "260/280": ["2.05"] * len(people),
        "260/230": ["" if row % 40 == 7 else "1.2" for row in range(len(people))],
        "RIN": people["RIN"],
        "Affy Plate": people["plate"],
        "YearofCollection": people["date"].dt.year,
    }
    rows = [[label, SIMULATED_SUMMARY * (label == "Phase"), "", *cells, ""] for label, cells in about.items()]
    rows.append(["ProbeSet", "LocusLink", "Symbol", *[""] * (len(people) + 1)])
    lines = [",".join(map(str, row)) for row in rows]
    numbers = ",".join(["%.3f"] * len(people))
    for probe, row in zip(probes.itertuples(), values.to_numpy(), strict=True):
        title = f'"[{probe.symbol}] simulated, not measured"' if probe.symbol else ""
        lines.append(f"{probe.Index},{probe.entrez},{probe.symbol},{numbers % tuple(row.tolist())},{title}")
    return "\n".join([*lines, ""]).encode()


def adni_files(participants: Participants, expression: bytes) -> dict[str, bytes]:
    """The download folder: the zip of the expression file and its dictionary, and the clinical tables."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr(zipfile.ZipInfo(f"{EXPRESSION_FILE}.csv"), expression, zipfile.ZIP_DEFLATED, 1)
        fields = [f"{label},{meaning},{SIMULATED_SUMMARY}\n" for label, meaning in _DICTIONARY.items()]
        file.writestr(
            zipfile.ZipInfo(f"{EXPRESSION_FILE}_DICT.csv"), "".join(["FLDNAME,TEXT,NOTE\n", *fields])
        )
    return {f"{EXPRESSION_FILE}.zip": archive.getvalue()} | {
        f"{name}.csv": table.to_csv(index=False, float_format="%g", lineterminator="\n").encode()
        for name, table in clinical_tables(participants).items()
    }


def clinical_tables(participants: Participants) -> dict[str, pd.DataFrame]:
    """The tables as the portal exports them today, by name."""
    visits = participants.visits.merge(participants.people, on="RID", suffixes=("", "_person"))
    tested = visits[visits["tested"] & visits["done"]]
    diagnosed = visits[(visits["tested"] | visits["drawn"]) & visits["done"]]
    screened = visits[visits["translated"] == "sc"]
    missing = pd.Series(np.where(tested["RID"] % 2, -1, -4), tested.index)
    first_phase = visits["phase"] == "ADNI1"
    tables = {
        "REGISTRY": _keys(visits, "EXAMDATE").assign(
            RGCONDCT=visits["done"].astype(int).where(first_phase, -4),
            VISTYPE=visits["phase"].map(_NOT_DONE).mask(visits["done"], 1).mask(first_phase, -4),
        ),
        # MMDATE is the test item "What is today's date?"
        "MMSE": _keys(tested).assign(MMDATE=1, MMSCORE=tested["MMSE"].fillna(missing)),
        "CDR": _keys(tested).assign(CDRSB=tested["CDRSB"].fillna(missing)),
        "ADAS": _keys(tested).assign(
            TOTSCORE=(tested["ADAS13"] * 0.6).round(), TOTAL13=tested["ADAS13"].fillna(missing)
        ),
        "DXSUM": _keys(diagnosed, "EXAMDATE").assign(
            DIAGNOSIS=diagnosed["diagnosis"].map({"CN": 1, "MCI": 2, "AD": 3})
        ),
        "PTDEMOG": _demographics(visits),
        "APOERES": _keys(screened, "APTESTDT").assign(
            GENOTYPE=screened["APOE4"].map({0: "3/3", 1: "3/4", 2: "4/4"})
        ),
        "FHQ": _keys(screened).assign(FHQMOM=screened["mother"], FHQDAD=screened["father"], FHQSIB=1),
        **_csf(visits[visits["has_csf"]]),
    }
    return {name: table.assign(NOTE=SIMULATED_SUMMARY) for name, table in tables.items()}


def _keys(visits: pd.DataFrame, date: str = "VISDATE") -> pd.DataFrame:
    names = {"phase": "PHASE", "PTID": "PTID", "RID": "RID", "code": "VISCODE", "translated": "VISCODE2"}
    keys = visits[list(names)].rename(columns=names)
    entered = visits["date"] + pd.to_timedelta(visits.index * 37 % 200, "D")  # up to half a year later
    return keys.assign(**{date: visits["date"], "USERDATE": entered})


def _demographics(visits: pd.DataFrame) -> pd.DataFrame:
    """A row for each phase that a person joins; only the first is filled in."""
    rows = visits[visits["done"]].drop_duplicates(["RID", "phase"])
    first = rows["translated"] == "sc"
    return _keys(rows).assign(
        PTGENDER=rows["sex"].map({"Male": 1, "Female": 2}).where(first, -4),
        PTDOB=rows["born"].dt.strftime("%m/%Y").where(first, ""),
        PTEDUCAT=rows["education"].where(first, -4),
    )


def _csf(visits: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Elecsys at the draw and, with healthier values, years before it; AlzBio3 at entry alone."""
    taps = visits[visits["drawn"] | (visits["translated"] == "bl")]
    elecsys = _keys(taps, "EXAMDATE").assign(BATCH="UPENNBIOMK9")
    for marker, (low, high) in _ELECSYS_RANGES.items():
        values = taps[marker].where(taps["drawn"], taps[marker] * (1.2 if marker == "ABETA" else 0.8))
        text = values.map("{:g}".format)
        elecsys[marker] = text.mask(values < low, f"<{low}").mask(values > high, f">{high}")
    entry = taps[taps["translated"] == "bl"]
    markers = {"ABETA": (entry["ABETA"] / 5).clip(40, 374), "TAU": entry["TAU"] / 3, "PTAU": entry["PTAU"]}
    runs = [
        pd.DataFrame({"RID": entry["RID"], "VISCODE": "bl", "BATCH": batch, "DRAWDTE": entry["date"]}).assign(
            **{marker: (values * drift).round() for marker, values in markers.items()},
            **{f"{marker}_RAW": (values * 1.1).round() for marker, values in markers.items()},
        )
        for batch, drift in (("UPENNBIOMK", 0.9), ("MEDIAN", 1))
    ]
    return {
        "UPENNBIOMK9": elecsys,
        "UPENNBIOMK_ROCHE_ELECSYS": _limits_in_comment(elecsys),
        "UPENNBIOMK_MASTER": pd.concat(runs),
    }


def _limits_in_comment(elecsys: pd.DataFrame) -> pd.DataFrame:
    """The same results as the newer table has them: blank beyond the assay's range, with a COMMENT."""
    results = elecsys[list(_IN_COMMENT)]
    beyond = results.apply(lambda cells: cells.str.startswith(("<", ">")))
    limits = results.radd(pd.Series(_IN_COMMENT)).where(beyond, "")
    comments = [", ".join(filter(None, row)) for row in limits.to_numpy()]
    return elecsys.assign(**results.mask(beyond, ""), COMMENT=comments).rename(columns={"ABETA": "ABETA42"})
