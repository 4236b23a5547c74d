"""The steps' output folders, named by all that went into them, so that a rerun finds what is done."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from joblib import Parallel, delayed, parallel_config
from pydantic import BaseModel
from rich import progress
from rich.console import Console

from bloodsig.pipeline.fingerprint import fingerprints
from bloodsig.pipeline.steps.inputs import checksum, record
from bloodsig.pipeline.tasks import UNFINISHED, Task, finished, follow, perform

_OUT = "out"
_KEY_DIGITS = 24
_OURS = re.compile(rf"\w+\.\w+-[0-9a-f]{{{_KEY_DIGITS}}}|{UNFINISHED}\w+")


class Work:
    def __init__(self, folder: Path, jobs: int) -> None:
        self.folder, self.jobs = folder, jobs
        self._checksums: dict[Path, str] = {}  # of the inputs, and of each folder that this run has used
        self._code = fingerprints()  # now, so that an edit during the run cannot pass for the code that ran
        folder.mkdir(exist_ok=True)

    def record_inputs(self, located: Mapping[str, Path]) -> Path:
        out = self.folder / "inputs"
        out.mkdir(exist_ok=True)
        self._checksums |= {located[name]: found for name, found in record(located, out).items()}
        self._checksums[out] = checksum(out)
        return out

    def run(self, title: str, tasks: Mapping[str, Task], share_jobs: bool = False) -> dict[str, Path]:
        """Run those of the tasks that are not yet done, side by side. Returns each one's folder.

        With `share_jobs`, the tasks take `jobs`, and get the cores that too few of them would leave idle.
        """
        if not tasks:
            return {}
        folders = {name: self._folder_of(task) for name, task in tasks.items()}
        to_do = {folders[name]: task for name, task in tasks.items() if not self._reuse(folders[name])}
        options = {"jobs": max(1, self.jobs // len(to_do))} if share_jobs and to_do else {}
        reused = len(tasks) - len(to_do)
        with _bar() as bar, parallel_config("loky", initializer=follow, initargs=(os.getpid(),)):
            row = bar.add_task(
                title, total=len(tasks), completed=reused, note=f"{reused} reused" * (reused > 0)
            )
            parallel = Parallel(self.jobs if to_do else 1, return_as="generator_unordered", batch_size=1)
            for folder, seal in parallel(delayed(perform)(t, f, **options) for f, t in to_do.items()):
                self._checksums[folder] = seal
                bar.advance(row)
        return folders

    def prune(self) -> None:
        """Delete what earlier runs left and this one has not used."""
        for path in self.folder.iterdir():
            if _OURS.fullmatch(path.name) and path / _OUT not in self._checksums:
                shutil.rmtree(path)

    def _folder_of(self, task: Task) -> Path:
        recipe = json.dumps([self._code[task.module], task.arguments, task.options], default=self._content)
        key = hashlib.sha256(recipe.encode()).hexdigest()[:_KEY_DIGITS]
        return self.folder / f"{task.step}-{key}" / _OUT

    def _content(self, argument: Path | BaseModel) -> object:
        return self._checksums[argument] if isinstance(argument, Path) else argument.model_dump(mode="json")

    def _reuse(self, folder: Path) -> bool:
        if seal := finished(folder):
            self._checksums[folder] = seal
        elif folder.parent.exists():
            shutil.rmtree(folder.parent)
        return seal is not None


def _bar() -> progress.Progress:
    return progress.Progress(
        progress.TextColumn("{task.description:<24}"),
        progress.BarColumn(24),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[note]}"),
        console=Console(stderr=True),
        refresh_per_second=2,
        speed_estimate_period=600,
    )
