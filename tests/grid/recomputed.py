"""A study's scores, thresholds and counts, worked out again from its predictions with other libraries."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from lifelines.utils import concordance_index
from scipy import stats
from sklearn import metrics
from sksurv.metrics import brier_score, cumulative_dynamic_auc
from sksurv.util import Surv

from bloodsig.pipeline.results import Results
from tests.grid.studies import FOLDS, HORIZON, LEVELS, Study

KEY = ["cohort", "model", "estimate"]
RANKING = ("auroc", "auprc", "concordance", "pearson", "spearman", "balanced_accuracy")
PROBABILITIES = [f"probability_{level}" for level in LEVELS]


def predictions(results: Results) -> pd.DataFrame:
    """With the published signatures' scores as one more model's."""
    parts = [results.tables.get("predictions", pd.DataFrame())]
    if "published_scores" in results.tables:
        parts.append(results.tables["published_scores"].assign(repeat=1, predicted=lambda t: t["score"]))
    return pd.concat([part for part in parts if len(part)]).drop_duplicates([*KEY, "repeat", "sample"])


def _survival(metric: str, run: pd.DataFrame) -> float:
    if metric == "concordance":
        return concordance_index(run["observed"], -run["score"], run["event"])
    # scikit-survival cannot weigh anyone after the last censoring, and no score at the horizon needs to.
    later = run["observed"] > HORIZON
    y = Surv.from_arrays((run["event"] == 1) & ~later, run["observed"].mask(later, HORIZON + 1))
    if metric == "auroc":
        return cumulative_dynamic_auc(y, y, run["score"], [HORIZON], tied_tol=0)[0][0]
    return {"brier": brier_score(y, y, 1 - run[["predicted"]], [HORIZON])[1][0]}[metric]


def _one_class(metric: str, run: pd.DataFrame, name: str, against: str = "rest") -> float:
    if metric != "auroc":
        return metrics.recall_score(
            run["observed"] == name, run["predicted"] == name, pos_label=metric == "sensitivity"
        )
    if against == "rest":
        return metrics.roc_auc_score(run["observed"] == name, run[f"probability_{name}"])
    pair = run[run["observed"].isin([name, against])]
    log_odds = np.log(pair[f"probability_{name}"] / pair[f"probability_{against}"])
    return metrics.roc_auc_score(pair["observed"] == name, log_odds.round(10))  # or rounding breaks ties


def _classes(metric: str, run: pd.DataFrame) -> float:
    if metric == "auroc":
        return np.mean([_one_class(metric, run, *pair) for pair in combinations(LEVELS, 2)])
    if metric == "balanced_accuracy":
        return metrics.balanced_accuracy_score(run["observed"], run["predicted"])
    return {"brier": metrics.brier_score_loss(run["observed"].map(LEVELS.index), run[PROBABILITIES])}[metric]


def score(metric: str, run: pd.DataFrame, share: float, span: float) -> float:
    """Of one repeat. Calls are made at `share`, and `span` is the range of the discovery outcomes."""
    y, predicted = run["observed"], run["predicted"]
    if "event" in run:
        return _survival(metric, run)
    if y.isin(LEVELS).all():
        return _classes(metric, run)
    y, predicted = y.astype(float), predicted.astype(float)
    if metric.startswith("auroc_"):
        return metrics.roc_auc_score(y >= LEVELS.index(metric.removeprefix("auroc_")), predicted)
    references: dict[str, Callable[[], float]] = {
        "auroc": lambda: metrics.roc_auc_score(y, predicted),
        "auprc": lambda: metrics.average_precision_score(y, predicted),
        "balanced_accuracy": lambda: metrics.balanced_accuracy_score(y, predicted >= share),
        "brier": lambda: metrics.brier_score_loss(y, predicted),
        "concordance": lambda: concordance_index(y, predicted),
        "r2": lambda: metrics.r2_score(y, predicted),
        "mae": lambda: metrics.mean_absolute_error(y, predicted),
        "rmse": lambda: metrics.root_mean_squared_error(y, predicted),
        "nrmse": lambda: metrics.root_mean_squared_error(y, predicted) / span,
        "pearson": lambda: np.corrcoef(y, predicted)[0, 1] if predicted.nunique() > 1 else 0,
        "spearman": lambda: stats.spearmanr(y, predicted).statistic if predicted.nunique() > 1 else 0,
    }
    return references[metric]()


def _assumed_mean(study: Study, runs: pd.DataFrame, cohort: str, model: str, estimate: str) -> float:
    """The mean outcome that a prediction assumes: the average of its training cohorts'. Where the panel is
    adapted to a cohort, the other models know that cohort's own, as does one trained on part of it."""
    cell = study.cell
    observed = runs.drop_duplicates(["cohort", "sample"]).set_index("cohort")["observed"]
    if "classes" in study.outcome:  # then it is each class's share
        observed = pd.get_dummies(observed)[LEVELS]
    means = observed.groupby("cohort").mean()
    is_panel = model == cell.selector and estimate not in (
        "nested",
        "in_sample",
    )
    if not cell.discovery or ((cell.discovery > 1 or cell.batches) and not is_panel):
        return means.loc[cohort]
    training = [c.name for c in study.cohorts if c.role == "discovery"]
    return means.loc[[name for name in training if name != cohort] or training].mean()


