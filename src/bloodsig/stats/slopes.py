"""How values move with the outcome or the covariates, between people of one cohort."""

import numpy as np

from bloodsig.outcomes.labels import Labels


def centred_by_cohort(values: np.ndarray, labels: Labels) -> np.ndarray:
    centred = np.array(values, float)
    for rows in labels.by_cohort().values():
        centred[rows] -= centred[rows][0]  # first, so that a constant column ends exactly 0
        centred[rows] -= centred[rows].mean(axis=0)
    return centred


def slopes(values: np.ndarray, terms: np.ndarray, labels: Labels) -> np.ndarray:
    """Least squares of `values` on all the columns of `terms`, with an intercept for each cohort.

    There is a row for each term. The terms may be collinear, as a category's indicators are.
    """
    terms = centred_by_cohort(terms, labels)
    spread = np.where(terms.any(axis=0), terms.std(axis=0), 1)
    return (np.linalg.pinv(terms / spread, 1e-9) / spread[:, None]).astype(values.dtype) @ values


def cohort_average(values: np.ndarray, labels: Labels) -> np.ndarray:
    """The mean of the cohorts' means, as the intercept that another cohort takes is."""
    return np.mean([values[rows].mean(axis=0) for rows in labels.by_cohort().values()], axis=0)
