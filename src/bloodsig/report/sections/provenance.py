"""What it takes to run the study again."""

from pathlib import PurePath
from typing import Any

import yaml

from bloodsig.report.blocks import Block, Details, Listing, Section, Text
from bloodsig.report.data import ReportData
from bloodsig.report.participant_data import HIDDEN


def section(data: ReportData) -> Section:
    versions, inputs = data.provenance["versions"], data.provenance["inputs"]
    study = _shareable(data.study.model_dump(mode="json", exclude_none=True), data.identifiers.filter_columns)
    settings = yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None)
    checksums = "\n".join(f"{source['sha256']}  {_without_folder(source['name'])}" for source in inputs)
    settings, checksums = data.identifiers.hide([settings, checksums])
    blocks: list[Block] = [
        Text(
            f"The seed was {data.study.seed}. `provenance.json` has all of this, and also any ids and full "
            "paths that the study file gives."
        ),
        Details("The study's settings, with defaults filled in", [Listing(settings)]),
        Details("SHA-256 checksums of the input files", [Listing(checksums)] if checksums else []),
        Details(
            "Software versions",
            [Text(", ".join(f"{name} {version}" for name, version in versions.items()) + ".")],
        ),
    ]
    return Section("provenance", "Settings and versions", blocks)


def _shareable(setting: Any, id_columns: set[str], key: str = "") -> Any:
    """Without the author's folders, and without the ids that a filter lists."""
    if isinstance(setting, dict):
        hidden = id_columns if key in ("where", "where_not") else set()
        return {k: HIDDEN if k in hidden else _shareable(v, id_columns, k) for k, v in setting.items()}
    if isinstance(setting, list):
        return [_shareable(item, id_columns) for item in setting]
    return _without_folder(setting) if isinstance(setting, str) else setting


def _without_folder(text: str) -> str:
    return f"…/{PurePath(text).name}" if PurePath(text).is_absolute() else text
