"""Rows of a sample table whose cells may stand under the wrong headings."""

import re
from collections.abc import Sequence

import pandas as pd

from bloodsig.cohorts.columns import plain_name
from bloodsig.cohorts.numbers import MISSING, looks_numeric
from bloodsig.errors import InputError

_HABIT = 3  # this many rows of another length are how the file was saved, as without its trailing blanks
_ID_HEADING = re.compile(
    "(?=.)(sample|specimen|library|array|patient|subject|participant|donor|person|record|study|geo|proband|"
    "individual|volunteer|tube|aliquot|kit|file|pat|subj)?"
    "s?(ids?|identifier|names?|no|nr|num|number|code|barcode|accession|label|key)?|[rp]t?id|gsm|run|mrn"
)
_ENDS_IN_ID = re.compile(r".*([\W_](?i:id)|[a-z]I[Dd]|(?i:subjid))")  # LabID and rna_id, but not lipid
_MANY_NAMES = 6


def shifted_rows(header: list[str], rows: Sequence[Sequence[str]]) -> dict[int, str]:
    """The position of each row that seems to have lost or gained a cell, and what shows it.

    `rows` are as long as the file has them.
    """
    named = max((at + 1 for at, name in enumerate(header) if name), default=0)
    short = [at for at, row in enumerate(rows) if len(row) < named]
    long = [at for at, row in enumerate(rows) if any(row[named:]) or len(row) > len(header)]
    odd = {*short, *long}
    if not odd:
        return {}
    regular = [row for at, row in enumerate(rows) if at not in odd]
    seen = [{row[at] for row in regular} - set(MISSING) for at in range(named)]
    kinds = [set(map(looks_numeric, cells)) for cells in seen]

    def fits(cell: str, at: int) -> bool:
        return looks_numeric(cell) in kinds[at]

    def may_belong(cell: str, at: int, beside: int) -> bool:
        """Whether a cell that stands in one column could be from the one beside it."""
        is_known_label = not looks_numeric(cell) and cell in seen[at] and cell not in seen[beside]
        return cell in MISSING or (fits(cell, beside) and not is_known_label)

    shifted = []
    for at in short:
        cell, last = rows[at][-1], len(rows[at]) - 1
        is_habit = len(short) >= _HABIT and (cell in MISSING or not kinds[last] or fits(cell, last))
        if len(short) == len(rows) or (last and may_belong(cell, last, last + 1) and not is_habit):
            shifted.append(at)
    for at in long if len(long) < _HABIT and named > 1 else ():
        before, beyond = rows[at][named - 1 : named + 1]
        if fits(beyond, named - 1) if beyond else before and may_belong(before, named - 1, named - 2):
            shifted.append(at)
    return {at: f"has {len(rows[at])} cells, but the header names {named}" for at in shifted}


def refuse_shifted(table: pd.DataFrame, id_column: str, samples: list[str]) -> None:
    """If a cell of one of these samples may be under the wrong heading. `table` is from `read_table`."""
    name, known = table.attrs["name"], set(map(str.casefold, samples))
    if table.attrs.get("unnamed_ids") and not _has_row_names(table, id_column):
        raise InputError(
            f"The rows of {name} have one more cell than the header, so each value may stand under the wrong "
            "heading. Give every column a name, even one of R's row names."
        )
    for at, evidence in table.attrs.get("shifted", {}).items():
        if not known.isdisjoint(map(str.casefold, table.iloc[at])):
            raise InputError(
                f"{name}: the row of {table.iloc[at, 0]!r} {evidence}, so its values may stand under the "
                "wrong headings. Give each row one cell for each heading, even if it is blank."
            )


def _has_row_names(table: pd.DataFrame, id_column: str) -> bool:
    """R's are unique. If the ids' heading stands to their right, the header has moved."""
    first, beside = table.iloc[:, 0], table.columns[table.columns.get_loc(id_column) + 1 :][:1]
    if id_column != first.name and first.tolist() == [str(row + 1) for row in range(len(first))]:
        return True

    def has_moved(name: str) -> bool:
        if not (_ID_HEADING.fullmatch(plain_name(name)) or _ENDS_IN_ID.fullmatch(name)):
            return False
        # By default R quotes its row names. Other ids may then stand beside them, as a patient's do.
        names = {cell for cell in table[name] if cell not in MISSING and not looks_numeric(cell)}
        other_ids = table.attrs["quoted"] and len(names) >= min(_MANY_NAMES, len(table))
        return not (other_ids or table[name].equals(table[id_column]))

    return first.is_unique and not any(map(has_moved, beside))
