"""Whether the 95% interval holds the locked signature's score on new people."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bloodsig.benchmark.design import make_design
from bloodsig.benchmark.tables import result_tables
from bloodsig.benchmark.work_units import list_units, run_unit
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.discovery.lead import LeadRule, head_starts
from bloodsig.discovery.model_list import panels
from bloodsig.discovery.plan import Choices, Plan
from bloodsig.discovery.units import ALL_ROWS, Unit
from bloodsig.models.comparators import ColumnsAlone, Mean
from bloodsig.models.fold import Samples
from bloodsig.outcomes.labels import Labels
from bloodsig.randomness import stream
from bloodsig.stats.scorer import Scorer
from bloodsig.study import Benchmark
from bloodsig.table_codes import COVARIATES, MEAN
from calibration.running import held_out
from calibration.worlds import World
from tests.cohorts import make_cohort
from tests.discovery import study_of

FRESH = 3000
# The interval's method was settled on the first four.
WORLDS = {
    "noise, binary": World(60, 150, 0, "binary"),
    "weak genes": World(100, 150, 0.4),
    "strong genes": World(200, 150, 0.7),
    "module, binary": World(50, 150, 0.45, "binary", module=True),
    "module": World(80, 150, 0.35, module=True),
    "weak genes, binary": World(120, 150, 0.5, "binary"),
    "strong genes, binary": World(300, 100, 0.8, "binary"),
    "repeated people": World(60, 100, 0.45, module=True, visits=2),
}
OTHER_KINDS = {
    "module, survival": World(80, 100, 0.35, "survival", module=True),
    "weak genes, survival": World(150, 100, 0.4, "survival"),
    "module, ordered": World(60, 100, 0.4, "ordered", module=True),
    "weak genes, ordered": World(150, 100, 0.4, "ordered"),
    "module, classes": World(75, 60, 0.6, "classes", module=True),
    "module, unequal classes": World(100, 60, 0.6, "unequal classes", module=True),
}


class CrossValidated(NamedTuple):
    labels: Labels
    folds: np.ndarray
    predicted: dict[str, np.ndarray]
    fresh: dict[str, float]  # each locked model's score on new people
    margins: pd.Series


def cross_validate(seed: int, world: str, **settings: Any) -> CrossValidated:
    """The default selectors and the covariate, as a study fits them, without its other comparators."""
    rng, drawn = stream(seed, "coverage", world), (WORLDS | OTHER_KINDS)[world]
    cohort = drawn.draw(rng)
    plan = Plan.of(cohort, Choices(settings=study_of([cohort], discovery=settings).discovery, seed=seed))
    data, folds, fresh = plan.data, plan.splits.observed, drawn.draw(rng, FRESH)
    models, outcome = [*panels(data), Mean(MEAN), ColumnsAlone(COVARIATES)], data.labels.outcome
    selections: list = []
    runs = [held_out(plan, models, 0, repeat + 1, selections) for repeat in range(len(folds))]
    predicted = {model.name: np.array([run[model.name] for run in runs]) for model in models}
    whole = data.all_rows(*Unit("all_rows", 0, 1, ALL_ROWS).identity)
    new = Samples(
        fresh.expression.to_numpy(), np.zeros(len(fresh.design), int), {COVARIATES: fresh.samples.to_numpy()}
    )
    metric, y = outcome.metric(outcome.primary), outcome.values(fresh.design)
    scores = {model.name: metric.score(y, model.fit(whole).predict(new)) for model in models}

    def filled(name: str) -> float:
        return np.mean([len(fold[name].columns) for fold in selections]) / outcome.panel_size

    margins = head_starts(data.settings.selectors, data.labels.people, filled)
    return CrossValidated(data.labels, folds, predicted, scores, margins)


def judge(run: CrossValidated, seed: int, repeats: int) -> dict[str, float]:
    """The lead's interval, and that of its difference from the covariate, from the first `repeats`."""
    predicted = {name: runs[:repeats] for name, runs in run.predicted.items()}
    fixed = Scorer.drawing(run.labels, stream(seed, "bootstrap")).cross_validated(predicted.pop(MEAN), None)
    scorer, baseline = (
        fixed.cross_validated(fixed.training_means, run.folds[:repeats]),
        predicted.pop(COVARIATES),
    )
    scores = pd.Series({name: fixed.estimate(runs).value for name, runs in predicted.items()})
    rule = LeadRule.of(scores, run.margins, scores.to_frame().T, fixed.primary.chance)
    lead = scores.index[rule.choose(scores.to_numpy()[:, None]).item()]
    found, plain = (
        scorer.estimate(predicted[lead]),
        replace(fixed, bootstrap_alone=True).estimate(predicted[lead]),
    )
    difference, truth = scorer.estimate(predicted[lead], baseline=baseline), run.fresh[lead]
    return {
        "covers": found.low <= truth <= found.high,
        "difference_covers": difference.low <= truth - run.fresh[COVARIATES] <= difference.high,
        "plain_covers": plain.low <= truth <= plain.high,
        "width": found.high - found.low,
        "plain_width": plain.high - plain.low,
        "fresh": truth,
        "gap": found.value - truth,
    }


def coverage(seed: int, world: str, **settings: Any) -> dict[str, float]:
    run = cross_validate(seed, world, **settings)
    fewer = {
        f"covers_with_{count}": judge(run, seed, count)["covers"]
        for count in (1, 2)
        if count < len(run.folds)
    }
    return judge(run, seed, len(run.folds)) | fewer


def benchmark(seed: int) -> dict[str, float]:
    """In two cohorts of noise, every arm's true AUROC is 0.5, and every difference is 0."""
    rng = stream(seed, "benchmark noise")
    cohorts = CohortSet([make_cohort(rng.normal(8, 1, (50, 100)), np.arange(50) % 2, name) for name in "ab"])
    settings = Benchmark(
        cohorts=["a", "b"],
        feature_modes=["de_ttest"],
        sizes=[20],
        families=[],
        permutations=0,
        stability_permutations=0,
    )
    design = make_design(settings, seed, cohorts, [])
    units = [unit for unit in list_units(design) if unit.comparison == 0]
    tables = result_tables(design, {"arms": pd.concat(run_unit(design, unit, cohorts) for unit in units)})
    arms, differences = tables["benchmark"].set_index("arm"), tables["benchmark_differences"]
    covers = (arms["low"] <= 0.5) & (arms["high"] >= 0.5)
    return {
        "covers": covers.mean(),
        "target_only_covers": covers["target_only"],
        "difference_covers": ((differences["low"] <= 0) & (differences["high"] >= 0)).mean(),
    }
