"""All that the report is built from, and the look-ups that its sections share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from bloodsig.models.signature import Signature
from bloodsig.outcomes.metrics import CHANCE
from bloodsig.report.blocks import Notes
from bloodsig.report.outcome_kinds import OutcomeWording, wording_of
from bloodsig.report.participant_data import Identifiers
from bloodsig.report.wording import labels
from bloodsig.report.wording.notes import about_model, in_plain_words
from bloodsig.study import CohortSpec, Discovery, Study
from bloodsig.study.discovery import GIVEN_PANEL

BEATS_CHANCE = "Better than chance?"  # the verdict's first question


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows with these values. A list or tuple allows several."""
    for column, wanted in values.items():
        if table.empty:
            break
        table = table[table[column].isin(wanted if isinstance(wanted, list | tuple) else [wanted])]
    return table


@dataclass(frozen=True)
class ReportData:
    study: Study
    tables: Mapping[str, pd.DataFrame]
    signature: Signature | None
    provenance: Mapping[str, Any]

    def table(self, name: str, **values: object) -> pd.DataFrame:
        """Empty where no step wrote the table."""
        return where(self.tables.get(name, pd.DataFrame()).reset_index(drop=True), **values)

    def notes(self, *steps: str, **values: object) -> Notes:
        return Notes(where(self.all_notes, step=steps, **values), name_cohorts="cohort" not in values)

    @cached_property
    def all_notes(self) -> pd.DataFrame:
        """As the reader sees them. A `minor` one is a remark, or concerns another selector's panel."""
        notes = self.table("notes")
        if notes.empty:
            return notes
        reported = ("", self.signature.model if self.signature else "")
        return notes.assign(
            message=[in_plain_words(message) for message in self.identifiers.hide(notes["message"])],
            minor=(notes["level"] == "info") | ~notes["message"].map(about_model).isin(reported),
        )

    @cached_property
    def identifiers(self) -> Identifiers:
        return Identifiers(self.tables, self.study.cohorts)

    @property
    def simulated(self) -> bool:
        marked = not self.table("cohorts", simulated=True).empty
        return self.study.simulated or marked or bool(self.signature and self.signature.simulated)

    def cohorts(self, *roles: str) -> list[CohortSpec]:
        return [cohort for cohort in self.study.cohorts if cohort.role in roles]

    def file_name(self, figure: str, cohort: str) -> str:
        """A cohort's name may be no file name, and its place in the study keeps two alike ones apart."""
        place = [spec.name for spec in self.study.cohorts].index(cohort) + 1
        return "_".join([figure, str(place), *re.findall("[a-z0-9]+", cohort.lower()[:40])])

    @cached_property
    def lead(self) -> "Lead | None":
        cohort, settings = self.study.discovery_cohort, self.study.discovery
        return (
            Lead(self, self.signature, cohort, settings) if self.signature and cohort and settings else None
        )


@dataclass(frozen=True)
class Lead:
    """The signature that the report is about: the best selector's, or the given panel's."""

    data: ReportData
    signature: Signature
    cohort: CohortSpec
    settings: Discovery

    @property
    def model(self) -> str:
        return self.signature.model

    @property
    def given(self) -> bool:
        """Whether the study named the panel, so that no selector chose it."""
        return self.model == GIVEN_PANEL

    @cached_property
    def outcome(self) -> OutcomeWording:
        return wording_of(self.signature.outcome)

    @property
    def metric(self) -> str:
        return self.outcome.metric

    @property
    def chance(self) -> float:
        return CHANCE[self.metric]

    @property
    def estimate(self) -> str:
        return labels.held_out_estimate(self.model)

    @property
    def folds(self) -> int:
        """As they were run: a small cohort can have fewer than the settings say."""
        return self.table("folds")["fold"].nunique()

    @property
    def score_name(self) -> str:
        """Such as "Nested R²"."""
        return f"{labels.estimate(self.estimate)} {labels.metric(self.metric)}"

    def table(self, name: str, **values: object) -> pd.DataFrame:
        """The discovery cohort's rows."""
        return self.data.table(name, cohort=self.cohort.name, **values)

    def own(self, name: str, **values: object) -> pd.DataFrame:
        """The lead model's rows in the discovery cohort."""
        return self.table(name, model=self.model, **values)

    @cached_property
    def panel(self) -> pd.DataFrame:
        """By feature, most important first, with the name to show in `gene`."""
        panel = self.own("panel")
        return panel.assign(gene=labels.genes(panel)).set_index("feature", drop=False).rename_axis(None)

    def answer(self, question: str) -> str:
        return self.own("verdict", question=question)["answer"].iloc[0]

    @property
    def failed(self) -> bool:
        """Tested against chance, and not shown to beat it. Nothing may then speak well of the panel."""
        return self.answer("Overall") == "no" or self.answer(BEATS_CHANCE) in ("no", "unclear")

    def chance_warning(self, model: str) -> str:
        """A warning for what describes a model's panel, unless it has beaten chance."""
        answer = self.table("verdict", model=model)["answer"].iloc[0]
        if model == GIVEN_PANEL:
            return "This panel did not beat chance here." if answer == "no" else ""
        if answer == "yes":
            return ""
        state = "did not beat" if answer == "no" else "has not been shown to beat"
        return f"This panel {state} chance. Pure noise also yields a panel, so read no biology into it."
