"""What a lab that takes up the signature must do, and can expect."""

from collections.abc import Iterator

from bloodsig.report.lead import Lead
from bloodsig.report.sentences.cohorts import case_mix
from bloodsig.report.sentences.decisions import missed_target
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.table_codes import AS_ASSAY, EXTERNAL, REFERENCE


def at_a_new_site(lead: Lead) -> Iterator[str]:
    """Paragraphs for the summary."""
    yield " ".join(_expected_score(lead))
    if target := missed_target(lead):
        yield f"{target} A threshold meets its target only on average, so check it at each new site."
    known = f", whose {case_mix(lead)} is known" * lead.outcome.spec.has_case_mix
    yield (
        "On another platform or in another lab, the signature must first be adapted: `bloodsig adapt` learns "
        f"the site's level from {lead.data.method['least_reference_samples']} or more of its samples{known}."
        + " The scores of adapted cohorts here assume that step, with the whole cohort as those samples."
        * bool(lead.adapted_cohorts)
    )
    yield f"{assay_genes(lead)} {assay_score(lead)}"


def _expected_score(lead: Lead) -> Iterator[str]:
    external = where(lead.held_out("performance", metric=lead.metric), estimate=EXTERNAL)
    if "next_low" in lead.headline:
        reach = numbers.span(lead.headline["next_low"], lead.headline["next_high"])
        yield f"In one more cohort like these, expect {lead.metric_name} from {reach}."
    else:
        yield (
            "One discovery cohort cannot show how sites differ, and a new site often scores lower than "
            "cross-validation does."
        )
    if len(external) == 1:
        yield (
            f"In the validation cohort {external['cohort'].item()}, {lead.metric_name} was "
            f"{numbers.estimates(external)[0]}."
        )
    elif len(external):
        reach = numbers.span(external["value"].min(), external["value"].max())
        yield f"In the {len(external)} validation cohorts, {lead.metric_name} ran from {reach}."


def assay_genes(lead: Lead) -> str:
    panel = f"An assay measures the panel's {numbers.counted(len(lead.panel), 'gene')}"
    if lead.signature.ratio:
        return f"{panel}. A ratio needs no reference gene, since the amount of RNA cancels from its score."
    if (references := lead.model_rows("assay", role=REFERENCE)).empty:
        return f"{panel}, and needs reference genes, which these data cannot supply."
    genes = display.listed(display.genes(references))
    return f"{panel}, and {genes} as {'references' if len(references) > 1 else 'a reference'}."


def assay_score(lead: Lead) -> str:
    if lead.signature.ratio or (rows := lead.scores(model=lead.model, estimate=AS_ASSAY)).empty:
        return ""
    row = rows.iloc[0]
    return (
        f"Relative to reference genes alone, the held-out {lead.metric_name} in discovery was "
        f"{numbers.with_interval(row['value'], row['low'], row['high'])}, against "
        f"{numbers.number(lead.headline['value'])} as reported."
        + " That leaves out the noise of qPCR itself."
        * (lead.signature.scale != "ct")
    )
