"""Is the signal transcription, or the mix of cell types?"""

from collections.abc import Iterator

import pandas as pd

from bloodsig.report.blocks import Block, Chart, Details, Section, Table, Text
from bloodsig.report.figures import plots
from bloodsig.report.lead import Lead
from bloodsig.report.scores import difference_table, model_chart, model_table
from bloodsig.report.wording import display, numbers
from bloodsig.results.models import combined
from bloodsig.results.result_tables import where
from bloodsig.table_codes import SELECTED_ON_ALL


def section(lead: Lead) -> Section:
    return Section("cells", "Cell composition", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    data, both = lead.data, combined(lead.model, "cells")
    if lead.scores(model="cells").empty:
        yield data.notes("cells")
        return
    yield Text(
        "Blood expression follows the mix of cell types. A panel carries more than that only if adding it "
        "to the cell mix improves on the cell mix alone. Marker scores, and even measured counts, capture "
        "only part of that mix, so the panel can also gain by measuring it better. The two together "
        "are a weighted sum of the panel's score and the cell mix's."
    )
    yield data.notes("cells", cohort=lead.cohort)
    models = [lead.model, "cells", both]
    yield model_chart(lead, models, "cell_models", "The panel, the cell mix, and both")
    yield difference_table(lead, lead.table("comparisons", model=both))
    correlations = lead.table("cell_correlations", model=["", lead.model])
    if len(correlations):
        yield Details("Correlations with each cell type", [_correlations(lead, correlations)])
    yield Details("Every score of the three models", [model_table(lead, models), *_optimistic(lead, both)])
    if len(retention := lead.model_rows("cell_retention")):
        yield Details("Coefficients with and without the cell mix", [_retention(retention)])
    others = [spec.name for spec in data.study.cohorts if spec.name != lead.cohort]
    detail: list[Block] = [
        *_populations(lead, where(correlations, model="")),
        data.notes("cells", cohort=others),
    ]
    yield Details("The cell populations", detail)


def _optimistic(lead: Lead, model: str) -> Iterator[Text]:
    for row in lead.scores(model=model, estimate=SELECTED_ON_ALL).itertuples():
        yield Text(
            "With genes chosen on all samples, which is optimistic, panel and cell mix together reach "
            f"{lead.metric_name} {numbers.estimate(row.value, row.low, row.high)}."
        )


def _correlations(lead: Lead, rows: pd.DataFrame) -> Chart:
    top = lead.panel.head(plots.MAX_GENES)
    table = rows.pivot(index=["model", "variable"], columns="population", values="spearman")
    outcomes = list(where(rows, model="")["variable"].unique()) or ["outcome"]  # or each class
    table = table.reindex(
        [*(("", name) for name in outcomes), *((lead.model, feature) for feature in top.index)]
    )
    table.index = [
        *(f"Outcome: {name if lead.outcome.spec.score_names else lead.outcome.higher}" for name in outcomes),
        *top["gene"],
    ]
    figure = plots.correlation_map(table[rows["population"].unique()], lead.outcome.rank_correlation)
    caption = f"The outcome is at the top, and then the panel's genes.{plots.shown(len(lead.panel))}"
    return Chart(
        "cell_correlations", figure, "Correlations with each cell type", caption, ["cell_correlations"]
    )


def _retention(rows: pd.DataFrame) -> Table:
    decimals = numbers.decimals_for(rows["coefficient"])
    columns = {
        "Gene": display.genes(rows),
        "Alone": numbers.numbers(rows["coefficient"], decimals, signed=True),
        "With cell mix": numbers.numbers(rows["coefficient_with_cells"], decimals, signed=True),
        "Keeps its sign": numbers.yes_no(rows["retained"]),
    }
    caption = "A description only: genes tend to keep their sign even when cell mix is the sole cause."
    return Table(caption, columns, ["cell_retention"])


def _populations(lead: Lead, with_outcome: pd.DataFrame) -> Iterator[Table]:
    if len(with_outcome):
        columns = {
            **({"Class": with_outcome["variable"]} if lead.outcome.spec.score_names else {}),
            "Population": with_outcome["population"],
            lead.outcome.rank_correlation: numbers.numbers(with_outcome["spearman"], 2),
            "p": numbers.p_values(with_outcome["p_value"]),
        }
        caption = (
            "Each population against the outcome. The p-values are unadjusted, and count each person once."
        )
        yield Table(caption, columns, ["cell_correlations", "cell_scores"])
    if len(markers := lead.each("cell_markers")):
        columns = {
            "Cohort": lead.cohort_column(markers),
            "Population": markers["population"],
            "Markers found": [f"{row.found} of {row.markers}" for row in markers.itertuples()],
            "Scored": numbers.yes_no(markers["scored"]),
        }
        yield Table(f"MCP-counter's markers in {lead.data.discovery}.", columns, ["cell_markers"])
