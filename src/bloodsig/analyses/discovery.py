"""From a study's finished work units to its scores, its verdict and its signatures."""

from collections.abc import Sequence

import pandas as pd

from bloodsig.analyses.cell_mix import cell_mix_tables
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.evaluation.evidence import Evidence
from bloodsig.evaluation.explanation import explanation_tables
from bloodsig.evaluation.final import lock
from bloodsig.evaluation.nested import UnitOutput
from bloodsig.evaluation.plan import Plan
from bloodsig.evaluation.result_tables import LEAD, ResultTables
from bloodsig.evaluation.selections import describe_selections
from bloodsig.evaluation.summary import add_scores, summarise
from bloodsig.evaluation.verdict import verdict
from bloodsig.models.panels import Panel
from bloodsig.study import Study


def conclude(
    study: Study, plan: Plan, discovery: CohortSet, outputs: Sequence[UnitOutput], published: list
) -> ResultTables:
    evidence, results = Evidence(plan, outputs), ResultTables("plan", plan.problem.cohort.name)
    results.say("warning", *plan.choices.warnings)
    results.add({"folds": _folds(plan)})
    summarise(evidence, results)
    describe_selections(evidence, results)
    cell_mix_tables(evidence, results)
    for model in evidence.panels:
        _fit(study, evidence, model, results)
    return results


def _folds(plan: Plan) -> pd.DataFrame:
    names = plan.problem.sample_names
    table = pd.concat(
        names.assign(repeat=r, fold=folds + 1) for r, folds in enumerate(plan.splits.observed, 1)
    )
    return table[["cohort", "repeat", "sample", "fold"]]


def _fit(study: Study, evidence: Evidence, model: Panel, results: ResultTables) -> None:
    fitted = evidence.final(model)
    answers = verdict(results.tables, evidence.problem.settings, evidence.scorer.primary, model.name)
    signature = lock(study, evidence, model, fitted.linear, results["performance"], answers["detail"].iloc[0])
    results.signatures[f"signatures/{model.name}.json"] = signature
    if model is evidence.lead:
        results.signatures[LEAD] = signature
    in_sample = fitted.predict(evidence.whole.train)[None]
    add_scores(
        evidence, results, evidence.scorer.cross_validated(None, None), model.name, "in_sample", in_sample
    )
    penalty = fitted.linear.penalty.model_dump() if fitted.linear.penalty else {}
    penalties = pd.DataFrame([penalty], columns=["alpha", "l1_ratio"], dtype=float).assign(model=model.name)
    results.add(
        explanation_tables(evidence, model, fitted.linear) | {"verdict": answers, "penalties": penalties}
    )
