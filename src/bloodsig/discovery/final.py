"""The locked signature: a model fitted on all rows, with each discovery cohort's own level."""

from typing import Any

import numpy as np
import pandas as pd

from bloodsig import __version__
from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.cohorts.label_matching import OTHER, SEVERAL_PEOPLE
from bloodsig.cohorts.shared_genes import feature_ids
from bloodsig.discovery.fold_results import FoldResults
from bloodsig.discovery.left_out import average_intercept_offset
from bloodsig.models.model import Inputs, LinearFit
from bloodsig.outcomes.labels import Labels
from bloodsig.results.models import at_training_mix
from bloodsig.signature.adaptation import features_of, measured_as
from bloodsig.signature.background import learn_background
from bloodsig.signature.file import BatchCorrection, Covariate, Performance, Site
from bloodsig.signature.formula import at_prevalence
from bloodsig.signature.parts import as_cells
from bloodsig.signature.ratio import rebalanced
from bloodsig.signature.signature import Signature
from bloodsig.stats.slopes import centred_by_cohort, cohort_average, slopes
from bloodsig.stats.thresholds import as_adapted, choose_threshold
from bloodsig.study import Study
from bloodsig.table_codes import ADJUST_FOR, MEAN


def lock(
    study: Study, fold_results: FoldResults, discovery: CohortSet, name: str, fitted: LinearFit
) -> Signature:
    """Without its `performance` and `verdict`."""
    data, outcome = fold_results.data, fold_results.labels.outcome
    held_out = fold_results.observed(name)[..., 0]
    whole = fold_results.whole
    means = outcome.expected(Inputs().fit(whole, whole.stream(MEAN)).predict(whole.train))
    each = {code: means[rows][0].tolist() for code, rows in fold_results.labels.by_cohort().items()}
    mean = np.mean(list(each.values()), axis=0).tolist()
    threshold = mean if outcome.makes_calls else None
    if study.decision and study.decision.has_target:
        adapted = as_adapted(fold_results.labels, held_out, fold_results.whole.train.columns.get(ADJUST_FOR))
        threshold = choose_threshold(study.decision, fold_results.labels, adapted)
    panel, sites = _panel(fold_results, name, fitted, means), {}
    for code, cohort in enumerate(data.cohort_names):
        here = (
            threshold
            if threshold is None or mean == each[code]
            else float(at_prevalence(threshold, mean, each[code]))
        )
        sites[cohort] = _site(fold_results, discovery[cohort], code, panel, fitted, each[code], here)
    # In the file, one cohort's site is the signature's own, and needs no name.
    if len(sites) == 1:
        site = sites.popitem()[1]
    else:
        site = _average(sites, panel, fitted, fold_results.labels, mean, threshold)
    return Signature(
        **dict(site),
        bloodsig_version=__version__,
        study=study.name,
        model=name,
        ratio=fitted.inputs.panel.is_ratio,
        simulated=data.cohort.info.simulated,
        outcome=data.cohort.info.outcome,
        **_prediction_interval(fold_results, name),
        covariates=_covariates(fold_results, fitted),
        prevalence=study.decision.prevalence if study.decision else None,
        cohorts=sites,
        performance=[],
        verdict="",
        risk_bands=study.risk_bands,
    )


def performance_rows(scores: pd.DataFrame) -> list[Performance]:
    scores = scores[list(Performance.model_fields)]
    return [
        Performance(**row) for row in scores.astype(object).where(scores.notna(), None).to_dict("records")
    ]


def _prediction_interval(fold_results: FoldResults, name: str) -> dict[str, Any]:
    """It must also hold at a site that is adapted without labels, whose mean outcome is not known."""
    labels = fold_results.labels
    if not labels.outcome.predicts_value:
        return {"residual_quantiles": None}
    if not fold_results.splits.knows_case_mix:
        return {"residual_quantiles": residual_quantiles(labels.y - fold_results.observed(name)[..., 0])}
    residuals = labels.y - fold_results.observed(at_training_mix(name))[..., 0]
    size = np.bincount(labels.cohorts)[labels.cohorts]  # a cohort's own mean fits it better than new people
    within = centred_by_cohort(residuals.T, labels).T * np.sqrt((size + 1) / (size - 1))
    return {
        "residual_quantiles": residual_quantiles(residuals),
        "cohort_quantiles": residual_quantiles(within),
    }


def residual_quantiles(residuals: np.ndarray) -> tuple[float, float]:
    """The 5% and 95% points of out-of-fold residuals (repeats by samples), averaged over repeats.

    The k-th of n residuals stands at k / (n + 1), which is how often a new one falls below it.
    """
    low, high = np.quantile(residuals, [0.05, 0.95], axis=1, method="weibull").mean(axis=1)
    return float(low), float(high)


def _covariates(fold_results: FoldResults, fitted: LinearFit) -> list[Covariate]:
    """A column that is both a covariate and adjusted for is in the model twice, and is stored once."""
    inputs, linear = fitted.inputs, fitted.linear
    columns = [fold_results.data.columns[name] for name in (*inputs.penalised, *inputs.free)]
    terms = [term for column in columns for term in column.terms]
    places: dict[tuple[str, str | None], list[int]] = {}
    for place, term in enumerate(terms, len(inputs.panel.columns)):
        places.setdefault(term, []).append(place)
    averages = cohort_average(inputs.matrix(fold_results.whole.train), fold_results.labels)
    values = np.hstack([np.empty((len(fold_results.labels.subjects), 0)), *(c.values for c in columns)])

    def shown(category: str | None, place: int) -> str | None:
        """What one or two people have could name them."""
        people = fold_results.labels.subjects[values[:, place - len(inputs.panel.columns)] == 1]
        return category if category is None or len(set(people)) >= SEVERAL_PEOPLE else f"{OTHER} {place}"

    return [
        Covariate(
            column=column,
            category=shown(category, at[0]),
            coefficient=linear.coefficients[at].sum(axis=0).tolist(),
            mean=linear.mean[at[0]],
            sd=linear.sd[at[0]],
            cohort_mean=averages[at[0]],
        )
        for (column, category), at in places.items()
    ]


