"""Applying a study to what was read: the samples that it keeps, on the log2 scale."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort, CohortInfo, RawCohort
from bloodsig.cohorts.duplicates import join_subjects, twins
from bloodsig.cohorts.scale import to_log2
from bloodsig.errors import InputError, examples
from bloodsig.ingest.labels import one_spelling
from bloodsig.ingest.missing_codes import refuse_missing_codes
from bloodsig.ingest.reference_genes import reference_ids
from bloodsig.ingest.sample_filter import SampleFilter
from bloodsig.ingest.scales import check_scale, detect_scale
from bloodsig.ingest.sex import recorded_sex
from bloodsig.ingest.tables.text import find_column
from bloodsig.ingest.variables import (
    person_columns,
    refuse_outcome_by_name,
    refuse_outcome_by_value,
    repeating_person_column,
    starting_score,
    study_columns,
)
from bloodsig.study import CohortJob, CohortSpec, OutcomeSpec, Scale

UNKNOWN = "(unknown)"  # the stratum or batch of a sample that has none

# The fewest people in all, and in each class.
_DISCOVERY_NEEDS = (12, 4)
_OTHER_ROLES_NEED = (4, 2)
_ROWS_AT_ONCE = 16


@dataclass(frozen=True)
class Assembled:
    cohort: Cohort
    account: pd.DataFrame  # sample, kept, reason
    twins: pd.DataFrame  # sample_a, sample_b, correlation
    sex: pd.Series | None  # as recorded, whether or not the study names the column
    start: pd.Series | None  # likewise, the score whose change is the outcome
    notes: list[str]
    warnings: list[str]


def assemble(raw: RawCohort, job: CohortJob) -> Assembled:
    """`raw.features` must be annotated already. No value depends on any other sample's."""
    spec, outcome = _with_implied(job.cohort), job.outcome
    refuse_outcome_by_name(spec, outcome)
    if "sample" not in map(str.casefold, raw.samples):
        raw = replace(raw, samples=raw.samples.assign(sample=raw.samples.index))
    chosen = SampleFilter(raw, spec, outcome)
    account, kept = chosen.account(), chosen.kept.rename("sample")
    if kept.empty:
        raise InputError(f"No sample is left.{_left_out(account)}")
    table = raw.samples.loc[kept]
    samples = study_columns(table, spec, outcome)
    design = chosen.design.set_axis(kept).assign(subject=_subjects(table, spec))
    if outcome.kind == "continuous":
        refuse_missing_codes(design["outcome"], outcome.column)
    notes, warnings = [*raw.notes, _kept_note(account)], list(chosen.warnings)
    if not spec.subject and (people := person_columns(table)):
        notes.append(f"The study gives no `subject`; people are identified by {people[0]}.")
    for key, name in (("stratum", spec.strata), ("batch", spec.batch)):
        if name:
            design[key] = one_spelling(table[find_column(table, name)]).replace("", UNKNOWN)
            if count := (design[key] == UNKNOWN).sum():
                warnings.append(f"Samples with no {name} form a {key} of their own: {count:,}.")
    design.attrs = {}

    references = reference_ids(spec.reference_genes, raw.features)
    expression, scale = _log2_rows(raw.expression, kept, spec.scale, references)
    if not spec.scale:
        notes.append(f"The study gives no `scale`; the values were recognised as {scale}.")
    pairs = twins(expression)
    warnings += _twin_warnings(pairs, design)
    design["subject"] = join_subjects(design["subject"], pairs)
    design["group"] = design["subject"]
    _check_enough(design, spec, outcome, account)
    if spec.role == "discovery":
        refuse_outcome_by_value(samples[spec.covariates], design["outcome"])
    simulated = raw.simulated or job.simulated
    info = CohortInfo(
        spec=spec,
        outcome=outcome,
        scale=scale,
        platform=raw.platform,
        simulated=simulated,
        source=raw.content_hash(),
        reference_genes=references,
    )
    cohort = Cohort(info, expression, samples, raw.features.rename_axis("feature"), design)
    if spec.role in ("validation", "replication"):
        rest = raw.expression.loc[chosen.eligible.difference(kept)].astype(np.float32)
        if len(rest := rest[rest.max(axis=1) > 0]):
            cohort = replace(cohort, unscored=to_log2(rest, scale, references))
    return Assembled(
        cohort, account, pairs, recorded_sex(table), starting_score(table, outcome), notes, warnings
    )


