"""Run one shard of a discovery study's folds and permutations."""

from bloodsig.evaluation.nested import UnitOutput, run_units
from bloodsig.evaluation.plan import Plan


def evaluate(units: list[int], plan: Plan, jobs: int = 1) -> UnitOutput:
    return run_units(plan, units, jobs)
