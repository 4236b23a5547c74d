"""The one way from new samples to predictions, which the class, the command, the API and the page share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

import numpy as np
import pandas as pd

from bloodsig.cohorts.scale import MAX_LOG2, to_log2
from bloodsig.errors import InputError, examples
from bloodsig.study import Scale

if TYPE_CHECKING:
    from bloodsig.models.signature import Signature

FAR = 2.0  # outside the training range: in log2 units, or in quarters of that range if they are larger
MIN_COUNT_FEATURES, FEW_COUNT_FEATURES = 0.5, 0.9  # of those in the training table
_TOLERANCE = 1e-4  # log2 units; the training range was stored from 32-bit values

SIMULATED = "Simulated signature: it says nothing about real people."
EMPTY = "The signature has no features, so everyone gets the same prediction."


@dataclass(frozen=True)
class Assessment:
    """Both frames have a row for each sample. One that lacks a panel value has NaN and a warning."""

    results: pd.DataFrame  # predicted; low and high (NaN for a probability); risk_band; warnings (a list)
    contributions: pd.DataFrame  # by feature; with the base value, they add up to the prediction or log-odds
    base_value: float

    def table(self) -> pd.DataFrame:
        """The layout of `bloodsig predict`."""
        results = self.results.assign(
            warnings=self.results["warnings"].map(" ".join), base_value=self.base_value
        )
        parts = [
            results[["predicted", "low", "high", "warnings", "base_value"]],
            self.contributions.add_prefix("contribution_"),
            results[["risk_band"]],
        ]
        return pd.concat(parts, axis=1).rename_axis("sample").reset_index()


def assess(
    signature: "Signature", expression: pd.DataFrame, batches: pd.Series | None, scale: Scale
) -> Assessment:
    panel = signature.panel.astype(dict.fromkeys(["coefficient", "mean", "sd", "low", "high"], float))
    values = _log2_panel(signature, expression.rename(columns=str), scale)
    _refuse_wrong_scale(values, panel, scale)
    named = _batch_names(batches, expression.index)
    values = signature.correct(values, named)
    contributions = (values - panel["mean"]) / panel["sd"] * panel["coefficient"]
    predicted = signature.from_composite(contributions.to_numpy(float).sum(axis=1))
    below, above = signature.residual_quantiles or (np.nan, np.nan)
    for_all = _general_warnings(signature, expression, scale)
    warnings = [
        [*for_all, *_batch_warnings(signature, batch), *_value_warnings(signature, row)]
        for batch, row in zip(named, values.to_numpy(), strict=True)
    ]
    results = {
        "predicted": predicted,
        "low": predicted + below,
        "high": predicted + above,
        "risk_band": [_band(signature, value) for value in predicted],
        "warnings": warnings,
    }
    return Assessment(
        pd.DataFrame(results, expression.index),
        contributions.set_axis(expression.index).rename_axis(columns=None),
        signature.intercept,
    )


def _log2_panel(signature: "Signature", expression: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """The panel's columns in log2, with numbered rows, since sample names may repeat."""
    if scale not in get_args(Scale):
        raise InputError(f"The scale is one of {examples(get_args(Scale))}, not {scale!r}.")
    if not len(expression):
        raise InputError("There is no sample to score.")
    ids = signature.panel.index
    _require_panel(signature, expression)
    if scale != "counts" or ids.empty:
        return to_log2(_numbers(expression[ids]), scale).reset_index(drop=True)
    if expression.shape[1] < MIN_COUNT_FEATURES * signature.measured_features:
        raise InputError(
            f"This count table has {expression.shape[1]:,} features and the training table had "
            f"{signature.measured_features:,}. Counts are divided by each sample's total, so give the whole "
            "table, or give log2(CPM + 1) values and set the scale to log2."
        )
    counts = _numbers(expression)
    if (low := np.nanmin(counts)) < 0 or np.nanmax(counts) <= MAX_LOG2:
        raise InputError(
            f"The values run from {low:g} to {np.nanmax(counts):g}, so they are not on the counts scale."
        )
    if (empty := counts.sum(axis=1) == 0).any():
        raise InputError(f"Sample {examples(counts.index[empty])} has no counts at all.")
    return to_log2(counts, scale)[ids].reset_index(drop=True)


def _require_panel(signature: "Signature", expression: pd.DataFrame) -> None:
    ids, columns = signature.panel.index, expression.columns
    if len(twice := ids.intersection(columns[columns.duplicated()])):
        raise InputError(f"The data has more than one column for {examples(twice)}.")
    lacking = [f for f in signature.features if f.id not in columns or expression[f.id].isna().all()]
    if not lacking:
        return
    hint = "Features are matched by their ids, exactly."
    if ids.isin(expression.index).all():
        hint = "The table is the wrong way round: samples go in rows."
    elif any(f.symbol != f.id and f.symbol in columns for f in lacking):
        hint += " To test it on another platform by gene, add the data to a study as a validation cohort."
    names = examples((feature.id for feature in lacking), limit=len(lacking))
    raise InputError(f"The data has no values for {names}, which the signature needs. {hint}")


