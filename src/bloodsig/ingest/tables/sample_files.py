"""Files that each hold one sample, as HTSeq, STAR, Salmon and nCounter write them, and joining files."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, takewhile
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.columns import plain_name
from bloodsig.cohorts.numbers import looks_numeric
from bloodsig.errors import InputError, NeedsSetting, examples
from bloodsig.ingest.tables.matrix_columns import has_headings
from bloodsig.ingest.tables.matrix_labels import Options, label_block, label_values
from bloodsig.ingest.tables.numeric_reader import Block, read_block
from bloodsig.ingest.tables.sample_names import undecorated
from bloodsig.study.cohorts import Scale, Strand

# The columns of counts and of TPM, from Salmon, kallisto, RSEM and the GDC's STAR.
_QUANTIFIERS = (("NumReads", "TPM"), ("est_counts", "TPM"), ("expected_count", "TPM"))
_GDC_STRANDS, _GDC_TPM = ("unstranded", "stranded_first", "stranded_second"), "tpm_unstranded"
_ABOUT_THE_GENE = ("gene_name", "CodeClass", "Name", "Accession")
_RCC_HEADER = ["CodeClass", "Name", "Accession", "Count"]
_SPELLINGS = {plain_name(label): label for label in (*chain(*_QUANTIFIERS), *_GDC_STRANDS, *_ABOUT_THE_GENE)}
_TELLING = re.compile(r"^CodeClass,|num.?reads|est.?counts|expected.?count|stranded.?first", re.I)
_MOST_COLUMNS = 20


class SampleFile(NamedTuple):
    file: str
    heading: str  # of its column of values
    text_header: list[str]
    block: Block
    scale: Scale | None = None  # where the program's own column names say


def read_tool_output(
    separator: str, top: list[str], lines: Iterator[str], name: str, options: Options, one_of_several: bool
) -> SampleFile | None:
    """None unless this is such a program's file, and then no line has been taken."""
    starts = (at for at, line in enumerate(top) if line.strip(f"{separator} \n") and line[0] != "#")
    if (start := next(starts, None)) is None:
        return None
    if min(line.count(separator) for line in top) > _MOST_COLUMNS:
        return None
    is_rcc = top[start].startswith("<Header>")
    telling = (at for at, line in enumerate(top) if _TELLING.search(line[:200]))
    start = next(telling, start)  # past any title
    if top[start].count(separator) > _MOST_COLUMNS:
        return None
    cells = [cell.strip() for cell in next(csv.reader([top[start]], delimiter=separator))]
    header = [_SPELLINGS.get(plain_name(cell), cell) for cell in cells]
    body: Iterator[str] = chain(top[start + 1 :], lines)
    scale: Scale | None = "counts"
    if is_rcc and header == _RCC_HEADER:
        column, body = "Count", takewhile(lambda line: not line.startswith("</"), body)
    elif header[0] == "N_unmapped" and len(header) == 4:
        header, body = ["gene", *_GDC_STRANDS], chain(top[start:], lines)
        column = _strand_column(options.strand, name)
    elif {*_GDC_STRANDS} <= {*header}:
        is_tpm = options.scale == "linear" and _GDC_TPM in header
        column, scale = (_GDC_TPM, "linear") if is_tpm else (_strand_column(options.strand, name), scale)
    elif columns := next((pair for pair in _QUANTIFIERS if {*pair} <= {*header}), None):
        column, scale = (columns[1], "linear") if options.scale == "linear" else (columns[0], scale)
    elif one_of_several and _is_headerless(header):
        header, body = [*("gene", "gene_name")[: len(header) - 1], ""], chain(top[start:], lines)
        column, scale = "", None
    else:
        return None
    text, values = read_block(
        body, header, [header.index(column)], separator=separator, name=name, style=None, dtype=options.dtype
    )
    if text.empty:
        raise InputError(f"{name} has no rows below its header.")
    text = text[[at for at in text if not at or header[at] in _ABOUT_THE_GENE]]
    return SampleFile(name, "", [header[at] for at in text], Block(text, values), scale)


def _is_headerless(first: list[str]) -> bool:
    """HTSeq writes a gene and its count, perhaps with the gene's name between them."""
    one_number = [looks_numeric(cell) for cell in first[1:]] in ([True], [False, True])
    return one_number and not has_headings(first[0], first[1:-1])


