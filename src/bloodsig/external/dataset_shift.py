"""Why a signature may fail elsewhere: its features shift, the outcome shifts, or the associations vanish."""

from typing import Any

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.errors import examples
from bloodsig.external.transfer import Transfer
from bloodsig.outcomes.base import Outcome, told_apart
from bloodsig.outcomes.labels import stacked_by_class
from bloodsig.outcomes.metrics import Z
from bloodsig.signature import formula
from bloodsig.signature.adaptation import match
from bloodsig.signature.panel_match import label
from bloodsig.signature.signature import Signature
from bloodsig.stats.basic import cohens_d, correlate

SHIFT = 0.5  # Cohen's d
RETAINED = 0.5  # of a correlation with the outcome
_FEATURE_COLUMNS = [
    *("feature", "symbol", "coefficient", "cohens_d", "d_low", "d_high", "shifted"),
    *("r_discovery", "r_external", "r_low", "r_high", "p_external", "vanished", "r_expected"),
]


def diagnose(carried: Transfer, samples: pd.Index, discovery: CohortSet) -> dict[str, pd.DataFrame]:
    """Compare the people behind `samples` with the discovery cohorts', each at its own level."""
    signature, parts = carried.fitted, []
    for cohort in discovery:
        if signature.cohorts:
            values = match(signature, cohort).values(cohort)
            values -= values.mean() - signature.panel["mean"][values.columns]
        else:
            values = cohort.expression[signature.panel.index].astype(float)
        if signature.batches and carried.way == "locked":
            values = formula.corrected(signature, values, cohort.design["batch"])
        expression, response, level = _per_person(
            values.reindex(columns=signature.panel.index), cohort, signature
        )
        parts.append((expression, response, level))
    old, old_response, old_level = (
        pd.concat(part, keys=range(len(part))) for part in zip(*parts, strict=True)
    )
    new, new_response, new_level = _per_person(carried.values.loc[samples], carried.cohort, signature)
    rows = []
    for id_, feature in carried.matched.mapping.loc[new.columns].iterrows():
        coefficient = signature.panel.at[id_, "coefficient"]
        old_outcome, new_outcome = (_for_gene(each, coefficient) for each in (old_response, new_response))
        old_outcome -= old_outcome.groupby(level=0).transform("mean")
        narrower = min(1, new_outcome.std() / old_outcome.std())
        d = cohens_d(new[id_], old[id_])
        before = correlate(old.loc[old_outcome.index, id_], old_outcome, ranks=False).value
        after = correlate(new.loc[new_outcome.index, id_], new_outcome, ranks=False)
        # A rarer or less varied outcome correlates less with a gene whose effect is just the same.
        expected = before * narrower / np.sqrt(1 - before**2 * (1 - narrower**2))
        kept, *ends = np.sign(before) * np.array(after[:3])
        vanished = kept < RETAINED * abs(expected) and max(ends) < abs(expected)
        about = id_, feature.symbol, feature.coefficient
        rows.append((*about, *d, _shifted(*d), before, *after[:4], vanished, expected))
    features = pd.DataFrame(rows, columns=_FEATURE_COLUMNS)
    names = signature.outcome.score_names or [""]
    outcome = stacked_by_class(
        {name: _compare_outcomes(new_level[at], old_level[at]).to_frame().T for at, name in enumerate(names)}
    )
    checks = [_feature_shift(features, carried), _associations(features, new)] if rows else []
    checks.append(_outcome_shift(outcome, signature.outcome))
    return {
        "external_features": features,
        "external_outcome": outcome.astype({"shifted": bool}).infer_objects(),
        "external_diagnosis": pd.DataFrame(checks, columns=["check", "found", "message"]),
    }


def _per_person(values: pd.DataFrame, cohort: Cohort, signature: Signature) -> tuple[pd.DataFrame, ...]:
    """Each person's mean of `values`; and, by score, of the `response` and of what a prediction aims at."""
    design, outcome = cohort.design.loc[values.index], signature.outcome
    y = outcome.values(design)
    response, (target, weights) = outcome.response(y), outcome.calibration_target(y)
    aim = response if outcome.score_names else target * weights if weights.any() else np.full(len(y), np.nan)
    return tuple(
        pd.DataFrame(part, design.index).groupby(design["subject"]).mean() for part in (values, response, aim)
    )


