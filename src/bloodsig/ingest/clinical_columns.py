"""Sample columns among the genes of a table: named as `age` is, or copied from the sample table.

An outcome left in the matrix would be the best gene.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import gammaln

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.columns import plain_name
from bloodsig.cohorts.label_matching import label_key, one_spelling
from bloodsig.cohorts.numbers import as_typed, parse_numbers
from bloodsig.cohorts.scale import MAX_LOG2
from bloodsig.errors import InputError, examples
from bloodsig.ingest.tables.non_genes import NEVER_GENES
from bloodsig.study import Scale

_MOST_OFF_SCALE = 10
_WIDEST_SAMPLE_TABLE = 100

# Under another name, a copy must fit so exactly that no gene would do so by chance.
_ODDS_AGAINST_CHANCE = 100
_CORRELATION = 0.9999
_FEWEST_VALUES = 8  # distinct ones, for a correlation to count
_MOST_CODES = 12
_NUMBER_START = re.compile(r"\W*[0-9]")


def refuse_sample_table(raw: RawCohort, name: str) -> None:
    """For a table that has none of a signature's genes, whichever way round it was read."""
    for labels in ([*raw.expression.columns, *raw.samples.columns], list(raw.expression.index)):
        clinical = [label for label in labels if NEVER_GENES.fullmatch(label.casefold())]
        if clinical and len(labels) <= min(_WIDEST_SAMPLE_TABLE, 8 * len(clinical)):
            raise InputError(
                f"{name} looks like a sample table, not an expression table: it has {examples(clinical)}, "
                "and none of the signature's genes. Give the table of genes, and this one as `samples`."
            )


def without_clinical_columns(
    raw: RawCohort,
    names: Iterable[str | None],
    genes: Collection[str],
    scale: Scale | None,
    never_genes: re.Pattern[str] = NEVER_GENES,
) -> RawCohort:
    """Move the columns with these `names` to the sample table, and drop a few that cannot be on the scale.

    `genes` always stay. So does a name in capitals, since a covariate CRP is not the gene CRP.
    """
    columns, wanted = raw.expression.columns, {label_key(name) for name in names if name}
    others, folded = ~columns.isin(genes), columns.str.casefold()
    clinical = np.array([bool(never_genes.fullmatch(label)) for label in folded.tolist()], bool)
    named = others & (clinical | (folded.isin(wanted) & (columns != columns.str.upper())))
    off_scale = np.fmax.reduce(raw.expression.to_numpy(), axis=0) > MAX_LOG2
    few = off_scale.sum() <= min(_MOST_OFF_SCALE, len(columns) / 2) and others[off_scale].all()
    dropped = columns[named | (off_scale & (few and scale in ("log2", "ct")))]
    if dropped.empty or len(dropped) == len(columns):
        return raw
    samples, given = raw.samples.copy(), set(map(label_key, raw.samples))
    rows = None if raw.sample_rows is None else raw.sample_rows.copy()
    for name in (name for name in columns[named] if label_key(name) not in given):
        cells = raw.expression[name].astype(str).astype(float)  # 61.3, not 61.29999923706055
        samples[name] = cells.map(as_typed).reindex(samples.index, fill_value="")
        if rows is not None:
            rows[name] = samples[name].reindex(rows.index)
    return replace(
        raw,
        expression=raw.expression.drop(columns=dropped),
        features=raw.features.drop(index=dropped),
        samples=samples,
        sample_rows=rows,
        notes=[*raw.notes, f"Not read as expression values: {examples(dropped, 20)}."],
    )


