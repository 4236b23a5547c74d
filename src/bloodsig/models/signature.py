"""A fitted signature, which predicts and explains."""

import pandas as pd

from bloodsig.errors import InputError, examples
from bloodsig.models.prediction import Assessment, assess
from bloodsig.models.signature_file import SignatureFile
from bloodsig.study import Scale


class Signature(SignatureFile):
    def assess(
        self,
        expression: pd.DataFrame,
        batches: pd.Series | None = None,
        scale: Scale | None = None,
        *,
        covariates: pd.DataFrame | None = None,
        cohort: str | None = None,
        at: float | None = None,
    ) -> Assessment:
        """Predictions with their intervals, calls, risk bands, warnings and contributions.

        Parameters
        ----------
        expression : DataFrame
            Samples by features, which are matched by name.
        batches : Series, optional
            Each sample's training batch, indexed by sample.
        scale : str, optional
            "log2", "linear", "counts" or "ct"; by default, that of the training table.
        covariates : DataFrame, optional
            The columns that the signature adjusts for, indexed by sample.
        cohort : str, optional
            For a signature from several cohorts, the one whose platform measured these samples.
        at : float, optional
            For the time to an event, the time by which to give the risk; by default, the horizon.
        """
        site = self.for_cohort(cohort)
        return assess(site, expression, batches, scale or site.scale, covariates, at)

    def predict(
        self,
        expression: pd.DataFrame,
        batches: pd.Series | None = None,
        scale: Scale | None = None,
        *,
        covariates: pd.DataFrame | None = None,
        cohort: str | None = None,
        at: float | None = None,
    ) -> pd.Series:
        """For each sample: the outcome, the probability of being a case, the risk of the event, or the
        expected level from 0. The parameters are those of `assess`."""
        found = self.assess(expression, batches, scale, covariates=covariates, cohort=cohort, at=at)
        return _complete(found).results["predicted"]

    def explain(
        self,
        expression: pd.DataFrame,
        batches: pd.Series | None = None,
        scale: Scale | None = None,
        *,
        covariates: pd.DataFrame | None = None,
        cohort: str | None = None,
    ) -> pd.DataFrame:
        """`base_value`, and the SHAP value of each feature and covariate. A row adds up to the prediction,
        its log-odds, or its log hazard ratio. The parameters are those of `assess`."""
        found = _complete(self.assess(expression, batches, scale, covariates=covariates, cohort=cohort))
        return pd.concat(
            [pd.Series(found.base_value, expression.index, name="base_value"), found.contributions], axis=1
        )


def _complete(assessment: Assessment) -> Assessment:
    """For results that have no place for a warning, a sample that cannot be scored is an error."""
    blank = assessment.contributions.isna()
    if blank.to_numpy().any():
        raise InputError(
            f"No value for {examples(blank.columns[blank.any()])} in sample "
            f"{examples(blank.index[blank.any(axis=1)])}."
        )
    return assessment
