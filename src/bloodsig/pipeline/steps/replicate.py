"""Test the lead signature's genes, and their composite, against one other cohort's label."""

import hashlib
from pathlib import Path

from bloodsig.analyses.people import is_fallback
from bloodsig.analyses.replication import orientation, replicate_terms
from bloodsig.analyses.terms import Terms
from bloodsig.analyses.transfer import origin, transfer
from bloodsig.cohorts.cohort import Cohort
from bloodsig.models.signature import Signature
from bloodsig.pipeline.steps.other_cohort import Findings, without_shared
from bloodsig.study import Study

PEOPLE = "people.txt"  # lets the summary see that two cohorts hold the same people; it is not published


def replicate(study: Study, cohort: Path, discovery: Path, fit: Path, out: Path) -> None:
    whole, training = Cohort.load(cohort), Cohort.load(discovery)
    findings = Findings("replicate", whole.name)
    kept = without_shared(whole, training, findings)
    signature = Signature.load(fit / "signature.json")
    people = kept.design.loc[~is_fallback(kept), "subject"]
    if not signature.features:
        findings.say("not_run", "The lead signature is empty, so there is nothing to replicate.")
    elif findings.has_enough(people):
        _replicate(study, signature, kept, training, findings)
    keys = {hashlib.sha256(f"{origin(kept)}\0{person}".encode()).hexdigest() for person in people}
    (out / PEOPLE).write_text("\n".join(sorted(keys)))
    findings.write(out)


def _replicate(
    study: Study, signature: Signature, cohort: Cohort, training: Cohort, findings: Findings
) -> None:
    carried = transfer(signature, cohort, training)
    if cohort.info.spec.role != "validation":  # which has these rows already
        findings.add(carried.tables(), model=signature.model)
    findings.say_how(carried, f"The {signature.model} composite")
    terms = Terms.of(carried, None if carried.refusal else carried.composite)
    if terms.about.empty:
        return
    sign = orientation(signature.outcome, cohort.info.outcome)
    tables = replicate_terms(terms, sign, cohort, study.seed)
    findings.add(tables, model=signature.model, label=cohort.info.outcome.column)
    if cohort.design["subject"].duplicated().any():
        findings.say("info", "Some people gave several samples. Each counts once, by the mean of theirs.")
