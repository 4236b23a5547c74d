"""The one way from new samples to predictions, which the class, the command, the API and the page share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bloodsig.cohorts.genes.names import in_versions_of
from bloodsig.errors import InputError, examples
from bloodsig.models import formula
from bloodsig.models.background import unlike_training
from bloodsig.models.new_values import FEW_COUNT_FEATURES, log2_values, refuse_wrong_scale
from bloodsig.models.signature_file import SignatureFile
from bloodsig.outcomes import outcome_of
from bloodsig.study import Scale

_TOLERANCE = 1e-4  # log2 units; the training range was stored from 32-bit values

SIMULATED = "Simulated signature: it says nothing about real people."
EMPTY = "The signature has no features, so everyone gets the same prediction."
UNLIKE = "Its other genes are unlike every training sample's: check its quality and its platform."


@dataclass(frozen=True)
class Assessment:
    """Both frames have a row for each sample. One that lacks a panel value has NaN and a warning."""

    # predicted; low and high (NaN but for a value); risk_band; warnings (a list); then whichever apply of
    # call, risk (at the stated prevalence), and the outcome's other `predicted_columns`
    results: pd.DataFrame
    contributions: pd.DataFrame  # by feature and covariate; with the base value, they add up to the score
    base_value: float
    meaning: str  # what `predicted` is, in words

    def table(self) -> pd.DataFrame:
        results = self.results.assign(
            warnings=self.results["warnings"].map(" ".join), base_value=self.base_value
        )
        first = ["predicted", "low", "high", "warnings", "base_value"]
        parts = [results[first], self.contributions.add_prefix("contribution_"), results.drop(columns=first)]
        return pd.concat(parts, axis=1).rename_axis("sample").reset_index()


def assess(
    signature: SignatureFile,
    expression: pd.DataFrame,
    batches: pd.Series | None,
    scale: Scale,
    covariates: pd.DataFrame | None,
    at: float | None,
) -> Assessment:
    outcome = outcome_of(signature.outcome) if at is None else outcome_of(signature.outcome).at(at)
    expression = expression.rename(columns=str)
    expression = expression.set_axis(in_versions_of(expression.columns.tolist(), signature.needed), axis=1)
    values = log2_values(signature, expression, scale)
    refuse_wrong_scale(values[signature.panel.index], signature, scale)
    foreign = unlike_training(signature.background, values)
    named = _batch_names(batches, expression.index)
    values = formula.corrected(signature, values, named)
    known = pd.DataFrame() if covariates is None else covariates[~covariates.index.duplicated()]
    adjusted = formula.covariate_contributions(
        signature, known.reindex(expression.index).set_axis(values.index)
    )
    contributions = pd.concat([formula.gene_contributions(signature, values), adjusted], axis=1)
    found = formula.predictions(signature, contributions, outcome)
    predicted, (below, above) = found.pop("predicted"), signature.residual_quantiles or (np.nan, np.nan)
    for_all = _general_warnings(signature, expression, scale)
    blanks = expression.isna().to_numpy().sum(axis=1) * (scale == "counts" and bool(signature.features))
    rows = zip(named, values.to_numpy(), adjusted.isna().to_numpy(bool), foreign, blanks, strict=True)
    warnings = [
        [
            *for_all,
            *_batch_warnings(signature, batch),
            *_value_warnings(signature, genes),
            *(f"Not scored: no known value for {name}." for name in adjusted.columns[unknown]),
            *([UNLIKE] if unlike else []),
            *([f"{blank:,} counts are blank, so the total and the score are off."] if blank else []),
        ]
        for batch, genes, unknown, unlike, blank in rows
    ]
    results = {
        "predicted": predicted,
        "low": predicted + below,
        "high": predicted + above,
        "risk_band": [_band(signature, value) for value in predicted],
        "warnings": warnings,
    }
    if outcome.makes_calls:
        positive = predicted >= formula.threshold_of(signature)
        results["call"] = positive.map({True: "positive", False: "negative"}).mask(predicted.isna(), "")
    if signature.prevalence:
        results["risk"] = formula.at_prevalence(predicted, signature.outcome_mean, signature.prevalence)
    return Assessment(
        pd.DataFrame(results).join(found).set_axis(expression.index),
        contributions.set_axis(expression.index).rename_axis(columns=None),
        signature.intercept,
        outcome.meaning,
    )


def _batch_names(batches: pd.Series | None, samples: pd.Index) -> pd.Series:
    """By row number; None where no batch is given. A plate read as 1.0 is plate "1"."""
    if batches is not None and not batches.index.isin(samples).any():
        raise InputError(f"`batches` must be indexed by sample, such as {examples(samples[:2])}.")
    by_sample = {} if batches is None else batches.dropna().to_dict()
    names = [by_sample.get(sample, "") for sample in samples]
    names = [int(name) if isinstance(name, float) and name.is_integer() else name for name in names]
    return pd.Series([str(name) or None for name in names], dtype=object)


def _general_warnings(signature: SignatureFile, expression: pd.DataFrame, scale: Scale) -> list[str]:
    warnings = [SIMULATED] if signature.simulated else []
    if not signature.features:
        return warnings if signature.covariates else [*warnings, EMPTY]
    features = expression.shape[1]
    if scale == "counts" and (expression.iloc[0].astype(float) % 1 > 0).any():
        warnings.append("Read as counts, but they are not whole numbers; TPM or FPKM would mislead.")
    if scale == "counts" and features < FEW_COUNT_FEATURES * signature.measured_features:
        warnings.append(
            f"Totals come from {features:,} features, against {signature.measured_features:,} in training."
        )
    return warnings


def _batch_warnings(signature: SignatureFile, batch: str | None) -> list[str]:
    if not signature.batches or not signature.features or batch in signature.batches:
        return []
    cause = "No batch given" if batch is None else f"Batch {batch!r} is not a training batch"
    return [f"{cause}: scored without batch correction."]


def _value_warnings(signature: SignatureFile, values: np.ndarray) -> list[str]:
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


def _band(signature: SignatureFile, predicted: float) -> str:
    bands = [] if np.isnan(predicted) else signature.risk_bands
    return next((band.name for band in bands if band.holds(predicted)), "")
