"""What would happen if someone acted on a prediction: ROC curves, calls at a threshold, and net benefit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bloodsig.outcomes.metrics.errors import BRIER, squared_error
from bloodsig.outcomes.metrics.multiclass import pairs_in
from bloodsig.signature.formula import at_prevalence
from bloodsig.stats.basic import wilson
from bloodsig.stats.class_scores import as_binary
from bloodsig.stats.intervals import interval
from bloodsig.stats.scorer import ROUNDING, Estimate, Scorer, methods_of
from bloodsig.stats.thresholds import other_measure_draws
from bloodsig.study.compare import Decision
from bloodsig.table_codes import WILSON

RISKS = np.r_[0.001, 0.002, 0.005, np.arange(1, 100) / 100]  # at which someone would act
SHARE = replace(BRIER, function=lambda y, called, weights: 1 - squared_error(y, called, weights))


def roc_table(scorer: Scorer, predicted: np.ndarray, stratum: str = "") -> pd.DataFrame:
    """The corners of each repeat's ROC curve, whose area is the scorer's AUROC. It needs both classes."""
    labels, predicted = scorer.labels, np.atleast_3d(predicted)
    if names := labels.outcome.score_names:  # there is a curve for each pair
        pairs = (
            roc_table(*as_binary(scorer, predicted, *pair), stratum).assign(
                **{"class": names[pair[0]], "against": names[pair[1]]}
            )
            for pair in pairs_in(labels.y[scorer.rows])
        )
        return pd.concat(list(pairs) or [pd.DataFrame()])
    if not labels.outcome.makes_calls or np.unique(labels.y[scorer.rows]).size < 2:
        return pd.DataFrame()
    predicted, curves = scorer.as_scored(predicted, scorer.primary), []
    for repeat, run in enumerate(predicted[:, scorer.rows, 0], 1):
        step = np.unique(-run, return_inverse=True)[1]  # equal predictions are one step
        cases, controls = (np.bincount(step, labels.y[scorer.rows] == label) for label in (1, 0))
        corner = np.r_[True, cases[1:] * controls[:-1] != cases[:-1] * controls[1:], True]
        detected, false = (np.r_[0, counts.cumsum()][corner] / counts.sum() for counts in (cases, controls))
        points = {"stratum": stratum, "repeat": repeat, "sensitivity": detected, "specificity": 1 - false}
        curves.append(pd.DataFrame(points))
    return pd.concat(curves)


def threshold_table(
    scorer: Scorer,
    predicted: np.ndarray,
    thresholds: np.ndarray | float,
    prevalence: float | None,
    set_here: Decision | None = None,
) -> pd.DataFrame:
    """`predicted` is repeats by samples. Where folds have thresholds of their own, a row gives their median
    and range. Predictive values need a prevalence: most cohorts are case-control.

    Where these people set the threshold, for the target of `set_here`, the other measure allows for that.
    """
    called = (predicted >= thresholds - ROUNDING) * 1.0
    applied = np.broadcast_to(thresholds, predicted.shape)[:, scorer.rows]
    measures, possible, methods = {}, {}, {}
    for measure, label in (("sensitivity", 1), ("specificity", 0)):
        in_class = scorer.among(scorer.labels.y == label)
        if not in_class.samples:
            return pd.DataFrame()
        value, low, high = in_class.estimate(called, SHARE)
        least = wilson(value, in_class.people)  # the bootstrap's interval has no width at 100%
        if set_here and measure == set_here.other_measure:
            weights = scorer.weights[1:].astype(float)
            drawn = interval(other_measure_draws(set_here, scorer.labels, predicted[0], weights))
            low, high = min(low, drawn[0]), max(high, drawn[1])
        # Some draws hold no wrong call, or no right one, but the true share cannot then be 1, or 0.
        possible[measure] = Estimate(
            value, min(low or least[0], least[0]), max(least[1] if high > 1 - ROUNDING else high, least[1])
        )
        measures[measure] = Estimate(value, min(low, least[0]), max(high, least[1]))
        methods[measure] = methods_of(measures[measure], least, WILSON)
    sensitivity, specificity = possible.values()
    if prevalence:
        measures["ppv"] = _predictive_value(sensitivity, specificity, prevalence)
        measures["npv"] = _predictive_value(specificity, sensitivity, 1 - prevalence)
    measures["lr_positive"] = _share_ratio(sensitivity, _complement(specificity))
    measures["lr_negative"] = _share_ratio(_complement(sensitivity), specificity)
    rows = [(np.median(applied), measure, *estimate) for measure, estimate in measures.items()]
    table = pd.DataFrame(rows, columns=["threshold", "measure", *Estimate._fields])
    return table.assign(
        lowest_threshold=applied.min(),
        highest_threshold=applied.max(),
        interval=[methods.get(name, "") for name in measures],
    )


def _complement(share: Estimate) -> Estimate:
    return Estimate(1 - share.value, 1 - share.high, 1 - share.low)


def _share_ratio(top: Estimate, bottom: Estimate) -> Estimate:
    """A likelihood ratio. The two intervals' arms add in quadrature, in its logarithm.

    It is infinite where `bottom` is 0, and undefined where both are. A share of 0 has no logarithm, so its
    arms start from its interval's middle.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        value, logs = np.divide(top.value, bottom.value), np.log([top[1:], bottom[1:]])
    middle = np.log([each.value if each.value > ROUNDING else np.mean(each[1:]) for each in (top, bottom)])
    arms = np.abs(logs - middle[:, None])
    spread = np.array([-np.hypot(arms[0, 0], arms[1, 1]), np.hypot(arms[0, 1], arms[1, 0])])
    low, high = np.exp(middle[0] - middle[1] + spread)
    return Estimate(value, np.fmin(low, value), np.fmax(high, value))


