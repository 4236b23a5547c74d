"""What the panel's genes do in the model: coefficients, SHAP values and correlations."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bloodsig.report.blocks import Block, Chart, Details, Heading, NotRun, Section, Table, Text
from bloodsig.report.equation import equation
from bloodsig.report.figures import plots
from bloodsig.report.figures.drawing import BLUE, GREY, PALE, POOLED_MARK, SERIES, Mark, describe, sheet
from bloodsig.report.lead import Lead
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.study.discovery import GIVEN_PANEL
from bloodsig.study.study import POOLED
from bloodsig.table_codes import LINKED, NOT_LINKED

_MAX_DEPENDENCE = 9
_LISTED_PAIRS = 15  # with more pairs than this, only the linked ones are listed

_PER_FIGURE, _MOST = 12, 36


def section(lead: Lead) -> Section:
    others: list[Block] = [
        Details(
            f"Another panel: {display.model(model)}",
            [Text(lead.chance_warning(model), "caution"), _panel_table(lead, model)],
        )
        for model in lead.settings.models
        if model != lead.model and len(lead.table("panel", model=model))
    ]
    empty: list[Block] = [NotRun("The panel is empty, so there is nothing to explain.")]
    return Section(
        "genes", "The panel's genes", (empty if lead.panel.empty else list(_blocks(lead))) + others
    )


def _panel_table(lead: Lead, model: str) -> Table:
    rows = lead.table("panel", model=model)
    columns = {"Gene": display.genes(rows)}
    if columns["Gene"] != list(rows["feature"]):
        columns["Feature"] = rows["feature"]
    if "name" in rows:
        columns["Full name"] = rows["name"]
    if not lead.failed:
        columns["Effect"] = list(map(lead.outcome.effect, rows["coefficient"], rows["role"]))
    columns["Coefficient"] = numbers.numbers(rows["coefficient"], signed=True)
    if rows["frequency"].notna().any() and model != GIVEN_PANEL:
        columns["Folds that chose it"] = numbers.percents(rows["frequency"])
    columns |= {
        "Mean |SHAP|": numbers.numbers(rows["mean_abs_shap"]),
        "Rank": rows["rank"],
        "Module": rows["module"],
    }
    caption = f"A coefficient is the change in {lead.outcome.words.score} for one SD of log2 expression."
    if not lead.failed:
        caption += f" {lead.outcome.effect_meaning}"
    caption += (
        " Mean |SHAP| is a gene's average effect on a prediction. A module is a group of correlated genes."
    )
    return Table(caption, columns, ["panel"])


def _blocks(lead: Lead) -> Iterator[Block]:
    if not lead.failed:  # which the section's opening says
        yield Text(lead.chance_warning(lead.model), "caution")
    yield Text(
        "This section describes the final model, fitted on all samples. It is no evidence that the model "
        "predicts."
        + f" It also uses {lead.adjusted_for}, which every prediction then needs."
        * bool(lead.adjusted_for)
    )
    table = _panel_table(lead, lead.model)
    yield (
        table if len(lead.panel) <= plots.MAX_GENES else Details(f"All {len(lead.panel):,} features", [table])
    )
    yield Heading("The equation")
    yield from equation(lead)
    yield Heading("What each gene does")
    yield from _forests(lead)
    correlations = _correlations(lead)
    yield from _by_class(lead) if lead.outcome.spec.score_names else _shap(lead, correlations)
    if len(lead.panel) < 2:
        return
    yield Details("Correlations between the genes", [_correlation_chart(lead, correlations)])
    yield from _links(lead, correlations)


def _shap(lead: Lead, correlations: pd.DataFrame) -> Iterator[Block]:
    shap = lead.each("shap", model=lead.model)
    expression, values = (
        shap.pivot(index=["cohort", "sample"], columns="feature", values=v) for v in ("expression", "shap")
    )
    yield _summary(lead, expression, values)
    yield Details(
        "Each gene's SHAP values against its expression",
        [_dependence(lead, expression, values, correlations)],
    )


def _correlations(lead: Lead) -> pd.DataFrame:
    """Square, with NaN on the diagonal."""
    features = lead.panel.index
    half = lead.model_rows("panel_correlations").pivot(index="feature", columns="other", values="pearson")
    half = half.reindex(index=features, columns=features).astype(float)
    return half.fillna(half.T)


def _summary(lead: Lead, expression: pd.DataFrame, values: pd.DataFrame) -> Chart:
    top = lead.panel.head(plots.MAX_GENES)
    figure, (left, right) = plots.row_sheet(list(top["gene"]), 2, row=0.25, key=plots.THIRDS)
    left.barh(range(len(top)), top["coefficient"], 0.6, color=GREY)
    left.use_sticky_edges = False
    describe(left, "Coefficient", "Change per SD of expression")
    rows = pd.concat(
        pd.DataFrame(
            {
                "x": values[name],
                "y": y + plots.jitter(len(values), 0.6),
                "third": plots.thirds_of(expression[name]),
            }
        )
        for y, name in enumerate(top.index)
    )
    plots.shaded_points(right, rows["x"], rows["y"], rows["third"], size=2.8)
    describe(right, "SHAP values", f"Effect on {lead.outcome.words.score}")
    caption = (
        "In order of mean |SHAP|. Each point is a sample, coloured by its expression of that gene."
        f"{plots.shown(len(lead.panel))}"
    )
    return Chart("coefficients_shap", figure, "Coefficients and SHAP summary", caption, ["panel", "shap"])


def _dependence(
    lead: Lead, expression: pd.DataFrame, values: pd.DataFrame, correlations: pd.DataFrame
) -> Chart:
    genes = lead.panel["gene"]
    top, paired = genes.head(_MAX_DEPENDENCE), len(genes) > 1
    figure, axes = sheet(
        len(top), columns=3, height=1.4, margins=(0.6, 0.1, 0.3, 0.48), key=plots.THIRDS * paired
    )
    low, high = values[top.index].min(axis=None), values[top.index].max(axis=None)
    reach = high - low or 1
    floor = low - 0.35 * reach
    for ax, (feature, gene) in zip(axes, top.items(), strict=True):
        x, y, title = expression[feature], values[feature], gene
        if paired:
            partner = correlations[feature].abs().idxmax()
            plots.shaded_points(ax, x, y, plots.thirds_of(expression[partner]))
            title += f", by {genes[partner]}"
        else:
            plots.points(ax, x, y, Mark(BLUE))
        heights, edges = np.histogram(x, 20)

        ax.stairs(
            floor + 0.28 * reach * heights / heights.max(), edges, baseline=floor, fill=True, color=PALE
        )
        ax.set_ylim(floor, high + 0.06 * reach)
        describe(ax, title, f"Expression ({lead.design.expression_unit})", "SHAP value")
    marked = " Points are coloured by the expression of the most correlated other gene." * paired
    caption = (
        "The model is linear, so each plot is a straight line and holds no threshold or interaction. Gaps "
        "along it come from the distribution of expression, shown in "
        f"grey.{marked}{plots.shown(len(genes), _MAX_DEPENDENCE)}"
    )
    return Chart("dependence", figure, "SHAP dependence", caption, ["shap", "panel_correlations"])


def _correlation_chart(lead: Lead, correlations: pd.DataFrame) -> Chart:
    top = lead.panel.head(plots.MAX_GENES).sort_values(["module", "rank"])
    table = correlations.loc[top.index, top.index].set_axis(top["gene"], axis=1)
    table.index = [f"{row.gene} [{row.module}]" for row in top.itertuples()]
    caption = (
        f"The panel forms {numbers.counted(lead.panel['module'].nunique(), 'module')}, numbered in "
        f"brackets. Groups merge while their mean correlation is {lead.data.method['module_correlation']} "
        f"or more, so a module is a loose description.{plots.shown(len(lead.panel))}"
    )
    figure = plots.correlation_map(table, "Pearson r")
    return Chart(
        "panel_correlations", figure, "Correlations in the panel", caption, ["panel_correlations", "panel"]
    )


def _links(lead: Lead, correlations: pd.DataFrame) -> Iterator[Block]:
    pairs = lead.data.table("panel_links", model=lead.model)
    if pairs.empty:
        return
    linked = where(pairs, status=LINKED)
    unchecked = pairs.loc[~pairs["status"].isin([LINKED, NOT_LINKED]), "status"].value_counts()
    doubts = "; ".join(f"{status}: {count:,}" for status, count in unchecked.items())
    yield Text(
        f"The study's STRING file links {len(linked):,} of the panel's {numbers.counted(len(pairs), 'pair')}."
        + f" It cannot settle {unchecked.sum():,} ({doubts})." * bool(doubts)
    )
    rows = (pairs if len(pairs) <= _LISTED_PAIRS else linked).sort_values(
        "combined_score", ascending=False, kind="stable"
    )
    genes = lead.panel["gene"]
    columns = {
        "Gene": genes[rows["feature"]],
        "Other gene": genes[rows["other"]],
        "In STRING": rows["status"],
        "Combined score": numbers.numbers(rows["combined_score"], 2),
        "Pearson r": [numbers.number(correlations.loc[row.feature, row.other]) for row in rows.itertuples()],
    }
    table = Table("STRING's confidence runs from 0 to 1.", columns, ["panel_links", "panel_correlations"])
    yield Details("The pairs in STRING", [table])


def _forests(lead: Lead) -> Iterator[Block]:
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
        gene_rows = where(rows, feature=feature)
        for pooled, part in gene_rows.groupby(gene_rows["cohort"] == POOLED):
            mark = POOLED_MARK if pooled else SERIES[0]
            plots.intervals(ax, part["cohort"].map(cohorts.index), part, mark, "effect", size=4)
        describe(ax, gene, "Hedges' g" if measure == "hedges_g" else "Pearson r")
    plots.same_range(axes)
    caption = (
        "Hedges' g is the difference between the two classes' means, in SDs."
        if measure == "hedges_g"
        else f"Above zero, more of the gene goes with {lead.outcome.higher}."
    )
    caption += " They are the two that the gene tells apart most." * bool(lead.outcome.spec.score_names)
    lacked = "a gene" + ", or one of its two classes," * bool(lead.outcome.spec.score_names)
    caption += f" With 95% intervals, pooled by random effects. A cohort that lacks {lacked} has no mark."
    caption += " The genes were chosen on these cohorts, so the effects are optimistic." * (not lead.given)
    if len(drawn) < len(lead.panel):
        caption += (
            f" These are genes {start + 1} to {start + len(drawn)} of {len(lead.panel)}, by importance."
        )
    name = "gene_effects" + f"_{start // _PER_FIGURE + 1}" * bool(start)
    return Chart(name, figure, "Each gene's effect in each cohort", caption, ["gene_effects"])


def _by_class(lead: Lead) -> Iterator[Block]:
    names = lead.outcome.spec.score_names
    columns = {
        f"For {name}": numbers.numbers(lead.panel[f"coefficient_{name}"], 2, signed=True) for name in names
    }
    caption = (
        "Each class's coefficients, per SD. The difference of two is the change in the log-odds of one class "
        "against the other."
    )
    yield Table(caption, {"Gene": lead.panel["gene"], **columns}, ["panel"])
    top, shap = lead.panel.head(plots.MAX_GENES), lead.each("shap", model=lead.model)
    shap = shap[shap["feature"].isin(top.index)]
    figure, axes = plots.row_sheet(list(top["gene"]), len(names), row=0.25, key=plots.THIRDS)
    for ax, (name, rows) in zip(axes, shap.groupby("class", sort=False), strict=True):
        genes = rows.groupby("feature")
        spread = genes["shap"].transform(lambda gene: plots.jitter(len(gene), 0.6))
        place = rows["feature"].map(pd.Series(range(len(top)), top.index)) + spread
        plots.shaded_points(ax, rows["shap"], place, genes["expression"].transform(plots.thirds_of), size=2.8)
        describe(ax, name, "Effect on its score")
    plots.same_range(axes)
    caption = (
        "In order of mean |SHAP|. Each point is a sample, coloured by its expression of that gene."
        f"{plots.shown(len(lead.panel))}"
    )
    yield Chart("class_shap", figure, "SHAP values of each class", caption, ["panel", "shap"])
