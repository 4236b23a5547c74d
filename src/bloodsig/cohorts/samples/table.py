"""The sample table's columns as labels or as numbers, with the study's missing-value codes taken out."""

import re

import pandas as pd

from bloodsig.cohorts.columns import find_column, to_censored, to_numbers
from bloodsig.cohorts.label_matching import label_key, one_spelling
from bloodsig.cohorts.missing_codes import Missing, is_code, listed_codes, refuse_missing_codes
from bloodsig.cohorts.numbers import is_missing, is_missing_cell, looks_numeric
from bloodsig.errors import InputError, examples

_WITH_UNIT = re.compile(
    r"(?P<number>[<>]?=? ?[+\N{MINUS SIGN}-]?[\d.,]*\d)[\s_]*(?P<unit>(?:[%°]|/\D|[^\W\d_]).*)"
)
_FEW_CATEGORIES = 8


class SampleTable:
    """Columns are asked for by the study's spelling."""

    def __init__(self, text: pd.DataFrame, missing: Missing = None) -> None:
        self.text, self.missing = text, missing

    def cells(self, name: str) -> pd.Series:
        """The text, blank where it is a code that the study lists."""
        column = self.text[find_column(self.text, name)]
        if not (codes := listed_codes(self.missing, name)):
            return column
        blanked = column.mask(is_code(without_unit(column), codes) | is_code(column, codes), "")
        blanked.attrs = column.attrs
        return blanked

    def coded(self, name: str) -> int:
        """How many cells hold a code that the study lists."""
        return int((self.cells(name) != self.text[find_column(self.text, name)]).sum())

    def labels(self, name: str) -> pd.Series:
        return one_spelling(self.cells(name))

    def numbers(self, name: str, check_codes: bool = True) -> pd.Series:
        """Floats, NaN where missing. `check_codes` refuses a code that the study has not listed."""
        values = to_numbers(without_unit(self.cells(name)))
        if check_codes:
            refuse_missing_codes(values, str(values.name), self.missing)
        return values

    def numbers_or_labels(self, name: str) -> pd.Series:
        return to_numbers(self.cells(name)) if numeric_share(self.cells(name)) == 1 else self.labels(name)

    def covariate(self, name: str, categorical: bool = False) -> pd.Series:
        """Floats, or text for categories. One word among ages must not turn every age into a category."""
        if categorical:
            return self.labels(name)
        cells = without_unit(self.cells(name))
        known = cells[~is_missing(cells)]
        kinds = known.map(label_key).unique()
        advice = f"If its values are categories, add `categorical: [{name}]` to the cohort."
        if numeric_share(cells) > 0.5:
            try:
                to_numbers(cells)
            except InputError as error:
                if not self.has_words(name):
                    raise
                raise InputError(
                    f"{error} {advice} If that cell means unknown, list it in `missing`."
                ) from error
            return self.numbers(name)
        measured = [kind for kind in kinds if looks_numeric(kind) or _WITH_UNIT.fullmatch(kind)]
        if len(measured) > _FEW_CATEGORIES or len(kinds) > max(_FEW_CATEGORIES, len(known) / 2):
            raise InputError(
                f"Column {name!r} has {len(kinds):,} different values, such as "
                f"{examples(known.unique()[:3])}. If they are measurements, write them as numbers in one "
                f"unit. {advice}"
            )
        return self.labels(name)

    def biomarker(self, name: str) -> pd.Series:
        """Floats; or text, if any value is censored, as in >1700."""
        signs, values = to_censored(without_unit(self.cells(name)))
        refuse_missing_codes(values, str(values.name), self.missing, censored=signs != "")
        if (signs == "").all():
            return values
        return (signs + values.map("{:.12g}".format)).mask(values.isna(), "")

    def has_words(self, name: str) -> bool:
        """Not so where the only trouble is how the numbers are written, as with a thousands separator."""
        return numeric_share(without_unit(self.cells(name))) < 1

    def has(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.text)


def without_unit(column: pd.Series) -> pd.Series:
    """61.3 for 61.3%, if all the numbers have the one unit. A bare -4 or 999 may be a code, and stays."""
    cells = [cell for cell in column[~is_missing(column)].unique() if not re.fullmatch(r"-\d+|9{2,}", cell)]
    candidates = {
        cell: match for cell in cells if not looks_numeric(cell) and (match := _WITH_UNIT.fullmatch(cell))
    }
    units = {re.sub(r"\(s\)$|(?<=..)s$", "", match["unit"].casefold()) for match in candidates.values()}
    if len(units) != 1 or 2 * len(candidates) <= len(cells) or any(map(looks_numeric, cells)):
        return column
    bare = column.map(lambda cell: candidates[cell]["number"] if cell in candidates else cell)
    bare.attrs = column.attrs
    return bare


def numeric_share(column: pd.Series) -> float:
    """The share of the distinct values that are numbers."""
    values = [cell for cell in set(column.tolist()) if not is_missing_cell(cell)]
    return sum(map(looks_numeric, values)) / len(values) if len(values) else 1.0
