"""A simulated clinic with a platform of its own: the tables that `bloodsig adapt` and `predict` take."""

import pandas as pd

from bloodsig.ingest.geo.series_matrix import SIMULATED_SUMMARY
from bloodsig.simulate.case_control import CaseControl, Platform, measure_cohort, value_rows
from bloodsig.simulate.saving import tsv

_PLATFORM = Platform("clinic", "{symbol}", median=10.5, gain=0.9, probe_bias=1, retired=0)
_SITE = CaseControl("clinic", _PLATFORM, case_share=0.3)
_NEW_SAMPLES = 24


def site_files(genes: pd.DataFrame, reference_people: int, seed: int) -> dict[str, bytes]:
    """A reference set with its diagnoses, and new samples whose diagnoses are only in truth/."""
    people, _, values = measure_cohort(_SITE, genes, reference_people + _NEW_SAMPLES, seed)
    ids = [f"ref-{number + 1:03d}" for number in range(reference_people)]
    ids += [f"new-{number + 1:03d}" for number in range(_NEW_SAMPLES)]
    people = people.set_axis(ids).reset_index(names="sample").assign(note=SIMULATED_SUMMARY)
    values = values.set_axis(ids, axis=1).sort_index()
    return {
        "site/reference_expression.tsv": _expression(values.iloc[:, :reference_people]),
        "site/reference_samples.tsv": tsv(people[:reference_people]),
        "site/new_expression.tsv": _expression(values.iloc[:, reference_people:]),
        "truth/new_samples.tsv": tsv(people[reference_people:]),
    }


def _expression(values: pd.DataFrame) -> bytes:
    header = "\t".join(["gene", *values.columns])
    return "".join([f"# {SIMULATED_SUMMARY}\n{header}\n", *value_rows(values)]).encode()
