"""Plan a discovery study: the observed folds and every work unit, written once."""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.genes import match_features
from bloodsig.errors import InputError, examples
from bloodsig.evaluation.comparators import comparable, gap_warning
from bloodsig.evaluation.cost import other_seconds, unit_seconds
from bloodsig.evaluation.permutation import IMMOVABLE, MIN_MOVABLE, movable_share
from bloodsig.evaluation.problem import MAX_MISSING, Problem
from bloodsig.evaluation.units import list_units
from bloodsig.pipeline.steps.folders import notes, read_table, write_tables
from bloodsig.pipeline.steps.shards import SHARD_SECONDS, assign_shards
from bloodsig.study import Discovery

MIN_PANEL_FOUND = 0.5


class _Plan(BaseModel):
    settings: Discovery
    seed: int
    given: list[str] | None


def plan(
    settings: Discovery,
    seed: int,
    cohort: Path,
    out: Path,
    shards: int | None = None,
    shard_seconds: float = SHARD_SECONDS,
) -> None:
    data = Cohort.load(cohort)
    given, warnings = _given_panel(settings, data)
    problem = _checked(data, settings, seed, given)
    units = list_units(problem)
    units["shard"] = assign_shards(list(unit_seconds(problem, units)), shards, shard_seconds, out)
    units.to_parquet(out / "units.parquet")
    (out / "plan.json").write_text(
        _Plan(settings=settings, seed=seed, given=given).model_dump_json(), "utf-8"
    )
    folds = pd.concat(
        pd.DataFrame(
            {"repeat": repeat, "sample": data.design.index, "fold": problem.draw_folds(0, repeat) + 1}
        )
        for repeat in range(1, settings.rounds + 1)
    )
    write_tables(out, {"folds": folds, "notes": notes("plan", data.name, "warning", warnings)}, data.name)


def load_plan(folder: Path, cohort: Cohort) -> tuple[Problem, np.ndarray]:
    """The problem, and its observed folds (repeats by samples, from 0)."""
    stored = _Plan.model_validate_json((folder / "plan.json").read_bytes())
    folds = read_table(folder, "folds").pivot(index="repeat", columns="sample", values="fold")
    return Problem.of(cohort, stored.settings, stored.seed, stored.given), folds[
        cohort.design.index
    ].to_numpy() - 1


def estimate_seconds(settings: Discovery, cohort: Cohort) -> float:
    """The CPU time that the study should take."""
    problem = _checked(cohort, settings, 0, _given_panel(settings, cohort)[0])
    return float(unit_seconds(problem, list_units(problem)).sum() + other_seconds(problem))


def foreseen_warnings(settings: Discovery, cohort: Cohort) -> list[str]:
    """What the results will not be able to say, as far as the design shows it."""
    given, warnings = _given_panel(settings, cohort)
    problem = _checked(cohort, settings, 0, given)
    if settings.permutations and movable_share(problem) < MIN_MOVABLE:
        warnings.append(f"The permutation test will say nothing. {IMMOVABLE}")
    for what, names in (
        ("covariates", cohort.info.spec.covariates),
        ("cell counts", cohort.info.spec.cell_counts),
    ):
        warnings += gap_warning(comparable(problem, cohort.samples[names]), what)
    return warnings


def _checked(cohort: Cohort, settings: Discovery, seed: int, given: list[str] | None) -> Problem:
    problem = Problem.of(cohort, settings, seed, given)
    try:
        problem.check()
    except InputError as error:
        raise InputError(f"Cohort {cohort.name!r}: {error}") from error
    return problem


def _given_panel(settings: Discovery, cohort: Cohort) -> tuple[list[str] | None, list[str]]:
    """The cohort's features for the names in `panel`, and a warning about those that it lacks."""
    if not settings.panel:
        return None, []
    names = list(settings.panel)
    matched = match_features(pd.DataFrame({"symbol": names, "entrez": ""}, names), cohort)["feature"]
    gaps = cohort.expression.reindex(columns=matched).isna().mean().to_numpy()
    lacking = matched.index[gaps > MAX_MISSING]
    message = (
        f"Cohort {cohort.name!r} lacks {len(lacking)} of the panel's {len(names)} features: "
        f"{examples(lacking, 50)}."
    )
    if len(names) - len(lacking) <= MIN_PANEL_FOUND * len(names):
        raise InputError(f"{message} Name features by the cohort's own ids, or by gene symbol.")
    return list(matched.drop(lacking).unique()), [f"{message} It is fitted without them."] if len(
        lacking
    ) else []
