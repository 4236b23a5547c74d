"""`bloodsig run`: the steps in order, on this machine."""

from collections.abc import Mapping
from pathlib import Path

from joblib import cpu_count

from bloodsig.pipeline.outdir import Outdir
from bloodsig.pipeline.steps.inputs import locate, vet
from bloodsig.pipeline.steps.resolve import cohorts_by_step, report_sources, result_name, result_names
from bloodsig.pipeline.steps.shards import shard_count
from bloodsig.pipeline.tasks import Task
from bloodsig.pipeline.work import Work
from bloodsig.study import Source, Study, load_study

# Short, since a shard here costs no job submission: cores finish together, and an interruption loses little.
SHARD_SECONDS = 5.0


def run_study(study_file: Path, outdir: Path, jobs: int | None = None, shards: int | None = None) -> str:
    """Run a study, or resume it. Returns the verdict and the report's path, as text."""
    study = load_study(study_file)
    located = locate(study.sources(), study_file.parent)
    vet(study, located)
    destination = Outdir(outdir)
    with destination.locked():
        destination.check()
        work = Work(destination.state / "work", jobs or cpu_count())
        run = _Run(study, located, work)
        run.prepare()
        run.plan(shards)
        destination.withdraw()  # only now, so that bad input leaves earlier results as they were
        run.evaluate()
        run.conclude()
        closing_words = destination.publish(run.report())
        work.prune()
    return closing_words


class _Run:
    def __init__(self, study: Study, located: Mapping[str, Path], work: Work) -> None:
        self.study, self.located, self.work = study, located, work
        self.inputs = work.record_inputs(located)
        self.done: dict[str, Path] = {}  # by result name
        self.cohorts: dict[str, Path] = {}  # by cohort name

    def prepare(self) -> None:
        jobs = [self.study.job(cohort) for cohort in self.study.cohorts]
        tasks = {job.cohort.name: Task("prepare.prepare", (job, self._paths(job.sources()))) for job in jobs}
        self.cohorts = self.work.run("Reading cohorts", tasks)
        self.done |= {result_name("prepare", c): self.cohorts[c.name] for c in self.study.cohorts}

    def plan(self, shards: int | None) -> None:
        study, sizes = self.study, {"shards": shards, "shard_seconds": SHARD_SECONDS}
        tasks = {"overlap": Task("overlap.overlap", (list(self.cohorts.values()),))}
        if discovery := self._discovery():
            tasks["plan"] = Task("plan.plan", (study.discovery, study.seed, discovery), sizes)
        if study.benchmark:
            genes = self._paths(study.benchmark.sources())
            arguments = (study.benchmark, study.seed, self._benchmarked(), genes)
            tasks["benchmark_plan"] = Task("benchmark.plan", arguments, sizes)
        self.done |= self.work.run("Planning", tasks)

    def evaluate(self) -> None:
        tasks = {}
        if discovery := self._discovery():
            plan = self.done["plan"]
            shards = self._shards("Folds and permutations", "evaluate.evaluate", plan, discovery)
            tasks["summarise"] = Task("summarise.summarise", (plan, discovery, shards))
        if self.study.benchmark:
            plan = self.done["benchmark_plan"]
            shards = self._shards("Cross-cohort benchmark", "benchmark.evaluate", plan, self._benchmarked())
            tasks["benchmark_compare"] = Task("benchmark.compare", (plan, shards))
        self.done |= self.work.run("Summarising", tasks)

    def conclude(self) -> None:
        if (discovery := self._discovery()) is None:
            return
        study, plan, summary = self.study, self.done["plan"], self.done["summarise"]
        others = [cohort for cohort in self.cohorts.values() if cohort != discovery]
        cells = self._one("Cell composition", "cells", plan, discovery, summary, others)
        fit = self._one("Fitting signatures", "fit", study, plan, discovery, summary, cells)
        needs = {"validate": [fit], "replicate": [fit], "biomarkers": [summary, fit], "published": []}
        by_step = cohorts_by_step(study)
        tasks = {
            result_name(step, c): Task(
                f"{step}.{step}", (study, self.cohorts[c.name], discovery, *needs[step])
            )
            for step, cohorts in by_step.items()
            for c in cohorts
        }
        self.done |= self.work.run("Validating", tasks)
        replications = [self.done[result_name("replicate", cohort)] for cohort in by_step["replicate"]]
        self._one("Pooling replications", "meta", replications)

    def report(self) -> Path:
        results = [self.inputs, *(self.done[name] for name in result_names(self.study))]
        located = self._paths(report_sources(self.study))
        return self._one("Writing the report", "report", self.study, results, located)

    def _one(self, title: str, step: str, *arguments: object) -> Path:
        self.done |= self.work.run(title, {step: Task(f"{step}.{step}", arguments)})
        return self.done[step]

    def _shards(self, title: str, step: str, plan: Path, cohorts: Path | list[Path]) -> list[Path]:
        tasks = {str(shard): Task(step, (plan, cohorts, shard)) for shard in range(shard_count(plan))}
        return list(self.work.run(title, tasks, share_jobs=True).values())

    def _paths(self, sources: list[Source]) -> dict[str, Path]:
        return {source.name: self.located[source.name] for source in sources}

    def _discovery(self) -> Path | None:
        return self.cohorts[spec.name] if (spec := self.study.discovery_cohort) else None

    def _benchmarked(self) -> list[Path]:
        return [self.cohorts[name] for name in self.study.benchmark.cohorts] if self.study.benchmark else []
