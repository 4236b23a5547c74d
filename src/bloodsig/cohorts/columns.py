"""A table's columns: finding one by its name, and reading its text as numbers or dates."""

import re

import numpy as np
import pandas as pd

from bloodsig.cohorts.numbers import find_style, is_missing, parse_numbers
from bloodsig.errors import InputError, did_you_mean, examples

_CENSORED = r"^\s*([<>])=?\s*"
_NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})(?:[ T,].*)?")
_WHOLE_DATE = re.compile(r"\d{8}|\d\D+\d+\D+\d|^(?=.*[A-Za-z]{3}).*\d\D+\d")
_SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30")


def plain_name(name: str) -> str:
    """A column's name in lower case and without punctuation, to compare with the usual names."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column's name as the table spells it."""
    source = table.attrs.get("name", "The sample table")
    matches = [name] if name in table else [c for c in table if c.casefold() == name.strip().casefold()]
    if not matches:
        hint = did_you_mean(name, table.columns) or f" Its columns are {examples(table.columns, 20)}."
        raise InputError(f"{source} has no column {name!r}.{hint}")
    twins = [column for column in (*matches[1:], f"{matches[0]} (2)") if column in table]
    if any(not table[twin].equals(table[matches[0]]) for twin in twins):
        raise InputError(f"{source} has more than one column named {name!r}, and they differ.")
    if samples := table.attrs.get("conflicts", {}).get(matches[0]):
        raise InputError(
            f"{source} has duplicate sample ids whose rows differ in {matches[0]!r}: {samples}. "
            "Give each sample one value there. If the rows are visits or events, choose one with `where`."
        )
    return matches[0]


def to_numbers(column: pd.Series) -> pd.Series:
    """Floats, NaN where the value is missing."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    cells = pd.Series(distinct)
    style = find_style(cells.dropna().str.strip().unique(), _place(column), column.attrs.get("separator", ""))
    values, words = (each[codes] for each in parse_numbers(cells, style))
    if words.any():
        raise bad_cell(column, words, "a number")
    return pd.Series(values, column.index, name=column.name)


def to_censored(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each cell's sign ("<", ">" or "") and number, from text such as 812.5 or >1700."""
    signs = column.str.extract(_CENSORED, expand=False).fillna("")
    bare = column.str.replace(_CENSORED, "", regex=True)
    bare.attrs = column.attrs
    return signs, to_numbers(bare)


def to_dates(column: pd.Series) -> pd.Series:
    """Days, NaT where the value is missing. The whole column decides between day/month and month/day."""
    text = column.astype(str).str.strip().mask(is_missing(column))
    spellings = list(text.dropna().unique())
    day_first = _day_first(spellings, _place(column))
    days = {spelling: _to_day(spelling, day_first) for spelling in spellings}
    dates = pd.Series([days.get(cell) for cell in text], column.index, "datetime64[us]", name=column.name)
    if (unread := dates.isna() & text.notna()).any():
        raise bad_cell(column, unread.to_numpy(), "a date")
    return dates


def _day_first(spellings: list[str], place: str) -> bool:
    dates = [
        match for match in map(_NUMERIC_DATE.fullmatch, spellings) if match and int(match[1]) != int(match[3])
    ]
    day_first = next((date[0] for date in dates if int(date[1]) > 12), None)
    month_first = next((date[0] for date in dates if int(date[3]) > 12), None)
    if day_first and month_first:
        raise InputError(f"{place} mixes {day_first!r} with {month_first!r}. Write dates as YYYY-MM-DD.")
    if not (day_first or month_first) and any(date[2] != "." for date in dates):
        raise InputError(
            f"{place} holds {dates[0][0]!r}, which could be day/month or month/day. "
            "Write dates as YYYY-MM-DD."
        )
    return not month_first


def _to_day(spelling: str, day_first: bool) -> pd.Timestamp | None:
    if re.fullmatch(r"[2-5]\d{4}", spelling):
        return _SPREADSHEET_EPOCH + pd.Timedelta(days=int(spelling))
    if match := _NUMERIC_DATE.fullmatch(spelling):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        form = "%d %m %Y" if len(match[4]) == 4 else "%d %m %y"
        date = pd.to_datetime(f"{day} {month} {match[4]}", format=form, errors="coerce")
    elif _WHOLE_DATE.search(spelling):  # with less, the parser would make up the rest
        date = pd.to_datetime(spelling, format="mixed", errors="coerce")
    else:
        return None
    return None if pd.isna(date) else date.tz_localize(None).normalize()


def _place(column: pd.Series) -> str:
    name = column.attrs.get("name")
    return f"Column {column.name!r}" + (f" of {name}" if name else "")


def bad_cell(column: pd.Series, bad: np.ndarray, wanted: str) -> InputError:
    """The error for the first bad cell, placed by its row's id, or else its number below the header."""
    at = int(bad.argmax())
    label = column.index[at]
    row = f"data row {label + 1}" if isinstance(label, int | np.integer) else f"row {label!r}"
    return InputError(f"{_place(column)} holds {column.iloc[at]!r} in {row}, which is not {wanted}.")
