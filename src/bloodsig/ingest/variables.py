"""The sample columns that a study names: typed, and checked for leaks."""

import re

import pandas as pd

from bloodsig.errors import InputError, examples
from bloodsig.ingest.labels import one_spelling
from bloodsig.ingest.missing_codes import refuse_missing_codes
from bloodsig.ingest.tables.numbers import is_missing, looks_numeric
from bloodsig.ingest.tables.text import find_column, plain_name, to_censored, to_numbers
from bloodsig.study import CohortSpec, OutcomeSpec

OUTCOME_COMPANIONS = ("reason", "months", "fallback", "fallback_months")  # X_reason and so on, beside X

_PERSON = re.compile(
    r"(patient|subject|subj|donor|participant|individual|person|volunteer)"
    r"(id|ids|identifier|no|nr|num|number|code|name)?|ptid|rid|pid|usubjid|(pat|pt|case|indiv)id"
)
_SMALLEST_TELLING_GROUP = 4


def study_columns(table: pd.DataFrame, spec: CohortSpec, outcome: OutcomeSpec) -> pd.DataFrame:
    """Each named column under the study's spelling: floats if it holds numbers, otherwise text."""

    def cells(name: str) -> pd.Series:
        return table[find_column(table, name)]

    labelled = [outcome.column, spec.strata, spec.batch, *spec.where, *spec.where_not]
    columns = {name: _numbers_if_all(cells(name)) for name in labelled if name}
    if spec.subject:
        columns[spec.subject] = one_spelling(cells(spec.subject))
    for name in spec.covariates:
        columns[name] = _covariate(cells(name))
    for name in spec.cell_counts:
        columns[name] = _measurements(cells(name))
    for marker in spec.biomarkers:
        column = cells(marker.column)
        columns[marker.column] = _marker(column)
        for suffix, convert in (("assay", one_spelling), ("cutoff", to_numbers)):
            if f"{column.name}_{suffix}".casefold() in map(str.casefold, table):
                columns[f"{marker.column}_{suffix}"] = convert(cells(f"{column.name}_{suffix}"))
    for name in spec.covariates + spec.cell_counts:
        if is_missing(columns[name]).all():
            raise InputError(f"Column {name!r} has no value for any sample that the study keeps.")
    typed = pd.DataFrame(columns, table.index)
    typed.attrs = {}
    return typed


def starting_score(table: pd.DataFrame, outcome: OutcomeSpec) -> pd.Series | None:
    """For an outcome `X_change`, the numbers in the column `X`, if there is one."""
    names = (name for name in table if f"{name}_change".casefold() == outcome.column.strip().casefold())
    return next((_measurements(table[name]) for name in names if numeric_share(table[name]) == 1), None)


def numeric_share(column: pd.Series) -> float:
    """The share of the distinct values that are numbers."""
    values = column[~is_missing(column)].unique()
    return sum(map(looks_numeric, values)) / len(values) if len(values) else 1.0


def _numbers_if_all(column: pd.Series) -> pd.Series:
    return to_numbers(column) if numeric_share(column) == 1 else one_spelling(column)


def _measurements(column: pd.Series) -> pd.Series:
    values = to_numbers(column)
    refuse_missing_codes(values, str(column.name))
    return values


def _covariate(column: pd.Series) -> pd.Series:
    """One word among ages is a mistake; it must not turn every age into a category."""
    return _measurements(column) if numeric_share(column) > 0.5 else one_spelling(column)


def _marker(column: pd.Series) -> pd.Series:
    signs, values = to_censored(column)
    refuse_missing_codes(values, str(column.name), censored=signs != "")
    if (signs == "").all():
        return values
    return (signs + values.map("{:.12g}".format)).mask(values.isna(), "")


def repeating_person_column(table: pd.DataFrame) -> str | None:
    """A column that by its name holds people, some of whom have several samples."""
    for name in person_columns(table):
        people = one_spelling(table[name])
        if people[people != ""].duplicated().any():
            return name
    return None


def person_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if _PERSON.fullmatch(plain_name(name).removesuffix("ch1"))]


def refuse_outcome_by_name(spec: CohortSpec, outcome: OutcomeSpec) -> None:
    own = outcome.column.strip().casefold()
    family = {own, *(f"{own}_{suffix}" for suffix in OUTCOME_COMPANIONS)}
    for key, names in (("covariates", spec.covariates), ("cell_counts", spec.cell_counts)):
        folded = [name.strip().casefold() for name in names]
        if leaks := [name for name, plain in zip(names, folded, strict=True) if plain in family]:
            raise InputError(f"`{key}` lists {examples(leaks)}, which is the outcome or is derived from it.")
        if len(set(folded)) < len(folded):
            raise InputError(f"`{key}` lists {max(folded, key=folded.count)!r} twice.")


def refuse_outcome_by_value(covariates: pd.DataFrame, outcome: pd.Series) -> None:
    """Catch the outcome under another name: in other units, recoded, or cut into bands."""
    for name in covariates:
        known = ~is_missing(covariates[name])
        values, target = covariates[name][known], outcome[known]
        if _same_ranks(values, target) or _bands(values, target):
            raise InputError(
                f"The covariate {name!r} gives the outcome away: it is the outcome recoded, or is wholly "
                "confounded with it. Remove it from `covariates`."
            )


def _same_ranks(values: pd.Series, target: pd.Series) -> bool:
    if not pd.api.types.is_float_dtype(values) or len(values) < 2 * _SMALLEST_TELLING_GROUP:
        return False
    return min(values.nunique(), target.nunique()) > 1 and abs(values.corr(target, "spearman")) > 0.999


def _bands(values: pd.Series, target: pd.Series) -> bool:
    """A few groups, each with one outcome, or each with a range of outcomes to itself."""
    groups = target.groupby(values).agg(["min", "max", "size"]).sort_values(["min", "max"])
    if target.nunique() < 2 or (groups["size"] >= _SMALLEST_TELLING_GROUP).sum() < 2:
        return False
    if len(groups) * _SMALLEST_TELLING_GROUP > len(values):
        return False
    if pd.api.types.is_float_dtype(values) and len(groups) > target.nunique():
        return False  # a score may well separate the classes without being derived from them
    apart = groups["min"].to_numpy()[1:] > groups["max"].to_numpy()[:-1]
    return bool(apart.all() or (groups["min"] == groups["max"]).all())
