"""People and samples that are in more than one cohort."""

from itertools import combinations
from pathlib import Path

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.duplicates import shared_people
from bloodsig.errors import examples
from bloodsig.pipeline.steps.folders import notes, write_tables

_COLUMNS = ["cohort", "sample_a", "sample_b", "other_cohort", "reason"]


def overlap(cohorts: list[Path], out: Path) -> None:
    write_tables(out, overlap_tables([Cohort.load(folder) for folder in cohorts]))


def overlap_tables(cohorts: list[Cohort]) -> dict[str, pd.DataFrame]:
    pairs = [pd.DataFrame(columns=_COLUMNS, dtype=str)]
    said = [notes("overlap", "", "warning", [])]
    for a, b in combinations(cohorts, 2):
        if _relabelled(a, b):
            said.append(
                notes("overlap", b.name, "info", [f"{b.name} and {a.name} are read from the same files."])
            )
            continue
        shared = shared_people(a, b).assign(cohort=a.name, other_cohort=b.name)
        pairs.append(shared[_COLUMNS])
        messages = [_message(a, b, str(reason), rows) for reason, rows in shared.groupby("reason")]
        said.append(notes("overlap", b.name, "warning", messages))
    return {"duplicates": pd.concat(pairs, ignore_index=True), "notes": pd.concat(said, ignore_index=True)}


def _relabelled(a: Cohort, b: Cohort) -> bool:
    """The same files listed again for the benchmark, which needs two classes of its own."""
    one, other = a.info.spec, b.info.spec
    same_files = (one.expression, one.geo, one.adni) == (other.expression, other.geo, other.adni)
    return same_files and [one.role, other.role].count("benchmark") == 1


def _message(a: Cohort, b: Cohort, reason: str, rows: pd.DataFrame) -> str:
    samples = rows["sample_b"].unique()
    hint = (
        " If each cohort merely numbers its own people, make the ids differ." if reason.endswith("id") else ""
    )
    return (
        f"{len(samples):,} of the {len(b.design):,} samples of {b.name} are from people who are also in "
        f"{a.name} ({reason}): {examples(samples)}.{hint}"
    )
