"""Studies of several cohorts, through the command: 30 small simulated ones, and eight of tuberculosis."""

from pathlib import Path

import yaml

from benchmarks.panels import DATA, EIGHT, OPTIONS, TUBERCULOSIS
from benchmarks.studies import estimate_row, over_earlier_run, row, run
from benchmarks.workload import BLOODSIG, EARLIER, cost_of, earlier_bloodsig, scratch_folder, write_study


def _small_cohorts(folder: Path, count: int) -> Path:
    return write_study(folder / str(count), 40, 1000, "binary", count, markers=False, permutations=0)


def write_eight(folder: Path, **discovery: object) -> Path:
    """Reads ../shared/data."""
    cohorts = [
        {
            "name": name,
            "role": "discovery",
            "expression": str(DATA / "cohorts" / f"{name}_expr.tsv.gz"),
            "samples": str(DATA / "cohorts" / f"{name}_samples.tsv"),
            **OPTIONS.get(name, {}),
        }
        for name in EIGHT
    ]
    hgnc = str(DATA / "annotation" / "hgnc_complete_set_2019-01.txt.gz")
    study = {"name": "eight", "outcome": TUBERCULOSIS, "hgnc": hgnc, "cohorts": cohorts}
    (folder / "study.yaml").write_text(yaml.safe_dump(study | {"discovery": discovery}))
    return folder / "study.yaml"


def thirty() -> list[dict]:
    name = "30 cohorts of 40 x 1,000, without permutations"
    with scratch_folder() as folder:
        ten, cost = run(_small_cohorts(folder, 10)), run(study := _small_cohorts(folder, 30))
        return [
            row(f"{name}: CPU time over that of 10", ten.cpu, cost.cpu, at_most=4.5),
            row(f"{name}: peak MB over 600", 600, cost.megabytes, at_most=1),
            estimate_row(name, study, cost),
        ]


def check() -> list[dict]:
    with scratch_folder() as folder:
        study = _small_cohorts(folder, 30)
        earlier, now = (cost_of(*command, "check", study) for command in (earlier_bloodsig(), [BLOODSIG]))
    work = f"`check` on 30 cohorts of 40 x 1,000: CPU time over release {EARLIER}'s"
    return [row(work, earlier.cpu, now.cpu, at_most=1 / 5)]


def tuberculosis() -> list[dict]:
    name = "Eight tuberculosis cohorts, with 99 permutations"
    with scratch_folder() as folder:
        cost = run(study := write_eight(folder))
        return [over_earlier_run(name, study, cost, 1 / 4), estimate_row(name, study, cost)]


def measure() -> list[dict]:
    return thirty() + check() + tuberculosis()
