"""The genes to measure by qPCR, and the score to expect when only those are measured."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.report.blocks import Block, Section, Table, Text
from bloodsig.report.data import in_order
from bloodsig.report.lead import Lead
from bloodsig.report.sentences.new_site import assay_genes, assay_score
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.table_codes import AS_ASSAY, EXTERNAL, PANEL, REFERENCE, STAND_IN

_LOW = 25  # percentile of expression


def section(lead: Lead) -> Section | None:
    if lead.failed or lead.panel.empty:
        return None
    return Section("assay", "From the panel to an assay", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    rows = lead.model_rows("assay")
    yield Text(f"{assay_genes(lead)} {assay_score(lead)}", "finding")
    yield _genes(lead, rows)
    if len(low := where(rows, role=PANEL).query("expression_percentile < @_LOW")):
        yield Text(
            "qPCR may fail to detect a gene in the lowest quarter of expression: "
            f"{display.listed(display.genes(low))}.",
            "caution",
        )
    yield lead.data.notes("assay")
    if len(where(rows, role=REFERENCE)):
        yield _scores(lead)
    yield Text(
        "To score Ct values, first run `bloodsig adapt` on ten or more samples from the new assay, with "
        f"`--scale ct`{' and the reference genes as `--reference-genes`' * (not lead.signature.ratio)}."
    )


def _genes(lead: Lead, table: pd.DataFrame) -> Table:
    rows, stand_ins = where(table, role=[PANEL, REFERENCE]), where(table, role=STAND_IN)
    texts = [
        f"{gene} ({numbers.number(r)})"
        for gene, r in zip(display.genes(stand_ins), stand_ins["pearson"], strict=True)
    ]
    listed = pd.Series(texts, stand_ins["stands_in_for"], dtype=str).groupby(level=0).agg(", ".join)
    columns = {
        "Gene": display.genes(rows),
        "Role": rows["role"],
        "Weight per log2 unit": numbers.numbers(rows["weight"], signed=not lead.outcome.spec.score_names),
        "Expression percentile": numbers.counts(rows["expression_percentile"]),
        "Stand-ins (Pearson r)": rows["feature"].map(listed),
    }
    caption = "The percentile ranks a gene's mean among all features, at its lowest in any discovery cohort."
    if lead.outcome.spec.score_names:
        caption += " A weight is the largest change in the log-odds of one class against another."
    if len(stand_ins):
        caption += (
            f" A stand-in is correlated with the gene by {lead.data.method['stand_in_correlation']} or "
            "more. To use one, name it in `panel` and run the study again, since it needs a weight of its "
            "own."
        )
    return Table(caption, columns, ["assay"])


def _scores(lead: Lead) -> Table:
    rows = lead.data.table("performance", model=lead.model, metric=lead.metric, cohort=lead.scored_cohorts)
    assay = in_order(where(rows, estimate=AS_ASSAY), "cohort", lead.scored_cohorts)
    whole = assay[["cohort"]].merge(where(rows, estimate=[lead.estimate, EXTERNAL]))
    columns = {
        "Cohort": map(lead.cohort_label, assay["cohort"]),
        f"{lead.metric_name} as reported": numbers.estimates(whole),
        f"{lead.metric_name} as an assay": numbers.estimates(assay),
    }
    caption = (
        "Held-out people, with 95% intervals. As an assay, each gene is taken relative to the mean of the "
        "reference genes. In discovery, each training fold chose its own."
    )
    return Table(caption, columns, ["performance"])
