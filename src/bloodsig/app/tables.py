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
from bloodsig.ingest.matrix import read_expression
from bloodsig.ingest.scales import check_scale
from bloodsig.ingest.text import find_column, read_sample_table
from bloodsig.prediction import Assessment
from bloodsig.signature import Signature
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


def assess_upload(signature: Signature, content: bytes, scale: Scale | None) -> Assessment:
    return assess_file(signature, cast(Path, _Upload("The upload", content)), None, scale)


def assess_file(
    signature: Signature, expression: Path, samples: Path | None, scale: Scale | None
) -> Assessment:
    raw = read_expression(expression, features=list(signature.panel.index), dtype=np.float64)
    batches = _batches(signature, samples, raw.expression.index) if samples else None
    if signature.features:
        try:
            check_scale(raw.expression, scale or signature.scale)
        except InputError as error:
            raise InputError(
                f"The data does not fit the {scale or signature.scale} scale; the signature was trained on "
                f"{signature.scale} values. {error}"
            ) from error
    return signature.assess(raw.expression, batches, scale)


def _batches(signature: Signature, samples: Path, ids: pd.Index) -> pd.Series | None:
    table = read_sample_table(samples, list(ids))
    if not signature.batch_column:
        return None
    trained = {label_key(batch): batch for batch in signature.batches}
    batches = one_spelling(table[find_column(table, signature.batch_column)])
    return batches.map(lambda batch: trained.get(label_key(batch), batch))
