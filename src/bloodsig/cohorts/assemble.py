"""Applying a study to what was read: the samples that it keeps, on the log2 scale."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort, CohortInfo, RawCohort
from bloodsig.cohorts.columns import find_column
from bloodsig.cohorts.label_matching import without_rare_labels
from bloodsig.cohorts.matrix_codes import blank_listed_codes, listed_matrix_codes, refuse_matrix_codes
from bloodsig.cohorts.quality.notes import CohortNotes
from bloodsig.cohorts.samples.columns import (
    check_named_columns,
    recorded_age,
    recorded_sex,
    refuse_outcome_by_name,
    refuse_outcome_by_value,
    starting_score,
    study_columns,
)
from bloodsig.cohorts.samples.outcome_columns import OutcomeColumns
from bloodsig.cohorts.samples.people import (
    assign_people,
    check_enough,
    differ,
    identifies_people,
    samples_in,
    stated_people,
)
from bloodsig.cohorts.samples.sample_filter import NO_VALUES, SampleFilter
from bloodsig.cohorts.samples.table import SampleTable
from bloodsig.cohorts.scale import MAX_LOG2, detection_limits, has_references, reference_ids, to_log2
from bloodsig.cohorts.scale_detection import check_scale, detect_scale, refuse_mixed_scales
from bloodsig.errors import InputError
from bloodsig.outcomes.base import Outcome
from bloodsig.outcomes.observed import Group
from bloodsig.study import CohortJob, CohortSpec, Scale

UNKNOWN = "(unknown)"  # the stratum or batch of a sample that has none

_ROWS_AT_ONCE = 16
_REPLICATES_JOINED = (
    " Samples as close as technical replicates count as one person. If they are different people, name the "
    "`batch` that makes them alike, or the `subject`."
)


@dataclass(frozen=True)
class Assembled:
    cohort: Cohort
    account: pd.DataFrame  # sample, kept, reason
    replicates: pd.DataFrame  # sample_a, sample_b, correlation
    sex: pd.Series | None  # as recorded, whether or not the study names the column
    start: pd.Series | None  # likewise, the score whose change is the outcome
    described: pd.DataFrame  # for the baseline table: the covariates, and any age and sex
    notes: CohortNotes


def assemble(raw: RawCohort, job: CohortJob) -> Assembled:
    """`raw.features` must be annotated already. Only the Ct floor depends on other samples."""
    spec, outcome, source = _with_implied(job.cohort), job.outcome, raw.content_hash()
    spec = raw.fill_in(spec)
    adjust_for = job.adjust_for if spec.role in ("discovery", "validation") else []
    refuse_outcome_by_name(spec, outcome, adjust_for)
    chosen = SampleFilter(raw, spec, outcome)
    raw = replace(raw, samples=chosen.samples)
    check_named_columns(raw.samples, spec, outcome, adjust_for)
    notes = CohortNotes(info=list(raw.notes))
    references = reference_ids(spec.reference_genes, raw.features)
    codes = listed_matrix_codes(raw.expression, spec.missing, notes)

    design = outcome.read(OutcomeColumns(chosen, notes), spec.role)
    for name in adjust_for:
        chosen.leave_out(chosen.table().labels(name) == "", f"no {name}, which `adjust_for` needs")
    chosen.match(notes)
    unusable = _unusable(raw.expression, codes, references, spec)
    chosen.leave_out(unusable != "", unusable)
    stated = stated_people(chosen.table(), spec)
    if stated is not None and spec.blank_subject == "leave_out":
        chosen.leave_out(stated == "", f"no {stated.name}")
    if (kept := chosen.kept).empty:
        raise InputError(f"No sample is left.{chosen.left_out()}")
    account, table, design = chosen.account(), chosen.table(), design.loc[kept]
    chosen.report_losses(notes)

    samples = study_columns(table, spec, outcome, adjust_for)
    expression, scale, limits = _log2_rows(raw.expression, kept, spec, codes, references)
    if not spec.scale:
        notes.info.append(f"The study gives no `scale`; the values were recognised as {scale}.")
    people, replicates = assign_people(table.text, stated, expression, spec, outcome, notes)
    design = pd.concat([design, people, _strata_and_batches(table, spec, notes)], axis=1)
    design.attrs = {}
    if limits is not None:
        design["ct_limit"] = limits
    if spec.strata:
        design["stratum"] = without_rare_labels(design["stratum"], design["subject"])
    if spec.subject:
        design["group"] = _groups_to_test_on(design, spec.role, outcome, notes)
    which = "Near-identical samples that differ in outcome, so that one may be mislabelled"
    notes.flag(
        "replicates differ in outcome", samples_in(replicates[differ(replicates, design["outcome"])]), which
    )
    joined = _REPLICATES_JOINED if len(replicates) and not spec.subject else ""
    check_enough(design, spec.role, outcome, chosen.left_out() + joined)
    if spec.role == "discovery":
        observed = pd.DataFrame(outcome.values(design), design.index)
        refuse_outcome_by_value(samples[spec.covariates], observed, design["subject"], "covariates")
        refuse_outcome_by_value(samples[adjust_for], observed, design["subject"], "adjust_for")

    info = CohortInfo(
        spec=spec,
        outcome=outcome.settled(design, spec.role),
        scale=scale,
        platform=raw.platform,
        simulated=raw.simulated or job.simulated,
        source=source,
        reference_genes=references,
        ct_floor=None if limits is None else limits.min(),
    )
    cohort = Cohort(info, expression, samples, raw.features.rename_axis("feature"), design)
    if spec.role in ("validation", "replication"):
        ids = chosen.eligible.difference(kept).difference(unusable.index[unusable != ""])
        rest = blank_listed_codes(raw.expression.loc[ids].astype(np.float32), codes)
        cohort = replace(cohort, unscored=_on_the_scale(rest, info))
    covariates = list({name.casefold(): name for name in adjust_for + spec.covariates}.values())
    if spec.missing:
        eligible = SampleTable(raw.samples.loc[chosen.eligible], spec.missing)
        _count_coded_cells(eligible, spec, outcome, covariates, notes)
    described = [
        name
        for name in covariates
        if samples[name].dtype == float
        or not identifies_people(raw.samples, find_column(raw.samples, name), spec)
    ]
    sex, start = recorded_sex(table.text), starting_score(table, spec, outcome)
    named = set(map(str.casefold, [*covariates, *outcome.columns]))
    unnamed = [
        column
        for column in (recorded_age(table, spec, named, notes), sex)
        if column is not None and str(column.name).casefold() not in named
    ]
    baseline = pd.concat([*unnamed, samples[described]], axis=1)
    return Assembled(cohort, account, replicates, sex, start, baseline, notes)


def _with_implied(spec: CohortSpec) -> CohortSpec:
    if spec.adni is None:
        return spec
    return spec.model_copy(update={"subject": spec.subject or "PTID", "scale": spec.scale or "log2"})


def _groups_to_test_on(design: pd.DataFrame, role: str, outcome: Outcome, notes: CohortNotes) -> pd.Series:
    """If likeness would put a whole class in one fold, the stated subjects alone decide its folds."""
    groups = design["group"]
    for what, rows, _ in outcome.groups(design, role) or [Group("samples", groups != "", "")]:
        if groups[rows].nunique() == 1 < design["subject"][rows].nunique():
            groups = groups.mask(groups.isin(groups[rows]), design["subject"])
            notes.warnings.append(
                f"All the {what} are very alike in expression. They are different people by `subject`, and "
                "so do not share a fold. If one sample was measured several times, every score is too high."
            )
    return groups


def _unusable(
    expression: pd.DataFrame, codes: list[float], references: list[str], spec: CohortSpec
) -> pd.Series:
    """For each sample, why its values cannot be used; "" if they can."""
    empty = [
        (np.isnan(row) | np.isin(row, np.array(codes, row.dtype))).all() for row in expression.to_numpy()
    ]
    amplified = np.ones(len(expression), bool)
    if references:
        amplified = has_references(blank_listed_codes(expression[references], codes), spec).to_numpy()
    elif spec.scale == "ct":  # every detected gene is one
        amplified = (blank_listed_codes(expression, codes) < spec.max_ct).any(axis=1).to_numpy()
    reasons = np.select([empty, ~amplified], [NO_VALUES, "a reference gene is missing or undetermined"], "")
    return pd.Series(reasons, expression.index, dtype=str)


def _log2_rows(
    table: pd.DataFrame, kept: pd.Index, spec: CohortSpec, codes: list[float], references: list[str]
) -> tuple[pd.DataFrame, Scale, np.ndarray | None]:
    """One new matrix of the kept samples, each contiguous, so that no sum depends on the file's layout.

    With it come the file's scale and, for Ct values, each sample's detection limit.
    """
    source, positions = table.to_numpy(), table.index.get_indexer(kept)
    values = np.empty((len(kept), table.shape[1]), np.float32)
    blocks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(kept), _ROWS_AT_ONCE)]
    for rows in blocks:
        values[rows] = source[positions[rows]]
        values[rows][np.isin(values[rows], np.array(codes, np.float32))] = np.nan
    expression = pd.DataFrame(values, kept, table.columns.rename("feature"), copy=False)
    refuse_matrix_codes(expression, spec.missing)
    refuse_mixed_scales(expression)
    scale = spec.scale or detect_scale(expression)
    check_scale(expression, scale)
    limits = detection_limits(expression, references, spec.max_ct) if scale == "ct" else None
    floor = None if limits is None else limits.min()
    for rows in blocks:
        values[rows] = to_log2(expression.iloc[rows], scale, references, spec.max_ct, floor).to_numpy()
    return pd.DataFrame(values, kept, expression.columns, copy=False), scale, limits


def _on_the_scale(unscored: pd.DataFrame, info: CohortInfo) -> pd.DataFrame | None:
    """In log2. Nothing has checked these samples, and one that holds -999 would move a gene's mean."""
    unscored = unscored[unscored.max(axis=1) > 0]
    values = to_log2(unscored, info.scale, info.reference_genes, info.spec.max_ct, info.ct_floor)
    values = values[values.abs().max(axis=1) <= MAX_LOG2]
    return values if len(values) else None


def _strata_and_batches(table: SampleTable, spec: CohortSpec, notes: CohortNotes) -> pd.DataFrame:
    columns = pd.DataFrame(index=table.text.index)
    for key, name in (("stratum", spec.strata), ("batch", spec.batch)):
        if name:
            columns[key] = table.labels(name).replace("", UNKNOWN)
            if count := (columns[key] == UNKNOWN).sum():
                notes.warnings.append(f"Samples with no {name} form a {key} of their own: {count:,}.")
    return columns


def _count_coded_cells(
    table: SampleTable, spec: CohortSpec, outcome: Outcome, covariates: list[str], notes: CohortNotes
) -> None:
    """So that an age of 88 does not vanish unseen under `missing: [88]`."""
    markers = [marker.column for marker in spec.biomarkers]
    names = filter(
        None, [*outcome.number_columns, *covariates, *spec.cell_counts, *markers, spec.strata, spec.batch]
    )
    if counts := [f"{name} ({count:,})" for name in dict.fromkeys(names) if (count := table.coded(name))]:
        notes.info.append(f"Cells that hold a code in `missing`, and are read as blank: {', '.join(counts)}.")
