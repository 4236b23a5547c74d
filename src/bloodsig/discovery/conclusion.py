"""From a study's finished work units to its scores, its verdict and its signatures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort_set import CohortSet, keep_samples
from bloodsig.discovery import assay
from bloodsig.discovery.cell_mix import cell_mix_tables
from bloodsig.discovery.comparable import comparable
from bloodsig.discovery.explanation import explanation_tables, gene_effects
from bloodsig.discovery.final import lock, performance_rows
from bloodsig.discovery.fold_results import FoldResults
from bloodsig.discovery.performance import add_scores, summarise
from bloodsig.discovery.plan import Plan
from bloodsig.discovery.power import power_table
from bloodsig.discovery.selections import describe_selections
from bloodsig.discovery.technical import TechnicalCheck
from bloodsig.discovery.units import UnitOutput
from bloodsig.discovery.verdict import add_verdict
from bloodsig.errors import examples
from bloodsig.external.clinical_utility import HeldOut, decision_curves, describe_use, warn_of_rough_threshold
from bloodsig.external.decisions import roc_table
from bloodsig.external.published import LeadPredictions, given_coefficients, score_published
from bloodsig.models.comparators import ColumnsAlone
from bloodsig.models.panels import Panel
from bloodsig.results.checks import Check
from bloodsig.results.result_tables import LEAD, ResultTables
from bloodsig.signature.fixed_scores import FixedScore
from bloodsig.signature.ratio import lost_ratio
from bloodsig.signature.signature import Signature
from bloodsig.stats.calibration import calibration_tables
from bloodsig.stats.class_scores import class_performance
from bloodsig.stats.thresholds import cross_fitted_thresholds, training_share
from bloodsig.stats.validation_size import validation_size
from bloodsig.study import Study
from bloodsig.table_codes import ADJUST_FOR, CORRECTED, COVARIATES, IN_SAMPLE, MEAN


def conclude(
    study: Study,
    plan: Plan,
    discovery: CohortSet,
    outputs: Sequence[UnitOutput],
    published: Sequence[FixedScore],
) -> ResultTables:
    fold_results, results = FoldResults(plan, outputs), ResultTables("plan", plan.data.cohort.name)
    results.say("info", *filter(None, [plan.choices.genes]))
    results.about("candidates").say("info", *filter(None, [plan.choices.left_out]))
    results.say("warning", *plan.choices.warnings)
    results.add({"folds": _folds(plan)})
    technical = {model.name: TechnicalCheck(fold_results, model.name) for model in fold_results.panels}
    summarise(fold_results, technical, results)
    for model in fold_results.panels:
        by_class = class_performance(fold_results.scorer, fold_results.observed(model.name))
        results.add_rows({"class_performance": by_class}, model=model.name, estimate=model.estimate)
    verdicts = {
        model.name: add_verdict(fold_results, results, model, technical[model.name])
        for model in fold_results.panels
    }
    real = [name for name, answers in verdicts.items() if answers[Check.CHANCE].answer == "yes"]
    describe_selections(fold_results, real, results)
    cell_mix_tables(fold_results, results)
    power_table(fold_results, results.about("power"))
    for model in fold_results.panels:
        _fit(study, fold_results, discovery, model, verdicts[model.name][Check.OVERALL].detail, results)
    # For validation cohorts that have these columns.
    for name in filter(fold_results.has, (COVARIATES, ADJUST_FOR)):
        geneless = lock(study, fold_results, discovery, name, ColumnsAlone(name).fit(fold_results.whole))
        results.add({"_geneless": pd.DataFrame({"signature": [geneless.model_dump_json()]})})
    _clinical_utility(study, fold_results, results)
    _assays(fold_results, results.about("assay"))
    if verdicts[fold_results.lead.name][Check.CHANCE].answer != "no":
        _validation_size(study, fold_results, results)
    _against_published(
        study, fold_results, discovery, [*given_coefficients(study, discovery), *published], results
    )
    return results


def _folds(plan: Plan) -> pd.DataFrame:
    names = plan.data.cohort.sample_names
    table = pd.concat(
        names.assign(repeat=r, fold=folds + 1) for r, folds in enumerate(plan.splits.observed, 1)
    )
    return table[["cohort", "repeat", "sample", "fold"]]


def _fit(
    study: Study,
    fold_results: FoldResults,
    discovery: CohortSet,
    model: Panel,
    verdict: str,
    results: ResultTables,
) -> None:
    fitted, data = fold_results.final(model), fold_results.data
    scores = results[data.design.score_table]
    scores = scores if "n" in scores else scores.assign(n=len(data.labels.y))
    said = {
        "performance": performance_rows(scores[scores["model"] == model.name]),
        "verdict": verdict,
    }
    signature = lock(study, fold_results, discovery, model.name, fitted).model_copy(update=said)
    results.signatures[f"signatures/{model.name}.json"] = signature
    if model is fold_results.lead:
        results.signatures[LEAD] = signature
    in_sample = fitted.predict(fold_results.whole.train)[None]
    plain = fold_results.scorer.cross_validated(None, None)
    add_scores(fold_results, results, plain, model.name, IN_SAMPLE, in_sample)
    for name, scorer in plain.cohorts.items():
        results.add_rows(
            {"roc": roc_table(scorer, in_sample)}, cohort=name, model=model.name, estimate=IN_SAMPLE
        )
    penalty = fitted.linear.penalty.model_dump() if fitted.linear.penalty else {}
    penalties = pd.DataFrame([penalty], columns=["alpha", "l1_ratio"], dtype=float).assign(model=model.name)
    results.add(explanation_tables(fold_results, model, fitted.linear) | {"penalties": penalties})
    if signature.cohorts:
        results.add_rows({"gene_effects": gene_effects(fold_results, model)}, model=model.name)
    _warn_of_absent_genes(signature, results)
    for cohort in list(signature.cohorts) or [""]:
        if lost := lost_ratio(signature.for_cohort(cohort or None)):
            where = f"In {cohort}: " * bool(cohort)
            results.about("performance").say("warning", where + lost, model=model.name)


def _warn_of_absent_genes(signature: Signature, results: ResultTables) -> None:
    for name in signature.cohorts:
        if absent := signature.for_cohort(name).left_out:
            results.about("performance").say(
                "warning",
                f"Cohort {name!r} has no usable values for {len(absent)} of the panel's "
                f"{len(signature.features)} features ({examples(absent, 30)}). Its scores, and "
                "predictions for its platform, are made without them.",
                model=signature.model,
            )


def _clinical_utility(study: Study, fold_results: FoldResults, results: ResultTables) -> None:
    decision, labels, null = study.decision, fold_results.labels, fold_results.observed(MEAN)[..., 0]
    knows_mean = fold_results.splits.knows_case_mix
    share, models = training_share(labels)[None] if knows_mean else null, {}
    for model in fold_results.panels:
        predicted, thresholds = (
            fold_results.observed(model.name),
            share if labels.outcome.makes_calls else None,
        )
        if decision and decision.has_target:
            folds, adjusted = fold_results.splits.observed, fold_results.whole.train.columns.get(ADJUST_FOR)
            thresholds = cross_fitted_thresholds(decision, labels, predicted[..., 0], folds, adjusted)
        models[model.name] = HeldOut(model.name, model.estimate, predicted, share, thresholds)
    warn_of_rough_threshold(decision, labels, results.about("decision"))
    others = {
        name: HeldOut(name, fold_results.estimate, fold_results.observed(name), null)
        for name in filter(fold_results.has, (COVARIATES, ADJUST_FOR))
        if comparable(fold_results.data, name).all()
    }
    for cohort, scorer in fold_results.scorer.cohorts.items():
        in_cohort = results.about("decision", cohort)
        for held_out in models.values():
            describe_use(scorer, fold_results.data.cohort.design, held_out, decision, in_cohort)
            expected = labels.outcome.expected(held_out.predicted[:, scorer.rows])
            tables = calibration_tables(labels.take(scorer.rows), expected, knows_mean=knows_mean)
            in_cohort.add_rows(tables, model=held_out.model, estimate=held_out.estimate)
        decision_curves(scorer, models | others, decision, in_cohort)


def _assays(fold_results: FoldResults, results: ResultTables) -> None:
    references, stand_ins = assay.ReferenceGenes(fold_results.data, fold_results.whole), results["stand_ins"]
    for model in fold_results.panels:
        fitted = fold_results.final(model)
        table = assay.assay_table(references, fitted, stand_ins[stand_ins["model"] == model.name])
        results.add_rows({"assay": table}, model=model.name)
        if len(table) and not (fitted.inputs.panel.is_ratio or fold_results.data.cohort.info.reference_genes):
            results.say("warning", *assay.doubts(table), model=model.name)


def _validation_size(study: Study, fold_results: FoldResults, results: ResultTables) -> None:
    """For the lead, from its held-out score, corrected for its being chosen among the selectors."""
    lead, metric = fold_results.lead, fold_results.scorer.primary
    scores = results[fold_results.data.design.score_table]
    scores = scores[(scores["model"] == lead.name) & (scores["metric"] == metric.name)]
    score = scores.loc[scores["estimate"].isin([lead.estimate, CORRECTED]), "value"].min()
    if not (score > metric.chance and len(fold_results.panel(lead).columns)):
        return
    calls = {}
    if "thresholds" in results:
        rows = results["thresholds"]
        means = rows[rows["model"] == lead.name].groupby("measure")["value"].mean()  # over the cohorts
        calls = means.filter(["sensitivity", "specificity"]).to_dict()
    prevalence = study.decision.prevalence if study.decision else None
    results.add({"validation_size": validation_size(fold_results.labels, metric, score, calls, prevalence)})


def _against_published(
    study: Study,
    fold_results: FoldResults,
    discovery: CohortSet,
    published: Sequence[FixedScore],
    results: ResultTables,
) -> None:
    ids = fold_results.data.cohort.sample_names["sample"]
    for name, scorer in fold_results.scorer.cohorts.items() if published else ():
        cohort = discovery[name]
        cohort = keep_samples(cohort, cohort.design.index.to_series().isin(ids[scorer.rows]))
        samples = pd.Index(np.where(scorer.rows, ids, None))
        lead = LeadPredictions(
            fold_results.lead.name, scorer, fold_results.observed(fold_results.lead.name), samples
        )
        score_published(study, published, cohort, lead, results.about("published", name))
