"""Random splits and permutations that keep each person's samples together."""

from itertools import pairwise

import numpy as np

from bloodsig.outcomes.labels import Labels

MIN_BATCH_PEOPLE = 5  # to estimate a batch's correction


def numbered(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of people's codes: the index, inverse and counts of `np.unique`, in half its time."""
    counts = np.bincount(codes)
    numbers, counts = (counts > 0).cumsum()[codes] - 1, counts[counts > 0]
    return numbers.argsort(kind="stable")[counts.cumsum() - counts], numbers, counts


def draw_folds(
    labels: Labels, folds: int, rng: np.random.Generator, batches: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold, from 0. With fewer people than folds, each person is a fold."""
    return draw_many_folds(labels, folds, 1, rng, batches)[0]


def draw_many_folds(
    labels: Labels, folds: int, draws: int, rng: np.random.Generator, batches: np.ndarray | None = None
) -> np.ndarray:
    """People are lined up by cohort, then outcome, then stratum, then batch, and dealt out in turn."""
    first, person, size = numbered(labels.subjects)
    keys = [rng.random((draws, len(first))), size]
    for codes in (batches, labels.strata):
        if codes is not None:
            keys.append(rng.random((draws, codes.max() + 1))[:, codes[first]])
    keys += [labels.outcome.fold_strata(labels.y, person), labels.cohorts[first]]
    table = np.empty((len(keys), draws, len(first)))
    for row, key in zip(table, keys, strict=True):
        row[:] = key
    place = np.lexsort(table).argsort(axis=1)
    return (place % min(folds, len(first)))[:, person]


def alike_people(subjects: np.ndarray, batch: np.ndarray) -> list[np.ndarray]:
    """Groups of people with as many samples in the same batches. Each is their rows, people by samples."""
    lined_up = np.lexsort((batch, subjects))
    ends = [*(np.flatnonzero(np.diff(subjects[lined_up])) + 1).tolist(), len(subjects)]
    rows, batches = lined_up.tolist(), batch[lined_up].tolist()
    alike: dict[tuple[int, ...], list[list[int]]] = {}
    for start, end in pairwise([0, *ends]):
        alike.setdefault(tuple(batches[start:end]), []).append(rows[start:end])
    return list(map(np.array, alike.values()))


def swap_people(
    subjects: np.ndarray, rng: np.random.Generator, draws: int = 1, batches: np.ndarray | None = None
) -> np.ndarray:
    """Row permutations (draws by rows) that swap whole people with as many samples in the same batches.

    A person's samples in one batch are shuffled too, or a before-and-after design would never change.
    """
    batch = np.zeros(len(subjects), int) if batches is None else batches
    swapped = np.empty((draws, len(subjects)), np.int64)
    for group in alike_people(subjects, batch):
        donors = group[rng.random((draws, len(group))).argsort(axis=1)]
        if group.shape[1] > 1:
            donors = np.take_along_axis(donors, (batch[donors] + rng.random(donors.shape)).argsort(), axis=2)
        swapped[:, group] = donors
    return swapped
