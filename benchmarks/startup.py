"""`bloodsig --help` against importing pandas: the least wall time of ten runs each."""

import sys

from benchmarks.studies import row
from benchmarks.workload import BLOODSIG, cost_of


def measure() -> list[dict]:
    commands = ([sys.executable, "-c", "import pandas"], [BLOODSIG, "--help"])
    pandas, ours = (min(cost_of(*command).wall for _ in range(10)) for command in commands)
    return [row("`bloodsig --help`: wall time over importing pandas", pandas, ours, at_most=1)]
