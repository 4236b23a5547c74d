"""What this study could have found."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.report.blocks import Block, Chart, Details, Section, Table, Text
from bloodsig.report.figures.drawing import SECONDARY, SERIES, describe, sheet
from bloodsig.report.lead import Lead
from bloodsig.report.sentences.results import effect_name, ruled_out
from bloodsig.report.wording import numbers


def section(lead: Lead) -> Section | None:
    return (
        Section("power", "What could have been found", list(_blocks(lead))) if lead.settings.power else None
    )


def _blocks(lead: Lead) -> Iterator[Block]:
    rows = lead.table("power")
    if len(rows):
        yield Text(ruled_out(lead), "finding")
        yield Text(
            "Outcomes of known strength were planted in this study's own expression, and the analysis was "
            "run on each. Power is the share of those runs that beat chance. It holds for these people and "
            "features, and says nothing of a larger cohort."
        )
        yield _chart(lead, rows)
        yield Details("Power at each effect", [_table(lead, rows)])
    yield lead.data.notes("power", cohort=lead.cohort)


def _chart(lead: Lead, rows: pd.DataFrame) -> Chart:
    marks = dict(zip(sorted(rows["people"].unique(), reverse=True), (SERIES[0], SECONDARY), strict=False))
    key = [(numbers.counted(people, "person"), mark) for people, mark in marks.items()]
    panels = rows.groupby("genes")
    figure, axes = sheet(len(panels), height=1.6, key=key)
    for ax, (genes, panel_rows) in zip(axes, panels, strict=True):
        for people, curve in panel_rows.groupby("people"):
            mark = marks[people]
            ax.fill_between(curve["effect"], curve["low"], curve["high"], color=mark.colour, alpha=0.13, lw=0)
            ax.plot(curve["effect"], curve["power"], **mark.style(line="-"))
        ax.set_ylim(-0.04, 1.04)
        describe(ax, f"A signal in {numbers.counted(genes, 'gene')}", f"True {effect_name(lead)}", "Power")
    caption = f"From {rows['runs'].max()} runs at each point, with 95% intervals."
    return Chart("power", figure, "Power to find a planted signal", caption, ["power"])


def _table(lead: Lead, rows: pd.DataFrame) -> Table:
    rows = rows.sort_values("people", ascending=False, kind="stable")
    columns = {
        "People": numbers.counts(rows["people"]),
        "Genes": rows["genes"],
        f"True {effect_name(lead)}": numbers.numbers(rows["effect"], 2),
        "Power": numbers.estimates(rows, "power"),
    }
    caption = "With 95% intervals."
    if ruled_out(lead):
        whole = rows["people"] == rows["people"].max()
        columns["Ruled out"] = pd.Series(numbers.yes_no(rows["ruled_out"]), rows.index).where(whole, "")
        caption += (
            f" An effect is ruled out if {lead.data.method['power_rules_out']:.0%} of its runs scored above "
            "the real outcome."
        )
    return Table(caption, columns, ["power"])
