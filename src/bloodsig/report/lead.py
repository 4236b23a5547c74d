"""The signature that the report is about: the best selector's, or the given panel's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from bloodsig.report.data import ReportData, in_order
from bloodsig.report.outcome_kinds import OutcomeWording, wording_of
from bloodsig.report.wording import display
from bloodsig.results.checks import Check
from bloodsig.results.designs import Design, design_for
from bloodsig.results.models import model_record
from bloodsig.signature.signature import Signature
from bloodsig.study import CohortSpec, Discovery
from bloodsig.study.discovery import GIVEN_PANEL
from bloodsig.study.study import POOLED
from bloodsig.table_codes import CORRECTED, EXTERNAL, GIVEN


@dataclass(frozen=True)
class Lead:
    data: ReportData
    signature: Signature
    cohorts: list[CohortSpec]  # of discovery
    settings: Discovery

    @classmethod
    def of(cls, data: ReportData) -> Self | None:
        study = data.study
        if data.signature and study.discovery:
            return cls(data, data.signature, study.discovery_cohorts, study.discovery)
        return None

    # Its cohorts

    @property
    def design(self) -> Design:
        return design_for(len(self.cohorts))

    @property
    def cohort_names(self) -> list[str]:
        return [cohort.name for cohort in self.cohorts]

    @cached_property
    def cohort(self) -> str:
        """What the tables call the discovery cohorts together."""
        return self.data.table("verdict", model=self.model)["cohort"].iloc[0]

    @property
    def discovery_name(self) -> str:
        """What a sentence calls them: the cohort's name, or their number."""
        return f"{len(self.cohorts)} cohorts" if self.cohort == POOLED else self.cohort

    @property
    def left_out_cohorts(self) -> list[str]:
        """Those that the headline score is pooled over."""
        return [name for name in self.cohort_names if name != self.cohort]

    @property
    def adapted_cohorts(self) -> list[str]:
        """Those that were scored at their own level of expression."""
        transfers = self.data.table("transfer", model=self.model, way="adapted")
        return [*self.left_out_cohorts, *transfers.get("cohort", [])]

    def cohort_column(self, rows: pd.DataFrame) -> pd.Series:
        """Blank for a row about the whole of discovery. A table drops a column of blanks."""
        return rows["cohort"].mask(rows["cohort"] == self.cohort, "")

    @property
    def scored_cohorts(self) -> list[str]:
        """Those of discovery, and then those of validation."""
        return [*self.cohort_names, *(cohort.name for cohort in self.data.cohorts("validation"))]

    def cohort_label(self, cohort: str) -> str:
        """With its role, in a study that has both."""
        if not self.data.cohorts("validation"):
            return cohort
        return f"{cohort} ({'discovery' if cohort in self.cohort_names else 'validation'})"

    def named_by_all(self, key: str) -> list[str]:
        """The `covariates` or `cell_counts` that every discovery cohort has."""
        first, *others = (getattr(cohort, key) for cohort in self.cohorts)
        return [
            name
            for name in first
            if all(name.casefold() in map(str.casefold, cohort_columns) for cohort_columns in others)
        ]

    # Its model, and how that is scored

    @property
    def model(self) -> str:
        return self.signature.model

    @property
    def given(self) -> bool:
        """Whether the study named the panel, so that no selector chose it."""
        return self.model == GIVEN_PANEL

    @property
    def adjusted_for(self) -> str:
        """Such as "age and sex"; empty without `adjust_for`."""
        return display.listed(self.settings.adjust_for) if self.settings.adjust_for else ""

    @cached_property
    def outcome(self) -> OutcomeWording:
        return wording_of(self.signature.outcome)

    @property
    def metric(self) -> str:
        return self.design.metric(self.outcome.spec)

    @property
    def metric_name(self) -> str:
        return self.outcome.label(self.metric)

    @property
    def chance(self) -> float:
        return self.outcome.metric(self.metric).chance

    @property
    def estimate(self) -> str:
        return GIVEN if self.given else self.design.estimate

    def estimate_of(self, model: str) -> str:
        """A given panel's estimate is not nested, because its selection was not repeated in the folds."""
        return GIVEN if model_record(model).panel == GIVEN_PANEL else self.estimate

    @property
    def design_name(self) -> str:
        return self.design.name_if_given if self.given else self.design.name

    @property
    def score_name(self) -> str:
        """Such as "Nested R²"."""
        estimate = display.estimate(self.estimate)
        return self.design.score_name.format(estimate=estimate, metric=self.metric_name)

    @property
    def one_per_fold(self) -> str:
        """What each fold holds one of, such as "person". It is empty for k folds."""
        return self.design.one_per_fold or "person" * (self.settings.folds == "loo")

    @property
    def folds(self) -> int:
        """As they were run, which the settings need not say."""
        return self.each("folds")["fold"].nunique()

    @property
    def repeats(self) -> int:
        return self.each("folds")["repeat"].nunique()

    # Its rows

    def table(self, name: str, **values: object) -> pd.DataFrame:
        """The rows about the discovery cohorts together."""
        return self.data.table(name, cohort=self.cohort, **values)

    def model_rows(self, name: str, **values: object) -> pd.DataFrame:
        """The lead model's rows among those."""
        return self.table(name, model=self.model, **values)

    def each(self, name: str, **values: object) -> pd.DataFrame:
        """The rows about each discovery cohort."""
        return self.data.table(name, cohort=self.cohort_names, **values)

    def held_out(self, name: str, **values: object) -> pd.DataFrame:
        """The lead model's rows about people it was not fitted to, in discovery and then in validation."""
        rows = self.data.table(name, cohort=self.scored_cohorts, model=self.model, **values)
        rows = rows[rows["estimate"].isin([self.estimate, EXTERNAL])] if "estimate" in rows else rows
        return in_order(rows, "cohort", self.scored_cohorts)

    @property
    def score_table(self) -> str:
        return self.design.score_table

    def scores(self, **values: object) -> pd.DataFrame:
        """The headline metric in the discovery cohorts together."""
        return self.table(self.score_table, metric=self.metric, **values)

    @cached_property
    def headline(self) -> pd.Series:
        return self.scores(model=self.model, estimate=self.estimate).iloc[0]

    @property
    def pooled(self) -> pd.DataFrame:
        """The headline's row, if it is pooled over cohorts."""
        return self.data.table(
            "pooled_performance", model=self.model, estimate=self.estimate, metric=self.metric
        )

    @property
    def corrected(self) -> pd.DataFrame:
        """The headline after allowing for the choice among selectors; empty where there was no choice."""
        return self.scores(model=self.model, estimate=CORRECTED).head(int(len(self.settings.selectors) > 1))

    @cached_property
    def panel(self) -> pd.DataFrame:
        """By feature, most important first, with the name to show in `gene`."""
        panel = self.model_rows("panel")
        return panel.assign(gene=display.genes(panel)).set_index("feature", drop=False).rename_axis(None)

    # Its verdict

    def answer(self, check: Check, model: str = "") -> str:
        return self._answers[model or self.model, check.id]

    @cached_property
    def _answers(self) -> dict[tuple[str, str], str]:
        return {(row.model, row.check): row.answer for row in self.table("verdict").itertuples()}

    @property
    def failed(self) -> bool:
        """Not shown to beat chance when tested, or only by an artefact. Nothing may then speak well of it."""
        return self.answer(Check.OVERALL) == "no" or self.answer(Check.CHANCE) in ("no", "unclear")

    @property
    def failure(self) -> str:
        """What follows "the panel", where it failed."""
        if self.answer(Check.TECHNICAL) == "no" and self.answer(Check.CHANCE) != "no":
            return f"followed a technical difference in {self.data.discovery}"
        beyond = f", once {self.adjusted_for} had been allowed for" * bool(self.adjusted_for)
        state = "was not shown to beat" if self.answer(Check.CHANCE) == "unclear" else "did not beat"
        return f"{state} chance in {self.data.discovery}{beyond}"

    def chance_warning(self, model: str) -> str:
        """A warning for what describes a model's panel, unless its verdict is yes."""
        answer = self.answer(Check.OVERALL, model)
        if self.answer(Check.TECHNICAL, model) == "no" and self.answer(Check.CHANCE, model) != "no":
            return "This panel follows a technical difference between samples, so read no biology into it."
        if self.answer(Check.TECHNICAL, model) == "unclear" and self.answer(Check.CHANCE, model) == "yes":
            return (
                "A technical difference between samples may explain this panel, so read its genes with care."
            )
        if model == GIVEN_PANEL:
            return "This panel did not beat chance here." if answer == "no" else ""
        if answer == "yes":
            return ""
        if answer == "unclear" and self.answer(Check.CHANCE, model) == "yes":
            return "Validation did not confirm this panel, so read its genes with care."
        state = "did not beat" if answer == "no" else "has not been shown to beat"
        return f"This panel {state} chance. Pure noise also yields a panel, so read no biology into it."
