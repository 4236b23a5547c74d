"""Working copies of the matrix for the quality checks. None of this reaches the analysis."""

from collections.abc import Iterator

import numpy as np

VARIABLE_FEATURES = 2000
_BLOCK_VALUES = 2_000_000


def filled(values: np.ndarray) -> np.ndarray:
    """A float64 copy with each missing value at its feature's mean."""
    copy = values.astype(np.float64)
    missing = np.isnan(copy)
    if missing.any():
        means = np.nansum(copy, axis=0) / np.maximum((~missing).sum(axis=0), 1)
        copy = np.where(missing, means, copy)
    return copy


def feature_blocks(values: np.ndarray) -> Iterator[np.ndarray]:
    step = max(1, _BLOCK_VALUES // len(values))
    return (values[:, start : start + step] for start in range(0, values.shape[1], step))


def variances(values: np.ndarray) -> np.ndarray:
    return np.concatenate([filled(block).var(axis=0) for block in feature_blocks(values)])


def most_variable(spread: np.ndarray) -> np.ndarray:
    """The positions of the features with the largest spread, leaving out constant ones."""
    varied = np.flatnonzero(spread > 1e-12)
    if len(varied) <= VARIABLE_FEATURES:
        return varied
    varied = varied[spread[varied] >= np.partition(spread[varied], -VARIABLE_FEATURES)[-VARIABLE_FEATURES]]
    return np.sort(varied[np.argsort(-spread[varied], kind="stable")[:VARIABLE_FEATURES]])


def unit_rows(values: np.ndarray) -> np.ndarray:
    """Rows whose dot products are their correlations. A constant row correlates with nothing."""
    centred = values - values.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(lengths > 1e-9, lengths, np.inf)
