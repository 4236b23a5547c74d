"""What the steps that take a signature to another cohort have in common."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from bloodsig.analyses.people import keep_samples
from bloodsig.analyses.statistics import MIN_PEOPLE
from bloodsig.analyses.transfer import Transfer
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.duplicates import shared_people
from bloodsig.pipeline.steps.folders import notes, write_tables

_FIRST = ["cohort", "model", "estimate"]


class Findings:
    """One step's tables and notes about one cohort."""

    def __init__(self, step: str, cohort: str) -> None:
        self.step, self.cohort = step, cohort
        self._parts: dict[str, list[pd.DataFrame]] = {"notes": [notes(step, cohort, "info", [])]}

    def add(self, tables: Mapping[str, pd.DataFrame], **labels: object) -> None:
        for name, table in tables.items():
            if len(table):
                labelled = table.assign(cohort=self.cohort, **labels)
                order = dict.fromkeys([*(column for column in _FIRST if column in labelled), *labelled])
                self._parts.setdefault(name, []).append(labelled[list(order)])

    def say(self, level: Literal["info", "warning", "not_run"], *messages: str) -> None:
        self._parts["notes"].append(notes(self.step, self.cohort, level, messages))

    def say_how(self, carried: Transfer, model: str) -> None:
        """Say how a panel was carried over, or why it could not be."""
        if carried.refusal:
            self.say("not_run", f"{model}: not scored. {carried.refusal}")
        else:
            self.say("info", f"{model}: {carried.describe()}")
            self.say("warning", *(f"{model}: {warning}" for warning in carried.warnings))

    def has_enough(self, people: Iterable[str]) -> bool:
        count = len(set(people))
        if count < MIN_PEOPLE:
            self.say(
                "not_run", f"This needs {MIN_PEOPLE} people outside the discovery cohort, and found {count}."
            )
        return count >= MIN_PEOPLE

    def write(self, out: Path) -> None:
        write_tables(out, {name: pd.concat(parts, ignore_index=True) for name, parts in self._parts.items()})


def without_shared(cohort: Cohort, discovery: Cohort, findings: Findings) -> Cohort:
    """Drop every sample of anyone who is also in the discovery cohort, and count them."""
    subjects = cohort.design["subject"]
    pairs = shared_people(cohort, discovery)
    people = set(subjects[list(pairs["sample_a"])])
    shared = subjects.isin(people)
    if people:
        findings.say(
            "warning",
            f"Dropped {len(people)} people ({shared.sum()} samples) who are also in {discovery.name} "
            f"({', '.join(sorted(set(pairs['reason'])))}). If they are other people, give them other ids.",
        )
    counts = {"step": findings.step, "people_dropped": len(people), "samples_dropped": shared.sum()}
    findings.add({"shared_people": pd.DataFrame([counts | {"samples_kept": (~shared).sum()}])})
    return keep_samples(cohort, ~shared)
