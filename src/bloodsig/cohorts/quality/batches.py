"""The main axes of variation, and how far batch follows them and the outcome."""

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import fdtrc

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.label_matching import without_rare_labels
from bloodsig.cohorts.similarity import filled, most_variable, variances

COMPONENTS = 5


def principal_components(cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each sample's scores; and each component's share of variance, and what it owes to batch and outcome."""
    values = cohort.expression.to_numpy()
    centred = filled(values[:, most_variable(variances(values))])
    centred -= centred.mean(axis=0)
    scores = _scores(centred, min(COMPONENTS, len(centred) - 1, centred.shape[1]))
    design = cohort.design
    shown, by_batch = pd.Series("", design.index, dtype=str), [(np.nan, np.nan)] * scores.shape[1]
    if "batch" in design:
        shown = without_rare_labels(design["batch"], design["subject"])
        by_batch = _explained_by_batch(pd.DataFrame(scores, design.index), design)
    outcome, total = np.c_[np.ones(len(design)), cohort.response()], np.sum(centred**2)
    by_sample, rows = {"sample": design.index, "batch": shown.array, "outcome": design["outcome"].array}, []
    for number, (score, (batch_r2, batch_p)) in enumerate(zip(scores.T, by_batch, strict=True), start=1):
        by_sample[f"pc{number}"] = score
        outcome_r2 = (outcome @ np.linalg.lstsq(outcome, score)[0]).var() / score.var()
        rows.append((number, np.sum(score**2) / total, batch_r2, batch_p, outcome_r2))
    summary = pd.DataFrame(rows, columns=["component", "variance", "batch_r2", "batch_p", "outcome_r2"])
    return pd.DataFrame(by_sample), summary


def _explained_by_batch(table: pd.DataFrame, design: pd.DataFrame) -> list[tuple[float, float]]:
    """`explained_by` for each column. A person counts once in each batch."""
    people = table.groupby([design["batch"], design["subject"]]).mean()
    batches = pd.Series(people.index.get_level_values(0), people.index)
    return [explained_by(column, batches) for _, column in people.items()]


def _scores(centred: np.ndarray, count: int) -> np.ndarray:
    if not count:
        return np.empty((len(centred), 0))
    wide = len(centred) <= centred.shape[1]
    gram = centred @ centred.T if wide else centred.T @ centred
    sizes, vectors = linalg.eigh(gram, subset_by_index=[len(gram) - count, len(gram) - 1])
    real = sizes > 1e-10 * sizes[-1]
    sizes, vectors = sizes[real][::-1], vectors[:, real][:, ::-1]
    scores = vectors * np.sqrt(sizes) if wide else centred @ vectors
    return scores * np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(scores.shape[1])])


def explained_by(values: pd.Series, groups: pd.Series) -> tuple[float, float]:
    """One-way analysis of variance: R2 adjusted for the number of groups, and p."""
    between, within = groups.nunique() - 1, len(values) - groups.nunique()
    total = ((values - values.mean()) ** 2).sum()
    if not (between and within and total):
        return np.nan, np.nan
    left = ((values - values.groupby(groups).transform("mean")) ** 2).sum() / total
    p = fdtrc(between, within, max(0, 1 - left) / between / (left / within)) if left else 0.0
    return max(0.0, 1 - left * (len(values) - 1) / within), float(p)


def batch_confounding(cohort: Cohort) -> pd.DataFrame:
    """One row: how much of the outcome the batch alone explains. A person counts once in each batch."""
    design = cohort.design  # its `response` is tested, so longer follow-up alone is no confounding
    # With several classes, it is the one that follows the batch most, with Bonferroni's correction.
    each = pd.DataFrame(_explained_by_batch(pd.DataFrame(cohort.response()), design))
    r2, p = each[0].max(), np.minimum(1, each[1].min() * (each[1].count() if len(each) > 2 else 1))
    row = {"column": cohort.info.spec.batch, "batches": design["batch"].nunique(), "r2": r2, "p_value": p}
    return pd.DataFrame([row | {"confounded": p < 0.01}])
