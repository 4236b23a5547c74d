"""Concordance of the composite and each gene with biomarkers, such as those of CSF."""

import numpy as np
import pandas as pd
import scipy

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.external.markers import MIN_GROUP, Marker, usable_markers
from bloodsig.external.terms import Terms, agreement
from bloodsig.external.transfer import transfer
from bloodsig.outcomes.base import Outcome
from bloodsig.results.result_tables import LEAD, ResultTables
from bloodsig.stats.basic import (
    adjust,
    correlate,
    detectable,
    people_needed,
    power,
)
from bloodsig.study.discovery import GIVEN_PANEL
from bloodsig.table_codes import ADJUST_FOR, COMPOSITE, GENE, MEAN

# Out-of-fold predictions are not independent: each person's outcome helped to predict the others'. Under
# the null, their correlation with the outcome has up to about this multiple of the textbook variance.
OUT_OF_FOLD_VARIANCE = 3.0
_ROUNDING = 9  # decimals; an empty panel's composite must be exactly 0


def compare_with_biomarkers(
    concluded: ResultTables, cohort: Cohort, discovery: CohortSet, results: ResultTables
) -> None:
    lead = concluded.signatures[LEAD]
    if not lead.features:
        results.say("not_run", "The signature is empty, so there is nothing to compare with biomarkers.")
        return
    if not (markers := usable_markers(cohort, results)):
        return
    in_discovery, given = cohort.name in discovery, lead.model == GIVEN_PANEL
    carried = transfer(lead, cohort, discovery)
    if in_discovery:
        predictions = concluded["predictions"]
        estimate = predictions.loc[predictions["model"] == MEAN, "estimate"].iloc[0]
        in_cohort = predictions[
            (predictions["cohort"] == cohort.name) & (predictions["estimate"] == estimate)
        ]
        composite = out_of_fold_composite(in_cohort, lead.model, lead.outcome)
        caveat = (
            "The panel may have been chosen on these people, which would flatter every result here."
            if given
            else "The genes were selected on these people, so their own results are not independent evidence."
        )
        added = "what the genes add to " if lead.covariates else ""
        results.say("info", f"The composite is {added}each person's out-of-fold prediction. {caveat}")
    else:
        composite = carried.composite(results)
    terms = Terms.of(carried, composite)
    if terms.about.empty:
        return
    tables = concordance(terms, markers, cohort, lead.outcome.direction == "worse", in_discovery)
    for table in tables.values():
        table["selected_here"] = in_discovery & (given | (table["kind"] == GENE))
    results.add_rows(tables, model=lead.model)


def out_of_fold_composite(predictions: pd.DataFrame, model: str, outcome: Outcome) -> pd.Series:
    """Each sample's out-of-fold prediction minus its training fold's mean, averaged over repeats.

    A fold's training mean falls as its held-out outcomes rise. Left in, it would make the predictions of a
    weak or empty panel run against the outcome, and so against any marker of it.

    With `adjust_for`, the prediction from those columns alone is taken off instead. Otherwise age or APOE4
    would tie the composite to a marker, whatever the genes do.
    """
    wide = predictions.pivot(index=["sample", "repeat"], columns="model", values="predicted")
    without_genes = ADJUST_FOR if ADJUST_FOR in wide else MEAN
    linear = wide[[model, without_genes]].apply(outcome.link)
    return (linear[model] - linear[without_genes]).round(_ROUNDING).groupby("sample").mean()


def concordance(
    terms: Terms, markers: list[Marker], cohort: Cohort, higher_is_worse: bool, out_of_fold: bool
) -> dict[str, pd.DataFrame]:
    """`higher_is_worse` is about the signature's prediction."""
    correlations, contrasts, points = [], [], []
    independent, is_dependent = (
        pd.Series(1.0, terms.about.index),
        (terms.about["kind"] == COMPOSITE) & out_of_fold,
    )
    worse = (terms.signs * (1 if higher_is_worse else -1)).astype(int)
    for marker in markers:
        subjects = cohort.design.loc[marker.values.index, "subject"]
        people = terms.values.loc[subjects.index].groupby(subjects).mean()
        level, positive = marker.values.groupby(subjects).mean(), marker.positive.groupby(subjects).mean()
        outcome = cohort.response().groupby(subjects).mean()
        about = terms.about.assign(marker=marker.name, assay=marker.assay)

        table = _correlations(people, level, independent.mask(is_dependent, variance_factor(level, outcome)))
        table["censored"] = subjects[marker.censored].nunique()
        table["expected_sign"] = worse * (1 if marker.higher_is_worse else -1)
        table["direction"] = agreement(table["rho"], table["expected_sign"])
        correlations.append(about.join(table))

        if marker.cutoff is not None:
            table = _contrasts(
                people, positive, independent.mask(is_dependent, variance_factor(positive, outcome))
            )
            table["direction"] = agreement(table["auroc"] - 0.5, worse)
            contrasts.append(about.assign(cutoff=marker.cutoff, expected_sign=worse).join(table))

        long = terms.long(terms.values.loc[subjects.index], "sample")
        status = marker.positive.fillna(-1).map({1: "positive", 0: "negative", -1: ""})
        known = pd.DataFrame({"marker_value": marker.values, "censored": marker.censored, "status": status})
        points.append(long.assign(marker=marker.name, assay=marker.assay).join(known, on="sample"))

    tables = {"biomarker_values": pd.concat(points, ignore_index=True)}
    for name, parts in (("biomarkers", correlations), ("biomarker_status", contrasts)):
        if parts:
            table = pd.concat(parts, ignore_index=True)
            tables[name] = table.assign(p_adjusted=table.groupby("kind")["p_value"].transform(adjust))
    return tables


def variance_factor(marker: pd.Series, outcome: pd.Series) -> float:
    """A marker inherits the out-of-fold dependence as far as it shares variance with the outcome."""
    shared = np.nan_to_num(correlate(marker, outcome, ranks=True).value) ** 2
    return 1 + (OUT_OF_FOLD_VARIANCE - 1) * shared


def _correlations(people: pd.DataFrame, level: pd.Series, inflation: pd.Series) -> pd.DataFrame:
    rows = []
    for term in people:
        factor = inflation[term]
        rho = correlate(people[term], level, ranks=True, inflation=factor)
        reach = power(rho.value, rho.n, factor), people_needed(rho.value, factor), detectable(rho.n, factor)
        rows.append((*rho[:5], factor, *reach))
    columns = [
        "rho",
        "low",
        "high",
        "p_value",
        "people",
        "variance_factor",
        "power",
        "people_for_80",
        "detectable",
    ]
    return pd.DataFrame(rows, people.columns, columns)


def _contrasts(people: pd.DataFrame, positive: pd.Series, inflation: pd.Series) -> pd.DataFrame:
    """Mann-Whitney's test. Someone whose samples lie on both sides of the cut-off is in neither group."""
    rows = []
    for term in people:
        a, b = (people.loc[positive == side, term].dropna() for side in (1, 0))
        u = auroc = p = np.nan

        if min(len(a), len(b)) >= MIN_GROUP and pd.concat([a, b]).nunique() > 1:
            u, p = scipy.stats.mannwhitneyu(a, b)
            auroc, p = (
                u / (len(a) * len(b)),
                2 * scipy.stats.norm.sf(scipy.stats.norm.isf(p / 2) / np.sqrt(inflation[term])),
            )
        rows.append((len(a), len(b), a.median(), b.median(), u, auroc, p))
    columns = ["positive", "negative", "median_positive", "median_negative", "u", "auroc", "p_value"]
    return pd.DataFrame(rows, people.columns, columns)
