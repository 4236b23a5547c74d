"""Telling log2 values, linear values, counts and Ct values apart."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bloodsig.cohorts.matrix_codes import blank_listed_codes, listed_matrix_codes, refuse_matrix_codes
from bloodsig.cohorts.missing_codes import Missing
from bloodsig.cohorts.quality.notes import CohortNotes
from bloodsig.cohorts.scale import MAX_LOG2
from bloodsig.errors import InputError, examples
from bloodsig.study import Scale

_USUAL_LOG2_MAX = 30  # a billion reads of one gene
_USUAL_CT_MEDIAN = (16, 41)  # as log2, the typical gene would have 65,000 reads
_QPCR_TARGETS, _QPCR_CYCLES = 400, 40  # after preamplification, a panel's Ct values are as low as log2 values
_WHOLE_GENOME = 1000  # with this many features, linear values or counts reach far past _USUAL_LOG2_MAX
_MANY_FEATURES = 100
_FEATURES_FOR_A_LEVEL = 5
_UNEQUAL_DEPTH = 1.3
_LOG_BASES = (1 / np.log(2), np.log(10), np.log2(10))  # log2 over ln, ln over log10, log2 over log10
_VALUES_SEEN = 1_000_000


def validate_values(expression: pd.DataFrame, scale: Scale, missing: Missing = None) -> pd.DataFrame:
    """A samples-by-features table of one sample or more, with the codes in a cohort's `missing` made NaN.

    Refuses a missing-value code that is not listed, a mix of scales, and values that contradict `scale`.
    """
    expression = blank_listed_codes(expression, listed_matrix_codes(expression, missing, CohortNotes()))
    refuse_matrix_codes(expression, missing)
    refuse_mixed_scales(expression)
    check_scale(expression, scale)
    return expression


def detect_scale(expression: pd.DataFrame) -> Scale:
    """The scale of a samples-by-features table, where its values leave no doubt."""
    low, high = _range(expression)
    seen = _some_values(expression)
    nonzero = seen[seen != 0]
    whole = _whole_share(nonzero)
    small_panel = expression.shape[1] < _QPCR_TARGETS and high <= _QPCR_CYCLES
    usual_ct = high <= MAX_LOG2 and _USUAL_CT_MEDIAN[0] < np.median(seen) < _USUAL_CT_MEDIAN[1]
    if low >= 0 and (small_panel or usual_ct):
        doubt = "qPCR Ct values, where a higher number means less RNA, or logarithms or other small values"
    elif high <= _USUAL_LOG2_MAX:
        # Logarithms may be rounded, but they do not pile up near zero as small counts or fractions do.
        piled = high <= 1 or (expression.shape[1] < _WHOLE_GENOME and high > 8 * np.median(seen))
        if low < 0 or not (piled or (whole == 1 and np.median(nonzero) <= 3)):
            return "log2"
        doubt = "logarithms or small linear values or counts"
    elif high <= MAX_LOG2 or np.mean(nonzero > _USUAL_LOG2_MAX) < 0.005:
        doubt = "linear values, or logarithms with a few wrong cells"
    elif low >= 0 and whole == 1:
        return "counts"
    elif low < 0 or not _may_be_estimated_counts(expression, nonzero):
        return "linear"
    else:
        doubt = (
            "estimated counts (as from Salmon, kallisto or RSEM) or linear values (TPM, FPKM, intensities)"
        )
    raise InputError(
        f"The values run from {low:g} to {high:g} and could be {doubt}. "
        "Say which scale they are on, with `scale`: log2, linear, counts or ct."
    )


def _may_be_estimated_counts(expression: pd.DataFrame, nonzero: np.ndarray) -> bool:
    """Counts taken as linear would keep each sample's depth, which may follow the outcome."""
    if _whole_share(nonzero) >= 0.25:
        return True
    totals = np.nansum(expression.to_numpy(), axis=1, dtype=np.float64)
    if np.median(nonzero) < 2 or (totals.size > 1 and totals.max() < 1.01 * totals.min()):
        return False  # too small to be reads; or already scaled to one total, as TPM is
    if _whole_share(nonzero) > 0.02 + 2 * np.mean(nonzero % 1 == 0.5):
        return True  # more whole numbers than rounding gives: genes whose reads all map uniquely
    levels = [np.log(row[row > 0]).mean() for row in _some_rows(expression) if (row > 0).any()]
    return bool(np.ptp(np.quantile(levels, [0.05, 0.95])) > np.log(_UNEQUAL_DEPTH))


