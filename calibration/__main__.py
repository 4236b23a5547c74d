"""Run every experiment, or those whose name holds an argument. Exits 1 if a promise is broken."""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import binom

from calibration import trials


class Experiment(NamedTuple):
    trial: Callable[[int], dict[str, float]]
    cohorts: int
    promise: str = ""  # a condition on the means; with none, the figures are only stated


NULLS = 200
BY_CHANCE = binom.ppf(0.975, NULLS, 0.05) / NULLS
COVERS = "0.87 <= prediction_coverage <= 0.94"
CLOSE = f"-0.05 <= gap <= 0.05 and {COVERS}"
EXPERIMENTS = {
    "optimism on noise": Experiment(
        partial(trials.optimism, n=96, p=49_386), 20, "nested <= 0 < selected_on_all"
    ),
    "recovery, independent genes": Experiment(
        partial(trials.recovery, blocks=False),
        200,
        "found >= 5 and false_picks <= 2 and estimated_share >= false_share",
    ),
    "recovery, correlated blocks": Experiment(partial(trials.recovery, blocks=True), 200),
    "recovery, noise": Experiment(trials.noise_panel, 200),
    "honesty, 200 x 5,000, R2 0.7": Experiment(
        partial(trials.honesty, n=200, p=5000, r2=0.7, repeats=2), 100, CLOSE
    ),
    "honesty, the same in correlated blocks": Experiment(
        partial(trials.honesty, n=200, p=5000, r2=0.7, blocks=True, repeats=2), 40, CLOSE
    ),
    "honesty, 100 x 500, R2 0.5": Experiment(
        partial(trials.honesty, n=100, p=500, r2=0.5, repeats=2), 100, COVERS
    ),
    "honesty, the same with 10 folds": Experiment(
        partial(trials.honesty, n=100, p=500, r2=0.5, folds=10, repeats=2), 100, CLOSE
    ),
    "composition, cell mix drives": Experiment(
        partial(trials.composition, driver="cells", repeats=2), 40, "compositional >= 0.9"
    ),
    "composition, transcription drives": Experiment(
        partial(trials.composition, driver="genes", repeats=2), 40, "compositional <= 0.05"
    ),
    **{
        f"chance, {kind}": Experiment(partial(trials.chance, kind=kind), NULLS, f"rejected <= {BY_CHANCE}")
        for kind in ("continuous", "binary", "repeated", "batches")
    },
    **{
        f"concordance, {kind}": Experiment(
            partial(trials.concordance, kind=kind, repeats=2),
            60,
            f"reported_30 <= {BY_CHANCE} and reported_90 <= {BY_CHANCE}",
        )
        for kind in ("continuous", "binary")
    },
}


def main(wanted: list[str]) -> int:
    broken = 0
    for name, (trial, cohorts, promise) in EXPERIMENTS.items():
        if wanted and not any(word in name for word in wanted):
            continue
        results = pd.DataFrame(Parallel(-1)(delayed(trial)(seed) for seed in range(cohorts)), dtype=float)
        print(f"{name} ({cohorts} cohorts; mean and standard error)")
        for figure, values in results.items():
            print(f"  {figure:<20} {values.mean():7.3f} {values.sem():7.3f}")
        if promise:
            kept = results.mean().to_frame().T.eval(promise).item()
            broken += not kept
            print(f"  {'kept' if kept else 'BROKEN'}: {promise}")
        sys.stdout.flush()
    return int(broken > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
