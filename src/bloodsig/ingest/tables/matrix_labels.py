"""Naming the samples and features of an expression table's numbers, and leaving out what is neither."""

import re
from dataclasses import replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.columns import plain_name
from bloodsig.cohorts.genes.names import in_versions_of, is_date, without_number
from bloodsig.cohorts.numbers import is_missing, looks_numeric
from bloodsig.cohorts.scale_detection import detect_scale
from bloodsig.errors import InputError, examples
from bloodsig.ingest.tables.matrix_columns import (
    Known,
    gene_columns,
    has_headings,
    id_column,
    name_shape,
    samples_in_rows,
)
from bloodsig.ingest.tables.non_genes import SUMS, TOTALS, class_column, summary_samples, without_controls
from bloodsig.ingest.tables.numeric_reader import Block
from bloodsig.ingest.tables.qpcr import replicate_means, undetermined_note
from bloodsig.ingest.tables.text import numbered, unique_ids
from bloodsig.study import Scale
from bloodsig.study.cohorts import Strand

# What GenomeStudio writes beside each sample's signal.
_BEAD_STATISTIC = re.compile(
    r"detection[\W_]*(p|score|\d*$)|bead[\W_]*std|avg[\W_]*nbeads|narrays|array[\W_]*stdev|m(in|ax)_signal",
    re.I,
)

_MEASURED = re.compile(r"[.,]\d{3}")  # more decimals than an id such as 12.1 has
_FIRST_ROWS = 200

_MANY_GENES = 1000  # transcripts or probes under their gene's name
_MOST_REPLICATES = 6


class Options(NamedTuple):
    """What the study or the signature says about an expression file."""

    known: Known
    dtype: DTypeLike = np.float32
    scale: Scale | None = None
    max_ct: float = 40
    sheet: str | None = None
    assay: str | None = None
    strand: Strand | None = None
    keep_controls: bool = False


def label_block(
    header: list[str], block: Block, name: str, options: Options, *, genes_in_rows: bool = False
) -> RawCohort:
    """A table with or without annotation columns. It may be either way round, unless `genes_in_rows`."""
    text, values, known = block.text, block.values, options.known
    ids = id_column(text, header, known)
    textual = set(text)
    down, across = text[ids].tolist(), [label for at, label in enumerate(header) if at not in textual]
    beside = text.drop(columns=[at for at in text if at == ids or not header[at]])
    beside.columns = pd.Index(numbered(header[at] for at in beside), dtype=str)
    if not genes_in_rows and not has_headings(header[ids], beside.columns):
        refuse_headerless(header[ids], down, across, values, known, name)
    one_value = [plain_name(label) for label in across] in (["ct"], ["cq"])
    if (one_value or (beside.shape[1] and len(across) <= 2)) and 2 * len(set(down)) <= len(down):
        raise InputError(
            f"{name} seems to have a row for each measurement, since its ids repeat. Give a column for each "
            "sample. For qPCR, name the columns `sample`, `target` and `Ct`."
        )
    notes = [f"Columns of {name} that hold no expression values: {examples(beside)}."] if beside.size else []
    if options.scale == "ct":
        notes += undetermined_note(int(np.isinf(values).sum()), options.max_ct, name)
        values[np.isinf(values)] = options.max_ct
    signal = [not _BEAD_STATISTIC.search(label) or label in known.samples for label in across]
    if any(signal) and not all(signal):
        across, values = (
            [label for label, kept in zip(across, signal, strict=True) if kept],
            values[:, signal],
        )
        notes.append(
            f"{name}: {signal.count(False):,} columns of detection p-values or bead statistics are left out. "
            "Such files often hold raw intensities, and bloodsig does not normalise: raw arrays need "
            "normalising first, as with limma's neqc."
        )
    genes_in_rows = genes_in_rows or class_column(beside) is not None
    if not genes_in_rows and samples_in_rows(down, across, plain_name(header[ids]), known):
        raw = label_values(values, down, across, name, options, samples=beside)
    else:
        raw = label_values(values.T, across, down, name, options, features=beside)
    return replace(raw, notes=notes + raw.notes)


