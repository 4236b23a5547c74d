"""Compare the lead signature with one cohort's biomarkers."""

from pathlib import Path

from bloodsig.analyses.biomarkers import MIN_GROUP, concordance, out_of_fold_composite
from bloodsig.analyses.markers import Marker, read_markers
from bloodsig.analyses.statistics import MIN_PEOPLE
from bloodsig.analyses.terms import GENE, Terms
from bloodsig.analyses.transfer import transfer
from bloodsig.cohorts.cohort import Cohort
from bloodsig.models.signature import Signature
from bloodsig.pipeline.steps.folders import read_table
from bloodsig.pipeline.steps.other_cohort import Findings, without_shared
from bloodsig.study import Study


def biomarkers(study: Study, cohort: Path, discovery: Path, summary: Path, fit: Path, out: Path) -> None:
    measured, training = Cohort.load(cohort), Cohort.load(discovery)
    findings = Findings("biomarkers", measured.name)
    signature = Signature.load(fit / "signature.json")
    if measured.name != training.name:
        measured = without_shared(measured, training, findings)
    if not signature.features:
        findings.say(
            "not_run", "The lead signature is empty, so there is nothing to compare with biomarkers."
        )
    elif markers := _markers(measured, findings):
        _compare(study, signature, markers, measured, training, summary, findings)
    findings.write(out)


def _compare(
    study: Study,
    signature: Signature,
    markers: list[Marker],
    cohort: Cohort,
    training: Cohort,
    summary: Path,
    findings: Findings,
) -> None:
    assert study.discovery
    in_discovery, given = cohort.name == training.name, bool(study.discovery.panel)
    carried = transfer(signature, cohort, training)
    if in_discovery:
        predictions = read_table(summary, "predictions")
        predictions = predictions[predictions["estimate"] == study.discovery.estimate]
        composite = out_of_fold_composite(predictions, signature.model, signature.binary)
        caveat = (
            "The panel may have been chosen on these people, which would flatter every result here."
            if given
            else "The genes were selected on these people, so their own results are not independent evidence."
        )
        findings.say("info", f"The composite is each person's out-of-fold prediction. {caveat}")
    else:
        findings.say_how(carried, f"The {signature.model} composite")
        composite = None if carried.refusal else carried.composite
    terms = Terms.of(carried, composite)
    if terms.about.empty:
        return
    tables = concordance(terms, markers, cohort, signature.outcome.direction == "worse", in_discovery)
    for table in tables.values():
        table["selected_here"] = in_discovery & (given | (table["kind"] == GENE))
    findings.add(tables, model=signature.model)


def _markers(cohort: Cohort, findings: Findings) -> list[Marker]:
    """The markers that enough people have; the notes account for the rest."""
    usable = []
    for biomarker in cohort.info.spec.biomarkers:
        markers = read_markers(biomarker, cohort.samples)
        if not markers:
            findings.say("not_run", f"Nobody has a value for {biomarker.column}.")
        for marker in markers:
            name = f"{marker.name} ({marker.assay})" if marker.assay else marker.name
            subjects = cohort.design.loc[marker.values.index, "subject"]
            if subjects.nunique() < MIN_PEOPLE:
                findings.say("not_run", f"{name} needs {MIN_PEOPLE} people and has {subjects.nunique()}.")
                continue
            usable.append(marker)
            if biomarker.cutoff not in (None, marker.cutoff):
                findings.say(
                    "warning",
                    f"{name} uses its assay's cut-off of {marker.cutoff:g}, "
                    f"not the study's {biomarker.cutoff:g}.",
                )
            positive, negative = (subjects[marker.positive == side].nunique() for side in (1, 0))
            if marker.cutoff is not None and min(positive, negative) < MIN_GROUP:
                findings.say(
                    "warning",
                    f"{name} is not compared by status: at the cut-off of {marker.cutoff:g}, {positive} "
                    f"people are positive and {negative} negative. Is the cut-off this assay's?",
                )
    return usable
