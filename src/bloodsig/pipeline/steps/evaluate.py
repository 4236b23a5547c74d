"""Run one shard of a discovery study's work units."""

from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from bloodsig.cohorts.cohort import Cohort
from bloodsig.evaluation.nested import run_units
from bloodsig.evaluation.units import KEYS
from bloodsig.pipeline.steps.plan import load_plan


def evaluate(plan: Path, cohort: Path, shard: int, out: Path, jobs: int = 1) -> None:
    problem, folds = load_plan(plan, Cohort.load(cohort))
    units = pd.read_parquet(plan / "units.parquet")
    keys = list(units.loc[units["shard"] == shard, KEYS].itertuples(index=False, name=None))
    # Threads share the matrix, and the kernels release the GIL.
    parts = Parallel(jobs, prefer="threads")(
        delayed(run_units)(problem, folds, keys[job::jobs]) for job in range(min(jobs, len(keys)))
    )
    found = [part.tables() for part in parts]
    for name in found[0]:
        pd.concat(tables[name] for tables in found).to_parquet(out / f"{name}.parquet", index=False)
