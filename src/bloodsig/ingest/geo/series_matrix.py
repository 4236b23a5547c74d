"""GEO's series matrix file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.genes.names import in_versions_of
from bloodsig.cohorts.numbers import find_style
from bloodsig.errors import InputError, examples
from bloodsig.ingest.geo.samples import CHARACTERISTICS, FIELDS, sample_table
from bloodsig.ingest.geo.text import open_lines, tag, unquote
from bloodsig.ingest.tables.files import MAX_WHOLE_BYTES, DamagedFile
from bloodsig.ingest.tables.matrix_columns import Known
from bloodsig.ingest.tables.matrix_labels import Options, combine_repeats, feature_ids
from bloodsig.ingest.tables.numeric_reader import check_size, read_block
from bloodsig.ingest.tables.text import unique_ids

SIMULATED_SUMMARY = "Simulated by bloodsig simulate. Not real data."

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_KEPT = {
    "!series_summary",
    "!series_geo_accession",
    "!series_supplementary_file",
    "!series_platform_id",
    *(f"!sample_{field}" for field in (*FIELDS, *CHARACTERISTICS, "geo_accession", "data_row_count")),
}
_OTHER_RECORDS = {
    "^dataset": "a GDS record (a curated GEO DataSet)",
    "^platform": "a platform record or a SOFT family file",
    "^annotation": "a platform annotation",
    "^series": "a SOFT file",
    "^sample": "a single sample's record",
}
_INFINITE = re.compile(r"(?<=\t)[+-]?inf(?:inity)?(?=\t|$)", re.I)
_STYLE_LINES = 20
_MAX_METADATA_LINES = 100_000
_ACCESSION = "geo_accession"
_LIBRARY_NAME = r"(?i)^(?:library|column|sample) name[^:]*: *(.+)"

Metadata = dict[str, list[list[str]]]  # tag -> its lines -> their cells


class NoTable(InputError):
    """The series keeps its values in supplementary files, as RNA-seq series do."""


def read_series_matrix(path: Path, options: Options | None = None) -> RawCohort:
    """The expression table and the samples' descriptions. The features are not annotated."""
    options = options or Options(Known.of())
    with open_lines(path) as lines:
        metadata = _read_metadata(lines, path.name)
        expression, notes = _read_table(lines, metadata, path.name, options)
        # Reading to the end also makes gzip check its sum.
        if any(tag(line) == _BEGIN for line in lines):
            raise InputError(f"{path.name} holds more than one series matrix. Give one file for each cohort.")
    samples, sample_notes = _samples(metadata, expression.index, path.name)
    raw = RawCohort(
        expression if samples.index.equals(expression.index) else expression.loc[samples.index],
        samples,
        pd.DataFrame(index=expression.columns),
        platform=_platform(metadata),
        notes=notes + sample_notes,
        simulated=_is_simulated(metadata),
    )
    return combine_repeats(raw, options.scale, options.max_ct, path.name)


def read_series_samples(path: Path) -> pd.DataFrame:
    """The samples alone, as a sample table for values that are kept in another file."""
    with open_lines(path) as lines:
        metadata = _read_metadata(lines, path.name)
    if not _values(metadata, "!sample_geo_accession"):
        raise InputError(f"{path.name} names no samples: it has no !Sample_geo_accession line.")
    samples, _ = _samples(metadata, None, path.name)
    for column in samples.filter(regex="^description"):
        named = samples[column].str.extract(_LIBRARY_NAME, expand=False)
        if named.notna().all() and "library_name" not in samples:
            samples["library_name"] = named
    table = samples.drop(columns=_ACCESSION, errors="ignore").reset_index(names=_ACCESSION)
    table.attrs = {"ids": _ACCESSION, "simulated": _is_simulated(metadata)}
    return table


def _is_simulated(metadata: Metadata) -> bool:
    return any(SIMULATED_SUMMARY in text for text in _values(metadata, "!series_summary"))


def platform_to_annotate(path: Path) -> str:
    """The platform's accession, from the top of the file; "" if it names several, or there is no table."""
    with open_lines(path) as lines:
        metadata = _read_metadata(lines, path.name)
        return "" if _END in map(tag, islice(lines, 2)) else _platform(metadata)


def _values(metadata: Metadata, name: str) -> list[str]:
    return list(dict.fromkeys(cell for cells in metadata.get(name, []) for cell in cells if cell))


def _platform(metadata: Metadata) -> str:
    # The series lists all of its platforms in each platform's file; the samples name this one.
    named = _values(metadata, "!sample_platform_id") or _values(metadata, "!series_platform_id")
    return named[0].upper() if len(named) == 1 and re.fullmatch(r"GPL[0-9]+", named[0], re.I) else ""


