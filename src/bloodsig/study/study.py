"""The study as a whole, and the rules that span its sections."""

from itertools import combinations
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from bloodsig.errors import did_you_mean
from bloodsig.outcomes.base import Outcome
from bloodsig.outcomes.registry import AnyOutcome
from bloodsig.section import Names, StudySection, one_or_many
from bloodsig.study.benchmark import Benchmark
from bloodsig.study.cohorts import CohortJob, CohortSpec
from bloodsig.study.compare import Compared, Decision
from bloodsig.study.discovery import SHARED, Discovery
from bloodsig.study.library import Comparison, FromLibrary, LibraryEntry, library_entries
from bloodsig.study.sources import Source, sources

POOLED = "pooled"  # in the results, the name of several discovery cohorts together
BTM = "btm"  # in `gene_sets`, the blood transcription modules
_FalseAsTyped = BeforeValidator(lambda value: False if value in ("false", "False", "no") else value)


class RiskBand(StudySection):
    """A name for a range of predictions. The first band that holds a prediction names it."""

    name: str = Field(description="The name that a prediction in this range gets.")
    at_least: float | None = Field(None, description="The range's lower end.")
    at_most: float | None = Field(None, description="Its upper end.")

    def holds(self, value: float) -> bool:
        return (self.at_least is None or value >= self.at_least) and (
            self.at_most is None or value <= self.at_most
        )


