"""What the technical check sets against a panel: summaries of each sample, and panels of random genes."""

import numpy as np
import pandas as pd

from bloodsig.discovery.data import DiscoveryData
from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.models.fold import Fold, Samples
from bloodsig.models.model import LinearFit
from bloodsig.models.preprocessing import TARGETED
from bloodsig.outcomes.resampling import draw_folds
from bloodsig.table_codes import ADJUST_FOR, TECHNICAL

MIN_FEATURES = 10  # with fewer, a sample's summaries are its genes
RANDOM_PANELS = 50
_FOLDS_WITHIN_A_COHORT = 5
_SUMMARISED = 5000  # evenly spaced features are plenty for a sample's summaries
_MATCHES, _MATCHED_SHARE = 30, 0.05  # a gene's matches are the nearest by mean: this many, or this share


def measured_features(data: DiscoveryData) -> np.ndarray:
    """For each row, how many its cohort has."""
    counts = np.zeros(len(data.x), int)
    for rows in data.labels.by_cohort().values():
        counts[rows] = data.x.shape[1] - np.isnan(data.x[np.ix_(rows, data.gaps)]).all(axis=0).sum()
    return counts


def has_many_features(data: DiscoveryData) -> np.ndarray:
    """For each row, whether its cohort measures enough features for summaries, random genes and ranks.

    Ct values are relative to their reference genes already, so a targeted table of them needs none of those.
    """
    return measured_features(data) >= np.where(has_ct(data), TARGETED, MIN_FEATURES)


def has_ct(data: DiscoveryData) -> np.ndarray:
    """For each row, whether its cohort was measured by qPCR."""
    return ~np.isnan(data.ct_limits)


def summaries(x: np.ndarray) -> np.ndarray:
    """Each sample's mean, median and SD, and its shares of zeros (values at its lowest) and of blanks."""
    ordered, rows = np.sort(x, axis=1), np.arange(len(x))  # NaN sorts last
    present = ~np.isnan(ordered)
    count = present.sum(axis=1).clip(1)
    mean = ordered.sum(axis=1, where=present, dtype=float) / count
    median = (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2
    spread = np.sqrt(((ordered - mean[:, None]) ** 2).sum(axis=1, where=present) / count)
    zeros = (ordered == ordered[:, :1]).sum(axis=1) / count
    return np.nan_to_num(np.c_[mean, median, spread, zeros, 1 - count / x.shape[1]]).round(6)


def predict_from_summaries(
    data: DiscoveryData, fold: Fold, test: np.ndarray, panel_genes: np.ndarray
) -> np.ndarray:
    """For the rows `test`, all of one cohort. Without `panel_genes`, so that a true signal does not show.

    An artefact belongs to one cohort, and the others cannot teach it. So a cohort that is left out whole is
    cross-validated on its own.
    """
    rows = data.labels.cohorts == data.labels.cohorts[test][0]
    labels, rng = data.labels.take(rows), fold.stream(TECHNICAL)
    columns = [np.nan_to_num(data.ct_limits[rows, None])]  # which differ as the reference genes' Ct does
    if has_many_features(data)[rows].all():
        genes = _other_than(panel_genes, np.arange(data.x.shape[1]))
        columns.append(summaries(data.x.take(genes[:: max(1, len(genes) // _SUMMARISED)], axis=1)[rows]))
    held_out = test[rows]
    parts = draw_folds(labels, _FOLDS_WITHIN_A_COHORT, rng) if held_out.all() else held_out * 1
    predicted = np.empty((len(parts), len(labels.outcome.predicted_columns)))
    for number in np.unique(parts[held_out]):
        new, adjusted = parts == number, np.empty((len(parts), 0))
        if ADJUST_FOR in data.columns:
            adjusted = data.columns[ADJUST_FOR].reordered(rows).learnt_on(~new)
        x = np.column_stack([*columns, adjusted])
        fitted = fit_elastic_net(x[~new], labels.take(~new), rng, data.settings.penalty, adjusted.shape[1])
        predicted[new] = fitted.predict(x[new])
    if held_out.all() and len(np.unique(predicted, axis=0)) <= _FOLDS_WITHIN_A_COHORT:
        predicted[:] = predicted.mean(axis=0)  # the folds' training means alone would rank people backwards
    return predicted[held_out]


class RandomGenes:
    """Stand-ins for a fold's panel genes, matched on mean expression in its training rows.

    They ask whether any genes would do as well as the panel's (after Venet et al. 2011).
    """

    def __init__(self, fold: Fold, panel_genes: np.ndarray) -> None:
        self.fold, self.level = fold, pd.DataFrame(fold.expression_ranks).mean(axis=1).fillna(0).to_numpy()
        varying = np.flatnonzero(fold.varies)
        pool = _other_than(panel_genes, varying if len(varying) else np.arange(len(self.level)))
        self.pool = pool[np.argsort(self.level[pool], kind="stable")]

    def draw(self, genes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Random panels by `genes`."""
        width = min(len(self.pool), max(_MATCHES, round(_MATCHED_SHARE * len(self.pool))))
        place = np.searchsorted(self.level[self.pool], self.level[genes])
        first = np.clip(place - width // 2, 0, len(self.pool) - width)
        return self.pool[first + rng.integers(width, size=(RANDOM_PANELS, len(genes)))]

    def predict(self, fitted: LinearFit, samples: Samples) -> np.ndarray:
        """Samples by random panels by `predicted_columns`. A stand-in takes its gene's weight per SD."""
        genes, train = fitted.inputs.panel.columns, self.fold.train.x
        drawn = self.draw(genes, self.fold.stream("random genes"))
        known, matched = train[:, genes].astype(float), train[:, drawn].astype(float)
        spread = matched.std(axis=0)
        standardised = (samples.x[:, drawn] - matched.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
        x = np.repeat(fitted.inputs.matrix(samples)[:, None].astype(float), RANDOM_PANELS, axis=1)
        x[..., : len(genes)] = known.mean(axis=0) + known.std(axis=0) * standardised
        cohorts = np.repeat(samples.cohorts, RANDOM_PANELS)
        predicted = fitted.linear.predict(x.reshape(len(x) * RANDOM_PANELS, x.shape[2]), cohorts)
        return predicted.reshape(len(x), RANDOM_PANELS, -1)


def _other_than(panel_genes: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """All of `genes`, if the panels leave too few."""
    others = genes[~np.isin(genes, panel_genes)]
    return others if len(others) >= min(_MATCHES, len(genes) / 2) else genes
