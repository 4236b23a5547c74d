"""The work folder: each task's output, named by all that went into it, so that a rerun finds what is done."""

import gc
import hashlib
import json
import os
import re
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from joblib import Parallel, delayed, parallel_config

from bloodsig.folders import checksum
from bloodsig.pipeline.fingerprint import fingerprint
from bloodsig.pipeline.outdir import LockedFolder
from bloodsig.pipeline.tasks import Task, compute_into

_OUT, _SEAL, _UNFINISHED = "out", "checksum", "unfinished-"
_KEY_DIGITS = 24
_OURS = re.compile(rf"\w+-[0-9a-f]{{{_KEY_DIGITS}}}|{_UNFINISHED}\w{{8}}")


class Workdir(LockedFolder):
    def __init__(self, path: Path, located: Mapping[str, Path], jobs: int) -> None:
        super().__init__(path, "work folder", "--workdir")
        self._located, self._jobs = located, jobs
        self._code = fingerprint()  # now, so that an edit during the run cannot pass for the code that ran
        self._seals: dict[Path, str] = {}  # the checksum of each folder that this run has used
        self._has_workers = False
        self.outputs: dict[str, list[Path]] = {}  # by task id: one folder, or one for each shard

    def run(self, tasks: Sequence[Task], on_done: Callable[[Task, bool], None]) -> None:
        """Run those tasks that are not yet done, side by side. None may need another's output.

        `on_done` is told of each task, and whether its earlier output was reused.
        """
        folders = [self._folder_of(task) for task in tasks]
        to_do = {folder: task for folder, task in zip(folders, tasks, strict=True) if not self._reuse(folder)}
        for folder, task in zip(folders, tasks, strict=True):
            if to_do.get(folder) is not task:
                on_done(task, True)
        share = max(1, self._jobs // max(1, len(to_do)))  # the cores that too few tasks would leave idle
        self._has_workers |= len(to_do) > 1  # each takes seconds to start, which one task would not win back
        parent = os.getpid(), gc.get_threshold()
        with parallel_config("loky", inner_max_num_threads=1, initializer=_follow, initargs=parent):
            parallel = Parallel(
                self._jobs if to_do and self._has_workers else 1,
                return_as="generator_unordered",
                batch_size=1,
            )
            finished = parallel(
                delayed(_perform)(folder, task, self._located, self._earlier(task), share)
                for folder, task in to_do.items()
            )
            for folder, seal in finished:
                self._seals[folder] = seal
                on_done(to_do[folder], False)
        for task, folder in zip(tasks, folders, strict=True):
            self.outputs.setdefault(task.id, []).append(folder)

    def prune(self) -> None:
        """Delete what earlier runs left and this one has not used."""
        for path in self.path.iterdir():
            if _OURS.fullmatch(path.name) and path / _OUT not in self._seals:
                shutil.rmtree(path)

    def _earlier(self, task: Task) -> dict[str, list[Path]]:
        return {name: [f for one in ids for f in self.outputs[one]] for name, ids in task.needs.items()}

    def _folder_of(self, task: Task) -> Path:
        earlier = {name: [self._seals[f] for f in folders] for name, folders in self._earlier(task).items()}
        recipe = json.dumps([self._code, task.settings, task.inputs, earlier])
        return self.path / f"{task.step}-{hashlib.sha256(recipe.encode()).hexdigest()[:_KEY_DIGITS]}" / _OUT

    def _reuse(self, folder: Path) -> bool:
        """Whether a task's output is there, and still as the task left it."""
        seal = folder.with_name(_SEAL)
        if seal.is_file() and folder.is_dir() and seal.read_bytes() == (current := checksum(folder)).encode():
            self._seals[folder] = current
        elif folder.parent.exists():
            shutil.rmtree(folder.parent)
        return folder in self._seals


def _perform(
    out: Path, task: Task, located: Mapping[str, Path], earlier: Mapping[str, Sequence[Path]], jobs: int
) -> tuple[Path, str]:
    """Write the task's folder whole, or not at all. Returns it, and its checksum."""
    with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=out.parents[1]) as scratch:
        draft = Path(scratch, out.parent.name, out.name)
        draft.mkdir(parents=True)
        compute_into(draft, task, located, earlier, jobs)
        seal = checksum(draft)
        draft.with_name(_SEAL).write_text(seal)
        draft.parent.rename(out.parent)
    return out, seal


def _follow(parent: int, gc_threshold: tuple[int, int, int]) -> None:
    """Set up a worker: it leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    gc.set_threshold(*gc_threshold)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
