"""CSF markers with their amyloid cut-offs, and plasma p-tau217. Each column is from one assay."""

import re

import pandas as pd

from bloodsig.cohorts.columns import to_censored
from bloodsig.ingest.adni.clinical import Clinical
from bloodsig.ingest.adni.pairing import AFTER_DRAW, at_draw, months_between, nearest
from bloodsig.ingest.adni.table import AdniTable

MARKERS = ["ABETA", "TAU", "PTAU"]

# Assay -> the ABETA below which a person is amyloid-positive (pg/mL), and its tables, best first.
_CSF_ASSAYS = {
    "Elecsys": (977, ["UPENNBIOMK_ROCHE_ELECSYS", "UPENNBIOMK9", "ADNIMERGE"]),
    "AlzBio3": (192, ["UPENNBIOMK_MASTER"]),
}
_HIGHEST_ALZBIO3_ABETA = 374
_FAR = 12  # months
# How COMMENT spells each marker, as in "Abeta42>1700, recalculation failed" and "Tau<80, PTau<8".
_IN_COMMENT = {"ABETA": r"\babeta ?(?:42)?", "TAU": r"(?<!\bp[ -])\bt?tau", "PTAU": r"\bp[ -]?tau"}

PLASMA_LASTS = 12  # months before the draw

# Table -> its assay and its markers.
_PLASMA_ASSAYS = {
    "UPENN_PLASMA_FUJIREBIO_QUANTERIX": ("Fujirebio", ["pT217_F", "pT217_AB42_F"]),
    "C2N_PRECIVITYAD2_PLASMA": ("C2N", ["pT217_C2N", "pT217_npT217_C2N"]),
}


def csf(draws: pd.DataFrame, clinical: Clinical) -> pd.DataFrame:
    """ABETA, TAU and PTAU from the first assay that has any, and each assay's own as ABETA_AlzBio3 and so on.

    Beside a column M are M_assay, M_cutoff and M_months, the time from the draw to the lumbar puncture.
    """
    columns: dict[str, pd.Series] = {}
    for assay, (cutoff, kinds) in _CSF_ASSAYS.items():
        table = next((clinical.tables[kind] for kind in kinds if _usable(kind, clinical)), None)
        if table is None:
            continue
        by_marker = {m: nearest(draws, clinical.dated(table, _values(table, m), m)) for m in MARKERS}
        if all(records["value"].isna().all() for records in by_marker.values()):
            continue
        leads = not columns
        for marker, records in by_marker.items():
            measured = records["value"].notna()
            parts = {
                "": records["value"],
                "_assay": pd.Series(assay, draws.index).where(measured),
                "_cutoff": pd.Series(cutoff, draws.index).where(measured & (marker == "ABETA")),
                "_months": months_between(draws["date"], records["date"]).round(1),
            }
            # ABETA_Elecsys_assay and the like let a study name either assay's column as a biomarker.
            for name in [marker] * leads + [f"{marker}_{assay}"]:
                columns |= {name + suffix: values for suffix, values in parts.items()}
        clinical.notes.append(
            _describe_csf(assay, table, columns[f"ABETA_{assay}_months"].dropna().abs(), leads)
        )
    blank = [marker + suffix for marker in MARKERS for suffix in ("", "_assay", "_cutoff", "_months")]
    return pd.DataFrame(columns or dict.fromkeys(blank, ""), draws.index)


def _usable(kind: str, clinical: Clinical) -> bool:
    """The single batches of AlzBio3 have UPENNBIOMK9's columns, and must never get its cut-off."""
    table = clinical.tables.get(kind)
    if table is None or kind != "UPENNBIOMK9":
        return table is not None
    values = _values(table, "ABETA").dropna()
    exact = values[~values.str.startswith(("<", ">"))].astype(float)
    if len(exact) < len(values) or exact.median() > _HIGHEST_ALZBIO3_ABETA:
        return True
    clinical.notes.append(
        f"{table.name} was not used: its columns are those of an Elecsys table, but its ABETA values are "
        "too low for that assay. For AlzBio3, download UPENNBIOMK_MASTER."
    )
    return False


def _values(table: AdniTable, marker: str) -> pd.Series:
    """Text such as 812.5 or, beyond the assay's range, >1700."""
    cells = table.text("ABETA42" if marker == "ABETA" and table.has("ABETA42") else marker)
    if table.has("DRAWDTE") or table.has("ABETA_RAW"):
        cells = cells.where(table.text("BATCH").str.upper() == "MEDIAN", "")
    signs, numbers = to_censored(cells)
    values = (signs + numbers.map("{:.10g}".format).astype(str)).where(numbers >= 0)
    return values.fillna(_limit_in_comment(table, marker))


def _limit_in_comment(table: AdniTable, marker: str) -> pd.Series:
    """Current Elecsys tables leave a result beyond the assay's range blank, and give the limit in COMMENT."""
    bounds = table.text("COMMENT").str.extract(rf"{_IN_COMMENT[marker]}\s*([<>])=?\s*(\d+(?:\.\d+)?)", re.I)
    return bounds[0] + bounds[1]


def _describe_csf(assay: str, table: AdniTable, months: pd.Series, leads: bool) -> str:
    names = ", ".join(marker if leads else f"{marker}_{assay}" for marker in MARKERS)
    note = f"{names} are {assay} values from {table.name}, each the one nearest the draw."
    if months.empty:
        return note
    return (
        f"{note} ABETA is known for {len(months):,} of the download's blood draws. The lumbar puncture is a "
        f"median of {months.median():.0f} months from the draw, and over {_FAR} months for "
        f"{(months > _FAR).sum():,} of them."
    )


def plasma(draws: pd.DataFrame, clinical: Clinical) -> pd.DataFrame:
    """Each marker M at the draw, and M_nearest however far from it, with `_assay` and `_months` beside each.

    Only M is fit to be a covariate: plasma taken years after the draw already reflects the outcome.
    """
    columns: dict[str, pd.Series] = {}
    for kind, (assay, markers) in _PLASMA_ASSAYS.items():
        if (table := clinical.tables.get(kind)) is None:
            continue
        for marker in markers:
            values = table.numbers(marker.upper())
            results = clinical.dated(table, values.where(values >= 0), marker)  # -5: too little plasma
            # Replicates of one day are averaged.
            results = results.groupby(["rid", "date"], as_index=False).agg(
                translated=("translated", "first"), value=("value", "mean")
            )
            for name, paired in (
                (marker, at_draw(draws, results, PLASMA_LASTS)),
                (f"{marker}_nearest", nearest(draws, results)),
            ):
                columns[name] = paired["value"]
                columns[f"{name}_assay"] = pd.Series(assay, draws.index).where(paired["value"].notna())
                columns[f"{name}_months"] = months_between(draws["date"], paired["date"]).round(1)
        clinical.notes.append(_describe_plasma(markers[0], table.name, columns))
    return pd.DataFrame(columns, draws.index)


def _describe_plasma(marker: str, source: str, columns: dict[str, pd.Series]) -> str:
    gaps = columns[f"{marker}_nearest_months"].dropna().abs()
    note = (
        f"{marker} (plasma p-tau217, from {source}) is known for {columns[marker].count():,} of the "
        f"download's blood draws, from {PLASMA_LASTS} months before the draw to {AFTER_DRAW} after."
    )
    if gaps.empty:
        return note
    return (
        f"{note} {marker}_nearest is known for {len(gaps):,}, a median of {gaps.median():.0f} months from "
        "the draw."
    )
