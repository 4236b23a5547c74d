"""From the discovery cohorts and the settings to a plan, refusing a design that cannot run."""

from collections.abc import Sequence

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.cohorts.genes import match_features
from bloodsig.cohorts.shared_genes import describe_overlap, gene_features, stacked
from bloodsig.discovery.candidate_genes import how_to_name, limit_candidates
from bloodsig.discovery.comparable import is_enough
from bloodsig.discovery.plan import Choices, Plan
from bloodsig.errors import InputError, examples
from bloodsig.models.preprocessing import MAX_MISSING
from bloodsig.outcomes.labels import Labels
from bloodsig.study import Discovery
from bloodsig.study.discovery import SHARED

MIN_PANEL_FOUND = 0.5


def make_plan(
    discovery: CohortSet,
    settings: Discovery,
    seed: int,
    candidates: Sequence[str] | None = None,
    excluded: Sequence[str] = (),
    others: Sequence[Cohort] = (),
) -> Plan:
    """`others` are the cohorts that are not for discovery. Raises InputError for a design that cannot run."""
    choices = Choices(settings=settings, seed=seed)
    cohort = _one_cohort(discovery, choices)
    labels = Labels.of(cohort.design, cohort.info.outcome)
    choices.warnings += labels.outcome.check_discovery(labels.y, labels.cohorts)
    _match_panel(choices, cohort)
    sharing = [*(discovery if len(discovery) > 1 else ()), *others] if settings.candidates == SHARED else []
    limit_candidates(choices, cohort, candidates, excluded, sharing)
    plan = Plan.of(cohort, choices)
    try:
        plan.splits.check()
    except InputError as error:
        raise InputError(f"Cohort {' and '.join(map(repr, discovery.names))}: {error}") from error
    return plan


def _one_cohort(discovery: CohortSet, choices: Choices) -> Cohort:
    cohorts = discovery.each_person_once()
    if len(cohorts) == 1:
        return next(iter(cohorts))
    for cohort in cohorts:
        if dropped := len(discovery[cohort.name].design) - len(cohort.design):
            said = f"{dropped:,} samples of {cohort.name!r} are from people in an earlier discovery cohort"
            if not len(cohort.design) or not is_enough(Labels.of(cohort.design, cohort.info.outcome)):
                raise InputError(
                    f"{said}, which leaves too few. If they are other people, give them other ids."
                )
            choices.warnings.append(f"{said}, and are used there only.")
    ids = gene_features(cohorts)
    cohort, choices.genes = stacked(cohorts, ids, choices.settings.adjust_for), describe_overlap(ids)
    for member in cohorts:
        try:
            cohort.info.outcome.settled(member.design, "discovery")
        except InputError as error:
            choices.warnings.append(
                f"In cohort {member.name!r}, with the setting that all cohorts share: {error}"
            )
    for key in ("covariates", "cell_counts"):
        named = {name.casefold(): name for member in cohorts for name in getattr(member.info.spec, key)}
        if unused_names := [
            named[k] for k in named if k not in map(str.casefold, getattr(cohort.info.spec, key))
        ]:
            choices.warnings.append(
                f"Not used, since not every discovery cohort has it in `{key}`: {examples(unused_names)}."
            )
    return cohort


def _match_panel(choices: Choices, cohort: Cohort) -> None:
    """Find the cohort's features for the names in `panel`, and warn of those that it lacks."""
    if not (names := list(choices.settings.panel or ())):
        return
    matched = match_features(pd.DataFrame({"symbol": names, "entrez": ""}, names), cohort)["feature"]
    blank = cohort.expression.reindex(columns=matched).isna()
    gaps = blank.groupby(cohort.sample_names["cohort"].to_numpy()).mean().min().to_numpy()
    lacking = matched.index[gaps > MAX_MISSING]
    lacks = "The discovery cohorts lack" if cohort.is_stack else f"Cohort {cohort.name!r} lacks"
    message = f"{lacks} {len(lacking)} of the panel's {len(names)} features: {examples(lacking, 50)}."
    if len(names) - len(lacking) <= MIN_PANEL_FOUND * len(names):
        raise InputError(f"{message} {how_to_name(cohort)}")
    choices.given = list(matched.drop(lacking).unique())
    choices.warnings += [f"{message} It is fitted without them."] if len(lacking) else []
