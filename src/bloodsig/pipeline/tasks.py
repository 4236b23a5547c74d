"""A study's tasks: each is one call of one step's function, whose work may be divided among shards."""

import gc
import heapq
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self, get_args, get_origin, get_type_hints

from pydantic_core import to_jsonable_python
from threadpoolctl import threadpool_limits

from bloodsig.pipeline.inputs import staged, unchanged
from bloodsig.pipeline.step_table import STEPS, Step, task_id
from bloodsig.study import Study

MAX_SHARDS = 1000


@dataclass(frozen=True)
class Shards:
    units: list[list[int]]  # the numbers of each shard's work units

    @classmethod
    def balanced(
        cls, seconds: Sequence[float], shards: int | None, shard_seconds: float, groups: Sequence[int] = ()
    ) -> Self:
        """Shards that take about equally long. `seconds` is each unit's estimated cost.

        The units of one of the `groups` cost less together, so they stay in a shard until it is full.
        """
        wanted = shards or min(MAX_SHARDS, math.ceil(sum(seconds) / shard_seconds))
        loads = [(0.0, shard) for shard in range(max(1, min(wanted, len(seconds))))]
        units: list[list[int]] = [[] for _ in loads]
        groups, full = groups or range(len(seconds)), sum(seconds) / len(loads)
        load, shard, before = *heapq.heappop(loads), None
        for unit in sorted(range(len(seconds)), key=lambda unit: (-seconds[unit], groups[unit])):
            if groups[unit] != before or load + seconds[unit] > full:
                load, shard = heapq.heappushpop(loads, (load, shard))
            units[shard].append(unit)
            load, before = load + seconds[unit], groups[unit]
        return cls([sorted(shard) for shard in units if shard] or [[]])

    def save(self, folder: Path) -> None:
        (folder / "shards.json").write_text(json.dumps(self.units), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(json.loads((folder / "shards.json").read_bytes()))


@dataclass(frozen=True)
class Task:
    step: str
    id: str
    settings: dict[str, Any]  # as JSON
    inputs: dict[str, str] = field(default_factory=dict)  # the checksum of each source that it reads
    needs: dict[str, list[str]] = field(default_factory=dict)  # for each argument, the ids of earlier tasks

    def divided(self, shards: Shards) -> list[Self]:
        return [replace(self, settings=self.settings | {"units": shard}) for shard in shards.units]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes()))


def compute(
    task: Task,
    located: Mapping[str, Path],
    earlier: Mapping[str, Sequence[Any]],
    read: Callable[[Any, Any], Any],
    jobs: int = 1,
) -> tuple[Any, ...]:
    """What the step's function returns. Its annotations say what to make of each setting and earlier output.

    `earlier` gives each argument its outputs, and `read(type, output)` takes the part of that type from one.
    """
    function = _function_of(STEPS[task.step])
    types = get_type_hints(function)
    arguments = {name: _parsed(types[name], value) for name, value in task.settings.items()}
    for name, outputs in earlier.items():
        if get_origin(types[name]) is list:
            arguments[name] = [read(get_args(types[name])[0], output) for output in outputs]
        else:
            arguments[name] = read(types[name], outputs[0])
    arguments |= {name: value for name, value in (("located", located), ("jobs", jobs)) if name in types}
    with unchanged(task.inputs, located), threadpool_limits(1):
        returned = function(**arguments)
    return returned if isinstance(returned, tuple) else (returned,)


def compute_into(
    out: Path, task: Task, located: Mapping[str, Path], earlier: Mapping[str, Sequence[Path]], jobs: int = 1
) -> None:
    """Run a task on the folders of earlier tasks, and save what it returns in the folder `out`."""
    for part in compute(task, located, earlier, lambda kind, folder: kind.load(folder), jobs):
        part.save(out)


def compute_staged(out: Path, task_file: Path, folder: Path, shard: int, jobs: int) -> None:
    """Run a task on what Nextflow staged in `folder`."""
    task = Task.load(task_file)
    earlier = {name: staged(folder / name) for name in task.needs}
    if STEPS[task.step].shards_from:
        task = task.divided(Shards.load(*earlier["plan"]))[shard]
    compute_into(out, task, dict(zip(task.inputs, staged(folder / "inputs"), strict=True)), earlier, jobs)


def _function_of(step: Step) -> Callable[..., Any]:
    """Importing makes many objects and no garbage, so looking for some would only add a third to its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        return getattr(import_module(step.module), step.function.partition(".")[2])
    finally:
        if collecting:
            gc.enable()


def _parsed(kind: Any, value: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python(value)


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


def stages(tasks: Mapping[str, list[Task]]) -> list[list[Task]]:
    """An outline's tasks, in groups that run one after another. Those of a group can run side by side.

    The steps that check the input go first and one at a time, so that bad input always gets the same message.
    """
    checks = [step_tasks for step, step_tasks in tasks.items() if step_tasks and STEPS[step].checks_input]
    depths = {task.id: 0 for step_tasks in checks for task in step_tasks}
    later: dict[int, list[Task]] = {}
    for task in [task for step_tasks in tasks.values() for task in step_tasks if task.id not in depths]:
        depths[task.id] = 1 + max(depths[needed] for ids in task.needs.values() for needed in ids)
        later.setdefault(depths[task.id], []).append(task)
    return [*checks, *(later[depth] for depth in sorted(later))]