def label_values(
    values: np.ndarray,
    sample_names: list[str],
    feature_names: list[str],
    name: str,
    options: Options,
    *,
    samples: pd.DataFrame | None = None,
    features: pd.DataFrame | None = None,
) -> RawCohort:
    """`values` is samples by features. `samples` and `features` hold text about each, in the same order."""
    needed = feature_names if options.keep_controls else options.known.features
    probes = without_controls(feature_names, features, needed, name)
    notes = probes.notes
    if not probes.kept.all():
        values, feature_names = values[:, probes.kept], list(compress(feature_names, probes.kept))
        features = None if features is None else features[probes.kept]
    refuse_classes(feature_names, "feature", options.scale, name)
    if options.scale == "ct" and (repeats := pd.Index(sample_names).duplicated()).any():
        if options.known.samples.isdisjoint(sample_names):
            refuse_classes(sample_names, "sample", "ct", name)
        means, doubts = replicate_means(pd.DataFrame(values), np.array(sample_names), options.max_ct, name)
        notes += doubts
        values = means.to_numpy()
        sample_names = list(dict.fromkeys(sample_names))
        samples = None if samples is None else samples[~repeats]
        notes.append(f"Technical replicates in {name}, averaged into their samples: {repeats.sum():,}.")
    rows = unique_ids(sample_names, "sample", name)
    columns = feature_ids(in_versions_of(feature_names, options.known.features), name)
    raw = RawCohort(
        pd.DataFrame(values, rows, columns, copy=False),
        pd.DataFrame(index=rows) if samples is None else samples.set_axis(rows),
        pd.DataFrame(index=columns) if features is None else gene_columns(features.set_axis(columns)),
        notes=notes,
        scale="counts" if probes.housekeeping and not (values % 1 > 0).any() else None,
        housekeeping=probes.housekeeping,
    )
    return combine_repeats(_without_summaries(raw, options.known, name), options.scale, options.max_ct, name)


def _without_summaries(raw: RawCohort, known: Known, name: str) -> RawCohort:
    expression, samples, features, notes = raw.expression, raw.samples, raw.features, list(raw.notes)
    if (totals := features.index.str.fullmatch(TOTALS, case=False)).any():
        notes.append(f"{name}: the totals {examples(features.index[totals])} are not features.")
        expression, features = expression.loc[:, ~totals], features[~totals]
    listed = {label.casefold() for label in known.samples}
    totals = np.array(samples.index.str.fullmatch(SUMS, case=False))
    others = expression[~totals] if totals.any() else expression
    for at in np.flatnonzero(totals & samples.index.str.casefold().isin(listed)):
        # The sample table may end in a total of its own, so the values have the last word.
        totals[at] = np.allclose(expression.iloc[at], others.sum(), rtol=1e-3) and len(others) > 1
    if totals.any():
        notes.append(f"{name}: the totals {examples(samples.index[totals])} are not samples.")
        expression, samples = expression[~totals], samples[~totals]
    if expression.empty:
        raise InputError(f"{name} holds nothing but totals.")
    if (summaries := summary_samples(expression.index, listed)).any():
        names = examples(expression.index[summaries], limit=20)
        advice = "If one is a sample, list it in the sample table or rename it."
        if summaries.all():
            raise InputError(f"{name} holds no sample, only the summaries {names}. {advice}")
        notes.append(f"{name}: the summaries {names} are left out. {advice}")
        expression, samples = expression[~summaries], samples[~summaries]
    return replace(raw, expression=expression, samples=samples, features=features, notes=notes)


def refuse_headerless(
    corner: str, down: list[str], across: list[str], values: np.ndarray, known: Known, name: str
) -> None:
    """`corner`, which is not blank, stands above the ids in `down`, and `across` above `values`."""
    words = pd.Series([cell for cell in across if not looks_numeric(cell)], dtype=str)
    if not is_missing(words).all():
        return
    wanted = corner in known.samples or corner in known.features
    if _are_ids(across, known) or not (wanted or _like_a_row(corner, down, across, values)):
        return
    raise InputError(
        f"{name} seems to have no header row: its first row holds {corner!r} and then the numbers "
        f"{examples(across, 3)}. Add a first row that names each column. If those numbers are ids, write "
        f"`id` in place of {corner!r}."
    )


