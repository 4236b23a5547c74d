"""Score every fitted signature in one validation cohort."""

from pathlib import Path

from bloodsig.analyses.diagnosis import diagnose
from bloodsig.analyses.external import (
    EXTERNAL,
    MIN_STRATUM,
    SIX_MONTH,
    UNADJUSTED,
    ExternalCohort,
    null_models,
    predictions_of,
)
from bloodsig.analyses.people import is_fallback
from bloodsig.analyses.replication import orientation
from bloodsig.analyses.transfer import locked, transfer
from bloodsig.cohorts.cohort import Cohort
from bloodsig.errors import examples
from bloodsig.models.signature import Signature
from bloodsig.pipeline.steps.other_cohort import Findings, without_shared
from bloodsig.study import Study


def validate(study: Study, cohort: Path, discovery: Path, fit: Path, out: Path) -> None:
    whole, training = Cohort.load(cohort), Cohort.load(discovery)
    findings = Findings("validate", whole.name)
    kept = without_shared(whole, training, findings)
    lead = Signature.load(fit / "signature.json")
    if orientation(lead.outcome, kept.info.outcome) < 0:
        findings.say(
            "not_run",
            f"The outcome {kept.info.outcome.column!r} runs the opposite way to {lead.outcome.column!r}, so "
            "predictions cannot be scored against it. Replication still tests the direction.",
        )
    elif findings.has_enough(kept.design.loc[~is_fallback(kept), "subject"]):
        external = ExternalCohort(kept, study.seed, lead.outcome_mean)
        _describe(external, lead, findings)
        for path in sorted((fit / "signatures").glob("*.json")):
            _validate_one(study, Signature.load(path), lead.model, external, training, findings)
    findings.write(out)


def _describe(external: ExternalCohort, lead: Signature, findings: Findings) -> None:
    """What holds for every signature: the null models, the strata and the 6-month pairs."""
    for name, constant in null_models(lead, external.cohort.design.index).items():
        findings.add({"performance": external.performance(constant)}, model=name)
    if external.small_strata:
        small = examples(external.small_strata)
        findings.say("info", f"Strata with fewer than {MIN_STRATUM} samples are not scored apart: {small}.")
    if SIX_MONTH in external.observed:
        findings.add({"external_linearity": external.linearity()})
        use = (
            "scored apart, as a sensitivity analysis" if SIX_MONTH in external.scorers else "too few to score"
        )
        findings.say(
            "info",
            f"{len(external.observed[SIX_MONTH])} samples have only a 6-month follow-up. Their change is "
            f"multiplied by {external.stretch:g}, which assumes a steady rate, and they are {use}.",
        )


def _validate_one(
    study: Study,
    signature: Signature,
    lead: str,
    external: ExternalCohort,
    training: Cohort,
    findings: Findings,
) -> None:
    assert study.discovery
    cohort, model = external.cohort, signature.model
    carried = transfer(signature, cohort, training)
    findings.add(carried.tables(), model=model)
    findings.say_how(carried, model)
    if carried.refusal:
        return
    tables = external.assess(signature, predictions_of(signature, carried), study.discovery.estimate)
    tables["external_verdict"] = tables["external_verdict"].assign(lead=model == lead, way=carried.way)
    findings.add(tables, model=model)
    samples = external.observed[EXTERNAL].index
    findings.add(diagnose(signature, carried, samples, cohort, training, study.seed), model=model)

    # `bloodsig predict` would accept this cohort's table as it is, so show what that would have given.
    same_ids = carried.mapping["matched_by"].eq("id").all()
    if carried.way == "standardised" and same_ids and cohort.info.scale == signature.scale:
        predicted = predictions_of(signature, locked(signature, cohort, training, "its ids are the same"))
        scores = external.scorers[EXTERNAL].scores(predicted, external.metrics)
        findings.add({"performance": scores}, model=model, estimate=UNADJUSTED)
