"""A fitted signature: plain JSON that predicts and explains, and holds no per-person row."""

import codecs
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, PositiveFloat, ValidationError, model_validator
from scipy.special import expit

from bloodsig.errors import InputError, examples
from bloodsig.models.prediction import Assessment, assess
from bloodsig.study import OutcomeSpec, RiskBand, Scale
from bloodsig.study.loading import describe

MAX_BYTES = 50_000_000
_SHOWN_FAULTS = 5


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Feature(_Part):
    """A panel feature. Its statistics are the training rows', in log2, after any batch correction."""

    id: str
    symbol: str
    entrez: str
    coefficient: float  # per SD; it can be 0
    mean: float
    sd: PositiveFloat
    median: float
    low: float
    high: float


class BatchCorrection(_Part):
    """corrected = value * scale + shift, with one entry for each panel feature."""

    scale: list[float]
    shift: list[float]


class Performance(_Part):
    estimate: str
    metric: str
    value: float
    low: float | None
    high: float | None
    n: int


class _Header(_Part):
    """What every version of the format starts with."""

    format_version: int


class Signature(_Part):
    format_version: Literal[1] = 1
    bloodsig_version: str
    study: str
    model: str
    simulated: bool
    outcome: OutcomeSpec
    outcome_mean: float
    scale: Scale
    platform: str
    measured_features: int  # in the whole training table
    features: list[Feature]  # can be empty
    intercept: float
    residual_quantiles: tuple[float, float] | None  # added to a prediction, they bound its 90% interval
    batch_column: str | None
    batches: dict[str, BatchCorrection]
    performance: list[Performance]
    verdict: str
    risk_bands: list[RiskBand]

    @model_validator(mode="after")
    def _one_entry_per_feature(self) -> Self:
        if len({feature.id for feature in self.features}) < len(self.features):
            raise ValueError("a feature is listed twice")
        for name, batch in self.batches.items():
            if not len(batch.scale) == len(batch.shift) == len(self.features):
                raise ValueError(f"batch {name!r} needs one scale and one shift for each feature")
        return self

    @property
    def binary(self) -> bool:
        return self.outcome.kind == "binary"

    @property
    def panel(self) -> pd.DataFrame:
        """The features as a table indexed by id."""
        rows = [feature.model_dump() for feature in self.features]
        return pd.DataFrame(rows, columns=list(Feature.model_fields)).set_index("id")

    def from_composite(self, composite: np.ndarray) -> np.ndarray:
        """Predictions, given each sample's sum of coefficient times standardised expression."""
        linear = self.intercept + composite
        return expit(linear) if self.binary else linear

    def correct(self, values: pd.DataFrame, batches: pd.Series) -> pd.DataFrame:
        """Batch-correct log2 panel columns. Rows of an unknown batch stay as they are."""
        corrected = values[self.panel.index].astype(float)
        for name, batch in self.batches.items():
            rows = batches.reindex(corrected.index) == name
            corrected.loc[rows] = corrected.loc[rows] * batch.scale + batch.shift
        return corrected

    def assess(
        self, expression: pd.DataFrame, batches: pd.Series | None = None, scale: Scale | None = None
    ) -> Assessment:
        """Predictions with their intervals, risk bands, warnings and contributions.

        `expression` is samples by features, matched by name, on the signature's own scale unless `scale`
        says otherwise. `batches` names each sample's training batch, by sample.
        """
        return assess(self, expression, batches, scale or self.scale)

    def predict(
        self, expression: pd.DataFrame, batches: pd.Series | None = None, scale: Scale | None = None
    ) -> pd.Series:
        """The outcome, or the probability of being a case, for each sample. See `assess`."""
        return self._assess_all(expression, batches, scale).results["predicted"]

    def explain(
        self, expression: pd.DataFrame, batches: pd.Series | None = None, scale: Scale | None = None
    ) -> pd.DataFrame:
        """`base_value` and each feature's SHAP value. A row adds up to the prediction, or its log-odds."""
        contributions = self._assess_all(expression, batches, scale).contributions
        return pd.concat(
            [pd.Series(self.intercept, expression.index, name="base_value"), contributions], axis=1
        )

    def _assess_all(
        self, expression: pd.DataFrame, batches: pd.Series | None, scale: Scale | None
    ) -> Assessment:
        """For results that have no place for a warning, a sample that cannot be scored is an error."""
        assessment = self.assess(expression, batches, scale)
        blank = assessment.contributions.isna()
        if blank.to_numpy().any():
            raise InputError(
                f"No value for {examples(blank.columns[blank.any()])} in sample "
                f"{examples(blank.index[blank.any(axis=1)])}."
            )
        return assessment

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with Path(path).open("rb") as file:
                text = file.read(MAX_BYTES + 1).removeprefix(codecs.BOM_UTF8)
        except OSError as error:
            raise InputError(f"Cannot read the signature {path}: {error.strerror}.") from error
        if len(text) > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES:,} bytes, too large for a signature.")
        try:
            version, known = (
                _Header.model_validate_json(text).format_version,
                cls.model_fields["format_version"],
            )
            if version > known.default:
                raise InputError(
                    f"{path} is in signature format {version}, and this bloodsig reads format "
                    f"{known.default}. Upgrade bloodsig."
                )
            return cls.model_validate_json(text)
        except ValidationError as error:
            faults = "\n".join(describe(error).splitlines()[:_SHOWN_FAULTS])
            raise InputError(f"{path} is damaged, or is not a bloodsig signature:\n{faults}") from error
