"""All that concerns one cohort, once the signatures are fitted."""

from bloodsig.analyses.biomarkers import compare_with_biomarkers
from bloodsig.analyses.cell_mix import describe_cells
from bloodsig.analyses.people import new_people
from bloodsig.analyses.published import score_published
from bloodsig.analyses.replication import replicate
from bloodsig.analyses.validation import validate
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.evaluation.result_tables import LEAD, ResultTables
from bloodsig.study import Study


def assess_cohort(
    study: Study, cohort: Cohort, discovery: CohortSet | None, concluded: ResultTables | None, published: list
) -> ResultTables:
    assert discovery and concluded and study.discovery
    results, spec = ResultTables("", cohort.name), cohort.info.spec
    describe_cells(cohort, results.about("cells"))
    lead = concluded.signatures[LEAD]
    signatures = [signature for path, signature in sorted(concluded.signatures.items()) if path != LEAD]
    if cohort.name not in discovery and (spec.role != "benchmark" or spec.biomarkers):
        cohort = new_people(cohort, discovery, results.about(_STEPS.get(spec.role, "biomarkers")))
    if spec.role == "validation":
        validate(lead, signatures, cohort, discovery, study.seed, results.about("validate"))
    if spec.role in ("validation", "replication"):
        replicate(lead, cohort, discovery, results.about("replicate"))
    if spec.biomarkers:
        compare_with_biomarkers(concluded, cohort, discovery, results.about("biomarkers"))
    if isinstance(study.discovery.panel, dict) and spec.role in ("discovery", "validation"):
        score_published(study.discovery.panel, cohort, discovery, study.seed, results.about("published"))
    return results


_STEPS = {"validation": "validate", "replication": "replicate"}
