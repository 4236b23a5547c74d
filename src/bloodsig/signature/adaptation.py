"""A signature for another platform: the same weights per log2 unit, at a checked reference set's level."""

from typing import Literal, TypeVar

import numpy as np
import pandas as pd
import scipy

from bloodsig.cohorts.cohort import Cohort
from bloodsig.errors import InputError, examples
from bloodsig.outcomes.metrics.multiclass import pairs_in
from bloodsig.signature.background import learn_background
from bloodsig.signature.file import FORMAT, Adaptation, BatchCorrection, Feature, SignatureFile
from bloodsig.signature.formula import covariate_values, gene_contributions, scores
from bloodsig.signature.panel_match import PanelMatch
from bloodsig.signature.parts import ByScore, as_cells, as_matrix
from bloodsig.signature.ratio import rebalanced
from bloodsig.signature.sample_warnings import FAR_COVARIATE
from bloodsig.stats.basic import fisher_z

MIN_REFERENCE = 10  # samples
_FEW = 5  # samples of one class, or with a value for one gene

AnySignature = TypeVar("AnySignature", bound=SignatureFile)

MAX_SPREAD = 1.5  # the median feature's ratio of SDs, either way
_CLEARLY = 1e-4  # a p-value


def match(signature: SignatureFile, cohort: Cohort) -> PanelMatch:
    """By id, or else by gene. A cohort with no gene names may still have a discovery cohort's ids."""
    panel_match = PanelMatch.of(signature.panel, cohort, signature.platform)
    for site in signature.cohorts.values() if panel_match.coverage < 1 else ():
        genes = site.panel.reset_index().set_index(["symbol", "entrez"])["id"]
        ids = signature.panel.join(genes[~genes.index.duplicated()], on=["symbol", "entrez"])["id"]
        ids = ids.fillna(signature.panel.index.to_series())
        site_match = PanelMatch.of(signature.panel.set_axis(pd.Index(ids)), cohort, site.platform)
        if site_match.coverage > panel_match.coverage:
            panel_match = PanelMatch(site_match.mapping.set_axis(signature.panel.index))
    return panel_match


def adapt(
    signature: AnySignature,
    reference: Cohort,
    outcomes: pd.Series | None = None,
    case_share: ByScore | None = None,
    without_covariates: bool = False,
    matched: PanelMatch | None = None,
) -> AnySignature:
    """Learn a platform's level from a reference set, whose mix of outcomes must not pass for a shift.

    `outcomes` is its samples' outcome as a number. Without those or `case_share`, or each class's share, the
    mix is taken to be that of training. Nor must its covariates, such as a higher age, which its `samples`
    then hold.
    `matched` is the panel's features there, if they were chosen on other samples too.
    """
    matched = matched or match(signature, reference)
    if matched.refusal:
        raise InputError(matched.refusal)
    values = matched.values(reference)
    if outcomes is not None:
        values = values.loc[outcomes.index]
    kind = "samples" if outcomes is None else "labelled samples"
    panel, expected = signature.panel.loc[values.columns], pd.DataFrame(0.0, values.index, values.columns)
    panel = rebalanced(panel, signature.panel) if signature.ratio else panel
    panel["covariate_shifts"] = pd.Series(
        {f.id: f.covariate_shifts for f in signature.features}, dtype=object
    )
    if signature.adapts_with_covariates and not without_covariates:
        expected = _owed_to_covariates(signature, panel, reference.samples.loc[values.index])
        values = values.loc[expected.index]
        outcomes = None if outcomes is None else outcomes[expected.index]
        kind += f" with {examples(signature.covariate_columns)}"
    if len(values) < MIN_REFERENCE:
        raise InputError(f"A reference set needs {MIN_REFERENCE} {kind}, and this has {len(values)}.")
    if len(sparse := matched.found[values.count() < _FEW]):
        raise InputError(f"Too few of the reference samples have a value for {examples(sparse)}.")
    if outcomes is None:
        mix = np.tile(signature.outcome_mean if case_share is None else case_share, (len(values), 1))
    else:
        mix = signature.outcome.response(outcomes.to_numpy()).reshape(len(values), -1)
    excess = mix - signature.outcome_mean  # samples by scores
    if (np.abs(excess) > 1e-9).any() and panel["shift"].isna().any():
        panel["shift"] = _reference_shifts(values, pd.Series(mix[:, 0], values.index))
    shifts = np.nan_to_num(as_matrix(panel["shift"], mix.shape[1]))
    moved = (values - expected - excess @ shifts.T).mean() - panel["mean"]
    panel[["mean", "median", "low", "high"]] = panel[["mean", "median", "low", "high"]].add(moved, axis=0)
    panel["low"], panel["high"] = (
        np.minimum(panel["low"], values.min()),
        np.maximum(panel["high"], values.max()),
    )
    source: Literal["labels", "stated", "training"] = "training" if case_share is None else "stated"
    left_out = [*(signature.adapted.left_out if signature.adapted else ()), *matched.missing]
    response = None if outcomes is None or outcomes.nunique() < 2 else mix
    rarer = len(mix) * (1 - max(*mix[0], 1 - mix[0].sum())) if case_share is not None else len(mix)
    wide = len(mix) < 2 * MIN_REFERENCE or (rarer if outcomes is None else _off_mode(outcomes)) < _FEW
    update = measured_as(reference) | {
        "features": _renamed(panel, matched.found),
        "background": learn_background(
            reference.expression.loc[values.index], matched.found, response, wide=wide
        ),
        "adapted": Adaptation(
            samples=len(values), case_mix=source if outcomes is None else "labels", left_out=left_out
        ),
        "simulated": signature.simulated or reference.info.simulated,
        "cohort_quantiles": None,
    }
    return signature.model_copy(
        update=update | {"format_version": FORMAT, "cohorts": {}, "batches": {}, "batch_column": None}
    )


