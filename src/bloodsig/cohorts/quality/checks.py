"""Outliers, missing values, batches and sex: the checks that every cohort gets."""

import numpy as np
import pandas as pd
import scipy

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.quality.batches import batch_confounding, principal_components
from bloodsig.cohorts.quality.notes import CohortNotes
from bloodsig.cohorts.similarity import filled, unit_rows
from bloodsig.errors import examples

_PROFILE_FEATURES = 5000
_OUTLIER_SDS = 5
_OUTLIER_DISTANCE_RATIO = 2  # in a very even cohort, many SDs can still be a trifle
_OUTLIER_SHIFT = 1  # likewise; in log2
_CLASS_FOR_A_MEDIAN = 3  # samples
_MUCH_MISSING = 0.2
_MUCH_BATCH = 0.25

Y_GENES = ("RPS4Y1", "DDX3Y", "KDM5D", "JARID1D", "EIF1AY", "UTY", "USP9Y")

_LEAST_GAP = 1.5  # in log2, between the two groups' scores
_LEAST_GAP_IN_SDS = 5


def check_quality(
    cohort: Cohort, recorded_sex: pd.Series | None, notes: CohortNotes
) -> dict[str, pd.DataFrame]:
    """The checks' tables. What they find is added to `notes`."""
    quality = sample_quality(cohort, notes)
    outliers = quality["sample"][quality["outlier"]]
    notes.flag("outlier", outliers, "Samples whose expression is unlike the rest, flagged and kept")
    _missing_values(cohort, quality, notes)
    tables = {"sample_quality": quality} | _batches(cohort, notes)
    sex, why_not = check_sex(cohort, recorded_sex)
    if sex is None:
        notes.not_run.append(f"Recorded sex was not checked: {why_not}.")
        return tables
    which = "Samples whose recorded sex contradicts XIST and the Y-linked genes, and which may be swapped"
    notes.flag("sex mismatch", sex["sample"][sex["mismatch"]], which)
    return tables | {"sex_check": sex}


