"""Metrics, bootstrap intervals and paired differences, from per-sample predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bloodsig.analyses.benchmark.arms import SOURCE_ONLY, TARGET_ONLY
from bloodsig.evaluation.bootstrap import DRAWS, draw_weights, interval
from bloodsig.outcomes.metrics import BINARY, score, weighted_score
from bloodsig.randomness import stream

SETTING = ["source", "target", "design", "feature_mode", "top_n"]
ROUNDING = 1e-12  # AUROCs this close are equal


def score_splits(predictions: pd.DataFrame, keys: list[str], paper: bool) -> pd.DataFrame:
    """The four metrics of each split of each model that `keys` name."""
    observed, predicted = predictions["observed"].to_numpy(), predictions["predicted"].to_numpy()
    ranked, called = _ranking(predictions, paper), predictions["score"].ge(0).to_numpy()
    against = {"auroc": ranked, "auprc": ranked, "balanced_accuracy": called, "brier": predicted}
    groups = predictions.groupby([*keys, "split"], sort=False)
    table = groups.agg(n=("sample", "size"), features=("features", "first"), converged=("converged", "all"))
    rows = [groups.indices[key] for key in table.index]
    for metric in BINARY:
        table[metric] = [score(metric, observed[own], against[metric][own]) for own in rows]
    return table.reset_index()


def score_models(predictions: pd.DataFrame, keys: list[str], paper: bool, seed: int) -> pd.DataFrame:
    """Each model's metrics, averaged over splits, with the AUROC's interval and its spread over splits."""
    table = (
        score_splits(predictions, keys, paper)
        .groupby(keys, sort=False)
        .agg(
            **{metric: (metric, "mean") for metric in BINARY},
            auroc_sd=("auroc", "std"),
            auroc_min=("auroc", "min"),
            auroc_max=("auroc", "max"),
            splits=("split", "size"),
            features=("features", "first"),
            converged=("converged", "all"),
        )
    )
    groups = predictions.groupby(keys, sort=False)
    bounds = np.array([interval(auroc_draws(model, paper, seed)) for _, model in groups])
    table.insert(1, "low", bounds[:, 0])
    table.insert(2, "high", bounds[:, 1])
    return table.assign(n=groups["sample"].nunique()).reset_index()


def paired_differences(predictions: pd.DataFrame, paper: bool, seed: int) -> pd.DataFrame:
    """Each arm's AUROC less that of `target_only` (or, for a held-out cohort, of `source_only`)."""
    return pd.DataFrame(_differences(predictions, paper, seed))


def auroc_draws(model: pd.DataFrame, paper: bool, seed: int) -> np.ndarray:
    """The mean AUROC over splits in each bootstrap draw of people. One draw serves every split and arm."""
    weights, columns = _paper_weights(model, seed) if paper else _weights(model, seed)
    observed, ranked = model["observed"].to_numpy(), _ranking(model, paper)
    draws = np.array(
        [
            weighted_score("auroc", observed[rows], ranked[rows], weights[:, columns[rows]])
            for rows in model.groupby("split").indices.values()
        ]
    )
    return np.ma.masked_invalid(draws).mean(axis=0).filled(np.nan)


def _ranking(model: pd.DataFrame, paper: bool) -> np.ndarray:
    """What orders the samples. The paper uses probabilities, which tie once they round to 1."""
    return (model["predicted"].fillna(model["score"]) if paper else model["score"]).to_numpy()


def _weights(model: pd.DataFrame, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Draws by people, stratified by class, and each row's person."""
    ever_case = model.groupby("person")["observed"].max()
    rng = stream(seed, "benchmark", "bootstrap", model["target"].iloc[0])
    weights = draw_weights(ever_case.index.to_numpy(), ever_case.to_numpy(), rng)
    return weights, ever_case.index.get_indexer(model["person"])


def _paper_weights(model: pd.DataFrame, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Unstratified draws from a generator restarted each time, so they follow the order of the rows."""
    columns, people = pd.factorize(model["person"])
    drawn = np.random.default_rng(seed).integers(len(people), size=(DRAWS, len(people)))
    return np.array([np.bincount(draw, minlength=len(people)) for draw in drawn], float), columns


def _differences(predictions: pd.DataFrame, paper: bool, seed: int) -> Iterator[dict[str, object]]:
    for key, setting in predictions.groupby(SETTING, sort=False):
        arms = {
            arm: rows.sort_values(["split", "sample"]) for arm, rows in setting.groupby("arm", sort=False)
        }
        reference = TARGET_ONLY if TARGET_ONLY in arms else SOURCE_ONLY
        base = arms.pop(reference)
        base_auroc, base_draws = _mean_auroc(base, paper), auroc_draws(base, paper, seed)
        for arm, rows in arms.items():
            draws = auroc_draws(rows, paper, seed) - base_draws
            tail = min((draws <= ROUNDING).sum(), (draws >= -ROUNDING).sum())
            low, high = interval(draws)
            yield dict(zip(SETTING, key, strict=True)) | {
                "arm": arm,
                "reference": reference,
                "difference": _mean_auroc(rows, paper) - base_auroc,
                "low": low,
                "high": high,
                "p_value": min(1.0, 2 * (tail + 1) / (np.isfinite(draws).sum() + 1)),
            }


def _mean_auroc(model: pd.DataFrame, paper: bool) -> float:
    observed, ranked = model["observed"].to_numpy(), _ranking(model, paper)
    splits = model.groupby("split").indices.values()
    return float(np.mean([score("auroc", observed[rows], ranked[rows]) for rows in splits]))
