"""Summarise the results of several cohorts."""

from bloodsig.analyses.meta import pool_cohorts
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.evaluation.result_tables import ResultTables
from bloodsig.study import Study


def pool(study: Study, cohorts: list[Cohort], assessed: list[ResultTables]) -> ResultTables:
    return pool_cohorts(study, CohortSet(cohorts), ResultTables.join(assessed))
