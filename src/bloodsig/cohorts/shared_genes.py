"""Discovery cohorts matched by gene, as one cohort whose `design` says where each sample is from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.cohorts.genes import gene_names
from bloodsig.cohorts.genes.matching import features_by_key
from bloodsig.cohorts.genes.names import is_number
from bloodsig.errors import InputError, examples
from bloodsig.study.study import POOLED

MEASURED_BY = 0.8  # the share of the training cohorts that must measure a gene
_LEAST_SHARED = 0.05  # of the smaller side's genes; fewer are names that merely coincide


def gene_features(cohorts: CohortSet) -> pd.DataFrame:
    """Genes by cohorts: the feature that measures each, or NaN. A feature with no gene goes by its id."""
    table = pd.concat({cohort.name: _by_gene(cohort) for cohort in cohorts}, axis=1).sort_index()
    measured = table.notna()
    as_numbers = measured.to_numpy(float)
    shared = as_numbers.T @ as_numbers
    sizes = shared.diagonal()
    overlaps = (shared - np.diag(sizes)) / np.minimum.outer(sizes, sizes).clip(min=1)
    for name, overlap in zip(table, overlaps.max(axis=1), strict=True):
        if overlap < _LEAST_SHARED and len(cohorts) > 1:
            here, others = measured[name], measured.drop(columns=name)
            raise InputError(
                f"Cohort {name!r} shares {others[here].any(axis=1).sum():,} genes with {examples(others)}. "
                f"It has features such as {examples(cohorts[name].features.index[:3])}, and they have "
                f"{examples(table.index[others.any(axis=1)][:3])}. Give each cohort whose features are "
                "probes an `annotation`, and the study an `hgnc` table for Ensembl or Entrez ids."
            )
    if not usable(measured).any():
        raise InputError(
            f"No gene is measured by four fifths of the cohorts. {measured.sum().idxmin()!r} has the fewest."
        )
    return table


def describe_overlap(ids: pd.DataFrame) -> str:
    measured = ids.notna()
    used = usable(measured)
    said = f"The cohorts all measure {measured.all(axis=1).sum():,} genes."
    if not measured[used].all(axis=None):
        said += f" {used.sum():,} are used, since four fifths of the cohorts measure them."
    for_want_of_one = ~used & (measured.sum(axis=1) == len(ids.columns) - 1) & (len(ids.columns) > 2)
    for counts, sentence in (
        ((~measured[used]).sum(), "{} lacks {:,} of those, the most of any cohort."),
        ((~measured[for_want_of_one]).sum(), "{} alone lacks {:,} genes, so they are not used."),
        (measured[~used].sum(), "{} has {:,} genes that too few other cohorts measure."),
    ):
        said += f" {sentence.format(counts.idxmax(), counts.max())}" if counts.any() else ""
    return said


def usable(measured: pd.DataFrame | np.ndarray) -> np.ndarray:
    """Given genes by training cohorts, the genes that enough of them measure."""
    return np.asarray(measured).mean(axis=1) >= MEASURED_BY - 1e-9


def stacked(cohorts: CohortSet, ids: pd.DataFrame, columns: Sequence[str]) -> Cohort:
    """`ids` is their `gene_features`. `columns` are sample columns to keep, besides those that all name."""
    parts = list(cohorts)
    ids = ids[ids.notna().sum(axis=1) >= MEASURED_BY * (len(parts) - 1) - 1e-9]  # enough, with one left out
    design = pd.concat(_design(cohort, number) for number, cohort in enumerate(parts))
    values = np.vstack([c.expression.reindex(columns=ids[c.name]).to_numpy(np.float32) for c in parts])
    genes = pd.concat(c.features.reindex(ids[c.name]).set_axis(ids.index) for c in parts)
    genes = genes.mask(genes == "").groupby(level=0).first().reindex(ids.index).fillna("")
    genes = genes.assign(**{_id_column(k): ids[c.name].fillna("") for k, c in enumerate(parts)})
    genes = genes.set_axis(pd.Index(genes["symbol"].mask(genes["symbol"] == "", genes.index), name="feature"))
    named = {key: _named_by_all(parts, key) for key in ("covariates", "cell_counts")}
    samples = {name: _column(parts, name) for name in [*named["covariates"], *named["cell_counts"], *columns]}
    first = parts[0].info
    outcome = next((c.info for c in parts if not c.info.spec.outcome), first).outcome  # the study's, if used
    info = first.model_copy(
        update={
            "spec": first.spec.model_copy(update={"name": POOLED, "batch": None, "strata": None} | named),
            "outcome": outcome.shared_with([cohort.info.outcome for cohort in parts]),
            "simulated": any(cohort.info.simulated for cohort in parts),
            **{"scale": "log2", "platform": "", "source": "", "reference_genes": [], "ct_floor": None},
        }
    )
    expression = pd.DataFrame(values, design.index, genes.index, copy=False)
    return Cohort(info, expression, pd.DataFrame(samples, design.index), genes, design)


def feature_ids(cohort: Cohort, number: int) -> pd.Series:
    """For each gene of `stacked` cohorts, its feature in one of them, or ""."""
    return cohort.features[_id_column(number)]


def _id_column(number: int) -> str:
    return f"id in cohort {number}"


def _by_gene(cohort: Cohort) -> pd.Series:
    by_gene, nameless = features_by_key(cohort), cohort.features.index[gene_names(cohort.features) == ""]
    if len(nameless):
        by_gene = pd.concat([by_gene, nameless.to_series()])
    if platform := cohort.info.platform:  # platforms reuse their row numbers for different genes
        by_gene = by_gene.rename(lambda key: f"{platform}:{key}" if is_number(key) else key)
    return by_gene[~by_gene.index.duplicated()].rename_axis(None)


def _design(cohort: Cohort, number: int) -> pd.DataFrame:
    """Ids are made unique by the cohort's number, since two cohorts may number their people alike."""
    design = cohort.design.drop(columns="stratum", errors="ignore")
    unique = {key: f"{number}:" + design.get(key, design["subject"]) for key in ("subject", "group")}
    design = design.assign(cohort=cohort.name, id=design.index, batch=design.get("batch", ""), **unique)
    return design.set_axis(f"{number}:" + design.index)


def _named_by_all(cohorts: list[Cohort], key: str) -> list[str]:
    first, *others = (getattr(cohort.info.spec, key) for cohort in cohorts)
    return [
        name
        for name in first
        if all(name.casefold() in map(str.casefold, cohort_columns) for cohort_columns in others)
    ]


def _column(cohorts: list[Cohort], name: str) -> np.ndarray:
    by_cohort = {
        c.name: next(c.samples[k] for k in c.samples if k.casefold() == name.casefold()) for c in cohorts
    }
    text = [cohort for cohort, column in by_cohort.items() if not pd.api.types.is_numeric_dtype(column)]
    if text and len(text) < len(by_cohort):
        raise InputError(f"{name!r} holds categories in {examples(text)}, and numbers in the other cohorts.")
    joined = pd.concat(by_cohort)
    if not text:
        return joined.to_numpy()
    joined = joined.groupby(joined.str.casefold().to_numpy()).transform("first")
    for cohort in by_cohort:
        here, elsewhere = set(joined[cohort]) - {""}, set(joined.drop(cohort)) - {""}
        if here and elsewhere and not here & elsewhere:
            raise InputError(
                f"{name!r} is {examples(sorted(here))} in cohort {cohort!r}, and "
                f"{examples(sorted(elsewhere))} in the others. Spell its categories alike in every cohort."
            )
    return joined.to_numpy()
