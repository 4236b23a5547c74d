"""All that the report is built from, and the look-ups that its sections share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import Any

import pandas as pd

from bloodsig.report.blocks import Notes
from bloodsig.report.outcome_kinds import OutcomeWording, wording_of
from bloodsig.report.participant_data import Identifiers
from bloodsig.results.models import MODELS, with_label
from bloodsig.results.result_tables import where
from bloodsig.results.tables import declared
from bloodsig.signature.signature import Signature
from bloodsig.study import CohortSpec, Study


def in_order(table: pd.DataFrame, column: str, order: list[str]) -> pd.DataFrame:
    return (
        table.sort_values(column, key=lambda cells: cells.map(order.index), kind="stable")
        if len(table)
        else table
    )


@dataclass(frozen=True)
class ReportData:
    study: Study
    tables: Mapping[str, pd.DataFrame]
    signature: Signature | None
    provenance: Mapping[str, Any]
    _looked_up: dict[tuple, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def table(self, name: str, **values: object) -> pd.DataFrame:
        """Empty where no step wrote the table."""
        key = name, *((column, tuple(v) if isinstance(v, list) else v) for column, v in values.items())
        if key not in self._looked_up:
            if unknown := list(filterfalse(declared(name).has_column, values)):
                raise LookupError(f"The table {name} has no column {unknown}.")
            whole = self.tables[name].reset_index(drop=True) if name in self.tables else pd.DataFrame()
            self._looked_up[key] = where(whole, **values)
        return self._looked_up[key].copy(deep=False)

    def written(self, *names: str) -> list[str]:
        """Those of these tables that a step wrote."""
        return [name for name in names if declared(name).name in self.tables]

    def notes(self, *steps: str, **values: object) -> Notes:
        return Notes(
            where(self.all_notes, step=steps, **values),
            name_cohorts=not isinstance(values.get("cohort"), str),
        )

    @cached_property
    def all_notes(self) -> pd.DataFrame:
        """As the reader sees them, without those on what the report leaves to the tables: another selector's
        panel, replication in a cohort that was validated, and what the study did not ask for.

        A `minor` one is a remark."""
        notes = self.table("notes")
        if notes.empty:
            return notes
        lead = self.signature and self.signature.model
        of_another_panel = notes["model"].isin([m.id for m in MODELS.values() if m.panel not in ("", lead)])
        replicated, settings = [spec.name for spec in self.only_replicated], self.study.discovery
        unasked = (notes["step"] == "replicate") & ~notes["cohort"].isin(replicated)
        unasked |= (notes["step"] == "meta") & (notes["level"] == "not_run") & (len(replicated) < 2)
        unasked |= (notes["step"] == "learning_curve") & (not (settings and settings.learning_curve))
        notes = notes.assign(
            message=list(map(with_label, notes["model"], self.identifiers.hide(notes["message"]))),
            minor=(notes["level"] == "info") | of_another_panel,
        )
        return notes[~unasked & ~(of_another_panel & (notes["level"] != "not_run"))]

    @property
    def only_replicated(self) -> list[CohortSpec]:
        """Replication cohorts, and any validation cohort whose predictions could not be scored."""
        validated = set(self.table("external_verdict", lead=True).get("cohort", []))
        return [spec for spec in self.cohorts("validation", "replication") if spec.name not in validated]

    @cached_property
    def identifiers(self) -> Identifiers:
        return Identifiers(self.tables, self.study.cohorts)

    @property
    def method(self) -> Mapping[str, Any]:
        """The fixed settings with which the methods ran."""
        return self.provenance["method_settings"]

    @property
    def simulated(self) -> bool:
        marked = not self.table("cohorts", simulated=True).empty
        return self.study.simulated or marked or bool(self.signature and self.signature.simulated)

    def cohorts(self, *roles: str) -> list[CohortSpec]:
        return [cohort for cohort in self.study.cohorts if cohort.role in roles]

    @property
    def discovery(self) -> str:
        return f"the discovery cohort{'s' * (len(self.study.discovery_cohorts) > 1)}"

    def outcome(self, cohort: str) -> OutcomeWording:
        """A cohort's outcome, with the horizon that its reader filled in, and only the labels that it has."""
        spec = self.study.outcome_of(next(spec for spec in self.study.cohorts if spec.name == cohort))
        if spec.time and not spec.horizon:
            spec = spec.model_copy(
                update={"horizon": self.table("cohorts", cohort=cohort)["horizon"].iloc[0]}
            )
        held = set(self.table("baseline", cohort=cohort, variable=spec.column).get("level", []))
        labels = {
            key: [label for label in getattr(spec, key) if label in held] for key in ("case", "control")
        }
        return wording_of(spec.model_copy(update=labels) if all(labels.values()) else spec)

    def file_name(self, figure: str, cohort: str) -> str:
        """A cohort's name may be no file name, and its place in the study keeps two alike ones apart."""
        place = [spec.name for spec in self.study.cohorts].index(cohort) + 1
        return "_".join([figure, str(place), *re.findall("[a-z0-9]+", cohort.lower()[:40])])