def _for_gene(response: pd.DataFrame, coefficient: Any) -> pd.Series:
    """With several classes, a gene is judged between the two that it tells apart most."""
    if response.shape[1] == 1:
        return response[0].copy()
    favoured, other = (response[code] for code in told_apart(coefficient))
    return (favoured - other)[favoured + other > 0]


def _shifted(d: float, low: float, high: float) -> bool:
    return bool(abs(d) >= SHIFT and low * high > 0)


def _compare_outcomes(new: pd.Series, old: pd.Series) -> pd.Series:
    d = cohens_d(new, old)
    return pd.Series(
        {
            **{"mean_discovery": old.mean(), "sd_discovery": old.std()},
            **{"mean_external": new.mean(), "sd_external": new.std()},
            **dict(zip(("cohens_d", "d_low", "d_high"), d, strict=True)),
            "shifted": _shifted(*d),
        }
    )


def _names(features: pd.DataFrame) -> str:
    return examples(map(label, features["feature"], features["symbol"]))


def _feature_shift(features: pd.DataFrame, carried: Transfer) -> tuple[str, bool, str]:
    shifted = features[features["shifted"]]
    if carried.way == "adapted":
        return "feature_shift", False, "Adapting to the cohort's level removed any shift in the features."
    if shifted.empty:
        return "feature_shift", False, f"No feature has clearly shifted by {SHIFT} SD or more."
    return "feature_shift", True, f"Shifted by {SHIFT} SD or more: {_names(shifted)}."


def _outcome_shift(by_score: pd.DataFrame, kind: Outcome) -> tuple[str, bool, str]:
    if kind.score_names:
        shares = zip(kind.score_names, by_score["mean_external"], by_score["mean_discovery"], strict=True)
        said = "; ".join(f"{name} {new:.0%} and {old:.0%}" for name, new, old in shares)
        return "outcome_shift", bool(by_score["shifted"].any()), f"Shares here and in discovery: {said}."
    outcome = by_score.iloc[0]
    new, old = outcome["mean_external"], outcome["mean_discovery"]
    if np.isnan(new):
        return (
            "outcome_shift",
            False,
            "Follow-up here ends before the horizon, so the risks cannot be compared.",
        )
    if kind.makes_calls:
        message = f"{new:.0%} of the people here have the outcome, and {old:.0%} in discovery."
    elif kind.predicts_probability:
        message = f"The {kind.meaning} is {new:.0%} here, and {old:.0%} in discovery."
    else:
        message = (
            f"The outcome has mean {new:.3g} (SD {outcome['sd_external']:.3g}) here and {old:.3g} "
            f"(SD {outcome['sd_discovery']:.3g}) in discovery."
        )
    return "outcome_shift", bool(outcome["shifted"]), message


def _associations(features: pd.DataFrame, values: pd.DataFrame) -> tuple[str, bool, str]:
    """`values` has a row for each person here. A loss counts if it is large, and more than their luck."""
    known = features.dropna(subset=["r_discovery", "r_external"])
    weight = known["coefficient"].abs() * np.sign(known["r_discovery"])
    before = weight @ known["r_expected"]
    if not before:
        return "vanished_associations", False, "The features' correlations could not be compared."
    retained = weight @ known["r_external"] / before
    composite = ((values - values.mean()) / values.std())[known["feature"]].fillna(0) @ weight.to_numpy()
    margin = Z * composite.std() / np.sqrt(len(composite)) / before
    message = (
        f"Weighted by coefficient, the features keep {max(retained, 0):.0%} of their correlation with the "
        "outcome, allowing for how much it varies here. Some loss is expected wherever features were chosen "
        "for that correlation."
    )
    if known["vanished"].any():
        message += f" Halved or reversed: {_names(known[known['vanished']])}."
    return "vanished_associations", bool(retained < RETAINED and retained + margin < 1), message
