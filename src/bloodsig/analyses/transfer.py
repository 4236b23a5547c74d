"""Carrying a panel into another cohort. Nothing here reads that cohort's outcome."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bloodsig.analyses.people import everyone
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import same_source
from bloodsig.cohorts.genes import match_features
from bloodsig.errors import examples
from bloodsig.evaluation.result_tables import ResultTables
from bloodsig.models.signature import Signature

MIN_COVERAGE = 2 / 3  # of the panel's summed absolute coefficients
MIN_TO_STANDARDISE = 10  # samples
MAX_SHIFT = 0.5  # the median feature's difference in mean, in SDs
MAX_SPREAD = 1.5  # the median feature's ratio of SDs, either way
_COMPARED = 5000  # evenly spaced features are plenty for two medians
_MEDIAN_ABSOLUTE_NORMAL = 0.6745


@dataclass(frozen=True)
class Transfer:
    """A panel in one cohort. The frames are samples by mapped features, under the panel's own ids."""

    way: Literal["locked", "standardised"]
    reason: str
    mapping: pd.DataFrame  # by panel feature: symbol, coefficient, matched_feature, matched_by, reason
    values: pd.DataFrame  # log2, NaN where missing
    standardised: pd.DataFrame  # complete
    warnings: list[str]

    @property
    def coverage(self) -> float:
        weight = self.mapping["coefficient"].abs()
        return float(weight[self.values.columns].sum() / weight.sum()) if weight.any() else 1.0

    @property
    def composite(self) -> pd.Series:
        """The sum of coefficient times standardised expression."""
        coefficients = self.mapping.loc[self.values.columns, "coefficient"].to_numpy(float)
        return pd.Series(self.standardised.to_numpy(float) @ coefficients, self.values.index)

    @property
    def missing(self) -> list[str]:
        return [label(id_, row.symbol) for id_, row in self.mapping.drop(self.values.columns).iterrows()]

    @property
    def refusal(self) -> str:
        """Why the panel as a whole cannot be scored here; empty if it can."""
        if self.coverage < MIN_COVERAGE:
            return (
                f"The cohort lacks {examples(self.missing, limit=len(self.missing))}, which carry "
                f"{1 - self.coverage:.0%} of the panel's weight; at most {1 - MIN_COVERAGE:.0%} may be "
                "missing. If the cohort does measure these genes, give it an `annotation`, or give the "
                "study an `hgnc` table for renamed ones."
            )
        if self.way == "standardised" and len(self.values) < MIN_TO_STANDARDISE:
            return (
                f"The cohort must be standardised within itself, because {self.reason}. That needs "
                f"{MIN_TO_STANDARDISE} samples and it has {len(self.values)}."
            )
        return ""

    def tables(self) -> dict[str, pd.DataFrame]:
        summary = {
            **{"way": self.way, "scored": not self.refusal, "coverage": self.coverage},
            **{"mapped": self.values.shape[1], "features": len(self.mapping)},
            "message": self.refusal or self.describe(),
        }
        return {
            "transfer": pd.DataFrame([summary]),
            "mapping": self.mapping.rename_axis("feature").reset_index(),
        }

    def say_how(self, results: ResultTables, model: str) -> None:
        if self.refusal:
            results.say("not_run", f"{model}: not scored. {self.refusal}")
        else:
            results.say("info", f"{model}: {self.describe()}")
            results.say("warning", *(f"{model}: {warning}" for warning in self.warnings))

    def predictions(self, signature: Signature) -> pd.DataFrame:
        composite = self.composite
        return pd.DataFrame({"predicted": signature.from_composite(composite.to_numpy())}, composite.index)

    def describe(self) -> str:
        if self.way == "locked":
            return f"Scored with the training means and SDs, because {self.reason}."
        return (
            f"Each gene was standardised within this cohort, without its labels, because {self.reason}. "
            "This tests how the signature ranks people, not its level, and one sample could not be "
            "scored this way."
        )


def label(feature: object, symbol: str) -> str:
    return f"{symbol} ({feature})" if symbol and symbol != feature else str(feature)


def transfer(signature: Signature, cohort: Cohort, discovery: Cohort) -> Transfer:
    """Apply the signature as locked where the two cohorts are measured alike, and standardise elsewhere."""
    mapping = _match(signature.panel, cohort, discovery)
    alike, reason = _measured_alike(mapping, cohort, discovery)
    if alike:
        return locked(signature, cohort, discovery, reason)
    return standardised(signature.panel, cohort, discovery, reason)


def locked(signature: Signature, cohort: Cohort, discovery: Cohort, reason: str) -> Transfer:
    """With the training statistics, and the training batches' corrections where they apply."""
    mapping = _match(signature.panel, cohort, discovery)
    values = _values(mapping, cohort)
    warnings = _gaps(mapping, values, "the training median")
    if signature.batches:
        batches = _training_batches(cohort, discovery)
        values = signature.correct(values.reindex(columns=mapping.index), batches)[values.columns]
        if unknown := int((~batches.isin(signature.batches)).sum()):
            warnings.append(
                f"{unknown} of {len(batches)} samples are not from a training batch and were scored "
                "without batch correction. Training batches are recognised only in a cohort that shares "
                f"the discovery cohort's expression table and has `batch: {signature.batch_column}`."
            )
    panel = signature.panel.loc[values.columns]
    z = (values.fillna(panel["median"].to_dict()) - panel["mean"]) / panel["sd"]
    return Transfer("locked", reason, mapping, values, z, warnings)


