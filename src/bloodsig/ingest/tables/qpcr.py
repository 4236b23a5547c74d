"""qPCR exports: finding the wells, and making them one Ct for each sample and target."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from bloodsig.cohorts.cohort import RawCohort
from bloodsig.cohorts.columns import plain_name, to_numbers
from bloodsig.cohorts.numbers import UNDETERMINED, is_missing
from bloodsig.cohorts.scale import MAX_LOG2
from bloodsig.errors import InputError, NeedsSetting, examples
from bloodsig.ingest.tables.numeric_reader import check_size
from bloodsig.ingest.tables.text import check_cells

WIDEST_EXPORT = 100  # columns

# Column names, as `plain_name` spells them, best first. The long ones are OpenArray's.
_COLUMNS = {
    "sample": ("samples?(name|id)?|sampleinfosampleid", "(subject|patient|participant)(id)?|id"),
    "target": (
        "(target|detector)s?(name|id)?",
        "gene(name|symbol|id)?|symbol",
        "(assay|primer)(name|id)?|assayassayname",
        "assayassayid",
    ),
    "Ct": ("(throughhole)?c[tq](value)?s?", "crt|c[tq](d|delta)rn?", "c[tq]mean|meanc[tq]"),
    "assay": ("assayassayid",),
    "task": ("task|content", "(sample|well)type"),
    "omit": ("omit(ted)?|excluded?|throughholeoutlier",),
    "include": ("included?",),
    "call": ("ctcall",),
    "visit": ("(visit|timepoint|treatment|condition)(name|id|code|no|number)?|(day|week|month)s?",),
    "group": ("bio(logical)?(set|group)(name)?",),
    "dilution": ("dilution(factor)?",),
    "dye": ("reporter|fluor(ophore)?|dye(name)?",),
}
NOT_REPLICATES = ["visit", "group", "dilution", "dye"]  # wells that differ in one measure different things
# StepOne writes Ct with a Cyrillic letter. A delta Ct is no Ct.
_SPELLED = str.maketrans({"\N{CYRILLIC SMALL LETTER TE}": "t"} | dict.fromkeys("Δ∆δ△", "delta"))
_OTHER_CT = "cp|value"  # too common as other things, unless the scale is known to be Ct
_MAY_BE_HEADER = re.compile(r"c\W?(r?t|q|p|\N{CYRILLIC SMALL LETTER TE})|value")  # in lower case
_SECTION = re.compile(r"\[(.+)\]")
_FIRST_SECTIONS = {"results", "sample setup", "raw data", "amplification data", "multicomponent data"}
_CONTROL_WELL = (
    r"(ntc|nrt|nac|nrc|blank|no[ _-]?rt|-rt|std|standard|(neg|pos)(ative|itive)?[ _]?(ctrl|control))"
    r"([ _-]*\d+)?"
)
_FLUIDIGM_HEADINGS = {"Experiment Information", "Chamber"}
_FLUIDIGM_FAILED = r"999([.,]0*)?"

_PLENTY = 32  # a template that crosses before this cycle is not absent from a well by chance
_DISAGREE = 2  # cycles
_FEW_APART = 0.1  # of the measurements that several plates repeat


class Wells(NamedTuple):
    # plate, sample, target, assay, NOT_REPLICATES, and Ct: infinite if undetermined, NaN if missing
    table: pd.DataFrame
    notes: list[str]


class _Plate(NamedTuple):
    columns: dict[str, int]
    header: Sequence[str]
    rows: list[Sequence[str]]


def holds_wells(top: Iterable[Sequence[str]], is_ct: bool, name: str) -> bool:
    """Whether the first rows are those of a table with a row for each well."""
    above: Sequence[str] = ()
    for row in top:
        if _section(row) in _FIRST_SECTIONS or _well_columns(row, above, is_ct, name):
            return True
        above = row if any(map(str.strip, row)) else above
    return False


def read_wells(rows: Iterable[Sequence[str]], *, name: str, separator: str, is_ct: bool) -> Wells:
    """The samples' wells: no control wells, omitted wells or unused wells."""
    plates = [_cells(plate, name).assign(plate=at) for at, plate in enumerate(_plates(rows, is_ct, name))]
    if not plates:
        raise InputError(
            f"{name} is a qPCR export with no table of sample, target and Ct. Export it again with Results."
        )
    if not is_ct:
        cause = f"{name} is a qPCR table, with a Ct for each well."
        raise NeedsSetting(cause, "Give `scale: ct`.", key="scale", choices=["ct"])
    wells, unassigned = _sample_wells(pd.concat(plates, ignore_index=True), name)
    failed = wells["call"].str.lower().eq("fail")
    failed |= wells["call"].ne("") & wells["Ct"].str.fullmatch(_FLUIDIGM_FAILED)
    undetermined = wells["Ct"].str.fullmatch(UNDETERMINED)
    cells = wells["Ct"].mask(undetermined | failed, "").set_axis(wells["sample"] + ", " + wells["target"])
    cells.attrs = {"name": name, "separator": separator}
    wells["Ct"] = np.where(undetermined, np.inf, to_numbers(cells))
    counts = {
        f"Wells that {name} marks as failed (Fail, or 999), and that have no Ct": failed.sum(),
        f"Wells in {name} that have a Ct but no sample or no target, and are left out": unassigned,
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    return Wells(wells[["plate", "sample", "target", "assay", *NOT_REPLICATES, "Ct"]], notes)


def _section(row: Sequence[str]) -> str | None:
    """The name in a line such as QuantStudio's [Results]."""
    title = _SECTION.fullmatch(row[0].strip()) if row else None
    return title[1].lower() if title and not any(row[1:]) else None


def _plates(rows: Iterable[Sequence[str]], is_ct: bool, name: str) -> Iterator[_Plate]:
    """Each header of wells, with the rows below it. Of a file in sections, only the results count."""
    plate, in_results, count = None, True, 0
    above: Sequence[str] = ()
    for row in rows:
        check_cells(count := count + len(_COLUMNS), name)
        section = _section(row)
        columns = _well_columns(row, above, is_ct, name) if in_results else {}
        if section or columns:
            if plate:
                yield plate
            plate = _Plate(columns, row, []) if columns else None
            in_results = section in (None, "results")
        elif plate and any(row) and _FLUIDIGM_HEADINGS.isdisjoint(row):
            plate.rows.append(row if len(row) < WIDEST_EXPORT else row[:WIDEST_EXPORT])
        above = row if any(map(str.strip, row)) else above
    if plate:
        yield plate


def _well_columns(header: Sequence[str], above: Sequence[str], is_ct: bool, name: str) -> dict[str, int]:
    """Where the sample, target and Ct are, if this is the header of such a table; otherwise nothing."""
    if len(header) >= WIDEST_EXPORT or not _MAY_BE_HEADER.search(" ".join(header).lower()):
        return {}
    names = [plain_name(cell.translate(_SPELLED)) for cell in header]
    if {"id", "name"} <= {*names} and "Chamber" in map(str.strip, above):
        return _fluidigm_columns(names, [plain_name(cell) for cell in above], name)
    places: dict[str, list[int]] = {}
    for key, patterns in _COLUMNS.items():
        for pattern in (*patterns, *([_OTHER_CT] if is_ct and key == "Ct" else [])):
            matches = re.compile(pattern).fullmatch
            if matching := [at for at, plain in enumerate(names) if matches(plain)]:
                places.setdefault(key, matching)
    lacking = [key for key in ("target", "sample") if key not in places]
    by_well = {"pos", "well", "wellposition"}.intersection(names)
    if lacking and by_well and ({"ct", "cq"}.intersection(names) or {"pos", "cp"} <= {*names}):
        raise InputError(
            f"{name} has a row for each qPCR well, but the wells have no {lacking[0]} column: its columns "
            f"are {examples(filter(None, header), 10)}. From the plate's layout, give each well a `sample` "
            "and a `target`, in columns of those names."
        )
    if lacking or "Ct" not in places:
        return {}
    if len(places["Ct"]) > 1:
        raise InputError(
            f"{name} has several columns of Ct values: {examples(header[at] for at in places['Ct'])}. Keep "
            "one. If they are replicates, give each well its own row."
        )
    return {key: matching[0] for key, matching in places.items()}


def _fluidigm_columns(names: list[str], groups: list[str], name: str) -> dict[str, int]:
    """BioMark spreads each column's name over two rows, and heads the target with the name of its dye."""
    pairs = list(zip(groups, names, strict=False))
    targets = [at for at, (group, label) in enumerate(pairs) if label == "name" and group != "sample"]
    keys = {("sample", "name"): "sample", ("sample", "type"): "task"}
    keys |= {("ct", "value"): "Ct", ("ct", "call"): "call"}
    columns = {key: pairs.index(pair) for pair, key in keys.items() if pair in pairs}
    if len(targets) != 1 or not {"sample", "Ct"} <= columns.keys():
        raise InputError(
            f"{name} is a Fluidigm table that does not have one sample, one target and one Ct in each row. "
            "Export it as Table Results, with a file for each dye."
        )
    return {"call": columns["Ct"], **columns, "target": targets[0]}


def _cells(plate: _Plate, name: str) -> pd.DataFrame:
    """The plate's cells as text. A cell or a name too many or too few would put another number under Ct."""
    columns, rows = plate.columns, plate.rows
    cells = [[row[at].strip() if at < len(row) else "" for at in columns.values()] for row in rows]
    table = pd.DataFrame(cells, columns=list(columns), dtype=str)
    if (again := table["sample"].eq(plate.header[columns["sample"]].strip())).any():
        raise InputError(
            f"{name} has a second table below its wells, with no column of Ct values: its header is "
            f"{examples(filter(None, rows[int(again.argmax())]), 10)}. Save the Ct values on their own."
        )
    widths = np.array([len(row) for row in rows], int)
    reaches = widths > max(columns[key] for key in ("sample", "target", "Ct"))
    named = max(at for at, label in enumerate(plate.header) if label.strip()) + 1
    usual = mode(widths[reaches]) if reaches.any() else named
    samples, targets = (
        table[key].isin({*table[key][widths == usual]} - {""}) for key in ("sample", "target")
    )
    is_well = samples | targets | table["Ct"].str.contains(r"^\d")
    odd = is_well & (widths != usual) & ~(samples & targets & (widths == columns["Ct"]))
    # Instruments leave off the last columns, of flags, in some rows or in all.
    ragged = odd.sum() > 2 or usual < named - 1
    shifted = np.array([any(map(str.strip, row[named:])) for row in rows], bool) & is_well
    if not ragged:
        shifted |= odd if usual >= named else is_well
    if shifted.any():
        row = rows[int(shifted.argmax())]
        raise InputError(
            f"{name}: the row that begins {examples(row[:4])} has {len(row)} cells, under a header of "
            f"{named} names. A cell or a name is missing or extra, or a cell holds the separator."
        )
    return table.reindex(columns=list(_COLUMNS), fill_value="")


def _sample_wells(wells: pd.DataFrame, name: str) -> tuple[pd.DataFrame, int]:
    """The wells of samples, and how many others the instrument measured though nobody named them."""
    omitted = wells["omit"].str.lower().isin(["true", "yes", "1", "checked"])
    omitted |= wells["include"].str.lower().isin(["false", "no", "0", "unchecked"])
    wells = wells[~omitted & ~wells["task"].str.fullmatch(_CONTROL_WELL, case=False)]
    unnamed = (wells["sample"] == "") | (wells["target"] == "")
    filled = ~is_missing(wells["Ct"])
    measured = wells["Ct"].str.contains(r"^\d") & ~wells["Ct"].str.fullmatch(_FLUIDIGM_FAILED)
    if (lost := wells[unnamed & measured & (wells["task"] == "")]).size:  # as merged cells leave them
        raise InputError(
            f"{name} has a Ct of {lost['Ct'].iloc[0]} with no sample or no target, in data row "
            f"{lost.index[0] + 1}. Name both in every row."
        )
    # A line of settings between plates, or below them, is of no sample and no target that has a Ct.
    samples, targets = (wells[key].isin(wells[key][filled & ~unnamed]) for key in ("sample", "target"))
    wells = wells[~unnamed & (samples | targets)]
    if wells.empty:
        raise InputError(f"{name} has no sample's wells below its header.")
    return wells, int((unnamed & measured).sum())


def average_wells(plates: Sequence[Wells], name: str, max_ct: float, dtype: DTypeLike) -> RawCohort:
    """Each sample's mean Ct for each target, over all the plates."""
    wells = pd.concat([plate.table.assign(file=at) for at, plate in enumerate(plates)], ignore_index=True)
    for key in ("sample", "target"):  # typed plate by plate, so Gapdh is GAPDH
        wells[key] = wells[key].groupby(wells[key].str.casefold()).transform("first")
    # Two assays for one gene are not replicates.
    assays = wells["assay"].mask(wells["assay"] == "")
    wells["target"] = wells["target"].mask(assays.groupby(wells["target"]).transform("nunique") > 1, assays)
    _refuse_false_replicates(wells, name)
    undetermined = np.isinf(wells["Ct"])
    wells["Ct"] = wells["Ct"].mask(undetermined, max_ct)
    samples, targets = (pd.Index(wells[key].unique(), dtype=str) for key in ("sample", "target"))
    check_size(len(samples), len(targets), name)
    means, doubts = replicate_means(wells[["Ct"]], [wells["sample"], wells["target"]], max_ct, name)
    expression = means["Ct"].unstack().reindex(index=samples, columns=targets).astype(dtype)
    expression = expression.rename_axis(index="sample", columns="feature")
    notes = [
        f"{name}: {len(wells):,} wells give {len(means):,} Ct values; technical replicates are averaged.",
        *(note for plate in plates for note in plate.notes),
    ]
    return RawCohort(
        expression,
        pd.DataFrame(index=expression.index),
        pd.DataFrame(index=expression.columns),
        notes=notes + undetermined_note(int(undetermined.sum()), max_ct, name) + doubts,
    )


def _refuse_false_replicates(wells: pd.DataFrame, name: str) -> None:
    """Wells of one name that are of other visits or dyes, or of other people on another plate."""
    for key in NOT_REPLICATES:
        kinds = wells[wells[key] != ""].groupby(["sample", "target"])[key].unique()
        if len(mixed := kinds[kinds.map(lambda names: len(set(map(str.casefold, names)))) > 1]):
            raise InputError(
                f"In {name}, {mixed.index[0][0]!r} has wells from {examples(mixed.iloc[0])}, which are no "
                "technical replicates. Give each blood sample and each assay its own name."
            )
    clear = wells[(wells["Ct"] > 0) & (wells["Ct"] < _PLENTY)]
    by_plate = clear.groupby(["sample", "target", "file", "plate"], sort=False)["Ct"].median()
    spread = by_plate.groupby(level=["sample", "target"], sort=False).agg(["min", "max", "size"])
    repeated = spread[spread["size"] > 1]
    apart = repeated[repeated["max"] - repeated["min"] > _DISAGREE]
    if len(apart) > _FEW_APART * len(repeated):
        (sample, target), first = apart.index[0], apart.iloc[0]
        raise InputError(
            f"In {name}, samples of one name differ between plates: {sample!r} has a Ct of "
            f"{first['min']:.1f} for {target} on one, and {first['max']:.1f} on another. If each plate "
            "numbers its samples anew, give each its own name. If a plate was run again, keep one run."
        )


def replicate_means(ct: pd.DataFrame, keys: Any, max_ct: float, name: str) -> tuple[pd.DataFrame, list[str]]:
    """The mean of the rows that share `keys`, and notes. A failed well would move it by many cycles."""
    possible = ct.where((ct > 0) & (ct <= MAX_LOG2))
    wells, amplified = (part.groupby(keys, sort=False) for part in (possible, possible.where(ct < max_ct)))
    plenty = amplified.transform("min") < _PLENTY
    failed = ((ct >= max_ct) & plenty) | (ct.notna() & possible.isna() & (wells.transform("count") > 0))
    apart = (amplified.max() - amplified.min() > _DISAGREE) & (amplified.min() < _PLENTY)
    counts = {
        f"Failed wells in {name}, left out beside a replicate that amplified": failed,
        f"Ct values in {name} whose replicates are over {_DISAGREE} cycles apart, so check them": apart,
    }
    notes = [f"{what}: {count:,}." for what, cells in counts.items() if (count := cells.to_numpy().sum())]
    return ct.mask(failed).groupby(keys, sort=False).mean(), notes


def undetermined_note(count: int, max_ct: float, name: str) -> list[str]:
    return [f"Undetermined wells in {name}, read as Ct {max_ct:g} (`max_ct`): {count:,}."] if count else []
