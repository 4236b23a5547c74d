"""One simulated cohort each, analysed by the product's own code. A trial depends on its seed alone."""

from typing import Any

import numpy as np
import pandas as pd

from bloodsig import StabilitySelector
from bloodsig.analyses.biomarkers import out_of_fold_composite, variance_factor
from bloodsig.analyses.cell_models import composition_tables
from bloodsig.models.cell_scores import find_markers
from bloodsig.analyses.statistics import correlate
from bloodsig.cohorts.cohort import Cohort
from bloodsig.evaluation import permutation
from bloodsig.evaluation.evidence import Evidence
from bloodsig.evaluation.final import residual_quantiles
from bloodsig.evaluation.nested import fit_final, run_units
from bloodsig.evaluation.problem import Problem
from bloodsig.evaluation.scoring import CORRECTED
from bloodsig.evaluation.summary import summary_tables
from bloodsig.evaluation.units import ALL_ROWS, KEYS, list_units
from bloodsig.evaluation.verdict import verdict
from bloodsig.outcomes.metrics import ALPHA, score
from bloodsig.randomness import stream
from bloodsig.study import Discovery
from calibration import worlds

FRESH = 2000


def analyse(cohort: Cohort, seed: int, **settings: Any) -> Evidence:
    """Run a study's units, but not the permuted selections on all rows, which no trial needs."""
    problem = Problem.of(cohort, Discovery(**{"learning_curve": False, "permutations": 0} | settings), seed)
    folds = np.array([problem.draw_folds(0, repeat + 1) for repeat in range(problem.settings.rounds)])
    units = list_units(problem).query(f"draw == 0 or fold != {ALL_ROWS}")[KEYS]
    return Evidence(problem, folds, **run_units(problem, folds, list(units.itertuples(False, None))).tables())


def chance(seed: int, kind: str, **settings: Any) -> dict[str, float]:
    """Does the permutation test reject on noise?"""
    cohort = worlds.noise(stream(seed, "chance", kind), 40, 300, kind)
    tests = permutation.tests(
        permutation.statistics(analyse(cohort, seed, folds=3, repeats=1, permutations=19, **settings))
    )
    return {"rejected": tests["p_adjusted"].min() <= ALPHA}


def optimism(seed: int, n: int, p: int) -> dict[str, float]:
    """Both estimates of the Markov-blanket consensus, on noise."""
    evidence = analyse(
        worlds.noise(stream(seed, "optimism"), n, p), seed, repeats=1, selectors="markov_blanket"
    )
    return {
        name: score("r2", evidence.problem.labels.y, evidence.observed("markov_blanket", on_all=on_all)[0])
        for name, on_all in (("nested", False), ("selected_on_all", True))
    }


def recovery(seed: int, blocks: bool) -> dict[str, float]:
    """What stability selection finds of six planted genes."""
    cohort = worlds.planted(stream(seed, "recovery"), 200, 5000, 0.7, blocks)
    selector = StabilitySelector(random_state=seed).fit(
        cohort.expression.to_numpy(), cohort.design["outcome"]
    )
    picked = selector.get_support(indices=True)
    false = picked >= worlds.PLANTED
    unrelated = picked % (5000 // worlds.BLOCK) >= worlds.PLANTED if blocks else false
    return {
        "found": (~false).sum(),
        "false_picks": false.sum(),
        "estimated_share": np.nan_to_num(selector.false_discovery_),
        "false_share": false.sum() / max(1, len(picked)),
        "unrelated_share": unrelated.sum() / max(1, len(picked)),
    }


def noise_panel(seed: int) -> dict[str, float]:
    """What stability selection makes of a cohort in which every pick is false."""
    cohort = worlds.noise(stream(seed, "noise panel"), 200, 5000)
    selector = StabilitySelector(random_state=seed).fit(
        cohort.expression.to_numpy(), cohort.design["outcome"]
    )
    return {"false_picks": selector.support_.sum(), "estimated_share": selector.false_discovery_}


def honesty(seed: int, n: int, p: int, r2: float, blocks: bool = False, **settings: Any) -> dict[str, float]:
    """The lead's estimates and intervals, against its locked model on fresh people."""
    rng = stream(seed, "honesty")
    cohort, fresh = worlds.planted(rng, n, p, r2, blocks), worlds.planted(rng, FRESH, p, r2, blocks)
    evidence = analyse(cohort, seed, **settings)
    tables, problem = summary_tables(evidence, cohort), evidence.problem
    lead = tables["selectors"].query("lead")["model"].item()
    scores = tables["performance"].query(f"model == '{lead}' and metric == 'r2'").set_index("estimate")
    columns, y = evidence.panel(lead), fresh.design["outcome"].to_numpy()
    predicted = fit_final(problem, problem.x[:, columns], lead).predict(
        fresh.expression.to_numpy()[:, columns]
    )
    truth, nested = score("r2", y, predicted), scores.loc["nested"]
    low, high = residual_quantiles(problem.labels.y - evidence.observed(lead))
    return {
        "fresh": truth,
        "nested": nested["value"],
        "corrected": scores["value"].get(CORRECTED, nested["value"]),
        "selected_on_all": scores.loc["selected_on_all", "value"],
        "gap": nested["value"] - truth,
        "interval_covers": nested["low"] <= truth <= nested["high"],
        "interval_too_high": truth < nested["low"],
        "prediction_coverage": np.mean((low <= y - predicted) & (y - predicted <= high)),
    }


def composition(seed: int, driver: str, **settings: Any) -> dict[str, float]:
    """What the verdict says of cell mix."""
    cohort = worlds.blood(stream(seed, "composition"), 150, 500, driver)
    evidence = analyse(cohort, seed, **settings)
    tables = summary_tables(evidence, cohort)
    markers = find_markers(cohort.features, np.ones(len(cohort.features), bool))
    for name, table in composition_tables(
        evidence, cohort, markers, np.ones(len(cohort.design), bool)
    ).items():
        tables[name] = pd.concat([tables.get(name), table])
    lead = tables["selectors"].query("lead")["model"].item()
    answer = verdict(tables, evidence.problem.settings, False, lead)["answer"].iloc[-1]
    return {"compositional": answer == "no", "independent": answer == "yes"}


def concordance(seed: int, kind: str, **settings: Any) -> dict[str, float]:
    """How often the composite of noise genes is significant against a marker that follows the outcome."""
    rng = stream(seed, "concordance", kind)
    cohort = worlds.noise(rng, 60, 200, kind)
    evidence, y = analyse(cohort, seed, **settings), cohort.design["outcome"]
    tables = summary_tables(evidence, cohort)
    lead = tables["selectors"].query("lead")["model"].item()
    nested = tables["predictions"].query("estimate == 'nested'")
    plain = nested[nested["model"] == lead].groupby("sample")["predicted"].mean()
    composite, found = out_of_fold_composite(nested, lead, cohort.binary), {}
    for r in (0.3, 0.9):
        markers = [r * y / y.std() + np.sqrt(1 - r**2) * rng.normal(size=len(y)) for _ in range(10)]
        tests = {
            "plain": [correlate(plain, m, ranks=True) for m in markers],
            "reported": [
                correlate(composite, m, ranks=True, inflation=variance_factor(m, y)) for m in markers
            ],
        }
        for name, results in tests.items():
            found[f"{name}_{100 * r:.0f}"] = np.mean([result.p_value < ALPHA for result in results])
    return found
