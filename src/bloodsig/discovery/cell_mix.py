"""Each cohort's mix of cell types, and how the outcome and the panel's genes follow it."""

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.discovery.comparable import comparable
from bloodsig.discovery.fold_results import FoldResults
from bloodsig.errors import examples
from bloodsig.models.cell_scores import find_markers, marker_examples
from bloodsig.models.model import Inputs, adjusted_for
from bloodsig.outcomes.base import told_apart
from bloodsig.randomness import stream
from bloodsig.results.models import combined
from bloodsig.results.result_tables import ResultTables
from bloodsig.stats.association import associate, rank_correlation
from bloodsig.table_codes import CELLS, SELECTED_ON_ALL


def describe_cells(cohort: Cohort, results: ResultTables) -> None:
    if cohort.info.spec.cell_counts:
        scores = cohort.samples[cohort.info.spec.cell_counts]
        results.say("info", "Cell mix is the study's measured cell counts.")
    else:
        markers = find_markers(cohort.features, cohort.expression.notna().any().to_numpy())
        scores, coverage = markers.describe(cohort.expression), markers.coverage
        results.add({"cell_markers": coverage})
        withheld = coverage.loc[~coverage["scored"], "population"]
        if scores.columns.empty:
            results.say(
                "not_run",
                "Cell composition did not run: too few MCP-counter markers match the cohort's features. It "
                f"has features such as {examples(cohort.features.index[:3])}, and the markers are genes such "
                f"as {examples(marker_examples())}. Give an `annotation` that maps probes to genes, an "
                "`hgnc` table for Ensembl ids, or measured `cell_counts`.",
            )
        elif len(withheld):
            results.say(
                "warning",
                f"No score for {examples(withheld, 10)}: under a third of the markers are measured.",
            )
    rows = [(sample, name, score) for name in scores for sample, score in scores[name].items()]
    results.add({"cell_scores": pd.DataFrame(rows, columns=["sample", "population", "score"])})


def cell_mix_tables(fold_results: FoldResults, results: ResultTables) -> None:
    """These only describe. The verdict rests on the cross-validated models."""
    data, whole = fold_results.data, fold_results.whole
    if not fold_results.has(CELLS) or not (rows := comparable(data, CELLS)).any():
        return
    if data.markers:
        mix = pd.DataFrame(whole.train.columns[CELLS], columns=data.markers.weights.columns)
    else:
        mix = data.cohort.samples[data.cohort.info.spec.cell_counts]
        mix = mix - mix.groupby(data.labels.cohorts).transform("mean")  # centred, as the genes are
    labels, mix = data.labels, mix.reset_index(drop=True)
    people = pd.Series(labels.subjects)
    correlations = [
        (
            "",
            name or "outcome",
            population,
            rank_correlation(score, pd.Series(one.response()), people, one.outcome),
        )
        for name, one in labels.each_score().items()
        for population, score in mix.items()
    ]
    for model in fold_results.panels:
        panel, name = fold_results.panel(model), combined(model.name, CELLS)
        features = data.cohort.features.iloc[panel.columns]
        both = Inputs(panel, free=(*adjusted_for(whole), CELLS))
        alone, joint = (
            fit.linear.coefficients[: len(features)]
            for fit in (fold_results.final(model), both.fit(whole, stream(data.seed, "final", name)))
        )
        if labels.outcome.score_names:  # between the two classes that each gene's `role` names
            pairs = np.array([told_apart(each) for each in alone], int).reshape(-1, 2)
            alone, joint = (np.take_along_axis(each, pairs, axis=1) @ [1, -1] for each in (alone, joint))
        genes = pd.DataFrame(
            {"model": model.name, "feature": features.index, "symbol": features["symbol"].array}
        )
        retention = genes.assign(coefficient=alone, coefficient_with_cells=joint, retained=alone * joint > 0)
        results.add({"cell_retention": retention})
        for feature, values in zip(features.index, whole.train.x[:, panel.columns].T, strict=True):
            correlations += [
                (model.name, feature, population, associate(score, pd.Series(values), people, ranks=True))
                for population, score in mix.items()
            ]
        if data.settings.paper and model.name in data.settings.selectors:
            refits = np.array(
                [both.refit_across(whole, folds, name) for folds in fold_results.splits.observed]
            )
            results.add(fold_results.scorer.among(rows).performance(name, SELECTED_ON_ALL, refits))
    columns = ["model", "variable", "population", "spearman", "p_value"]
    defined = [(*about, r.value, r.p_value) for *about, r in correlations if np.isfinite(r.value)]
    results.add({"cell_correlations": pd.DataFrame(defined, columns=columns)})
