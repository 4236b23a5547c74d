"""The model on top of every panel: standardise, then an elastic net, tuned by inner cross-validation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from bloodsig.outcomes.resampling import Labels, draw_folds
from bloodsig.outcomes.solvers import path
from bloodsig.study.discovery import Penalty

INNER_FOLDS = 5
# The inner folds helped to choose the panel, so they ask for too little shrinkage. Tuning therefore
# considers no ridge below this, times the features per person.
MIN_RIDGE = 0.25
# The grid runs from strong penalties to weak, so that a tie goes to the simpler model.
_L1_RATIOS, _ALPHAS = (grid.ravel() for grid in np.meshgrid([0.9, 0.5, 0.1], np.geomspace(1, 1e-3, 10)))


@dataclass(frozen=True)
class LinearModel:
    mean: np.ndarray
    sd: np.ndarray  # 1 for a constant column
    coefficients: np.ndarray  # per SD
    intercept: float
    binary: bool
    penalty: Penalty | None  # None where there was nothing to penalise

    def predict(self, x: np.ndarray) -> np.ndarray:
        linear = self.intercept + (x - self.mean) / self.sd @ self.coefficients
        return expit(linear) if self.binary else linear


def fit_elastic_net(
    x: np.ndarray, labels: Labels, rng: np.random.Generator, penalty: Penalty | None = None, free: int = 0
) -> LinearModel:
    """Fit with `penalty`, or else tune one. The last `free` columns are not penalised.

    Tuning standardises a continuous outcome too, so that its unit cannot change the model.
    """
    x, y, k = np.asarray(x, float), labels.y, x.shape[1]
    varies = np.ptp(x, axis=0) > 0
    mean, sd = np.where(varies, x.mean(axis=0), x[0]), np.where(varies, x.std(axis=0), 1)
    if not k or labels.constant:
        intercept = logit(np.clip(y.mean(), 1e-6, 1 - 1e-6)) if labels.binary else y.mean()
        return LinearModel(mean, sd, np.zeros(k), float(intercept), labels.binary, None)
    centre, unit = (0.0, 1.0) if labels.binary else (y.mean(), y.std())
    design, y = np.column_stack([np.ones(len(x)), (x - mean) / sd]), (y - centre) / unit
    design = np.ascontiguousarray(design)
    penalised = np.r_[0.0, np.ones(k - free), np.zeros(free)]
    if k == free:
        penalty, lasso, ridge = None, 0.0, 0.0
    else:
        outcome_unit = unit if penalty else 1.0  # a fixed penalty is meant for the outcome as it is
        penalty = penalty or _tune(design, y, labels, penalised, rng)
        lasso, ridge = penalty.alpha * penalty.l1_ratio / outcome_unit, penalty.alpha * (1 - penalty.l1_ratio)
    (beta,) = path(design, y, labels.binary, np.array([lasso]), np.array([ridge]), penalised, 1e-9) * unit
    return LinearModel(mean, sd, beta[1:], float(beta[0] + centre), labels.binary, penalty)


def _tune(
    design: np.ndarray, y: np.ndarray, labels: Labels, penalised: np.ndarray, rng: np.random.Generator
) -> Penalty:
    ridges = _ALPHAS * (1 - _L1_RATIOS)
    allowed = ridges >= min(ridges.max(), MIN_RIDGE * penalised.sum() / labels.people)
    alphas, l1_ratios, ridges = _ALPHAS[allowed], _L1_RATIOS[allowed], ridges[allowed]
    folds, loss = draw_folds(labels, INNER_FOLDS, rng), np.zeros(len(alphas))
    for fold in np.unique(folds):
        test = folds == fold
        betas = path(design[~test], y[~test], labels.binary, alphas * l1_ratios, ridges, penalised, 1e-5)
        linear = betas @ design[test].T
        losses = np.logaddexp(0, linear) - y[test] * linear if labels.binary else (y[test] - linear) ** 2
        loss += losses.sum(axis=1)
    best = int(loss.round(8).argmin())
    return Penalty(alpha=alphas[best], l1_ratio=l1_ratios[best])
