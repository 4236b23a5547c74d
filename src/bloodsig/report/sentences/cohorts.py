"""Who was in each cohort and what was found there, in sentences fit for a paper."""

import re
from collections.abc import Iterator

import pandas as pd

from bloodsig.outcomes.metrics import ALPHA
from bloodsig.report.data import ReportData
from bloodsig.report.lead import Lead
from bloodsig.report.outcome_kinds import OutcomeWording
from bloodsig.report.scores import in_these_cohorts
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.table_codes import ADJUST_FOR, COMPOSITE, EXTERNAL, GENE, SIX_MONTH

_NAMED_GENES = 10
ADAPTED = ", adapted to the cohort's level"


def size(people: int, samples: int, outcomes: str = "") -> str:
    """Such as "40 people (52 samples: 20 cases, 32 controls)"."""
    detail = ": ".join(filter(None, [numbers.counted(samples, "sample") * int(samples != people), outcomes]))
    return numbers.counted(people, "person") + f" ({detail})" * bool(detail)


def outcome_counts(data: ReportData, cohort: pd.Series) -> str:
    return data.outcome(cohort["cohort"]).cohort_counts(cohort)


def cohort_size(data: ReportData, cohort: str) -> str:
    row = data.table("cohorts", cohort=cohort).iloc[0]
    return size(row["people"], row["samples"], outcome_counts(data, row))


def discovery_size(lead: Lead) -> str:
    """Anyone who is in two of the cohorts counts once, and only the samples can then be counted."""
    scored, cohorts = (
        lead.each("predictions", model=lead.model, estimate=lead.estimate, repeat=1),
        lead.each("cohorts"),
    )
    outcomes = scored_counts(lead, lead.outcome, scored)
    if len(scored) == cohorts["samples"].sum():
        return size(cohorts["people"].sum(), len(scored), outcomes)
    return numbers.counted(len(scored), "sample") + f" ({outcomes})" * bool(outcomes)


def scored_size(lead: Lead, verdict: pd.Series) -> str:
    """Those whom a validation cohort's score rests on, who can be fewer than the cohort."""
    scored = lead.data.table("predictions", cohort=verdict["cohort"], model=lead.model, estimate=EXTERNAL)
    return size(
        verdict["people"], verdict["n"], scored_counts(lead, lead.data.outcome(verdict["cohort"]), scored)
    )


def scored_counts(lead: Lead, outcome: OutcomeWording, scored: pd.DataFrame) -> str:
    """Events come from the Kaplan-Meier table, in which each person counts once."""
    curves = where(lead.held_out("kaplan_meier"), cohort=list(scored["cohort"].unique()))
    return outcome.cohort_counts(curves[["events"]].sum()) if len(curves) else outcome.counts(scored)


def case_mix(lead: Lead) -> str:
    return lead.outcome.spec.case_mix


def case_mix_caveat(lead: Lead) -> str:
    """For a calibration plot of an adapted cohort."""
    return (
        f"Adapting used the cohort's {case_mix(lead)}, so read the slope of the bins, and not their height. "
        f"Predictions still assume the {case_mix(lead)} in training."
    )


def case_mix_method(lead: Lead) -> str:
    if not lead.outcome.spec.has_case_mix:
        return "Its outcomes were not used for that."
    return (
        f"The part of that mean that is due to the cohort's {case_mix(lead)} was kept, by each gene's "
        "slope on the outcome in training. The null model and the comparators were given that "
        f"{case_mix(lead)} too."
    )


def reasons_left_out(data: ReportData, cohort: str, of_class: str | None = None) -> pd.Series:
    """The number of samples, by reason."""
    lost = data.table("sample_account", cohort=cohort, kept=False)
    reasons = (lost[lost["class"] == of_class] if of_class else lost).get("reason", [])
    reasons = pd.Series(data.identifiers.hide(reasons), dtype=str)
    return reasons.str.removesuffix(" (`where`)").str.removesuffix(" (`where_not`)").value_counts()


def left_out(data: ReportData, cohort: str) -> Iterator[str]:
    if len(reasons := reasons_left_out(data, cohort)):
        read, total = len(data.table("sample_account", cohort=cohort)), reasons.sum()
        why = "; ".join(f"{reason} ({count:,})" for reason, count in reasons.items())
        yield f"Of the {read:,} samples read for {cohort}, {total:,} {_was(total)} left out: {why}."
    shared = data.table("shared_people", cohort=cohort)
    if len(shared) and (people := shared["people_dropped"].max()):
        yield (
            f"From {cohort}, {size(people, shared['samples_dropped'].max())} who {_was(people)} also in "
            f"{data.discovery} {_was(people)} removed before testing."
        )
    for count in data.table("performance", cohort=cohort, estimate=SIX_MONTH).get("n", [])[:1]:
        yield f"In {cohort}, {count:,} samples with only 6 months of follow-up were scored separately."


def _was(count: int) -> str:
    return "was" if count == 1 else "were"


def genes_used(lead: Lead, cohort: str, name_missing: bool = False) -> str:
    """Such as "22 of the panel's 26 genes"; empty if the panel was never looked for in this cohort."""
    rows = lead.data.table("mapping", cohort=cohort, model=lead.model)
    if rows.empty:
        return ""
    matched = rows["matched_feature"] != ""
    if matched.all():
        return f"all {len(rows):,} panel genes" if len(rows) > 1 else "the panel's one gene"
    missing = list(pd.Series(display.genes(rows), rows.index)[~matched])
    if len(missing) > _NAMED_GENES:
        missing[_NAMED_GENES:] = [f"{len(missing) - _NAMED_GENES:,} more"]
    return (
        f"{matched.sum():,} of {len(rows):,} panel genes"
        + f" (without {display.listed(missing)})" * name_missing
    )


