"""Discovery in 16 simulated cohorts against 8 of them, with the default selectors and 9 permutations."""

import time

import numpy as np

from benchmarks.studies import row
from benchmarks.workload import blood_like
from bloodsig.warmup import warm_up
from tests.cohorts import make_cohort
from tests.discovery import discover

PEOPLE, GENES = 40, 5000


def measure() -> list[dict]:
    x, y = blood_like(16 * PEOPLE, GENES)
    parts = np.split(np.arange(len(y)), 16)
    cohorts = [
        make_cohort(x[rows] + number / 4, y[rows] > 0, f"c{number}") for number, rows in enumerate(parts)
    ]
    warm_up()
    discover(*cohorts[:2], permutations=0, repeats=1)  # loads the libraries
    seconds = []
    for count in (8, 16):
        start = time.process_time()
        discover(*cohorts[:count], permutations=9)
        seconds.append(time.process_time() - start)
    return [row("Discovery in 16 cohorts: CPU time over 8's", *seconds, at_most=4.5)]
