"""Columns such as `age` among the genes of a table."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.label_matching import label_key
from bloodsig.cohorts.numbers import as_typed
from bloodsig.cohorts.scale import MAX_LOG2
from bloodsig.errors import InputError, examples
from bloodsig.ingest.tables.non_genes import NEVER_GENES
from bloodsig.study import Scale

_MOST_OFF_SCALE = 10
_WIDEST_SAMPLE_TABLE = 100


def refuse_sample_table(raw: RawCohort, name: str) -> None:
    """For a table that has none of a signature's genes, whichever way round it was read."""
    for labels in ([*raw.expression.columns, *raw.samples.columns], list(raw.expression.index)):
        clinical = [label for label in labels if NEVER_GENES.fullmatch(label.casefold())]
        if clinical and len(labels) <= min(_WIDEST_SAMPLE_TABLE, 8 * len(clinical)):
            raise InputError(
                f"{name} looks like a sample table, not an expression table: it has {examples(clinical)}, "
                "and none of the signature's genes. Give the table of genes, and this one as `samples`."
            )


def without_clinical_columns(
    raw: RawCohort,
    names: Iterable[str | None],
    genes: Collection[str],
    scale: Scale | None,
    never_genes: re.Pattern[str] = NEVER_GENES,
) -> RawCohort:
    """Move the columns with these `names` to the sample table, and drop a few that cannot be on the scale.

    `genes` always stay. So does a name in capitals, since a covariate CRP is not the gene CRP.
    """
    columns, wanted = raw.expression.columns, {label_key(name) for name in names if name}
    others, folded = ~columns.isin(genes), columns.str.casefold()
    clinical = np.array([bool(never_genes.fullmatch(label)) for label in folded.tolist()], bool)
    named = others & (clinical | (folded.isin(wanted) & (columns != columns.str.upper())))
    off_scale = np.fmax.reduce(raw.expression.to_numpy(), axis=0) > MAX_LOG2
    few = off_scale.sum() <= min(_MOST_OFF_SCALE, len(columns) / 2) and others[off_scale].all()
    dropped = columns[named | (off_scale & (few and scale in ("log2", "ct")))]
    if dropped.empty or len(dropped) == len(columns):
        return raw
    samples, given = raw.samples.copy(), set(map(label_key, raw.samples))
    rows = None if raw.sample_rows is None else raw.sample_rows.copy()
    for name in (name for name in columns[named] if label_key(name) not in given):
        cells = raw.expression[name].astype(str).astype(float)  # 61.3, not 61.29999923706055
        samples[name] = cells.map(as_typed).reindex(samples.index, fill_value="")
        if rows is not None:
            rows[name] = samples[name].reindex(rows.index)
    return replace(
        raw,
        expression=raw.expression.drop(columns=dropped),
        features=raw.features.drop(index=dropped),
        samples=samples,
        sample_rows=rows,
        notes=[*raw.notes, f"Not read as expression values: {examples(dropped, 20)}."],
    )