def copied_columns(table: pd.DataFrame, expression: pd.DataFrame) -> list[str]:
    """The features that hold a column's numbers, in any unit, or a code for each of its labels."""
    values, rows = expression.to_numpy(), expression.index.get_indexer(table.index)
    table, rows = table[rows >= 0], rows[rows >= 0]
    varied = np.flatnonzero(np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0))
    names = expression.columns.str.lower().str.replace("[^a-z0-9]", "", regex=True)
    copies: set[int] = set()
    for name in table:
        labels = one_spelling(table[name]).set_axis(rows)
        labels = labels[labels != ""]
        if labels.nunique() < 2:
            continue
        numbers = np.full(len(labels), np.nan)
        if any(map(_NUMBER_START.match, labels.tolist())):
            numbers = max((parse_numbers(labels, style)[0] for style in ("point", "comma")), key=_count)
        # A gene may share only its name with a blood test.
        for at in np.flatnonzero(names == plain_name(name)):
            if _equals_or_codes(values[labels.index, at], labels, numbers):
                copies.add(int(at))
        if 2 * labels.nunique() <= len(labels):
            copies.update(_codes_of(labels, values, varied))
        if len(np.unique(numbers[np.isfinite(numbers)])) >= _FEWEST_VALUES:
            copies.update(_rescalings_of(pd.Series(numbers, labels.index).dropna(), values, varied))
    return expression.columns[sorted(copies)].tolist()


def _count(numbers: np.ndarray) -> int:
    return int(np.isfinite(numbers).sum())


def _equals_or_codes(feature: np.ndarray, labels: pd.Series, numbers: np.ndarray) -> bool:
    known = ~np.isnan(feature)
    feature, labels = feature[known], labels[known]
    if labels.nunique() < 2:
        return False
    pairs = len(set(zip(labels, feature, strict=True)))
    coded = pairs == labels.nunique() <= len(labels) / 2 and np.ptp(feature) > 0
    return bool(coded or np.allclose(numbers[known], feature, rtol=1e-3))


def _codes_of(labels: pd.Series, values: np.ndarray, features: np.ndarray) -> list[int]:
    """The features that have one value for each label. `labels` is indexed by the rows of `values`."""
    kinds, distinct = pd.factorize(labels)
    for kind in range(len(distinct)):
        code = np.full(len(features), np.nan)
        for row in labels.index[kinds == kind]:
            here = values[row, features]
            fits = ~(np.abs(here - code) > 0)
            features, code = features[fits], np.fmax(code, here)[fits]
        if not len(features):
            break
    return [at for at in features if _beyond_chance(values, at, labels.index, len(distinct))]


def _rescalings_of(numbers: pd.Series, values: np.ndarray, features: np.ndarray) -> list[int]:
    """The features that are these numbers in another unit, or cut into bands."""
    numbers, copies = numbers.sort_values(), []
    distinct = numbers.drop_duplicates().index
    for sign in (1, -1):
        rising, last = features, np.full(len(features), -np.inf)
        for row in distinct:
            here = sign * values[row, rising]
            fits = ~(here < last)
            rising, last = rising[fits], np.fmax(last, here)[fits]
            if not len(rising):
                break
        for at in rising:
            feature = pd.Series(values[numbers.index, at], numbers.index, float).dropna()
            if feature.nunique() >= _FEWEST_VALUES:
                copies += [at] * int(abs(feature.corr(numbers)) > _CORRELATION)
            elif feature.nunique() > 1 and (sign * feature).is_monotonic_increasing:
                copies += [at] * _beyond_chance(values, at, numbers.index, 1)
    return copies


def _beyond_chance(values: np.ndarray, at: int, rows: pd.Index, labels: int) -> bool:
    """Among thousands of barely expressed genes, one may have its only reads in the one sample of a kind."""
    feature = values[rows, at]
    codes, sizes = np.unique(feature[~np.isnan(feature)], return_counts=True)
    if not 2 <= len(codes) <= _MOST_CODES:
        return False
    orders = gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum()  # as logarithms
    odds = orders - labels * np.log(len(codes)) - np.log(_ODDS_AGAINST_CHANCE)
    if odds < 0:
        return False
    alike = np.ones(values.shape[1], bool)
    lowest = np.zeros(values.shape[1], int)
    for row in rows:
        alike &= np.isin(values[row], codes) | np.isnan(values[row])
        lowest += values[row] == codes[0]
    return bool(odds > np.log((alike & (lowest == sizes[0])).sum()))
