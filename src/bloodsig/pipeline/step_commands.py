"""`bloodsig step ...`: the steps one at a time, for Nextflow. Settings are the files that `resolve` wrote."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from pydantic import BaseModel

    from bloodsig.study import Study

app = typer.Typer(help="Run one step of the pipeline, as Nextflow does.", no_args_is_help=True)


def _created(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise typer.BadParameter(f"{folder} is not empty.")
    return folder


Out = Annotated[Path, Option(callback=_created, help="A new or empty folder for the step's output.")]
Folder = Annotated[Path, Option(exists=True, file_okay=False, help="The output of an earlier step.")]
Folders = Annotated[
    list[Path],
    Argument(default_factory=list, show_default=False, exists=True, help="Earlier outputs, in order."),
]
Settings = Annotated[Path, Option(exists=True, dir_okay=False, help="A file that `resolve` wrote.")]
Staged = Annotated[Path, Option(help="Holds the step's inputs, each alone in a folder numbered from 1.")]
Seed = Annotated[int, Option(help="The study's seed.")]
Shard = Annotated[int, Option(min=0, help="Which shard, from 0.")]
Jobs = Annotated[int, Option(min=1, help="Cores to use.")]
ShardCount = Annotated[
    int | None, Option(min=1, help="Pieces to cut the long work into. It changes no result.")
]
Model = TypeVar("Model", bound="BaseModel")


def _step(name: str, *arguments: Any, **options: Any) -> None:
    from bloodsig.pipeline.tasks import call

    call(name, *arguments, **options)


def _read(model: type[Model], path: Path) -> Model:
    return model.model_validate_json(path.read_bytes())


def _study(path: Path) -> "Study":
    from bloodsig.study import Study

    return _read(Study, path)


@app.command()
def fingerprint() -> None:
    """Print the version, and a hash of the code behind each step."""
    from bloodsig.pipeline.fingerprint import fingerprints

    print(json.dumps(fingerprints()))


@app.command()
def resolve(study: Path, out: Out) -> None:
    """Validate a study file, and write what each step needs from it."""
    from bloodsig.pipeline.steps.resolve import resolve

    resolve(study, out)


@app.command()
def fetch(study: Settings, source: Annotated[int, Option(min=0)], cache: Annotated[Path, Option()]) -> None:
    """Download one of the study's sources, and print its place within the cache."""
    from bloodsig.ingest.downloads.cache import fetch

    print(fetch(_study(study).sources()[source], cache).resolve().relative_to(cache.resolve()))


@app.command()
def checksum(study: Settings, inputs: Staged, out: Out) -> None:
    """Record the checksum of every input."""
    from bloodsig.pipeline.steps.inputs import record, staged, vet

    loaded = _study(study)
    located = staged(loaded.sources(), inputs)
    vet(loaded, located)
    record(located, out)


@app.command()
def prepare(job: Settings, inputs: Staged, out: Out) -> None:
    """Read and check one cohort."""
    from bloodsig.pipeline.steps.inputs import staged
    from bloodsig.study import CohortJob

    loaded = _read(CohortJob, job)
    _step("prepare.prepare", loaded, staged(loaded.sources(), inputs), out)


@app.command()
def overlap(cohorts: Folders, out: Out) -> None:
    """Find people who are in more than one cohort."""
    _step("overlap.overlap", cohorts, out)


@app.command()
def plan(settings: Settings, seed: Seed, cohort: Folder, out: Out, shards: ShardCount = None) -> None:
    """Draw the folds, and divide the evaluation among shards."""
    from bloodsig.study import Discovery

    _step("plan.plan", _read(Discovery, settings), seed, cohort, out, shards=shards)


@app.command()
def evaluate(plan: Folder, cohort: Folder, shard: Shard, out: Out, jobs: Jobs = 1) -> None:
    """Run one shard of the folds and permutations."""
    _step("evaluate.evaluate", plan, cohort, shard, out, jobs=jobs)


@app.command()
def summarise(shards: Folders, plan: Folder, cohort: Folder, out: Out) -> None:
    """Turn the shards into performance, intervals and p-values."""
    _step("summarise.summarise", plan, cohort, shards, out)


@app.command()
def cells(others: Folders, plan: Folder, cohort: Folder, summary: Folder, out: Out) -> None:
    """Test whether the mix of cell types explains the signal."""
    _step("cells.cells", plan, cohort, summary, others, out)


@app.command()
def fit(study: Settings, plan: Folder, cohort: Folder, summary: Folder, cells: Folder, out: Out) -> None:
    """Fit the final signatures."""
    _step("fit.fit", _study(study), plan, cohort, summary, cells, out)


@app.command()
def validate(study: Settings, cohort: Folder, discovery: Folder, fit: Folder, out: Out) -> None:
    """Apply the locked signatures to another cohort."""
    _step("validate.validate", _study(study), cohort, discovery, fit, out)


@app.command()
def replicate(study: Settings, cohort: Folder, discovery: Folder, fit: Folder, out: Out) -> None:
    """Test the panel's genes in another cohort."""
    _step("replicate.replicate", _study(study), cohort, discovery, fit, out)


@app.command()
def meta(replications: Folders, out: Out) -> None:
    """Pool the replications."""
    _step("meta.meta", replications, out)


@app.command()
def biomarkers(
    study: Settings, cohort: Folder, discovery: Folder, summary: Folder, fit: Folder, out: Out
) -> None:
    """Relate the signature to a cohort's biomarkers."""
    _step("biomarkers.biomarkers", _study(study), cohort, discovery, summary, fit, out)


@app.command()
def published(study: Settings, cohort: Folder, discovery: Folder, out: Out) -> None:
    """Score a cohort with a panel's published coefficients."""
    _step("published.published", _study(study), cohort, discovery, out)


@app.command()
def benchmark_plan(
    cohorts: Folders, settings: Settings, seed: Seed, inputs: Staged, out: Out, shards: ShardCount = None
) -> None:
    """Divide the cross-cohort benchmark among shards."""
    from bloodsig.pipeline.steps.inputs import staged
    from bloodsig.study import Benchmark

    loaded = _read(Benchmark, settings)
    _step("benchmark.plan", loaded, seed, cohorts, staged(loaded.sources(), inputs), out, shards=shards)


@app.command()
def benchmark_evaluate(cohorts: Folders, plan: Folder, shard: Shard, out: Out, jobs: Jobs = 1) -> None:
    """Run one shard of the benchmark."""
    _step("benchmark.evaluate", plan, cohorts, shard, out, jobs=jobs)


@app.command()
def benchmark_compare(shards: Folders, plan: Folder, out: Out) -> None:
    """Compare the benchmark's arms."""
    _step("benchmark.compare", plan, shards, out)


@app.command()
def report(results: Folders, study: Settings, inputs: Staged, out: Out) -> None:
    """Write the tables, the signatures, the provenance and the report."""
    from bloodsig.pipeline.steps.inputs import staged
    from bloodsig.pipeline.steps.resolve import report_sources

    loaded = _study(study)
    _step("report.report", loaded, results, staged(report_sources(loaded), inputs), out)


@app.command()
def withdraw(outdir: Path) -> None:
    """Set aside the results of an earlier run. The caller holds the folder's lock."""
    from bloodsig.pipeline.outdir import Outdir

    Outdir(outdir).withdraw()


@app.command()
def publish(results: Path, outdir: Path) -> None:
    """Move finished results into place, and print the verdict. The caller holds the folder's lock."""
    from bloodsig.pipeline.outdir import Outdir

    print(Outdir(outdir).publish(results))
