"""Reading a cohort from wherever the study says that it is."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bloodsig.cohort import RawCohort
from bloodsig.errors import InputError, examples
from bloodsig.ingest.adni import read_adni
from bloodsig.ingest.geo import read_geo
from bloodsig.ingest.matrix import read_expression
from bloodsig.ingest.numbers import parse_numbers
from bloodsig.ingest.text import index_by_sample, read_table
from bloodsig.study import CohortSpec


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
    if copies := [column for column in table if _is_also_a_feature(table[column], expression)]:
        notes.append(f"{examples(copies)} are columns of {name}, and are not taken as features.")
        expression, features = expression.drop(columns=copies), features.drop(index=copies)
    return replace(raw, expression=expression, samples=samples, features=features, notes=notes)


def _is_also_a_feature(column: pd.Series, expression: pd.DataFrame) -> bool:
    """A clinical column left in the matrix would be selected as the best gene of all."""
    if column.name not in expression:
        return False
    column = column[column.index.isin(expression.index)]
    values = expression[column.name].loc[column.index].to_numpy()
    return any(
        np.allclose(parse_numbers(column, style)[0], values, rtol=1e-3, equal_nan=True)
        for style in ("point", "comma")
    )
