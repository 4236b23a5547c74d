"""Reading a cohort from wherever the study says that it is."""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.errors import InputError, examples
from bloodsig.ingest.adni import read_adni
from bloodsig.ingest.geo.series import read_geo
from bloodsig.ingest.geo.text import is_geo_file
from bloodsig.ingest.labels import one_spelling
from bloodsig.ingest.tables.files import files_in_zip, format_of, is_workbook, open_bytes, open_table
from bloodsig.ingest.tables.matrix import read_expression
from bloodsig.ingest.tables.numbers import parse_numbers
from bloodsig.ingest.tables.text import index_by_sample, plain_name, read_table
from bloodsig.study import CohortSpec


def kind_of_file(path: Path) -> Literal["adni", "geo", "container", "table"]:
    """What a file or folder holds, by its content. A zip of one table is a table."""
    if path.is_dir():
        return "geo" if any(path.glob("[!.]*series_matrix*")) else "adni"
    if zipfile.is_zipfile(path):
        with open_bytes(path), zipfile.ZipFile(path) as archive:
            if not is_workbook(archive) and len(files_in_zip(archive)) > 1:
                return "adni"
    with open_table(path) as file:
        if format_of(file) in ("r", "h5ad"):
            return "container"
    return "geo" if is_geo_file(path) else "table"


def read_cohort(spec: CohortSpec, located: Mapping[str, Path]) -> RawCohort:
    """The cohort with its sample table, whose rows need not be the matrix's."""
    table = read_table(located[spec.samples]) if spec.samples else None
    if adni := spec.adni_options:
        raw = read_adni(located[adni.path], adni.horizon)
    elif spec.geo:
        raw = read_geo(located[spec.geo])
    else:
        assert spec.expression and spec.samples and table is not None
        if located[spec.expression] == located[spec.samples]:
            raise InputError(
                "`expression` and `samples` are the same file, so clinical columns would be taken for genes. "
                "Save the two parts as separate tables."
            )
        raw = read_expression(located[spec.expression], samples=possible_ids(table))
    return raw if table is None else add_sample_table(raw, table)


def possible_ids(table: pd.DataFrame) -> set[str]:
    """The cells of the columns that are varied enough to hold sample ids."""
    filled = (table[column][table[column] != ""] for column in table)
    return {cell for cells in filled if 2 * cells.nunique() > len(cells) for cell in cells}


def add_sample_table(raw: RawCohort, table: pd.DataFrame) -> RawCohort:
    """Join the user's table to what the reader knows. Its order and its columns win."""
    table = index_by_sample(table, raw.expression.index)
    name, notes = table.attrs["name"], list(raw.notes)
    given = {column.casefold() for column in table}
    if replaced := [column for column in raw.samples if column.casefold() in given]:
        notes.append(f"The columns {examples(replaced)} are taken from {name}.")
    samples = table.join(raw.samples.drop(columns=replaced)).fillna("")
    samples.attrs = table.attrs
    expression, features = raw.expression, raw.features
    if copies := _copied_columns(table, expression):
        notes.append(f"{examples(copies)} are columns of {name}, and are not taken as features.")
        expression, features = expression.drop(columns=copies), features.drop(index=copies)
    return replace(raw, expression=expression, samples=samples, features=features, notes=notes)


def _copied_columns(table: pd.DataFrame, expression: pd.DataFrame) -> list[str]:
    """The features that are a column of the table. An outcome left in the matrix would be the best gene."""
    measured = table[table.index.isin(expression.index)]
    columns = [(plain_name(name), measured[name]) for name in measured]
    names = {name for name, _ in columns}
    return [
        feature
        for feature in expression.columns.tolist()
        if (plain := plain_name(feature)) in names
        and any(name == plain and _is_copy(expression[feature], column) for name, column in columns)
    ]


def _is_copy(feature: pd.Series, column: pd.Series) -> bool:
    """The same numbers, or a code for each label. A gene may share only its name with a blood test."""
    column = one_spelling(column)
    column = column[column != ""]
    values = feature.loc[column.index]
    column, values = column[values.notna()], values.dropna()
    if column.nunique() < 2:
        return False
    if any(np.allclose(parse_numbers(column, style)[0], values, rtol=1e-3) for style in ("point", "comma")):
        return True
    coded = (values.groupby(column).nunique() == 1).all() and values.nunique() > 1
    return bool(coded) and 2 * column.nunique() <= len(column)
