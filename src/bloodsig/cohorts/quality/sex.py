"""Recorded sex against XIST and the Y-linked genes, which shows up swapped samples."""

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.profiles import filled

Y_GENES = ("RPS4Y1", "DDX3Y", "KDM5D", "JARID1D", "EIF1AY", "UTY", "USP9Y")

_LEAST_GAP = 1.5  # in log2, between the two groups' scores
_LEAST_GAP_IN_SDS = 5


def check_sex(cohort: Cohort, recorded: pd.Series | None) -> tuple[pd.DataFrame | None, str]:
    """The table, or None and the reason why there is none."""
    if recorded is None:
        return None, "no `sex` or `gender` column says male and female"
    xist, y_genes = _level(cohort, ("XIST",)), _level(cohort, Y_GENES)
    if np.isnan(xist).all() and np.isnan(y_genes).all():
        return None, "no feature is annotated as XIST or as a Y-linked gene"
    score = np.nan_to_num(y_genes) - np.nan_to_num(xist)
    low, high = _two_groups(score)
    gap = np.median(high) - np.median(low)
    spread = 1.4826 * np.median(np.abs(np.concatenate([low - np.median(low), high - np.median(high)])))
    if gap < max(_LEAST_GAP, _LEAST_GAP_IN_SDS * spread):
        return None, "XIST and the Y-linked genes do not split the samples in two, as when all are of one sex"
    position = (score - np.median(low)) / gap
    inferred = np.select([position < 1 / 3, position > 2 / 3], ["female", "male"], "unclear")
    stated = recorded.loc[cohort.design.index].to_numpy()
    table = pd.DataFrame(
        {
            "sample": cohort.design.index,
            "recorded": stated,
            "inferred": inferred,
            "xist": xist,
            "y_genes": y_genes,
            "mismatch": (stated != "") & (inferred != "unclear") & (stated != inferred),
        }
    )
    return table, ""


def _level(cohort: Cohort, genes: tuple[str, ...]) -> np.ndarray:
    """The mean over these genes of each one's most variable probe. Many arrays have dead probes too."""
    symbols = cohort.features["symbol"].str.upper()
    probes = [filled(cohort.expression.loc[:, symbols == gene].to_numpy()) for gene in genes]
    best = [values[:, values.var(axis=0).argmax()] for values in probes if values.size]
    return np.mean(best, axis=0) if best else np.full(len(cohort.design), np.nan)


def _two_groups(score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cut that leaves the least variance within its two sides."""
    ordered = np.sort(score)
    below = np.arange(1, len(ordered))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (len(ordered) - below))
    cut = int(between.argmax()) + 1
    return ordered[:cut], ordered[cut:]
