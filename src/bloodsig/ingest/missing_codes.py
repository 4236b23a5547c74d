"""Numbers such as -999 that stand for a missing value."""

import re

import pandas as pd

from bloodsig.errors import InputError, examples

_CODE = re.compile(r"-?(9+[789]|7{3,}|8{3,})(\.9+)?|-(77|88)")
_SMALL_CODES = (-1, -4, -9)  # also everyday values of a change score


def refuse_missing_codes(values: pd.Series, name: str, censored: pd.Series | None = None) -> None:
    """Refuse a usual code that lies far from the other values. A censored value, as in >999, is no code."""
    exact = (values if censored is None else values[~censored]).dropna()
    usual = [value for value in exact.unique() if _CODE.fullmatch(f"{value:.15g}")]
    others = values.drop(exact.index[exact.isin(usual)]).dropna()
    codes = [code for code in usual if _is_far(code, others)]
    rest = others[~others.isin(_SMALL_CODES)]
    if rest.nunique() > 2 and rest.min() > 0:
        reach = rest.max() - rest.min()
        codes += [code for code in _SMALL_CODES if (exact == code).any() and rest.min() - code > reach]
    if not codes:
        return
    rest = values[~values.isin(codes)].dropna()
    beside = f" The other values run from {rest.min():g} to {rest.max():g}." if len(rest) else ""
    raise InputError(
        f"Column {name!r} holds {' and '.join(f'{code:.15g}' for code in sorted(codes))}, which looks like a "
        f"code for a missing value, in {examples(exact.index[exact.isin(codes)])}.{beside} Blank those "
        f"cells. If it is a true measurement, write it as {codes[0] + 0.001:.15g}."
    )


def _is_far(code: float, others: pd.Series) -> bool:
    if code < 0 and (others >= 0).all():
        return True
    # Mirrored, so that the code is above. A positive one below the rest, as in 99 platelets, is not far.
    size, others = abs(code), others if code > 0 else -others
    return bool(size - others.max() > 2 * (others.max() - others.min()) and size > 2 * others.max())