def _with_constants(study: Study, results: Results) -> pd.DataFrame:
    """The predictions, and those of the null models in validation, which give everyone the same."""
    parts = [runs := predictions(results)]
    for cohort, run in runs.query("model == @study.cell.selector and estimate == 'external'").groupby(
        "cohort"
    ):
        is_survival = "event" in study.outcome
        mean = (
            results.signature.outcome_mean if is_survival else _assumed_mean(study, runs, cohort, "mean", "")
        )
        if "classes" in study.outcome:
            parts.append(run.assign(model="mean", predicted=mean.idxmax(), **mean.add_prefix("probability_")))
        else:
            parts += [run.assign(model="mean", predicted=mean), run.assign(model="zero", predicted=0.0)]
    return pd.concat(parts)


def _over_repeats(
    function: Callable[..., float], metric: str, table: pd.DataFrame, *arguments: object
) -> float:
    return np.mean([function(metric, run, *arguments) for _, run in table.groupby("repeat")])


def _as_ranked(table: pd.DataFrame) -> pd.DataFrame:
    """A model that gives each fold its training mean ranks no one."""
    is_classes = table["observed"].isin(LEVELS).all()
    if table.groupby("repeat")[PROBABILITIES[0] if is_classes else "predicted"].nunique().max() > FOLDS:
        return table
    return table.assign(
        predicted=LEVELS[0] if is_classes else 0.0, score=0.0, **dict.fromkeys(PROBABILITIES, 1.0)
    )


