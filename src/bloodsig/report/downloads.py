"""Files held inside the page, so that report.html can be sent on its own."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from bloodsig.report.data import ReportData
from bloodsig.report.participant_data import participant_tables
from bloodsig.tsv import write_tsv

MAX_TABLE_BYTES = 1_000_000


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@dataclass
class TableFiles:
    urls: dict[str, str]  # of the tables that the page holds
    private: list[str]  # left out, for their participant data
    too_large: list[str]


def table_files(data: ReportData) -> TableFiles:
    files = TableFiles({}, participant_tables(data.tables, data.identifiers), [])
    for name in sorted(data.tables.keys() - files.private):
        content = io.BytesIO()
        write_tsv(data.tables[name], cast(Path, content))
        if content.tell() > MAX_TABLE_BYTES:
            files.too_large.append(name)
        else:
            files.urls[name] = data_url(content.getvalue(), "text/tab-separated-values")
    return files
