"""What the API takes and gives."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from bloodsig.models.prediction import Assessment
from bloodsig.models.signature_file import Feature, Performance
from bloodsig.study import OutcomeSpec, RiskBand, Scale

NOTICE = "Research use only. Not validated for diagnosis, prognosis or any decision about a person's care."


class Health(BaseModel):
    status: str = "ok"
    version: str


class About(BaseModel):
    """Said with every answer."""

    notice: str = NOTICE
    verdict: str
    simulated: bool


class GeneInfo(About):
    study: str
    model: str
    outcome: OutcomeSpec
    scale: Annotated[Scale, Field(description="Of the training table. The features' statistics are in log2.")]
    features: list[Feature]
    batches: list[str]
    risk_bands: list[RiskBand]
    performance: list[Performance]


class Sample(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    values: Annotated[
        dict[str, float],
        Field(
            description="Each panel feature's log2 value, by id; log2(CPM + 1) for a signature from counts."
        ),
    ]
    batch: Annotated[str | None, Field(description="The sample's batch, if it was in a training batch.")] = (
        None
    )


class Prediction(BaseModel):
    predicted: Annotated[float | None, Field(description="The outcome, or the probability of being a case.")]
    low: Annotated[float | None, Field(description="With `high`, the 90% interval of a continuous outcome.")]
    high: float | None
    risk_band: str | None
    warnings: list[str]
    base_value: float
    contributions: Annotated[
        dict[str, float | None],
        Field(description="SHAP values. With `base_value` they add up to the prediction, or its log-odds."),
    ]


class Answer(About, Prediction):
    pass


class NamedPrediction(Prediction):
    sample: str


class FileAnswer(About):
    predictions: list[NamedPrediction]
    notes: Annotated[list[str], Field(description="What in the table was left out.")]
    tsv: Annotated[str, Field(description="The table that `bloodsig predict` would write.")]


class Problem(BaseModel):
    detail: str


def predictions(assessment: Assessment) -> list[dict[str, Any]]:
    """Each sample's fields of a `NamedPrediction`. NaN is sent as null."""
    ids, rows = assessment.contributions.columns, assessment.contributions.to_numpy().tolist()
    return [
        result._asdict()
        | {"sample": str(result.Index), "risk_band": result.risk_band or None}
        | {"base_value": assessment.base_value, "contributions": dict(zip(ids, row, strict=True))}
        for result, row in zip(assessment.results.itertuples(), rows, strict=True)
    ]