def scores(study: Study, results: Results) -> Iterator[tuple[tuple, float, float]]:
    """Each score, difference and pooled score: what it is, as reported, and as recomputed."""
    predicted = _with_constants(study, results)
    runs = dict(list(predicted.groupby(KEY)))
    trained_on = [c.samples["severity"] for c in study.cohorts if c.role == "discovery"]
    span = np.ptp(np.concatenate(trained_on)) if trained_on else np.nan
    performance, held_out, values = results.tables["performance"], {}, {}
    for row in performance.itertuples():
        key = (row.cohort, row.model, row.estimate)
        if row.estimate in ("external_unadjusted", "lead_corrected"):  # no signature predicts so
            continue
        if row.estimate == "as_assay" and (*key[:2], "external") in runs:  # nor these; see test_assay.py
            continue
        if key not in runs:
            yield (*key, "has predictions"), 0, 1
            continue
        table = _as_ranked(runs[key]) if row.metric.startswith(RANKING) else runs[key]
        is_called = row.metric == "balanced_accuracy" and study.decision
        share = _assumed_mean(study, predicted, *key) if is_called else np.nan
        value = _over_repeats(score, row.metric, table, share, span)
        values[(*key, row.metric)] = value
        yield (*key, row.metric), np.nan_to_num(row.value), value  # a constant correlates with nothing
        yield (*key, row.metric, "n"), row.n, table["sample"].nunique()
        if row.estimate not in ("in_sample", "selected_on_all", "as_assay"):
            held_out.setdefault((row.cohort, row.model, row.metric), value)
    for row in results.tables.get("comparisons", pd.DataFrame()).itertuples():
        if row.cohort != "pooled":
            model, baseline = (
                held_out.get((row.cohort, m, row.metric), np.nan) for m in (row.model, row.baseline)
            )
            if "classes" in study.outcome and row.baseline == "planted":  # which detects one class
                keys = ((row.cohort, row.model, name) for name in ("external", "left_out_cohort", "nested"))
                table = next(runs[key] for key in keys if key in runs)
                model = _over_repeats(_one_class, "auroc", table, LEVELS[-1])
            yield (row.cohort, row.model, "minus", row.baseline, row.metric), row.difference, model - baseline
    for _, row in (
        results.tables["class_performance"].iterrows()
        if "classes" in study.outcome and study.cell.discovery
        else ()
    ):
        if (key := tuple(row[KEY])) in runs:
            what = tuple(row[["metric", "class", "against"]])
            table = _as_ranked(runs[key]) if row["metric"] == "auroc" else runs[key]
            yield (*key, *what), row["value"], _over_repeats(_one_class, what[0], table, *what[1:])
    for key, curves in results.tables["roc"].groupby(KEY) if "case" in study.outcome else ():
        areas = [
            metrics.auc(1 - curve["specificity"], curve["sensitivity"])
            for _, curve in curves.groupby("repeat")
        ]
        yield (*key, "area under the ROC curve"), np.mean(areas), values[(*key, "auroc")]
    yield from _pooled(results)


def _pooled(results: Results) -> Iterator[tuple[tuple, float, float]]:
    """The same cohorts give every model the same weights, and no weight is negative."""
    weights, performance = {}, results.tables["performance"]
    for row in results.tables.get("pooled_performance", pd.DataFrame()).itertuples():
        what = {"model": row.model, "estimate": row.estimate, "metric": row.metric}
        parts = performance[performance[list(what)].eq(pd.Series(what)).all(axis=1)]
        if row.estimate == "as_assay":  # pooled over the discovery cohorts
            parts = parts[parts["cohort"].isin([cohort.name for cohort in results.study.discovery_cohorts])]
        values = parts.set_index("cohort")["value"].sort_index()
        yield ("pooled", *what.values(), "cohorts"), row.cohorts, len(values)
        yield ("pooled", *what.values(), "range"), row.value, np.clip(row.value, values.min(), values.max())
        if len(values) == 2 and abs(gap := values.iloc[0] - values.iloc[1]) > 1e-3:
            of_one_class = row.model == "planted" and "class_performance" in results.tables
            weight = weights.setdefault((*values.index, of_one_class), (row.value - values.iloc[1]) / gap)
            yield ("pooled", *what.values()), row.value, values.iloc[1] + weight * gap


def _cross_fitted(study: Study, results: Results, run: pd.DataFrame) -> np.ndarray:
    """Of n other people who are cases, a new one falls below the k-th lowest with a chance of k / (n + 1)."""
    run = run.merge(results.tables["folds"], how="left", on=["cohort", "repeat", "sample"])
    cases, applied = run[run["observed"] == 1], np.empty(len(run))
    for (repeat, fold), rows in run.groupby(["repeat", "fold"]).indices.items():
        others = cases[(cases["repeat"] == repeat) & (cases["fold"] != fold)]
        people = study.cohorts[0].samples.loc[others["sample"], "person"].nunique()
        missed = np.floor(round((1 - study.decision["sensitivity"]) * (people + 1), 9))
        applied[rows] = np.sort(others["predicted"])[round(missed * len(others) / people) - 1]
    return applied


