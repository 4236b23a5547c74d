"""A simulated cross-sectional cohort in the layout of a GEO series matrix and its platform annotation."""

import gzip
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodsig.ingest.geo.series_matrix import SIMULATED_SUMMARY
from bloodsig.randomness import stream
from bloodsig.simulate.transcriptome import PLANTED, draw_planted, express, make_probes, measure

STATUSES = ["CTL", "MCI", "AD"]
_CHIP_SIZE = 12


class Series(NamedTuple):
    name: str
    number: int  # in its invented accessions
    median: float  # of its log2 intensities
    lacks: str = ""  # a planted gene that its platform does not measure

    @property
    def matrix_file(self) -> str:
        return f"geo/{self.name}_series_matrix.txt.gz"

    @property
    def annotation_file(self) -> str:
        return f"geo/{self.name}_platform.annot.gz"


SERIES = [Series("north", 9999901, 7.5), Series("south", 9999902, 6.2, lacks="SIMHARM4")]


def geo_files(series: Series, genes: pd.DataFrame, people: int, seed: int) -> dict[str, bytes]:
    """The series matrix and the annotation. The platforms share most of their probe ids, as Illumina's do."""
    rng = stream(seed, "simulate", "series", series.name)
    stage = rng.permutation(np.arange(people) % len(STATUSES))
    female = rng.random(people) < 0.55
    state = genes.index[genes["role"] == "state"]
    given = draw_planted(people, rng) + 0.7 * np.outer(stage - 1, list(PLANTED.values()))
    given[state] = rng.normal(size=(people, len(state))) + 0.2 * (stage - 1)[:, None]
    expression, _ = express(genes, given, female, np.arange(people) // _CHIP_SIZE, rng)

    probes = make_probes(genes, stream(seed, "simulate", "illumina"))
    probes.index = pd.Index([f"ILMN_{9_000_000 + row}" for row in probes.index])
    retired = (genes.loc[probes["gene"], "role"] == "").to_numpy() & (rng.random(len(probes)) < 0.05)
    probes = probes[~retired & (probes["gene"] != series.lacks)]
    values = measure(expression, probes, rng) + rng.normal(0, 0.3, (len(probes), 1))
    values = series.median + 0.6 * (values - np.median(values))

    status = [STATUSES[number] for number in stage]
    status[-1] = "borderline MCI"  # a label that a study must leave out, and count
    ids = [f"GSM{series.number}{row:03d}" for row in range(people)]
    about = [
        ("title", [f"{series.name}_{row // _CHIP_SIZE}_{row % _CHIP_SIZE}" for row in range(people)]),
        ("geo_accession", ids),
        ("characteristics_ch1", [f"status: {label}" for label in status]),
        ("characteristics_ch1", [f"age: {age}" for age in rng.integers(62, 89, people)]),
        ("characteristics_ch1", [f"gender: {'Female' if value else 'Male'}" for value in female]),
        ("characteristics_ch1", ["tissue: blood"] * people),
        ("platform_id", [f"GPL{series.number}"] * people),
    ]
    matrix = [
        _line("!Series_title", [f"Simulated blood cohort: {series.name}"]),
        _line("!Series_geo_accession", [f"GSE{series.number}"]),
        _line("!Series_summary", [SIMULATED_SUMMARY]),
        _line("!Series_platform_id", [f"GPL{series.number}"]),
        "\n",
        *(_line(f"!Sample_{key}", cells) for key, cells in about),
        "!series_matrix_table_begin\n",
        _line('"ID_REF"', ids),
        values.rename(index='"{}"'.format).to_csv(
            sep="\t", header=False, float_format="%.4f", quotechar="'", lineterminator="\n"
        ),
        "!series_matrix_table_end\n",
    ]
    table = probes[["symbol", "entrez"]].set_axis(["Gene symbol", "Gene ID"], axis=1)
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
