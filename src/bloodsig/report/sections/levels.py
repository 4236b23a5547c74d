"""For an ordered outcome: each level's predicted probability, and how well cuts and neighbours are told."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, to_hex

from bloodsig.report.blocks import Block, Chart, Section, Table, Text
from bloodsig.report.figures.drawing import BLUE, PALE, VERMILION, Mark, describe
from bloodsig.report.figures.plots import row_sheet
from bloodsig.report.lead import Lead
from bloodsig.report.scores import by_metric
from bloodsig.report.wording import numbers

_SHADES = LinearSegmentedColormap.from_list("levels", [BLUE, PALE, VERMILION], 255)


def section(lead: Lead) -> Section | None:
    levels = lead.signature.outcome.order
    return Section("levels", "Each level", list(_blocks(lead, levels))) if levels else None


def _blocks(lead: Lead, levels: list[str]) -> Iterator[Block]:
    yield Text("A score can order people well overall, and still tell some neighbouring levels apart poorly.")
    cuts = lead.held_out("performance", metric=[f"auroc_{level}" for level in levels[1:]])
    first, cells = by_metric(lead.outcome, cuts, ["cohort"])
    columns = {"Cohort": map(lead.cohort_label, first["cohort"]), **cells}
    caption = "Held-out people at a level or above, against those below it, with 95% intervals."
    yield Table(caption, columns, ["performance"])
    if len(pairs := lead.held_out("class_performance")):
        columns = {
            "Cohort": map(lead.cohort_label, pairs["cohort"]),
            "Neighbouring levels": pairs["class"] + " against " + pairs["against"],
            "Samples": numbers.counts(pairs["n"]),
            "AUROC": numbers.estimates(pairs),
        }
        yield Table(
            "Held-out people at the two levels alone, with 95% intervals.", columns, ["class_performance"]
        )
    yield _probabilities(lead, lead.held_out("predictions"), levels)


def _probabilities(lead: Lead, rows: pd.DataFrame, levels: list[str]) -> Chart:
    shades = dict(zip(levels, map(to_hex, _SHADES(np.linspace(0, 1, len(levels)))), strict=True))
    key = [(level, Mark(colour, "s")) for level, colour in shades.items()]
    cohorts = rows.groupby("cohort", sort=False)
    names = [f"Truly {level}" for level in levels]
    figure, axes = row_sheet(names, len(cohorts), reference=None, row=0.27, titled=True, key=key)
    for ax, (cohort, cohort_rows) in zip(axes, cohorts, strict=True):
        means = cohort_rows.groupby("observed")[[f"probability_{level}" for level in levels]].mean()
        for (_, share), (_, end), colour in zip(
            means.items(), means.cumsum(axis=1).items(), shades.values(), strict=True
        ):
            ax.barh(means.index, share, 0.7, left=end - share, color=colour)
        ax.set_xlim(0, 1)
        describe(ax, lead.cohort_label(cohort), "Mean predicted probability")
    caption = "For held-out people at each true level. With no signal, all of a cohort's bars look alike."
    return Chart("level_probabilities", figure, "Each level's probability", caption, ["predictions"])