def not_tested(lead: Lead, cohort: str) -> str:
    """Why the signature has no result in this cohort."""
    reasons = lead.data.notes("validate", "replicate", cohort=cohort, level="not_run").rows
    return " ".join(reasons.sort_values("minor", kind="stable")["message"][:1]) if len(reasons) else ""


def chance_caveat(lead: Lead) -> str:
    return f"The panel {lead.failure}, so this may mean nothing."


def external_score(lead: Lead, cohort: str) -> pd.Series:
    return where(lead.held_out("performance", metric=lead.metric), cohort=cohort).iloc[0]


def _gains(lead: Lead, cohort: str) -> pd.DataFrame:
    """The first is in the headline metric, or else in the outcome's primary one."""
    key = {"cohort": cohort, "model": lead.model, "metric": [lead.metric, lead.outcome.primary]}
    return lead.data.table("comparisons", baseline=ADJUST_FOR, **key)


def gain(lead: Lead, cohort: str) -> str:
    """What the genes add to the columns that the study adjusts for, where that is known."""
    if (gains := _gains(lead, cohort)).empty:
        return ""
    row = next(in_these_cohorts(gains).itertuples())
    added = numbers.estimate(row.difference, row.low, row.high, signed=True)
    metric = f" in {lead.outcome.label(row.metric)}" * (row.metric != lead.metric)
    alone = lead.data.table("performance", cohort=cohort, model=ADJUST_FOR, metric=row.metric)
    poor = len(alone) and round(alone["value"].iloc[0], 2) < lead.outcome.metric(row.metric).chance
    return (
        f"the genes added {added}{metric} to {lead.adjusted_for} alone"
        + ", which scored under chance" * bool(poor)
    )


def validation_answer(lead: Lead, verdict: pd.Series) -> str:
    """With `adjust_for`, a yes needs the genes to add to those columns, as it does in discovery."""
    if verdict["beats_chance"] and lead.failed:
        return "unclear"
    if verdict["beats_chance"]:
        gains = _gains(lead, verdict["cohort"])
        return "yes" if not lead.adjusted_for or (len(gains) and gains["low"].iloc[0] > 0) else "not shown"
    return "no" if verdict["high"] <= lead.chance else "not shown"


def validation_finding(lead: Lead, verdict: pd.Series) -> str:
    score = re.split(r"(?<=\.) ", verdict["message"])[0]
    if added := gain(lead, verdict["cohort"]):
        score += f" Here {added}."
    if lead.failed:
        return score + f" {chance_caveat(lead)}" * bool(verdict["beats_chance"])
    if not verdict["agreement"]:
        return score
    how = {
        "within": "agrees with",
        "unclear": "is too uncertain to compare with",
        "above": "is above",
        "below": "is below",
    }
    difference = verdict["value"] - verdict["internal_value"]
    bounds = numbers.span(verdict["difference_low"], verdict["difference_high"], signed=True)
    return (
        f"{score} The score {how[verdict['agreement']]} discovery's "
        f"{numbers.number(verdict['internal_value'])} (difference {numbers.number(difference, signed=True)}, "
        f"95% interval {bounds})."
    )


def replication(lead: Lead, cohort: str) -> tuple[str, str]:
    """The answer to "does it replicate?", and the evidence."""
    rows = lead.data.table("replication", cohort=cohort)
    for row in where(rows, kind=COMPOSITE).itertuples():
        way = {"agrees": ", in the expected direction", "opposes": ", in the opposite direction"}
        unsure = " but not significant" * bool(row.direction and not row.p_adjusted < ALPHA)
        detail = (
            f"In {cohort} ({numbers.counted(row.people, 'person')}), the composite score of "
            f"{genes_used(lead, cohort)} had "
            f"{lead.data.outcome(cohort).rank_correlation.replace('Rank', 'rank')} {numbers.number(row.rho)} "
            f"(95% interval {numbers.span(row.low, row.high)}) with "
            f"{lead.data.outcome(cohort).correlate}{way.get(row.direction, '')}{unsure}."
        )
        if row.direction == "opposes" and row.p_adjusted < ALPHA:
            answer = "no"
        else:
            answer = "yes" if row.replicated and not lead.failed else "not shown"
        if lead.failed:
            return answer, detail + f" {chance_caveat(lead)}" * bool(row.replicated)
        genes = where(rows, kind=GENE)
        return answer, f"{detail} Single genes that replicated: {genes['replicated'].sum()} of {len(genes)}."
    return "not tested", not_tested(lead, cohort)


def censoring(data: ReportData) -> str:
    """What ADNI's time to conversion means, where a cohort uses it."""
    adni = (data.study.outcome_of(spec) for spec in data.study.cohorts if spec.adni)
    if not any(outcome.column.casefold() == "conversion_months" for outcome in adni):
        return ""
    return (
        "In a study of conversion, people who have not converted are censored at their last diagnosis. Death "
        "is treated as censoring, so a risk of conversion is the risk for someone who stays alive."
    )
