"""Who is in each cohort, who was left out and why, and the quality checks."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from bloodsig.report.blocks import Block, Chart, Details, Heading, Notes, NotRun, Section, Table
from bloodsig.report.data import ReportData, in_order
from bloodsig.report.diagrams import flow_diagram, flow_of
from bloodsig.report.figures.drawing import GREY, SERIES, VERMILION, Key, Mark, describe, sheet
from bloodsig.report.figures.plots import points
from bloodsig.report.sentences.cohorts import reasons_left_out
from bloodsig.report.wording import numbers
from bloodsig.study.study import POOLED

_FLAGGED = Mark(VERMILION, "o", hollow=True)
_UNFLAGGED = Mark(GREY)

_MAX_GROUPS = 7
_MAX_LEVELS = 20  # a variable with more may well be an id
_MIN_FOR_MEAN = 3  # a mean and SD of fewer give away each person's value


def section(data: ReportData) -> Section:
    cohorts = data.table("cohorts")
    blocks = list(_blocks(data, cohorts)) if len(cohorts) else [NotRun("No cohort's checks were recorded.")]
    return Section("samples", "Samples and quality", list(blocks))


def _blocks(data: ReportData, cohorts: pd.DataFrame) -> Iterator[Block]:
    flows = {spec.name: flow_of(data, spec) for spec in data.study.cohorts}
    yield flow_diagram(data, flows)
    columns = {
        "Cohort": cohorts["cohort"],
        "Role": cohorts["role"],
        "Outcome": [data.outcome(name).name for name in cohorts["cohort"]],
        "Features": numbers.counts(cohorts["features"]),
        "Input": (cohorts["scale"] + " " + cohorts["platform"]).str.strip(),
    }
    yield Table("What each cohort measured.", columns, ["cohorts"])
    yield _baseline_by_cohort(data)
    notes = data.notes("prepare", "plan", "candidates", cohort=list(flows))
    yield notes.shared()
    yield data.notes("overlap")
    yield data.notes("plan", "candidates", cohort=POOLED)
    discovery = data.study.discovery_cohorts
    main = discovery[0].name if len(discovery) == 1 else None
    if main:
        yield Heading(f"Discovery cohort: {main}")
        yield from _cohort(data, main, notes, drawn=True)
    if others := [name for name in cohorts["cohort"] if name != main]:
        yield Heading("Other cohorts" if main else "Each cohort")
    for name in others:
        warned = len(data.notes("prepare", cohort=name, level="warning").rows)
        title = name + (f" ({numbers.counted(warned, 'warning')})" if warned else "")
        yield Details(title, list(_cohort(data, name, notes, drawn=bool(warned))))


def _cohort(data: ReportData, cohort: str, notes: Notes, drawn: bool) -> Iterator[Block]:
    if len(reasons_left_out(data, cohort)):
        yield _account(data, cohort)
    yield from _baseline_by_group(data, cohort)
    yield notes.particular_to(cohort)
    if drawn:
        yield _quality(data, cohort)
    components = data.table("component_variance", cohort=cohort)
    if drawn and len(components):
        columns = {
            "Component": components["component"],
            "Share of variance": numbers.percents(components["variance"]),
            "Explained by batch": numbers.percents(components["batch_r2"]),
            "Explained by outcome": numbers.percents(components["outcome_r2"]),
        }
        table = Table("Before any batch correction.", columns, ["component_variance"])
        yield Details("What explains the principal components", [table])


def _account(data: ReportData, cohort: str) -> Table:
    read, reasons = len(data.table("sample_account", cohort=cohort)), reasons_left_out(data, cohort)
    columns = {
        "Samples": ["Read", *(f"Left out: {reason}" for reason in reasons.index), "Kept"],
        "n": numbers.counts(pd.Series([read, *reasons, read - reasons.sum()])),
    }
    account = data.table("sample_account", cohort=cohort)
    classes = account.get("class", pd.Series(dtype=str))
    for name in sorted(set(classes.dropna()) - {""}):
        total, lost = (classes == name).sum(), reasons_left_out(data, cohort, name)
        counts = [total, *lost.reindex(reasons.index, fill_value=0), total - lost.sum()]
        columns[f"{name} (n)"] = numbers.counts(pd.Series(counts))
    return Table("Every sample that was read, and what became of it.", columns, ["sample_account"])


def _quality(data: ReportData, cohort: str) -> Chart:
    quality, components, sex = (
        data.table(name, cohort=cohort) for name in ("sample_quality", "principal_components", "sex_check")
    )
    has_components = "pc2" in components and components["pc2"].notna().any()
    has_sex = len(sex) > 0 and sex[["xist", "y_genes"]].notna().any().all()
    batches = _batches(components) if has_components else []
    key: Key = [("Flagged", _FLAGGED), *((f"Batch {name}", mark) for name, mark, _ in batches if name)]
    panels = 1 + has_components + has_sex
    figure, axes = sheet(panels, columns=max(2, panels), height=1.7, key=key)
    _flagged(axes[0], quality["shift"], quality["correlation"], quality["outlier"])
    describe(axes[0], "Outliers", "Shift in level (log2)", "r with the median sample")
    sources, caption = ["sample_quality"], "Each point is a sample. Flagged samples are kept."
    if has_components:
        for _, mark, batch_rows in batches:
            points(axes[1], batch_rows["pc1"], batch_rows["pc2"], mark)
        describe(axes[1], "Principal components", "PC 1", "PC 2")
        sources.append("principal_components")
    if has_sex:
        _flagged(axes[-1], sex["xist"], sex["y_genes"], sex["mismatch"])
        describe(axes[-1], "Sex check", "XIST (log2)", "Y-linked genes (log2)")
        sources.append("sex_check")
        caption += " The sex check flags a recorded sex that expression contradicts."
    return Chart(data.file_name("quality", cohort), figure, f"Quality of {cohort}", caption, sources)


def _batches(components: pd.DataFrame) -> list[tuple[str, Mark, pd.DataFrame]]:
    """With more batches than can be told apart, the samples are drawn as one."""
    groups = list(components.groupby("batch"))
    if not 1 < len(groups) <= len(SERIES):
        return [("", _UNFLAGGED, components)]
    return [(name, mark, group_rows) for (name, group_rows), mark in zip(groups, SERIES, strict=False)]


def _flagged(ax: Axes, x: pd.Series, y: pd.Series, flagged: pd.Series) -> None:
    points(ax, x[~flagged], y[~flagged], _UNFLAGGED)
    points(ax, x[flagged], y[flagged], _FLAGGED, 5)


def _baseline_by_cohort(data: ReportData) -> Table:
    """All cohorts side by side."""
    rows = data.table("baseline")
    overall = rows[rows["group"] == rows.groupby("cohort")["group"].transform("last")]
    caption = "Baseline characteristics of each cohort, before anyone was left out for being in another"
    return _baseline(
        overall, "cohort", caption if rows["cohort"].nunique() > 1 else "Baseline characteristics"
    )


def _baseline_by_group(data: ReportData, cohort: str) -> Iterator[Table]:
    """One cohort by stratum or by class, if that says more than the groups' names do."""
    rows = data.table("baseline", cohort=cohort)
    groups = set(rows["group"])
    named = {*groups, *(label for group in groups for label in group.split(" / "))}
    says_nothing = rows["level"].isin(named) | (rows["count"] == 0)  # as for a class that the cohort lacks
    rows = rows[~says_nothing.groupby(rows["variable"]).transform("all")]
    if len(rows) and 1 < len(groups) <= _MAX_GROUPS:
        yield _baseline(rows, "group", "Baseline characteristics by group")


