"""Quality checks. They flag and count; they never drop a sample or change a value."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.duplicates import SAME_EXPRESSION
from bloodsig.cohorts.profiles import filled, unit_rows
from bloodsig.errors import examples
from bloodsig.ingest.assemble import Assembled
from bloodsig.ingest.baseline import baseline
from bloodsig.ingest.batches import batch_confounding, principal_components
from bloodsig.ingest.sex import check_sex
from bloodsig.ingest.tables.numbers import is_missing

_PROFILE_FEATURES = 5000
_OUTLIER_SDS = 5
_OUTLIER_DISTANCE_RATIO = 2  # in a very even cohort, many SDs can still be a trifle
_OUTLIER_SHIFT = 1  # likewise; in log2
_MUCH_MISSING = 0.2
_MUCH_BATCH = 0.25


@dataclass
class Findings:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    info: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)


def inspect_cohort(assembled: Assembled) -> Findings:
    cohort = assembled.cohort
    found = Findings(info=list(assembled.notes), warnings=list(assembled.warnings))
    quality = sample_quality(cohort)
    found.tables = {
        "cohorts": _overview(assembled, quality),
        "sample_account": assembled.account,
        "sample_quality": quality,
        "baseline": baseline(cohort, assembled.start),
        "duplicates": assembled.twins.assign(other_cohort=cohort.name, reason=SAME_EXPRESSION),
    }
    if quality["outlier"].any():
        found.warnings.append(
            f"Samples whose expression is unlike the rest, flagged and kept: {quality['outlier'].sum():,} "
            f"({examples(quality['sample'][quality['outlier']])})."
        )
    _missing_values(cohort, quality, found)
    _batches(cohort, found)
    sex, why_not = check_sex(cohort, assembled.sex)
    if sex is None:
        found.not_run.append(f"Recorded sex was not checked: {why_not}.")
    else:
        found.tables["sex_check"] = sex
        if sex["mismatch"].any():
            found.warnings.append(
                f"Recorded sex contradicts XIST and the Y-linked genes in {sex['mismatch'].sum():,} of "
                f"{len(sex):,} samples, which may be swapped: {examples(sex['sample'][sex['mismatch']])}."
            )
    return found


def sample_quality(cohort: Cohort) -> pd.DataFrame:
    """Each sample's missing share, and its level and correlation against the median sample."""
    values = cohort.expression.to_numpy()
    some = filled(values[:, :: max(1, values.shape[1] // _PROFILE_FEATURES)])
    typical = np.median(some, axis=0)
    correlation = unit_rows(some) @ unit_rows(typical[None])[0]
    shift = np.median(some - typical, axis=1)
    distance = 1 - correlation
    unlike = _far_above(distance) & (distance > _OUTLIER_DISTANCE_RATIO * np.median(distance) + 1e-9)
    shifted = _far_above(np.abs(shift)) & (np.abs(shift) > _OUTLIER_SHIFT)
    return pd.DataFrame(
        {
            "sample": cohort.expression.index,
            "missing": [np.isnan(row).mean() for row in values],
            "shift": shift,
            "correlation": correlation,
            "outlier": unlike | shifted,
        }
    )


def _far_above(values: np.ndarray) -> np.ndarray:
    excess = values - np.median(values)
    return excess > _OUTLIER_SDS * stats.median_abs_deviation(values, scale="normal")


def _overview(assembled: Assembled, quality: pd.DataFrame) -> pd.DataFrame:
    cohort = assembled.cohort
    info, design = cohort.info, cohort.design
    row = {
        "role": info.spec.role,
        "samples": len(design),
        "people": design["subject"].nunique(),
        "left_out": len(assembled.account) - len(design),
        "features": len(cohort.features),
        "features_with_symbol": (cohort.features["symbol"] != "").sum(),
        "outcome": info.outcome.column,
        "kind": info.outcome.kind,
        "cases": design["outcome"].sum() if cohort.binary else np.nan,
        "controls": (1 - design["outcome"]).sum() if cohort.binary else np.nan,
        "scale": info.scale,
        "platform": info.platform,
        "missing": quality["missing"].mean(),
        "simulated": info.simulated,
    }
    return pd.DataFrame([row])


def _missing_values(cohort: Cohort, quality: pd.DataFrame, found: Findings) -> None:
    if share := quality["missing"].mean():
        found.info.append(f"{100 * share:.2g}% of the expression values are missing.")
    if (sparse := quality["sample"][quality["missing"] > _MUCH_MISSING]).size:
        found.warnings.append(
            f"Samples that lack over {_MUCH_MISSING:.0%} of their values: {examples(sparse)}."
        )
    spec = cohort.info.spec
    for name in dict.fromkeys([*spec.covariates, *spec.cell_counts, *(m.column for m in spec.biomarkers)]):
        if count := is_missing(cohort.samples[name]).sum():
            found.info.append(f"{name} is missing for {count:,} of {len(cohort.samples):,} samples.")


def _batches(cohort: Cohort, found: Findings) -> None:
    scores, components = principal_components(cohort)
    found.tables |= {"principal_components": scores, "component_variance": components}
    name = cohort.info.spec.batch
    if not name:
        return
    for row in components[
        (components["batch_r2"] > _MUCH_BATCH) & (components["batch_p"] < 0.01)
    ].itertuples():
        found.info.append(
            f"{name} explains {row.batch_r2:.0%} of principal component {row.component}, "
            f"which holds {row.variance:.0%} of the variance."
        )
    found.tables["batch_confounding"] = table = batch_confounding(cohort)
    if (test := table.iloc[0])["confounded"]:
        found.warnings.append(
            f"The batch {name} is confounded with the outcome: it explains {test['r2']:.0%} of it "
            f"(p = {test['p_value']:.2g}). A signature may be learning the batch."
        )
