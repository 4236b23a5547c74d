"""What else follows the outcome: every gene, and gene sets."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bloodsig.outcomes.metrics import ALPHA
from bloodsig.report.blocks import Block, Chart, Details, Heading, NotRun, Section, Table, Text
from bloodsig.report.figures import plots
from bloodsig.report.figures.drawing import BLUE, DASHED, PALE, VERMILION, Mark, describe, fit, sheet
from bloodsig.report.lead import Lead
from bloodsig.report.wording import display, numbers
from bloodsig.results.checks import Check
from bloodsig.study.study import BTM

_LISTED_GENES, _LISTED_SETS, _NAMED_SETS, _LABELLED = 25, 10, 3, 12
_TRACKED = 0.5  # the least correlation with the score that is put into words
_OTHER, _SIGNIFICANT, _PANEL = Mark(PALE), Mark(BLUE), Mark(VERMILION, "D")


def section(lead: Lead) -> Section:
    return Section(
        "expression", "Differential expression and gene sets", [*_blocks(lead), lead.data.notes("expression")]
    )


def _blocks(lead: Lead) -> Iterator[Block]:
    genes = lead.table("differential_expression")
    if genes.empty:
        return
    if lead.failed or not (lead.given or lead.answer(Check.CHANCE) == "yes"):
        reason = lead.failure if lead.failed else "was not tested against chance"
        yield NotRun(f"No gene or gene set is shown as a finding, because the panel {reason}.")
        return
    if lead.answer(Check.OVERALL) == "unclear":
        yield Text("The overall answer is unclear, so what follows may not be biology.", "caution")
    if "class" not in genes:
        yield from _genes(lead, genes)
    for name, rows in genes.groupby("class") if "class" in genes else ():
        yield from [Heading(f"{name}, against the other classes"), *_genes(lead, rows)]
    if len(tested := lead.table("gene_sets")):
        for collection, sets in tested.groupby("collection", sort=False):
            for name, rows in sets.groupby("class") if "class" in sets else [("", sets)]:
                yield from _sets(lead, collection, rows, name)


def _genes(lead: Lead, genes: pd.DataFrame) -> Iterator[Block]:
    significant = genes[genes["p_adjusted"] <= ALPHA]
    noun = "gene" if genes["symbol"].is_unique else "feature"
    batches = ["batches"] * any(cohort.batch for cohort in lead.cohorts)
    allowed = display.listed(["repeated samples", *lead.design.strata, *batches, *lead.settings.adjust_for])
    raised = (significant["effect"] > 0).sum()
    sides = f": {raised:,} rise and {len(significant) - raised:,} fall" * bool(len(significant))
    yield Text(
        f"Of {numbers.counted(len(genes), noun)}, {_how_many(significant)} "
        f"followed the outcome at a false discovery rate of {ALPHA:.0%}{sides}. The tests allow for "
        f"{allowed}. They describe these people, and had no part in choosing the panel."
    )
    yield _volcano(lead, genes)
    top = genes.head(_LISTED_GENES)
    columns = {
        noun.capitalize(): display.genes(top),
        "In the panel": np.where(top["feature"].isin(lead.panel.index), "yes", ""),
        **_estimates(top),
        "Cohorts": top["cohorts"] if lead.table("differential_expression")["cohorts"].max() > 1 else [],
    }
    caption = f"The effect is the log2 change {lead.outcome.contrast}, with its 95% interval."
    yield Details(f"The {len(top)} smallest p-values", [Table(caption, columns, ["differential_expression"])])


def _how_many(rows: pd.DataFrame) -> str:
    return f"{len(rows):,}" if len(rows) else "none"


def _estimates(rows: pd.DataFrame) -> dict[str, list[str]]:
    return {
        "Effect": numbers.estimates(rows, "effect", numbers.decimals_for(rows["effect"]), signed=True),
        "p": numbers.p_values(rows["p_value"]),
        "Adjusted p": numbers.p_values(rows["p_adjusted"]),
    }


def _volcano(lead: Lead, genes: pd.DataFrame) -> Chart:
    genes = genes.assign(height=-np.log10(genes["p_value"].clip(1e-300)))
    significant, panel = genes["p_adjusted"] <= ALPHA, genes[genes["feature"].isin(lead.panel.index)]
    key = [("In the panel", _PANEL), (f"Adjusted p of {ALPHA} or less", _SIGNIFICANT), ("Others", _OTHER)]
    figure, (ax,) = sheet(columns=1, height=3.2, margins=(0.65, 1.3, 0.1, 0.48), key=key)
    ax.axvline(0, **DASHED)
    for rows, mark in ((genes[~significant], _OTHER), (genes[significant], _SIGNIFICANT)):
        plots.points(ax, rows["effect"], rows["height"], mark, size=2.6)
    ax.plot(panel["effect"], panel["height"], **_PANEL.style(5), mec="white", mew=0.5)
    top = 1.05 * genes["height"].max()
    ax.set_ylim(0, top)
    # The names stand in the margin, each at its gene's height or else just under the name above it.
    named, place, line = panel.head(_LABELLED), top, top * 0.15 / 3.2
    for left, (name, row) in enumerate(
        zip(lead.panel["gene"][named["feature"]], named.itertuples(), strict=True)
    ):
        place = max(min(row.height, place - line), line * (len(named) - left - 0.5))
        ax.annotate(
            fit(name, 1.1),
            (row.effect, row.height),
            (1.02, place),
            textcoords=("axes fraction", "data"),
            va="center",
            arrowprops={"arrowstyle": "-", "color": VERMILION, "lw": 0.4, "alpha": 0.6, "relpos": (0, 0.5)},
        )
    describe(ax, x=f"log2 change {lead.outcome.contrast}", y="-log10 p")
    caption = "Each point is a gene." + f" The panel's {_LABELLED} strongest are named." * (
        len(panel) > _LABELLED
    )
    caption += " The panel was chosen on these people, so its genes' effects are overstated." * (
        not lead.given
    )
    name, title = "volcano", "Volcano plot"
    if "class" in genes:
        name += f"_{lead.outcome.spec.score_names.index(genes['class'].iloc[0]) + 1}"
        title += f" for {genes['class'].iloc[0]}"
    return Chart(name, figure, title, caption, ["differential_expression", "panel"])


def _sets(lead: Lead, collection: str, sets: pd.DataFrame, class_name: str) -> Iterator[Block]:
    noun = "module" if collection == BTM else "gene set"
    heading = "Blood transcription modules" if collection == BTM else f"Gene sets of {collection}"
    yield Heading(heading + f", for {class_name}" * bool(class_name))
    following = sets[sets["p_adjusted"] <= ALPHA]
    said = (
        f"Of {numbers.counted(len(sets), noun)}, {_how_many(following)} followed the outcome more "
        f"strongly than other genes did, at a false discovery rate of {ALPHA:.0%}."
    )
    for verb, side in (("rise", following["effect"] > 0), ("fall", following["effect"] < 0)):
        if side.any():
            names = [f'"{name}"' for name in following.loc[side, "gene_set"].head(_NAMED_SETS)]
            said += f" The clearest to {verb}: {display.listed(names)}."
    if following.empty and len(leading := sets[sets["p_value"] <= ALPHA].head(_LISTED_SETS)):
        said += (
            " That test is strict when disease moves many genes. The table ranks them all the same, and its "
            f"first {numbers.counted(len(leading), 'row')} would pass before adjustment."
        )
    yield Text(said)
    caption = (
        f"The {noun}s with the smallest p, which compares a {noun}'s genes with all others (CAMERA). The "
        f"effect is the change in its genes' mean, in SDs, {lead.outcome.contrast}. "
        "Grey rows do not pass after adjustment."
        + ' "TBA" marks a module with no known function.'
        * (collection == BTM)
    )
    yield _set_table(sets.head(_LISTED_SETS), noun, caption)
    closest = sets.dropna(subset="r_with_score").sort_values("r_with_score", key=abs, ascending=False)
    if closest.empty:
        return
    tracked = closest[closest["r_with_score"].abs() >= _TRACKED].head(_NAMED_SETS)
    named = [f'"{row.gene_set}" (r = {numbers.number(row.r_with_score)})' for row in tracked.itertuples()]
    yield Text(
        "Among people with the same outcome, and without the panel's own genes, the signature's score "
        + (
            f"tracks these most closely: {display.listed(named)}."
            if named
            else f"reaches r = {_TRACKED} with no {noun}."
        )
    )
    caption = "These are the largest of many correlations, and so are overstated."
    yield Details(
        f"The {noun}s closest to the score", [_set_table(closest.head(_LISTED_SETS), noun, caption)]
    )


def _set_table(rows: pd.DataFrame, noun: str, caption: str) -> Table:
    columns = {
        noun.capitalize(): rows["gene_set"],
        "Genes": numbers.counts(rows["genes"]),
        **_estimates(rows),
        "r with the score": numbers.numbers(rows["r_with_score"], 2, signed=True),
    }
    return Table(caption, columns, ["gene_sets"], muted=rows["p_adjusted"] > ALPHA)