def _strand_column(strand: Strand | None, name: str) -> str:
    if strand is None:
        raise NeedsSetting(
            f"{name} is STAR's table of counts, with a column for each kind of library: unstranded, forward "
            "(STAR's third column) or reverse (its fourth, as for dUTP kits such as TruSeq Stranded).",
            "Say which yours is with `strand`.",
            key="strand",
            choices=get_args(Strand),
        )
    return _GDC_STRANDS[get_args(Strand).index(strand)]


def join_samples(files: Sequence[SampleFile], name: str, options: Options) -> RawCohort:
    """The table that these files would make side by side."""
    headings = Counter(file.heading.casefold() for file in files if file.heading)
    if len(headings) > 1 and max(headings.values()) > 1:
        raise InputError(
            f"The files of {name} do not all hold the same measure: their values are headed "
            f"{examples(headings)}. Give files of one program, with one heading or with their samples' ids."
        )
    text = files[0].block.text
    names = [_sample_name(file, options.known.samples) for file in files]
    values = np.hstack([file.block.values for file in files])
    header = [*files[0].text_header, *names]
    block = Block(text.set_axis(range(text.shape[1]), axis=1), values)
    raw = label_block(header, block, name, options, genes_in_rows=True)
    return replace(raw, scale=files[0].scale or raw.scale)


def in_order_of(first: SampleFile, file: SampleFile) -> SampleFile:
    """The file with its rows in the order of the first file, whose ids it then shares."""
    if file.scale != first.scale or file.block.text.shape[1] != first.block.text.shape[1]:
        raise InputError(f"{file.file} and {first.file} have different columns. Give files of one program.")
    text, values = file.block
    if not np.array_equal(text.to_numpy(), first.block.text.to_numpy()):
        wanted, ids = (pd.Index(part.agg(" ".join, axis=1).str.strip()) for part in (first.block.text, text))
        values = values[_positions(wanted, ids, f"{first.file} and {file.file}")]
    return file._replace(block=Block(first.block.text, values))


def join_tables(tables: Sequence[RawCohort], name: str, options: Options) -> RawCohort:
    """Tables of other samples with the same genes. Plates of Ct values may also differ in their targets."""
    if len(tables) == 1:
        return tables[0]
    first, parts = tables[0], [table.expression for table in tables]
    if options.scale != "ct":
        if parts[0].index.equals(parts[1].index):
            raise InputError(
                f"The files of {name} have the same columns of numbers, {examples(parts[0].index)}, which "
                "would be duplicate sample ids. If each file is one sample, keep one of those columns."
            )
        place = f"The tables of {name}"
        parts = [part.iloc[:, _positions(first.features.index, part.columns, place)] for part in parts]
    expression = pd.concat(parts)
    features = pd.concat([table.features for table in tables]).fillna("")
    raw = label_values(
        expression.to_numpy(options.dtype, copy=True),
        expression.index.tolist(),
        expression.columns.tolist(),
        name,
        options._replace(known=options.known._replace(samples=frozenset(expression.index))),
        samples=pd.concat([table.samples for table in tables]).fillna(""),
        features=features[~features.index.duplicated()].loc[expression.columns],
    )
    notes = [note for table in tables for note in table.notes] + raw.notes
    return replace(raw, notes=notes, scale=first.scale, housekeeping=first.housekeeping)


def _positions(wanted: pd.Index, ids: pd.Index, files: str) -> np.ndarray:
    if len(odd := wanted.symmetric_difference(ids)):
        raise InputError(
            f"{files} do not list the same genes: {examples(odd, 3)} are not in each. A file may be cut "
            "short, or counted against another annotation."
        )
    if not (ids.is_unique and wanted.is_unique):
        raise InputError(f"{files} repeat some genes, in different orders. Sort them alike.")
    return ids.get_indexer(wanted)


def _sample_name(file: SampleFile, listed: frozenset[str]) -> str:
    """The file's name, unless only the heading of its values is in the sample table."""
    if not listed:  # a folder names the sample only where the file does not
        return re.sub(
            r"(/(quant|abundance|ReadsPerGene)\b.*|(\.(gz|txt|tsv|csv|tab|out|RCC))+)$", "", file.file
        )
    by_file = [form for form in undecorated(file.file, folders=True) if form in listed]
    by_heading = [form for form in undecorated(file.heading) if form in listed]
    if by_file and by_heading and {*by_file}.isdisjoint(by_heading):
        raise InputError(
            f"{file.file} is named for the sample {by_file[0]!r}, but its values are headed "
            f"{by_heading[0]!r}. Mend the one that is wrong."
        )
    return file.heading if by_heading and not by_file else file.file
