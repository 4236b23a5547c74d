"""Expression tables to be scored, whether named on the command line or uploaded."""

import io
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import numpy as np
import pandas as pd

from bloodsig.errors import InputError
from bloodsig.ingest.expression_file import read_expression_file
from bloodsig.ingest.labels import label_key, one_spelling
from bloodsig.ingest.samples.table import SampleTable
from bloodsig.ingest.scales import vet_values
from bloodsig.ingest.tables.text import find_column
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
    signature: Signature, expression: Path, samples: Path | None, scale: Scale | None, at: float | None = None
) -> tuple[Assessment, list[str]]:
    """The scores, and notes on what in the table was left out."""
    scale = scale or signature.scale
    raw = read_expression_file(
        expression,
        samples=samples,
        scale=scale,
        max_ct=signature.max_ct,
        features=signature.needed,
        dtype=np.float64,
    )
    values, table = raw.expression, raw.samples.reindex(raw.expression.index).fillna("")
    if signature.features:
        try:
            values = vet_values(values, scale, signature.missing)
        except InputError as error:
            raise InputError(
                f"The data is read on the {scale} scale, and the signature was trained on {signature.scale} "
                f"values. {error} A table from another platform needs `bloodsig adapt` first."
            ) from error
    batches = _batches(signature, table) if samples else None
    covariates = _covariates(signature, table) if len(table.columns) else None
    return signature.assess(values, batches, scale, covariates=covariates, at=at), raw.notes


def prediction_table(signature: Signature, assessment: Assessment) -> pd.DataFrame:
    """The layout of `bloodsig predict`. Each row says what was predicted, and by which signature."""
    name = f"{signature.study}, {signature.model}" + (", adapted" if signature.adapted else "")
    return assessment.table().assign(outcome=assessment.meaning, signature=name, verdict=signature.verdict)


def _covariates(signature: Signature, table: pd.DataFrame) -> pd.DataFrame:
    typed, columns = SampleTable(table, signature.missing), {}
    for term in signature.covariates:
        columns[term.column] = (
            typed.numbers(term.column) if term.category is None else typed.cells(term.column)
        )
    return pd.DataFrame(columns, table.index)


def _batches(signature: Signature, table: pd.DataFrame) -> pd.Series | None:
    if not signature.batch_column or (
        signature.covariates and label_key(signature.batch_column) not in map(label_key, table)
    ):
        return None
    trained = {label_key(batch): batch for batch in signature.batches}
    batches = one_spelling(table[find_column(table, signature.batch_column)])
    return batches.map(lambda batch: trained.get(label_key(batch), batch))
