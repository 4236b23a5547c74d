"""How a discovery study holds samples out, and what its results are then called.

One cohort is cross-validated. Of two or more, each is left out in turn, and their scores are pooled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from bloodsig.outcomes.base import Outcome
from bloodsig.table_codes import LEFT_OUT, NESTED


@dataclass(frozen=True)
class Design:
    estimate: str  # the code of a selected panel's held-out estimate
    score_table: str  # the table that has the headline score
    metric: Callable[[Outcome], str]  # that of the headline score
    name: str
    name_if_given: str  # a given panel's selection is not repeated in the folds
    title: str  # of the report's section
    held_out: str  # what is held out at a time
    score_name: str  # the headline score's, in full
    score_kind: str  # before any metric's name on an axis
    expression_unit: str  # of the values that the model is fitted to
    # The report's phrases. In the methods, braces hold a recorded setting or a work to cite.
    selector_correction: str  # how the score allows for the choice among selectors
    score_prefix: str = ""  # before the name of a headline score in a sentence
    here: str = ""  # after an interval that does not allow for cohorts differing
    one_per_fold: str = ""  # what each fold holds one of, whatever `folds` says
    strata: tuple[str, ...] = ()  # what every test and permutation allows for
    merging: str = ""  # how the cohorts became one table
    effect_pooling: str = ""  # after "moderated effects"
    default_threshold: str = ""  # how held-out people were called in a study with no target
    summaries: str = ""  # how the technical check's sample summaries were held out


CROSS_VALIDATION = Design(
    estimate=NESTED,
    score_table="performance",
    metric=attrgetter("primary"),
    name="nested cross-validation",
    name_if_given="cross-validation",
    title="Cross-validated performance",
    held_out="fold",
    score_name="{estimate} {metric}",
    score_kind="Held-out",
    expression_unit="log2",
    selector_correction="bootstrapping the out-of-fold predictions {tsamardinos}",
)
LEAVE_ONE_COHORT_OUT = Design(
    estimate=LEFT_OUT,
    score_table="pooled_performance",
    metric=attrgetter("pooled"),
    name="leave-one-cohort-out validation",
    name_if_given="leave-one-cohort-out validation",
    title="Performance in left-out cohorts",
    held_out="cohort",
    score_name="Pooled {metric} in left-out cohorts",
    score_kind="Pooled",
    expression_unit="log2, centred",
    selector_correction="scoring each cohort with the selector that the others would choose",
    score_prefix="pooled ",
    here=" in these cohorts",
    one_per_fold="cohort",
    strata=("cohort",),
    merging="The discovery cohorts were matched by gene, among genes measured in at least "
    "{share_of_cohorts_measuring:.0%} of the training cohorts, and a person in two cohorts was used once. "
    "Each gene was centred within each cohort, and for selection also scaled there. Each cohort kept its "
    "own baseline.",
    effect_pooling=", pooled over cohorts by random effects {dersimonian}",
    default_threshold=" A left-out cohort was called at the other cohorts' average share.",
    summaries=" The summaries are cross-validated within each cohort.",
)


def design_for(cohorts: int) -> Design:
    return LEAVE_ONE_COHORT_OUT if cohorts > 1 else CROSS_VALIDATION
