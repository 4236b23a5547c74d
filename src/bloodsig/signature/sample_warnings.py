"""What a reader must know beside each sample's prediction."""

import numpy as np
import pandas as pd

from bloodsig.cohorts.label_matching import label_key
from bloodsig.errors import InputError, examples
from bloodsig.signature.background import unlike_training
from bloodsig.signature.file import SignatureFile
from bloodsig.signature.formula import known_covariates
from bloodsig.signature.new_values import FEW_COUNT_FEATURES
from bloodsig.signature.ratio import is_scored_alone, lost_ratio
from bloodsig.study import Scale

FAR_COVARIATE = 4  # SDs from the training mean
_TOLERANCE = 1e-4  # log2 units; the training range was stored from 32-bit values

SIMULATED = "Simulated signature: it says nothing about real people."
EMPTY = "The signature has no features, so everyone gets the same prediction."
UNLIKE = (
    "Its genes beyond the panel differ from training. Check its quality; if it is from another lab or "
    "platform, use `bloodsig adapt`."
)
BLANK_COUNTS = "Blank counts make the sample's total too low, and so its prediction is off"


def sample_warnings(
    signature: SignatureFile,
    expression: pd.DataFrame,
    scale: Scale,
    read: pd.DataFrame,
    panel: pd.DataFrame,
    batches: pd.Series,
    covariates: pd.DataFrame,
) -> list[list[str]]:
    """`expression` is as given, `read` is in log2, and `panel` is batch-corrected too.

    Raises InputError for a table from another platform or level.
    """
    alone = is_scored_alone(signature, expression.columns, scale)
    references = [] if alone else signature.references_on(scale)
    by_total = scale == "counts" and not references and not alone
    blanks = expression.isna().to_numpy().sum(axis=1) * (by_total and bool(signature.features))
    try:
        foreign = unlike_training(signature.background, read)
    except InputError as error:
        if not blanks.any():
            raise
        raise InputError(f"{blanks.sum():,} counts are blank, which may be the cause. {error}") from error
    for_all = _general_warnings(signature, expression, scale)
    unreferenced = read.reindex(columns=references).isna().any(axis=1) & bool(signature.features)
    no_reference = f"Not scored: a reference gene ({', '.join(references)}) is blank or undetermined."
    adjusted, of_values = _covariate_warnings(signature, covariates), _value_warnings(signature, panel)
    return [
        [
            *for_all,
            *_batch_warnings(signature, batch),
            *([no_reference] if lacks_reference else of_values[row]),
            *adjusted[row],
            *([UNLIKE] if foreign[row] else []),
            *([f"{BLANK_COUNTS}: {blanks[row]:,} are blank."] if blanks[row] else []),
        ]
        for row, (batch, lacks_reference) in enumerate(zip(batches, unreferenced, strict=True))
    ]


def _general_warnings(signature: SignatureFile, expression: pd.DataFrame, scale: Scale) -> list[str]:
    warnings = [SIMULATED] if signature.simulated else []
    if left_out := [*signature.left_out, *(signature.adapted.left_out if signature.adapted else ())]:
        warnings.append(
            f"Scored without {examples(left_out, 30)} of the panel, for which this platform had no values."
        )
    if not signature.features:
        return warnings if signature.covariates else [*warnings, EMPTY]
    warnings += filter(None, [lost_ratio(signature)])
    features, alone = expression.shape[1], is_scored_alone(signature, expression.columns, scale)
    if scale == "counts" and (expression.iloc[0].astype(float) % 1 > 0).any():
        warnings.append("Read as counts, but they are not whole numbers; TPM or FPKM would mislead.")
    by_total = scale == "counts" and not signature.references_on(scale) and not alone
    if by_total and features < FEW_COUNT_FEATURES * signature.measured_features:
        warnings.append(
            f"Totals come from {features:,} features, against {signature.measured_features:,} in training."
        )
    return warnings


def _batch_warnings(signature: SignatureFile, batch: str | None) -> list[str]:
    if not signature.batches or not signature.features or batch in signature.batches:
        return []
    cause = "No batch given" if batch is None else f"Batch {batch!r} is not a training batch"
    return [f"{cause}: scored without batch correction."]


def _value_warnings(signature: SignatureFile, panel: pd.DataFrame) -> list[list[str]]:
    warnings: list[list[str]] = [[] for _ in panel.index]
    for feature, values in zip(signature.features, panel.to_numpy().T, strict=True):
        for row in np.flatnonzero(np.isnan(values)):
            warnings[row].append(f"Not scored: no value for {feature.name}.")
        for row in np.flatnonzero((values < feature.low - _TOLERANCE) | (values > feature.high + _TOLERANCE)):
            warnings[row].append(
                f"{feature.name} is outside the training range "
                f"({values[row]:.2f}, against {feature.low:.2f} to {feature.high:.2f} in log2)."
            )
    return warnings


def _covariate_warnings(signature: SignatureFile, covariates: pd.DataFrame) -> list[list[str]]:
    warnings: list[list[str]] = [[] for _ in covariates.index]
    for name, known in known_covariates(signature, covariates).items():
        categories = signature.categories(name)
        wanted = f"{name} must be one of {examples(categories, 10)}" if categories else f"no value for {name}"
        for row in np.flatnonzero(~known):
            warnings[row].append(f"Not scored: {wanted}.")
    covariates = covariates.rename(columns=lambda name: label_key(str(name)))
    for term in (term for term in signature.covariates if term.category is None):
        values = pd.to_numeric(covariates[label_key(term.column)], errors="coerce").astype(float)
        for row in np.flatnonzero((values - term.mean).abs() > FAR_COVARIATE * term.sd):
            warnings[row].append(
                f"{term.column} is far from the training values ({values[row]:g}, against a mean of "
                f"{term.mean:.3g} and an SD of {term.sd:.3g}): check its unit, and that it is no code."
            )
    return warnings
