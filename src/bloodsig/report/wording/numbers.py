"""Numbers as a reader wants them: rounded alike down a column, with a real minus sign."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

BLANK, TIMES = "\N{EN DASH}", "\N{MULTIPLICATION SIGN}"
_IN_OUTCOME_UNITS = ("mae", "rmse")
_SMALL_P = 0.001


def number(value: float, decimals: int = 2, signed: bool = False) -> str:
    if pd.isna(value):
        return BLANK
    plus = "+" if signed and round(value, decimals) else ""
    return f"{value:{plus}z,.{decimals}f}".replace("-", "\N{MINUS SIGN}").replace("inf", "∞")


def decimals_for(values: Iterable[float]) -> int:
    """Enough for three figures of the largest value."""
    largest = max((abs(value) for value in values if np.isfinite(value)), default=0)
    return int(np.clip(2 - np.floor(np.log10(largest)), 0, 12)) if largest else 2


def metric_decimals(metric: str, values: Iterable[float]) -> int:
    return decimals_for(values) if metric in _IN_OUTCOME_UNITS else 3 if metric == "brier" else 2


def numbers(values: pd.Series, decimals: int | None = None, signed: bool = False) -> list[str]:
    decimals = decimals_for(values.dropna()) if decimals is None else decimals
    return [number(value, decimals, signed) for value in values]


def counts(values: pd.Series) -> list[str]:
    return numbers(values, 0)


def percents(shares: Iterable[float]) -> list[str]:
    return [BLANK if pd.isna(share) else f"{share:.0%}" for share in shares]


def share(value: float) -> str:
    """One that the study states, with all of its digits."""
    return f"{100 * value:g}%"


def p_value(p: float) -> str:
    return f"< {_SMALL_P}" if p < _SMALL_P else number(p, 3 if p < 0.1 else 2)


def p_values(values: Iterable[float]) -> list[str]:
    return [p_value(p) for p in values]


def span(low: float, high: float, decimals: int = 2, signed: bool = False) -> str:
    if pd.isna(low) or pd.isna(high):
        return BLANK
    return f"{_bound(low, decimals, signed)} to {_bound(high, decimals, signed)}"


def _bound(value: float, decimals: int, signed: bool) -> str:
    """With up to two more decimals, where it takes them to show which side of zero the bound is on."""
    enough = (more for more in range(decimals, decimals + 3) if round(value, more))
    return number(value, next(enough, decimals), signed)


def estimate(value: float, low: float, high: float, decimals: int = 2, signed: bool = False) -> str:
    bounds = span(low, high, decimals, signed)
    return number(value, decimals, signed) + ("" if bounds == BLANK else f" ({bounds})")


def with_interval(value: float, low: float, high: float, signed: bool = False) -> str:
    """For a sentence."""
    return f"{number(value, signed=signed)} (95% interval {span(low, high, signed=signed)})"


def estimates(
    rows: pd.DataFrame,
    value: str = "value",
    decimals: int = 2,
    signed: bool = False,
    bounds: tuple[str, str] = ("low", "high"),
) -> list[str]:
    columns = (rows[name].tolist() for name in (value, *bounds))
    return [estimate(middle, low, high, decimals, signed) for middle, low, high in zip(*columns, strict=True)]


def counted(count: float, noun: str) -> str:
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{count:,.0f} {noun if count == 1 else plural}"


def unsigned_zeros(sentence: str) -> str:
    """For a sentence that a table holds ready-made."""
    return re.sub(r"(?<=[ (])[-+](0\.0+)(?!\d)", r"\1", sentence)


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def yes_no(flags: Iterable[bool]) -> list[str]:
    return ["yes" if flag else "no" for flag in flags]
