"""The three input scales, and the log2 scale that all analysis works on."""

import numpy as np
import pandas as pd

from bloodsig.study import Scale

MAX_LOG2 = 64  # no instrument reports 2 ** 64


def to_log2(expression: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Convert a samples-by-features table. Each sample is converted on its own, so nothing is learned."""
    if scale == "log2":
        return expression
    values = np.maximum(expression.to_numpy(), 0)
    if scale == "counts":
        values *= 1e6 / np.nansum(values, axis=1, keepdims=True, dtype=np.float64)
    values += 1
    return pd.DataFrame(np.log2(values, out=values), expression.index, expression.columns, copy=False)
