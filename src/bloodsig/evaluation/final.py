"""The locked signature: a panel's model fitted on all rows."""

import numpy as np
import pandas as pd

from bloodsig import __version__
from bloodsig.evaluation.evidence import Evidence
from bloodsig.evaluation.preprocessing import Prepared
from bloodsig.models.elastic_net import LinearModel
from bloodsig.models.panels import Panel
from bloodsig.models.signature import BatchCorrection, Feature, Performance, Signature
from bloodsig.study import Study


def lock(
    study: Study,
    evidence: Evidence,
    model: Panel,
    fitted: LinearModel,
    performance: pd.DataFrame,
    verdict: str,
) -> Signature:
    cohort, columns, y = evidence.problem.cohort, evidence.panel(model).columns, evidence.labels.y
    x, whole = (
        evidence.whole.train.x[:, columns].astype(float),
        evidence.problem.prepared(0, np.zeros(len(y), bool)),
    )
    panel = cohort.features.iloc[columns][["symbol", "entrez"]].assign(
        id=cohort.features.index[columns],
        coefficient=fitted.coefficients,
        mean=fitted.mean,
        sd=fitted.sd,
        median=np.median(x, axis=0),
        low=x.min(axis=0),
        high=x.max(axis=0),
    )
    scores = performance.loc[performance["model"] == model.name, list(Performance.model_fields)]
    return Signature(
        bloodsig_version=__version__,
        study=study.name,
        model=model.name,
        simulated=cohort.info.simulated,
        outcome=cohort.info.outcome,
        outcome_mean=y.mean(),
        scale=cohort.info.scale,
        platform=cohort.info.platform,
        measured_features=len(cohort.features),
        features=[Feature(**row) for row in panel.to_dict("records")],
        intercept=fitted.baseline.intercept,
        residual_quantiles=residual_quantiles(y - evidence.observed(model.name)[..., 0])
        if fitted.outcome.predicts_value
        else None,
        batch_column=cohort.info.spec.batch if whole.combat else None,
        batches=_batches(whole, columns),
        performance=[
            Performance(**row) for row in scores.astype(object).where(scores.notna(), None).to_dict("records")
        ],
        verdict=verdict,
        risk_bands=study.risk_bands,
    )


def residual_quantiles(residuals: np.ndarray) -> tuple[float, float]:
    """The 5% and 95% points of out-of-fold residuals (repeats by samples), averaged over repeats.

    The k-th of n residuals stands at k / (n + 1), which is how often a new one falls below it.
    """
    low, high = np.quantile(residuals, [0.05, 0.95], axis=1, method="weibull").mean(axis=1)
    return float(low), float(high)


def _batches(whole: Prepared, columns: np.ndarray) -> dict[str, BatchCorrection]:
    if whole.combat is None:
        return {}
    parts = zip(whole.combat.batches_, whole.combat.scale_, whole.combat.shift_, strict=True)
    return {
        str(name): BatchCorrection(scale=scale[columns].tolist(), shift=shift[columns].tolist())
        for name, scale, shift in parts
    }
