"""`bloodsig init` for one cohort."""

from pathlib import Path

from bloodsig.ingest import draft_study


def init(expression: Path, samples: Path | None, out: Path) -> None:
    draft_study.init([expression, samples] if samples else [expression], out)
