"""The model on top of every panel: standardise, then an elastic net, tuned by inner cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bloodsig.outcomes.base import Baseline, Outcome, Penalties
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.resampling import draw_folds
from bloodsig.study.discovery import Penalty

INNER_FOLDS = 5
# The inner folds helped to choose the panel, so they ask for too little shrinkage. Tuning therefore
# considers no ridge below this, times the features per person.
MIN_RIDGE = 0.25
# The grid runs from strong penalties to weak, so that a tie goes to the simpler model.
_L1_RATIOS, _ALPHAS = (grid.ravel() for grid in np.meshgrid([0.9, 0.5, 0.1], np.geomspace(1, 1e-3, 10)))


@dataclass(frozen=True)
class LinearModel:
    outcome: Outcome
    mean: np.ndarray
    sd: np.ndarray  # 1 for a constant column
    coefficients: np.ndarray  # per SD; columns by scores, if the outcome has several
    baselines: dict[int, Baseline]  # by training cohort
    penalty: Penalty | None  # None where there was nothing to penalise

    @property
    def baseline(self) -> Baseline:
        """The training cohorts' average, which any other cohort takes."""
        return Baseline.average(list(self.baselines.values()))

    def score(self, x: np.ndarray) -> np.ndarray:
        """The sum of coefficient times standardised value. Rounding error does not break a ratio's ties."""
        unit = np.abs(self.coefficients).sum() or 1
        return ((x - self.mean) / self.sd @ self.coefficients / unit).round(12) * unit

    def predict(self, x: np.ndarray, cohorts: np.ndarray | None = None) -> np.ndarray:
        """Samples by the outcome's `predicted_columns`."""
        score = self.score(x)
        if cohorts is None:
            return self.outcome.predict(score, self.baseline)
        predicted = np.empty((len(x), len(self.outcome.predicted_columns)))
        for code in np.unique(cohorts):
            rows = cohorts == code
            predicted[rows] = self.outcome.predict(score[rows], self.baselines.get(code) or self.baseline)
        return predicted


def fit_elastic_net(
    x: np.ndarray, labels: Labels, rng: np.random.Generator, penalty: Penalty | None = None, free: int = 0
) -> LinearModel:
    """Fit with `penalty`, or else tune one. The last `free` columns are not penalised."""
    outcome, k = labels.outcome, x.shape[1]
    mean, sd = _mean_and_sd(x := np.asarray(x, float))
    names, cohorts = np.unique(labels.cohorts, return_inverse=True)
    used = 0 if labels.constant else k
    z, penalised = ((x - mean) / sd)[:, :used], (np.arange(used) < k - free) * 1.0
    directions = _independent_directions(z[:, penalised == 0])
    if directions is not None:
        z = np.c_[z[:, : k - free], z[:, k - free :] @ directions]
        penalised = penalised[: z.shape[1]]
    if not penalised.any():
        penalty, lasso, ridge = None, 0.0, 0.0
    else:
        unit = outcome.unit(labels.y) if penalty else 1.0  # a fixed penalty is meant for the outcome as it is
        penalty = penalty or _tune(z, labels, cohorts, penalised, rng)
        lasso, ridge = penalty.alpha * penalty.l1_ratio / unit, penalty.alpha * (1 - penalty.l1_ratio)
    chosen = Penalties(np.array([lasso]), np.array([ridge]), penalised)
    beta, baselines = outcome.fit(z, labels.y, cohorts, chosen)
    if directions is not None:
        beta = np.r_[beta[: k - free], directions @ beta[k - free :]]
    by_cohort = dict(zip(names.tolist(), baselines, strict=True))
    beta = beta if used else np.zeros((k, *outcome.score_shape))
    return LinearModel(outcome, mean, sd, beta, by_cohort, penalty)


def fit_fixed_weights(
    x: np.ndarray, weights: np.ndarray, labels: Labels, rng: np.random.Generator, free: int = 0
) -> LinearModel:
    """The first columns have `weights`, per unit, and share one slope. Others are fitted beside their sum.

    Alone, the slope has the least ridge that tuning would allow the genes, or it could be infinite.
    """
    k = len(weights)
    mean, sd = _mean_and_sd(x := np.asarray(x, float))
    inputs = np.column_stack([(x - mean)[:, :k] @ weights, x[:, k:]])
    alone = Penalty(alpha=MIN_RIDGE * k / labels.people, l1_ratio=0) if x.shape[1] == k + free else None
    fitted = fit_elastic_net(inputs, labels, rng, alone, free)
    genes = np.multiply.outer(weights * sd[:k], fitted.coefficients[0]) / fitted.sd[0]
    return replace(fitted, mean=mean, sd=sd, coefficients=np.concatenate([genes, fitted.coefficients[1:]]))


