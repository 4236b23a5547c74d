"""Pool the replications of several cohorts."""

from pathlib import Path

import pandas as pd

from bloodsig.analyses.meta import forest
from bloodsig.pipeline.steps.folders import gather_tables, notes, write_tables
from bloodsig.pipeline.steps.replicate import PEOPLE

_FEW_COHORTS = 5


def meta(replications: list[Path], out: Path) -> None:
    found = [(gather_tables([folder]).get("replication"), folder) for folder in replications]
    tested = [
        (table, set((folder / PEOPLE).read_text().split())) for table, folder in found if table is not None
    ]
    said, independent, seen = [], [], set[str]()
    for table, people in sorted(tested, key=lambda pair: (-len(pair[1]), pair[0]["cohort"].iloc[0])):
        if people & seen:
            message = (
                f"Left out of the summary: {len(people & seen)} of its people are in a cohort already pooled."
            )
            said.append(notes("meta", table["cohort"].iloc[0], "warning", [message]))
        else:
            independent.append(table)
            seen |= people
    pooled = forest(pd.concat(independent, ignore_index=True)) if independent else pd.DataFrame()
    if pooled.empty:
        said.append(notes("meta", "", "not_run", ["A summary needs a gene that two other cohorts tested."]))
    elif len(independent) < _FEW_COHORTS:
        message = (
            f"With {len(independent)} cohorts, the variation between cohorts is poorly known and the pooled "
            "interval may be too narrow. The Hartung-Knapp interval (hk_low, hk_high) allows for that."
        )
        said.append(notes("meta", "", "info", [message]))
    write_tables(
        out, ({"notes": pd.concat(said)} if said else {}) | ({} if pooled.empty else {"meta": pooled})
    )
