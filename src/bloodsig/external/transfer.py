"""Carrying a signature into another cohort, locked or adapted. Of its outcomes, at most the mean is used."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet, keep_samples, same_source
from bloodsig.cohorts.genes.names import in_versions_of
from bloodsig.errors import InputError
from bloodsig.external.scored_people import everyone, is_fallback
from bloodsig.folders import safe_name
from bloodsig.outcomes.resampling import MIN_BATCH_PEOPLE
from bloodsig.results.result_tables import ResultTables
from bloodsig.signature import formula
from bloodsig.signature.adaptation import (
    MAX_SPREAD,
    MIN_REFERENCE,
    adapt,
    match,
    measured_as,
    without_missing,
)
from bloodsig.signature.background import learn_background, unlike_training
from bloodsig.signature.file import BatchCorrection
from bloodsig.signature.panel_match import PanelMatch
from bloodsig.signature.ratio import lost_ratio
from bloodsig.signature.signature import Signature

MAX_SHIFT = 0.5  # the median feature's difference in mean, in SDs
_COMPARED = 5000  # evenly spaced features are plenty for two medians
_MEDIAN_ABSOLUTE_NORMAL = 0.6745


@dataclass(frozen=True)
class Transfer:
    way: Literal["locked", "adapted"]
    reason: str
    cohort: Cohort
    matched: PanelMatch
    values: pd.DataFrame  # samples by found features, under the panel's own ids: log2, batch-corrected
    fitted: Signature
    used: Signature | None  # the one that scores this cohort's table, if it can be carried over
    refusal: str
    warnings: list[str]
    knows_mean: bool = False  # of the cohort's outcome

    @property
    def contributions(self) -> pd.DataFrame:
        """The genes', with a blank at its median."""
        assert self.used
        values = self.values
        if self.way == "adapted":  # its panel has the cohort's ids
            values = values.set_axis(self.matched.found, axis=1).loc[:, lambda v: ~v.columns.duplicated()]
        return formula.gene_contributions(self.used, values.fillna(self.used.panel["median"]))

    @property
    def complete(self) -> pd.Series:
        """Which samples have every value. `predict` scores only those."""
        return self.values.notna().all(axis=1)

    def composite(self, results: ResultTables) -> pd.Series | None:
        """The genes' score, for tests of association. The notes say how it was made."""
        self.say_how(results)
        if not self.used:
            return None
        filled = self.matched.blanks_filled(self.cohort, "their gene's median")
        results.say("warning", *filled, model=self.fitted.model)
        return self.contributions.sum(axis=1)

    def predictions(self) -> pd.DataFrame:
        """For the `complete` samples, these are the numbers that `predict` gives."""
        assert self.used
        contributions = formula.contributions(self.used, self.contributions, self.cohort.samples)
        return formula.predictions(self.used, contributions)

    def record(self, results: ResultTables) -> None:
        """Add its tables, and the signature that it used."""
        path = f"signatures/{self.fitted.model}.json"
        if not self.refusal and self.used and self.used != self.fitted:
            path = f"signatures/{safe_name(self.cohort.name)}/{self.fitted.model}.json"
            results.signatures[path] = self.used
        tables = self.matched.tables(self.way, self._describe(), self.refusal, path)
        results.add_rows(tables, model=self.fitted.model)

    def say_how(self, results: ResultTables) -> None:
        model = self.fitted.model
        if self.refusal:
            results.say("not_run", f"Not scored. {self.refusal}", model=model)
        else:
            results.say("info", self._describe(), model=model)
            results.say("warning", *self.warnings, model=model)

    def _describe(self) -> str:
        if self.way == "locked":
            return f"Scored as locked, at the training level, because {self.reason}."
        batches = ", with its batches corrected without the outcome" * bool(self.used and self.used.batches)
        said = f"Adapted to this cohort's level{batches}, because {self.reason}."
        if not self.knows_mean:
            return f"{said} Its outcomes were not used."
        mix = self.fitted.outcome.case_mix
        return (
            f"{said} Its {mix} was allowed for, as `bloodsig adapt` does, which changes no one's rank. The "
            "models without genes were given it too, and the average prediction is no test of calibration."
        )


