"""Parquet files as pandas and R write them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from bloodsig.errors import InputError
from bloodsig.ingest.tables.files import seekable

_SCHEMA_LIMIT = 2**31 - 1  # pyarrow's default refuses a table with a column for each probe


@contextmanager
def open_parquet(file: IO[bytes], name: str) -> Iterator[pq.ParquetFile]:
    source = seekable(file, name)
    try:
        yield pq.ParquetFile(
            source, thrift_string_size_limit=_SCHEMA_LIMIT, thrift_container_size_limit=_SCHEMA_LIMIT
        )
    except pa.ArrowException as error:
        raise InputError(f"{name} is a truncated or unreadable Parquet file: {error}") from error


def data_columns(parquet: pq.ParquetFile) -> tuple[list[int], list[str]]:
    """The columns' positions and names, with pandas's index first, though it is stored last."""
    schema = parquet.schema_arrow
    names = schema.names
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(len(names)), key=lambda at: names[at] not in index)
    return order, ["" if names[at].startswith("__index_level_") else names[at].strip() for at in order]
