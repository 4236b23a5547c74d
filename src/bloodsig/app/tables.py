"""Expression tables to be scored, whether named on the command line or uploaded."""

import io
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import numpy as np
import pandas as pd

from bloodsig.errors import InputError
from bloodsig.ingest.labels import label_key, one_spelling
from bloodsig.ingest.scales import check_scale
from bloodsig.ingest.tables.matrix import read_expression
from bloodsig.ingest.tables.text import find_column, index_by_sample, read_table
from bloodsig.models.prediction import Assessment
from bloodsig.models.signature import Signature
from bloodsig.study import Scale


@dataclass(frozen=True)
class _Upload:
    """As much of a path as the table reader uses, over bytes that never reach a disk."""

    name: str
    content: bytes

    def open(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(io.BytesIO(self.content))

    def stat(self) -> SimpleNamespace:
        return SimpleNamespace(st_size=len(self.content))

    def __str__(self) -> str:
        return self.name


def assess_upload(signature: Signature, content: bytes, scale: Scale | None) -> tuple[Assessment, list[str]]:
    return assess_file(signature, cast(Path, _Upload("The upload", content)), None, scale)


def assess_file(
    signature: Signature, expression: Path, samples: Path | None, scale: Scale | None
) -> tuple[Assessment, list[str]]:
    """The scores, and notes on what in the table was left out."""
    table = read_table(samples) if samples else None
    raw = read_expression(expression, features=list(signature.panel.index), table=table, dtype=np.float64)
    batches = None if table is None else _batches(signature, index_by_sample(table, raw.expression.index))
    if signature.features:
        try:
            check_scale(raw.expression, scale or signature.scale)
        except InputError as error:
            raise InputError(
                f"The data does not fit the {scale or signature.scale} scale; the signature was trained on "
                f"{signature.scale} values. {error}"
            ) from error
    return signature.assess(raw.expression, batches, scale), raw.notes


def _batches(signature: Signature, table: pd.DataFrame) -> pd.Series | None:
    if not signature.batch_column:
        return None
    trained = {label_key(batch): batch for batch in signature.batches}
    batches = one_spelling(table[find_column(table, signature.batch_column)])
    return batches.map(lambda batch: trained.get(label_key(batch), batch))
