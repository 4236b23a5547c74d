"""What least squares and logistic regression share: an intercept for each cohort, and one solver."""

from abc import abstractmethod

import numpy as np

from bloodsig.outcomes.base import DECIMALS, Baseline, Outcome, Penalties


class GeneralisedLinear(Outcome):
    def fit(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalty: Penalties
    ) -> tuple[np.ndarray, list[Baseline]]:
        count = cohorts.max() + 1
        if not z.shape[1]:
            means = np.array([y[cohorts == cohort].mean() for cohort in range(count)])
            return np.zeros(0), [Baseline(float(level), {}) for level in self.link(means)]
        (beta,) = self.path(with_intercepts(z, cohorts), self._scaled(y), penalty, 1e-9)
        beta = beta.round(DECIMALS) * self.unit(y)
        return beta[count:], [Baseline(float(level + self._centre(y)), {}) for level in beta[:count]]

    def held_out_loss(
        self, z: np.ndarray, y: np.ndarray, cohorts: np.ndarray, penalties: Penalties, tests: np.ndarray
    ) -> np.ndarray:
        design, y = with_intercepts(z, cohorts), self._scaled(y)
        linear = np.empty((len(penalties.lassos), len(y)))
        for test, train in zip(tests, ~tests, strict=True):
            linear[:, test] = self.path(design[train], y[train], penalties, 1e-5) @ design[test].T
        return self.loss(y, linear).sum(axis=1)

    @abstractmethod
    def loss(self, y: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """Each sample's, given its intercept plus its score."""

    def _centre(self, y: np.ndarray) -> float:
        return 0.0

    def _scaled(self, y: np.ndarray) -> np.ndarray:
        return (y - self._centre(y)) / self.unit(y)

    def path(self, design: np.ndarray, y: np.ndarray, penalties: Penalties, tolerance: float) -> np.ndarray:
        """Penalties by coefficients, for least squares or the log loss. Another loss needs its own."""
        from bloodsig.outcomes.solvers import path  # numba is slow to import, and predicting needs none

        return path(design, y, self.log_loss, *penalties, tolerance)


def with_intercepts(z: np.ndarray, cohorts: np.ndarray) -> np.ndarray:
    """An indicator column for each cohort, then `z`."""
    count = cohorts.max() + 1
    design = np.empty((len(z), count + z.shape[1]))
    design[:, :count], design[:, count:] = cohorts[:, None] == np.arange(count), z
    return design
