"""A biomarker column as numbers: split by assay, with its censored values and its cut-off."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.errors import InputError
from bloodsig.results.result_tables import ResultTables
from bloodsig.stats.basic import MIN_PEOPLE
from bloodsig.study import Biomarker

MIN_GROUP = 3  # people on each side of a cut-off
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


def usable_markers(cohort: Cohort, results: ResultTables) -> list[Marker]:
    """The markers that enough people have; the notes account for the rest."""
    usable = []
    for biomarker in cohort.info.spec.biomarkers:
        markers = read_markers(biomarker, cohort.samples)
        if not markers:
            results.say("not_run", f"Nobody has a value for {biomarker.column}.")
        for marker in markers:
            name = f"{marker.name} ({marker.assay})" if marker.assay else marker.name
            subjects = cohort.design.loc[marker.values.index, "subject"]
            if subjects.nunique() < MIN_PEOPLE:
                results.say("not_run", f"{name} needs {MIN_PEOPLE} people and has {subjects.nunique()}.")
                continue
            usable.append(marker)
            if biomarker.cutoff not in (None, marker.cutoff):
                results.say(
                    "warning",
                    f"{name} uses its assay's cut-off of {marker.cutoff:g}, "
                    f"not the study's {biomarker.cutoff:g}.",
                )
            positive, negative = (subjects[marker.positive == side].nunique() for side in (1, 0))
            if marker.cutoff is not None and min(positive, negative) < MIN_GROUP:
                results.say(
                    "warning",
                    f"{name} is not compared by status: at the cut-off of {marker.cutoff:g}, {positive} "
                    f"people are positive and {negative} negative. Is the cut-off this assay's?",
                )
    return usable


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
    cutoffs = rows["cutoff"].dropna().unique()
    if len(cutoffs) > 1:
        raise InputError(
            f"{biomarker.column!r} has several cut-offs for one assay. "
            f"Name each sample's assay in a column '{biomarker.column}_assay'."
        )
    cutoff = float(cutoffs[0]) if len(cutoffs) else biomarker.cutoff
    values = rows["limit"] + rows["side"] * _JUST_BEYOND * rows["limit"].abs().clip(lower=_JUST_BEYOND)
    positive = pd.Series(np.nan, rows.index)
    if cutoff is not None:
        worse = values > cutoff if biomarker.worse == "higher" else values < cutoff
        positive = worse.astype(float).mask((cutoff - values) * rows["side"] > 0)
    return Marker(
        biomarker.column, assay, biomarker.worse == "higher", cutoff, values, rows["side"] != 0, positive
    )
