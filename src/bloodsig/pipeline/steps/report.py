"""The user's results: tables, signatures, provenance and the report."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from bloodsig.ingest.string_links import panel_links
from bloodsig.models.signature import Signature
from bloodsig.pipeline.steps.folders import gather_tables
from bloodsig.pipeline.steps.inputs import INPUTS
from bloodsig.pipeline.steps.versions import versions
from bloodsig.report import write_report
from bloodsig.study import Study
from bloodsig.tsv import write_tsv


def report(study: Study, results: list[Path], located: Mapping[str, Path], out: Path) -> None:
    """`results` also holds the folder in which the inputs' checksums were recorded, before they were read."""
    tables = gather_tables(results)
    if study.string_links and "panel" in tables:
        tables["panel_links"] = panel_links(located[study.string_links], tables["panel"])
    (out / "tables").mkdir()
    for name, table in tables.items():
        write_tsv(table, out / "tables" / f"{name}.tsv")

    signature = None
    for lead in _found(results, "signature.json"):
        shutil.copyfile(lead, out / lead.name)
        shutil.copytree(lead.parent / "signatures", out / "signatures")
        signature = Signature.load(lead)

    provenance = {
        "versions": versions(),
        "seed": study.seed,
        "study": study.model_dump(mode="json"),
        "inputs": [
            {"name": name, "sha256": checksum}
            for recorded in _found(results, INPUTS)
            for name, checksum in json.loads(recorded.read_bytes()).items()
        ],
    }
    (out / "provenance.json").write_text(json.dumps(provenance, indent=2) + "\n", encoding="utf-8")
    write_report(study, tables, signature, provenance, out)


def _found(folders: list[Path], name: str) -> list[Path]:
    return [folder / name for folder in folders if (folder / name).is_file()]
