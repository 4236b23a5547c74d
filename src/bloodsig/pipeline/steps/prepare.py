"""Read one cohort, apply the study to it, and check its quality."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.genes import annotate
from bloodsig.errors import InputError
from bloodsig.ingest.annotation import read_annotation, read_hgnc
from bloodsig.ingest.assemble import assemble
from bloodsig.ingest.quality import inspect_cohort
from bloodsig.ingest.read_cohort import read_cohort
from bloodsig.pipeline.steps.folders import notes, write_tables
from bloodsig.study import CohortJob


def prepare(job: CohortJob, located: Mapping[str, Path], out: Path) -> None:
    cohort, tables = prepared(job, located)
    cohort.save(out)
    write_tables(out, tables)


def prepared(job: CohortJob, located: Mapping[str, Path]) -> tuple[Cohort, dict[str, pd.DataFrame]]:
    """The cohort and its result tables, in memory."""
    spec = job.cohort
    try:
        annotation = read_annotation(located[spec.annotation]) if spec.annotation else None
        hgnc = read_hgnc(located[job.hgnc]) if job.hgnc else None
        raw = read_cohort(spec, located)
        features, gene_notes = annotate(raw.features, annotation, hgnc)
        assembled = assemble(replace(raw, features=features, notes=raw.notes + gene_notes), job)
    except InputError as error:
        raise InputError(f"Cohort {spec.name!r}: {error}") from error
    del raw  # the unprepared matrix is as large as the prepared one
    found = inspect_cohort(assembled)
    for table in found.tables.values():
        table.insert(0, "cohort", pd.Series(spec.name, table.index, dtype=str))
    said = [
        notes("prepare", spec.name, "info", found.info),
        notes("prepare", spec.name, "warning", found.warnings),
        notes("prepare", spec.name, "not_run", found.not_run),
    ]
    return assembled.cohort, found.tables | {"notes": pd.concat(said, ignore_index=True)}
