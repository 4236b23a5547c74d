"""The study that the keyword arguments of `bloodsig.discover` describe."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from bloodsig.errors import InputError, did_you_mean
from bloodsig.study import CohortSpec, Discovery, Study
from bloodsig.study.loading import describe

# What the study's one cohort names in place of its two files.
FRAMES = {"expression": "expression DataFrame", "samples": "samples DataFrame"}
_FOR_FILES_ONLY = {"name", "role", "outcome", "geo", "adni", "sheet", "assay", *FRAMES}


def study_from_keywords(top: Mapping[str, Any], settings: Mapping[str, Any]) -> Study:
    """`top` holds keys of the study itself, and `settings` those of its one cohort and of `discovery`."""
    cohort_keys = [key for key in CohortSpec.model_fields if key not in _FOR_FILES_ONLY]
    known = [*cohort_keys, *Discovery.model_fields]
    for key in settings:
        if key not in known:
            hint = did_you_mean(key, [*known, *top]) or f" Known: {', '.join(known)}."
            raise InputError(f"Unknown setting {key!r}.{hint}")
    cohort = {key: value for key, value in settings.items() if key in cohort_keys and value is not None}
    study = {key: value for key, value in top.items() if value is not None} | {
        "cohorts": [{"name": top["name"], **FRAMES, **cohort}],
        "discovery": {key: value for key, value in settings.items() if key not in cohort_keys},
    }
    try:
        return Study.model_validate(_as_typed(study))
    except ValidationError as error:
        raise InputError(f"These settings are not valid:\n{describe(error)}") from error


def _as_typed(value: Any) -> Any:
    """Python values as a study file holds them, so that paths, arrays and the label True all work."""
    if isinstance(value, Mapping):
        if isinstance(value.get("order"), set | frozenset):
            raise InputError("A set has no order. Give `order` as a list, from least to most severe.")
        return {str(key): _as_typed(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_as_typed(item) for item in (sorted(value) if isinstance(value, set) else value)]
    return None if value is None else str(value)
