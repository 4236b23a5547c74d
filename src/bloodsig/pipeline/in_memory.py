"""`bloodsig.discover`: the steps in order, with every output kept in memory."""

import hashlib
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from bloodsig.ingest.prepare import prepare_frames
from bloodsig.pipeline.inputs import checksums, locate, vet
from bloodsig.pipeline.keywords import FRAMES
from bloodsig.pipeline.outline import outline
from bloodsig.pipeline.results import Results
from bloodsig.pipeline.shards import Shards
from bloodsig.pipeline.step_table import STEPS
from bloodsig.pipeline.steps.prepare import with_result_tables
from bloodsig.pipeline.steps.report import Report
from bloodsig.pipeline.tasks import compute
from bloodsig.study import Study


def run_frames(study: Study, expression: pd.DataFrame, samples: pd.DataFrame, jobs: int) -> Results:
    """Run a study of one cohort, whose two tables are given."""
    located = locate([source for source in study.sources() if source.name not in FRAMES.values()], Path())
    recorded = checksums(located)
    vet(study, located)
    with threadpool_limits(1):
        cohort, tables = with_result_tables(
            *prepare_frames(study.job(*study.cohorts), expression, samples, located)
        )
    recorded |= {FRAMES["expression"]: cohort.info.source, FRAMES["samples"]: _checksum(samples)}
    tasks = outline(study, recorded, shards=1, shard_seconds=0)
    outputs: dict[str, list[tuple]] = {task.id: [(cohort, tables)] for task in tasks.pop("prepare")}
    for name, own in tasks.items():
        if own and (planner := STEPS[name].shards_from):
            own = own[0].divided(_part(Shards, *outputs[planner]))
        for task in own:
            earlier = {key: [o for one in ids for o in outputs[one]] for key, ids in task.needs.items()}
            outputs.setdefault(task.id, []).append(compute(task, located, earlier, _part, jobs))
    return _part(Report, *outputs["report"]).results


def _part(kind: type, output: tuple) -> Any:
    return next(part for part in output if isinstance(part, kind))


def _checksum(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.to_csv(lineterminator="\n").encode()).hexdigest()
