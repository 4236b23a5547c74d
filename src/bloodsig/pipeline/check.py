"""`bloodsig check`: read every input, say what was understood, and estimate the run time."""

import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.quality.baseline import outcome_labels
from bloodsig.ingest.agora import read_gene_list
from bloodsig.pipeline.steps import benchmark, plan
from bloodsig.pipeline.steps.inputs import vet
from bloodsig.pipeline.steps.overlap import overlap_tables
from bloodsig.pipeline.steps.prepare import prepared
from bloodsig.study import Discovery, Study

_WIDTH = 100
_LEVELS = {"info": "note", "warning": "WARNING", "not_run": "not run"}
_SCALES = {"log2": "log2", "linear": "linear, to log2(x + 1)", "counts": "counts, to log2(CPM + 1)"}

Line = tuple[str, str]


def check(study: Study, located: Mapping[str, Path]) -> str:
    vet(study, located)
    cohorts: dict[str, Cohort] = {}
    sections: list[tuple[str, list[Line]]] = []
    for spec in study.cohorts:
        cohort, tables = prepared(study.job(spec), located)
        cohorts[spec.name] = cohort
        sections.append((f"Cohort {spec.name} ({spec.role})", [*_cohort(cohort), *_notes(tables["notes"])]))
    if len(cohorts) > 1:
        shared = list(_notes(overlap_tables(list(cohorts.values()))["notes"]))
        sections.append(("Between cohorts", shared or [("overlap", "no person or sample is in two cohorts")]))
    seconds = 0.0
    if study.discovery and study.discovery_cohort:
        cohort = cohorts[study.discovery_cohort.name]
        seconds += plan.estimate_seconds(study.discovery, cohort)
        warnings = [(_LEVELS["warning"], text) for text in plan.foreseen_warnings(study.discovery, cohort)]
        sections.append(("Discovery", [*_discovery(study.discovery), *warnings]))
    if settings := study.benchmark:
        lines = [("cohorts", ", ".join(settings.cohorts)), ("protocol", settings.protocol)]
        if settings.genes:
            genes = read_gene_list(located[settings.genes])
            lines.append(("genes", f"{len(genes.symbols):,} from {genes.origin}"))
        seconds += benchmark.estimate_seconds(settings, [cohorts[name] for name in settings.cohorts])
        sections.append(("Benchmark", lines))
    simulated = " (SIMULATED data)" if any(cohort.info.simulated for cohort in cohorts.values()) else ""
    blocks = [
        f"Study {study.name}{simulated}, seed {study.seed}",
        *("\n".join([title, *map(_wrapped, lines)]) for title, lines in sections),
        f"Estimated run time: about {_duration(seconds)} on one core, and less with more.",
    ]
    return "\n\n".join(blocks)


def _cohort(cohort: Cohort) -> Iterator[Line]:
    info, design, spec = cohort.info, cohort.design, cohort.info.spec
    people = f"{design['subject'].nunique():,} people" + (f" (by {spec.subject})" if spec.subject else "")
    yield "samples", f"{len(design):,} from {people}"
    platform = f" on {info.platform}" if info.platform else ""
    yield "features", f"{len(cohort.features):,}{platform}, such as {', '.join(cohort.features.index[:3])}"
    yield "scale", _SCALES[info.scale]
    labels, values = outcome_labels(cohort), design["outcome"]
    if labels is None:
        summary = (
            f"from {values.min():g} to {values.max():g}, mean {values.mean():.3g}, SD {values.std():.3g}"
        )
    elif cohort.binary:
        (control, controls), (case, cases) = labels.value_counts(sort=False).items()
        summary = f"{cases:,} cases ({case}) and {controls:,} controls ({control})"
    else:
        summary = " < ".join(
            f"{label} ({count:,})" for label, count in labels.value_counts(sort=False).items()
        )
    yield "outcome", f"{info.outcome.column}: {summary}"
    if "fallback" in design:
        yield "fallback", f"{design['fallback'].sum():,} samples have only a 6-month follow-up"
    for key, column, name in (("strata", "stratum", spec.strata), ("batch", "batch", spec.batch)):
        if name:
            yield key, f"{name}, with {design[column].nunique():,} values"
    if spec.covariates:
        yield "covariates", ", ".join(f"{name} ({_kind(cohort.samples[name])})" for name in spec.covariates)
    for key, names in (
        ("cell counts", spec.cell_counts),
        ("biomarkers", [m.column for m in spec.biomarkers]),
    ):
        if names:
            yield key, ", ".join(names)


def _kind(column: pd.Series) -> str:
    return (
        "number"
        if pd.api.types.is_numeric_dtype(column)
        else f"{column[column != ''].nunique():,} categories"
    )


def _discovery(settings: Discovery) -> Iterator[Line]:
    if settings.panel:
        yield "panel", ", ".join(settings.panel)
    else:
        yield "selectors", ", ".join(settings.selectors)
    yield (
        "folds",
        "leave one out" if settings.folds == "loo" else f"{settings.folds} folds x {settings.rounds} repeats",
    )
    yield "permutations", f"{settings.permutations:,}"


def _notes(notes: pd.DataFrame) -> Iterator[Line]:
    return zip(notes["level"].map(_LEVELS), notes["message"], strict=True)


def _wrapped(line: Line) -> str:
    label = f"  {line[0]:<14}"
    return textwrap.fill(
        line[1], _WIDTH, initial_indent=label, subsequent_indent=" " * len(label), break_on_hyphens=False
    )


def _duration(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
