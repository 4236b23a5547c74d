"""Forest plots of each panel gene's effect in each discovery cohort."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.report.blocks import Block, Chart, Details
from bloodsig.report.data import where
from bloodsig.report.figures import plots
from bloodsig.report.figures.drawing import POOLED_MARK, SERIES, describe
from bloodsig.report.lead import Lead
from bloodsig.study.study import POOLED

_PER_FIGURE, _MOST = 12, 36


def forests(lead: Lead) -> Iterator[Block]:
    if (rows := lead.data.table("gene_effects", model=lead.model)).empty:
        return
    genes = lead.panel["gene"].head(_MOST)
    first, *others = (_forest(lead, rows, genes, start) for start in range(0, len(genes), _PER_FIGURE))
    yield first
    yield Details("The other genes in each cohort", list(others))


def _forest(lead: Lead, rows: pd.DataFrame, genes: pd.Series, start: int) -> Chart:
    drawn, cohorts = genes.iloc[start : start + _PER_FIGURE], [*lead.cohort_names, POOLED]
    measure = rows["measure"].iloc[0]
    figure, axes = plots.row_sheet(
        [*lead.cohort_names, "Pooled"], len(drawn), columns=4, row=0.16, titled=True
    )
    for ax, (feature, gene) in zip(axes, drawn.items(), strict=True):
        own = where(rows, feature=feature)
        for pooled, part in own.groupby(own["cohort"] == POOLED):
            mark = POOLED_MARK if pooled else SERIES[0]
            plots.intervals(ax, part["cohort"].map(cohorts.index), part, mark, "effect", size=4)
        describe(ax, gene, "Hedges' g" if measure == "hedges_g" else "Pearson r")
    plots.same_range(axes)
    caption = (
        "Hedges' g is the difference between the two classes' means, in SDs."
        if measure == "hedges_g"
        else f"Above zero, more of the gene goes with {lead.outcome.higher}."
    )
    caption += " With 95% intervals, pooled by random effects. A cohort that lacks a gene has no mark."
    caption += " The genes were chosen on these cohorts, so the effects are optimistic." * (not lead.given)
    if len(drawn) < len(lead.panel):
        caption += (
            f" These are genes {start + 1} to {start + len(drawn)} of {len(lead.panel)}, by importance."
        )
    name = "gene_effects" + f"_{start // _PER_FIGURE + 1}" * bool(start)
    return Chart(name, figure, "Each gene's effect in each cohort", caption, ["gene_effects"])
