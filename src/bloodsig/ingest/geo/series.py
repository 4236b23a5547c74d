"""A GEO series, from a file, a downloaded folder or an accession."""

import re
from dataclasses import replace
from pathlib import Path

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.errors import InputError, examples
from bloodsig.ingest.annotation import read_annotation
from bloodsig.ingest.downloads.cache import annotation_in, fetch
from bloodsig.ingest.geo.series_matrix import read_series_matrix
from bloodsig.study.sources import sources


def read_geo(path: str | Path) -> RawCohort:
    """Read a series matrix, a folder that holds one, or an accession such as "GSE63060".

    An accession is downloaded once, with its platform's annotation. In a folder, the platform's annotation
    gives the features their `symbol` and `entrez`. A Path is never taken for an accession.
    """
    if isinstance(path, str) and not Path(path).exists():
        (source,) = sources((path.strip(), "series"))
        if source.kind == "series":
            path = fetch(source)
    path = Path(path)
    if not path.exists() and re.fullmatch(r"(GDS|GSM|GPL)\d+", path.name, re.I):
        raise InputError(f"{path.name} is not a series. Give the accession that starts with GSE.")
    return _read_folder(path) if path.is_dir() else read_series_matrix(path)


def _read_folder(folder: Path) -> RawCohort:
    matrices = sorted(folder.glob("[!.]*series_matrix*"))
    if len(matrices) != 1:
        found = examples(matrix.name for matrix in matrices) or "none"
        raise InputError(f"{folder} should hold one series matrix file, but holds {found}. Name the file.")
    cohort = read_series_matrix(matrices[0])
    file = annotation_in(folder, cohort.platform)
    if file is None:
        return cohort
    annotation, features = read_annotation(file), cohort.features.index
    annotated = features.isin(annotation.index)
    notes = []
    if not annotation.ne("").any(axis=None):
        notes.append(f"GEO's record of {cohort.platform} names no genes. Give the cohort an `annotation`.")
    elif not annotated.all():
        notes.append(
            f"GEO's annotation of {cohort.platform} lacks {(~annotated).sum():,} of {len(features):,} "
            f"features: {examples(features[~annotated])}."
        )
    return replace(cohort, features=annotation.reindex(features, fill_value=""), notes=cohort.notes + notes)
