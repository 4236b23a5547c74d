"""What an external result says: is it better than chance, and is it what cross-validation predicted?"""

import math

import numpy as np
import pandas as pd

from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics import ALPHA, Z
from bloodsig.signature.file import Performance
from bloodsig.signature.signature import Signature
from bloodsig.stats.intervals import hanley_mcneil
from bloodsig.table_codes import GIVEN, LEFT_OUT, NESTED

_KEPT = 0.5  # of the cross-validated score's lead over chance, which agreement must show to remain
_SOURCES = {
    NESTED: "the nested estimate",
    LEFT_OUT: "the left-out cohorts' average",
    GIVEN: "the given panel's estimate",
}


def difference_interval(
    internal: Performance, external: pd.Series, classes: tuple[int, int] | None
) -> tuple[float, float]:
    """The 95% interval of the external score minus the cross-validated one.

    The two intervals' arms add in quadrature (Zou and Donner 2008), which keeps their skew. `classes`
    counts an AUROC's cases and controls: its bootstrap interval collapses near 1, so it gets a floor.
    """
    if internal.low is None or internal.high is None:
        return np.nan, np.nan
    floor = (
        Z * math.sqrt(hanley_mcneil((internal.value + external["value"]) / 2, *classes)) if classes else 0.0
    )
    up, down = np.maximum([external["high"] - external["value"], external["value"] - external["low"]], floor)
    difference = external["value"] - internal.value
    return (
        difference - math.hypot(internal.high - internal.value, down),
        difference + math.hypot(internal.value - internal.low, up),
    )


def agreement_of(low: float, high: float, skill: float) -> str:
    """From the interval of the difference. Holding 0 is no agreement if it holds a large loss too."""
    if high < 0 or low > 0:
        return "below" if high < 0 else "above"
    return "within" if low > -(1 - _KEPT) * skill else "unclear"


def judge(scores: pd.DataFrame, labels: Labels, signature: Signature) -> dict[str, object]:
    """One row of the verdict, from a signature's external `scores`."""
    outcome, cross_validated = labels.outcome, [p for p in signature.performance if p.estimate in _SOURCES]
    # From several cohorts, only the score that no level affects was estimated.
    several = cross_validated and all(p.metric != outcome.primary for p in cross_validated)
    metric, test = outcome.pooled if several else outcome.primary, outcome.pooled
    name, chance = outcome.metric(metric).label, outcome.metric(metric).chance
    internal = next((p for p in cross_validated if p.metric == metric), None)
    classes = outcome.pair_counts(labels.per_person())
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
    elif classes and result["high"] < chance:
        message += "worse than chance. Check that the outcome is coded as in discovery."
    elif associated and not classes:
        message += "not clearly better than a constant, although predictions correlate with the outcome."
    else:
        message += "not clearly better than chance."

    low, high, agreement = np.nan, np.nan, ""
    if len(np.unique(labels.y)) < len(outcome.score_names):
        message += (
            " It averages only the pairs of classes that are here, so it is not compared with discovery."
        )
    elif internal and np.isfinite(value):
        low, high = difference_interval(internal, result, classes)
    if internal and np.isfinite(low):
        agreement = agreement_of(low, high, internal.value - chance)
        how = "too uncertain to compare with" if agreement == "unclear" else agreement
        message += (
            f" That is {how} what {_SOURCES[internal.estimate]} of {internal.value:z.2f} predicts: the "
            f"difference is {value - internal.value:+z.2f} ({low:+z.2f} to {high:+z.2f})."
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
