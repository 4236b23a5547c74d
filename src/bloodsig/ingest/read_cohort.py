"""Reading a cohort from wherever the study says that it is."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.errors import InputError
from bloodsig.ingest.adni import read_adni
from bloodsig.ingest.adni.download import is_download
from bloodsig.ingest.expression_file import (
    add_sample_table,
    file_format,
    read_expression_file,
    read_sample_table,
)
from bloodsig.ingest.file_sets import is_file_set
from bloodsig.ingest.geo_series import matrix_in, read_series
from bloodsig.ingest.tables.files import CONTAINER_FORMATS
from bloodsig.study import CohortSpec


def kind_of_file(path: Path) -> Literal["adni", "geo", "container", "table"]:
    """What a file or folder holds, by its content. A folder of plates or of samples' files is a table."""
    if path.is_dir() and any(path.glob("[!.]*series_matrix*")):
        return "geo"
    if is_file_set(path):
        return "adni" if is_download(path) else "table"
    kind = file_format(path)
    return "geo" if kind == "geo" else "container" if kind in CONTAINER_FORMATS else "table"


def read_cohort(spec: CohortSpec, located: Mapping[str, Path]) -> RawCohort:
    """The cohort with its sample table, whose rows need not be the matrix's."""
    if spec.expression:
        return _read_files(spec, located)
    table = read_sample_table(located[spec.samples], spec.sheet.get("samples")) if spec.samples else None
    if adni := spec.adni_options:
        raw = read_adni(located[adni.path], adni.horizon)
    else:
        assert spec.geo
        raw = read_series(located[spec.geo], spec.scale, has_annotation=bool(spec.annotation))
    return raw if table is None else add_sample_table(raw, table)


def _read_files(spec: CohortSpec, located: Mapping[str, Path]) -> RawCohort:
    paths = {name: located[name] for name in spec.expression_files}
    expression = next(iter(paths.values()))
    samples = located[spec.samples] if spec.samples else None
    is_table = (
        len(paths) > 1
        or is_file_set(expression)
        or file_format(expression) not in (*CONTAINER_FORMATS, "geo")
    )
    no_samples = InputError(
        f"{expression.name} holds expression values alone. Add `samples`: a table with a row for each sample "
        "and a column for the outcome. For a GEO series, add its accession or series matrix as `geo`."
    )
    if is_table and not (samples or spec.geo):
        raise no_samples
    table = read_sample_table(samples, spec.sheet.get("samples")) if samples else None
    sheets = {spec.sheet.get("expression", "").casefold(), spec.sheet.get("samples", "").casefold()}
    if is_table and samples and samples.samefile(expression) and len(sheets) == 1:
        raise InputError(
            "`expression` and `samples` are the same file, so clinical columns would be taken for genes. "
            "Save the two parts as separate tables or, in a workbook, name their two sheets with `sheet`."
        )
    series = read_sample_table(matrix_in(located[spec.geo])) if spec.geo else None
    raw = read_expression_file(
        paths,
        samples=table if series is None else series,
        sheet=spec.sheet,
        assay=spec.assay,
        strand=spec.strand,
        scale=spec.scale,
        max_ct=spec.max_ct,
        beside=[located[name] for name in (spec.samples, spec.geo, spec.annotation) if name],
    )
    if series is not None and table is not None:
        raw = add_sample_table(raw, table)
    if raw.samples.columns.empty:
        raise no_samples
    return raw
