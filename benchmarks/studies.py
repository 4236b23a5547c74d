"""Whole studies through `bloodsig run`: against PyImpetus, with two jobs, and at ten times the size."""

import re
import subprocess
from pathlib import Path

from benchmarks.blanket import pyimpetus_seconds
from benchmarks.workload import (
    ADNI_FEATURES,
    BLOODSIG,
    EARLIER,
    Cost,
    cost_of,
    earlier_bloodsig,
    scratch_folder,
    write_study,
)

SHORT = {"repeats": 1, "permutations": 0}


def run(study: Path, jobs: int = 1) -> Cost:
    return cost_of(BLOODSIG, "run", study, "--outdir", study.with_name(f"jobs{jobs}"), "--jobs", jobs)


def estimated(study: Path) -> float:
    said = subprocess.check_output([BLOODSIG, "check", study], text=True)
    amount, unit = re.findall(r"Estimated run time: about ([\d,]+) (\w+)", said)[0]
    return float(amount.replace(",", "")) * {"seconds": 1, "minutes": 60, "hours": 3600}[unit]


def row(work: str, baseline: float, measured: float, **target: float) -> dict:
    return {"work": work, "baseline": baseline, "measured": measured, "ratio": measured / baseline, **target}


def over_earlier_run(work: str, study: Path, cost: Cost, at_most: float) -> dict:
    earlier = cost_of(*earlier_bloodsig(), "run", study, "--outdir", study.with_name("earlier"), "--jobs", 1)
    return row(f"{work}: CPU time over release {EARLIER}'s", earlier.cpu, cost.cpu, at_most=at_most)


def over_the_papers_fits(work: str, cpu: float) -> dict:
    """The paper's 20 fits are ten at each threshold."""
    paper = 10 * (pyimpetus_seconds(77, False, 0.10) + pyimpetus_seconds(77, False, 0.05))
    return row(f"{work}: CPU time over 20 PyImpetus fits'", paper, cpu, at_most=0.12)


def estimate_row(name: str, study: Path, cost: Cost) -> dict:
    return row(
        f"{name}: `check`'s estimate over the CPU time", cost.cpu, estimated(study), at_least=0.5, at_most=2
    )


def small() -> list[dict]:
    name = "A run of 40 x 120, with 19 permutations"
    with scratch_folder() as folder:
        study = write_study(folder / "small", 40, 120, "binary", markers=False, permutations=19)
        cost = run(study)
        return [over_earlier_run(name, study, cost, 1 / 2), estimate_row(name, study, cost)]


def default() -> list[dict]:
    with scratch_folder() as folder:
        study, name = write_study(folder / "default", 96, ADNI_FEATURES), "Default study, 96 x 49,386"
        one, two = run(study), run(study, jobs=2)
        tables = [{t.name: t.read_bytes() for t in study.parent.glob(f"jobs{n}/tables/*")} for n in (1, 2)]
        if not tables[0] or tables[0] != tables[1]:
            raise RuntimeError("one job and two jobs gave different tables")
        return [
            over_the_papers_fits(name, one.cpu),
            row(f"{name}: wall time of one job over two jobs'", two.wall, one.wall, at_least=1.7),
            estimate_row(name, study, one),
        ]


def scaling() -> list[dict]:
    rows, costs = [], []
    with scratch_folder() as folder:
        for n, p, limit in (
            (96, ADNI_FEATURES, None),
            (96, 10 * ADNI_FEATURES, 12),
            (960, ADNI_FEATURES, 25),
        ):
            study, name = write_study(folder / f"{n}x{p}", n, p, **SHORT), f"Short study, {n} x {p:,}"
            costs.append(cost := run(study))
            if limit:
                rows.append(
                    row(f"{name}: CPU time over 96 x 49,386's", costs[0].cpu, cost.cpu, at_most=limit)
                )
            allowed = 3 * n * p * 8 / 1e6 + 500
            rows.append(row(f"{name}: peak MB over 3 x float64 + 500", allowed, cost.megabytes, at_most=1))
            rows.append(estimate_row(name, study, cost))
    return rows


def outcome_kinds() -> list[dict]:
    rows = []
    with scratch_folder() as folder:
        for kind in ("binary", "ordered", "survival"):
            study = write_study(folder / kind, 150, 10_000, kind, repeats=2, permutations=9)
            rows.append(estimate_row(f"{kind.capitalize()} outcome, 150 x 10,000", study, run(study)))
    return rows


def measure() -> list[dict]:
    return small() + default() + scaling() + outcome_kinds()
