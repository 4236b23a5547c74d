"""Run every benchmark on an idle machine, or those named as arguments. Exits 1 if a target is missed.

A name is a file here, such as `cohorts`, or one function of it, such as `cohorts.check`.
"""

import math
import os
import sys
from importlib import import_module

BENCHMARKS = (
    "startup",
    "blanket",
    "stability",
    "cohorts",
    "studies",
    "interfaces",
    "cluster",
    "adni_load",
    "cross_cohort",
    "survival",
    "panels",
    "demo",
)


def main(names: list[str]) -> int:
    os.environ.update(
        OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"
    )  # idle threads spin, and count as CPU time
    missed = 0
    print("| Work | Baseline | Measured | Ratio | Target |\n|---|---|---|---|---|")
    for name in names or BENCHMARKS:
        file, _, function = name.partition(".")
        for row in getattr(import_module(f"benchmarks.{file}"), function or "measure")():
            met = row.get("at_least", 0) <= row["ratio"] <= row.get("at_most", math.inf)
            missed += not met
            target = ", ".join(
                f"{key.replace('_', ' ')} {row[key]:,}" for key in ("at_least", "at_most") if key in row
            )
            figures = " | ".join(f"{row[key]:,.4g}" for key in ("baseline", "measured", "ratio"))
            print(f"| {row['work']} | {figures} | {target}{'' if met else ': MISSED'} |", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
