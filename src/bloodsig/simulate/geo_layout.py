"""Simulated cohorts in the layout of a GEO series matrix and its platform annotation."""

import gzip
from typing import NamedTuple

import pandas as pd

from bloodsig.ingest.geo.series_matrix import SIMULATED_SUMMARY
from bloodsig.simulate.case_control import CHIP_SIZE, CaseControl, Platform, measure_cohort, value_rows


class Series(NamedTuple):
    number: int  # in its invented accessions
    cohort: CaseControl

    @property
    def matrix_file(self) -> str:
        return f"geo/{self.cohort.name}_series_matrix.txt.gz"

    @property
    def annotation_file(self) -> str:
        return f"geo/{self.cohort.name}_platform.annot.gz"


_ILLUMINA = Platform("illumina", "ILMN_{number}", median=7.5, gain=0.6, probe_bias=0.3)
_AFFYMETRIX = Platform("affymetrix", "{number}_s_at", median=5.5, gain=0.8, probe_bias=0.8)
_AGILENT = Platform("agilent", "A_23_P{number}", median=9, gain=1, probe_bias=0.8, scale="linear")
_RNA_SEQ = Platform("rna-seq", "{entrez}", median=9, gain=1, probe_bias=0.8, scale="counts")

# These two have CTL, MCI and AD.
NORTH = Series(9999901, CaseControl("north", _ILLUMINA))
SOUTH = Series(9999902, CaseControl("south", _ILLUMINA._replace(median=6.2, lacks="SIMHARM4")))
UNLIKE_SERIES = [
    Series(9999903, CaseControl("east", _AFFYMETRIX, case_share=0.3, effect=0.7)),
    Series(9999904, CaseControl("west", _AGILENT, case_share=0.65, effect=0.6)),
    Series(9999905, CaseControl("central", _RNA_SEQ, case_share=0.45, effect=0.5)),
]
SERIES = [NORTH, SOUTH, *UNLIKE_SERIES]


def geo_files(series: Series, genes: pd.DataFrame, people: int, seed: int) -> dict[str, bytes]:
    """The series matrix and the annotation."""
    name = series.cohort.name
    samples, probes, values = measure_cohort(series.cohort, genes, people, seed)
    if series.cohort.case_share is None:
        samples.loc[people - 1, "status"] = "borderline MCI"  # a label that a study must leave out, and count
    ids = [f"GSM{series.number}{row:03d}" for row in range(people)]
    about = [
        ("title", [f"{name}_{row // CHIP_SIZE}_{row % CHIP_SIZE}" for row in range(people)]),
        ("geo_accession", ids),
        *(("characteristics_ch1", [f"{key}: {cell}" for cell in samples[key]]) for key in samples),
        ("characteristics_ch1", ["tissue: blood"] * people),
        ("platform_id", [f"GPL{series.number}"] * people),
    ]
    matrix = [
        _line("!Series_title", [f"Simulated blood cohort: {name}"]),
        _line("!Series_geo_accession", [f"GSE{series.number}"]),
        _line("!Series_summary", [SIMULATED_SUMMARY]),
        _line("!Series_platform_id", [f"GPL{series.number}"]),
        "\n",
        *(_line(f"!Sample_{key}", cells) for key, cells in about),
        "!series_matrix_table_begin\n",
        _line('"ID_REF"', ids),
        *value_rows(values, '"{}"'),
        "!series_matrix_table_end\n",
    ]
    table = probes.set_axis(["Gene symbol", "Gene ID"], axis=1)
    annotation = [
        f"^Annotation\n!Annotation_platform = GPL{series.number}\n",
        f"!Annotation_platform_title = {SIMULATED_SUMMARY}\n",
        "!platform_table_begin\n",
        table.to_csv(sep="\t", index_label="ID", lineterminator="\n"),
        "!platform_table_end\n",
    ]
    return {series.matrix_file: _zipped(matrix), series.annotation_file: _zipped(annotation)}


def _line(label: str, cells: list[str]) -> str:
    return "\t".join([label, *(f'"{cell}"' for cell in cells)]) + "\n"


def _zipped(parts: list[str]) -> bytes:
    return gzip.compress("".join(parts).encode(), compresslevel=1, mtime=0)
