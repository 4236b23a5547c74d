"""External validation: each signature's predictions for other people, scored."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet, keep_samples
from bloodsig.cohorts.genes import match_features
from bloodsig.cohorts.label_matching import SEVERAL_PEOPLE
from bloodsig.errors import InputError, examples
from bloodsig.external.clinical_utility import HeldOut, decision_curves, score_in_cohort
from bloodsig.external.dataset_shift import diagnose
from bloodsig.external.published import LeadPredictions
from bloodsig.external.replication import orientation
from bloodsig.external.scored_people import has_enough, shortage
from bloodsig.external.transfer import Transfer, as_ct_table, locked, transfer
from bloodsig.external.validation_cohort import ValidationCohort
from bloodsig.results.result_tables import LEAD, ResultTables
from bloodsig.signature import formula
from bloodsig.signature.adaptation import far_covariates
from bloodsig.signature.panel_match import label
from bloodsig.signature.signature import Signature
from bloodsig.stats.scorer import prediction_table
from bloodsig.study import Study
from bloodsig.table_codes import AS_ASSAY, EXTERNAL, IMPUTED, REFERENCE, UNADJUSTED


def validate(
    study: Study, concluded: ResultTables, cohort: Cohort, discovery: CohortSet, results: ResultTables
) -> LeadPredictions | None:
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
    signatures = (concluded.signatures[path] for path in sorted(concluded.signatures) if path != LEAD)
    transfers = {
        s.model: _unless_too_blank(transfer(s, cohort, discovery, to_score=True)) for s in signatures
    }
    knows_mean = any(carried.knows_mean and not carried.refusal for carried in transfers.values())

    @cache
    def among(rows: tuple[bool, ...]) -> ValidationCohort:
        return ValidationCohort(
            keep_samples(cohort, pd.Series(rows, cohort.design.index)), lead, study.seed, knows_mean
        )

    everyone = among((True,) * len(cohort.design))
    scored = {name: among(tuple(each.complete)) for name, each in transfers.items() if not each.refusal}
    # The null models, the covariates and the decision curves are for the people whom the lead scores.
    external = scored.get(lead.model, everyone)
    models: dict[str, HeldOut] = {}
    external.describe(results)
    for name, carried in transfers.items():
        carried.record(results)
        carried.say_how(results)
        if carried.used and not carried.complete.all():
            _with_blanks_filled(carried, everyone, results)
        if name in scored:
            held_out = _score(study, carried, scored[name], discovery, name == lead.model, results)
            models |= {name: held_out} if scored[name] is external else {}
            _as_assay(concluded, carried, discovery, among, results.about("assay"))
    main = external.main
    if models:
        geneless = _without_genes(concluded, external, models, results)
        decision_curves(main.scorer, models | geneless, study.decision, results)
    if lead.model not in models:
        return None
    return LeadPredictions(lead.model, main.scorer, models[lead.model].predicted, main.design.index)


def _score(
    study: Study,
    carried: Transfer,
    external: ValidationCohort,
    discovery: CohortSet,
    is_lead: bool,
    results: ResultTables,
) -> HeldOut:
    signature, name, main = carried.fitted, carried.fitted.model, external.main
    predicted = carried.predictions()
    tables = external.assess(signature, predicted)
    tables["external_verdict"] = tables["external_verdict"].assign(lead=is_lead, way=carried.way)
    results.add_rows(tables | diagnose(carried, main.design.index, discovery), model=name)
    share = np.asarray(signature.outcome_mean)
    held_out = HeldOut(name, EXTERNAL, main.array(predicted), share, signature.threshold)
    score_in_cohort(main, held_out, study.decision, results)
    same_ids = carried.matched.mapping["matched_by"].eq("id").all() and not signature.cohorts
    if carried.way == "adapted" and same_ids and carried.cohort.info.scale == signature.scale:
        scores = main.scores(locked(signature, carried.cohort, next(iter(discovery)), "").predictions())
        results.add_rows({"performance": scores}, model=name, estimate=UNADJUSTED)
    return held_out


def _as_assay(
    concluded: ResultTables,
    carried: Transfer,
    discovery: CohortSet,
    among: Callable[[tuple[bool, ...]], ValidationCohort],
    results: ResultTables,
) -> None:
    """The score of the panel and its reference genes alone, adapted as a table of Ct values would be."""
    signature, cohort = carried.fitted, carried.cohort
    if not (signature.features and "assay" in concluded):
        return
    genes = concluded["assay"]
    genes = genes[(genes["model"] == signature.model) & (genes["role"] == REFERENCE)].set_index("feature")
    matched = match_features(genes, cohort, platform=signature.platform)["feature"]
    references = list(matched[matched != ""].unique())
    if len(absent := genes[matched == ""]):
        consequence = (
            "which its score as an assay leaves out" if references else "so it is not scored as an assay"
        )
        names = examples(map(label, absent.index, absent["symbol"]))
        results.say(
            "info", f"This cohort lacks the reference genes {names}, {consequence}.", model=signature.model
        )
    if not (references or signature.ratio):
        return
    assayed = _unless_too_blank(
        transfer(signature, as_ct_table(cohort, references), discovery, to_score=True)
    )
    if assayed.refusal:
        results.say("info", f"Not scored as an assay. {assayed.refusal}", model=signature.model)
        return
    scores = among(tuple(assayed.complete)).main.scores(assayed.predictions())
    results.add_rows({"performance": scores}, model=signature.model, estimate=AS_ASSAY)


def _unless_too_blank(carried: Transfer) -> Transfer:
    if carried.refusal or not (why := shortage(keep_samples(carried.cohort, carried.complete))):
        return carried
    return replace(carried, refusal=f"Too few samples have a value for every panel gene. {why}")


def _with_blanks_filled(carried: Transfer, everyone: ValidationCohort, results: ResultTables) -> None:
    """Blanks need not be random, so the score of all the samples shows what leaving some out did."""
    name, blank = carried.fitted.model, carried.values.isna().any()
    genes = examples(map(label, blank.index[blank], carried.matched.mapping["symbol"][blank.index[blank]]))
    results.say(
        "warning",
        f"{(~carried.complete).sum():,} of {len(carried.complete):,} samples lack a value for a "
        f"panel gene ({genes}). They are not scored, as `bloodsig predict` would not score them. The "
        f"estimate `{IMPUTED}` includes them, with each blank at its gene's median.",
        model=name,
    )
    scores = everyone.main.scores(carried.predictions())
    results.add_rows({"performance": scores}, model=name, estimate=IMPUTED)


def _with_known_covariates(lead: Signature, cohort: Cohort, results: ResultTables) -> Cohort:
    known = formula.known_covariates(lead, cohort.samples)
    results.say("warning", *far_covariates(lead, cohort.samples))
    if unknown := (~known.all(axis=1)).sum():
        names = examples(known.columns[~known.all()])
        results.say(
            "warning",
            f"{unknown:,} samples are left out: discovery never saw their category of {names}, or saw it in "
            f"under {SEVERAL_PEOPLE} people.",
        )
    return keep_samples(cohort, known.all(axis=1))


def _without_genes(
    concluded: ResultTables, external: ValidationCohort, models: dict[str, HeldOut], results: ResultTables
) -> dict[str, HeldOut]:
    """The covariates' own models, where every sample here has those columns."""
    main, geneless = external.main, {}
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
        share = signature.outcome_mean
        if external.known_mean is not None:
            share = external.known_mean
            moved = signature.outcome.at_mean(main.array(predicted)[0], share)
            predicted = pd.DataFrame(moved, main.design.index, predicted.columns)
        geneless[name] = HeldOut(name, EXTERNAL, main.array(predicted), np.asarray(share))
        names = pd.DataFrame({"cohort": external.cohort.name, "sample": main.design.index})
        tables = {
            "performance": main.scores(predicted, signature.outcome.metrics(share)),
            "predictions": prediction_table(names, main.labels, main.array(predicted)),
        }
        results.add_rows(tables, model=name, estimate=EXTERNAL)
        held_out = {key: model.predicted for key, model in (models | geneless).items()}
        results.add_rows(
            {"comparisons": main.scorer.differences(held_out, [(model, name) for model in models])}
        )
    return geneless
