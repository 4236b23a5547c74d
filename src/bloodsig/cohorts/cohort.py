"""One cohort: its matrix, samples and features, as read and as prepared."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from bloodsig.cohorts.scale import with_floor
from bloodsig.outcomes.registry import AnyOutcome
from bloodsig.study import CohortSpec, Scale

GENE_SEPARATOR = " /// "

Derived = TypeVar("Derived")


@dataclass(frozen=True)
class RawCohort:
    """What a reader found, on the file's own scale, before a study is applied to it."""

    expression: pd.DataFrame  # samples by features, float32; NaN where missing
    samples: pd.DataFrame  # indexed by sample; text, with "" where missing
    features: pd.DataFrame  # indexed by feature; may hold the text columns `symbol` and `entrez`
    platform: str = ""  # such as GPL6947, where the file says
    notes: list[str] = field(default_factory=list)  # what the user should know about the reading
    simulated: bool = False  # the files say that `bloodsig simulate` wrote them
    sample_rows: pd.DataFrame | None = None  # if `samples` merges several rows of a sample: all the rows
    scale: Scale | None = None  # where the file says
    housekeeping: list[str] = field(default_factory=list)  # feature ids, where the file marks them

    def fill_in(self, spec: CohortSpec) -> CohortSpec:
        """With the scale and the housekeeping genes that the file states, where the study gives none."""
        scale = spec.scale or self.scale
        references = spec.reference_genes or (self.housekeeping if scale == "counts" else [])
        return spec.model_copy(update={"scale": scale, "reference_genes": references})

    def content_hash(self) -> str:
        """The same for the same ids and values, whatever the file's name, format or order."""
        samples, features = self.expression.index, self.expression.columns
        rows, columns = samples.argsort(), features.argsort()
        digest = hashlib.sha256(json.dumps([samples[rows].tolist(), features[columns].tolist()]).encode())
        values = self.expression.to_numpy()
        for row in rows:
            sample = values[row, columns].astype("<f4") + 0  # which turns -0 into 0
            sample[np.isnan(sample)] = np.nan
            digest.update(sample.tobytes())
        return digest.hexdigest()


class CohortInfo(BaseModel):
    spec: CohortSpec  # with what the reader implies filled in, such as ADNI's subject column
    outcome: AnyOutcome
    scale: Scale  # of the input; the prepared matrix is always log2
    platform: str = ""
    simulated: bool = False
    source: str = ""  # the hash of the whole matrix as read; "" for a cohort that was not read
    reference_genes: list[str] = []  # the feature ids that Ct values or counts were set against
    ct_floor: float | None = None  # in log2, the value of every undetermined well


@dataclass(frozen=True)
class Cohort:
    """The samples that a study keeps, in the sample table's order, ready for analysis.

    `design` has a row for each sample, and the columns
      outcome   the number; 1 for a case and 0 for a control; the rank in `order`, from 0; or the time
      label     only for a binary outcome: the sample's own label, as the study spells it
      event     only for the time to an event: 1 for an event, 0 if censored
      subject   the person, or else the sample's own id, which technical replicates then share
      group     what must share a fold: a person's samples, and any that are very like them
      ct_limit  only for Ct values: the reference genes' mean Ct minus `max_ct`, the sample's detection limit
      stratum, batch   text, only where the study names them
      fallback, months   only for ADNI validation cohorts: whether the follow-up is the 6-month
                fallback (its outcome is not yet scaled), and the months from baseline to follow-up
    """

    info: CohortInfo
    expression: pd.DataFrame  # samples by features, log2, float32; NaN where missing
    samples: pd.DataFrame  # each column that the study names, spelled as there; float or text
    features: pd.DataFrame  # `symbol` and `entrez`: text, "" if unknown, joined by GENE_SEPARATOR
    design: pd.DataFrame
    # Outside discovery: the log2 rows of samples that pass `where` but are not kept. Adapting counts
    # them too, so that no prediction depends on which sample has which label.
    unscored: pd.DataFrame | None = None
    _derived: dict[Callable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def is_stack(self) -> bool:
        """Whether it holds several discovery cohorts, matched by gene."""
        return "cohort" in self.design

    @property
    def sample_names(self) -> pd.DataFrame:
        """Each row's cohort, and its id there."""
        cohorts, ids = (
            (self.design["cohort"], self.design["id"]) if self.is_stack else (self.name, self.design.index)
        )
        return pd.DataFrame({"cohort": cohorts, "sample": ids}).reset_index(drop=True)

    @property
    def name(self) -> str:
        return self.info.spec.name

    def derive(self, compute: Callable[["Cohort"], Derived]) -> Derived:
        """`compute(self)`, worked out once. A changed copy of the cohort starts afresh."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return self._derived[compute]

    def with_ct_floor(self, floor: float | None) -> Self:
        """With undetermined wells at a signature's floor, in place of this cohort's."""
        present = self.info.ct_floor
        if floor is None or present is None or floor == present:
            return self

        def moved(table: pd.DataFrame) -> pd.DataFrame:
            values = with_floor(table.to_numpy(), present, floor)
            return pd.DataFrame(values, table.index, table.columns)

        info = self.info.model_copy(update={"ct_floor": floor})
        unscored = None if self.unscored is None else moved(self.unscored)
        return replace(self, info=info, expression=moved(self.expression), unscored=unscored)

    def response(self) -> Any:
        """The outcome as selectors see it: a Series, or a DataFrame with a column for each class."""
        outcome = self.info.outcome
        values = outcome.response(outcome.values(self.design))
        return (pd.DataFrame if outcome.score_names else pd.Series)(values, self.design.index)

    def save(self, folder: Path) -> None:
        """As Arrow and NumPy files, which open several times faster than Parquet."""
        (folder / "cohort.json").write_text(self.info.model_dump_json(indent=2), encoding="utf-8")
        tables = {"samples": self.samples, "features": self.features, "design": self.design}
        np.save(folder / "expression.npy", np.ascontiguousarray(self.expression, np.float32))
        if self.unscored is not None:
            tables["unscored"] = pd.DataFrame(index=self.unscored.index)
            np.save(folder / "unscored.npy", np.ascontiguousarray(self.unscored))
        for name, frame in tables.items():
            table = pa.Table.from_pandas(frame, preserve_index=True, nthreads=1)
            with (folder / f"{name}.arrow").open("wb") as file, pa.ipc.new_file(file, table.schema) as writer:
                writer.write_table(table)

    @classmethod
    def load(cls, folder: Path) -> Self:
        def table(name: str) -> pd.DataFrame:
            return pa.ipc.open_file((folder / f"{name}.arrow").read_bytes()).read_pandas(use_threads=False)

        def matrix(name: str, rows: pd.DataFrame) -> pd.DataFrame:
            return pd.DataFrame(np.load(folder / f"{name}.npy"), rows.index, features.index, copy=False)

        info = CohortInfo.model_validate_json((folder / "cohort.json").read_bytes())
        samples, features, design = map(table, ("samples", "features", "design"))
        unscored = matrix("unscored", table("unscored")) if (folder / "unscored.npy").exists() else None
        return cls(info, matrix("expression", design), samples, features, design, unscored)