def standardised(panel: pd.DataFrame, cohort: Cohort, discovery: Cohort, reason: str) -> Transfer:
    """With the cohort's own statistics. `panel` has `symbol`, `entrez` and `coefficient`, by feature."""
    mapping = _match(panel, cohort, discovery)
    reference = _values(mapping, everyone(cohort))
    _unmap(mapping, reference.columns[reference.nunique() < 2], "constant in this cohort")
    values = _values(mapping, cohort)
    filled = reference[values.columns].fillna(reference.median().to_dict())
    z = ((filled - filled.mean()) / filled.std(ddof=0)).loc[values.index]
    return Transfer("standardised", reason, mapping, values, z, _gaps(mapping, values, "the cohort's median"))


def given_panel(coefficients: dict[str, float], discovery: Cohort) -> pd.DataFrame:
    """A study's panel as the discovery cohort's features. A name that it lacks is kept as a gene symbol."""
    named = pd.DataFrame({"symbol": list(coefficients), "entrez": ""}, list(coefficients))
    found = match_features(named, discovery)["feature"]
    summed = pd.Series(coefficients).groupby(found.mask(found == "", named["symbol"]), sort=False).sum()
    panel = discovery.features[["symbol", "entrez"]].reindex(summed.index)
    return panel.fillna({"symbol": summed.index.to_series(), "entrez": ""}).assign(coefficient=summed)


def compare_levels(cohort: Cohort, discovery: Cohort) -> tuple[float, float]:
    """The median shared feature's absolute difference in mean (in pooled SDs), and its ratio of SDs."""
    shared = discovery.expression.columns.intersection(cohort.expression.columns)
    shared = shared[:: max(1, len(shared) // _COMPARED)]
    new, old = (c.expression[shared].astype(float) for c in (cohort, discovery))
    new_sd, old_sd = new.std(), old.std()
    varies = (new_sd > 0) & (old_sd > 0)
    shift = (new.mean() - old.mean()).abs()[varies] / np.sqrt((new_sd**2 + old_sd**2)[varies] / 2)
    return float(shift.median()), float((new_sd[varies] / old_sd[varies]).median())


def _measured_alike(mapping: pd.DataFrame, cohort: Cohort, discovery: Cohort) -> tuple[bool, str]:
    new, old = cohort.info, discovery.info
    if mapping.empty:
        return True, "the panel is empty"
    if new.scale != old.scale:
        return False, f"its scale is {new.scale} and the discovery cohort's is {old.scale}"
    if new.platform and old.platform and new.platform != old.platform:
        return False, f"its platform is {new.platform} and the discovery cohort's is {old.platform}"
    if not mapping["matched_by"].isin(["id", ""]).all() or not mapping["matched_by"].eq("id").any():
        return False, "its features have other ids, so the panel was mapped by gene"
    if same_source(cohort, discovery):
        return True, "both cohorts come from one expression table"
    cohort = everyone(cohort)
    shift, spread = compare_levels(cohort, discovery)
    by_chance = _MEDIAN_ABSOLUTE_NORMAL * np.sqrt(sum(1 / len(c.expression) for c in (cohort, discovery)))
    found = f"the median feature's mean differs by {shift:.2f} SD and its SD by a factor of {spread:.2f}"
    if shift <= np.hypot(MAX_SHIFT, by_chance) and 1 / MAX_SPREAD <= spread <= MAX_SPREAD:
        return True, f"ids, scale and levels agree with the discovery cohort's ({found})"
    return False, f"it seems to be on another platform or normalised differently ({found})"


def _match(panel: pd.DataFrame, cohort: Cohort, discovery: Cohort) -> pd.DataFrame:
    cohort = everyone(cohort)
    matched = match_features(panel[["symbol", "entrez"]], cohort, platform=discovery.info.platform)
    mapping = panel[["symbol", "coefficient"]].join(matched[["feature", "matched_by", "reason"]])
    mapping = mapping.rename(columns={"feature": "matched_feature"}).astype({"coefficient": float})
    values = _values(mapping, cohort)
    _unmap(mapping, values.columns[values.isna().mean() > 0.5], "missing in most samples")
    if len(values := _values(mapping, cohort)) >= MIN_TO_STANDARDISE:
        _unmap(mapping, values.columns[values.nunique() < 2], "constant in this cohort")
    return mapping


def _unmap(mapping: pd.DataFrame, features: pd.Index, reason: str) -> None:
    if len(features):
        mapping.loc[features, ["matched_feature", "matched_by", "reason"]] = ["", "", reason]


def _values(mapping: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    found = mapping.loc[mapping["matched_feature"] != "", "matched_feature"]
    return cohort.expression[list(found)].astype(float).set_axis(found.index, axis=1)


def _training_batches(cohort: Cohort, discovery: Cohort) -> pd.Series:
    """Batch names mean the same only within one column of one expression table's samples."""
    columns = {(c.info.spec.batch or "").casefold() for c in (cohort, discovery)}
    if same_source(cohort, discovery) and len(columns) == 1 and "batch" in cohort.design:
        return cohort.design["batch"]
    return pd.Series(None, cohort.design.index, dtype=object)


def _gaps(mapping: pd.DataFrame, values: pd.DataFrame, filler: str) -> list[str]:
    warnings = [
        f"{label(id_, row.symbol)} is left out of the score: {row.reason}."
        for id_, row in mapping.drop(values.columns).iterrows()
    ]
    if blanks := int(values.isna().to_numpy().sum()):
        warnings.append(f"{blanks} of the panel's {values.size} values are missing and were set to {filler}.")
    return warnings
