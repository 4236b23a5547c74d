"""The scores of a discovery study, and what they cannot say for themselves."""

import numpy as np
import pandas as pd

from bloodsig.discovery import permutation
from bloodsig.discovery.comparable import comparable, gap_warning
from bloodsig.discovery.data import DiscoveryData
from bloodsig.discovery.fold_results import FoldResults
from bloodsig.discovery.model_list import selected_panels
from bloodsig.discovery.paper import paper_table
from bloodsig.discovery.splits import MIN_PERMUTABLE, NOT_PERMUTABLE, permutable_share
from bloodsig.discovery.technical import TechnicalCheck
from bloodsig.discovery.units import QUARTERS
from bloodsig.results.models import as_assay, combined, sized
from bloodsig.results.result_tables import ResultTables
from bloodsig.stats.scorer import Scorer, labelled, prediction_table
from bloodsig.table_codes import (
    ADJUST_FOR,
    ALL_FEATURES,
    AS_ASSAY,
    BEST_GENE,
    CELLS,
    COVARIATES,
    MEAN,
    NESTED,
    SELECTED_ON_ALL,
    TECHNICAL,
)

_MAX_SUBGROUPS = 12


def summarise(fold_results: FoldResults, technical: dict[str, TechnicalCheck], results: ResultTables) -> None:
    _performance(fold_results, results)
    for name in (COVARIATES, CELLS):
        _against(fold_results, name, results)
    _permutation_test(fold_results, results.about("permutation"))
    _learning_curve(fold_results, results.about("learning_curve"))
    _size_curve(fold_results, results)
    _as_assay(fold_results, results)
    _technical(fold_results, technical, results)
    _within_cohorts(fold_results, results)
    _caveats(fold_results, results.about("performance"))
    if fold_results.data.settings.paper:
        results.add({"paper_protocol": paper_table(fold_results)})


def add_scores(
    fold_results: FoldResults,
    results: ResultTables,
    scorer: Scorer,
    model: str,
    estimate: str,
    predicted: np.ndarray,
) -> None:
    """A model's performance, and the predictions that it follows from."""
    table = prediction_table(fold_results.data.cohort.sample_names, fold_results.labels, predicted)
    results.add(scorer.performance(model, estimate, predicted))
    results.add({"predictions": labelled(table[np.tile(scorer.rows, len(predicted))], model, estimate)})


def _performance(fold_results: FoldResults, results: ResultTables) -> None:
    scorer, names = fold_results.scorer, [model.name for model in fold_results.panels]
    baselines = [name for name in (MEAN, BEST_GENE, ALL_FEATURES, ADJUST_FOR) if fold_results.has(name)]
    estimates = {model.name: model.estimate for model in fold_results.panels}
    estimates |= dict.fromkeys(baselines, fold_results.estimate)
    held_out = {name: fold_results.observed(name) for name in estimates}
    for name, estimate in estimates.items():
        add_scores(fold_results, results, scorer, name, estimate, held_out[name])
    selectors = fold_results.data.settings.selectors
    for name in selectors:
        add_scores(
            fold_results, results, scorer, name, SELECTED_ON_ALL, fold_results.observed(name, "all_rows")
        )
    if selectors:
        selected: dict[str, np.ndarray] = {name: held_out[name] for name in selectors}
        results.add(
            scorer.corrected_for_choice(selected, fold_results.lead.name, fold_results.lead_rule.choose)
        )
    groups = _subgroup_columns(fold_results.data)
    results.add(
        {
            "comparisons": scorer.differences(
                held_out, [(name, base) for name in names for base in baselines]
            ),
            "subgroups": pd.concat(scorer.subgroups(name, held_out[name], groups) for name in names),
        }
    )


def _against(fold_results: FoldResults, other: str, results: ResultTables) -> None:
    """Scores of the covariates or cell mix, alone and with each panel, and their paired differences."""
    if not fold_results.has(other):
        return
    rows = comparable(fold_results.data, other)
    notes = results.about("cells" if other == CELLS else "comparators")
    notes.say("warning" if rows.any() or other != CELLS else "not_run", *gap_warning(rows, other))
    if not rows.any():
        return
    scorer, names = fold_results.scorer.among(rows), [model.name for model in fold_results.panels]
    estimates = {other: fold_results.estimate} | {
        combined(m.name, other): m.estimate for m in fold_results.panels
    }
    held_out = {name: fold_results.observed(name) for name in [*names, *estimates]}
    for name, estimate in estimates.items():
        add_scores(fold_results, results, scorer, name, estimate, held_out[name])
    pairs = [(name, other) for name in names]
    pairs += [(combined(name, other), base) for name in names for base in (other, name)]
    results.add({"comparisons": scorer.differences(held_out, pairs)})


