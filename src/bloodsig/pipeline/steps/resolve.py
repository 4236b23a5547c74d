"""What a study asks to be run. Both runners follow this outline."""

import hashlib
import json
import re
from pathlib import Path

from pydantic import BaseModel

from bloodsig.study import CohortSpec, Source, Study, load_study


def cohort_id(name: str) -> str:
    """A name that is safe in a path or a shell, and stays the same when other cohorts come and go."""
    readable = "_".join(re.findall("[A-Za-z0-9]+", name))[:24] or "cohort"
    return f"{readable}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def cohorts_by_step(study: Study) -> dict[str, list[CohortSpec]]:
    """The cohorts that each per-cohort step after discovery runs on."""
    cohorts = study.cohorts if study.discovery_cohort else []
    has_coefficients = bool(study.discovery and isinstance(study.discovery.panel, dict))
    return {
        "validate": [c for c in cohorts if c.role == "validation"],
        "replicate": [c for c in cohorts if c.role in ("validation", "replication")],
        "biomarkers": [c for c in cohorts if c.biomarkers],
        "published": [c for c in cohorts if has_coefficients and c.role in ("discovery", "validation")],
    }


def result_name(step: str, cohort: CohortSpec) -> str:
    return f"{step}.{cohort_id(cohort.name)}"


def result_names(study: Study) -> list[str]:
    """The steps' outputs that hold results, in the order in which their tables are stacked."""
    names = [*(result_name("prepare", cohort) for cohort in study.cohorts), "overlap"]
    if study.discovery_cohort:
        later = [result_name(step, c) for step, cohorts in cohorts_by_step(study).items() for c in cohorts]
        names += ["plan", "summarise", "cells", "fit", *later, "meta"]
    return names + (["benchmark_plan", "benchmark_compare"] if study.benchmark else [])


def report_sources(study: Study) -> list[Source]:
    return [Source("file", study.string_links)] if study.string_links else []


def resolve(study_file: Path, out: Path) -> None:
    """Write outline.json for the workflow, and each step's settings in a file of their own.

    Nextflow hashes those files, so a step is redone only when its own settings change.
    """
    study = load_study(study_file)
    sources, discovery, benchmark = study.sources(), study.discovery_cohort, study.benchmark

    def save(name: str, settings: BaseModel) -> str:
        (out / f"{name}.json").write_text(settings.model_dump_json(indent=2), encoding="utf-8")
        return f"{name}.json"

    def numbers(some: list[Source]) -> list[int]:
        return [sources.index(source) for source in some]

    outline = {
        "study": save("study", study),
        "seed": study.seed,
        "sources": [{"name": name, "download": kind != "file"} for kind, name in sources],
        "cohorts": [
            {
                "id": cohort_id(cohort.name),
                "job": save(cohort_id(cohort.name), study.job(cohort)),
                "sources": numbers(study.job(cohort).sources()),
            }
            for cohort in study.cohorts
        ],
        "discovery": None,
        "steps": {step: [cohort_id(c.name) for c in some] for step, some in cohorts_by_step(study).items()},
        "benchmark": benchmark
        and {
            "settings": save("benchmark", benchmark),
            "cohorts": [cohort_id(name) for name in benchmark.cohorts],
            "sources": numbers(benchmark.sources()),
        },
        "report": {"results": result_names(study), "sources": numbers(report_sources(study))},
    }
    if discovery and study.discovery:
        outline["discovery"] = {
            "settings": save("discovery", study.discovery),
            "cohort": cohort_id(discovery.name),
        }
    (out / "outline.json").write_text(json.dumps(outline, indent=2), encoding="utf-8")