def _read_metadata(lines: Iterator[str], name: str) -> Metadata:
    metadata: Metadata = defaultdict(list)
    recognised, size = False, 0
    for line in islice(lines, _MAX_METADATA_LINES):
        first = tag(line)
        if first == _BEGIN:
            return metadata
        if record := _OTHER_RECORDS.get(first.partition(" =")[0]):
            raise InputError(
                f"{name} is {record}, not a series matrix. "
                "Give the series' accession (GSE...), or its file GSE..._series_matrix.txt.gz."
            )
        if first.startswith(("!series_", "!sample_")) and re.match(r"[^\s=]*[,;]", first):
            raise InputError(
                f"{name} was saved with commas or semicolons. Give GEO's own tab-separated file."
            )
        recognised = recognised or first.startswith(("!series_", "!sample_"))
        if first in _KEPT:
            if (size := size + len(line)) > MAX_WHOLE_BYTES:
                raise InputError(
                    f"{name} has over {MAX_WHOLE_BYTES:,} characters about its samples, the limit."
                )
            metadata[first].append([unquote(cell) for cell in line.split("\t")[1:]])
    if recognised:
        raise DamagedFile(f"{name} is truncated: it ends before {_BEGIN}. Download it again.")
    raise DamagedFile(
        f"{name} is not a GEO series matrix: it has no !Series_ lines. "
        "Give an ordinary table as `expression`, with `samples`."
    )


def _read_table(
    lines: Iterator[str], metadata: Metadata, name: str, options: Options
) -> tuple[pd.DataFrame, list[str]]:
    infinite = 0

    def rows() -> Iterator[str]:
        nonlocal infinite
        # One line behind, so that a last line cut short is reported as the truncation that it is.
        held: list[str] = []
        for line in lines:
            yield from held
            if tag(line) == _END:
                return
            if "nf" in line or "NF" in line:
                line, blanked = _INFINITE.subn("", line)
                infinite += blanked
            held = [line]
        raise DamagedFile(f"{name} is truncated: its table has no end marker. Download it again.")

    table = rows()
    header = [unquote(cell) for cell in next(table, "").rstrip("\t").split("\t")]
    promised = [int(count) for count in _values(metadata, "!sample_data_row_count") if count.isdecimal()]
    check_size(max(promised, default=0), len(header) - 1, name)
    head = list(islice(table, _STYLE_LINES))
    if not head or len(header) < 2:
        raise _no_table(metadata, name)
    style = find_style((unquote(cell) for line in head for cell in line.split("\t")[1:]), name)
    numeric = range(1, len(header))
    text, values = read_block(
        chain(head, table), header, numeric, separator="\t", name=name, style=style, dtype=options.dtype
    )
    samples = unique_ids(header[1:], "sample", name)
    features = feature_ids(in_versions_of(text[0].tolist(), options.known.features), name)
    notes = [f"Infinite values in {name}, read as missing: {infinite:,}."] if infinite else []
    return pd.DataFrame(values.T, samples, features, copy=False), notes


def _no_table(metadata: Metadata, name: str) -> NoTable:
    files = [file for file in _values(metadata, "!series_supplementary_file") if file.upper() != "NONE"]
    series = next(iter(_values(metadata, "!series_geo_accession")), "GSE...")
    listed = "".join(f"\n  {file.replace('ftp://', 'https://')}" for file in files) or " see its GEO page."
    return NoTable(
        f"{name} has no expression table, as is usual for RNA-seq. Keep the series as `geo`, download the "
        "table of values, and give it as `expression`. That can be NCBI's own counts, "
        f"{series}_raw_counts_GRCh38.p13_NCBI.tsv.gz, if the series' GEO page offers them, or one of its "
        f"supplementary files:{listed}"
    )


def _samples(metadata: Metadata, in_table: pd.Index | None, name: str) -> tuple[pd.DataFrame, list[str]]:
    listed = [cell for cells in metadata.get("!sample_geo_accession", [])[:1] for cell in cells if cell]
    samples = unique_ids(listed, "sample", name) if listed or in_table is None else in_table
    if in_table is not None and set(samples) != set(in_table):
        raise InputError(
            f"{name} describes other samples than its table holds. Only described: "
            f"{examples(samples.difference(in_table)) or 'none'}. Only in the table: "
            f"{examples(in_table.difference(samples)) or 'none'}."
        )
    rows: Metadata = defaultdict(list)
    for field in (*CHARACTERISTICS, *FIELDS):
        for cells in metadata.get(f"!sample_{field}", []):
            if any(cells[len(samples) :]):
                raise InputError(
                    f"{name}: a !Sample_{field} line has more cells than the {len(samples):,} samples, so "
                    "they cannot be told apart. A cell may hold a tab."
                )
            rows[field].append((cells + [""] * len(samples))[: len(samples)])
    return sample_table(rows, samples)
