"""The steps of a study, in order. `bloodsig run`, `bloodsig step`, Nextflow and `discover` all follow it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bloodsig.folders import safe_name

if TYPE_CHECKING:
    from bloodsig.study import CohortSpec, Source, Study


@dataclass(frozen=True)
class Call:
    """What a study asks of a step: the arguments of its function."""

    cohort: "CohortSpec | None" = None  # for a step that runs once for each cohort
    settings: dict[str, Any] = field(default_factory=dict)
    sources: Sequence["Source"] = ()  # the user's files, which arrive as `located`
    needs: dict[str, list[str]] = field(default_factory=dict)  # earlier outputs, by the ids of their tasks


@dataclass(frozen=True)
class Step:
    name: str
    function: str  # a module in steps/, and its function
    title: str
    calls: Callable[["Study"], Iterable[Call]]
    checks_input: bool = False  # earlier results stay in place until these steps have passed
    shards_from: str = ""  # the planning step that divides this one into shards
    gives_tables: bool = True

    @property
    def module(self) -> str:
        return f"bloodsig.pipeline.steps.{self.function.partition('.')[0]}"


def task_id(step: str, cohort: "CohortSpec | None" = None) -> str:
    return f"{step}.{safe_name(cohort.name)}" if cohort else step


def _prepared(cohorts: Iterable["CohortSpec"]) -> list[str]:
    return [task_id("prepare", cohort) for cohort in cohorts]


def _prepare(study: "Study") -> Iterator[Call]:
    for job in map(study.job, study.cohorts):
        yield Call(job.cohort, {"job": job}, job.sources())


def overlap_settings(study: "Study") -> dict[str, Any]:
    files = [source.name for source in study.compare_sources()]
    return {
        "discovers": bool(study.discovery),
        "adjust_for": study.discovery.adjust_for if study.discovery else [],
        "gmt_files": [name for name in files if not name.lower().endswith(".json")]
        + [source.name for source in study.gene_set_sources()],
    }


def _overlap(study: "Study") -> Iterator[Call]:
    yield Call(
        settings=overlap_settings(study),
        sources=[*study.compare_sources(), *study.gene_set_sources()],
        needs={"cohorts": _prepared(study.cohorts)},
    )


def _plan(study: "Study") -> Iterator[Call]:
    if study.discovery and study.discovery_cohorts:
        others = study.cohorts_sharing_candidates
        yield Call(
            settings={"settings": study.discovery, "seed": study.seed},
            sources=study.discovery.sources(),
            needs={"discovery": _prepared(study.discovery_cohorts), "others": _prepared(others)},
        )


def _evaluate(study: "Study") -> Iterator[Call]:
    if study.discovery_cohorts:
        yield Call(needs={"plan": ["plan"]})


def _conclude(study: "Study") -> Iterator[Call]:
    if cohorts := study.discovery_cohorts:
        # Without the other cohorts, so that adding one does not redo this step.
        discovery_study = study.model_copy(
            update={"cohorts": cohorts, "benchmark": None, "string_links": None}
        )
        hgnc = [source for source in study.sources() if source.name == study.hgnc]
        yield Call(
            settings={"study": discovery_study},
            sources=[*study.compare_sources(), *study.gene_set_sources(), *hgnc],
            needs={"plan": ["plan"], "discovery": _prepared(cohorts), "shards": ["evaluate"]},
        )


def _assess(study: "Study") -> Iterator[Call]:
    for cohort in study.assessed_cohorts:
        # A discovery cohort is set against the others only for its biomarkers.
        alone = cohort in study.discovery_cohorts and not cohort.biomarkers
        earlier = {
            "discovery": _prepared([cohort] if alone else study.discovery_cohorts),
            "concluded": _concluded(study),
        }
        yield Call(
            cohort, {"study": study}, study.compare_sources(), {"cohort": _prepared([cohort]), **earlier}
        )


def _pool(study: "Study") -> Iterator[Call]:
    if cohorts := study.assessed_cohorts:
        assessed = [*_concluded(study), *(task_id("assess", cohort) for cohort in cohorts)]
        yield Call(settings={"study": study}, needs={"cohorts": _prepared(cohorts), "assessed": assessed})


def _concluded(study: "Study") -> list[str]:
    return ["conclude"] if study.discovery_cohorts else []


def _benchmark_plan(study: "Study") -> Iterator[Call]:
    if study.benchmark:
        yield Call(
            settings={"settings": study.benchmark, "seed": study.seed},
            sources=study.benchmark.sources(),
            needs={"cohorts": _benchmarked(study, study.benchmark.cohorts)},
        )


def _benchmark_evaluate(study: "Study") -> Iterator[Call]:
    if study.benchmark:
        yield Call(
            needs={"plan": ["benchmark_plan"], "cohorts": _benchmarked(study, study.benchmark.cohorts)}
        )


def _benchmark_compare(study: "Study") -> Iterator[Call]:
    if study.benchmark:
        yield Call(needs={"plan": ["benchmark_plan"], "shards": ["benchmark_evaluate"]})


def _benchmarked(study: "Study", names: list[str]) -> list[str]:
    by_name = {cohort.name: cohort for cohort in study.cohorts}
    return _prepared(by_name[name] for name in names)


def _report(study: "Study") -> Iterator[Call]:
    results = [
        task_id(step.name, call.cohort)
        for step in STEPS.values()
        if step.gives_tables
        for call in step.calls(study)
    ]
    links = [source for source in study.sources() if source.name == study.string_links]
    yield Call(settings={"study": study}, sources=links, needs={"results": results})


STEPS = {
    step.name: step
    for step in (
        Step("prepare", "prepare.prepare", "Reading cohorts", _prepare, checks_input=True),
        Step("overlap", "overlap.overlap", "Matching people", _overlap, checks_input=True),
        Step("plan", "plan.plan", "Planning", _plan, checks_input=True, gives_tables=False),
        Step(
            "benchmark_plan", "benchmark.plan", "Planning the benchmark", _benchmark_plan, checks_input=True
        ),
        Step(
            "evaluate",
            "plan.evaluate",
            "Folds and permutations",
            _evaluate,
            shards_from="plan",
            gives_tables=False,
        ),
        Step("conclude", "conclude.conclude", "Fitting signatures", _conclude),
        Step("assess", "assess.assess", "Assessing each cohort", _assess),
        Step("pool", "pool.pool", "Pooling cohorts", _pool),
        Step(
            "benchmark_evaluate",
            "benchmark.evaluate",
            "Cross-cohort benchmark",
            _benchmark_evaluate,
            shards_from="benchmark_plan",
            gives_tables=False,
        ),
        Step("benchmark_compare", "benchmark.compare", "Comparing benchmark arms", _benchmark_compare),
        Step("report", "report.report", "Writing the report", _report, gives_tables=False),
    )
}