def check_scale(expression: pd.DataFrame, scale: Scale) -> None:
    low, high = _range(expression)
    if scale in ("log2", "ct") and max(high, -low) > MAX_LOG2:
        extreme = high if high > MAX_LOG2 else low
        feature = expression.columns[(expression.to_numpy() == extreme).any(axis=0).argmax()]
        doubt = "Are they linear, or counts?" if extreme > 0 else "If that is a code, list it in `missing`."
        raise InputError(
            f"The scale is taken to be {scale}, but the values reach {extreme:g} in {feature!r}. {doubt}"
        )
    if scale == "ct" and low <= 0:
        raise InputError(
            f"The scale is given as ct, but the values go down to {low:g}. If that is a code, list it in "
            "`missing`. Delta Ct values need their sign turned, so more RNA is higher, and `scale: log2`."
        )
    if scale in ("linear", "counts") and high <= MAX_LOG2 and _look_like_logarithms(expression, scale, high):
        raise InputError(
            f"The scale is given as {scale}, but no value of {expression.shape[1]:,} features is over "
            f"{high:g}. They look like log2 values, or Ct values."
        )
    if scale == "counts" and low < 0:
        raise InputError(f"The scale is given as counts, but the values go down to {low:g}.")
    if scale == "counts" and (empty := np.fmax.reduce(expression.to_numpy(), axis=1) == 0).any():
        raise InputError(f"Every count is 0 in the samples {examples(expression.index[empty])}.")


def _look_like_logarithms(expression: pd.DataFrame, scale: Scale, high: float) -> bool:
    """False for fractions and for ratios to a reference, which are linear although they are small."""
    seen, features = _some_values(expression), expression.shape[1]
    if scale == "counts" and _whole_share(seen[seen != 0]) < 0.25:
        return True
    if np.quantile(seen, 0.75) <= 2:
        return False
    many = _WHOLE_GENOME if scale == "linear" else _MANY_FEATURES
    unskewed = features >= _MANY_FEATURES and high <= 3 * np.median(seen)
    return bool(unskewed or (features >= many and high <= _USUAL_LOG2_MAX))


def refuse_mixed_scales(expression: pd.DataFrame) -> None:
    """Refuse a table in which only some samples were logged or centred. Every gene would tell them apart."""
    if len(expression) < 2 or expression.shape[1] < _FEATURES_FOR_A_LEVEL:
        return
    rows = {at: row for at, row in enumerate(_some_rows(expression)) if _has_a_level(row)}
    if len(rows) < 2:
        return
    levels = np.array(
        [np.sort(r)[[(len(r) - 1) // 2, int((len(r) - 1) * 0.99)]] for r in rows.values()], float
    )
    ids = expression.index[list(rows)]
    for lower, kinds in _two_kinds(levels[:, 0], levels[:, 1], expression.shape[1] >= _MANY_FEATURES):
        raise InputError(
            f"The samples are not all on one scale: {examples(ids[lower], 3)} look {kinds[0]}, while "
            f"{examples(ids[~lower], 3)} look {kinds[1]}. Put every sample on the same scale."
        )


def _has_a_level(row: np.ndarray) -> bool:
    """Not so for a failed library: its counts are small too, but more skewed than rounded logarithms."""
    if len(row) < _FEATURES_FOR_A_LEVEL:
        return False
    return not (_whole_share(row) == 1 and 2 * np.median(row) <= np.quantile(row, 0.99) <= MAX_LOG2)


def _two_kinds(
    median: np.ndarray, top: np.ndarray, many: bool
) -> Iterator[tuple[np.ndarray, tuple[str, str]]]:
    """From each sample's median and 99th percentile: which samples are of the lower kind, and the kinds."""
    logged = top <= _USUAL_LOG2_MAX
    if 0 < logged.sum() < len(top):
        apart = top[~logged].min() > max(MAX_LOG2, 3 * top[logged].max())
        if apart and 0.25 < np.median(top[logged]) / np.log2(np.median(top[~logged])) < 1.6:
            yield logged, ("like logarithms", "linear")
    if not many or top.max() > MAX_LOG2:
        return
    centred = np.abs(median) < 1
    if (
        0 < centred.sum() < len(top)
        and median[~centred].min() > 4
        and top[centred].max() < top[~centred].min() / 2
    ):
        yield centred, ("centred", "uncentred")
    if median.min() > 0:
        ordered = np.sort(top)
        steps = ordered[1:] / ordered[:-1]
        lower = top <= ordered[steps.argmax()]
        if steps.max() > 1.2:
            ratios = np.array([np.median(level[~lower]) / np.median(level[lower]) for level in (median, top)])
            if any(np.allclose(ratios, base, rtol=0.04) for base in _LOG_BASES):
                yield lower, ("like logarithms to a larger base", "like log2 or ln")


def _whole_share(values: np.ndarray) -> float:
    return float(np.mean(values == np.round(values))) if values.size else 1.0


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


def _some_rows(expression: pd.DataFrame) -> Iterator[np.ndarray]:
    """Each sample's values of a few thousand evenly spaced features."""
    some = expression.to_numpy()[:, :: max(1, expression.shape[1] // (2 * _WHOLE_GENOME))]
    return (row[~np.isnan(row)] for row in some)
