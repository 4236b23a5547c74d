"""The composite score and each gene against biomarkers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bloodsig.report.blocks import Block, Chart, Details, Heading, Section, Table
from bloodsig.report.figures import plots
from bloodsig.report.figures.drawing import DASHED, SECONDARY, describe, sheet
from bloodsig.report.lead import Lead
from bloodsig.report.sections.replication import EXPECTED, ranked, signed_intervals, signs
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.table_codes import COMPOSITE, GENE

_POWER = (
    " Power is the chance of detecting a true correlation as large as the one observed. It only restates "
    "the p-value, so low power is no reason to believe a correlation that is not significant."
)


def section(lead: Lead) -> Section | None:
    cohorts = [cohort.name for cohort in lead.data.study.cohorts if cohort.biomarkers]
    blocks = [block for cohort in cohorts for block in _cohort(lead, cohort)]
    return Section("biomarkers", "Biomarkers", blocks) if cohorts else None


def _cohort(lead: Lead, cohort: str) -> Iterator[Block]:
    rows, values, status = (
        _named(lead.data.table(name, cohort=cohort))
        for name in ("biomarkers", "biomarker_values", "biomarker_status")
    )
    if rows.empty:
        yield lead.data.notes("biomarkers", cohort=[cohort])
        return
    yield Heading(cohort)
    yield lead.data.notes("biomarkers", cohort=cohort)
    if len(composite := where(rows, kind=COMPOSITE)):
        yield _scatter(lead, cohort, where(values, kind=COMPOSITE))
        yield _correlations(lead, composite, {"Composite score against": composite["name"]})
    if len(genes := where(rows, kind=GENE)):
        genes = ranked(lead, genes).sort_values("name", kind="stable")
        caption = f"With 95% intervals. {EXPECTED}{plots.shown(genes['feature'].nunique())}{_caveat(genes)}"
        name, title = (
            lead.data.file_name("biomarker_genes", cohort),
            f"Each gene against the biomarkers in {cohort}",
        )
        chart = Chart(name, signed_intervals(lead, genes, "name"), title, caption, ["biomarkers"])
        table = _correlations(lead, genes, {"Gene": display.genes(genes), "Marker": genes["name"]})
        yield Details("Each gene", [chart, table])
    if len(status):
        yield Details("By marker status", [_status(ranked(lead, status).sort_values("name", kind="stable"))])


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    if rows.empty:
        return rows
    return rows.assign(
        name=rows["marker"].where(rows["assay"] == "", rows["marker"] + " (" + rows["assay"] + ")")
    )


def _caveat(rows: pd.DataFrame) -> str:
    return " Genes chosen on these people give optimistic results." * bool(rows["selected_here"].any())


def _scatter(lead: Lead, cohort: str, rows: pd.DataFrame) -> Chart:
    markers = list(rows.groupby("name", sort=False))
    figure, axes = sheet(len(markers), columns=3, height=1.5)
    status = _named(lead.data.table("biomarker_status", cohort=cohort))
    for ax, (name, marker_rows) in zip(axes, markers, strict=True):
        measured, censored = marker_rows[~marker_rows["censored"]], marker_rows[marker_rows["censored"]]
        plots.points(ax, measured["value"], measured["marker_value"])
        plots.points(ax, censored["value"], censored["marker_value"], SECONDARY)
        for cutoff in np.unique(where(status, name=name).get("cutoff", [])):
            ax.axhline(cutoff, **DASHED)
        describe(ax, name, "Composite score", marker_rows["marker"].iloc[0])
    caption = "Each point is a sample." + " A dashed line is the marker's cut-off." * bool(len(status))
    caption += " Open points are beyond the assay's limit." * bool(rows["censored"].any())
    name, title = (
        lead.data.file_name("biomarkers", cohort),
        f"Biomarkers against the composite score in {cohort}",
    )
    return Chart(name, figure, title, caption, ["biomarker_values"])


def _correlations(lead: Lead, rows: pd.DataFrame, names: dict[str, object]) -> Table:
    columns = {
        **names,
        "Expected": signs(rows["expected_sign"]),
        "Direction": rows["direction"],
        "People": numbers.counts(rows["people"]),
        "Spearman r": numbers.estimates(rows, "rho"),
        "Adjusted p": numbers.p_values(rows["p_adjusted"]),
    }
    if not lead.failed:
        columns["Power"] = numbers.percents(rows["power"])
        columns["People for 80% power"] = numbers.counts(rows["people_for_80"])
    return Table(
        f"With 95% intervals.{'' if lead.failed else _POWER}{_caveat(rows)}", columns, ["biomarkers"]
    )


def _status(rows: pd.DataFrame) -> Table:
    columns = {
        "Gene": display.terms(rows),
        "Marker": rows["name"],
        "Direction": rows["direction"],
        "Cut-off": [f"{cutoff:g}" for cutoff in rows["cutoff"]],
        "Positive": numbers.counts(rows["positive"]),
        "Negative": numbers.counts(rows["negative"]),
        "AUROC": numbers.numbers(rows["auroc"], 2),
        "Adjusted p": numbers.p_values(rows["p_adjusted"]),
    }
    caption = f"Mann-Whitney tests of marker-positive against marker-negative people.{_caveat(rows)}"
    return Table(caption, columns, ["biomarker_status"])
