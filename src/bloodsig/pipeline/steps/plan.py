"""Draw the folds of a discovery study, divide its work among shards, and run one shard."""

from collections.abc import Mapping
from pathlib import Path

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.discovery.nested import run_units
from bloodsig.discovery.plan import Plan
from bloodsig.discovery.planning import make_plan
from bloodsig.discovery.units import UnitOutput
from bloodsig.ingest.agora import read_gene_list
from bloodsig.pipeline.tasks import Shards
from bloodsig.study import Discovery

_WORTH_THREADS = 50_000  # values; with fewer, threads mostly wait for each other's Python


def plan(
    settings: Discovery,
    seed: int,
    located: Mapping[str, Path],
    discovery: list[Cohort],
    others: list[Cohort],
    shards: int | None = 1,
    shard_seconds: float = 0,
) -> tuple[Plan, Shards]:
    """`others` are the study's other cohorts, if `candidates` is `shared`."""

    def genes(listed: str | list[str] | None) -> list[str] | None:
        return read_gene_list(located[listed]).symbols if isinstance(listed, str) else listed

    named = genes(settings.candidates) if settings.lists_candidates else None
    made = make_plan(CohortSet(discovery), settings, seed, named, genes(settings.exclude) or (), others)
    return made, Shards.balanced(made.unit_seconds, shards, shard_seconds, made.unit_groups)


def evaluate(units: list[int], plan: Plan, jobs: int = 1) -> UnitOutput:
    return run_units(plan, units, jobs if plan.data.x.size >= _WORTH_THREADS else 1)
