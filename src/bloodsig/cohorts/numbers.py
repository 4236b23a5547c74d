"""Numbers and missing values as people write them."""

import re
from collections.abc import Iterable
from datetime import datetime, time
from typing import Literal

import numpy as np
import pandas as pd

from bloodsig.errors import InputError

Style = Literal["point", "grouped", "comma", "dotted"]  # 1234.5; 1,234.5; 1234,5 or 1.234,5; 1.234.567

_CLINICAL_BLANKS = ("'--", "[Not Available]", "[Not Applicable]")  # the GDC's and cBioPortal's
MISSING = ("", ".", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", *_CLINICAL_BLANKS)
_MISSING_KEYS = {word.lower() for word in MISSING}
UNDETERMINED = r"(?i:undet(?:ermined|ected|\.)?|no ?c[tq])"  # a qPCR well that never crossed the threshold

_SIGN = "[+\N{MINUS SIGN}-]?"
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_SPACED = "[1-9][0-9]{0,2}(?:[ '\u00a0\u202f][0-9]{3})+"
_DOTTED = r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+"
_PATTERNS: dict[Style, str] = {
    "point": rf"{_SIGN}(?:(?:[0-9]+|{_SPACED})\.?[0-9]*|\.[0-9]+){_EXPONENT}",
    "grouped": _SIGN + r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?",
    "comma": rf"{_SIGN}(?:(?:[0-9]+|{_SPACED})(?:,[0-9]*)?|{_DOTTED},[0-9]+){_EXPONENT}",
    "dotted": rf"{_SIGN}{_DOTTED}",
}
_ALSO: dict[Style, Style] = {"grouped": "point", "dotted": "comma"}  # for the numbers below 1000
_POINT, _GROUPED, _COMMA, _POINT_GROUPS = (re.compile(pattern) for pattern in _PATTERNS.values())


def as_typed(cell: object) -> str:
    """A workbook's or Parquet file's value as a person would have typed it: 7, not 7.0."""
    if isinstance(cell, float):
        return "" if cell != cell else repr(cell).removesuffix(".0")
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return "" if cell is None else str(cell)


def is_missing_cell(cell: object) -> bool:
    return str(cell).strip().lower() in _MISSING_KEYS


def is_missing(column: pd.Series) -> pd.Series:
    codes, cells = pd.factorize(column)  # a blank has the code -1
    missing = np.array([*map(is_missing_cell, cells.tolist()), True])
    return pd.Series(missing[codes], column.index, name=column.name)


def looks_numeric(cell: str) -> bool:
    return bool(
        _POINT.fullmatch(cell)
        or _COMMA.fullmatch(cell)
        or _GROUPED.fullmatch(cell)
        or _POINT_GROUPS.fullmatch(cell)
    )


def has_marks(cell: str) -> bool:
    return "." in cell or "," in cell


def find_style(cells: Iterable[str], place: str, separator: str = "") -> Style:
    """What points and commas mean in these cells. In a file cut by semicolons, commas mark decimals."""
    cells = list(cells)
    commas = [cell for cell in cells if "," in cell and looks_numeric(cell)]
    if not commas:
        return _point_style(list(dict.fromkeys(cells)), place, separator)
    points = [cell for cell in cells if "." in cell and _POINT.fullmatch(cell)]
    decimal = sum(not _GROUPED.fullmatch(cell) for cell in commas)
    if decimal:
        return "comma" if len(commas) >= len(points) else "point"
    if points or not all(map(_COMMA.fullmatch, commas)):
        return "grouped"
    if separator == ";":
        return "comma"
    raise InputError(
        f"{place} holds {commas[0]!r}, whose comma could mark decimals or thousands. "
        "Save it with decimal points and no thousands separators."
    )


def _point_style(cells: list[str], place: str, separator: str) -> Style:
    """812 beside 1.791 may be thousands. True decimals are all padded to one length, or vary in length."""
    dotted = []
    for cell in cells:
        if _POINT_GROUPS.fullmatch(cell):
            dotted.append(cell)
        elif "." in cell and _POINT.fullmatch(cell):
            return "point"
    if any(cell.count(".") > 1 for cell in dotted):
        return "dotted"
    # Where semicolons separate, points often mark thousands, so less evidence raises the doubt.
    whole = re.compile(r"-?[1-9]\d{0,2}" if separator == ";" else r"-?(?!999)[1-9]\d\d")
    if dotted and (plain := next(filter(whole.fullmatch, cells), None)):
        raise InputError(
            f"{place} holds {plain!r} beside {dotted[0]!r}, whose point could mark decimals or thousands. "
            "Save it without thousands separators, or with the same number of decimals in every cell."
        )
    return "point"


def parse_numbers(cells: pd.Series, style: Style) -> tuple[np.ndarray, np.ndarray]:
    """The cells' values, NaN where there is none, and which cells are neither a number nor missing."""
    text = cells.astype(str).str.strip().str.replace("\N{MINUS SIGN}", "-")
    pattern = f"(?:{_PATTERNS[_ALSO.get(style, style)]}|{_PATTERNS[style]})"
    valid = text.str.fullmatch(pattern).to_numpy(bool)
    plain = text[valid].str.replace(
        "[^0-9eE+.-]" if style in ("point", "grouped") else "[^0-9eE+,-]", "", regex=True
    )
    values = np.full(len(text), np.nan)
    values[valid] = plain.str.replace(",", ".").astype(float)
    words = ~valid
    words[~valid] = ~is_missing(text[~valid]).to_numpy()
    return values, words | np.isinf(values)
