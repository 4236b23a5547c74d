"""The kinds of outcome, each a class in a file of its own."""

from bloodsig.outcomes.base import Outcome
from bloodsig.outcomes.binary import Binary
from bloodsig.outcomes.continuous import Continuous
from bloodsig.outcomes.ordered import Ordered
from bloodsig.study import OutcomeSpec

KINDS: dict[str, type[Outcome]] = {
    "continuous": Continuous,
    "binary": Binary,
    "ordered": Ordered,
}


def outcome_of(spec: OutcomeSpec) -> Outcome:
    return KINDS[spec.kind](spec)