def _numbers(table: pd.DataFrame) -> pd.DataFrame:
    for name in table.select_dtypes(exclude="number"):
        if (words := table[name].notna() & pd.to_numeric(table[name], errors="coerce").isna()).any():
            raise InputError(f"{name!r} holds {examples(table[name][words], 1)}, which is not a number.")
    values = table.to_numpy(float, na_value=np.nan)
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise InputError(f"{examples(table.columns[infinite])} holds a value that is not finite.")
    return pd.DataFrame(values, table.index, table.columns, copy=False)


def _refuse_wrong_scale(values: pd.DataFrame, panel: pd.DataFrame, scale: Scale) -> None:
    """Refuse what is impossible, and what is far from the training range but would fit on another scale."""
    known = values.to_numpy()
    if (impossible := (np.abs(known) > MAX_LOG2).any(axis=0)).any():
        raise InputError(
            f"{examples(values.columns[impossible])} is far outside the training range, and cannot be on "
            f"the {scale} scale."
        )

    low, high = panel["low"].to_numpy(), panel["high"].to_numpy()
    unit = np.maximum(1, (high - low) / 4)

    def misfit(reading: np.ndarray) -> float:
        """How far the median value lies outside its feature's training range."""
        return float(np.nanmedian(np.abs(reading - np.clip(reading, low, high)) / unit))

    if not known.size or misfit(known) <= FAR:
        return
    looks = ""
    if scale != "log2" and misfit(np.exp2(known) - 1) < FAR / 2:
        looks = "they look as if they were log2 already"
    elif scale == "log2" and misfit(np.log2(np.maximum(known, 0) + 1)) == 0:
        looks = "they look linear"
    elif scale == "log2" and np.nanmin(known) < 0 and np.nanmedian(np.abs(known)) < FAR:
        looks = "they look centred or standardised"
    if looks:
        raise InputError(
            f"Read on the {scale} scale, most of the panel's values are far outside the training range: "
            f"{looks}. Give the data as the training data was, or state its scale."
        )


def _batch_names(batches: pd.Series | None, samples: pd.Index) -> pd.Series:
    """By row number; None where no batch is given. A plate read as 1.0 is plate "1"."""
    if batches is not None and not batches.index.isin(samples).any():
        raise InputError(f"`batches` must be indexed by sample, such as {examples(samples[:2])}.")
    by_sample = {} if batches is None else batches.dropna().to_dict()
    names = [by_sample.get(sample, "") for sample in samples]
    names = [int(name) if isinstance(name, float) and name.is_integer() else name for name in names]
    return pd.Series([str(name) or None for name in names], dtype=object)


def _general_warnings(signature: "Signature", expression: pd.DataFrame, scale: Scale) -> list[str]:
    warnings = [SIMULATED] if signature.simulated else []
    if not signature.features:
        return [*warnings, EMPTY]
    features = expression.shape[1]
    if scale == "counts" and (expression.iloc[0].astype(float) % 1 > 0).any():
        warnings.append("Read as counts, but they are not whole numbers; TPM or FPKM would mislead.")
    if scale == "counts" and features < FEW_COUNT_FEATURES * signature.measured_features:
        warnings.append(
            f"Totals come from {features:,} features, against {signature.measured_features:,} in training."
        )
    return warnings


def _batch_warnings(signature: "Signature", batch: str | None) -> list[str]:
    if not signature.batches or not signature.features or batch in signature.batches:
        return []
    cause = "No batch given" if batch is None else f"Batch {batch!r} is not a training batch"
    return [f"{cause}: scored without batch correction."]


def _value_warnings(signature: "Signature", values: np.ndarray) -> list[str]:
    warnings = []
    for feature, value in zip(signature.features, values, strict=True):
        if np.isnan(value):
            warnings.append(f"Not scored: no value for {feature.id}.")
        elif not feature.low - _TOLERANCE <= value <= feature.high + _TOLERANCE:
            gene = f" ({feature.symbol})" if feature.symbol not in ("", feature.id) else ""
            warnings.append(
                f"{feature.id}{gene} is outside the training range "
                f"({value:.2f}, against {feature.low:.2f} to {feature.high:.2f} in log2)."
            )
    return warnings


def _band(signature: "Signature", predicted: float) -> str:
    bands = [] if np.isnan(predicted) else signature.risk_bands
    return next((band.name for band in bands if band.holds(predicted)), "")
