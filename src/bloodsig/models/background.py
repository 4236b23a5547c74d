"""Knowing a table from another platform or level, by features beyond the panel."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from bloodsig.errors import InputError
from bloodsig.models.signature_file import Background

MAX_FEATURES, MIN_FEATURES = 200, 20
# In SDs: the median feature's distance from its mean, and its signed offset.
_ONE_SAMPLE, _MANY_SAMPLES = np.array([1.5, 0.5]), np.array([0.6, 0.4])
_MARGIN = 1.3  # over the farthest training sample, or batch
ADAPT = "Make a signature for it with `bloodsig adapt`, from a reference set measured the same way."


def learn_background(
    expression: pd.DataFrame,
    panel: Collection[str],
    response: np.ndarray | None = None,
    batches: pd.Series | None = None,
) -> Background | None:
    """From uncorrected log2 values. It takes well-expressed features that do not follow the `response`, so
    that a table of cases alone does not look foreign."""
    values = expression.to_numpy()
    level = values.mean(axis=0)  # NaN for a feature with gaps
    columns = np.flatnonzero((np.ptp(values, axis=0) > 1e-3) & ~expression.columns.isin(panel))
    if len(columns) < MIN_FEATURES:
        return None
    columns = _evenly(_lower_half(columns, -level[columns]), 2 * MAX_FEATURES)
    x = values[:, columns].astype(float)
    mean, sd = x.mean(axis=0), x.std(axis=0, ddof=1)
    z, kept = (x - mean) / sd, np.arange(len(columns))
    if response is not None:
        kept = _lower_half(kept, np.abs(response @ z))
    kept = _evenly(kept, MAX_FEATURES)
    z, ids = z[:, kept], expression.columns[columns[kept]]
    groups = [] if batches is None else [np.median(z[batches == name], axis=0) for name in batches.unique()]
    limits = (
        np.maximum(least, np.ceil(10 * _MARGIN * _departures(rows).max(axis=0, initial=0)) / 10).tolist()
        for least, rows in ((_ONE_SAMPLE, z), (_MANY_SAMPLES, np.reshape(groups, (-1, len(ids)))))
    )
    means, sds = (dict(zip(ids, own[kept].round(4).tolist(), strict=True)) for own in (mean, sd + 1e-4))
    return Background(means=means, sds=sds, one_sample=next(limits), many_samples=next(limits))


def unlike_training(background: Background | None, values: pd.DataFrame) -> np.ndarray:
    """Which samples are beyond the limits. Raises InputError if the table as a whole is.

    A table with too few of the background's features, such as the panel alone, cannot be checked.
    """
    known = values.columns[values.notna().any()].intersection(list(background.means if background else ()))
    if background is None or len(known) < MIN_FEATURES:
        return np.zeros(len(values), bool)
    z = (values[known] - pd.Series(background.means)[known]) / pd.Series(background.sds)[known]
    (found,) = _departures(z.median().to_numpy()[None])
    allowed = np.hypot(background.many_samples, np.divide(background.one_sample, np.sqrt(len(z))))
    if (found > allowed).any():
        raise InputError(
            f"This table is from another platform or level than the signature's: its typical gene lies "
            f"{found[0]:.1f} SD from the training mean. Its predictions would be wrong. {ADAPT}"
        )
    return np.any(_departures(z.fillna(z.median()).to_numpy()) > np.array(background.one_sample), axis=1)


def _departures(z: np.ndarray) -> np.ndarray:
    return np.c_[np.median(np.abs(z), axis=1), np.abs(np.median(z, axis=1))]


def _lower_half(items: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return np.sort(items[np.argsort(keys, kind="stable")[: max(2 * MIN_FEATURES, len(items) // 2)]])


def _evenly(items: np.ndarray, most: int) -> np.ndarray:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]
