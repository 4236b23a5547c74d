"""The parts of signature.json: features, covariates, and all that belongs to one cohort or site."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PositiveFloat, model_validator

from bloodsig.study import Scale


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def if_any(default: Any = None) -> Any:
    """A key that is written only where it has a value, so that a file without it keeps its checksum."""
    return Field(default, exclude_if=lambda value: value == default)


# A number; or, where a signature has several scores, a list in the order of the outcome's `classes`.
ByScore = Annotated[
    float | list[float], PlainSerializer(lambda value: np.asarray(value, float).tolist(), float | list[float])
]


def as_matrix(cells: pd.Series, scores: int = 1) -> np.ndarray:
    """A column of `ByScore` as rows by scores. `scores` is their number, if there may be no row."""
    return np.array(cells.tolist(), float).reshape(len(cells), -1 if len(cells) else scores)


def as_cells(matrix: np.ndarray) -> list[ByScore]:
    return (matrix[:, 0] if matrix.shape[1] == 1 else matrix).tolist()


def one_coefficient(coefficient: ByScore | np.ndarray) -> float:
    """Itself; or, of several, the largest change in the log-odds of one class against another."""
    return float(np.ptp(coefficient) if np.ndim(coefficient) else coefficient)  # type: ignore[arg-type]


class Feature(Part):
    """A panel feature. Its statistics are the training rows', in log2, after any batch correction."""

    id: str
    symbol: str
    entrez: str
    coefficient: ByScore  # per SD; it can be 0
    mean: float
    sd: PositiveFloat
    median: float
    low: float
    high: float
    shift: ByScore | None = (
        None  # how far its mean moves with one unit of the outcome, as from control to case
    )
    covariate_shifts: list[float] | None = if_any()  # the same for each of `covariates`, at one outcome

    @property
    def name(self) -> str:
        """For messages: the id that a table must have, with the gene that the page shows."""
        return self.id if self.symbol in ("", self.id) else f"{self.id} ({self.symbol})"


class Covariate(Part):
    """A number from the sample table, or the indicator of one of a column's categories."""

    column: str
    category: str | None
    coefficient: ByScore  # per SD
    mean: float
    sd: PositiveFloat
    cohort_mean: float | None = if_any()  # the average of the cohorts' means


class BatchCorrection(Part):
    """corrected = value * scale + shift, with one entry for each panel feature."""

    scale: list[float]
    shift: list[float]


class Background(Part):
    """Features beyond the panel, by which a table from another platform or level is known."""

    means: dict[str, float]
    sds: dict[str, PositiveFloat]
    # The limits, in SDs, of the median feature's distance from its mean, and of its signed offset:
    # in one sample, and in the average of many.
    one_sample: tuple[PositiveFloat, PositiveFloat]
    many_samples: tuple[PositiveFloat, PositiveFloat]

    @model_validator(mode="after")
    def _same_features(self) -> Self:
        if self.means.keys() != self.sds.keys():
            raise ValueError("`means` and `sds` must list the same features")
        return self


class Performance(Part):
    estimate: str
    metric: str
    value: float
    low: float | None
    high: float | None
    n: int


class Adaptation(Part):
    """How a site's signature came from the one that was fitted."""

    samples: int
    case_mix: Literal["labels", "stated", "training"]  # where the reference set's mix came from
    left_out: list[str]  # the panel's genes that the site does not measure


class Site(Part):
    """All that depends on where the samples are measured."""

    outcome_mean: ByScore
    scale: Scale
    platform: str
    measured_features: int  # in the whole training table
    features: list[Feature]  # can be empty
    intercept: ByScore
    batch_column: str | None
    batches: dict[str, BatchCorrection]
    baseline: dict[str, list[float]] = Field(default_factory=dict)  # cut points, or a cumulative hazard
    threshold: float | None = Field(None, ge=0, le=1)  # with none, calls are made at `outcome_mean`
    reference_genes: list[str] = Field(default_factory=list)
    max_ct: PositiveFloat = 40
    ct_floor: float | None = if_any()  # in log2, the value of an undetermined well; from format 3
    missing: dict[str, list[str]] | list[str] | None = None
    background: Background | None = None

    @model_validator(mode="after")
    def _one_entry_per_feature(self) -> Self:
        if len({feature.id for feature in self.features}) < len(self.features):
            raise ValueError("a feature is listed twice")
        for name, batch in self.batches.items():
            if not len(batch.scale) == len(batch.shift) == len(self.features):
                raise ValueError(f"batch {name!r} needs one scale and one shift for each feature")
        return self

    @property
    def panel(self) -> pd.DataFrame:
        """The features as a table indexed by id."""
        columns = [key for key in Feature.model_fields if key != "covariate_shifts"]
        table = pd.DataFrame([f.model_dump() for f in self.features], columns=columns)
        lists = ["coefficient", "shift"] if isinstance(self.intercept, list) else []
        return table.set_index("id").astype(dict.fromkeys(table.columns[3:].drop(lists), float))

    def references_on(self, scale: Scale) -> list[str]:
        """The reference genes that values on this scale are set against."""
        return self.reference_genes if scale == self.scale else []

    @property
    def needed(self) -> list[str]:
        """Every feature that scoring reads: the panel, the reference genes and the background."""
        background = self.background.means if self.background else ()
        return list(dict.fromkeys([*(f.id for f in self.features), *self.reference_genes, *background]))
