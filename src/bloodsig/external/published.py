"""Published signatures, each scored by its own formula, and set against the lead on the same people."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.cohorts.genes import match_features
from bloodsig.errors import InputError, examples
from bloodsig.external.clinical_utility import HeldOut, score_in_cohort, warn_of_rough_threshold
from bloodsig.external.replication import orientation
from bloodsig.external.scored_people import everyone, is_fallback
from bloodsig.ingest.gmt import read_gmt
from bloodsig.outcomes.binary import Binary
from bloodsig.outcomes.classes import REST
from bloodsig.results.models import MODELS
from bloodsig.results.result_tables import ResultTables
from bloodsig.signature.fixed_scores import FixedScore
from bloodsig.signature.signature import Signature
from bloodsig.stats.class_scores import as_binary
from bloodsig.stats.pooling import cohort_weight
from bloodsig.stats.scored_samples import ScoredSamples
from bloodsig.stats.scorer import Scorer
from bloodsig.study import Study
from bloodsig.study.library import APPROXIMATION, FromLibrary, was_found_in
from bloodsig.table_codes import EXTERNAL, GIVEN, OWN_FORMULA, PUBLISHED

_FOUND_HERE = (
    "It was found in these people, which flatters it. Pooled scores and comparisons leave this cohort out."
)


class LeadPredictions(NamedTuple):
    """The lead's held-out predictions in one cohort. `samples` names every row that the scorer has."""

    model: str
    scorer: Scorer
    predicted: np.ndarray
    samples: pd.Index


def read_published(study: Study, located: Mapping[str, Path]) -> list[FixedScore]:
    scores = [FixedScore.of_library(entry, study.predicted_outcome) for entry in study.from_library.values()]
    for entry in study.compare:
        if isinstance(entry, FromLibrary):
            continue
        if not isinstance(entry, str):
            scores.append(replace(FixedScore.of(entry), class_name=study.class_of(entry.class_name)))
        elif entry.lower().endswith(".json"):
            signature = Signature.load(located[entry])
            if signature.outcome.score_names:
                raise InputError(f"{entry} has a score for each class, and `compare` takes one score.")
            if not signature.features or signature.covariates:
                raise InputError(f"{entry} is no score of genes alone, so it cannot be compared.")
            if signature.outcome.runs_against(study.predicted_outcome):
                raise InputError(
                    f"{entry} predicts the {signature.outcome.meaning}, and this study has those labels the "
                    "other way round. Give its genes as `weights`, with the signs that suit this study."
                )
            name = f"{signature.study} {signature.model}"
            scores.append(
                FixedScore.of_signature(entry if name in [f.name for f in scores] else name, signature)
            )
        else:
            scores += map(FixedScore.of, read_gmt(located[entry]))
    names = [score.name for score in scores]
    for name in names:
        if names.count(name) > 1 or name in MODELS:
            raise InputError(
                f"`compare`: the name {name!r} is taken, by another signature or one of bloodsig's models."
            )
    return scores


def given_coefficients(study: Study, discovery: CohortSet) -> list[FixedScore]:
    """A given panel's own, if it has any. A probe that it names takes its gene from a discovery cohort."""
    if not (study.discovery and isinstance(coefficients := study.discovery.panel, dict)):
        return []
    panel = pd.DataFrame(
        {"symbol": list(coefficients), "entrez": "", "coefficient": coefficients.values()}, list(coefficients)
    )
    first = next(iter(discovery))
    features = match_features(panel, first)["feature"]
    genes = first.features[["symbol", "entrez"]].reindex(features).set_axis(panel.index)
    panel = genes.fillna(panel).assign(coefficient=panel["coefficient"])
    by_feature = panel.groupby(features.mask(features == "", panel.index), sort=False)
    summed = by_feature.agg({"symbol": "first", "entrez": "first", "coefficient": "sum"})
    return [FixedScore(PUBLISHED, summed, platform=first.info.platform)]


def score_published(
    study: Study,
    published: Sequence[FixedScore],
    cohort: Cohort,
    lead: LeadPredictions | None,
    results: ResultTables,
) -> None:
    """With `classes`, each signature is scored on its class against the rest, and so is the lead."""
    for name in dict.fromkeys(fixed.class_name for fixed in published):
        scores, binary, lead_here = [fixed for fixed in published if fixed.class_name == name], cohort, lead
        if name:
            binary = class_against_rest(cohort, name)
            if lead:
                code = cohort.info.outcome.score_names.index(name)
                scorer, predicted = as_binary(lead.scorer, lead.predicted, code)
                lead_here = lead._replace(scorer=scorer, predicted=predicted)
            if not binary.design["outcome"].any():
                for fixed in scores:
                    results.say("not_run", f"Not scored, since no one here is {name}.", model=fixed.name)
                continue
        _score_each(study, scores, binary, lead_here, results)


