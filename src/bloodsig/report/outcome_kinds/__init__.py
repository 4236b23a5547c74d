"""All that the report says or draws differently for each kind of outcome. A kind is a file and a line."""

from bloodsig.report.outcome_kinds.binary import Binary
from bloodsig.report.outcome_kinds.continuous import OutcomeWording
from bloodsig.report.outcome_kinds.ordered import Ordered
from bloodsig.report.outcome_kinds.survival import Survival
from bloodsig.study import OutcomeSpec

_KINDS = {"continuous": OutcomeWording, "binary": Binary, "ordered": Ordered, "survival": Survival}


def wording_of(spec: OutcomeSpec) -> OutcomeWording:
    return _KINDS[spec.kind](spec)
