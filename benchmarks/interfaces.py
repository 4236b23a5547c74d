"""The same work from Python, under Nextflow and on the scoring page, against the command. In wall time."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import requests

from benchmarks.studies import row, run
from benchmarks.workload import BLOODSIG, ROOT, cost_of, scratch_folder, write_study

_FROM_PYTHON = "import sys, bloodsig; bloodsig.run(sys.argv[1], sys.argv[2], jobs=2)"
_PATH = os.pathsep.join([str(Path(BLOODSIG).parent), os.environ["PATH"], str(ROOT / ".tools" / "bin")])


def _running(study: Path, size: str) -> list[dict]:
    command, work = run(study, jobs=2).wall, f"A run of {size}, on two cores"
    python = cost_of(sys.executable, "-c", _FROM_PYTHON, study, study.with_name("python")).wall
    rows = [row(f"{work}: Python's wall time over the command's", command, python, at_most=1.2)]
    if not (nextflow := shutil.which("nextflow", path=_PATH)):
        print("Nextflow is not installed, so it is not timed.")
        return rows
    in_folder = ("env", f"--chdir={study.parent}", f"PATH={_PATH}")
    wall = cost_of(*in_folder, nextflow, "run", ROOT, "--study", study, "--outdir", "nextflow").wall
    return [*rows, row(f"{work}: Nextflow's wall time over the command's", command, wall)]


def _scoring(study: Path) -> list[dict]:
    signature, table = study.parent / "jobs2" / "signature.json", study.with_name("new.tsv")
    known, rows = pd.read_csv(study.with_name("simulated1.tsv"), sep="\t", index_col=0), []
    server = subprocess.Popen(
        [BLOODSIG, "serve", signature, "--port", "0"], stdout=subprocess.PIPE, text=True
    )
    with server:
        try:
            url = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            for count in (1, 5000):
                samples = known.sample(count, replace=True, axis=1, random_state=0)
                samples.set_axis([f"N{number}" for number in range(count)], axis=1).to_csv(table, sep="\t")
                command = cost_of(BLOODSIG, "predict", signature, table, "--out", table.with_stem(f"{count}"))
                start = time.perf_counter()
                requests.post(f"{url.rstrip('/')}/predict_file", table.read_bytes()).raise_for_status()
                work = f"Scoring {count:,} x {len(known)}: the page's wall time over `predict`'s"
                rows.append(row(work, command.wall, time.perf_counter() - start, at_most=1))
        finally:
            server.terminate()
    return rows


def measure() -> list[dict]:
    with scratch_folder() as folder:
        small = write_study(folder / "small", 40, 120, "binary", markers=False, permutations=19)
        large = write_study(folder / "large", 200, 20_000, "binary", repeats=2, permutations=19)
        return _running(small, "40 x 120") + _running(large, "200 x 20,000") + _scoring(small)
