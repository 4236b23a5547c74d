"""The input scales and their reference genes, and the log2 scale that all analysis works on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bloodsig.errors import InputError, did_you_mean, examples
from bloodsig.study import CohortSpec, Scale

MAX_LOG2 = 64  # no instrument reports 2 ** 64
GENES_FOR_A_MEAN_CT = 50  # the mean of fewer follows the disease as much as the amount of RNA


def to_log2(
    expression: pd.DataFrame,
    scale: Scale,
    reference_genes: Sequence[str] = (),
    max_ct: float = np.inf,
    ct_floor: float | None = None,
) -> pd.DataFrame:
    """Convert a samples-by-features table. Each sample is converted on its own, so nothing is learned.

    A Ct value is subtracted from the mean Ct of `reference_genes` (feature ids), or with none named, of the
    sample's detected genes. A sample that lacks a reference gene has no values. A well at `max_ct` or above
    is undetermined, and takes `ct_floor`: as a difference from the reference, it would measure RNA input.
    Counts are set against their total or, as log2(count + 1), against the mean of `reference_genes`.
    """
    if scale == "log2":
        return expression
    if scale == "ct":
        ct = expression.to_numpy()
        max_ct, ct_floor = (np.inf, -np.inf) if ct_floor is None else (max_ct, ct_floor)
        reference = _reference_ct(expression, reference_genes, max_ct)[:, None]
        delta = np.maximum(reference - np.where(ct >= max_ct, np.inf, ct), ct_floor)
        delta = delta.astype(np.result_type(ct.dtype, np.float32))
        return pd.DataFrame(delta, expression.index, expression.columns, copy=False)
    values = np.maximum(expression.to_numpy(), 0)
    if scale == "counts" and len(reference_genes):
        logs = np.log2(values + 1)
        logs -= logs[:, expression.columns.get_indexer(reference_genes)].mean(axis=1, dtype=np.float64)[
            :, None
        ]
        return pd.DataFrame(logs, expression.index, expression.columns, copy=False)
    if scale == "counts":
        values *= 1e6 / np.nansum(values, axis=1, keepdims=True, dtype=np.float64)
    values += 1
    return pd.DataFrame(np.log2(values, out=values), expression.index, expression.columns, copy=False)


def detection_limits(ct: pd.DataFrame, reference_genes: Sequence[str], max_ct: float) -> np.ndarray:
    """For each sample, what `max_ct` comes to in log2. The lowest among training samples is the floor."""
    return (_reference_ct(ct, reference_genes, max_ct) - max_ct).astype(np.float32)


def with_floor(values: np.ndarray, limits: np.ndarray | float, floor: float) -> np.ndarray:
    """Normalised Ct values, with another floor for the wells at or under their sample's detection limit."""
    return np.where(values <= np.reshape(limits, (-1, 1)), floor, np.maximum(values, floor))


def _reference_ct(ct: pd.DataFrame, reference_genes: Sequence[str], max_ct: float) -> np.ndarray:
    if absent := [gene for gene in reference_genes if gene not in ct.columns]:
        raise InputError(f"The table has no Ct values for the reference genes {examples(absent)}.")
    if len(reference_genes):
        return ct[list(reference_genes)].to_numpy(np.float64).mean(axis=1)
    if ct.shape[1] < GENES_FOR_A_MEAN_CT:
        raise InputError(
            f"Ct values need a reference, and the mean of {ct.shape[1]} genes is a poor one (it takes "
            f"{GENES_FOR_A_MEAN_CT}). Name the housekeeping genes, as in `reference_genes: [B2M, GUSB]`."
        )
    return ct.astype(np.float64).where(ct < max_ct).mean(axis=1).to_numpy()


def has_references(values: pd.DataFrame, spec: CohortSpec) -> pd.Series:
    """For each sample, whether all of these reference genes were detected."""
    return (values > 0 if spec.scale == "counts" else values < spec.max_ct).all(axis=1)


def reference_ids(names: list[str], features: pd.DataFrame) -> list[str]:
    """The feature that each name stands for: by its id, or else by its gene symbol."""
    ids, symbols = features.index, features.get("symbol", pd.Series("", features.index, dtype=str))
    matched_ids = []
    for name in names:
        key = name.strip().casefold()
        ways = (ids == name, ids.str.casefold() == key, symbols.str.casefold() == key)
        matches = next((ids[way] for way in ways if way.any()), None)
        if matches is None:
            hint = did_you_mean(name, [*ids, *symbols])
            raise InputError(f"`reference_genes`: the expression table has no gene {name!r}.{hint}")
        if len(matches) > 1:
            raise InputError(
                f"`reference_genes`: {name!r} could be {examples(matches)}. Give one of those ids."
            )
        matched_ids.append(matches[0])
    return list(dict.fromkeys(matched_ids))