def _owed_to_covariates(signature: SignatureFile, panel: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """For the samples that have every covariate, how far those move each gene from its training mean."""
    usual = [term.mean if term.cohort_mean is None else term.cohort_mean for term in signature.covariates]
    shifts = pd.DataFrame(panel["covariate_shifts"].tolist(), panel.index)
    return (covariate_values(signature, samples) - usual) @ shifts.T


def _off_mode(outcomes: pd.Series) -> int:
    """How many samples are outside the largest class."""
    return len(outcomes) - outcomes.value_counts().max()


def _reference_shifts(values: pd.DataFrame, outcomes: pd.Series) -> pd.Series:
    """For a signature of format 1, which does not hold them: each gene's slope in the reference set."""
    if _off_mode(outcomes) < _FEW:
        raise InputError(
            "This signature is from an older bloodsig, and does not say how its genes move with the outcome. "
            f"Give labels for a reference set with {_FEW} or more of each outcome, or run the "
            "study again."
        )
    return values.apply(lambda gene: gene.cov(outcomes) / outcomes[gene.notna()].var())


def measured_as(cohort: Cohort) -> dict[str, object]:
    """The fields of a `Site` that say how a cohort's table is read."""
    info = cohort.info
    return {
        **{"scale": info.scale, "platform": info.platform, "measured_features": len(cohort.features)},
        **{"reference_genes": info.reference_genes, "max_ct": info.spec.max_ct, "missing": info.spec.missing},
        "ct_floor": info.ct_floor,
    }


def without_missing(site: AnySignature, matched: PanelMatch) -> AnySignature:
    """The features that a cohort lacks are then always at their mean; in a ratio, at that of their side."""
    kept = np.flatnonzero(site.panel.index.isin(matched.found.index))
    batches = {
        name: BatchCorrection(scale=[batch.scale[k] for k in kept], shift=[batch.shift[k] for k in kept])
        for name, batch in site.batches.items()
    }
    features, left_out = [site.features[k] for k in kept], [*site.left_out, *matched.missing]
    if site.ratio:
        weights = rebalanced(site.panel.iloc[kept], site.panel)["coefficient"].to_dict()
        features = [f.model_copy(update={"coefficient": weights[f.id]}) for f in features]
    return site.model_copy(update={"features": features, "batches": batches, "left_out": left_out})


def features_of(panel: pd.DataFrame) -> list[Feature]:
    rows = panel.rename_axis("id").reset_index()
    return [Feature(**row) for row in rows.astype(object).where(rows.notna(), None).to_dict("records")]


def _renamed(panel: pd.DataFrame, ids: pd.Series) -> list[Feature]:
    """Two probes of one gene may become one feature, which then has both weights."""
    groups = panel.groupby(ids.to_numpy(), sort=False)
    merged = groups.first().assign(mean=groups["mean"].mean())
    members = merged.index.to_numpy()[:, None] == ids.to_numpy()
    in_one_sd = members * merged[["sd"]].to_numpy() / panel["sd"].to_numpy()
    merged["coefficient"] = as_cells(in_one_sd @ as_matrix(panel["coefficient"]))
    merged["shift"] = as_cells(members / members.sum(axis=1, keepdims=True) @ as_matrix(panel["shift"]))
    return features_of(merged)


def far_covariates(signature: SignatureFile, samples: pd.DataFrame) -> list[str]:
    """A sentence for each covariate whose typical value is unlike any in training."""
    typical = covariate_values(signature, samples).median()
    return [
        f"The median {term.column} here is {value:g}, against a mean of {term.mean:.3g} and an SD of "
        f"{term.sd:.3g} in training. Check its unit."
        for term, value in zip(signature.covariates, typical, strict=True)
        if term.category is None and abs(value - term.mean) > FAR_COVARIATE * term.sd
    ]


def spread_warnings(adapted: SignatureFile, reference: Cohort, case_share: ByScore | None) -> list[str]:
    """The weights are per log2 unit, so a platform that compresses differences shrinks every score."""
    panel = adapted.panel
    usual = panel["sd"] ** 2
    if case_share is not None:  # controls alone vary less than a mix does
        shifts = np.nan_to_num(as_matrix(panel["shift"], np.size(case_share)))
        here, in_training = (
            shifts**2 @ shares - (shifts @ shares) ** 2
            for shares in map(np.ravel, (case_share, adapted.outcome_mean))
        )
        usual = np.maximum(usual + here - in_training, usual / 10)
    ratio = np.sqrt(reference.expression[panel.index].var() / usual).median()
    if panel.empty or 1 / MAX_SPREAD <= ratio <= MAX_SPREAD:
        return []
    return [
        f"The panel's genes vary {ratio:.2g} times as much here as in training. Adapting moves only their "
        "level, so people are ranked as before, but predictions and calls may be off. Test them in a "
        "validation cohort."
    ]


def backwards_p_value(score: np.ndarray, y: np.ndarray) -> float:
    """Of a negative Spearman correlation. scipy.stats is slow to import."""
    r, freedom = pd.DataFrame({"score": score, "y": y}).corr("spearman").iloc[0, 1], len(y) - 2
    return float(scipy.special.stdtr(freedom, np.sinh(fisher_z(r)) * np.sqrt(freedom)))


def refuse_backwards(adapted: SignatureFile, reference: Cohort, outcomes: pd.Series) -> None:
    """A signature with covariates is not judged, since its genes may only make up for those."""
    contributions = gene_contributions(adapted, reference.expression.loc[outcomes.index])
    score, y = scores(adapted, contributions.fillna(0)), outcomes.to_numpy()
    if adapted.outcome.score_names:  # in each pair of classes, the difference of their two scores
        sides = (((y == a) | (y == b), a, b) for a, b in pairs_in(y))
        pairs = [(score[rows, b] - score[rows, a], y[rows]) for rows, a, b in sides]
    else:
        pairs = [(score, y)]
    tested = [] if adapted.covariates else [pair for pair in pairs if all(map(np.ptp, pair))]
    if any(backwards_p_value(*pair) < _CLEARLY for pair in tested):
        raise InputError(
            "The signature ranks the reference samples backwards. Check their labels, and their `scale`: a "
            "higher Ct means less RNA."
        )
