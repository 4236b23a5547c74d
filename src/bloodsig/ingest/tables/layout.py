"""Finding the separator and the header of a table as people save it."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import IO, NamedTuple

from bloodsig.cohorts.numbers import looks_numeric
from bloodsig.errors import InputError
from bloodsig.ingest.tables.files import format_of, table_lines

_SEPARATORS = "\t;,|"  # of two that fit equally well, the earlier wins: the later is inside the cells
_HEAD_LINES = 200
_HEAD_CHARACTERS = 1_000_000
_HEAD_LEAST_LINES = 6


class Layout(NamedTuple):
    separator: str
    header: list[str]  # one name for each column; "" where the file gives none
    head: list[list[str]]  # the first rows below the header, each as wide as the header
    lines: Iterator[str]  # every line below the header
    widths: list[int]  # how many cells each row of `head` has in the file
    unnamed_ids: bool  # the header was one cell short, and has been taken to lack the first, as in R


def find_layout(file: IO[bytes], name: str, errors: str = "strict", sheet: str | None = None) -> Layout:
    """Read the top of a text file or workbook, past any title and empty rows."""
    return layout_of(*read_top(file, name, errors, sheet), name)


def layout_of(separator: str, top: list[str], lines: Iterator[str], name: str) -> Layout:
    reader = csv.reader(top, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    for row in reader:
        rows.append(list(map(str.strip, row)))
        ends.append(reader.line_num)
    if not any(map(any, rows)):
        raise InputError(f"{name} is empty.")
    at = _header_row(rows)
    header, body = rows[at], [row for row in rows[at + 1 :] if any(row)]
    if unnamed_ids := _lacks_corner(header, body):
        header = ["", *header]
    if len(body) > 1 and _holds_units(body[0], body[1:]):
        at, body = rows.index(body[0], at + 1), body[1:]
    head = [(row + [""] * len(header))[: len(header)] for row in body]
    return Layout(separator, header, head, chain(top[ends[at] :], lines), list(map(len, body)), unnamed_ids)


def read_top(
    file: IO[bytes], name: str, errors: str = "strict", sheet: str | None = None
) -> tuple[str, list[str], Iterator[str]]:
    """The separator, the first lines, and the lines after them."""
    workbook = format_of(file) == "workbook"
    lines = table_lines(file, name, errors, sheet)
    top = _take_head(lines)
    return "\t" if workbook else _find_separator(top), top, lines


def _take_head(lines: Iterator[str]) -> list[str]:
    """Enough lines to judge the layout by."""
    top, filled, characters = [], 0, 0
    for line in lines:
        top.append(line)
        filled += bool(line.strip(_SEPARATORS + " \n"))
        characters += len(line)
        if filled >= _HEAD_LINES or (characters > _HEAD_CHARACTERS and filled >= _HEAD_LEAST_LINES):
            break
    return top


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into equally many cells."""
    uncommented = [line for line in lines if line.strip() and not line.startswith("#")]

    def agreeing(separator: str, least: int = 2) -> int:
        if not any(separator in line for line in uncommented):
            return 0
        try:
            rows = csv.reader(uncommented, delimiter=separator, skipinitialspace=True)
            widths = Counter(len(row) for row in rows if len(row) >= least)
        except csv.Error:  # with the wrong separator, a long line is one oversized cell
            return 0
        return max(widths.values(), default=0)

    scores = {separator: agreeing(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    if not scores[best]:  # R's write.table separates by spaces
        return " " if 2 * agreeing(" ", least=3) > len(uncommented) else "\t"
    return best


def _header_row(rows: list[list[str]]) -> int:
    """The first row that is about as full as the table, and is no title."""
    filled = [sum(map(bool, row)) for row in rows]
    used = [at for at, count in enumerate(filled) if count]
    comments = {at for at in used if rows[at][0].startswith("#")}
    fullest = max((filled[at] for at in used if at not in comments), default=1)
    for at, below in pairwise(used):
        count = filled[at] + (not rows[at][0])  # the corner is often left blank
        words_below = not any(map(looks_numeric, rows[below]))
        if at in comments and words_below and all(rows[below][:count]):  # as cBioPortal's, above the header
            is_one_of_several = at - 1 in comments and filled[at - 1] == count
            if is_one_of_several or any(map(looks_numeric, chain(*rows[below:]))):
                continue
        if count >= fullest and not (at in comments and below in comments):
            return at
        if at in comments or below > at + 1 or (count == 1 and words_below):
            continue
        if _lacks_corner(rows[at], [row for row in rows[below:] if any(row)]):
            return at
        if 2 * count > fullest and not (words_below and filled[below] > count):
            return at
    return next((at for at in used if filled[at] == fullest), used[0])


def _holds_units(row: list[str], below: list[list[str]]) -> bool:
    """A second header row: it has no id and no number, only words above columns of numbers."""
    return not row[0] and all(
        not looks_numeric(cell) and any(looks_numeric("".join(other[at : at + 1])) for other in below)
        for at, cell in enumerate(row)
        if cell
    )


def _lacks_corner(header: list[str], body: list[list[str]]) -> bool:
    """R writes no cell above the row names. Rows that merely end in a separator are another matter."""
    return (
        bool(body)
        and all(header)
        and 2 * sum(len(row) == len(header) + 1 for row in body) > len(body)
        and any(row[-1] for row in body if len(row) > len(header))
    )