def sample_quality(cohort: Cohort, notes: CohortNotes) -> pd.DataFrame:
    """Each sample's missing share, and its level and correlation against the median sample.

    An outlier is unlike its own class too: in a targeted panel, disease can move most genes.
    """
    values, outcome = cohort.expression.to_numpy(), cohort.info.outcome
    some = filled(values[:, :: max(1, values.shape[1] // _PROFILE_FEATURES)])
    quality = _against_the_median(some)
    classes = outcome.class_codes(outcome.values(cohort.design))
    for number in () if classes is None else np.unique(classes):
        rows = classes == number
        unlike = quality["outlier"][rows]
        if rows.sum() < _CLASS_FOR_A_MEDIAN or not unlike.any():
            continue
        flagged = unlike & _against_the_median(some[rows])["outlier"]
        quality["outlier"][rows] = flagged
        if unlike.sum() >= max(_CLASS_FOR_A_MEDIAN, rows.sum() / 2):
            labels = outcome.class_labels
            group = f"of {examples(labels[int(number)])}" if labels else "with one outcome"
            notes.warnings.append(
                f"{unlike.sum():,} of the {rows.sum():,} samples {group} are unlike the cohort's typical "
                "sample. Disease can do that in a targeted panel, and so can processing one class apart. "
                f"Only those unlike their own class too are flagged as outliers: {flagged.sum():,}."
            )
    missing = [np.isnan(row).mean() for row in values]
    return pd.DataFrame({"sample": cohort.expression.index, "missing": missing} | quality)


def _against_the_median(values: np.ndarray) -> dict[str, np.ndarray]:
    typical = np.median(values, axis=0)
    correlation = unit_rows(values) @ unit_rows(typical[None])[0]
    shift = np.median(values - typical, axis=1)
    distance = 1 - correlation
    unlike = _far_above(distance) & (distance > _OUTLIER_DISTANCE_RATIO * np.median(distance) + 1e-9)
    shifted = _far_above(np.abs(shift)) & (np.abs(shift) > _OUTLIER_SHIFT)
    return {"shift": shift, "correlation": correlation, "outlier": unlike | shifted}


def _far_above(values: np.ndarray) -> np.ndarray:
    excess = values - np.median(values)
    return excess > _OUTLIER_SDS * np.median(abs(excess)) / scipy.special.ndtri(0.75)


def overview(cohort: Cohort, samples_read: int, quality: pd.DataFrame) -> pd.DataFrame:
    """The cohort's row of the `cohorts` table."""
    info, design = cohort.info, cohort.design
    row = {
        "role": info.spec.role,
        "samples": len(design),
        "people": design["subject"].nunique(),
        "left_out": samples_read - len(design),
        "features": len(cohort.features),
        "features_with_symbol": (cohort.features["symbol"] != "").sum(),
        "outcome": info.outcome.column,
        "kind": info.outcome.kind,
        "cases": np.nan,
        "controls": np.nan,
        "reference_genes": ", ".join(cohort.info.reference_genes),
        "scale": info.scale,
        "platform": info.platform,
        "missing": quality["missing"].mean(),
        "simulated": info.simulated,
        "groups": design["group"].nunique(),
        "events": np.nan,
        "horizon": np.nan,
    }
    return pd.DataFrame([row | info.outcome.overview(design)])


def _missing_values(cohort: Cohort, quality: pd.DataFrame, notes: CohortNotes) -> None:
    if share := quality["missing"].mean():
        notes.info.append(f"{100 * share:.2g}% of the expression values are missing.")
    sparse = quality["sample"][quality["missing"] > _MUCH_MISSING]
    notes.flag("many missing values", sparse, f"Samples that lack over {_MUCH_MISSING:.0%} of their values")
    spec = cohort.info.spec
    for name in dict.fromkeys([*spec.covariates, *spec.cell_counts, *(m.column for m in spec.biomarkers)]):
        if count := (cohort.samples[name].isna() | cohort.samples[name].eq("")).sum():
            notes.info.append(f"{name} is missing for {count:,} of {len(cohort.samples):,} samples.")


def _batches(cohort: Cohort, notes: CohortNotes) -> dict[str, pd.DataFrame]:
    scores, components = principal_components(cohort)
    tables = {"principal_components": scores, "component_variance": components}
    name = cohort.info.spec.batch
    if not name:
        return tables
    for row in components[
        (components["batch_r2"] > _MUCH_BATCH) & (components["batch_p"] < 0.01)
    ].itertuples():
        notes.info.append(
            f"{name} explains {row.batch_r2:.0%} of principal component {row.component}, "
            f"which holds {row.variance:.0%} of the variance."
        )
    table = batch_confounding(cohort)
    if (test := table.iloc[0])["confounded"]:
        notes.warnings.append(
            f"The batch {name} is confounded with the outcome: it explains {test['r2']:.0%} of it "
            f"(p = {test['p_value']:.2g}). A signature may be learning the batch."
        )
    return tables | {"batch_confounding": table}


def check_sex(cohort: Cohort, recorded: pd.Series | None) -> tuple[pd.DataFrame | None, str]:
    """The table, or None and the reason why there is none."""
    if recorded is None:
        return None, "no `sex` or `gender` column says male and female"
    xist, y_genes = _level(cohort, ("XIST",)), _level(cohort, Y_GENES)
    if np.isnan(xist).all() and np.isnan(y_genes).all():
        return None, "no feature is annotated as XIST or as a Y-linked gene"
    score = np.nan_to_num(y_genes) - np.nan_to_num(xist)
    low, high = _two_groups(score)
    gap = np.median(high) - np.median(low)
    spread = 1.4826 * np.median(np.abs(np.concatenate([low - np.median(low), high - np.median(high)])))
    if gap < max(_LEAST_GAP, _LEAST_GAP_IN_SDS * spread):
        return None, "XIST and the Y-linked genes do not split the samples in two, as when all are of one sex"
    position = (score - np.median(low)) / gap
    inferred = np.select([position < 1 / 3, position > 2 / 3], ["female", "male"], "unclear")
    stated = recorded.loc[cohort.design.index].to_numpy()
    table = pd.DataFrame(
        {
            "sample": cohort.design.index,
            "recorded": stated,
            "inferred": inferred,
            "xist": xist,
            "y_genes": y_genes,
            "mismatch": (stated != "") & (inferred != "unclear") & (stated != inferred),
        }
    )
    return table, ""


def _level(cohort: Cohort, genes: tuple[str, ...]) -> np.ndarray:
    """The mean over these genes of each one's most variable probe. Many arrays have dead probes too."""
    symbols = cohort.features["symbol"].str.upper()
    probes = [filled(cohort.expression.loc[:, symbols == gene].to_numpy()) for gene in genes]
    best = [values[:, values.var(axis=0).argmax()] for values in probes if values.size]
    return np.mean(best, axis=0) if best else np.full(len(cohort.design), np.nan)


def _two_groups(score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cut that leaves the least variance within its two sides."""
    ordered = np.sort(score)
    below = np.arange(1, len(ordered))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (len(ordered) - below))
    cut = int(between.argmax()) + 1
    return ordered[:cut], ordered[cut:]
