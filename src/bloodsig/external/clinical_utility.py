"""The tables that every model gets in one cohort, whether it was fitted here or published."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodsig.external import decisions
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics.multiclass import likeliest
from bloodsig.results.result_tables import ResultTables
from bloodsig.stats.class_scores import class_performance, confusion
from bloodsig.stats.scored_samples import ScoredSamples
from bloodsig.stats.scorer import ROUNDING, Scorer
from bloodsig.stats.thresholds import allowed_misses, choose_threshold
from bloodsig.study.compare import Decision


class HeldOut(NamedTuple):
    """One model's predictions for people who had no part in fitting it."""

    model: str
    estimate: str
    predicted: np.ndarray  # repeats by samples by `predicted_columns`
    share: np.ndarray | float | None  # the share of cases that they assume; None for a score with no level
    thresholds: np.ndarray | float | None = None  # at which they are called: one, or repeats by samples


def score_in_cohort(
    scored: ScoredSamples, held_out: HeldOut, decision: Decision | None, results: ResultTables
) -> None:
    """Of a model that was fitted elsewhere: its score for pooling, its classes' scores and its calls."""
    scorer = scored.scorer
    row = {"metric": scorer.labels.outcome.pooled, "n": scorer.samples}
    tables = {
        "_scores": pd.DataFrame([row | scorer.cohort_score(held_out.predicted)._asdict()]),
        "class_performance": class_performance(scorer, held_out.predicted),
    }
    results.add_rows(tables, model=held_out.model, estimate=held_out.estimate)
    describe_use(scorer, scored.design, held_out, decision, results)


def warn_of_rough_threshold(decision: Decision | None, labels: Labels, results: ResultTables) -> None:
    if (
        decision
        and decision.has_target
        and labels.outcome.makes_calls
        and not allowed_misses(decision, labels)
    ):
        target, people = ("sensitivity", "cases") if decision.sensitivity else ("specificity", "controls")
        results.say(
            "warning",
            f"There are too few {people} to set a threshold for that {target}. The most extreme of them sets "
            "it, so expect less.",
        )


def describe_use(
    scorer: Scorer, design: pd.DataFrame, held_out: HeldOut, decision: Decision | None, results: ResultTables
) -> None:
    labels, rows = scorer.labels, scorer.rows
    predicted, thresholds, set_here = held_out.predicted, held_out.thresholds, None
    tables = {
        "roc": decisions.roc_table(scorer, predicted),
        "control_groups": decisions.control_groups(scorer, predicted, design),
    }
    if held_out.share is not None:
        tables |= labels.outcome.tables(labels.y[rows], predicted[:, rows], labels.subjects[rows])
    elif decision and decision.has_target and labels.outcome.makes_calls:
        # No threshold on such a score carries from one cohort to another.
        thresholds, set_here = choose_threshold(decision, labels, predicted[..., 0]), decision
    if thresholds is not None:
        prevalence = decision.prevalence if decision else None
        tables["thresholds"] = decisions.threshold_table(
            scorer, predicted[..., 0], thresholds, prevalence, set_here
        )
        tables["confusion"] = confusion(scorer, predicted[..., 0] >= thresholds - ROUNDING)
    elif labels.outcome.score_names:
        tables["confusion"] = confusion(scorer, likeliest(predicted, labels.outcome.score_names))
    results.add_rows(tables, model=held_out.model, estimate=held_out.estimate)


def decision_curves(
    scorer: Scorer, models: Mapping[str, HeldOut], decision: Decision | None, results: ResultTables
) -> None:
    """A case-control study needs `decision` for them. A cohort followed in time has its own risk."""
    outcome = scorer.labels.outcome
    if not outcome.predicts_probability or (outcome.makes_calls and not decision):
        return
    if not outcome.calibration_target(scorer.labels.y[scorer.rows])[1].any():
        results.say("not_run", "No one is followed past the horizon, so nothing is scored at the horizon.")
        return
    prevalence = decision.prevalence if decision else None
    if outcome.makes_calls and not prevalence:
        results.say(
            "warning", "`decision` gives no `prevalence`, so net benefit is at this cohort's share of cases."
        )
    for name, held_out in models.items():
        assert held_out.share is not None
        curve = decisions.net_benefit(scorer, held_out.predicted[..., 0], held_out.share, prevalence)
        results.add_rows({"decision_curve": curve}, model=name)
    results.add_rows({"decision_curve": decisions.default_policies(scorer, prevalence)})
