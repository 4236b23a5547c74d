"""Draw the folds of a discovery study, and divide its work among shards."""

from collections.abc import Mapping
from pathlib import Path

from bloodsig.analyses.published import read_candidates
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.evaluation.plan import Plan, make_plan
from bloodsig.pipeline.shards import Shards
from bloodsig.study import Discovery


def plan(
    settings: Discovery,
    seed: int,
    located: Mapping[str, Path],
    discovery: list[Cohort],
    shards: int | None = 1,
    shard_seconds: float = 0,
) -> tuple[Plan, Shards]:
    made = make_plan(CohortSet(discovery), settings, seed, read_candidates(settings, located))
    return made, Shards.balanced(made.unit_seconds, shards, shard_seconds)
