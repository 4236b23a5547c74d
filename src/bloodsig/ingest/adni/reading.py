"""From a download folder to a cohort."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pandas as pd

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.errors import examples
from bloodsig.ingest.adni.biomarkers import csf, plasma
from bloodsig.ingest.adni.clinical import SCORES, Clinical, conversion
from bloodsig.ingest.adni.covariates import SOURCES, covariates
from bloodsig.ingest.adni.download import find_files
from bloodsig.ingest.adni.expression import PTID, read_profile
from bloodsig.ingest.adni.pairing import ENTRY_VISITS, change
from bloodsig.ingest.adni.table import DATE, KINDS, AdniTable, translate
from bloodsig.ingest.geo.series_matrix import SIMULATED_SUMMARY


def read_adni(path: Path, horizon: int = 12) -> RawCohort:
    """Every blood draw in a folder or zip of ADNI downloads, with its outcomes, covariates and biomarkers.

    `horizon` is the number of months over which the change in each cognitive score is taken.
    """
    with ExitStack() as archives:
        download = find_files(Path(path), archives)
        profile = read_profile(download.expression)
        arrays = profile.samples
        draws = _draws(arrays)
        tables = {k: AdniTable(download.tables[k], draws["rid"]) for k in KINDS if k in download.tables}
    clinical = Clinical(tables)
    draws = clinical.calendar.fill_in(draws)
    month = draws["translated"].replace(ENTRY_VISITS, "m0").str[1:]
    parts = [
        pd.DataFrame({"VISCODE2": draws["translated"], "month": pd.to_numeric(month)}),
        *(_score_change(draws, clinical, score, horizon) for score in SCORES),
        conversion(draws, clinical.diagnoses),
        covariates(draws, clinical),
        csf(draws, clinical),
        plasma(draws, clinical),
    ]
    samples = arrays.join(pd.concat(parts, axis=1).map(_as_text).astype(str))
    read = ", ".join(f"{kind} from {table.name}" for kind, table in tables.items()) or "no clinical table"
    notes = [f"Read {read}.", *download.notes, *_date_notes(draws, arrays), *clinical.notes]
    notes += [
        f"No blood draw has a value for {name}, which comes from {source}, a table of ADNIMERGE2."
        for name, source in SOURCES.items()
        if (samples[name] == "").all()
    ]
    # Notes reach the report, and a participant's own files, such as scans, are named after them.
    notes = [PTID.sub("[participant]", note) for note in notes]
    simulated = profile.simulated or any(
        (table.text("NOTE") == SIMULATED_SUMMARY).any() for table in tables.values()
    )
    return replace(profile, samples=samples, notes=notes, simulated=simulated)


def _draws(arrays: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "rid": arrays["RID"].astype(float),
            "phase": arrays["Phase"],
            "code": arrays["Visit"],
            "translated": translate(arrays["Visit"]),
            "date": pd.Series(pd.NaT, arrays.index, DATE),
        }
    )


def _score_change(draws: pd.DataFrame, clinical: Clinical, score: str, horizon: int) -> pd.DataFrame:
    scores = clinical.scores(score)
    if scores is not None:
        return change(draws, scores, score, horizon)
    nothing = draws[["rid", "translated", "date"]].assign(value=0.0).iloc[:0]
    reason = f"the download has no table of {score} scores"
    return change(draws, nothing, score, horizon).assign(**{f"{score}_change_reason": reason})


def _date_notes(draws: pd.DataFrame, arrays: pd.DataFrame) -> list[str]:
    notes = []
    if (undated := draws["date"].isna()).any():
        notes.append(
            f"{undated.sum():,} of {len(draws):,} blood draws have no date, and so no outcome: no table "
            f"dates their visits ({examples(sorted(set(draws['code'][undated])))}). REGISTRY dates every "
            "visit, and is part of ADNIMERGE2. The older ADNIMERGE.csv alone cannot date v06 or v11."
        )
    stated = pd.to_numeric(arrays["YearofCollection"], errors="coerce")
    if (off := (draws["date"].dt.year - stated).abs() > 1).any():
        notes.append(
            f"{off.sum():,} draws' visits are dated more than a year from the expression file's "
            "YearofCollection. Check that the tables and the arrays belong together."
        )
    return notes


def _as_text(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return f"{round(cell, 6) + 0:.10g}" if isinstance(cell, float) else str(cell)