def fit_log_contrasts(
    x: np.ndarray,
    k: int,
    labels: Labels,
    rng: np.random.Generator,
    penalty: Penalty | None = None,
    free: int = 0,
) -> LinearModel:
    """In each of several scores, the weights per unit of the first `k` columns add up to 0."""
    mean, sd = _mean_and_sd(x := np.asarray(x, float))
    relative = np.c_[x[:, :k] - x[:, :k].mean(axis=1, keepdims=True), x[:, k:]]
    fitted = fit_elastic_net(relative, labels, rng, penalty, free)
    weights = fitted.coefficients[:k] / fitted.sd[:k, None]
    genes = (weights - weights.mean(axis=0)) * sd[:k, None]
    return replace(fitted, mean=mean, sd=sd, coefficients=np.r_[genes, fitted.coefficients[k:]])


def fit_weighted_sum(scores: Sequence[np.ndarray], labels: Labels) -> tuple[LinearModel, np.ndarray]:
    """A model of some models' scores, `side_by_side`, with a little ridge; and the weight that each has."""
    outcome, n = labels.outcome, len(labels.y)
    if not scores or labels.constant:
        x = side_by_side(scores, n)
        return fit_elastic_net(x, labels, np.random.default_rng(0), free=x.shape[1]), np.zeros(len(scores))
    x, width = side_by_side(scores, n), scores[0].size // n
    mean, _ = _mean_and_sd(x)
    sd = np.repeat([score_spread(score) or 1 for score in scores], width)
    names, cohorts = np.unique(labels.cohorts, return_inverse=True)
    ridge = Penalties(np.zeros(1), np.r_[1 / n], np.ones(len(scores)))
    beta, baselines = outcome.fit_weights((x - mean) / sd, labels.y, cohorts, ridge)
    by_cohort = dict(zip(names.tolist(), baselines, strict=True))
    model = LinearModel(outcome, mean, sd, beta, by_cohort, Penalty(alpha=1 / n, l1_ratio=0))
    return model, beta.reshape(len(scores), -1)[:, 0]


def side_by_side(scores: Sequence[np.ndarray], samples: int) -> np.ndarray:
    return np.column_stack([np.empty((samples, 0)), *scores])


def score_spread(score: np.ndarray) -> float:
    """Its SD; or, of several scores, the typical SD of the difference between two."""
    if not np.ptp(score, axis=0).any():
        return 0.0
    if score.ndim == 1:
        return float(score.std())
    return float(np.sqrt(2 * (score - score.mean(axis=0)).var(axis=1, ddof=1).mean()))


def _independent_directions(z: np.ndarray) -> np.ndarray | None:
    """Fewer columns that say the same, if some are redundant, as a category's indicators are.

    Without a penalty, coordinate descent would crawl along the directions that change nothing.
    """
    if z.shape[1] < 2:
        return None
    _, sizes, directions = np.linalg.svd(z, full_matrices=False)
    needed = sizes > 1e-9 * sizes[0]
    return directions[needed].T if 0 < needed.sum() < z.shape[1] else None


def _mean_and_sd(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    varies = np.ptp(x, axis=0) > 0
    return np.where(varies, x.mean(axis=0), x[0]), np.where(varies, x.std(axis=0), 1)


def _tune(
    z: np.ndarray, labels: Labels, cohorts: np.ndarray, penalised: np.ndarray, rng: np.random.Generator
) -> Penalty:
    ridges = _ALPHAS * (1 - _L1_RATIOS)
    allowed = ridges >= min(ridges.max(), MIN_RIDGE * penalised.sum() / labels.people)
    alphas, l1_ratios = _ALPHAS[allowed], _L1_RATIOS[allowed]
    penalties = Penalties(alphas * l1_ratios, ridges[allowed], penalised)
    folds = draw_folds(labels, INNER_FOLDS, rng)
    loss = labels.outcome.held_out_loss(
        z, labels.y, cohorts, penalties, folds == np.arange(folds.max() + 1)[:, None]
    )
    best = int(loss.round(8).argmin())
    return Penalty(alpha=alphas[best], l1_ratio=l1_ratios[best])
