"""Dividing planned work units among shards."""

import heapq
import math
from collections.abc import Sequence
from pathlib import Path

SHARD_SECONDS = 60.0
MAX_SHARDS = 1000


def assign_shards(
    seconds: Sequence[float], shards: int | None, shard_seconds: float, plan: Path
) -> list[int]:
    """Give each unit a shard, numbered from 0, so that the shards take about equally long.

    `seconds` is each unit's estimated cost. The count goes into `plan`/shards.txt for the runners.
    """
    wanted = shards or min(MAX_SHARDS, math.ceil(sum(seconds) / shard_seconds))
    loads = [(0.0, shard) for shard in range(max(1, min(wanted, len(seconds))))]
    (plan / "shards.txt").write_text(f"{len(loads)}\n")
    assigned = [0] * len(seconds)
    for unit in sorted(range(len(seconds)), key=lambda unit: -seconds[unit]):
        load, assigned[unit] = loads[0]
        heapq.heapreplace(loads, (load + seconds[unit], assigned[unit]))
    return assigned


def shard_count(plan: Path) -> int:
    return int((plan / "shards.txt").read_text())
