"""Score a given panel's own coefficients, with no refit, on one standardised cohort."""

from pathlib import Path

import pandas as pd

from bloodsig.analyses.external import EXTERNAL
from bloodsig.analyses.people import is_fallback
from bloodsig.analyses.replication import orientation
from bloodsig.analyses.scores import Scorer
from bloodsig.analyses.transfer import given_panel, standardised
from bloodsig.cohorts.cohort import Cohort
from bloodsig.pipeline.steps.other_cohort import Findings, without_shared
from bloodsig.study import Study

MODEL = "published"


def published(study: Study, cohort: Path, discovery: Path, out: Path) -> None:
    scored, training = Cohort.load(cohort), Cohort.load(discovery)
    findings = Findings("published", scored.name)
    if scored.name != training.name:
        scored = without_shared(scored, training, findings)
    settings = study.discovery
    if not settings or not isinstance(settings.panel, dict):
        findings.say("not_run", "The study gives no panel with coefficients.")
    elif findings.has_enough(scored.design.loc[~is_fallback(scored), "subject"]):
        estimate = settings.estimate if scored.name == training.name else EXTERNAL
        _score(settings.panel, estimate, scored, training, study.seed, findings)
    findings.write(out)


def _score(
    coefficients: dict[str, float],
    estimate: str,
    cohort: Cohort,
    training: Cohort,
    seed: int,
    findings: Findings,
) -> None:
    panel = given_panel(coefficients, training)
    carried = standardised(panel, cohort, training, "the panel comes without its training means and SDs")
    findings.add(carried.tables(), model=MODEL)
    findings.say_how(carried, "The published coefficients")
    if carried.refusal:
        return
    observed = cohort.design.loc[~is_fallback(cohort), "outcome"]
    score = orientation(training.info.outcome, cohort.info.outcome) * carried.composite[observed.index]
    metrics = ("auroc", "auprc") if cohort.binary else ("pearson", "spearman")
    tables = {
        "performance": Scorer(cohort, observed, seed).scores(score, metrics),
        "published_scores": pd.DataFrame({"sample": observed.index, "observed": observed, "score": score}),
    }
    findings.add(tables, model=MODEL, estimate=estimate)
    findings.say("info", "If the panel was chosen on any of these people, its score here is optimistic.")