def thresholds(study: Study, results: Results) -> Iterator[tuple[tuple, float, float]]:
    """Each row's threshold gives its calls. Within one cohort, each fold has that of the other folds."""
    runs = dict(list(predictions(results).groupby(KEY)))
    for key, table in results.tables["thresholds"].groupby(KEY) if study.decision else ():
        if key[0] == "pooled":
            parts = (
                results.tables["thresholds"].merge(table[["model", "measure"]]).query("cohort != 'pooled'")
            )
            value = table["value"].item()
            yield key, value, np.clip(value, parts["value"].min(), parts["value"].max())
            continue
        rows, run = table.set_index("measure"), runs[key]
        stated = rows.iloc[0]
        applied = (
            _cross_fitted(study, results, run) if key[2] == "nested" else np.array([stated["threshold"]])
        )
        for column, summary in (
            ("threshold", np.median),
            ("lowest_threshold", min),
            ("highest_threshold", max),
        ):
            yield (*key, column), stated[column], summary(applied)
        for measure, label in (("sensitivity", 1), ("specificity", 0)):
            called = run["predicted"].to_numpy() >= applied - 1e-12
            yield (
                (*key, measure),
                rows.at[measure, "value"],
                metrics.recall_score(run["observed"], called, pos_label=label),
            )
        (sensitivity, specificity), cases = (
            rows.loc[["sensitivity", "specificity"], "value"],
            study.decision["prevalence"],
        )
        true_positive, true_negative = cases * sensitivity, (1 - cases) * specificity
        yield (
            (*key, "ppv"),
            rows.at["ppv", "value"],
            true_positive / (true_positive + 1 - cases - true_negative),
        )
        yield (*key, "npv"), rows.at["npv", "value"], true_negative / (true_negative + cases - true_positive)


def _confusion(
    study: Study, results: Results, key: tuple, matrix: pd.DataFrame
) -> Iterator[tuple[tuple, float, float]]:
    run, stated = (
        predictions(results).groupby(KEY).get_group(key),
        matrix.set_index(["observed", "predicted"])["n"],
    )
    if study.decision:  # the calls of `thresholds`, which are recomputed above
        shares = results.tables["thresholds"].groupby(KEY).get_group(key).set_index("measure")["value"]
        sizes = run.drop_duplicates("sample")["observed"].value_counts()
        right = {
            ("ill", "ill"): shares["sensitivity"] * sizes[1],
            ("well", "well"): shares["specificity"] * sizes[0],
        }
    else:
        right = run.value_counts(["observed", "predicted"]) / run["repeat"].max()
    yield (*key, "confusion"), stated.sum(), run["sample"].nunique()
    for cell, expected in right.items():
        yield (*key, "confusion", *cell), stated[cell], expected


def counts(study: Study, results: Results) -> Iterator[tuple[tuple, float, float]]:
    """Of the samples that have predictions. A person's event counts once."""
    tables, predicted = results.tables, predictions(results)
    for cohort in study.cohorts:
        scored = predicted[predicted["cohort"] == cohort.name].drop_duplicates("sample")
        people = scored.groupby(scored["sample"].map(cohort.samples["person"])).first()
        expected = {"samples": len(cohort.samples), "people": len(people)}
        if "case" in study.outcome:
            expected |= {
                "cases": (scored["observed"] == 1).sum(),
                "controls": (scored["observed"] == 0).sum(),
            }
        if "event" in study.outcome:
            expected["events"] = people["event"].sum()
        for name in ("cohorts", "external_verdict", "proportional_hazards"):
            table = tables.get(name, pd.DataFrame(columns=["cohort"]))
            for column in table.columns.intersection(list(expected)):
                for value in table.loc[table["cohort"] == cohort.name, column]:
                    yield (name, cohort.name, column), value, expected[column]
        for key, matrix in (
            tables.get("confusion", pd.DataFrame(columns=KEY)).query("cohort == @cohort.name").groupby(KEY)
        ):
            yield from _confusion(study, results, key, matrix)
        if "kaplan_meier" in tables:
            curves = tables["kaplan_meier"].query("cohort == @cohort.name")
            for model, curve in curves.groupby("model"):
                yield (
                    ("kaplan_meier", cohort.name, model, "events"),
                    curve["events"].sum(),
                    expected["events"],
                )
                at_risk = curve.groupby("group")["at_risk"].max().sum()
                yield ("kaplan_meier", cohort.name, model, "people"), at_risk, len(people)
