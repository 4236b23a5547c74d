"""Turn the shards into performance and a verdict, and fit the final signatures."""

from collections.abc import Mapping
from pathlib import Path

from bloodsig.analyses import discovery as analysis
from bloodsig.analyses.published import read_published
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.evaluation.plan import Plan
from bloodsig.evaluation.result_tables import ResultTables
from bloodsig.evaluation.unit_output import UnitOutput
from bloodsig.study import Study


def conclude(
    study: Study, located: Mapping[str, Path], plan: Plan, discovery: list[Cohort], shards: list[UnitOutput]
) -> ResultTables:
    return analysis.conclude(study, plan, CohortSet(discovery), shards, read_published(study, located))
