"""What a panel is compared with: no information, one gene, sample columns alone, and a panel with those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bloodsig.models.elastic_net import (
    LinearModel,
    fit_weighted_sum,
    score_spread,
    side_by_side,
)
from bloodsig.models.fold import Fold, Samples
from bloodsig.models.model import Fitted, Inputs, Linear, LinearFit, Model, adjusted_for
from bloodsig.models.panels import Panel
from bloodsig.models.selectors.ranked import ranked
from bloodsig.outcomes.resampling import draw_folds
from bloodsig.table_codes import ADJUST_FOR, COVARIATES

BLEND_FOLDS = 3
_INNER = "inner scores"
_MOST_WIDER = 3  # how many times the spread of its inner scores a model's scores may count for


@dataclass(frozen=True)
class Mean(Linear):
    def inputs(self, fold: Fold) -> Inputs:
        return Inputs()


@dataclass(frozen=True)
class BestGene(Linear):
    """The candidate with the largest moderated effect. A panel that does not beat it is too large."""

    def inputs(self, fold: Fold) -> Inputs:
        gene = ranked(fold.for_selectors.effects, 1)
        return Inputs(fold.among_all_columns(gene), free=adjusted_for(fold))


@dataclass(frozen=True)
class ColumnsAlone(Linear):
    """The set of sample columns that has this model's name, with no gene. As in every panel's model, the
    columns of `adjust_for` come too, or the genes would get the credit for them."""

    def inputs(self, fold: Fold) -> Inputs:
        penalised = () if self.name == ADJUST_FOR else (self.name,)
        return Inputs(penalised=penalised, free=adjusted_for(fold))


@dataclass(frozen=True)
class PanelWithCovariates(Linear):
    panel: Panel

    def inputs(self, fold: Fold) -> Inputs:
        return replace(self.panel.inputs(fold), penalised=(COVARIATES,))


@dataclass(frozen=True)
class Blend(Model):
    """Some models' scores, added with weights that are not negative.

    The weights are fitted on inner out-of-fold scores, with any selection redone. In one model of them all,
    the genes would be flattered by having been selected on the same rows.
    """

    parts: tuple[Linear, ...]
    of_all_blends: tuple[Linear, ...]  # the parts, which are all scored while an inner fold is in memory

    def fit(self, fold: Fold) -> Fitted:
        if _INNER not in fold.fits:
            fold.fits[_INNER] = _inner_scores(self.of_all_blends, fold)
        labels, scores = fold.labels, np.array([fold.fits[_INNER][part.name] for part in self.parts])
        kept = list(range(len(self.parts)))
        while True:
            blend, weights = fit_weighted_sum(list(scores[kept]), labels)
            if not (weights < 0).any():
                break
            del kept[weights.argmin()]
        # A model that the inner folds left almost empty would have its real scores blown up.
        fitted = [self.parts[part].fit(fold) for part in kept]
        spreads = [score_spread(part.score(fold.train)) for part in fitted]
        least = np.repeat(spreads, len(labels.outcome.score_names) or 1) / _MOST_WIDER
        return _BlendFit(fitted, replace(blend, sd=np.maximum(blend.sd, least)))


def _inner_scores(models: Sequence[Linear], fold: Fold) -> dict[str, np.ndarray]:
    inner = draw_folds(fold.labels, BLEND_FOLDS, fold.stream("blend"))
    scores = {model.name: np.empty((len(inner), *fold.labels.outcome.score_shape)) for model in models}
    for number in np.unique(inner):
        test = inner == number
        known, new = fold.take(~test, "blend", number), fold.train.take(test)
        for model in models:
            scores[model.name][test] = model.fit(known).score(new)
    return scores


@dataclass(frozen=True)
class _BlendFit:
    parts: list[LinearFit]
    weights: LinearModel

    def predict(self, samples: Samples) -> np.ndarray:
        scores = side_by_side([part.score(samples) for part in self.parts], len(samples.x))
        return self.weights.predict(scores, samples.cohorts)
