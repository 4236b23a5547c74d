"""A study's tasks: the table of steps, filled in for one study and the content of its inputs."""

from collections.abc import Mapping

from pydantic_core import to_jsonable_python

from bloodsig.pipeline.step_table import STEPS, task_id
from bloodsig.pipeline.tasks import Task
from bloodsig.study import Study


def outline(
    study: Study, checksums: Mapping[str, str], shards: int | None, shard_seconds: float
) -> dict[str, list[Task]]:
    """Each step's tasks. One task stands for all the shards of a step, until its plan has divided it.

    The long work is cut into `shards` pieces, or else into pieces of about `shard_seconds`.
    """
    sizes = {"shards": shards, "shard_seconds": shard_seconds}
    of_the_run: dict[str, dict] = {step.shards_from: sizes for step in STEPS.values() if step.shards_from}
    of_the_run["report"] = {"checksums": checksums}
    return {
        step.name: [
            Task(
                step.name,
                task_id(step.name, call.cohort),
                to_jsonable_python(call.settings | of_the_run.get(step.name, {})),
                {source.name: checksums[source.name] for source in call.sources},
                call.needs,
            )
            for call in step.calls(study)
        ]
        for step in STEPS.values()
    }
