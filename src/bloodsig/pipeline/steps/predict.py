"""`bloodsig predict`: score an expression table with a signature."""

import sys
from pathlib import Path

from bloodsig.app.tables import assess_file
from bloodsig.errors import InputError
from bloodsig.models.signature import Signature
from bloodsig.study import Scale
from bloodsig.tsv import write_tsv


def predict(
    signature: Path, expression: Path, out: Path, samples: Path | None = None, scale: Scale | None = None
) -> None:
    for source in filter(None, (signature, expression, samples)):
        if out.exists() and source.exists() and out.samefile(source):
            raise InputError(f"{out} is one of the inputs. Choose another name for the predictions.")
    locked = Signature.load(signature)
    assessment, notes = assess_file(locked, expression, samples, scale)
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_tsv(assessment.table(), out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    print(f"The signature's verdict: {locked.verdict}", file=sys.stderr)
