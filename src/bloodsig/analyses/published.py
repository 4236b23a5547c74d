"""A given panel's own coefficients, with no refit, on one standardised cohort."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from bloodsig.analyses.fixed_scores import ScoredSamples
from bloodsig.analyses.people import has_enough, is_fallback
from bloodsig.analyses.replication import orientation
from bloodsig.analyses.transfer import given_panel, standardised
from bloodsig.analyses.validation import EXTERNAL
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.evaluation.model_list import GIVEN
from bloodsig.evaluation.result_tables import ResultTables
from bloodsig.ingest.agora import read_gene_list
from bloodsig.outcomes import outcome_of
from bloodsig.study import Discovery, Study

MODEL = "published"


def read_published(study: Study, located: Mapping[str, Path]) -> list:
    return []


def read_candidates(settings: Discovery, located: Mapping[str, Path]) -> list[str] | None:
    named = settings.candidates
    return list(read_gene_list(located[named]).symbols) if isinstance(named, str) else named


def score_published(
    coefficients: dict[str, float], cohort: Cohort, discovery: CohortSet, seed: int, results: ResultTables
) -> None:
    if not has_enough(cohort, results):
        return
    (training,) = discovery
    panel = given_panel(coefficients, training)
    carried = standardised(panel, cohort, training, "the panel comes without its training means and SDs")
    results.add_rows(carried.tables(), model=MODEL)
    carried.say_how(results, "The published coefficients")
    if carried.refusal:
        return
    scored = ScoredSamples(
        cohort.name, cohort.design[~is_fallback(cohort)], outcome_of(cohort.info.outcome), seed
    )
    observed = scored.design["outcome"]
    score = orientation(training.info.outcome, cohort.info.outcome) * carried.composite[observed.index]
    tables = {
        "performance": scored.scores(
            score, [metric for metric in scored.scorer.metrics if metric.scale_free]
        ),
        "published_scores": pd.DataFrame({"sample": observed.index, "observed": observed, "score": score}),
    }
    results.add_rows(tables, model=MODEL, estimate=GIVEN if cohort.name in discovery else EXTERNAL)
    results.say("info", "If the panel was chosen on any of these people, its score here is optimistic.")
