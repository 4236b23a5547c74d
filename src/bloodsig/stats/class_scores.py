"""Scores class by class: each against the rest, each pair, and the confusion matrix."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from bloodsig.outcomes.classes import REST
from bloodsig.outcomes.metrics.base import weighted_mean
from bloodsig.outcomes.metrics.classes import AUROC
from bloodsig.outcomes.metrics.multiclass import between, likeliest
from bloodsig.stats.basic import wilson
from bloodsig.stats.scorer import Estimate, Scorer, methods_of
from bloodsig.table_codes import WILSON

_COLUMNS = ["class", "against", "metric", *Estimate._fields, "n", "interval"]
_SHARE = replace(AUROC, function=lambda _, right, weights: weighted_mean(right, weights), ranks=False)


def class_performance(scorer: Scorer, predicted: np.ndarray) -> pd.DataFrame:
    """Of the classes that the scorer's samples have. `predicted` is repeats by samples by classes.

    Over several cohorts there are also pooled rows, with the interval in these cohorts.
    """
    if scorer.labels.outcome.levels:
        return scorer.by_cohort(lambda cohort: _neighbours(cohort, predicted))
    if not scorer.labels.outcome.score_names:
        return pd.DataFrame()

    def in_one(cohort: Scorer) -> pd.DataFrame:
        return pd.DataFrame([*_aurocs(cohort, predicted), *_calls(cohort, predicted)], columns=_COLUMNS)

    return scorer.by_cohort(in_one, lambda: pd.DataFrame(_aurocs(scorer, predicted), columns=_COLUMNS))


def as_binary(
    scorer: Scorer, predicted: np.ndarray, code: int, other: int | None = None
) -> tuple[Scorer, np.ndarray]:
    """One class against another, or against the rest: a scorer in the same draws, and the predictions.

    It scores only the cohorts that have both sides.
    """

    def for_class(runs: np.ndarray) -> np.ndarray:
        return (runs[..., code] if other is None else between(runs, code, other))[..., None]

    labels, y = scorer.labels, scorer.labels.y
    compared = scorer.rows & (True if other is None else np.isin(y, [code, other]))
    for cohort in labels.by_cohort().values():
        compared &= ~cohort | (len(np.unique(y[cohort & compared] == code)) == 2)
    means = None if scorer.training_means is None else for_class(scorer.training_means)
    binary = replace(scorer, labels=labels.one_class(code), metrics=[AUROC], training_means=means)
    return binary.among(compared), for_class(predicted)


def _neighbours(scorer: Scorer, predicted: np.ndarray) -> pd.DataFrame:
    """Each level of an ordered outcome against the one before it, if the cohort has both."""
    levels, y, rows = scorer.labels.outcome.levels, scorer.labels.y, []
    for rank in range(1, len(levels)):
        if len(np.unique(y[compared := scorer.rows & np.isin(y, [rank - 1, rank])])) == 2:
            pair = replace(scorer, labels=scorer.labels.one_class(rank), metrics=[AUROC]).among(compared)
            rows.append((levels[rank], levels[rank - 1], AUROC.name, *pair.score_cells(predicted, AUROC)))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _aurocs(scorer: Scorer, predicted: np.ndarray) -> list[tuple]:
    names, rows = scorer.labels.outcome.score_names, []
    present = np.unique(scorer.labels.y[scorer.rows]).astype(int).tolist()
    for code, other in [*((code, None) for code in present), *combinations(present, 2)]:
        binary, values = as_binary(scorer, predicted, code, other)
        if binary.samples:
            against = REST if other is None else names[other]
            rows.append((names[code], against, AUROC.name, *binary.score_cells(values, AUROC)))
    return rows


def _calls(scorer: Scorer, predicted: np.ndarray) -> list[tuple]:
    """Each sample is called its likeliest class."""
    y, called, rows = scorer.labels.y, likeliest(predicted, scorer.labels.outcome.score_names), []
    for code, name in enumerate(scorer.labels.outcome.score_names):
        right = ((called == code) == (y == code)) * 1.0
        for measure, among in (("sensitivity", y == code), ("specificity", y != code)):
            if (side := scorer.among(among)).samples and (y[scorer.rows] == code).any():
                value, low, high = side.estimate(right, _SHARE)
                least = wilson(value, side.people)  # the bootstrap's interval has no width at 100%
                share = Estimate(value, min(low, least[0]), max(high, least[1]))
                rows.append((name, REST, measure, *share, side.samples, methods_of(share, least, WILSON)))
    return rows


def confusion(scorer: Scorer, called: np.ndarray) -> pd.DataFrame:
    """`called` is each sample's class in each repeat, and `n` is the mean over the repeats."""
    names, y = scorer.labels.outcome.class_names(), scorer.labels.y[scorer.rows]
    called = called[:, scorer.rows]
    rows = [
        (names[observed], name, (called[:, y == observed] == code).sum() / len(called))
        for observed in np.unique(y).astype(int)
        for code, name in enumerate(names)
    ]
    return pd.DataFrame(rows, columns=["observed", "predicted", "n"])


def not_told_apart(rows: pd.DataFrame, classes: list[str]) -> str:
    """From one model's `class_performance` in one cohort: the pairs that a good average would hide."""
    if len(classes) < 3:
        return ""
    pairs = rows[rows["against"] != REST].set_index(["class", "against"])
    weak = [
        f"{first} from {second} (AUROC {row['value']:.2f}, {row['low']:.2f} to {row['high']:.2f})"
        for (first, second), row in pairs[~(pairs["low"] > AUROC.chance)].sort_values("value").iterrows()
    ]
    absent = [name for name in classes if name not in {*rows["class"]}]
    untested = [
        f"{first} against {second}"
        for first, second in combinations(classes, 2)
        if (first, second) not in pairs.index and not {first, second} & {*absent}
    ]
    sentences = {
        f"It is not shown to tell {', nor '.join(weak)}.": weak,
        f"No one is in the class {' or '.join(absent)}, so that is not tested.": absent,
        f"No cohort tests {' or '.join(untested)}.": untested,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
