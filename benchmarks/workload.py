"""The simulated studies that the benchmarks time, and the timing of a command."""

import atexit
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml
from pyarrow import csv

ROOT = Path(__file__).parents[1]
EARLIER, EARLIER_COMMIT = "0.4.0", "0395f27"  # the release that some targets are set against
ADNI_FEATURES = 49_386
BLOODSIG = str(Path(sys.executable).with_name("bloodsig"))

# A child starts with its parent's peak memory, so a small process in between does the measuring.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def cost_of(*command: object) -> Cost:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _METER, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(time.perf_counter() - start, *map(float, done.stdout.split()))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def clone(commit: str, folder: Path) -> Path:
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
    subprocess.run(["git", "-C", folder, "checkout", "--quiet", commit], check=True)
    return folder


@cache
def earlier_bloodsig() -> tuple[str, ...]:
    """The command of the earlier release, on the same libraries, with its modules and kernels compiled."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    source = clone(EARLIER_COMMIT, Path(folder)) / "src"
    python = ("env", f"PYTHONPATH={source}", sys.executable, "-m")
    subprocess.run([*python, "compileall", "-q", source], check=True)
    subprocess.run([*python, "bloodsig.warmup"], check=True)
    return (*python, "bloodsig")


def blood_like(n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    """log2 values that share ten latent factors, and an outcome that six features explain 70% of."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((n, p), np.float32)
    signal = x[:, :6].sum(axis=1, dtype=float)
    x[:, 6:] += rng.standard_normal((n, 10), np.float32) @ rng.standard_normal((10, p - 6), np.float32) / 5
    return (x / 2 + rng.uniform(4, 11, p).astype(np.float32)).round(3), signal + rng.normal(0, 1.6, n)


def _observed(y: np.ndarray, kind: str) -> tuple[dict, dict]:
    """The sample table's columns, and the study file's `outcome`."""
    if kind == "binary":
        return {"y": np.where(y > 0, "AD", "CTL")}, {"column": "y", "case": "AD", "control": "CTL"}
    if kind == "ordered":
        stages = ["CTL", "MCI", "AD"]
        return {"y": np.array(stages)[np.digitize(y, [-1, 1])]}, {"column": "y", "order": stages}
    if kind == "survival":
        time, followed = np.exp(-y / 3), np.random.default_rng(1).exponential(3, len(y))
        columns = {"years": np.minimum(time, followed), "event": (time <= followed) * 1}
        return columns, {"time": "years", "event": "event"}
    return {"y": y}, {"column": "y"}


def write_study(
    folder: Path,
    n: int,
    p: int,
    kind: str = "continuous",
    cohorts: int = 1,
    markers: bool = True,
    **discovery: object,
) -> Path:
    """A study of TSV files, with `n` people in each cohort. With cell `markers`, every step runs."""
    x, y = blood_like(cohorts * n, p)
    symbols = pd.read_csv(str(files("bloodsig.models") / "mcp_counter.tsv"), sep="\t")["symbol"].dropna()
    named = list(symbols) if markers else []
    genes = [*(f"G{j}" for j in range(p - len(named))), *named]
    columns, outcome = _observed(y, kind)
    samples, entries = pd.DataFrame({"sample": [f"S{i}" for i in range(len(y))], **columns}), []
    folder.mkdir()
    for number, rows in enumerate(np.split(np.arange(len(y)), cohorts)):
        name = f"simulated{number + 1}"
        entry = {"expression": f"{name}.tsv", "samples": f"{name}_samples.tsv"}
        table = pa.table([genes, *(x[rows] + number / 4)], names=["gene", *samples["sample"][rows]])
        csv.write_csv(table, folder / entry["expression"], csv.WriteOptions(delimiter="\t"))
        samples.loc[rows].to_csv(folder / entry["samples"], sep="\t", index=False)
        entries.append({"name": name, "role": "discovery", "scale": "log2", **entry})
    study = {"name": "benchmark", "simulated": True, "outcome": outcome, "cohorts": entries}
    (folder / "study.yaml").write_text(yaml.safe_dump(study | {"discovery": discovery}))
    return folder / "study.yaml"
