"""`bloodsig run`: the steps in order, on this machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from joblib import cpu_count
from rich import progress as bars
from rich.console import Console

from bloodsig.errors import InputError
from bloodsig.pipeline.inputs import checksums, locate, vet
from bloodsig.pipeline.outdir import Outdir
from bloodsig.pipeline.outline import outline
from bloodsig.pipeline.shards import Shards
from bloodsig.pipeline.step_table import STEPS
from bloodsig.pipeline.workdir import Workdir
from bloodsig.study import load_study

# Short, since a shard here costs no job submission: cores finish together, and an interruption loses little.
SHARD_SECONDS = 5.0


class FinishedRun(NamedTuple):
    closing_words: str  # the verdict, and the report's path
    report: Path  # the output of the last step


def run_study(
    study_file: Path,
    outdir: Path,
    jobs: int | None = None,
    shards: int | None = None,
    workdir: Path | None = None,
    progress: bool = False,
) -> FinishedRun:
    """Run a study, or resume it."""
    study = load_study(study_file)
    workdir = _work_folder(outdir.resolve(), workdir)
    located = locate(study.sources(), study_file.parent)
    tasks = outline(study, checksums(located), shards, SHARD_SECONDS)
    vet(study, located)
    destination = Outdir(outdir)
    with destination.locked():
        destination.check()
        destination.check_inputs(located)
        work = Workdir(workdir, located, jobs or cpu_count())
        with work.locked():
            for step in STEPS.values():
                if not (own := tasks[step.name]):
                    continue
                if not step.checks_input:
                    destination.withdraw()  # only now, so that bad input leaves earlier results as they were
                if step.shards_from:
                    own = own[0].divided(Shards.load(*work.outputs[step.shards_from]))
                with _progress_bar(step.title, len(own), progress) as on_progress:
                    work.run(own, on_progress)
            (report,) = work.outputs["report"]
            closing_words = destination.publish(report / "results")
            work.prune()
    return FinishedRun(closing_words, report)


def _work_folder(outdir: Path, given: Path | None) -> Path:
    folder = given.resolve() if given else outdir.parent / f"{outdir.name}-work"
    if folder.is_relative_to(outdir):
        raise InputError(
            f"The work folder {folder} holds participant data, so it cannot be within the results folder. "
            "Give another --workdir."
        )
    return folder


@contextmanager
def _progress_bar(title: str, total: int, shown: bool) -> Iterator[Callable[[int, int], None]]:
    bar = bars.Progress(
        bars.TextColumn("{task.description:<24}"),
        bars.BarColumn(24),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        bars.TextColumn("{task.fields[note]}"),
        console=Console(stderr=True, quiet=not shown),
        refresh_per_second=2,
        speed_estimate_period=600,
        disable=not shown,
    )
    with bar:
        row = bar.add_task(title, total=total, note="")
        yield lambda done, reused: bar.update(row, completed=done, note=f"{reused} reused" if reused else "")
