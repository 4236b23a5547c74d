"""One shard of the default study at ADNI's full size, and what it implies for a cluster."""

import math
import tempfile
from pathlib import Path

from benchmarks.studies import estimated, row
from benchmarks.workload import ADNI_FEATURES, BLOODSIG, cost_of, write_study
from bloodsig.pipeline.steps.plan import plan
from bloodsig.pipeline.steps.prepare import prepare
from bloodsig.pipeline.steps.shards import shard_count
from bloodsig.study import load_study

CORES = 100


def measure() -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        cohort, planned = Path(scratch, "cohort"), Path(scratch, "plan")
        file = write_study(Path(scratch, "study"), 744, ADNI_FEATURES)
        study = load_study(file)
        cohort.mkdir(), planned.mkdir()
        prepare(
            study.job(study.cohorts[0]), {s.name: file.with_name(s.name) for s in study.sources()}, cohort
        )
        plan(study.discovery, study.seed, cohort, planned)
        shards = shard_count(planned)
        options = ["--plan", planned, "--cohort", cohort, "--shard", 0, "--out", Path(scratch, "shard")]
        shard = cost_of(BLOODSIG, "step", "evaluate", *options)
        name = "Default study, 744 x 49,386"
        print(
            f"{name}: one of {shards} shards takes {shard.cpu:.0f} CPU seconds and {shard.megabytes:.0f} MB. "
            f"Projection: {shards * shard.cpu / 3600:.2f} core-hours, and "
            f"{math.ceil(shards / CORES) * shard.wall:.0f} s for all shards on {CORES} cores."
        )
        work = f"{name}: `check`'s estimate over the projection"
        return [row(work, shards * shard.cpu, estimated(file), at_least=0.5, at_most=2)]
