"""Telling log2 values, linear values and counts apart."""

import numpy as np
import pandas as pd

from bloodsig.cohorts.scale import MAX_LOG2
from bloodsig.errors import InputError, examples
from bloodsig.study import Scale

_USUAL_LOG2_MAX = 30  # a billion reads of one gene
_WHOLE_GENOME = 1000  # with this many features, linear values or counts reach far past _USUAL_LOG2_MAX
_VALUES_SEEN = 1_000_000


def detect_scale(expression: pd.DataFrame) -> Scale:
    """The scale of a samples-by-features table, where its values leave no doubt."""
    low, high = _range(expression)
    seen = _some_values(expression)
    nonzero = seen[seen != 0]
    whole = float(np.mean(nonzero == np.round(nonzero))) if nonzero.size else 1.0
    if high <= _USUAL_LOG2_MAX:
        # Logarithms may be rounded, but they do not pile up near zero as small counts or fractions do.
        piled = high <= 1 or (expression.shape[1] < _WHOLE_GENOME and high > 8 * np.median(seen))
        if low < 0 or not (piled or (whole == 1 and np.median(nonzero) <= 3)):
            return "log2"
        doubt = "logarithms or small linear values or counts"
    elif high <= MAX_LOG2 or np.mean(nonzero > _USUAL_LOG2_MAX) < 0.005:
        doubt = "linear values, or logarithms with a few wrong cells"
    elif low < 0 or whole < 0.25:
        return "linear"
    elif whole == 1:
        return "counts"
    else:
        doubt = "estimated counts or linear values"
    raise InputError(
        f"The values run from {low:g} to {high:g} and could be {doubt}. "
        "Say which scale they are on: log2, linear or counts."
    )


def check_scale(expression: pd.DataFrame, scale: Scale) -> None:
    low, high = _range(expression)
    if scale in ("log2", "ct"):
        if max(high, -low) > MAX_LOG2:
            extreme = high if high > MAX_LOG2 else low
            feature = expression.columns[(expression.to_numpy() == extreme).any(axis=0).argmax()]
            doubt = "Are they linear, or counts?" if extreme > 0 else "Leave missing values blank."
            raise InputError(
                f"The scale is taken to be log2, but the values reach {extreme:g} in {feature!r}. {doubt}"
            )
    elif high <= _USUAL_LOG2_MAX and expression.shape[1] >= _WHOLE_GENOME and _piles_above_zero(expression):
        raise InputError(
            f"The scale is given as {scale}, but no value of {expression.shape[1]:,} features is over "
            f"{high:g}. They look like log2 values."
        )
    elif scale == "counts" and low < 0:
        raise InputError(f"The scale is given as counts, but the values go down to {low:g}.")
    elif scale == "counts" and (empty := np.fmax.reduce(expression.to_numpy(), axis=1) == 0).any():
        raise InputError(f"Every count is 0 in the samples {examples(expression.index[empty])}.")


def _piles_above_zero(expression: pd.DataFrame) -> bool:
    """False for fractions and for ratios to a reference, which are linear although they are small."""
    seen = _some_values(expression)
    return bool(np.quantile(seen, 0.75) > 2)


def _range(expression: pd.DataFrame) -> tuple[float, float]:
    values = expression.to_numpy()
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if np.isnan(high):
        raise InputError("Every expression value is missing.")
    return float(low), float(high)


def _some_values(expression: pd.DataFrame) -> np.ndarray:
    """The values of evenly spaced features."""
    values = expression.to_numpy()
    some = values[:, :: max(1, values.size // _VALUES_SEEN)]
    if np.isnan(some).all():
        some = values
    return some[~np.isnan(some)]