def _with_implied(spec: CohortSpec) -> CohortSpec:
    if spec.adni is None:
        return spec
    return spec.model_copy(update={"subject": spec.subject or "PTID", "scale": spec.scale or "log2"})


def _subjects(table: pd.DataFrame, spec: CohortSpec) -> pd.Series:
    if spec.subject:
        return one_spelling(table[find_column(table, spec.subject)])
    if name := repeating_person_column(table):
        people = one_spelling(table[name])
        own = next((column for column in table if (table[column] == table.index).all()), "sample")
        raise InputError(
            f"Column {name!r} repeats ({examples(people[people.duplicated() & (people != '')].unique())}), "
            "so some people seem to have several samples, which would leak between training and testing. "
            f"Add `subject: {name}`; or, if every sample is from another person, `subject: {own}`."
        )
    own_ids = table.index.to_series()
    if names := person_columns(table):  # no one repeats here, but they may be in another cohort too
        people = one_spelling(table[names[0]])
        return people.mask(people == "", own_ids)
    return own_ids


def _log2_rows(
    table: pd.DataFrame, kept: pd.Index, scale: Scale | None, references: list[str]
) -> tuple[pd.DataFrame, Scale]:
    """One new matrix of the kept samples, each contiguous, so that no sum depends on the file's layout."""
    source, positions = table.to_numpy(), table.index.get_indexer(kept)
    values = np.empty((len(kept), table.shape[1]), np.float32)
    blocks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(kept), _ROWS_AT_ONCE)]
    for rows in blocks:
        values[rows] = source[positions[rows]]
    expression = pd.DataFrame(values, kept, table.columns.rename("feature"), copy=False)
    scale = scale or detect_scale(expression)
    check_scale(expression, scale)
    for rows in blocks:
        values[rows] = to_log2(expression.iloc[rows], scale, references).to_numpy()
    return pd.DataFrame(values, kept, expression.columns, copy=False), scale


def _twin_warnings(pairs: pd.DataFrame, design: pd.DataFrame) -> list[str]:
    a, b = (design.loc[pairs[side]].reset_index() for side in ("sample_a", "sample_b"))
    names = a["sample"] + " = " + b["sample"]
    findings = {
        "are listed as different people, and are counted as one so that they share a fold": "subject",
        "differ in outcome, so one may be mislabelled": "outcome",
    }
    return [
        f"Near-identical samples {finding}: {examples(names[a[column] != b[column]])}."
        for finding, column in findings.items()
        if (a[column] != b[column]).any()
    ]


def _check_enough(
    design: pd.DataFrame, spec: CohortSpec, outcome: OutcomeSpec, account: pd.DataFrame
) -> None:
    in_all, per_class = _DISCOVERY_NEEDS if spec.role == "discovery" else _OTHER_ROLES_NEED
    if (people := design["subject"].nunique()) < in_all:
        raise InputError(
            f"Too few samples: {len(design)} from {people} people, and a {spec.role} cohort needs at least "
            f"{in_all} people.{_left_out(account)}"
        )
    if design["outcome"].nunique() < 2:
        raise InputError(
            f"The outcome {outcome.column!r} is constant: all {len(design):,} samples have the same "
            f"value.{_left_out(account)}"
        )
    for value, labels in ((1, outcome.case), (0, outcome.control)):
        if labels and (people := design["subject"][design["outcome"] == value].nunique()) < per_class:
            raise InputError(
                f"Too few samples with {outcome.column} {examples(labels)}: {people} people, and a "
                f"{spec.role} cohort needs at least {per_class} in each class.{_left_out(account)}"
            )


def _kept_note(account: pd.DataFrame) -> str:
    return f"Kept {account['kept'].sum():,} of {len(account):,} samples.{_left_out(account)}"


def _left_out(account: pd.DataFrame) -> str:
    counts = account["reason"][~account["kept"]].value_counts()
    listed = "; ".join(f"{reason} ({count:,})" for reason, count in counts.items())
    return f" Left out: {listed}." if listed else ""
