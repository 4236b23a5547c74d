"""External validation: each signature's predictions for other people, scored."""

import numpy as np

from bloodsig.analyses.diagnosis import diagnose
from bloodsig.analyses.in_use import HeldOut, decision_curves, describe_use
from bloodsig.analyses.people import has_enough
from bloodsig.analyses.published import Lead, score_effects
from bloodsig.analyses.replication import orientation
from bloodsig.analyses.transfer import locked, transfer
from bloodsig.analyses.validation_cohort import ValidationCohort
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet, keep_samples
from bloodsig.errors import InputError, examples
from bloodsig.evaluation.model_list import EXTERNAL
from bloodsig.evaluation.result_tables import LEAD, ResultTables
from bloodsig.models import formula
from bloodsig.models.signature import Signature
from bloodsig.study import Study

UNADJUSTED = "external_unadjusted"


def validate(
    study: Study, concluded: ResultTables, cohort: Cohort, discovery: CohortSet, results: ResultTables
) -> Lead | None:
    """Returns the lead's predictions, if it could be scored."""
    lead = concluded.signatures[LEAD]
    if orientation(lead.outcome, cohort.info.outcome) < 0:
        results.say(
            "not_run",
            f"The outcome {cohort.info.outcome.column!r} runs the opposite way to {lead.outcome.column!r}, "
            "so predictions cannot be scored against it. Replication still tests the direction.",
        )
        return None
    cohort = _with_known_covariates(lead, cohort, results)
    if not has_enough(cohort, results):
        return None
    external = ValidationCohort(cohort, lead, study.seed)
    external.describe(results)
    main, models = external.main, {}
    for signature in (concluded.signatures[path] for path in sorted(concluded.signatures) if path != LEAD):
        carried, name = transfer(signature, cohort, discovery), signature.model
        carried.record(results)
        carried.say_how(results, name)
        if carried.refusal:
            continue
        predicted = carried.predictions()
        tables = external.assess(signature, predicted)
        tables["external_verdict"] = tables["external_verdict"].assign(
            lead=name == lead.model, way=carried.way
        )
        results.add_rows(tables | diagnose(carried, main.design.index, discovery), model=name)
        values, threshold = main.array(predicted), signature.threshold
        results.add_rows({"_scores": score_effects(main.scorer, values)}, model=name, estimate=EXTERNAL)
        called = None if threshold is None else (values[..., 0] >= threshold) * 1.0
        models[name] = HeldOut(name, EXTERNAL, values, signature.outcome_mean, threshold, called)
        describe_use(main.scorer, main.design, models[name], study.decision, results)
        same_ids = carried.matched.mapping["matched_by"].eq("id").all() and not signature.cohorts
        if carried.way == "adapted" and same_ids and cohort.info.scale == signature.scale:
            scores = main.scores(locked(signature, cohort, next(iter(discovery)), "").predictions())
            results.add_rows({"performance": scores}, model=name, estimate=UNADJUSTED)
    if models:
        geneless = _without_genes(concluded, external, models, results)
        decision_curves(main.scorer, models | geneless, study.decision, results)
    if lead.model not in models:
        return None
    return Lead(lead.model, main.scorer, models[lead.model].predicted, main.design.index)


def _with_known_covariates(lead: Signature, cohort: Cohort, results: ResultTables) -> Cohort:
    known = formula.covariate_contributions(lead, cohort.samples).notna()
    if unknown := (~known.all(axis=1)).sum():
        names = examples(known.columns[~known.all()])
        results.say(
            "warning", f"{unknown:,} samples are left out: discovery never saw their category of {names}."
        )
    return keep_samples(cohort, known.all(axis=1))


def _without_genes(
    concluded: ResultTables, external: ValidationCohort, models: dict[str, HeldOut], results: ResultTables
) -> dict[str, HeldOut]:
    """The covariates' own models, where every sample here has those columns."""
    main, found = external.main, {}
    for text in concluded["_geneless"]["signature"] if "_geneless" in concluded else ():
        signature = Signature.model_validate_json(text)
        name, columns = signature.model, external.cohort.samples
        try:
            predicted = formula.predictions(signature, formula.covariate_contributions(signature, columns))
        except InputError:
            predicted = None
        if predicted is None or np.isnan(main.array(predicted)).any():
            needed = examples(signature.covariate_columns, 20)
            results.say(
                "info", f"Not compared with the covariates alone, which needs {needed} for every sample."
            )
            continue
        found[name] = HeldOut(name, EXTERNAL, main.array(predicted), signature.outcome_mean)
        results.add_rows({"performance": main.scores(predicted)}, model=name, estimate=EXTERNAL)
        held_out = {key: own.predicted for key, own in (models | found).items()}
        results.add_rows(
            {"comparisons": main.scorer.differences(held_out, [(model, name) for model in models])}
        )
    return found
