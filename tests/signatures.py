"""Signatures built by hand."""

import numpy as np
from scipy.special import logit

from bloodsig.models.signature import Signature
from bloodsig.models.signature_file import Feature
from bloodsig.study import OutcomeSpec

BINARY = OutcomeSpec(column="status", case=["PTB"], control=["LTBI"])
BANDS = [{"name": "high", "at_most": -2}, {"name": "low", "at_least": 0}, {"name": "moderate"}]


def make_signature(coefficients, **fields):
    """Each feature has mean 8 and SD 0.5, and was seen from 6.5 to 9.5."""
    statistics = {"mean": 8, "sd": 0.5, "median": 8, "low": 6.5, "high": 9.5}
    features = [
        Feature(id=n, symbol=n, entrez="", coefficient=c, **statistics) for n, c in coefficients.items()
    ]
    outcome = fields.get("outcome", OutcomeSpec(column="MMSE_change"))
    defaults = {
        **{"bloodsig_version": "0.1.0", "study": "study", "model": "stability", "simulated": False},
        **{
            "outcome": outcome,
            "outcome_mean": 0.4,
            "scale": "log2",
            "platform": "",
            "measured_features": 100,
        },
        **{"features": features, "intercept": -0.5, "batch_column": None, "batches": {}, "performance": []},
        "residual_quantiles": None if outcome.kind == "binary" else (-2.0, 1.5),
        **{"verdict": "It predicts better than chance.", "risk_bands": []},
    }
    return Signature(**defaults | fields)


def signature_of(cohort, coefficients, **fields):
    """These coefficients, with the cohort's own statistics."""
    features = []
    for name, coefficient in coefficients.items():
        x = cohort.expression[name].astype(float)
        statistics = {
            "mean": x.mean(),
            "sd": np.std(x),
            "median": x.median(),
            "low": x.min(),
            "high": x.max(),
        }
        genes = cohort.features.loc[name, ["symbol", "entrez"]]
        features.append(Feature(id=name, coefficient=coefficient, **genes, **statistics))
    mean = cohort.design["outcome"].mean()
    defaults = {"features": features, "outcome": cohort.info.outcome, "scale": cohort.info.scale}
    defaults |= {"outcome_mean": mean, "intercept": logit(mean) if cohort.info.outcome.case else mean}
    return make_signature({}, **defaults | fields)
