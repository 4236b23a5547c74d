"""Missing-value codes, such as -9 or 999, in an expression table."""

import numpy as np
import pandas as pd

from bloodsig.cohorts.missing_codes import (
    MATRIX,
    Missing,
    code_value,
    is_settled,
    is_usual_code,
    listed_codes,
    overlooked_codes,
)
from bloodsig.cohorts.quality.notes import CohortNotes
from bloodsig.cohorts.scale import MAX_LOG2
from bloodsig.errors import examples

_VALUES_SEEN = 1_000_000
_LOG_GAP = 3  # wider than the step from log2(0 + 0.25) to log2(1 + 0.25)
_PILE = 10  # times as common as any value near it
_MOST_CODES = 3


class _Values:
    """The distinct values of evenly spaced features, and each feature's extremes, with their counts."""

    def __init__(self, expression: pd.DataFrame) -> None:
        values = expression.to_numpy()
        spaced = slice(None, None, max(1, values.size // _VALUES_SEEN))
        ends = [np.delete(reduce(values, axis=0), spaced) for reduce in (np.fmin.reduce, np.fmax.reduce)]
        seen = np.concatenate([values[:, spaced].ravel(), *ends]).astype(np.float32, copy=False)
        self.distinct, self.counts = np.unique(seen[~np.isnan(seen)], return_counts=True)

    def count(self, value: float) -> int:
        return int(self.counts[self.distinct == np.float32(value)].sum())

    def piles_up(self, value: float) -> bool:
        near = (np.abs(self.distinct - value) <= max(1, abs(value) / 20)) & (
            self.distinct != np.float32(value)
        )
        return self.count(value) >= _PILE * self.counts[near].max(initial=1)


def listed_matrix_codes(expression: pd.DataFrame, missing: Missing, notes: CohortNotes) -> list[float]:
    """The codes that the study lists, and that apply to the expression table.

    A list for all columns may hold 88, which is also an everyday count. Such a code applies only if it lies
    outside the table's other values, or is far more common than those beside it.
    """
    codes = [value for code in listed_codes(missing, MATRIX) if (value := code_value(code)) is not None]
    if not codes or is_settled(missing, MATRIX):
        return codes
    values = _Values(expression)
    others = values.distinct[~np.isin(values.distinct, np.array(codes, np.float32))]
    low, high = others.min(initial=np.inf), others.max(initial=-np.inf)
    ordinary = [code for code in codes if low < code < high and not values.piles_up(code)]
    if held := [f"{code:g}" for code in ordinary if values.count(code)]:
        notes.info.append(
            f"In the expression table, {' and '.join(held)} is an ordinary value and is kept. To read it as "
            f"missing there too, write `missing: {{{MATRIX}: [{', '.join(held)}]}}`."
        )
    return [code for code in codes if code not in ordinary]


def blank_listed_codes(expression: pd.DataFrame, codes: list[float]) -> pd.DataFrame:
    if not codes:
        return expression
    return expression.mask(np.isin(expression.to_numpy(np.float32), np.array(codes, np.float32)))


def refuse_matrix_codes(expression: pd.DataFrame, missing: Missing) -> None:
    """Refuse a likely code that lies apart from the other values, or is piled up among them."""
    if is_settled(missing, MATRIX):
        return
    values = _Values(expression)
    distinct = values.distinct
    large = distinct[(np.abs(distinct) >= 77) & (np.abs(distinct) < 1e7)]
    usual = [float(v) for v in large[np.isin(np.floor(np.abs(large)) % 10, (7, 8, 9))] if is_usual_code(v)]
    rest = distinct[~np.isin(distinct, usual)]
    if len(rest) <= _MOST_CODES:
        return
    codes = [code for code in usual if _is_far(code, values.count(code), rest)]
    codes += [code for code in (*usual, -9) if values.piles_up(code)]
    codes += _codes_below(rest, values, expression)
    if codes := sorted(set(codes)):
        held = np.isin(expression.to_numpy(np.float32), np.array(codes, np.float32))
        rest = distinct[~np.isin(distinct, codes)]
        where = (
            f"in {examples(expression.columns[held.any(axis=0)], 3)}. "
            f"The other values run from {rest.min():g} to {rest.max():g}."
        )
        raise overlooked_codes("The expression table", MATRIX, codes, where)


def _is_far(code: float, count: int, rest: np.ndarray) -> bool:
    logarithms = np.abs(rest).max() <= MAX_LOG2 and bool((rest % 1 != 0).any())
    if code < 0:
        return bool(rest[0] >= 0 or code < 3 * rest[0])
    return bool((logarithms or count > 1) and code > 2 * rest[-1])


def _codes_below(rest: np.ndarray, values: _Values, expression: pd.DataFrame) -> list[float]:
    """A few whole numbers, none positive, with a gap between them and all the measurements."""
    for count in range(_MOST_CODES, 0, -1):
        lowest, floor = rest[:count].astype(float).tolist(), rest[count]
        if any(value % 1 or value > 0 for value in lowest):
            continue
        if not all(value in (-1, -4, -9) or values.count(value) > 1 for value in lowest):
            continue
        if rest[-1] > MAX_LOG2:  # counts or intensities, which may well be 0
            apart = lowest[-1] < 0 <= floor
        else:
            apart = floor - lowest[-1] > _LOG_GAP and (lowest[-1] < 0 or _has_scattered_zeros(expression))
        if apart:
            return lowest
    return []


def _has_scattered_zeros(expression: pd.DataFrame) -> bool:
    """Zeros among a feature's measurements. A feature that is 0 throughout is merely not expressed."""
    zeros = (expression.to_numpy() == 0).sum(axis=0)
    return bool(((zeros > 0) & (2 * zeros < len(expression))).sum() > 1)