def _predictive_value(right: Estimate, other: Estimate, prevalence: float) -> Estimate:
    """From the share of one class that is called so, and the share of the other class that is not."""
    with np.errstate(divide="ignore"):
        odds_against = (1 - prevalence) / prevalence / np.array(_share_ratio(right, _complement(other)))
    return Estimate(*(1 / (1 + odds_against)))


def net_benefit(
    scorer: Scorer, risk: np.ndarray, share: np.ndarray | float, prevalence: float | None
) -> pd.DataFrame:
    """Vickers and Elkin's (2006), averaged over the repeats that are the rows of `risk`.

    `risk` assumes the training `share` of cases. For another prevalence, it is moved there and the
    classes are reweighted; reweighting alone would judge a miscalibrated model.
    """
    labels, weights = scorer.labels.take(scorer.rows), np.ones(scorer.samples)
    if prevalence:
        risk = at_prevalence(risk, share, prevalence)
        weights = (
            np.where(labels.y == 1, prevalence, 1 - prevalence)
            / np.bincount(labels.y.astype(int))[labels.y.astype(int)]
        )
    benefits = []
    for run in risk[:, scorer.rows]:
        treated = (run >= RISKS[:, None]) * weights
        rate = np.nan_to_num(labels.outcome.event_rate(labels.y, treated))
        benefits.append(treated.sum(axis=1) / weights.sum() * (rate - (1 - rate) * RISKS / (1 - RISKS)))
    return pd.DataFrame({"threshold": RISKS, "net_benefit": np.mean(benefits, axis=0)})


def default_policies(scorer: Scorer, prevalence: float | None) -> pd.DataFrame:
    everyone = np.ones((1, len(scorer.rows)))
    policies = {"treat_all": everyone, "treat_none": 0 * everyone}
    return pd.concat(
        net_benefit(scorer, risk, 0.5, prevalence).assign(model=name) for name, risk in policies.items()
    )


def control_groups(scorer: Scorer, predicted: np.ndarray, design: pd.DataFrame) -> pd.DataFrame:
    """The cases against each label among the controls, if there are several."""
    if "label" not in design:
        return pd.DataFrame()
    label, case = design["label"].to_numpy(object), scorer.labels.y == 1
    controls = pd.unique(label[scorer.rows & ~case])
    parts = [
        scorer.among(case | (label == control)).scores(predicted, [scorer.primary]).assign(control=control)
        for control in (sorted(controls) if len(controls) > 1 else ())
    ]
    return pd.concat(parts)[["control", "metric", "value", "low", "high", "n"]] if parts else pd.DataFrame()
