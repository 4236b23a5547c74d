"""A fitted signature: plain JSON that predicts and explains, and holds no per-person row."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict
from scipy.special import expit

from bloodsig.study import Outcome, RiskBand, Scale


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Feature(_Part):
    """A panel feature. Its statistics are the training rows', in log2, after any batch correction."""

    id: str
    symbol: str
    entrez: str
    coefficient: float  # per SD; it can be 0
    mean: float
    sd: float  # always positive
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


class Signature(_Part):
    format_version: Literal[1] = 1
    bloodsig_version: str
    study: str
    model: str
    simulated: bool
    outcome: Outcome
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

    def save(self, path: Path) -> None:
        path.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.model_validate_json(Path(path).read_bytes())
