"""Each gene's moderated effect (after SAM; Tusher et al. 2001), from one pass over each cohort's rows.

A gene whose variance is tiny gets a large t statistic by luck, and fails in the next cohort. So its log2
difference is divided by the mean of its own SD and that of the cohort's median gene.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy.special import ndtri, softmax

from bloodsig.models.selectors.screen import largest, median
from bloodsig.models.selectors.sums import column_sums
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.random_effects import between_variance

LEAST_SHRINKAGE, PEOPLE_FOR_HALF = 0.5, 300  # of the correlations between genes, towards none
_LEAST_EFFECT = 1e-12  # any less is the rounding of equal means, and has no sign
_LEAST_SD = 1e-5  # log2 units; any less is the rounding of a constant

# For `expected`: the z scores that are counted, and the priors that are averaged over. In each prior, a
# share of the genes have normal effects of some variance, and the others have none.
_Z = np.arange(0, 30, 0.1)
_MEDIAN_Z = ndtri(0.75)  # by chance
_SHARES, _VARIANCES = (
    grid.reshape(-1, 1) for grid in np.meshgrid(np.geomspace(1e-5, 0.9, 16), np.geomspace(0.25, 256, 11))
)
_WITH_EFFECT = np.log(_SHARES) - (_Z**2 / (1 + _VARIANCES) + np.log1p(_VARIANCES)) / 2
_LOG_DENSITY = np.logaddexp(_WITH_EFFECT, np.log1p(-_SHARES) - _Z**2 / 2)
_REAL_PART = np.exp(_WITH_EFFECT - _LOG_DENSITY) * _VARIANCES / (1 + _VARIANCES)


@dataclass(frozen=True)
class CohortSums:
    """What one cohort says of every candidate, given the columns that the study adjusts for."""

    rows: np.ndarray
    people: int
    basis: np.ndarray  # of the intercept, those columns and the outcome's contrasts
    differences: np.ndarray  # contrasts by genes, in log2
    information: np.ndarray  # for each contrast: 1 / the variance of a standardised difference
    sds: np.ndarray  # within the outcome; NaN for a gene that the cohort does not measure
    moderated_sds: np.ndarray

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        rows: np.ndarray,
        labels: Labels,
        columns: np.ndarray | None,
        adjusted: np.ndarray | None,
    ) -> Self:
        """`labels` are those of the `rows`; `x` and `adjusted` hold every cohort."""
        n, people = len(rows), labels.people
        nuisance = orthonormal_basis(np.empty((n, 0)) if adjusted is None else adjusted[rows])
        contrasts = labels.outcome.contrasts(labels.y)
        contrasts = contrasts - nuisance @ (nuisance.T @ contrasts)
        lengths = (contrasts**2).sum(axis=0)
        contrasts[:, lengths < 1e-12] = 0  # the outcome is constant, or `adjust_for` holds it
        explained = orthonormal_basis(contrasts, intercept=False)
        basis = np.column_stack([nuisance, explained])
        squares, projections = column_sums(x, rows, np.ascontiguousarray(basis))
        if columns is not None:
            squares, projections = squares.take(columns), projections.take(columns, axis=1)
        sds = _sds(squares, projections, nuisance.shape[1], n)
        slopes = contrasts.T @ explained / np.maximum(lengths, 1e-12)[:, None]
        differences = np.einsum("ck,kj->cj", slopes, projections[nuisance.shape[1] :])
        information = lengths * people / n * contrasts.any(axis=0) * (n > basis.shape[1])
        return cls(rows, people, basis, differences, information, sds, (sds + median(sds[sds > 0])) / 2)


@dataclass(frozen=True)
class ModeratedEffects:
    x: np.ndarray
    columns: np.ndarray | None
    cohorts: list[CohortSums]
    # Contrasts by genes, on the scale of Cohen's d, pooled by random effects; 0 where no cohort knows.
    values: np.ndarray

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        labels: Labels,
        columns: np.ndarray | None = None,
        adjusted: np.ndarray | None = None,
    ) -> Self:
        x = np.ascontiguousarray(x, np.float32)
        each = map(np.flatnonzero, labels.by_cohort().values())
        cohorts = [CohortSums.of(x, rows, labels.take(rows), columns, adjusted) for rows in each]
        values = _pooled(cohorts)
        values[np.abs(values) < _LEAST_EFFECT] = 0
        return cls(x, columns, cohorts, values)

    def strongest(self, count: int) -> np.ndarray:
        """The genes with the largest effects, best first. Each contrast has an equal share of `count`."""
        share = -(-count // len(self.values))
        best = np.concatenate([largest(np.abs(effects), share) for effects in self.values])
        best = best[np.sort(np.unique(best, return_index=True)[1])]
        return best[self.values[:, best].any(axis=0)]

    def expected(self, genes: np.ndarray) -> np.ndarray:
        """The effects to expect of them in new people, by empirical Bayes.

        Where many genes follow the outcome, the strongest all shrink alike. Where a few do, those that stand
        no higher than chance would put them shrink to nothing.
        """
        expected = self.values[:, genes]
        for contrast, effects in enumerate(self.values):
            z = np.abs(effects) * np.sqrt(sum(cohort.information[contrast] for cohort in self.cohorts))
            known = np.any([cohort.sds * cohort.information[contrast] > 0 for cohort in self.cohorts], axis=0)
            # Chance gives smaller scores where genes share factors that miss the outcome, or where people
            # have several samples. The median gene shows by how much.
            z /= min(1, median(z[known]) / _MEDIAN_Z or 1)
            steps = np.minimum(z[known] / _Z[1] + 0.5, len(_Z) - 1).astype(int)
            log_likelihoods = _LOG_DENSITY @ np.bincount(steps, minlength=len(_Z))
            expected[contrast] *= np.interp(z[genes], _Z, softmax(log_likelihoods) @ _REAL_PART)
        return expected

    @property
    def measured(self) -> np.ndarray:
        """The genes that vary in some cohort."""
        return np.flatnonzero(~np.isnan([cohort.sds for cohort in self.cohorts]).all(axis=0))

    def sds(self, genes: np.ndarray) -> np.ndarray:
        """Their moderated SDs in log2, averaged over the people of the cohorts that measure them."""
        sds = np.array([cohort.moderated_sds[genes] for cohort in self.cohorts])
        people = np.array([cohort.people for cohort in self.cohorts])
        return people @ np.nan_to_num(sds) / (people @ ~np.isnan(sds))

    def correlations(self, genes: np.ndarray) -> np.ndarray:
        """Within cohort and outcome, shrunk towards none: they are noisy, and differ between platforms."""
        values = self.x.take(genes if self.columns is None else self.columns[genes], axis=1)
        residuals = np.empty(values.shape)
        for cohort in self.cohorts:
            part = values[cohort.rows].astype(float)
            residuals[cohort.rows] = (part - cohort.basis @ (cohort.basis.T @ part)) / cohort.sds[genes]
        products = (residuals := np.nan_to_num(residuals, copy=False)).T @ residuals
        lengths = np.sqrt(np.maximum(np.diag(products), 1))
        people = sum(cohort.people for cohort in self.cohorts)
        shrinkage = max(LEAST_SHRINKAGE, PEOPLE_FOR_HALF / (PEOPLE_FOR_HALF + people))
        correlations = (1 - shrinkage) * products / np.outer(lengths, lengths)
        np.fill_diagonal(correlations, 1)
        return correlations


def _pooled(cohorts: list[CohortSums]) -> np.ndarray:
    effects = np.array([cohort.differences / cohort.moderated_sds for cohort in cohorts])
    information = np.array([cohort.information for cohort in cohorts])[..., None]
    unknown = np.isnan(effects) | (information == 0)
    effects[unknown] = 0
    if len(cohorts) == 1:
        return effects[0]
    people = np.array([cohort.people for cohort in cohorts])[:, None, None]
    variances = 1 / np.maximum(information, 1e-300) + effects**2 / (2 * people)
    variances[unknown] = np.inf
    weights = 1 / (variances + between_variance(effects, variances))
    return (weights * effects).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)


def orthonormal_basis(columns: np.ndarray, intercept: bool = True) -> np.ndarray:
    if intercept:
        columns = np.column_stack([np.ones(len(columns)), columns - columns.mean(axis=0)])
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > 1e-9 * lengths[0]]


@njit(cache=True, nogil=True, error_model="numpy")
def _sds(squares: np.ndarray, projections: np.ndarray, nuisances: int, n: int) -> np.ndarray:
    """Of what the basis leaves; NaN where its first columns, the `nuisances`, leave nothing."""
    left, freedom = squares.copy(), max(1, n - len(projections))
    for k in range(len(projections)):
        least = n * _LEAST_SD**2 if k == nuisances - 1 else -np.inf
        for j in range(len(left)):
            rest = left[j] - projections[k, j] * projections[k, j]
            left[j] = rest if rest > least else np.nan
    for j in range(len(left)):
        variance = left[j] / freedom
        left[j] = np.sqrt(_LEAST_SD**2 if variance < _LEAST_SD**2 else variance)
    return left