def class_against_rest(cohort: Cohort, name: str) -> Cohort:
    outcome = cohort.info.outcome
    design = cohort.design.assign(outcome=(cohort.design["outcome"] == outcome.score_names.index(name)) * 1.0)
    binary = Binary(column=outcome.column, case=[name], control=[REST])
    return replace(cohort, design=design, info=cohort.info.model_copy(update={"outcome": binary}))


def _score_each(
    study: Study,
    published: Sequence[FixedScore],
    cohort: Cohort,
    lead: LeadPredictions | None,
    results: ResultTables,
) -> None:
    outcome = lead.scorer.labels.outcome if lead else cohort.info.outcome  # the lead's has its horizon
    scored = ScoredSamples(cohort.name, cohort.design[~is_fallback(cohort)], outcome, study.seed)
    metrics = [metric for metric in scored.scorer.metrics if metric.scale_free]
    for fixed in published:
        if (score := _by_its_formula(study, fixed, cohort, results)) is None:
            continue
        score, performance = score[scored.design.index], scored.scores(score, metrics)
        if performance.set_index("metric").at[outcome.pooled, "high"] < outcome.metric(outcome.pooled).chance:
            check = "it suits these cases and controls" if fixed.citation else "up and down are not swapped"
            results.say(
                "warning", f"It scores clearly worse than chance. Check that {check}.", model=fixed.name
            )
        estimate = GIVEN if fixed.name == PUBLISHED and cohort.info.spec.role == "discovery" else EXTERNAL
        each = {"sample": score.index, **outcome.observed_columns(scored.labels.y), "score": score.to_numpy()}
        tables = {"performance": performance, "published_scores": pd.DataFrame(each)}
        results.add_rows(tables, model=fixed.name, estimate=estimate)
        score_in_cohort(
            scored, HeldOut(fixed.name, estimate, scored.array(score), None), study.decision, results
        )
        if lead:
            both = {lead.model: lead.predicted, fixed.name: score.reindex(lead.samples).to_numpy()[None]}
            results.add_rows(
                {"_differences": paired_difference(lead.scorer, both, [(lead.model, fixed.name)])}
            )
    if not all(fixed.citation and fixed.accessions for fixed in published):
        results.say(
            "info",
            "A published signature may have been trained on these people, which would flatter it here.",
        )
    warn_of_rough_threshold(study.decision, scored.labels, results)
    if lead and study.discovery and (adjusted := study.discovery.adjust_for):
        results.say(
            "warning",
            f"This study's panel also uses {examples(adjusted, 20)}, and the published signatures use genes "
            "alone. A difference in the panel's favour may not come from its genes.",
        )


def _by_its_formula(
    study: Study, fixed: FixedScore, cohort: Cohort, results: ResultTables
) -> pd.Series | None:
    """Each sample's score, turned to rise with the cohort's outcome; None if too many genes are missing."""
    whole = everyone(cohort)
    matched, found_here = fixed.match(whole), was_found_in(fixed.accessions, cohort.info.spec)
    described = "Scored by its own formula, on log2 values." + f" {APPROXIMATION}" * fixed.approximate
    tables = matched.tables(OWN_FORMULA, described, matched.refusal)
    tables["transfer"]["found_here"] = found_here
    if fixed.class_name:
        tables["transfer"]["class"] = fixed.class_name
    results.add_rows(tables, model=fixed.name)
    if matched.refusal:
        results.say("not_run", f"Not scored. {matched.refusal}", model=fixed.name)
        return None
    warnings = [*matched.warnings, *matched.blanks_filled(cohort, "the cohort's median")]
    results.say("warning", *warnings, *[_FOUND_HERE] * found_here, model=fixed.name)
    sign = orientation(fixed.outcome or study.predicted_outcome, cohort.info.outcome)
    return sign * fixed.score(matched, whole)


def paired_difference(
    scorer: Scorer, predictions: Mapping[str, np.ndarray], pairs: list[tuple[str, str]]
) -> pd.DataFrame:
    """In the metric that needs no level, for pooling with other cohorts."""
    outcome = scorer.labels.outcome
    table = scorer.differences(predictions, pairs, [outcome.metric(outcome.pooled)])
    table = table.dropna(subset="difference").rename(columns={"difference": "value"})
    return table.assign(weight=cohort_weight(scorer.labels.take(scorer.rows)))
