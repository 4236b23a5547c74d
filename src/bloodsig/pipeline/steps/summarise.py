"""Gather the shards into the discovery study's result tables."""

from pathlib import Path

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.evaluation.evidence import Evidence
from bloodsig.evaluation.summary import summary_notes, summary_tables
from bloodsig.evaluation.units import KEYS
from bloodsig.pipeline.steps.folders import notes, write_tables
from bloodsig.pipeline.steps.plan import load_plan

_FINDINGS = ("selections", "predictions")


def summarise(plan: Path, cohort: Path, shards: list[Path], out: Path) -> None:
    planned = pd.read_parquet(plan / "units.parquet")
    for name in _FINDINGS:
        table = pd.concat(pd.read_parquet(shard / f"{name}.parquet") for shard in shards)
        if name == "selections" and len(table) != len(planned) * table["model"].nunique():
            raise RuntimeError("The shards do not hold each planned unit exactly once.")
        table.sort_values([*KEYS, "model"]).sort_index(axis=1).to_parquet(
            out / f"{name}.parquet", index=False
        )
    data = Cohort.load(cohort)
    evidence = load_evidence(plan, data, out)
    tables = summary_tables(evidence, data)
    remarks = [notes(step, data.name, level, [text]) for step, level, text in summary_notes(evidence, tables)]
    write_tables(out, tables | ({"notes": pd.concat(remarks)} if remarks else {}), data.name)


def load_evidence(plan: Path, cohort: Cohort, summary: Path) -> Evidence:
    selections, predictions = (pd.read_parquet(summary / f"{name}.parquet") for name in _FINDINGS)
    return Evidence(*load_plan(plan, cohort), selections, predictions)
