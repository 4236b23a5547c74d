"""What the report says or draws for a kind of outcome, beyond its own `words`."""

from bloodsig.outcomes.base import Outcome
from bloodsig.report.outcome_kinds.base import OutcomeWording
from bloodsig.report.outcome_kinds.binary import Binary
from bloodsig.report.outcome_kinds.ordered import Ordered
from bloodsig.report.outcome_kinds.survival import Survival

_KINDS = {"binary": Binary, "ordered": Ordered, "survival": Survival}


def wording_of(spec: Outcome) -> OutcomeWording:
    return _KINDS.get(spec.kind, OutcomeWording)(spec)
