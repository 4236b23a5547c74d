"""One call of one step, which writes its folder whole or not at all."""

import os
import signal
import tempfile
import threading
import time
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from bloodsig.pipeline.steps.inputs import checksum

_SEAL = "checksum"
UNFINISHED = "unfinished-"


@dataclass(frozen=True)
class Task:
    step: str  # such as "benchmark.plan": a module in steps/, and its function
    arguments: tuple[Any, ...]  # those before `out`
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def module(self) -> str:
        return self.step.partition(".")[0]


def call(step: str, *arguments: Any, **options: Any) -> None:
    module, name = step.split(".")
    function = getattr(import_module(f"bloodsig.pipeline.steps.{module}"), name)
    with threadpool_limits(1):
        function(*arguments, **options)


def perform(task: Task, out: Path, **options: Any) -> tuple[Path, str]:
    """Run the task into `out`, whose parent must not exist. Returns `out` and its checksum."""
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=out.parents[1]) as scratch:
        draft = Path(scratch, out.parent.name, out.name)
        draft.mkdir(parents=True)
        call(task.step, *task.arguments, draft, **task.options, **options)
        seal = checksum(draft)
        draft.with_name(_SEAL).write_text(seal)
        draft.parent.rename(out.parent)
    return out, seal


def finished(out: Path) -> str | None:
    """The checksum of a task's output, if it is still as the task left it."""
    seal = out.with_name(_SEAL)
    if seal.is_file() and out.is_dir() and seal.read_bytes() == (found := checksum(out)).encode():
        return found
    return None


def follow(parent: int) -> None:
    """Set up a worker: it leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
