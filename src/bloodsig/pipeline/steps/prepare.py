"""Prepare one cohort, and save it with its tables."""

from collections.abc import Mapping
from pathlib import Path

from bloodsig.ingest.prepare import prepare_cohort
from bloodsig.pipeline.steps.folders import write_tables
from bloodsig.study import CohortJob

prepared = prepare_cohort


def prepare(job: CohortJob, located: Mapping[str, Path], out: Path) -> None:
    cohort, tables = prepare_cohort(job, located)
    cohort.save(out)
    write_tables(out, tables)