def transfer(signature: Signature, cohort: Cohort, discovery: CohortSet, to_score: bool = False) -> Transfer:
    """Locked where the cohort is measured as the one discovery cohort was, and adapted elsewhere.

    With `to_score`, the predictions are to be set against the cohort's outcome, so their level must allow
    for its case mix and its covariates. A test of association needs no level.
    """
    if cohort.name in discovery:
        site = signature.for_cohort(cohort.name if signature.cohorts else None)
        return locked(site, cohort, cohort, "it is a discovery cohort")
    matched, reason = match(signature, everyone(cohort)), "the signature comes from several cohorts"
    if len(discovery) == 1:
        alike, reason = _measured_alike(matched, cohort, *discovery)
        if alike:
            return locked(signature, cohort, next(iter(discovery)), reason)
    values, refusal = matched.values(cohort), matched.refusal
    knows_mean = to_score and signature.outcome.has_case_mix
    with_covariates = to_score and signature.adapts_with_covariates
    reference = everyone(cohort)
    if knows_mean or with_covariates or "batch" in cohort.design:  # which only the scored samples have
        reference = keep_samples(cohort, values.notna().all(axis=1) & ~(is_fallback(cohort) & knows_mean))
    if not refusal and (count := len(reference.expression)) < MIN_REFERENCE:
        refusal = (
            f"It must be adapted, because {reason}. That needs {MIN_REFERENCE} samples with a value for "
            f"every panel gene, not {count}."
        )
    if refusal:
        return Transfer(
            "adapted", reason, cohort, matched, values, signature, None, refusal, matched.warnings
        )
    scales, shifts = _batch_corrections(reference, matched.found)
    warnings = matched.warnings + _uncorrected_batches(cohort, scales.index)

    def corrected(table: pd.DataFrame, features: pd.Series) -> pd.DataFrame:
        batch = cohort.design["batch"][table.index]
        scale, shift = (part.reindex(batch)[list(features)] for part in (scales, shifts))
        return table * scale.fillna(1).to_numpy() + shift.fillna(0).to_numpy()

    if len(scales):
        expression = reference.expression.copy()
        panel = corrected(expression[scales.columns], scales.columns.to_series())
        expression[scales.columns] = panel.astype(np.float32)
        values, reference = corrected(values, matched.found), replace(reference, expression=expression)
    outcomes = reference.design["outcome"] if knows_mean else None
    used = adapt(signature, reference, outcomes, without_covariates=not with_covariates, matched=matched)
    if len(scales):
        ids = used.panel.index
        batches = {
            name: BatchCorrection(scale=scales.loc[name, ids].tolist(), shift=shifts.loc[name, ids].tolist())
            for name in scales.index
        }
        used = used.model_copy(update={"batches": batches, "batch_column": cohort.info.spec.batch})
        warnings += filter(None, [lost_ratio(used)])
    return Transfer("adapted", reason, cohort, matched, values, signature, used, "", warnings, knows_mean)


def as_ct_table(cohort: Cohort, references: list[str]) -> Cohort:
    """As qPCR would give it: each value relative to the mean of these features, if any are named."""

    def relative(table: pd.DataFrame) -> pd.DataFrame:
        return table.sub(table[references].mean(axis=1, skipna=False), axis=0) if references else table

    info = cohort.info.model_copy(update={"scale": "ct", "reference_genes": references})
    unscored = None if cohort.unscored is None else relative(cohort.unscored)
    return replace(cohort, info=info, expression=relative(cohort.expression), unscored=unscored)


def _correctable(cohort: Cohort) -> pd.DataFrame:
    """The design of the samples in batches that are large enough, if there are two such batches."""
    design = cohort.design
    if "batch" not in design:
        return design.head(0)
    design = design[design.groupby("batch")["subject"].transform("nunique") >= MIN_BATCH_PEOPLE]
    return design if design["batch"].nunique() > 1 else design.head(0)


