"""Score each cohort's cell mix, and ask whether it explains the discovery cohort's signal."""

from pathlib import Path

import pandas as pd

from bloodsig.analyses.cell_models import Cells, composition_tables
from bloodsig.analyses.cell_scores import find_markers
from bloodsig.cohorts.cohort import Cohort
from bloodsig.errors import examples
from bloodsig.evaluation.comparators import comparable, gap_warning
from bloodsig.pipeline.steps.folders import notes, write_tables
from bloodsig.pipeline.steps.summarise import load_evidence


def cells(plan: Path, cohort: Path, summary: Path, others: list[Path], out: Path) -> None:
    data = Cohort.load(cohort)
    source, tables = _scores(data)
    found = [tables, *(_scores(Cohort.load(other))[1] for other in others)]
    names = dict.fromkeys(name for part in found for name in part)
    tables = {name: pd.concat(part[name] for part in found if name in part) for name in names}
    if source is not None:
        evidence = load_evidence(plan, data, summary)
        rows = comparable(evidence.problem, data.samples[data.info.spec.cell_counts])
        gaps = notes(
            "cells", data.name, "warning" if rows.any() else "not_run", gap_warning(rows, "cell counts")
        )
        tables["notes"] = pd.concat([tables.get("notes"), gaps])
        if rows.any():
            tables |= composition_tables(evidence, data, source, rows)
    write_tables(out, tables, data.name)


def _scores(cohort: Cohort) -> tuple[Cells | None, dict[str, pd.DataFrame]]:
    """Where the cohort's cell mix comes from, if anywhere, and the tables that describe it."""
    source: Cells | None
    tables = {}
    if cohort.info.spec.cell_counts:
        source = scores = cohort.samples[cohort.info.spec.cell_counts]
        tables["notes"] = notes(
            "cells", cohort.name, "info", ["Cell mix is the study's measured cell counts."]
        )
    else:
        source = find_markers(cohort.features, cohort.expression.notna().any().to_numpy())
        scores, coverage = source.describe(cohort.expression), source.coverage
        tables["cell_markers"] = coverage.assign(cohort=cohort.name)[["cohort", *coverage.columns]]
        withheld = coverage.loc[~coverage["scored"], "population"]
        if scores.columns.empty:
            source = None
            reason = (
                "Cell composition did not run: too few MCP-counter markers match the cohort's features. "
                "Give an `annotation` that maps them to genes, or measured `cell_counts`."
            )
            tables["notes"] = notes("cells", cohort.name, "not_run", [reason])
        elif len(withheld):
            reason = f"No score for {examples(withheld, 10)}: under a third of the markers are measured."
            tables["notes"] = notes("cells", cohort.name, "warning", [reason])
    rows = [(cohort.name, sample, name, score) for name in scores for sample, score in scores[name].items()]
    tables["cell_scores"] = pd.DataFrame(rows, columns=["cohort", "sample", "population", "score"])
    return source, tables
