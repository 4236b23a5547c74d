"""What one cohort's training rows say about its values, before anything looks at the outcome."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bloodsig.stats.basic import average_ranks

if TYPE_CHECKING:
    from bloodsig.models.combat import FrozenComBat

MAX_MISSING = 0.2
TARGETED = 100  # a table of fewer features is a targeted assay, whose genes may all follow the outcome


@dataclass(frozen=True)
class Prepared:
    train: np.ndarray
    test: np.ndarray
    combat: "FrozenComBat | None" = None
    level: np.ndarray | None = None  # the training means, if they were taken off; NaN for a constant gene


def imputed(train: np.ndarray, test: np.ndarray, gaps: np.ndarray, exempt: np.ndarray) -> None:
    """Fill the columns `gaps` in place, with their training medians.

    A column with too many gaps becomes constant, so that it is never chosen, unless it is `exempt`.
    """
    known, new = train[:, gaps], test[:, gaps]
    missing = np.isnan(known)
    present = len(known) - missing.sum(axis=0)
    ordered, columns = np.sort(known, axis=0), np.arange(len(gaps))  # NaN sorts last
    median = np.nan_to_num((ordered[(present - 1) // 2, columns] + ordered[present // 2, columns]) / 2)
    missing |= (missing.mean(axis=0) > MAX_MISSING) & ~exempt[gaps]
    train[:, gaps], test[:, gaps] = np.where(missing, median, known), np.where(np.isnan(new), median, new)


def corrected(train: np.ndarray, test: np.ndarray, batches: tuple[np.ndarray, np.ndarray]) -> Prepared:
    from bloodsig.models.combat import FrozenComBat  # brings scikit-learn, which is slow to import

    combat = FrozenComBat().fit(train, batch=batches[0])
    test = combat.transform(test, batch=batches[1]) if len(test) else test
    return Prepared(combat.transform(train, batch=batches[0]), test, combat)


def centred(rows: Prepared) -> Prepared:
    """The mean is taken in double precision, so that the order of the rows changes no value's rounding."""
    mean = rows.train.mean(axis=0, dtype=float).astype(rows.train.dtype)
    train, test = rows.train - mean, rows.test - mean
    return Prepared(train, test, rows.combat, np.where(train.any(axis=0), mean, np.nan))


def ranked_within_samples(train: np.ndarray, test: np.ndarray, upper_half: bool) -> tuple[np.ndarray, ...]:
    """Each sample's ranks, from 0 to 1, among the genes that every training sample detects, or among the
    upper half of those by mean. Other genes are 0. Depth and overall level do not move these.

    A targeted table has no genes to spare, and a sample's lowest value there need not be a gene undetected.
    """
    is_targeted = (~np.isnan(train).all(axis=0)).sum() < TARGETED
    detected = np.abs(train) > 0 if is_targeted else train > np.fmin.reduce(train, axis=1, keepdims=True)
    genes = np.flatnonzero(detected.all(axis=0))
    means = train.mean(axis=0, dtype=float)[genes].astype(train.dtype)
    if upper_half and len(genes) and not is_targeted:
        upper = means >= np.median(means)
        genes, means = genes[upper], means[upper]
    ranked = tuple(np.zeros_like(rows) for rows in (train, test))
    for ranks, rows in zip(ranked, (train, test), strict=True):
        for sample_ranks, values in zip(ranks, rows.take(genes, axis=1), strict=True):
            sample_ranks[genes] = average_ranks(np.where(np.isnan(values), means, values)) / len(genes)
    return ranked
