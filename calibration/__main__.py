"""Run every experiment, or those whose name holds an argument. Exits 1 if a promise is broken."""

import sys

import pandas as pd
from joblib import Parallel, delayed

from calibration.experiments import EXPERIMENTS, OVERALL, Experiment


def measure(experiment: Experiment) -> pd.DataFrame:
    return pd.DataFrame(
        Parallel(-1)(delayed(experiment.trial)(seed) for seed in range(experiment.cohorts)), dtype=float
    )


def is_kept(name: str, results: pd.DataFrame, promise: str) -> bool:
    print(f"{name} ({len(results)} trials; mean and standard error)")
    for figure, values in results.items():
        print(f"  {figure:<22} {values.mean():7.3f} {values.sem():7.3f}")
    kept = results.mean().to_frame().T.eval(promise).item()
    print(f"  {'kept' if kept else 'BROKEN'}: {promise}", flush=True)
    return kept


def main(wanted: list[str]) -> int:
    done, kept = {}, []
    for name, experiment in EXPERIMENTS.items():
        if not wanted or any(word in name for word in wanted):
            done[name] = measure(experiment)
            kept.append(is_kept(name, done[name], experiment.promise))
    for name, (parts, promise) in OVERALL.items():
        if set(parts) <= set(done):
            kept.append(is_kept(name, pd.concat(done[part] for part in parts), promise))
    if not done:
        print("No experiment has such a name. They are:", *EXPERIMENTS, sep="\n  ")
    return int(not (kept and all(kept)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
