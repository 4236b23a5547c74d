"""The panel's genes and composite score against other cohorts' labels, and the pooled result."""

from collections.abc import Iterable, Iterator

import pandas as pd
from matplotlib.figure import Figure

from bloodsig.outcomes.metrics import ALPHA
from bloodsig.report import cohort_differences
from bloodsig.report.blocks import Block, Chart, Details, Heading, Section, Table, Text
from bloodsig.report.figures import plots
from bloodsig.report.figures.drawing import BLUE, GREY, POOLED_MARK, SERIES, VERMILION, Mark, describe, sheet
from bloodsig.report.lead import Lead
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.table_codes import COMPOSITE, GENE

_MAX_BOXES = 9
TERM = ["kind", "feature"]
EXPECTED = f"Filled marks have an adjusted p under {ALPHA}."

_DIRECTIONS = {"agrees": Mark(BLUE), "opposes": Mark(VERMILION, "s"), "": Mark(GREY, "D")}
_KEY = [("Expected direction", _DIRECTIONS["agrees"]), ("Opposite direction", _DIRECTIONS["opposes"])]


def section(lead: Lead) -> Section | None:
    """A cohort that was validated has its genes shown there, so here it only joins the meta-analysis."""
    if not (lead.data.only_replicated or len(lead.data.table("meta"))):
        return None
    return Section("replication", "Replication", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    data = lead.data
    cohorts = data.only_replicated
    if data.table("replication").empty:
        yield data.notes("replicate", "meta")
        return
    yield Text(
        "Do the genes correlate with another cohort's outcome in the direction that the signature expects? "
        "The composite score sums the genes, each weighted by its coefficient. This is no test of prediction."
    )
    if len(tested := data.table("replication", cohort=[cohort.name for cohort in cohorts])):
        yield _overview(lead, tested)
    for cohort in cohorts:
        outcome = data.outcome(cohort.name)
        yield Heading(f"{cohort.name}: {outcome.name}")
        if outcome.correlate != outcome.column:
            yield Text(f"A positive correlation is with {outcome.correlate}.")
        yield from _cohort(lead, cohort.name)
    yield data.notes("meta")
    if len(meta := data.table("meta")):
        yield Heading("All cohorts together")
        pooled = _meta_table(ranked(lead, where(meta, pooled=True)))
        yield Details("Random-effects meta-analysis", [_meta_chart(lead, meta), pooled])


def _overview(lead: Lead, rows: pd.DataFrame) -> Chart:
    figure = signed_intervals(lead, rows, "cohort")
    caption = f"With 95% intervals. {EXPECTED}{plots.shown(len(lead.panel))}"
    return Chart("replication", figure, "Correlation with each cohort's outcome", caption, ["replication"])


def _cohort(lead: Lead, cohort: str) -> Iterator[Block]:
    data = lead.data
    rows = data.table("replication", cohort=cohort)
    if len(rows) and not lead.failed:
        genes = where(rows, kind=GENE)
        yield Text(
            f"Of {numbers.counted(len(genes), 'gene')} tested in {rows['people'].max():,} people, "
            f"{genes['direction'].eq('agrees').sum()} went in the expected direction, and "
            f"{genes['replicated'].sum()} did so significantly after adjustment."
        )
    yield data.notes("replicate", cohort=cohort)
    if len(rows):
        groups = data.table("replication_groups", cohort=cohort)
        detail: list[Block] = [_tests(lead, cohort, ranked(lead, rows))]
        if len(groups):
            detail += [_boxes(lead, cohort, ranked(lead, rows), groups), _means(ranked(lead, groups))]
        yield Details("Each gene's test" + " and group means" * bool(len(groups)), detail)
    yield from cohort_differences.mapping(lead, cohort)


def _tests(lead: Lead, cohort: str, rows: pd.DataFrame) -> Table:
    columns = {
        "Gene": display.terms(rows),
        "Expected": signs(rows["expected_sign"]),
        "Direction": rows["direction"],
        lead.data.outcome(cohort).rank_correlation: numbers.estimates(rows, "rho"),
        "p": numbers.p_values(rows["p_value"]),
        "Adjusted p": numbers.p_values(rows["p_adjusted"]),
    }
    if rows["kruskal_p"].notna().any():
        columns["Kruskal-Wallis adjusted p"] = numbers.p_values(rows["kruskal_p_adjusted"])
    if not lead.failed:
        columns["Replicated"] = numbers.yes_no(rows["replicated"])
    return Table("With 95% intervals. Adjusted across genes by Benjamini-Hochberg.", columns, ["replication"])


def _boxes(lead: Lead, cohort: str, terms: pd.DataFrame, groups: pd.DataFrame) -> Chart:
    values, top = lead.data.table("replication_values", cohort=cohort), terms.head(_MAX_BOXES)
    order = groups.sort_values("rank")["group"].unique()
    figure, axes = sheet(len(top), columns=3, height=1.2, margins=(0.6, 0.1, 0.28, 0.58))
    for ax, name, term in zip(axes, display.terms(top), top.itertuples(), strict=True):
        term_rows = where(values, kind=term.kind, feature=term.feature)
        plots.boxes(ax, [(group, where(term_rows, group=group)["value"]) for group in order])
        describe(ax, name, term.label, "Score" if term.kind == COMPOSITE else "Expression (log2)")
    caption = (
        "Boxes hold the median and quartiles of the samples, and whiskers "
        f"reach the 5th and 95th percentiles.{plots.shown(len(terms), _MAX_BOXES)}"
    )
    name = lead.data.file_name("replication_groups", cohort)
    return Chart(name, figure, f"The panel by group in {cohort}", caption, ["replication_values"])


def _means(rows: pd.DataFrame) -> Table:
    terms = rows.drop_duplicates(TERM)
    columns = {"Gene": display.terms(terms)}
    for (_, group), group_rows in rows.groupby(["rank", "group"]):
        columns[f"{group} (n = {group_rows['people'].max():,})"] = [
            f"{numbers.number(row.mean)} ± {numbers.number(row.sd)}"
            for row in terms[TERM].merge(group_rows, how="left").itertuples()
        ]
    return Table("Mean ± SD over people.", columns, ["replication_groups"])


def _meta_chart(lead: Lead, meta: pd.DataFrame) -> Chart:
    pooled = ranked(lead, where(meta, pooled=True))
    cohorts = where(meta, pooled=False, kind=COMPOSITE)
    top = pooled.head(plots.MAX_GENES + 1)
    rows = pd.concat([cohorts, top]).rename(columns={"rho": "value"})
    names = [
        *(f"Composite in {name}" for name in cohorts["cohort"]),
        *(f"{name}, pooled" for name in display.terms(top)),
    ]
    marks = [SERIES[0]] * len(cohorts) + [POOLED_MARK] * len(top)
    axis = "Rank correlation (positive agrees with the signature)"
    figure = plots.forest(names, rows, axis, reference=0, marks=marks)
    caption = f"Random-effects summaries, with 95% intervals.{plots.shown(len(where(pooled, kind=GENE)))}"
    return Chart("meta_analysis", figure, "Replication pooled over cohorts", caption, ["meta"])


def _meta_table(rows: pd.DataFrame) -> Table:
    columns = {
        "Gene": display.terms(rows),
        "Cohorts": numbers.counts(rows["cohorts"]),
        "People": numbers.counts(rows["people"]),
        "Pooled r": numbers.estimates(rows, "rho"),
        "Adjusted p": numbers.p_values(rows["p_adjusted"]),
        "I²": numbers.percents(rows["i2"]),
    }
    return Table(
        "With Hartung and Knapp's 95% intervals and p-values. Positive agrees with the signature. I² is the "
        "share of variation between cohorts.",
        columns,
        ["meta"],
    )


def ranked(lead: Lead, rows: pd.DataFrame) -> pd.DataFrame:
    """The composite first, then the genes by importance."""
    ranks = lead.panel["rank"].to_dict()
    return rows.sort_values("feature", key=lambda column: column.map(ranks).fillna(0), kind="stable")


def signs(values: Iterable[int]) -> list[str]:
    return [{1: "positive", -1: "negative"}.get(value, "none") for value in values]


def signed_intervals(lead: Lead, rows: pd.DataFrame, by: str) -> Figure:
    """Each term's `rho`, marked by its direction, in a panel for each value of `by`."""
    terms = ranked(lead, rows).drop_duplicates(TERM).head(plots.MAX_GENES + 1)
    placed = rows.merge(terms[TERM].assign(y=range(len(terms))))
    placed["filled"] = placed["p_adjusted"] < ALPHA
    panels = placed[by].unique()
    figure, axes = plots.row_sheet(display.terms(terms), len(panels), key=_KEY, titled=True)
    for ax, panel in zip(axes, panels, strict=True):
        for (direction, filled), marked_rows in where(placed, **{by: panel}).groupby(["direction", "filled"]):
            plots.intervals(
                ax, marked_rows["y"], marked_rows, _DIRECTIONS[direction]._replace(hollow=not filled), "rho"
            )
        describe(ax, panel, "Rank correlation")
    plots.same_range(axes)
    return figure