def _are_ids(across: list[str], known: Known) -> bool:
    """Numbers that count up, or that are the ids looked for."""
    cells = set(across)
    if len(cells) < len(across):
        return False
    if 2 * len(cells & known.samples) > len(cells) or (known.features and known.features <= cells):
        return True
    counted = len(cells) > 2 and all(map(str.isdecimal, across))
    return counted and all(int(b) - int(a) == 1 for a, b in pairwise(across))


def _like_a_row(corner: str, down: list[str], across: list[str], values: np.ndarray) -> bool:
    if 2 * sum(bool(_MEASURED.search(cell)) for cell in across) > len(across):
        return True
    top = values[:_FIRST_ROWS]
    whole_above_fractions = all(map(str.isdecimal, across)) and (top % 1 > 0).mean() > 0.5
    # One or two values can be whole by chance, and a silent gene is 0 throughout.
    if whole_above_fractions and (len(set(across)) > 2 or float(across[0]) > np.nanmax(top)):
        return False
    return corner[0].isdigit() or name_shape(corner) in map(name_shape, down)


def refuse_classes(ids: list[str], kind: str, scale: Scale | None, name: str) -> None:
    """A few names that each stand for many rows are classes. Merging by them would leave a few features."""
    distinct = list(dict.fromkeys(ids))
    most = _MOST_REPLICATES if scale == "ct" else 2
    if (
        "" not in distinct
        and len(distinct) < _MANY_GENES
        and len(ids) > max(most * len(distinct), _MOST_REPLICATES)
    ):
        raise InputError(
            f"{name} has {len(ids):,} {kind}s under only {len(distinct):,} ids ({examples(distinct)}), so "
            f"those are not {kind} ids. Put first a column that names each {kind}."
        )


def feature_ids(ids: list[str], name: str) -> pd.Index:
    """The second Y_RNA becomes `Y_RNA (2)`, until `combine_repeats` knows the scale."""
    return unique_ids(
        [new if old else "" for old, new in zip(ids, numbered(ids), strict=True)], "feature", name
    )


def combine_repeats(raw: RawCohort, scale: Scale | None, max_ct: float, name: str) -> RawCohort:
    """Counts are summed, and Ct values averaged. On other scales each row stays a feature."""
    columns = raw.expression.columns
    # 1-Mar twice is two genes: a spreadsheet makes that date of both MARC1 and MARCH1.
    first = {
        label: base
        for label in columns[columns.str.endswith(")")]
        if (base := without_number(label)) != label and base in columns and not is_date(base)
    }
    if not first:
        return raw
    repeated = list(dict.fromkeys(first.values()))
    repeats_note = f"Feature ids that {name} repeats: {len(repeated):,} ({examples(repeated)})."
    scale = scale or _evident_scale(raw.expression)
    if scale not in ("counts", "ct"):
        return replace(raw, notes=[*raw.notes, f"{repeats_note} Each is kept, as in {next(iter(first))!r}."])
    rows, keys = raw.expression[[*repeated, *first]].T, np.array([*repeated, *first.values()])
    if scale == "ct":
        combined, doubts = replicate_means(rows, keys, max_ct, name)
    else:
        combined, doubts = rows.groupby(keys, sort=False).sum(skipna=False), []
    kept = ~columns.isin(first)
    values = raw.expression.to_numpy()[:, kept]
    values[:, columns[kept].get_indexer(combined.index)] = combined.to_numpy().T
    done = "Their counts are summed." if scale == "counts" else "Their Ct values are averaged."
    return replace(
        raw,
        expression=pd.DataFrame(values, raw.expression.index, columns[kept], copy=False),
        features=raw.features[kept],
        notes=[*raw.notes, f"{repeats_note} {done}", *doubts],
    )


def _evident_scale(expression: pd.DataFrame) -> Scale | None:
    try:
        return detect_scale(expression)
    except InputError:  # the user is asked for the scale later
        return None
