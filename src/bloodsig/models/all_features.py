"""The all-features comparator: what the matrix predicts with no selection."""

import numpy as np

from bloodsig.models.elastic_net import INNER_FOLDS, fit_elastic_net
from bloodsig.models.selectors.screen import MIN_VARIANCE
from bloodsig.outcomes.resampling import Labels, draw_folds
from bloodsig.study.discovery import Penalty

_RIDGES = np.geomspace(1e3, 1e-3, 19)  # per feature
_BLOCK = 4096


def predict_from_all(
    train: np.ndarray, labels: Labels, test: np.ndarray, rng: np.random.Generator, penalty: Penalty | None
) -> np.ndarray:
    """Tuned ridge, in sample space; or, for a fixed penalty and a continuous outcome, that elastic net."""
    if penalty and not labels.binary:
        return _elastic_net(train, labels.y, test, penalty)
    gram, across = _similarities(train, test)
    y, folds = labels.y, draw_folds(labels, INNER_FOLDS, rng)
    held_out = np.empty((len(y), len(_RIDGES)))
    for fold in np.unique(folds):
        out = folds == fold
        held_out[out] = _ridge(gram[~out][:, ~out], gram[out][:, ~out], y[~out], _RIDGES) + y[~out].mean()
    best = int(((held_out - y[:, None]) ** 2).sum(axis=0).argmin())
    scores = _ridge(gram, across, y, _RIDGES[[best]]) + y.mean()
    if not labels.binary:
        return scores[:, 0]
    # Platt scaling turns scores into probabilities. A slope below zero would only be noise.
    platt = fit_elastic_net(held_out[:, [best]], labels, rng, Penalty(alpha=1 / len(y), l1_ratio=0))
    return platt.predict(scores) if platt.coefficients[0] > 0 else np.full(len(test), y.mean())


def _similarities(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean products of standardised features: among training rows, and of test rows with training rows."""
    gram, across, used = np.zeros((len(train), len(train))), np.zeros((len(test), len(train))), 0
    for start in range(0, train.shape[1], _BLOCK):
        block = train[:, start : start + _BLOCK].astype(float)
        mean, variance = block.mean(axis=0), block.var(axis=0)
        scale = (variance > MIN_VARIANCE) / np.sqrt(np.maximum(variance, MIN_VARIANCE))
        block -= mean
        block *= scale
        gram += block @ block.T
        across += (test[:, start : start + _BLOCK] - mean) * scale @ block.T
        used += int(np.count_nonzero(scale))
    return gram / max(used, 1), across / max(used, 1)


def _ridge(gram: np.ndarray, across: np.ndarray, y: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """Centred predictions, test rows by ridges. Centring on the training rows serves as the intercept."""
    means = gram.mean(axis=0)
    gram = gram - means - means[:, None] + means.mean()
    across = across - means - across.mean(axis=1, keepdims=True) + means.mean()
    values, vectors = np.linalg.eigh(gram)
    return across @ vectors @ ((vectors.T @ (y - y.mean()))[:, None] / (values[:, None] + ridges))


def _elastic_net(train: np.ndarray, y: np.ndarray, test: np.ndarray, penalty: Penalty) -> np.ndarray:
    from sklearn.linear_model import ElasticNet  # slow to import, and only `penalty` needs it
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    net = ElasticNet(alpha=penalty.alpha, l1_ratio=penalty.l1_ratio, max_iter=100_000, tol=1e-3)
    return make_pipeline(StandardScaler(), net).fit(train, y).predict(test).astype(float)
