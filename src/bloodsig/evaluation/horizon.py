"""A survival signature has one horizon, in one unit, whatever each cohort's `outcome` says."""

from bloodsig.study import OutcomeSpec, Study


def horizon_warnings(study: Study, predicted: OutcomeSpec) -> list[str]:
    """For each cohort that may have been meant otherwise. `predicted` is the signature's outcome."""
    found = []
    for cohort in study.cohorts if predicted.horizon else ():
        if cohort.role not in ("discovery", "validation"):
            continue
        own = study.outcome_of(cohort)
        said = f"Cohort {cohort.name!r} is scored at the signature's horizon, {predicted.horizon:g}"
        if own.horizon not in (None, predicted.horizon):
            said += f", and not at its own, {own.horizon:g}"
        elif own.column.casefold() == predicted.column.casefold():
            continue
        found.append(
            f"{said}. Its times ({own.column}) must be in the unit of the signature's ({predicted.column}), "
            "or its risks and its scores at the horizon are wrong."
        )
    return found