def _panel(fold_results: FoldResults, name: str, fitted: LinearFit, means: np.ndarray) -> pd.DataFrame:
    """What the cohorts share. With several, `mean` is each gene's distance from a cohort's level.

    Selected genes follow the outcome more in training than they will in new people. So their `shift` is
    shrunk as far as the out-of-fold predictions follow the outcome less than the fitted ones.
    """
    labels, columns, linear = fold_results.labels, fitted.inputs.panel.columns, fitted.linear
    genes, outcome = slice(len(columns)), labels.outcome

    def link(predicted: np.ndarray) -> np.ndarray:
        return outcome.link(outcome.expected(predicted))

    panel = fold_results.data.cohort.features.iloc[columns][["symbol", "entrez"]].assign(
        coefficient=linear.coefficients[genes].tolist(), mean=linear.mean[genes], sd=linear.sd[genes]
    )
    x, response = fold_results.whole.train.x[:, columns].astype(float), labels.response()
    adjusted = fold_results.whole.train.columns.get(ADJUST_FOR, np.empty((len(x), 0)))
    y = response - response.mean(axis=0)
    y -= centred_by_cohort(adjusted, labels) @ slopes(response, adjusted, labels)
    inside = np.vdot(y, link(fitted.predict(fold_results.whole.train)) - outcome.link(means))
    held_out = np.vdot(
        y, (link(fold_results.observed(name)) - link(fold_results.observed(MEAN))).mean(axis=0)
    )
    kept = np.clip(held_out / inside, 0, 1) if inside > 0 else 0
    shift = kept * np.linalg.pinv(y.reshape(len(x), -1), 1e-9) @ x  # scores by genes
    shift *= 1 if labels.is_one_number else np.nan
    panel = panel.assign(shift=as_cells(shift.T))
    if not adjusted.size:
        return panel
    by_covariate = slopes(x - response.reshape(len(x), -1) @ np.nan_to_num(shift), adjusted, labels)
    return panel.assign(covariate_shifts=by_covariate.T.tolist())


def _site(
    fold_results: FoldResults,
    cohort: Cohort,
    code: int,
    panel: pd.DataFrame,
    fitted: LinearFit,
    mean: Any,
    threshold: float | None,
) -> Site:
    data, columns = fold_results.data, fitted.inputs.panel.columns
    rows = data.labels.cohorts == code
    part = data.prepared(code, np.zeros(rows.sum(), bool))
    level = np.zeros(len(columns)) if part.level is None else part.level[columns].astype(float)
    x = part.train[:, columns] + level
    panel = panel.assign(
        mean=panel["mean"] + level, median=np.median(x, axis=0), low=x.min(axis=0), high=x.max(axis=0)
    )
    if part.level is not None:  # the cohorts were matched by gene
        ids = feature_ids(data.cohort, code).iloc[columns].to_numpy()
        measured = (ids != "") & (np.ptp(x, axis=0) > 0)
        kept = rebalanced(panel[measured], panel) if fitted.inputs.panel.is_ratio else panel[measured]
        panel, columns = kept.set_axis(ids[measured]), columns[measured]
    batches = {}
    if part.combat:
        for batch, scale, shift in zip(
            part.combat.batches_, part.combat.scale_, part.combat.shift_, strict=True
        ):
            batches[str(batch)] = BatchCorrection(
                scale=scale[columns].tolist(), shift=shift[columns].tolist()
            )
    response = cohort.response().to_numpy()
    intercept, baseline = fitted.linear.baselines[code]
    return Site(
        **measured_as(cohort),
        outcome_mean=mean,
        features=features_of(panel),
        intercept=intercept,
        baseline=baseline,
        batch_column=cohort.info.spec.batch if batches else None,
        batches=batches,
        threshold=threshold,
        background=learn_background(cohort.expression, panel.index, response, cohort.design.get("batch")),
    )


def _average(
    sites: dict[str, Site],
    panel: pd.DataFrame,
    fitted: LinearFit,
    labels: Labels,
    mean: Any,
    threshold: float | None,
) -> Site:
    """By gene, on no platform. It is what `adapt` starts from."""
    each = pd.concat(site.panel for site in sites.values())
    spread = each[["median", "low", "high"]].sub(each["mean"], axis=0).assign(level=each["mean"])
    spread = spread.groupby([each["symbol"].mask(each["symbol"] == "", each.index)]).agg(
        {"median": "mean", "low": "min", "high": "max", "level": "mean"}
    )
    spread = spread.reindex(panel.index).fillna(0)
    panel = panel.assign(mean=spread["level"], **spread.drop(columns="level").add(spread["level"], axis=0))
    intercept, baseline = fitted.linear.baseline
    return Site(
        **{"scale": "log2", "platform": "", "batch_column": None, "batches": {}},
        measured_features=min(site.measured_features for site in sites.values()),
        outcome_mean=mean,
        features=features_of(panel),
        intercept=np.add(intercept, average_intercept_offset(labels)).tolist(),
        baseline=baseline,
        threshold=threshold,
    )
