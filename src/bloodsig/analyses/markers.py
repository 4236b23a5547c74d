"""A biomarker column as numbers: split by assay, with its censored values and its cut-off."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bloodsig.errors import InputError
from bloodsig.study import Biomarker

_JUST_BEYOND = 1e-9  # relative to the limit: it outranks the limit itself, and nothing else


@dataclass(frozen=True)
class Marker:
    """One assay's measurements. The series cover the samples that have one."""

    name: str
    assay: str
    higher_is_worse: bool
    cutoff: float | None
    values: pd.Series
    censored: pd.Series
    positive: pd.Series  # 1 on the worse side of the cut-off, 0 otherwise, NaN if that cannot be told


def read_markers(biomarker: Biomarker, samples: pd.DataFrame) -> list[Marker]:
    """One for each assay, since assays' values cannot be pooled. An assay's own cut-off wins."""
    cells = samples[biomarker.column].astype(str).fillna("")  # numbers, or text such as ">1700"
    limit = cells.str.lstrip("<>").replace("", "nan").astype(float)
    table = pd.DataFrame(
        {
            "limit": limit,
            "side": cells.str.startswith(">").astype(int) - cells.str.startswith("<"),
            "assay": samples.get(f"{biomarker.column}_assay", ""),
            "cutoff": samples.get(f"{biomarker.column}_cutoff", np.nan),
        }
    )
    return [_marker(biomarker, str(name), rows) for name, rows in table[limit.notna()].groupby("assay")]


def _marker(biomarker: Biomarker, assay: str, rows: pd.DataFrame) -> Marker:
    own = rows["cutoff"].dropna().unique()
    if len(own) > 1:
        raise InputError(
            f"{biomarker.column!r} has several cut-offs for one assay. "
            f"Name each sample's assay in a column '{biomarker.column}_assay'."
        )
    cutoff = float(own[0]) if len(own) else biomarker.cutoff
    values = rows["limit"] + rows["side"] * _JUST_BEYOND * rows["limit"].abs().clip(lower=_JUST_BEYOND)
    positive = pd.Series(np.nan, rows.index)
    if cutoff is not None:
        worse = values > cutoff if biomarker.worse == "higher" else values < cutoff
        positive = worse.astype(float).mask((cutoff - values) * rows["side"] > 0)
    return Marker(
        biomarker.column, assay, biomarker.worse == "higher", cutoff, values, rows["side"] != 0, positive
    )
