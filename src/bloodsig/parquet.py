"""The tables that steps hand to each other."""

from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq


def read_parquet(path: Path) -> pd.DataFrame:
    """As `pd.read_parquet`, whose support for folders of files takes longer than reading a small one."""
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False, use_pandas_metadata=True).to_pandas(use_threads=False)
