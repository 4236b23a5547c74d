"""Studies of several simulated cohorts, which differ in level, spread, size, share of cases and effect."""

from functools import cache

import numpy as np

from bloodsig.cohorts.cohort import Cohort
from bloodsig.discovery.model_list import panels
from bloodsig.discovery.plan import Plan
from bloodsig.discovery.units import ALL_ROWS, Unit
from bloodsig.models.fold import Samples
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels
from bloodsig.randomness import stream
from bloodsig.stats.pooling import Pooled, pool
from bloodsig.stats.scorer import Scorer
from calibration.running import held_out, says_yes
from tests.cohorts import make_cohort
from tests.discovery import plan_of

GENES, SIGNAL = 90, 8
_NEW_COHORTS, _NEW_FOR_FIXED = 100, 2000
# A fixed score's rise with the outcome, in SDs: its mean over cohorts, and its SD between them.
FIXED_WORLDS = {"binary": (1.1, 0.5), "continuous": (0.5, 0.25), "binary near 0.97": (3.1, 0.8)}
# The planted genes' average rise, where signatures are found.
LEFT_OUT_WORLDS = {"binary": 0.5, "continuous": 0.25, "binary near 0.97": 1.3}


def _outcome(rng: np.random.Generator, world: str, people: int) -> np.ndarray:
    if world == "continuous":
        return rng.normal(size=people)
    return np.arange(people) < rng.uniform(0.2, 0.7) * people


def draw(rng: np.random.Generator, name: str, effect: float, world: str = "binary") -> Cohort:
    """Eight genes rise by `effect` SD on average; a cohort scales them all, and each has its own."""
    return make_cohort(*_values(rng, effect, world), name)


def _values(rng: np.random.Generator, effect: float, world: str) -> tuple[np.ndarray, np.ndarray]:
    y = _outcome(rng, world, int(rng.integers(25, 70)))
    rise = effect * (rng.lognormal(0, 0.3) + rng.normal(0, 0.4, GENES)) * (np.arange(GENES) < SIGNAL)
    x = (rng.normal(size=(len(y), GENES)) + np.outer(y, rise)) * rng.uniform(0.6, 1.4)
    return x + rng.normal(8, 1.5) + rng.normal(0, 1, GENES), y


def noise(seed: int) -> dict[str, float]:
    rng = stream(seed, "several", "noise")
    return {"yes": says_yes(*(draw(rng, f"c{number}", 0) for number in range(3 + seed % 3)), seed=seed)}


def fixed_scores(seed: int, world: str, cohorts: int) -> dict[str, float]:
    """A score that needs no fitting, as in validation; and its lead over a noisier one."""
    rng, scores, differences = stream(seed, "fixed scores", world, cohorts), [], []
    for labels, score, rival in (_scored_cohort(rng, world) for _ in range(cohorts)):
        scorer = Scorer.drawing(labels, rng)
        scores.append(scorer.cohort_score(score[None]))
        differences.append(scorer.cohort_score(score[None], baseline=rival[None]))
    metric, (new, new_rival) = labels.outcome.metric(labels.outcome.pooled), _new_scores(world)
    lead = pool(differences, metric, difference=True)
    covers = lead.low <= np.mean(new - new_rival) <= lead.high
    return _against(pool(scores, metric), new) | {"difference_covers": covers}


def _scored_cohort(rng: np.random.Generator, world: str) -> tuple[Labels, np.ndarray, np.ndarray]:
    y = _outcome(rng, world, int(rng.integers(30, 150))) * 1.0
    score = rng.normal(size=len(y)) + y * rng.normal(*FIXED_WORLDS[world])
    rival = score + rng.normal(size=len(y)) + y * rng.normal(0, FIXED_WORLDS[world][1])
    return Labels(y, NUMBER if world == "continuous" else TWO_CLASSES, np.arange(len(y))), score, rival


@cache
def _new_scores(world: str) -> np.ndarray:
    """Of the score and of its rival."""
    rng = stream(0, "new scores", world)
    new = [_scored_cohort(rng, world) for _ in range(_NEW_FOR_FIXED)]
    metric = new[0][0].outcome.metric(new[0][0].outcome.pooled)
    return np.transpose([[metric.score(labels.y, run) for run in runs] for labels, *runs in new])


@cache
def _new_values(world: str) -> list[tuple[np.ndarray, np.ndarray]]:
    rng = stream(0, "new values", world)
    return [_values(rng, LEFT_OUT_WORLDS[world], world) for _ in range(_NEW_COHORTS)]


def left_out(seed: int, cohorts: int) -> dict[str, float]:
    """The left-out cohorts' pooled score, against the final signature's scores in new cohorts."""
    world = list(LEFT_OUT_WORLDS)[seed % len(LEFT_OUT_WORLDS)]
    rng, effect = stream(seed, "left out", world, cohorts), LEFT_OUT_WORLDS[world]
    plan = _plan(rng, effect, world, cohorts, seed)
    (model,), scorer = panels(plan.data), plan.splits.scorer
    fitted = model.fit(plan.data.all_rows(*Unit("all_rows", 0, 1, ALL_ROWS).identity))
    genes = [int(gene.removeprefix("G")) for gene in plan.data.cohort.features.index]
    new = _new_values(world)
    scores = [
        scorer.primary.score(y, fitted.score(Samples(x[:, genes], np.zeros(len(x), int), {}))) for x, y in new
    ]
    figures = _against(scorer.pooled(held_out(plan, [model])[model.name][None]), np.array(scores))
    return figures | {f"{name}, {world}": figures[name] for name in ("pooled_covers", "width", "truth")}


def here_on_noise(seed: int) -> dict[str, float]:
    """Whether the interval in these cohorts, which share their training, lies above chance."""
    world, cohorts = ("binary", "continuous")[seed % 2], (2, 3, 5, 8)[seed // 2 % 4]
    plan = _plan(stream(seed, "here on noise"), 0, world, cohorts, seed)
    (run,) = held_out(plan, panels(plan.data)).values()
    return {"above_chance": plan.splits.scorer.skill(run[None]).low > 0}


def _plan(rng: np.random.Generator, effect: float, world: str, cohorts: int, seed: int) -> Plan:
    drawn = (draw(rng, f"c{number}", effect, world) for number in range(cohorts))
    return plan_of(*drawn, seed=seed, max_features=10, selectors="ranked")


def _against(pooled: Pooled, new: np.ndarray) -> dict[str, float]:
    return {
        "pooled_covers": pooled.low <= new.mean() <= pooled.high,
        "next_covers": np.mean((pooled.next_low <= new) & (new <= pooled.next_high)),
        "width": pooled.high - pooled.low,
        "truth": new.mean(),
        "gap": pooled.value - new.mean(),
    }
