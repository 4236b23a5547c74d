"""What an external result says: is it better than chance, and is it what cross-validation predicted?"""

import math

import numpy as np
import pandas as pd

from bloodsig.analyses.statistics import Z
from bloodsig.models.signature import Performance
from bloodsig.outcomes.metrics import ALPHA, CHANCE, NAMES

_TESTED_BY = {"auroc": "auroc", "r2": "pearson"}


def difference_interval(
    internal: Performance, external: pd.Series, classes: tuple[int, int] | None
) -> tuple[float, float]:
    """The 95% interval of the external score less the cross-validated one.

    The two intervals' arms add in quadrature (Zou and Donner 2008), which keeps their skew. `classes`
    counts an AUROC's cases and controls: its bootstrap interval collapses near 1, so it gets a floor.
    """
    if internal.low is None or internal.high is None:
        return np.nan, np.nan
    floor = Z * _auroc_error((internal.value + external["value"]) / 2, *classes) if classes else 0.0
    up, down = np.maximum([external["high"] - external["value"], external["value"] - external["low"]], floor)
    difference = external["value"] - internal.value
    return (
        difference - math.hypot(internal.high - internal.value, down),
        difference + math.hypot(internal.value - internal.low, up),
    )


def judge(
    scores: pd.DataFrame, metric: str, internal: Performance | None, classes: tuple[int, int] | None
) -> dict[str, object]:
    """One row of the verdict, from a model's external `scores`."""
    name, chance, test = NAMES[metric], CHANCE[metric], _TESTED_BY[metric]
    by_metric = scores.set_index("metric")
    result = by_metric.loc[metric]
    value = result["value"]
    associated = bool(by_metric.loc[test, "p_value"] < ALPHA and by_metric.loc[test, "value"] > chance)
    beats_chance = bool(associated and result["low"] > chance)
    message = (
        f"External {name} is {value:z.2f} (95% interval {result['low']:z.2f} to {result['high']:z.2f}), "
    )
    if np.isnan(value):
        message = f"External {name} is undefined, because the outcome does not vary."
    elif beats_chance:
        message += "better than chance."
    elif associated and not classes:
        message += "not clearly better than a constant, although predictions correlate with the outcome."
    else:
        message += "not clearly better than chance."

    low, high, agreement = np.nan, np.nan, ""
    if internal and np.isfinite(value):
        low, high = difference_interval(internal, result, classes)
    if internal and np.isfinite(low):
        agreement = "below" if high < 0 else "above" if low > 0 else "within"
        source = "the nested estimate" if internal.estimate == "nested" else "the given panel's estimate"
        message += (
            f" That is {agreement} what {source} of {internal.value:z.2f} predicts: the difference is "
            f"{value - internal.value:+z.2f} ({low:+z.2f} to {high:+z.2f})."
        )
    return {
        "metric": metric,
        **result[["value", "low", "high", "n"]].to_dict(),
        "beats_chance": beats_chance,
        "internal_estimate": internal.estimate if internal else "",
        "internal_value": internal.value if internal else np.nan,
        "difference_low": low,
        "difference_high": high,
        "agreement": agreement,
        "message": message,
    }


def _auroc_error(auroc: float, cases: int, controls: int) -> float:
    """Hanley and McNeil's standard error, in Newcombe's form, which treats the two classes alike."""
    n = (cases + controls) / 2
    spread = 1 + (n - 1) * ((1 - auroc) / (2 - auroc) + auroc / (1 + auroc))
    return math.sqrt(auroc * (1 - auroc) * spread / (cases * controls))
