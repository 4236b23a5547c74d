"""Diagnosis, age, sex, education, APOE4 and family history, as they stood at each draw."""

import re
from calendar import month_abbr

import numpy as np
import pandas as pd

from bloodsig.cohorts.columns import bad_cell, to_dates
from bloodsig.ingest.adni.clinical import Clinical
from bloodsig.ingest.adni.pairing import diagnosis_at_draw, months_between
from bloodsig.ingest.adni.table import AdniTable

_SEX = {"1|male|m": "Male", "2|female|f": "Female"}
_E4_IN_GENOTYPE = {"e?[23]/e?[23]": 0, "e?[23]/e?4|e?4/e?[23]": 1, "e?4/e?4": 2}
_E4_IN_ALLELE = {"e?[23]": 0, "e?4": 1}
_DEMENTIA = {"0|no": 0, "1|yes": 1, "2|don.{0,3}t know|unknown": np.nan}
_MONTHS = {name.lower(): number for number, name in enumerate(month_abbr) if name}

# Covariate -> the table that holds it.
SOURCES = {
    "diagnosis": "DXSUM",
    "age": "PTDEMOG",
    "sex": "PTDEMOG",
    "education": "PTDEMOG",
    "APOE4": "APOERES",
    "family_history": "FHQ",
}


def covariates(draws: pd.DataFrame, clinical: Clinical) -> pd.DataFrame:
    """A column for each of SOURCES. ADNIMERGE fills in what the other tables lack."""
    readers = {"PTDEMOG": _demographics, "APOERES": _apoe, "FHQ": _family, "ADNIMERGE": _merged}
    result = pd.DataFrame(index=draws.index, columns=[*SOURCES, "born"], dtype=object)
    for kind, read in readers.items():
        if table := clinical.tables.get(kind):
            facts = _first_given(table, read(table)).reindex(draws["rid"]).set_axis(draws.index)
            result = result.where(result.notna(), facts.reindex(columns=result.columns).astype(object))
    result["age"] = (months_between(pd.to_datetime(result.pop("born")), draws["date"]) / 12).round(1)
    if clinical.diagnoses is not None:
        result["diagnosis"] = diagnosis_at_draw(draws, clinical.diagnoses)["value"]
    return result


def _first_given(table: AdniTable, facts: pd.DataFrame) -> pd.DataFrame:
    """Each person's earliest answer to each question. Rows from later phases are often left blank."""
    visits = table.visits
    order = visits.assign(later=visits["translated"] != "sc").sort_values(["later", "date"]).index
    return facts.loc[order].groupby(table.rid).first()


def _demographics(table: AdniTable) -> pd.DataFrame:
    """ADNI gives the month of birth but not the day, so take its middle; or the middle of the year."""
    whole, apart = _year_and_month(table.text("PTDOB")), _year_and_month(table.text("PTDOBYY"))
    months = {f"0?{number}|{name}[a-z]*": number for name, number in _MONTHS.items()}
    month = whole["month"].fillna(table.labels("PTDOBMM", months).astype(float))
    born = pd.DataFrame(
        {"year": whole["year"].fillna(apart["year"]), "month": month.fillna(7), "day": 1 + 14 * month.notna()}
    )
    return _sex_and_education(table).assign(born=pd.to_datetime(born.dropna()))


def _year_and_month(cells: pd.Series) -> pd.DataFrame:
    """From 03/1935 or 1935, and from what a spreadsheet makes of them, such as Mar-35 and 1935-03-01."""
    parts = {"": (np.nan, np.nan)}
    for cell in set(cells) - {""}:
        if match := re.fullmatch(r"(?:(0?[1-9]|1[0-2])[/.-])?(19\d\d)(?:[.,]0)?", cell):
            parts[cell] = float(match[2]), float(match[1] or "nan")
        elif match := re.fullmatch(r"(19\d\d)-(0[1-9]|1[0-2])", cell):
            parts[cell] = float(match[1]), float(match[2])
        elif match := re.fullmatch(rf"({'|'.join(_MONTHS)})[a-z]*[ /-](?:19)?(\d\d)", cell.lower()):
            parts[cell] = 1900 + float(match[2]), _MONTHS[match[1]]
    full = to_dates(cells.mask(cells.isin(list(parts)), ""))
    table = pd.DataFrame(
        [parts.get(cell, parts[""]) for cell in cells], cells.index, ["year", "month"], float
    )
    table = table.fillna(pd.DataFrame({"year": full.dt.year, "month": full.dt.month}))
    if (odd := (table["year"] < 1900) | (table["year"] > 1999)).any():
        raise bad_cell(cells, odd.to_numpy(), "a month of birth such as 03/1935")
    return table


def _sex_and_education(table: AdniTable) -> pd.DataFrame:
    return pd.DataFrame({"sex": table.labels("PTGENDER", _SEX), "education": table.numbers("PTEDUCAT")})


def _apoe(table: AdniTable) -> pd.DataFrame:
    first, second = (table.labels(column, _E4_IN_ALLELE).astype(float) for column in ("APGEN1", "APGEN2"))
    return table.labels("GENOTYPE", _E4_IN_GENOTYPE).astype(float).fillna(first + second).to_frame("APOE4")


def _family(table: AdniTable) -> pd.DataFrame:
    """1 if either parent had dementia, 0 if neither did, and unknown otherwise."""
    parents = pd.concat([table.labels(c, _DEMENTIA).astype(float) for c in ("FHQMOM", "FHQDAD")], axis=1)
    return parents.max(axis=1, skipna=False).mask((parents == 1).any(axis=1), 1).to_frame("family_history")


def _merged(table: AdniTable) -> pd.DataFrame:
    """ADNIMERGE repeats the age at entry in every row."""
    entry = table.visits["date"].where(table.visits["translated"] == "bl")
    born = entry - pd.to_timedelta((table.numbers("AGE") * 365.25).round(), "D")
    return _sex_and_education(table).assign(APOE4=table.numbers("APOE4"), born=born)
