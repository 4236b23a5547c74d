"""The sample columns that a study names or the checks look for, and any that give the outcome away."""

from collections.abc import Mapping

import pandas as pd

from bloodsig.cohorts.columns import plain_name
from bloodsig.cohorts.label_matching import label_key, one_spelling
from bloodsig.cohorts.missing_codes import MATRIX, refuse_missing_codes
from bloodsig.cohorts.numbers import is_missing
from bloodsig.cohorts.quality.notes import CohortNotes
from bloodsig.cohorts.samples.conversions import column_under, factor_for, in_study_units, multiplied
from bloodsig.cohorts.samples.table import SampleTable, numeric_share
from bloodsig.errors import InputError, examples
from bloodsig.outcomes.base import Outcome
from bloodsig.study import CohortSpec

_SEX_COLUMNS = ("sex", "gender", "ptgender", "biologicalsex", "sexch1", "genderch1")
_AGE_COLUMNS = ("age", "agech1", "ageyears", "ageinyears", "ageyrs", "ageyearsch1", "ageyrsch1")
_SEXES = {"m": "male", "male": "male", "man": "male", "f": "female", "female": "female", "woman": "female"}

OUTCOME_COMPANIONS = ("reason", "months", "fallback", "fallback_months")  # X_reason and so on, beside X

_SMALLEST_TELLING_GROUP = 4


def check_named_columns(
    table: pd.DataFrame, spec: CohortSpec, outcome: Outcome, adjust_for: list[str]
) -> None:
    """A misspelt name under one of these keys would otherwise do nothing, or be blamed on another key."""
    coded = [name for name in spec.missing if name != MATRIX] if isinstance(spec.missing, Mapping) else []
    keys = {
        "missing": coded,
        "categorical": spec.categorical,
        "adjust_for": adjust_for,
        "multiply": spec.multiply,
    }
    for key, names in keys.items():
        for name in names:
            column_under(key, table, name)
    numeric = [*spec.cell_counts, *(marker.column for marker in spec.biomarkers)]
    for name in numeric + outcome.number_columns:
        if is_categorical(name, spec):
            raise InputError(f"`categorical` lists {name!r}, but the study uses that column as a number.")


def is_categorical(name: str, spec: CohortSpec) -> bool:
    return label_key(name) in map(label_key, spec.categorical)


def study_columns(
    table: SampleTable, spec: CohortSpec, outcome: Outcome, adjust_for: list[str]
) -> pd.DataFrame:
    """Each named column under the study's spelling: floats if it holds numbers, otherwise text."""
    as_written = SampleTable(table.text)
    labelled = [*outcome.columns, spec.strata, spec.batch, *spec.where, *spec.where_not]
    columns = {name: as_written.numbers_or_labels(name) for name in labelled if name}
    for name in outcome.number_columns:
        columns[name] = table.numbers(name, check_codes=False)
        refuse_missing_codes(columns[name], name, spec.missing, outcome=True)
    if spec.subject:
        columns[spec.subject] = one_spelling(as_written.cells(spec.subject))
    for name in spec.covariates + adjust_for:
        columns[name] = table.covariate(name, is_categorical(name, spec))
    for name in spec.cell_counts:
        columns[name] = table.numbers(name)
    for name in (marker.column for marker in spec.biomarkers):
        columns[name] = table.biomarker(name)
        if table.has(assay := f"{name}_assay"):
            columns[assay] = table.labels(assay)
        if table.has(cutoff := f"{name}_cutoff"):
            columns[cutoff] = as_written.numbers(cutoff, check_codes=False)
    for name in spec.covariates + spec.cell_counts:
        if is_missing(columns[name]).all():
            raise InputError(f"Column {name!r} has no value for any sample that the study keeps.")
    typed = pd.DataFrame(columns, table.text.index)
    typed.attrs = {}
    return in_study_units(typed, spec)


def starting_score(table: SampleTable, spec: CohortSpec, outcome: Outcome) -> pd.Series | None:
    """For an outcome `X_change`, the numbers in the column `X`, if there is one."""
    names = (name for name in table.text if f"{name}_change".casefold() == outcome.column.strip().casefold())
    name = next((name for name in names if numeric_share(table.cells(name)) == 1), None)
    return multiplied(table.numbers(name), factor_for(spec, name)) if name else None


def recorded_age(
    table: SampleTable, spec: CohortSpec, named: set[str], notes: CohortNotes
) -> pd.Series | None:
    """From a column that the study has not `named`. One that cannot be read is left out, with a note."""
    name = next((name for name in table.text if plain_name(name) in _AGE_COLUMNS), None)
    if name is None or name.casefold() in named:
        return None
    try:
        ages = multiplied(table.numbers(name), factor_for(spec, name)).rename(name)
    except InputError:
        notes.info.append(
            f"The baseline table leaves out {name}, which holds words or a code for missing values."
        )
        return None
    return ages if ages.notna().any() else None


def recorded_sex(table: pd.DataFrame) -> pd.Series | None:
    """Each sample's "male", "female" or "". Codes such as 1 and 2 are not guessed at."""
    for name in table:
        if plain_name(name) in _SEX_COLUMNS:
            sex = table[name].str.strip().str.casefold().map(_SEXES)
            if sex.notna().any():
                return sex.fillna("").astype(str).rename(name)
    return None


def refuse_outcome_by_name(spec: CohortSpec, outcome: Outcome, adjust_for: list[str]) -> None:
    outcome_names = [name.strip().casefold() for name in outcome.columns]
    family = {
        *outcome_names,
        *(f"{name}_{suffix}" for name in outcome_names for suffix in OUTCOME_COMPANIONS),
    }
    keys = {"covariates": spec.covariates, "adjust_for": adjust_for, "cell_counts": spec.cell_counts}
    for key, names in keys.items():
        folded = [name.strip().casefold() for name in names]
        if leaks := [name for name, plain in zip(names, folded, strict=True) if plain in family]:
            raise InputError(f"`{key}` lists {examples(leaks)}, which is the outcome or is derived from it.")
        if len(set(folded)) < len(folded):
            raise InputError(f"`{key}` lists {max(folded, key=folded.count)!r} twice.")


def refuse_outcome_by_value(
    covariates: pd.DataFrame, observed: pd.DataFrame, people: pd.Series, key: str
) -> None:
    """Catch the outcome, or an event, under another name: in other units, recoded, or cut into bands.

    A person's samples with the same values count once, or each person would be a band of their own.
    """
    for name in covariates:
        repeated = pd.concat([people, covariates[name], observed], axis=1, ignore_index=True).duplicated()
        known = ~is_missing(covariates[name]) & ~repeated
        values = covariates[name][known]
        targets = (part[known] for _, part in observed.items())
        if any(_same_ranks(values, target) or _bands(values, target) for target in targets):
            raise InputError(
                f"The covariate {name!r} gives the outcome away: it is the outcome recoded, or is wholly "
                f"confounded with it. Remove it from `{key}`."
            )


def _same_ranks(values: pd.Series, target: pd.Series) -> bool:
    if not pd.api.types.is_float_dtype(values) or len(values) < 2 * _SMALLEST_TELLING_GROUP:
        return False
    return min(values.nunique(), target.nunique()) > 1 and abs(values.rank().corr(target.rank())) > 0.999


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
