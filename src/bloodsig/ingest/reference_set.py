"""A new site's reference samples, from which `bloodsig adapt` learns its level."""

from pathlib import Path

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort, CohortInfo, RawCohort
from bloodsig.cohorts.columns import find_column
from bloodsig.cohorts.genes import annotate
from bloodsig.cohorts.label_matching import count_labels, has_label
from bloodsig.cohorts.matrix_codes import blank_listed_codes, listed_matrix_codes
from bloodsig.cohorts.quality.notes import CohortNotes
from bloodsig.cohorts.samples.table import SampleTable
from bloodsig.cohorts.scale import (
    GENES_FOR_A_MEAN_CT,
    detection_limits,
    has_references,
    reference_ids,
    to_log2,
)
from bloodsig.cohorts.scale_detection import detect_scale, validate_values
from bloodsig.errors import InputError, examples
from bloodsig.ingest.annotation import read_annotation, read_hgnc
from bloodsig.outcomes.base import Outcome
from bloodsig.study import CohortSpec


def prepare_reference(
    raw: RawCohort, spec: CohortSpec, outcome: Outcome, hgnc: Path | None, for_a_ratio: bool = False
) -> tuple[Cohort, list[str]]:
    """The samples in log2, and notes. `spec` says how to read them, as for a study's cohort.

    A sample's level cancels from a ratio, so its table may hold the panel alone.
    """
    if raw.expression.empty:
        raise InputError("The reference table holds no expression values.")
    spec = raw.fill_in(spec)
    annotation = read_annotation(Path(spec.annotation)) if spec.annotation else None
    features, notes = annotate(raw.features, annotation, read_hgnc(hgnc) if hgnc else None)
    values = blank_listed_codes(
        raw.expression, listed_matrix_codes(raw.expression, spec.missing, CohortNotes())
    )
    scale = spec.scale or detect_scale(values)
    values = validate_values(values, scale, spec.missing)
    if not spec.scale:
        notes.append(f"The reference values were recognised as {scale}. If they are not, give the scale.")
    references = reference_ids(spec.reference_genes, features)
    usable = has_references(values[references], spec) & ~np.isnan(values.to_numpy()).all(axis=1)
    if not usable.all():
        lacking = "a value for each reference gene" if references else "values"
        notes.append(f"Reference samples left out, for lack of {lacking}: {examples(values.index[~usable])}.")
    values, floor = values[usable], None
    panel_alone = for_a_ratio and not references and values.shape[1] < GENES_FOR_A_MEAN_CT
    against = list(values.columns[values.notna().all()]) if panel_alone else references
    if scale == "ct" and len(values):
        floor = float(np.nanmin(detection_limits(values, against, spec.max_ct)))
    # Per million of so small a total, a count of 0 would lie far below a count of 1.
    values = to_log2(
        values, "linear" if panel_alone and scale == "counts" else scale, against, spec.max_ct, floor
    )
    info = CohortInfo(
        spec=spec,
        outcome=outcome,
        scale=scale,
        platform=raw.platform,
        simulated=raw.simulated,
        reference_genes=references,
        ct_floor=floor,
    )
    samples = raw.samples.reindex(values.index).fillna("")
    return Cohort(info, values, samples, features, pd.DataFrame(index=values.index)), [*raw.notes, *notes]


def reference_outcomes(reference: Cohort) -> pd.Series | None:
    """The outcome, as a number, of the samples that have one."""
    table, outcome = reference.samples, reference.info.outcome
    if len(outcome.columns) > 1:  # such as censored times, which say too little of a reference set's mix
        return None
    if not outcome.class_labels:
        return SampleTable(table, reference.info.spec.missing).numbers(outcome.column).dropna()
    column = table[find_column(table, outcome.column)]
    ranks = pd.Series(np.nan, column.index)
    for rank, labels in enumerate(outcome.class_labels):
        ranks[has_label(column, labels)] = rank
    if ranks.isna().all():
        known = examples([label for labels in outcome.class_labels for label in labels], 20)
        raise InputError(
            f"{column.name} holds {count_labels(column)}, and the signature's labels are {known}."
        )
    return ranks.dropna()
