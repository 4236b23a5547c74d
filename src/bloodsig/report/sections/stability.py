"""Whether the folds agree on the panel."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.report.blocks import Block, Chart, Section, Table, Text
from bloodsig.report.figures.drawing import BLUE, PALE, Mark, describe
from bloodsig.report.figures.plots import MAX_GENES, row_sheet
from bloodsig.report.lead import Lead
from bloodsig.report.wording import display, numbers


def section(lead: Lead) -> Section | None:
    return None if lead.given else Section("stability", "Stability of the selection", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    yield Text(
        f"A panel was chosen anew with each {lead.design.held_out} left out. The estimate describes that "
        "procedure, so a good score does not mean that these very genes would be chosen again."
    )
    yield _selectors(lead)
    if len(frequencies := lead.model_rows("selection_frequency")):
        yield _frequencies(lead, frequencies)


def _selectors(lead: Lead) -> Table:
    rows = lead.table("selectors", model=lead.settings.selectors)
    columns = {
        "Selector": [display.model(row.model) + " (reported)" * row.lead for row in rows.itertuples()],
        "Final panel": numbers.counts(rows["panel_size"]),
        "Mean panel in a fold": numbers.numbers(rows["mean_fold_size"], 1),
        "Empty folds": [f"{row.empty_folds} of {row.folds}" for row in rows.itertuples()],
        "Stability index": numbers.numbers(rows["overlap_index"], 2),
    }
    caption = (
        "The stability index is the overlap between the folds' panels: 0 by chance, and 1 if they are all "
        f"the same. {lead.data.method['stable_overlap']} counts as stable."
    )
    extras = {
        "jaccard": ("Jaccard", "Jaccard compares the Markov blankets of the two thresholds, on all samples."),
        "cutoff": (
            "Cut-off",
            "The cut-off is the share of subsamples that must choose a feature. A feature below it joins the "
            "panel only if it clearly improves the fit.",
        ),
        "false_discovery": (
            "False discoveries",
            "False discoveries are the estimated share of the panel that has nothing to do with the "
            "outcome. This omits a true gene's correlated neighbours, and is given only for a panel "
            "that beats chance.",
        ),
    }
    for column, (name, meaning) in extras.items():
        if rows[column].notna().any():
            columns[name] = numbers.numbers(rows[column], 2)
            caption += f" {meaning}"
    return Table(caption, columns, ["selectors"])


def _frequencies(lead: Lead, rows: pd.DataFrame) -> Chart:
    top = rows.head(MAX_GENES)
    key = [("In the final panel", Mark(BLUE, "s")), ("Not in it", Mark(PALE, "s"))]
    figure, (ax,) = row_sheet(display.genes(top), reference=None, row=0.17, key=key)
    ax.barh(
        range(len(top)),
        100 * top["frequency"],
        0.7,
        color=[BLUE if in_panel else PALE for in_panel in top["in_panel"]],
    )
    ax.set_xlim(0, 100)
    describe(ax, x="Training folds that chose the feature (%)")
    caption = f"{display.model(lead.model)}: {numbers.counted(len(rows), 'feature')} in all."
    caption += f" The {MAX_GENES} chosen most often are shown." * (len(rows) > MAX_GENES)
    return Chart(
        "selection_frequency", figure, "How often each feature was chosen", caption, ["selection_frequency"]
    )
