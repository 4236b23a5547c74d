"""Which tables hold participant data, and keeping participants' ids out of the report."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from bloodsig.results.tables import SAMPLE_ID_COLUMNS, declared
from bloodsig.study import CohortSpec

HIDDEN = "[id]"

_PERSON = "sample|subject|person|people|participant|patient|donor|individual"
_USERS_ID_COLUMN = re.compile(
    rf"^(?:{_PERSON})[\W_]*(?:name|no|number|code)?$|(?:^|[\W_]|{_PERSON}|^r|^pt)id$|accession|barcode|^title$",
    re.I,
)
_GENE_COLUMN = re.compile("feature|symbol|^other$|^stand_in$|^variable$")  # C3 can be a gene and a sample
_SENTENCES = ["message", "detail", "reason"]


class Identifiers:
    """The sample and participant ids that the results or the study's filters hold."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], cohorts: Sequence[CohortSpec]) -> None:
        self.ids = {
            str(cell)
            for table in tables.values()
            for column in table.columns.intersection(SAMPLE_ID_COLUMNS)
            for cell in table[column].dropna().unique()
        } - {""}
        self.filter_columns: set[str] = set()  # of `where` and `where_not`, if they pick people by id
        for cohort in cohorts:
            for column, values in (*cohort.where.items(), *cohort.where_not.items()):
                subject = column.casefold() == (cohort.subject or "").casefold()
                if subject or _USERS_ID_COLUMN.search(column) or _distinctive(self.ids & {*values}):
                    self.filter_columns.add(column)
                    self.ids |= {*values}

    def hide(self, texts: Iterable[str]) -> list[str]:
        """An id such as 12 or Total could be an ordinary word, so it is hidden only in quotes or a filter."""
        texts = list(texts)
        everything = "\n".join(set(texts))
        mentioned = sorted((id_ for id_ in self.ids if id_ in everything), key=len, reverse=True)
        patterns = [
            *(
                rf"(?i:(?<={re.escape(column)} {verb} ))(?!not )[^;(]*[^;(\s.]"
                for column in sorted(self.filter_columns)
                for verb in ("is", "is not")
            ),
            *(f"'{re.escape(id_)}'" for id_ in mentioned if len(id_) > 2),
            *(rf"(?<![^\W_]){re.escape(id_)}(?![^\W_])" for id_ in _distinctive(mentioned)),
        ]
        return [re.sub("|".join(patterns), HIDDEN, text) for text in texts] if patterns else texts

    def named_in(self, table: pd.DataFrame) -> bool:
        """Whether a cell is an id, or a sentence holds one."""
        text = {
            name: set(column.tolist())
            for name, column in table.items()
            if column.dtype.kind == "O" and not _GENE_COLUMN.search(name)
        }
        cells = {str(cell) for column in text.values() for cell in column}
        sentences = [cell for name in _SENTENCES for cell in text.get(name, ()) if isinstance(cell, str)]
        return bool(_distinctive(cells & self.ids)) or self.hide(sentences) != sentences


def participant_tables(tables: Mapping[str, pd.DataFrame], identifiers: Identifiers) -> list[str]:
    """Those that are declared so, and any other whose text names a person."""
    return [
        name
        for name in sorted(tables)
        if declared(name).participant_data or identifiers.named_in(tables[name])
    ]


def _distinctive(ids: Iterable[str]) -> list[str]:
    """Ids that can be no word or count: letters with digits, or a long run of digits."""
    return [id_ for id_ in ids if re.search(r"\d", id_) and (re.search(r"[^\W\d]", id_) or len(id_) > 5)]
