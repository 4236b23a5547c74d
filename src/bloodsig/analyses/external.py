"""External validation: a signature's predictions for other people, scored."""

import numpy as np
import pandas as pd

from bloodsig.analyses.calibration import calibration_bins, calibration_measures
from bloodsig.analyses.expectation import judge
from bloodsig.analyses.people import is_fallback
from bloodsig.analyses.scores import Scorer
from bloodsig.analyses.statistics import correlate
from bloodsig.analyses.transfer import Transfer
from bloodsig.cohorts.cohort import Cohort
from bloodsig.models.signature import Signature
from bloodsig.outcomes.metrics import BINARY, CONTINUOUS, primary_metric

EXTERNAL = "external"
SIX_MONTH = "external_6_month"
UNADJUSTED = "external_unadjusted"
MIN_STRATUM = 5  # samples
FALLBACK_MONTHS = 6
LARGE_RAW_CHANGE, LARGE_SCALED_CHANGE = 3, 10


def predictions_of(signature: Signature, carried: Transfer) -> pd.Series:
    composite = carried.composite
    return pd.Series(signature.from_composite(composite.to_numpy()), composite.index)


def null_models(signature: Signature, samples: pd.Index) -> dict[str, pd.Series]:
    constants = {"mean": signature.outcome_mean} | ({} if signature.binary else {"zero": 0.0})
    return {name: pd.Series(value, samples) for name, value in constants.items()}


class ExternalCohort:
    """A validation cohort's outcomes, against which each model's predictions are scored."""

    def __init__(self, cohort: Cohort, seed: int, training_mean: float) -> None:
        self.cohort = cohort
        self.metrics = BINARY if cohort.binary else (*CONTINUOUS, "spearman")
        outcome, fallback = cohort.design["outcome"], is_fallback(cohort)
        adni = cohort.info.spec.adni_options
        self.stretch = adni.horizon / FALLBACK_MONTHS if adni else 2.0
        observed = {EXTERNAL: outcome[~fallback], SIX_MONTH: outcome[fallback] * self.stretch}
        self.observed = {estimate: values for estimate, values in observed.items() if len(values)}
        self.scorers = {
            estimate: Scorer(cohort, values, seed, training_mean)
            for estimate, values in self.observed.items()
            if len(values) >= MIN_STRATUM
        }
        strata = observed[EXTERNAL].groupby(cohort.design["stratum"]) if "stratum" in cohort.design else []
        self.strata = {
            name: Scorer(cohort, values, seed, training_mean)
            for name, values in strata
            if len(values) >= MIN_STRATUM
        }
        self.small_strata = [name for name, values in strata if len(values) < MIN_STRATUM]

    def performance(self, predicted: pd.Series) -> pd.DataFrame:
        return pd.concat(
            scorer.scores(predicted, self.metrics).assign(estimate=estimate)
            for estimate, scorer in self.scorers.items()
        )

    def assess(self, signature: Signature, predicted: pd.Series, internal: str) -> dict[str, pd.DataFrame]:
        """One signature's tables. `internal` names the cross-validated estimate to compare with."""
        scorer, binary = self.scorers[EXTERNAL], signature.binary
        observed, performance = scorer.observed, self.performance(predicted)
        people = self.cohort.design.loc[observed.index, "subject"]
        paired = (observed, predicted[observed.index], people, binary)
        metric = primary_metric(binary)
        before = next(
            (p for p in signature.performance if (p.estimate, p.metric) == (internal, metric)), None
        )
        cases, controls = (people[observed == label].nunique() for label in (1, 0))
        verdict = judge(
            performance[performance["estimate"] == EXTERNAL],
            metric,
            before,
            (cases, controls) if binary else None,
        )
        errors = ("brier",) if binary else ("mae", "rmse")
        tables = {
            "performance": performance,
            "predictions": self.predictions(predicted),
            "external_verdict": pd.DataFrame([verdict | {"people": scorer.people}]),
            "external_nulls": pd.concat(
                scorer.differences(predicted, constant, errors).assign(null_model=name)
                for name, constant in null_models(signature, observed.index).items()
            ),
            "external_calibration": calibration_bins(*paired),
            "external_calibration_measures": calibration_measures(*paired, signature.residual_quantiles),
        }
        if self.strata:
            tables["external_strata"] = pd.concat(
                stratum.scores(predicted, self.metrics).assign(stratum=name)
                for name, stratum in self.strata.items()
            )
        return tables

    def predictions(self, predicted: pd.Series) -> pd.DataFrame:
        table = pd.concat(
            pd.DataFrame({"estimate": estimate, "repeat": 1, "sample": values.index, "observed": values})
            for estimate, values in self.observed.items()
        )
        table["predicted"] = predicted
        if "stratum" in self.cohort.design:
            table["stratum"] = self.cohort.design["stratum"]
        return table

    def linearity(self) -> pd.DataFrame:
        """Whether a 6-month change can stand for a longer one."""
        scaled = self.observed[SIX_MONTH]
        design = self.cohort.design.loc[scaled.index]
        raw = design["outcome"]
        people = design.groupby("subject")[["months", "outcome"]].mean()
        trend = correlate(people["months"], people["outcome"], ranks=False)
        rows = [
            ("share_unchanged", (raw == 0).mean(), np.nan),
            (f"share_raw_over_{LARGE_RAW_CHANGE}", (raw.abs() > LARGE_RAW_CHANGE).mean(), np.nan),
            (f"share_scaled_over_{LARGE_SCALED_CHANGE}", (scaled.abs() > LARGE_SCALED_CHANGE).mean(), np.nan),
            ("pearson_months_change", trend.value, trend.p_value),
        ]
        return pd.DataFrame(rows, columns=["check", "value", "p_value"]).assign(
            n=len(raw), factor=self.stretch
        )
