"""The cross-cohort benchmark: plan it, evaluate its shards, and compare the arms."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs

from bloodsig.analyses.benchmark import manifest
from bloodsig.analyses.benchmark.design import Design, make_design
from bloodsig.analyses.benchmark.tables import result_tables
from bloodsig.analyses.benchmark.units import list_units, run_unit, unit_seconds
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.duplicates import shared_people
from bloodsig.errors import InputError
from bloodsig.ingest.agora import read_gene_list
from bloodsig.pipeline.steps.folders import gather_tables, notes, write_tables
from bloodsig.pipeline.steps.shards import SHARD_SECONDS, assign_shards
from bloodsig.study import Benchmark

_DESIGN = "design.json"
_SHARD_OF_UNIT = "units.json"
_ACCOUNT = "account"  # tables that the plan makes and `compare` publishes


def plan(
    settings: Benchmark,
    seed: int,
    cohorts: list[Path],
    located: Mapping[str, Path],
    out: Path,
    shards: int | None = None,
    shard_seconds: float = SHARD_SECONDS,
) -> None:
    loaded = _load(settings, cohorts)
    genes = read_gene_list(located[settings.genes]) if settings.genes else None
    design = _design(settings, seed, loaded, genes.symbols if genes else [])
    seconds = [unit_seconds(design, unit) for unit in list_units(design)]
    (out / _DESIGN).write_text(design.model_dump_json(), encoding="utf-8")
    (out / _SHARD_OF_UNIT).write_text(json.dumps(assign_shards(seconds, shards, shard_seconds, out)))
    (out / _ACCOUNT).mkdir()
    described = {
        "benchmark_manifest": manifest.manifest(design, loaded),
        "benchmark_comparisons": manifest.comparisons(design, genes.origin if genes else ""),
    }
    write_tables(out / _ACCOUNT, described)


def evaluate(plan: Path, cohorts: list[Path], shard: int, out: Path, jobs: int = 1) -> None:
    assigned = json.loads((plan / _SHARD_OF_UNIT).read_text())
    own = [number for number, where in enumerate(assigned) if where == shard]
    workers = max(1, min(effective_n_jobs(jobs), len(own)))
    Parallel(workers)(delayed(_run)(plan, cohorts, own[k::workers], out) for k in range(workers))


def compare(plan: Path, shards: list[Path], out: Path) -> None:
    design = _read_design(plan)
    files = {path.name: path for shard in shards for path in shard.iterdir()}
    parts = defaultdict(list)
    for number, unit in enumerate(list_units(design)):
        if _file_name(number) not in files:
            raise InputError(f"The benchmark is incomplete: no shard holds work unit {number}.")
        parts[unit.kind].append(pd.read_parquet(files[_file_name(number)]))
    tables = result_tables(design, {kind: pd.concat(own, ignore_index=True) for kind, own in parts.items()})
    remarks = [*manifest.design_remarks(design), *manifest.result_remarks(design, tables)]
    write_tables(out, tables | gather_tables([plan / _ACCOUNT]) | {"notes": _notes(remarks)})


def estimate_seconds(settings: Benchmark, cohorts: list[Cohort]) -> float:
    """CPU seconds, if the gene list names enough genes. Raises InputError for a design that cannot run."""
    genes = cohorts[0].features["symbol"].tolist() if settings.genes else []
    design = _design(settings, 0, cohorts, genes)
    return sum(unit_seconds(design, unit) for unit in list_units(design))


def _design(settings: Benchmark, seed: int, cohorts: list[Cohort], genes: Collection[str]) -> Design:
    shared = {(a.name, b.name): shared_people(a, b) for a, b in combinations(cohorts, 2)}
    return make_design(settings, seed, cohorts, shared, genes)


def _load(settings: Benchmark, folders: list[Path]) -> list[Cohort]:
    by_name = {cohort.name: cohort for cohort in map(Cohort.load, folders)}
    return [by_name[name] for name in settings.cohorts]


def _read_design(plan: Path) -> Design:
    return Design.model_validate_json((plan / _DESIGN).read_bytes())


def _run(plan: Path, cohorts: list[Path], numbers: list[int], out: Path) -> None:
    design = _read_design(plan)
    units, by_name = list_units(design), {cohort.name: cohort for cohort in _load(design.settings, cohorts)}
    for number in numbers:
        run_unit(design, units[number], by_name).to_parquet(out / _file_name(number), index=False)


def _file_name(unit: int) -> str:
    return f"unit-{unit}.parquet"


def _notes(remarks: Iterable[manifest.Remark]) -> pd.DataFrame:
    rows = [notes("benchmark", cohort, level, [message]) for cohort, level, message in remarks]
    return pd.concat(rows, ignore_index=True)
