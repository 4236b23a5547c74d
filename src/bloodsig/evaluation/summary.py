"""The result tables of a discovery study."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.evaluation import permutation
from bloodsig.evaluation.comparators import comparable, gap_warning, rival_tables
from bloodsig.evaluation.evidence import Evidence
from bloodsig.evaluation.panel_stability import overlap_index, selection_frequency
from bloodsig.evaluation.paper import paper_tables
from bloodsig.evaluation.scoring import CORRECTED, Scorer, prediction_table
from bloodsig.evaluation.units import QUARTERS

_MAX_SUBGROUPS = 12
_BASELINES = ("mean", "all_features")


def summary_tables(evidence: Evidence, cohort: Cohort) -> dict[str, pd.DataFrame]:
    problem, settings = evidence.problem, evidence.problem.settings
    scorer, models = Scorer(problem, evidence.observed("mean")), settings.models
    held_out = {model: evidence.observed(model) for model in evidence.models}
    estimates = {(model, settings.estimate): held_out[model] for model in [*models, *_BASELINES]}
    if problem.given is None:
        estimates |= {(model, "selected_on_all"): evidence.observed(model, on_all=True) for model in models}
    lead = max(models, key=lambda model: scorer.estimate(held_out[model]).value)

    performance = [scorer.performance(*key, predicted) for key, predicted in estimates.items()]
    if len(models) > 1:
        corrected = scorer.corrected_for_choice({model: held_out[model] for model in models}, lead)
        row = {"model": lead, "estimate": CORRECTED, "metric": scorer.primary, **corrected._asdict()}
        performance.append(pd.DataFrame([row]).assign(n=len(problem.x)))
    null = permutation.statistics(evidence)
    tests, movable = permutation.tests(null), permutation.movable_share(problem)
    if movable < permutation.MIN_MOVABLE:
        tests[["p_value", "p_adjusted"]] = np.nan
    headline = tests["statistic"] == settings.estimate
    groups = _subgroup_columns(cohort)
    tables = {
        "performance": pd.concat(performance),
        "predictions": pd.concat(prediction_table(cohort, *key, p) for key, p in estimates.items()),
        "comparisons": scorer.differences(
            held_out, [(model, base) for model in models for base in _BASELINES]
        ),
        "subgroups": pd.concat(scorer.subgroups(model, held_out[model], groups) for model in models),
        "permutation": tests[headline].assign(movable=movable),
        "permutation_other": tests[~headline],
        "permutation_null": null[null["draw"] > 0],
        "selectors": pd.DataFrame(
            _selector_row(evidence, model) | {"lead": model == lead} for model in models
        ),
        "selection_frequency": pd.concat(_frequencies(evidence, cohort, model) for model in models),
        "learning_curve": _learning_curve(evidence, scorer),
    }
    if "covariates" in held_out and (rows := comparable(problem, problem.covariates)).any():
        for name, table in rival_tables(cohort, problem, scorer, held_out, "covariates", rows).items():
            tables[name] = pd.concat([tables[name], table])
    if settings.paper:
        tables["paper_protocol"] = paper_tables(evidence, scorer)
    return tables


def _subgroup_columns(cohort: Cohort) -> pd.DataFrame:
    """The strata, the batch, and each covariate that is a category."""
    spec = cohort.info.spec
    groups = {
        name: cohort.design[role] for name, role in ((spec.strata, "stratum"), (spec.batch, "batch")) if name
    }
    for name in spec.covariates:
        column = cohort.samples[name]
        numeric = pd.api.types.is_numeric_dtype(column)
        if column.nunique() <= (3 if numeric else _MAX_SUBGROUPS):
            groups.setdefault(name, column.dropna().map("{:g}".format) if numeric else column)
    return pd.DataFrame(groups, index=cohort.design.index).fillna("")


def _selector_row(evidence: Evidence, model: str) -> dict[str, object]:
    panels = list(evidence.fold_panels(model)["columns"])
    sizes = np.array([len(panel) for panel in panels])
    selected = evidence.problem.given is None
    final = evidence.on_all(model).loc[0] if selected else {}
    return {
        "model": model,
        "panel_size": len(evidence.panel(model)),
        "folds": len(panels),
        "empty_folds": int((sizes == 0).sum()),
        "mean_fold_size": sizes.mean(),
        "largest_fold_size": sizes.max(),
        "overlap_index": overlap_index(panels, evidence.problem.x.shape[1]) if selected else np.nan,
        **{name: float(final.get(name, np.nan)) for name in ("jaccard", "cutoff", "false_discovery")},
    }


def _frequencies(evidence: Evidence, cohort: Cohort, model: str) -> pd.DataFrame:
    """Every feature that a fold or the final panel holds."""
    table = pd.DataFrame(
        {"model": model, "feature": cohort.features.index, "symbol": cohort.features["symbol"].array}
    )
    table["frequency"] = selection_frequency(list(evidence.fold_panels(model)["columns"]), len(table))
    table["in_panel"] = table.index.isin(evidence.panel(model))
    return table[table["in_panel"] | (table["frequency"] > 0)].sort_values(
        "frequency", ascending=False, kind="stable"
    )


def _learning_curve(evidence: Evidence, scorer: Scorer) -> pd.DataFrame:
    problem, shares = evidence.problem, sorted(evidence.predictions["quarters"].unique())
    training = problem.labels.people * (1 - 1 / problem.fold_count)
    rows = [
        (
            model,
            round(training * q / QUARTERS),
            scorer.primary,
            *scorer.estimate(evidence.observed(model, quarters=q)),
        )
        for model in problem.settings.models
        for q in (shares if len(shares) > 1 else ())
    ]
    return pd.DataFrame(rows, columns=["model", "training_people", "metric", "value", "low", "high"])


def summary_notes(
    evidence: Evidence, tables: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, Literal["warning", "not_run"], str]]:
    """What the tables cannot say for themselves: the part of the analysis, the level, and the words."""
    problem, settings = evidence.problem, evidence.problem.settings
    if not settings.permutations:
        yield "permutation", "not_run", "The permutation test did not run, because `permutations` is 0."
    if tables["permutation"]["p_value"].isna().any():
        yield "permutation", "not_run", f"There is no p-value. {permutation.IMMOVABLE}"
    if tables["learning_curve"].empty:
        reason = (
            "there are too few people to train on fewer" if settings.learning_curve else "it is turned off"
        )
        yield "learning_curve", "not_run", f"The learning curve did not run, because {reason}."
    for warning in gap_warning(comparable(problem, problem.covariates), "covariates"):
        yield "comparators", "warning", warning
    if settings.folds == "loo":
        score = "AUROC" if problem.labels.binary else "Pearson r"
        yield (
            "performance",
            "warning",
            (
                "Leave-one-out pools predictions from models whose training mean moves against the left-out "
                f"outcome. That biases the {score} of a weak model downward, even far below chance, and "
                "flatters any model that is compared with it."
            ),
        )
    if settings.panel:
        yield (
            "performance",
            "warning",
            (
                "The panel was given, so only its coefficients are cross-validated. If these people had any "
                "part in choosing it, its estimate, intervals and permutation p are all too good."
            ),
        )
    for row in tables["selectors"][tables["selectors"]["empty_folds"] > 0].itertuples():
        yield (
            "performance",
            "warning",
            (
                f"{row.model} selected nothing in {row.empty_folds} of {row.folds} folds, "
                "which predict the training mean."
            ),
        )
