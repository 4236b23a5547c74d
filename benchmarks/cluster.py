"""One shard of the default study at ADNI's full size, and what it implies for a cluster."""

import math
import tempfile
from pathlib import Path

from benchmarks.studies import estimated, row
from benchmarks.workload import ADNI_FEATURES, BLOODSIG, cost_of, write_study
from bloodsig.pipeline.inputs import checksums, locate
from bloodsig.pipeline.resolve import SHARD_SECONDS
from bloodsig.pipeline.tasks import Shards, compute_into, outline
from bloodsig.study import load_study

CORES = 100


def measure() -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        cohort, planned = Path(scratch, "cohort"), Path(scratch, "plan", "1", "plan")
        file = write_study(Path(scratch, "study"), 744, ADNI_FEATURES)
        study = load_study(file)
        located = locate(study.sources(), file.parent)
        tasks = outline(study, checksums(located), None, SHARD_SECONDS)
        cohort.mkdir(), planned.mkdir(parents=True)
        compute_into(cohort, tasks["prepare"][0], located, {})
        compute_into(planned, tasks["plan"][0], located, {"discovery": [cohort], "others": []})
        shards = len(Shards.load(planned).units)
        tasks["evaluate"][0].save(task := Path(scratch, "task.json"))
        shard = cost_of(
            BLOODSIG, "step", "evaluate", task, "--staged", scratch, "--out", Path(scratch, "shard")
        )
        name = "Default study, 744 x 49,386"
        print(
            f"{name}: one of {shards} shards takes {shard.cpu:.0f} CPU seconds and {shard.megabytes:.0f} MB. "
            f"Projection: {shards * shard.cpu / 3600:.2f} core-hours, and "
            f"{math.ceil(shards / CORES) * shard.wall:.0f} s for all shards on {CORES} cores."
        )
        work = f"{name}: `check`'s estimate over the projection"
        return [row(work, shards * shard.cpu, estimated(file), at_least=0.5, at_most=2)]
