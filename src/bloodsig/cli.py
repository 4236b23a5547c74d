"""The command line. A command imports what it needs when it runs, so that `--help` is quick."""

import os
import signal
import sys
from concurrent.futures import BrokenExecutor
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Argument, Option

from bloodsig import __version__
from bloodsig.errors import InputError
from bloodsig.pipeline import step_commands

# A threaded sum depends on the thread count. Parallel work is `--jobs`, which changes no number.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_KILLED = 137  # as after the kernel's own memory kill, so that Nextflow retries with more

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
app.add_typer(step_commands.app, name="step")

StudyFile = Annotated[Path, Argument(metavar="STUDY.yaml", help="The study file.")]
SignatureFile = Annotated[Path, Argument(metavar="SIGNATURE.json", help="A signature that a run wrote.")]
ExpressionFile = Annotated[Path, Argument(metavar="EXPRESSION", help="The expression table.")]


class ScaleChoice(StrEnum):
    log2 = "log2"
    linear = "linear"
    counts = "counts"
    ct = "ct"


def _show_version(asked: bool) -> None:
    if asked:
        print(f"bloodsig {__version__}")
        raise typer.Exit


@app.callback()
def _bloodsig(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find small blood RNA signatures, and learn whether they are real."""


@app.command()
def run(
    study: StudyFile,
    outdir: Annotated[Path, Option(help="The results folder. Giving it again resumes.")] = Path("results"),
    workdir: Annotated[
        Path | None, Option(help="Keeps each step's output, with participant data. Default: OUTDIR-work.")
    ] = None,
    jobs: Annotated[int | None, Option(min=1, help="Processes to use. Default: all usable cores.")] = None,
    shards: step_commands.ShardCount = None,
) -> None:
    """Run a study and write its report."""
    from bloodsig.pipeline.local import run_study

    print(run_study(study, outdir, jobs, shards, workdir, progress=True).closing_words)


@app.command()
def check(study: StudyFile) -> None:
    """Read every input, say what was understood, estimate the run time."""
    from bloodsig.pipeline.check import check_file

    print(check_file(study))


@app.command()
def init(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILES...",
            help="For each cohort: an expression table and then its sample table; or a GEO series matrix "
            "(with its counts, for RNA-seq), an R or AnnData file, or an ADNI download.",
        ),
    ],
    out: Annotated[Path, Option(help="The study file to write.")] = Path("study.yaml"),
) -> None:
    """Draft a study file from your own files."""
    from bloodsig.ingest.draft_study import init

    init(files, out)
    print(f"Wrote {out}. Read it over, then try `bloodsig check` on it.")


@app.command()
def simulate(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write it.")],
    small: Annotated[bool, Option("--small", help="A small study, for tests.")] = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Another seed gives other people.")] = 0,
) -> None:
    """Write a simulated study, in ADNI's and GEO's own file layouts."""
    from bloodsig.simulate import write_simulation

    print(write_simulation(folder, seed=seed, small=small))


@app.command()
def predict(
    signature: SignatureFile,
    expression: ExpressionFile,
    out: Annotated[Path, Option(metavar="FILE.tsv", help="The predictions to write.")],
    samples: Annotated[Path | None, Option(help="A sample table that gives each sample's batch.")] = None,
    scale: Annotated[ScaleChoice | None, Option(help="The scale of the expression values.")] = None,
) -> None:
    """Score new samples with a signature."""
    from bloodsig.pipeline.steps.predict import predict

    predict(signature, expression, out, samples, scale.value if scale else None)
    print(f"Wrote {out}.")


@app.command()
def serve(
    signature: SignatureFile,
    port: Annotated[int, Option(min=0, max=65535, help="The port on this machine.")] = 8000,
) -> None:
    """Open a page on this machine that scores samples with a signature."""
    from bloodsig.pipeline.steps.serve import serve

    serve(signature, port)


def main() -> None:
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))  # unwind, as Ctrl-C does
    try:
        app(prog_name="bloodsig")
    except InputError as error:
        _fail(str(error), 2)
    except (MemoryError, BrokenExecutor):
        _fail("The work ran out of memory, or was killed. Give it more memory, or fewer --jobs.", _KILLED)
    except OSError as error:
        _fail(str(error), 1)


def _fail(message: str, status: int) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
