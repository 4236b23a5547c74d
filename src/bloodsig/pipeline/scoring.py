"""`bloodsig predict` and `bloodsig adapt`: a signature and a table in, a file out."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from bloodsig.app.new_samples import assess_file, prediction_table
from bloodsig.errors import InputError, examples
from bloodsig.ingest.reference_set import read_reference
from bloodsig.models.adaptation import adapt
from bloodsig.models.signature import Signature
from bloodsig.outcomes import outcome_of
from bloodsig.study import Scale
from bloodsig.tsv import write_tsv


def predict_file(
    signature: Path,
    expression: Path,
    out: Path,
    samples: Path | None = None,
    scale: Scale | None = None,
    cohort: str | None = None,
    at: float | None = None,
) -> None:
    _refuse_overwriting(out, signature, expression, samples)
    locked = Signature.load(signature).for_cohort(cohort)
    assessment, notes = assess_file(locked, expression, samples, scale, at)
    _write(out, lambda: write_tsv(prediction_table(locked, assessment), out), notes)
    print(f"The signature's verdict: {locked.verdict}", file=sys.stderr)


def adapt_file(
    signature: Path,
    reference: Path,
    out: Path,
    samples: Path | None = None,
    case_share: float | None = None,
    scale: Scale | None = None,
    annotation: Path | None = None,
    reference_genes: Sequence[str] = (),
) -> None:
    _refuse_overwriting(out, signature, reference, samples, annotation)
    fitted = Signature.load(signature)
    has_cases = outcome_of(fitted.outcome).makes_calls
    if case_share is not None and (samples or not has_cases or not 0 <= case_share <= 1):
        raise InputError(
            "--case-share is a share from 0 to 1, for a binary signature, in place of --samples."
        )
    if has_cases and case_share is None and not samples:
        raise InputError(
            "Say how many of the reference samples are cases, or that would pass for a difference between "
            "platforms: give their labels with --samples (controls alone will do), or --case-share."
        )
    cohort, outcomes, notes = read_reference(
        fitted.outcome, reference, samples, scale, annotation, reference_genes
    )
    adapted = adapt(fitted, cohort, outcomes, case_share)
    assert adapted.adapted
    if adapted.adapted.left_out:
        notes.append(
            "Left out of the score, since the reference lacks them: "
            f"{examples(adapted.adapted.left_out, 30)}."
        )
    if adapted.adapted.case_mix == "training":
        notes.append("The reference set is taken to have the same mix of outcomes as the training people.")
    _write(out, lambda: adapted.save(out), notes)


def _refuse_overwriting(out: Path, *inputs: Path | None) -> None:
    for source in filter(None, inputs):
        if out.exists() and source.exists() and out.samefile(source):
            raise InputError(f"{out} is one of the inputs. Choose another name for --out.")


def _write(out: Path, write: Callable[[], None], notes: list[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write()
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
