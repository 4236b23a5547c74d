"""A new site's reference samples, from which `bloodsig adapt` learns its level."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort, CohortInfo
from bloodsig.cohorts.genes import annotate
from bloodsig.cohorts.scale import to_log2
from bloodsig.errors import InputError, examples
from bloodsig.ingest.annotation import read_annotation
from bloodsig.ingest.expression_file import read_expression_file
from bloodsig.ingest.labels import count_labels, has_label
from bloodsig.ingest.reference_genes import reference_ids
from bloodsig.ingest.samples.table import SampleTable
from bloodsig.ingest.scales import detect_scale, vet_values
from bloodsig.ingest.tables.text import find_column
from bloodsig.study import CohortSpec, OutcomeSpec, Scale


def read_reference(
    outcome: OutcomeSpec,
    expression: Path,
    samples: Path | None,
    scale: Scale | None,
    annotation: Path | None,
    reference_genes: Sequence[str],
) -> tuple[Cohort, pd.Series | None, list[str]]:
    """The samples in log2; the outcome, as a number, of those that `samples` labels; and notes."""
    if reference_genes and scale != "ct":
        raise InputError("--reference-genes is for qPCR: add --scale ct.")
    raw = read_expression_file(expression, samples=samples, scale=scale)
    features, notes = annotate(raw.features, read_annotation(annotation) if annotation else None, None)
    scale = scale or detect_scale(raw.expression)
    references = reference_ids(list(reference_genes), features)
    values = to_log2(vet_values(raw.expression, scale), scale, references).dropna(how="all")
    info = CohortInfo(
        spec=CohortSpec(name="reference", expression=expression.name),
        outcome=outcome,
        scale=scale,
        platform=raw.platform,
        simulated=raw.simulated,
        reference_genes=references,
    )
    empty, notes = pd.DataFrame(index=values.index), [*raw.notes, *notes]
    outcomes = _outcomes(raw.samples.reindex(values.index).fillna(""), outcome) if samples else None
    if outcomes is not None and (unused := len(values) - len(outcomes)):
        notes.append(f"Reference samples left out, for a blank or another {outcome.column}: {unused:,}.")
    return Cohort(info, values, empty, features, empty), outcomes, notes


def _outcomes(table: pd.DataFrame, outcome: OutcomeSpec) -> pd.Series | None:
    if outcome.kind == "survival":  # censored times say too little of a reference set's mix
        return None
    if outcome.kind == "continuous":
        return SampleTable(table).numbers(outcome.column).dropna()
    column, classes = table[find_column(table, outcome.column)], [[label] for label in outcome.order]
    ranks = pd.Series(np.nan, column.index)
    for rank, labels in enumerate(classes or [outcome.control, outcome.case]):
        ranks[has_label(column, labels)] = rank
    if ranks.isna().all():
        known = examples([*outcome.order, *outcome.control, *outcome.case], 20)
        raise InputError(
            f"{column.name} holds {count_labels(column)}, and the signature's labels are {known}."
        )
    return ranks.dropna()
