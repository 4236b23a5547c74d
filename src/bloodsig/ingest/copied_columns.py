"""Features that are a column of the sample table. An outcome left in the matrix would be the best gene."""

import re

import numpy as np
import pandas as pd
from scipy.special import gammaln

from bloodsig.cohorts.columns import plain_name
from bloodsig.cohorts.label_matching import one_spelling
from bloodsig.cohorts.numbers import parse_numbers

# Under another name, a copy must fit so exactly that no gene would do so by chance.
_ODDS_AGAINST_CHANCE = 100
_CORRELATION = 0.9999
_FEWEST_VALUES = 8  # distinct ones, for a correlation to count
_MOST_CODES = 12
_NUMBER_START = re.compile(r"\W*[0-9]")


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
