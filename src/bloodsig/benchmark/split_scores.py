"""Metrics, bootstrap intervals and paired differences, from per-sample predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bloodsig.benchmark.arms import SOURCE_ONLY, TARGET_ONLY
from bloodsig.benchmark.design import Design
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics.classes import AUROC
from bloodsig.randomness import stream
from bloodsig.stats.intervals import DRAWS, draw_weights
from bloodsig.stats.scorer import Scorer

SETTING = ["source", "target", "design", "feature_mode", "top_n"]
METRICS = {metric.name: metric for metric in TWO_CLASSES.metrics(0.5)}


def score_splits(predictions: pd.DataFrame, keys: list[str], paper: bool) -> pd.DataFrame:
    """The four metrics of each split of each model that `keys` name."""
    observed, predicted = predictions["observed"].to_numpy(), predictions["predicted"].to_numpy()
    ranked, called = _ranking(predictions, paper), predictions["score"].ge(0).to_numpy()
    against = {"auroc": ranked, "auprc": ranked, "balanced_accuracy": called, "brier": predicted}
    groups = predictions.groupby([*keys, "split"], sort=False)
    table = groups.agg(n=("sample", "size"), features=("features", "first"), converged=("converged", "all"))
    rows = [groups.indices[key] for key in table.index]
    for name, metric in METRICS.items():
        table[name] = [metric.score(observed[split], against[name][split]) for split in rows]
    return table.reset_index()


def score_models(predictions: pd.DataFrame, keys: list[str], design: Design) -> pd.DataFrame:
    """Each model's metrics, averaged over splits, with the AUROC's interval and its spread over splits."""
    table = (
        score_splits(predictions, keys, design.settings.paper)
        .groupby(keys, sort=False)
        .agg(
            **{metric: (metric, "mean") for metric in METRICS},
            auroc_sd=("auroc", "std"),
            auroc_min=("auroc", "min"),
            auroc_max=("auroc", "max"),
            splits=("split", "size"),
            features=("features", "first"),
            converged=("converged", "all"),
        )
    )
    groups = predictions.groupby(keys, sort=False)
    bounds = np.array([_interval(model, design) for _, model in groups])
    table.insert(1, "low", bounds[:, 0])
    table.insert(2, "high", bounds[:, 1])
    return table.assign(n=groups["sample"].nunique()).reset_index()


def paired_differences(predictions: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Each arm's AUROC minus that of `target_only` (or, for a held-out cohort, of `source_only`)."""
    return pd.DataFrame(_differences(predictions, design))


def _interval(model: pd.DataFrame, design: Design) -> tuple[float, float]:
    return _scorer(model, design).estimate(_by_split(model, design.settings.paper))[1:]


def _scorer(model: pd.DataFrame, design: Design) -> Scorer:
    """Of the samples that any split tests. One bootstrap sample of people serves every split and arm.

    The paper's intervals hold the models fixed, and so do those of a cohort that is held out whole.
    """
    paper, seed = design.settings.paper, design.seed
    share = 0 if paper or model["design"].iloc[0] != "pair" else design.settings.test_fraction
    weights, columns = _paper_weights(model, seed) if paper else _weights(model, seed)
    first = np.unique(model["sample"].to_numpy(str), return_index=True)[1]
    labels = Labels(model["observed"].to_numpy(float)[first], TWO_CLASSES, columns[first])
    weights = np.vstack([np.ones(len(first)), weights[:, columns[first]]])
    return Scorer(labels, weights, [AUROC], test_share=share, bootstrap_alone=paper)


def _by_split(model: pd.DataFrame, paper: bool) -> np.ndarray:
    """Splits by samples; NaN where a split trains on the sample."""
    split, sample = (
        np.unique(model[key].to_numpy(str), return_inverse=True)[1] for key in ("split", "sample")
    )
    scores = np.full((split.max() + 1, sample.max() + 1), np.nan)
    scores[split, sample] = _ranking(model, paper)
    return scores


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


def _differences(predictions: pd.DataFrame, design: Design) -> Iterator[dict[str, object]]:
    for key, setting in predictions.groupby(SETTING, sort=False):
        arms = {
            arm: rows.sort_values(["split", "sample"]) for arm, rows in setting.groupby("arm", sort=False)
        }
        reference = TARGET_ONLY if TARGET_ONLY in arms else SOURCE_ONLY
        base = arms.pop(reference)
        scorer, baseline = _scorer(base, design), _by_split(base, design.settings.paper)
        for arm, rows in arms.items():
            scores = _by_split(rows, design.settings.paper)
            difference, low, high = scorer.estimate(scores, AUROC, baseline)
            yield dict(zip(SETTING, key, strict=True)) | {
                "arm": arm,
                "reference": reference,
                "difference": difference,
                "low": low,
                "high": high,
                "p_value": scorer.p_value(scores, baseline, AUROC),
            }
