"""The kinds of outcome, each a class in a file of its own."""

from bloodsig.outcomes.base import Outcome
from bloodsig.outcomes.binary import Binary
from bloodsig.outcomes.continuous import Continuous
from bloodsig.outcomes.ordered import Ordered
from bloodsig.outcomes.survival import Survival
from bloodsig.study import OutcomeSpec

KINDS: dict[str, type[Outcome]] = {
    "continuous": Continuous,
    "binary": Binary,
    "ordered": Ordered,
    "survival": Survival,
}


def outcome_of(spec: OutcomeSpec) -> Outcome:
    return KINDS[spec.kind](spec)