def _permutation_test(fold_results: FoldResults, results: ResultTables) -> None:
    null = permutation.statistics(fold_results)
    tests, permutable = permutation.tests(null), permutable_share(fold_results.data)
    headline = tests["statistic"].isin([model.estimate for model in fold_results.panels])
    if not fold_results.data.settings.permutations:
        results.say("not_run", "The permutation test did not run, because `permutations` is 0.")
    if permutable < MIN_PERMUTABLE:
        tests[["p_value", "p_adjusted"]] = np.nan
        results.say("not_run", *([f"There is no p-value. {NOT_PERMUTABLE}"] if headline.any() else []))
    results.add(
        {
            "permutation": tests[headline].assign(movable=permutable),
            "permutation_other": tests[~headline],
            "permutation_null": null[null["draw"] > 0],
        }
    )


def _learning_curve(fold_results: FoldResults, results: ResultTables) -> None:
    scorer, shares = fold_results.scorer, fold_results.sizes(fold_results.lead.name)
    rows = [
        (
            model.name,
            round(fold_results.splits.training_people * quarters / QUARTERS),
            scorer.primary.name,
            *scorer.estimate(fold_results.observed(model.name, size=quarters)),
        )
        for model in fold_results.panels
        for quarters in (shares if len(shares) > 1 else ())
    ]
    columns = ["model", "training_people", "metric", "value", "low", "high"]
    results.add({"learning_curve": pd.DataFrame(rows, columns=columns)})
    if not rows:
        wanted = fold_results.data.settings.learning_curve
        reason = "there are too few people to train on fewer" if wanted else "it is turned off"
        results.say("not_run", f"The learning curve did not run, because {reason}.")


def _size_curve(fold_results: FoldResults, results: ResultTables) -> None:
    """Up to the first size that no fold's panel exceeds."""
    scorer, rows = fold_results.scorer, []
    for model in selected_panels(fold_results.data):
        largest = max(map(len, fold_results.fold_panels(model)))
        for size in fold_results.sizes(sized(model.name)) if largest else ():
            score = scorer.estimate(fold_results.observed(sized(model.name), size=size))
            rows.append((model.name, size, scorer.primary.name, *score))
            if size >= largest:
                break
    results.add(
        {"size_curve": pd.DataFrame(rows, columns=["model", "features", "metric", "value", "low", "high"])}
    )


def _as_assay(fold_results: FoldResults, results: ResultTables) -> None:
    """Only if every fold had reference genes."""
    for model in fold_results.panels:
        if (
            fold_results.has(name := as_assay(model.name))
            and not np.isnan(predicted := fold_results.observed(name)).any()
        ):
            add_scores(fold_results, results, fold_results.scorer, model.name, AS_ASSAY, predicted)


def _technical(fold_results: FoldResults, checks: dict[str, TechnicalCheck], results: ResultTables) -> None:
    for model in fold_results.panels:
        check = checks[model.name]
        for name, predicted in check.predictions.items() if check.by_cohort else ():
            if (
                name == TECHNICAL and model is fold_results.panels[0]
            ):  # one for all panels, within each cohort
                estimate = NESTED if check.scorer.pools else fold_results.estimate
                add_scores(fold_results, results, check.scorer, name, estimate, predicted)
            elif name not in (TECHNICAL, model.name):
                add_scores(fold_results, results, check.scorer, name, model.estimate, predicted)
        results.add_rows({"technical_check": check.table()})


def _within_cohorts(fold_results: FoldResults, results: ResultTables) -> None:
    scorer = fold_results.scorer.cross_validated(None, fold_results.splits.within_cohorts)
    for model in fold_results.panels:
        if fold_results.has(model.name, "within"):
            add_scores(
                fold_results, results, scorer, model.name, NESTED, fold_results.observed(model.name, "within")
            )


def _caveats(fold_results: FoldResults, results: ResultTables) -> None:
    settings, outcome = fold_results.data.settings, fold_results.labels.outcome
    if fold_results.scorer.leaves_one_out:
        results.say(
            "warning",
            "Leave-one-out pools predictions from models whose training mean moves against the left-out "
            f"outcome. That biases the {outcome.metric(outcome.pooled).label} of a weak model downward, even "
            "far below chance, and flatters any model that is compared with it. "
            "The intervals allow for this.",
        )
    if settings.panel:
        results.say(
            "warning",
            "Only the coefficients of the given panel are cross-validated. If these people had any "
            "part in choosing it, its estimate, intervals and permutation p are all too good.",
        )


def _subgroup_columns(data: DiscoveryData) -> pd.DataFrame:
    """The strata, the batch, and each covariate that is a category."""
    cohort, spec = data.cohort, data.cohort.info.spec
    groups = {
        name: cohort.design[role] for name, role in ((spec.strata, "stratum"), (spec.batch, "batch")) if name
    }
    for name in spec.covariates:
        column = cohort.samples[name]
        numeric = pd.api.types.is_numeric_dtype(column)
        if column.nunique() <= (3 if numeric else _MAX_SUBGROUPS):
            groups.setdefault(name, column.dropna().map("{:g}".format) if numeric else column)
    return pd.DataFrame(groups, index=cohort.design.index).fillna("")