class Study(StudySection):
    format_version: int = Field(1, description="A study file of this version opens in every later release.")
    name: Annotated[str, Field(min_length=1)] = Field(description="The study's name, as the report shows it.")
    seed: Annotated[int, Field(ge=0, lt=2**32)] = Field(42, description="Decides every random draw.")
    simulated: bool = Field(False, description="Marks every page and figure as simulated.")
    outcome: AnyOutcome = Field(description="What to predict.")
    cohorts: Annotated[list[CohortSpec], Field(min_length=1)] = Field(
        description="The data, as a list of cohorts."
    )
    discovery: Annotated[Discovery | Literal[False], _FalseAsTyped] = Field(
        Discovery(),
        validate_default=True,
        description="How genes are selected and tested. `false` runs only `compare` and `benchmark`.",
    )
    compare: Annotated[list[Comparison], one_or_many(Compared | FromLibrary | str)] = Field(
        default_factory=list,
        description="Published signatures to score on the same people. Each is `{library: NAME}`, a name "
        "with genes, or the path of a GMT file or a `signature.json`.",
    )
    decision: Decision | None = Field(
        None, description="The target for a case-control signature's threshold."
    )
    benchmark: Benchmark | None = Field(
        None, description="Tests whether a second cohort improves a classifier."
    )
    gene_sets: Names = Field(
        default_factory=lambda: [BTM],
        description="The gene sets to test: `btm` (the blood transcription modules) and paths of GMT "
        "files. `[]` tests none.",
    )
    hgnc: str | None = Field(
        None,
        description="`download`, or the path of HGNC's complete set. It updates old gene symbols, and "
        "translates Ensembl and Entrez ids.",
    )
    string_links: str | None = Field(
        None, description="The path of a STRING links file, in which each pair of panel genes is looked up."
    )
    risk_bands: list[RiskBand] = Field(
        default_factory=list,
        description="Names for ranges of predictions. A prediction gets the first one that contains it.",
    )

    @property
    def cohorts_sharing_candidates(self) -> list[CohortSpec]:
        """With `candidates: shared`, those that must measure a gene besides the discovery cohorts."""
        shared = self.discovery and self.discovery.candidates == SHARED
        return [cohort for cohort in self.cohorts if shared and cohort.role != "discovery"]

    @property
    def discovery_cohorts(self) -> list[CohortSpec]:
        """Empty in a study that discovers nothing."""
        return [cohort for cohort in self.cohorts if cohort.role == "discovery" and self.discovery]

    @property
    def assessed_cohorts(self) -> list[CohortSpec]:
        """Those that are looked at one by one, once any signature is fitted."""
        if self.discovery_cohorts:
            return self.cohorts
        return [cohort for cohort in self.cohorts if self.compare and cohort.role != "benchmark"]

    @property
    def ranked_cohorts(self) -> list[CohortSpec]:
        """Those that published signatures are pooled over. Replication counts only if there are no others."""
        main = [cohort for cohort in self.assessed_cohorts if cohort.role in ("discovery", "validation")]
        return main or self.assessed_cohorts

    @property
    def from_library(self) -> dict[str, LibraryEntry]:
        """By name, the built-in signatures that `compare` asks for."""
        entries: dict[str, LibraryEntry] = {}
        for asked in (entry for entry in self.compare if isinstance(entry, FromLibrary)):
            for entry in library_entries(asked.library):
                detected = self.class_of(asked.class_name or entry.condition)
                again = entry.name in entries and entries[entry.name].class_name != detected
                name = f"{entry.name} for {detected}" if again else entry.name
                entries[name] = entry.model_copy(update={"name": name, "class_name": detected})
        return entries

    def class_of(self, name: str) -> str:
        """The class of that name, as the outcome spells it; empty if there is none."""
        outcome = self.outcome_of(self.ranked_cohorts[0]) if self.ranked_cohorts else self.outcome
        return next((each for each in outcome.score_names if each.casefold() == name.casefold()), "")

    def compare_sources(self) -> list[Source]:
        return sources(*((entry, "file") for entry in self.compare if isinstance(entry, str)))

    def gene_set_sources(self) -> list[Source]:
        """Only discovery cohorts are tested for gene sets."""
        return sources(*((name, "file") for name in self.gene_sets if name != BTM and self.discovery_cohorts))

    @property
    def predicted_outcome(self) -> Outcome:
        """The study's, unless every discovery cohort has its own."""
        outcomes = [cohort.outcome for cohort in self.discovery_cohorts]
        return outcomes[0] if outcomes and outcomes[0] and all(outcomes) else self.outcome

    def outcome_of(self, cohort: CohortSpec) -> Outcome:
        return (cohort.outcome or self.outcome).in_terms_of(self.predicted_outcome)

    def outcome_warnings(self, predicted: Outcome, only: str | None = None) -> list[str]:
        """For each cohort whose outcome may be meant otherwise than the signature's, which is `predicted`."""
        scored = (cohort for cohort in self.cohorts if cohort.role in ("discovery", "validation"))
        warnings = (
            predicted.warning_for(cohort.name, self.outcome_of(cohort))
            for cohort in scored
            if only in (None, cohort.name)
        )
        return [warning for warning in warnings if warning]

    def job(self, cohort: CohortSpec) -> CohortJob:
        adjusted = self.discovery_cohorts and cohort.role in ("discovery", "validation")
        return CohortJob(
            cohort=cohort,
            outcome=self.outcome_of(cohort),
            adjust_for=self.discovery.adjust_for if self.discovery and adjusted else [],
            hgnc=self.hgnc,
            simulated=self.simulated,
        )

    def sources(self) -> list[Source]:
        needed = [source for cohort in self.cohorts for source in self.job(cohort).sources()]
        needed += [*(self.discovery.sources() if self.discovery else []), *self.compare_sources()]
        needed += self.gene_set_sources()
        needed += self.benchmark.sources() if self.benchmark else []
        return list(dict.fromkeys(needed + sources((self.string_links, "file"))))

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, data: Any) -> Any:
        if isinstance(data, dict) and str(data.get("format_version", 1)) != "1":
            raise ValueError(
                f"`format_version: {data['format_version']}` needs a newer bloodsig; this one reads 1"
            )
        return data

    @field_validator("discovery")
    @classmethod
    def _selectors_suit_the_cohorts(
        cls, settings: Discovery | bool, info: ValidationInfo
    ) -> Discovery | bool:
        cohorts = [cohort for cohort in info.data.get("cohorts", ()) if cohort.role == "discovery"]
        if not (isinstance(settings, Discovery) and cohorts and "outcome" in info.data):
            return settings
        return settings.with_default_selectors(len(cohorts), cohorts[0].outcome or info.data["outcome"])

    @model_validator(mode="after")
    def _cohorts_have_roles(self) -> Self:
        names = [cohort.name for cohort in self.cohorts]
        if len(set(names)) < len(names):
            raise ValueError(f"two cohorts are named {max(names, key=names.count)!r}")
        if POOLED in names and (len(self.discovery_cohorts) > 1 or self.compare):
            raise ValueError(
                f"the results use {POOLED!r} for all cohorts together; give that cohort another name"
            )
        if not self.discovery_cohorts:
            if not (self.benchmark or self.assessed_cohorts):
                raise ValueError(
                    "nothing to run: give a cohort `role: discovery`, or add `compare` or a `benchmark`"
                )
            return self
        outcome = self.predicted_outcome
        for cohort in self.cohorts:
            measured = self.outcome_of(cohort)
            if cohort.role in ("discovery", "validation") and measured.form != outcome.form:
                remedy = "use `role: replication` to test it against another label"
                if outcome.score_names:
                    remedy = (
                        "give it the same classes, as in `classes: {NAME: [LABEL], ...}`, even one it lacks"
                    )
                raise ValueError(
                    f"cohort {cohort.name!r} has a {measured.form} outcome but the signature's is "
                    f"{outcome.form}; {remedy}"
                )
            if cohort.role == "discovery" and {measured.direction, outcome.direction} == {"better", "worse"}:
                raise ValueError(
                    f"the outcome of cohort {cohort.name!r} runs the opposite way to the signature's"
                )
            if (cohort.role == "replication" or cohort.biomarkers) and (
                outcome.score_names or measured.score_names
            ):
                asked = "`biomarkers`" if cohort.biomarkers else "`role: replication`"
                raise ValueError(
                    f"cohort {cohort.name!r} has {asked}, which tests one direction, and `classes` have "
                    "none. Use `role: validation`, or run a study of `case` against `control` for it"
                )
            if cohort.role == "replication" and self.outcome_of(cohort).direction is None:
                raise ValueError(f"the outcome of cohort {cohort.name!r} needs `order` or `higher_is`")
            if (cohort.role == "replication" or cohort.biomarkers) and outcome.direction is None:
                raise ValueError(
                    "replication and biomarkers need to know which way is worse: "
                    "add `higher_is: better` or `higher_is: worse` to the outcome"
                )
        return self

    @model_validator(mode="after")
    def _ranked_cohorts_ask_one_question(self) -> Self:
        for first, second in combinations(() if self.discovery_cohorts else self.ranked_cohorts, 2):
            one, other = self.outcome_of(first), self.outcome_of(second)
            if one.form != other.form:
                raise ValueError(
                    f"cohort {first.name!r} has a {one.form} outcome and {second.name!r} a {other.form} "
                    "one, so their scores cannot be pooled. Give `role: validation` to the cohorts to rank "
                    "in, and `role: replication` to the others"
                )
            if one.runs_against(other):
                raise ValueError(
                    f"cohort {first.name!r} has its labels as {' < '.join(one.class_names())}, and "
                    f"{second.name!r} as {' < '.join(other.class_names())}, the opposite way. Give both one "
                    "order"
                )
        return self

    @model_validator(mode="after")
    def _keys_suit_the_study(self) -> Self:
        if self.decision and not (
            self.ranked_cohorts and self.outcome_of(self.ranked_cohorts[0]).makes_calls
        ):
            raise ValueError(
                "`decision` sets a threshold between `case` and `control`, so it needs a binary outcome, and "
                "discovery or `compare`"
            )
        if self.decision and not (self.discovery_cohorts or self.decision.has_target):
            raise ValueError(
                "a published signature has no threshold of its own: give `decision` a `sensitivity` or a "
                "`specificity`"
            )
        if (
            self.discovery
            and self.discovery.paper
            and (self.discovery_cohorts[1:] or self.discovery.adjust_for)
        ):
            raise ValueError("`protocol: paper` is for one discovery cohort, without `adjust_for`")
        return self

    @model_validator(mode="after")
    def _keys_suit_classes(self) -> Self:
        settings = self.discovery or Discovery()
        needing_one_score = {
            "`risk_bands`": self.risk_bands,
            "`protocol: paper`": settings.paper,
            "a `panel` with coefficients (list its genes alone, or put it in `compare`)": isinstance(
                settings.panel, dict
            ),
        }
        for key, given in needing_one_score.items():
            if given and self.predicted_outcome.score_names:
                raise ValueError(f"`classes` have a score each, so they cannot take {key}")
        return self

    @field_validator("gene_sets")
    @classmethod
    def _each_collection_once(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(BTM if name.casefold() == BTM else name for name in names))

    @model_validator(mode="after")
    def _one_direction_each(self) -> Self:
        conditions: dict[tuple[str, str], str] = {}
        for asked in (entry for entry in self.compare if isinstance(entry, FromLibrary)):
            for entry in library_entries(asked.library):
                key = entry.name, self.class_of(asked.class_name or entry.condition)
                if conditions.setdefault(key, entry.condition) != entry.condition:
                    raise ValueError(
                        f"{entry.name} is asked for as both {entry.reversed_for} and {entry.condition}, "
                        "which are opposite scores. Keep the condition that the study's cases have"
                    )
        return self

    @model_validator(mode="after")
    def _published_name_their_class(self) -> Self:
        scored = [self.outcome_of(cohort) for cohort in self.assessed_cohorts if cohort.role != "benchmark"]
        classes = next((outcome.score_names for outcome in scored if outcome.score_names), [])
        if self.compare and any(outcome.score_names != classes for outcome in scored):
            raise ValueError("`compare` needs every cohort to have the same `classes`, or none to have any")
        for entry in self.compare:
            if isinstance(entry, str):
                name, wanted = entry, [""]
            elif isinstance(entry, FromLibrary):
                conditions = (each.condition for each in library_entries(entry.library))
                name, wanted = entry.library, [entry.class_name or condition for condition in conditions]
            else:
                name, wanted = entry.name, [entry.class_name]
            if classes and not all(map(self.class_of, wanted)):
                how = "List its genes in the study file, with" if isinstance(entry, str) else "Give it"
                raise ValueError(
                    f"`compare`: which class does {name!r} detect? {how} `class`, one of {', '.join(classes)}"
                )
            if not classes and not isinstance(entry, str) and entry.class_name:
                raise ValueError(f"`compare`: {name!r} has a `class`, which is for an outcome with `classes`")
        return self

    @model_validator(mode="after")
    def _benchmark_has_cohorts(self) -> Self:
        cohorts = {cohort.name: cohort for cohort in self.cohorts}
        listed = self.benchmark.cohorts if self.benchmark else []
        for cohort in self.cohorts:
            if cohort.name not in listed and (cohort.role == "benchmark" or not self.assessed_cohorts):
                raise ValueError(f"cohort {cohort.name!r} would not be used: no benchmark lists it")
        for name in listed:
            if name not in cohorts:
                raise ValueError(f"the benchmark names no cohort {name!r}.{did_you_mean(name, cohorts)}")
            if listed.count(name) > 1:
                raise ValueError(f"the benchmark lists cohort {name!r} twice")
            if not self.outcome_of(cohorts[name]).makes_calls:
                raise ValueError(f"the benchmark needs `case` and `control` labels for cohort {name!r}")
        return self
