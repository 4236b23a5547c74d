"""Dividing planned work units among shards."""

import heapq
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

MAX_SHARDS = 1000


@dataclass(frozen=True)
class Shards:
    units: list[list[int]]  # the numbers of each shard's work units

    @classmethod
    def balanced(cls, seconds: Sequence[float], shards: int | None, shard_seconds: float) -> Self:
        """Shards that take about equally long. `seconds` is each unit's estimated cost."""
        wanted = shards or min(MAX_SHARDS, math.ceil(sum(seconds) / shard_seconds))
        loads = [(0.0, shard) for shard in range(max(1, min(wanted, len(seconds))))]
        units: list[list[int]] = [[] for _ in loads]
        for unit in sorted(range(len(seconds)), key=lambda unit: -seconds[unit]):
            load, shard = loads[0]
            units[shard].append(unit)
            heapq.heapreplace(loads, (load + seconds[unit], shard))
        return cls([sorted(own) for own in units if own] or [[]])

    def save(self, folder: Path) -> None:
        (folder / "shards.json").write_text(json.dumps(self.units), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(json.loads((folder / "shards.json").read_bytes()))