def _baseline(rows: pd.DataFrame, across: str, title: str) -> Table:
    caption = (
        f"{title}: mean ± SD, or count (percent). Each n or denominator counts the people who have a value."
    )
    rows = rows.assign(variable=_first_spelling(rows["variable"]))
    levels = rows.groupby("variable", sort=False)["level"].nunique()
    if len(crowded := levels.index[levels > _MAX_LEVELS]):
        caption += f" Not shown, for having over {_MAX_LEVELS} categories: {', '.join(crowded)}."
    rows = rows.assign(
        name=_first_spelling(rows["variable"] + (": " + rows["level"]).where(rows["level"] != "", ""))
    )
    shown = in_order(rows[~rows["variable"].isin(crowded)], "variable", list(levels.index))
    names = shown["name"].unique()
    columns = {"Characteristic": ["People", "Samples", *names]}
    for group, part in rows.groupby(across, sort=False):
        cells = {row["name"]: _cell(row) for _, row in part.iterrows()}
        counts = numbers.counts(part[["people", "samples"]].iloc[0])
        columns[f"{group} (n = {counts[0]})"] = [*counts, *(cells.get(name, numbers.BLANK) for name in names)]
    return Table(caption, columns, ["baseline"])


def _first_spelling(names: pd.Series) -> pd.Series:
    """So that one cohort's Age is another's age."""
    return names.groupby(names.str.casefold()).transform("first")


def _cell(row: pd.Series) -> str:
    if pd.notna(row["count"]):
        return f"{row['count']:,.0f} of {row['n']:,} ({row['percent']:.0f}%)"
    if row["n"] < _MIN_FOR_MEAN:
        return f"{numbers.BLANK} (n = {row['n']})"
    decimals = numbers.decimals_for([row["sd"]])
    return (
        f"{numbers.number(row['mean'], decimals)} ± {numbers.number(row['sd'], decimals)} (n = {row['n']:,})"
    )
