"""Planted cohorts, and a way to run the steps that take a signature from one to another."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from bloodsig.pipeline.steps.folders import gather_tables
from cohorts import make_cohort
from signatures import write_fit

from bloodsig.study import OutcomeSpec, Study

MMSE = OutcomeSpec(column="MMSE_change")
EFFECTS = {"G0": -1.0, "G1": 1.0, "G2": 0.5}  # G0 is harmful, since a higher MMSE change is better


def planted(name, n=120, seed=0, binary=False, signal=1.0, source=None, **options):
    """Forty genes around 8, of which those in EFFECTS drive the outcome. Each name has a file of its own."""
    rng = np.random.default_rng([seed, *name.encode()])
    x = rng.normal(size=(n, 40))
    y = signal * x[:, :3] @ list(EFFECTS.values()) + rng.normal(size=n)
    options = {
        "role": "discovery" if name == "train" else "validation",
        "outcome": None if binary else MMSE,
    } | options
    cohort = make_cohort(x + 8, y > 0.3 if binary else y, name, **options)
    spec = cohort.info.spec.model_copy(update={"expression": source or f"{name}.tsv"})
    return with_info(cohort, spec=spec)


def with_info(cohort, **fields):
    return replace(cohort, info=cohort.info.model_copy(update=fields))


def with_design(cohort, **columns):
    return replace(cohort, design=cohort.design.assign(**columns))


def run_step(tmp_path, step, cohort, discovery, *signatures, summary=None, **settings):
    """The step's tables by name, with its output folder under "out"."""
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    folders = [root / name for name in ("cohort", "discovery", "out")]
    for folder in folders:
        folder.mkdir()
    cohort.save(folders[0])
    discovery.save(folders[1])
    study = Study(
        name="study", outcome=discovery.info.outcome, cohorts=[discovery.info.spec], discovery=settings
    )
    inputs = ([summary] if summary else []) + ([write_fit(root / "fit", *signatures)] if signatures else [])
    step(study, *folders[:2], *inputs, folders[2])
    return gather_tables([folders[2]]) | {"out": folders[2]}


def said(tables, level):
    return " ".join(tables["notes"].query("level == @level")["message"])