def _batch_corrections(cohort: Cohort, features: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """ComBat's scale and shift, batches by `features`, without the outcome. Small batches have no row."""
    design, features = _correctable(cohort), features.drop_duplicates()
    if design.empty or features.empty:
        return pd.DataFrame(), pd.DataFrame()
    from bloodsig.models.combat import FrozenComBat  # brings scikit-learn, which is slow to import

    spaced = cohort.expression.columns[:: max(1, cohort.expression.shape[1] // _COMPARED)]
    table = cohort.expression.loc[design.index, spaced.union(features)].dropna(axis="columns")
    combat = FrozenComBat().fit(table.to_numpy(float), batch=design["batch"].to_numpy(object))
    scale, shift = (
        pd.DataFrame(part, combat.batches_, table.columns) for part in (combat.scale_, combat.shift_)
    )
    return scale[list(features)], shift[list(features)]


def _uncorrected_batches(cohort: Cohort, corrected: pd.Index) -> list[str]:
    batches = cohort.design.get("batch", pd.Series())
    if batches.nunique() < 2 or not (left := int((~batches.isin(corrected)).sum())):
        return []
    return [
        f"{left} of {len(batches)} samples were scored without batch correction, which needs two batches or "
        f"more with {MIN_BATCH_PEOPLE} people each."
    ]


def locked(signature: Signature, cohort: Cohort, training: Cohort, reason: str) -> Transfer:
    """With the training level, and the training batches' corrections where they apply."""
    cohort = cohort.with_ct_floor(signature.ct_floor)
    matched = match(signature, everyone(cohort))
    used = without_missing(signature, matched)
    batches, warnings = _training_batches(cohort, training), matched.warnings
    values = formula.corrected(used, matched.values(cohort), batches)
    if signature.batches and (unknown := int((~batches.isin(signature.batches)).sum())):
        warnings.append(
            f"{unknown} of {len(batches)} samples are not from a training batch and were scored "
            "without batch correction. Training batches are recognised only in a cohort that shares "
            f"the discovery cohort's expression table and has `batch: {signature.batch_column}`."
        )
    elif not signature.batches and cohort.design.get("batch", pd.Series()).nunique() > 1:
        warnings.append(
            f"The cohort's batches ({cohort.info.spec.batch}) are not corrected, since a locked signature "
            "scores each sample as it is."
        )
    if _looks_foreign(used, cohort):  # to `predict`, whose test is not quite this one
        background = learn_background(everyone(cohort).expression, used.panel.index)
        used = used.model_copy(update=measured_as(cohort) | {"background": background})
    usable = None if matched.refusal else used
    return Transfer("locked", reason, cohort, matched, values, signature, usable, matched.refusal, warnings)


def compare_levels(cohort: Cohort, discovery: Cohort) -> tuple[float, float]:
    """The median shared feature's absolute difference in mean (in pooled SDs), and its ratio of SDs."""
    expression = _in_ids_of(cohort, discovery.expression.columns)
    shared = discovery.expression.columns.intersection(expression.columns)
    shared = shared[:: max(1, len(shared) // _COMPARED)]
    new, old = (table[shared].astype(float) for table in (expression, discovery.expression))
    new_sd, old_sd = new.std(), old.std()
    varies = (new_sd > 0) & (old_sd > 0)
    shift = (new.mean() - old.mean()).abs()[varies] / np.sqrt((new_sd**2 + old_sd**2)[varies] / 2)
    return float(shift.median()), float((new_sd[varies] / old_sd[varies]).median())


def _in_ids_of(cohort: Cohort, features: Collection[str]) -> pd.DataFrame:
    """Another version of an Ensembl id is the same feature."""
    return cohort.expression.set_axis(in_versions_of(cohort.expression.columns.tolist(), features), axis=1)


def _looks_foreign(signature: Signature, cohort: Cohort) -> bool:
    try:
        return bool(unlike_training(signature.background, _in_ids_of(cohort, signature.needed)).any())
    except InputError:
        return True


def _measured_alike(matched: PanelMatch, cohort: Cohort, discovery: Cohort) -> tuple[bool, str]:
    new, old, matched_by = cohort.info, discovery.info, matched.mapping["matched_by"]
    if matched_by.empty:
        return True, "the panel is empty"
    if new.scale != old.scale:
        return False, f"its scale is {new.scale} and the discovery cohort's is {old.scale}"
    if new.reference_genes != old.reference_genes:
        return False, "it has other reference genes"
    if new.platform and old.platform and new.platform != old.platform:
        return False, f"its platform is {new.platform} and the discovery cohort's is {old.platform}"
    if not matched_by.isin(["id", ""]).all() or not matched_by.eq("id").any():
        return False, "its features have other ids, so the panel was mapped by gene"
    if len(_correctable(cohort)) and _training_batches(cohort, discovery).isna().all():
        return False, f"it has batches of its own ({new.spec.batch})"
    if same_source(cohort, discovery):
        return True, "both cohorts come from one expression table"
    cohort = everyone(cohort)
    shift, spread = compare_levels(cohort, discovery)
    by_chance = _MEDIAN_ABSOLUTE_NORMAL * np.sqrt(sum(1 / len(c.expression) for c in (cohort, discovery)))
    difference = f"the median feature's mean differs by {shift:.2f} SD and its SD by a factor of {spread:.2f}"
    if shift <= np.hypot(MAX_SHIFT, by_chance) and 1 / MAX_SPREAD <= spread <= MAX_SPREAD:
        return (
            True,
            f"it has the discovery cohort's ids and scale, and no clear shift in level ({difference})",
        )
    return False, f"it seems to be on another platform or normalised differently ({difference})"


def _training_batches(cohort: Cohort, discovery: Cohort) -> pd.Series:
    """Batch names mean the same only within one column of one expression table's samples."""
    columns = {(c.info.spec.batch or "").casefold() for c in (cohort, discovery)}
    same = cohort is discovery or same_source(cohort, discovery)
    if same and len(columns) == 1 and "batch" in cohort.design:
        return cohort.design["batch"]
    return pd.Series(None, cohort.design.index, dtype=object)
