"""The threshold, and what its calls got right."""

from collections.abc import Iterator

from bloodsig.report.lead import Lead
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where


def threshold_rule(lead: Lead) -> str:
    decision = lead.data.study.decision
    called = (
        f"The signature calls a sample positive at a probability of {lead.signature.threshold:.3g} or more"
    )
    if not (decision and decision.has_target):
        return f"{called}, which is the share of cases in training.{lead.design.default_threshold}"
    target = "sensitivity" if decision.sensitivity else "specificity"
    part = lead.design.held_out
    outside = " Validation used it unchanged." * bool(lead.data.cohorts("validation"))
    return (
        f"{called}, a threshold set on held-out predictions for a {target} of "
        f"{numbers.share(getattr(decision, target))}. In discovery, each {part} was called at the threshold "
        f"of the other {part}s.{outside}"
    )


def missed_target(lead: Lead) -> str:
    """Where the held-out calls fell short of the sensitivity or specificity that the study asks for."""
    decision = lead.data.study.decision
    if not (decision and decision.has_target) or lead.failed:
        return ""
    measure = "sensitivity" if decision.sensitivity else "specificity"
    rows, target = lead.held_out("thresholds", measure=measure), getattr(decision, measure)
    said = f"The target of {numbers.share(target)} {measure} was"
    if rows.empty:
        return ""
    if (short := rows[rows["value"] < target - 1e-9]).empty:
        return f"{said} met in {'every cohort' if len(rows) > 1 else rows['cohort'].item()}."
    decimals = 0 if (100 * (target - short["value"]) >= 1).all() else 1
    each = display.listed(f"{row.cohort} ({row.value:.{decimals}%})" for row in short.itertuples())
    count = f"{len(short)} of {len(rows)} cohorts: " * (len(rows) > 1)
    return f"{said} missed in {count}{each}."


def calls(lead: Lead, cohorts: list[str]) -> Iterator[str]:
    """For a study that asks for a decision. Several cohorts get the range of their figures."""
    rows = where(lead.held_out("thresholds"), cohort=cohorts)
    if rows.empty or lead.failed or not lead.data.study.decision:
        return
    phrases = []
    for measure in ("sensitivity", "specificity"):
        each = where(rows, measure=measure)
        spread = numbers.span(each["value"].min(), each["value"].max())
        phrases.append(
            f"{measure} {f'ran from {spread}' if len(each) > 1 else 'was ' + numbers.estimates(each)[0]}"
        )
    place = "Over the left-out cohorts" if len(cohorts) > 1 else f"In {cohorts[0]}"
    decision = lead.data.study.decision
    crossed = decision and decision.has_target and cohorts[0] in lead.cohort_names
    threshold = (
        f"a threshold set in the other {lead.design.held_out}s" if crossed else "the signature's threshold"
    )
    yield f"{place}, at {threshold}, {' and '.join(phrases)}."
