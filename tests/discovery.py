"""Running the discovery steps on a cohort in memory."""

from bloodsig.pipeline.steps.cells import cells
from bloodsig.pipeline.steps.fit import fit
from bloodsig.pipeline.steps.folders import gather_tables
from bloodsig.pipeline.steps.shards import shard_count
from bloodsig.pipeline.steps.summarise import summarise

from bloodsig.pipeline.steps.evaluate import evaluate
from bloodsig.pipeline.steps.plan import plan
from bloodsig.study import Study


def discover(cohort, folder, seed=42, shards=1, jobs=1, **settings):
    """Returns the study and its tables. The steps' folders are left in `folder`, by name."""
    study = Study(
        name="s", seed=seed, outcome=cohort.info.outcome, cohorts=[cohort.info.spec], discovery=settings
    )

    def made(name):
        (folder / name).mkdir(parents=True)
        return folder / name

    data, planned, summary, mix, final = map(made, ("cohort", "plan", "summary", "cells", "fit"))
    cohort.save(data)
    plan(study.discovery, seed, data, planned, shards)
    parts = [made(f"shard{shard}") for shard in range(shard_count(planned))]
    for shard, part in enumerate(parts):
        evaluate(planned, data, shard, part, jobs)
    summarise(planned, data, parts, summary)
    cells(planned, data, summary, [], mix)
    fit(study, planned, data, summary, mix, final)
    return study, gather_tables([planned, summary, mix, final])
