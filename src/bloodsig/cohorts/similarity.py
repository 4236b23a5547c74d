"""Which samples are more alike than different people are.

Any two blood samples correlate at 0.98 or so, since genes differ far more than people do. So samples are
compared by how they depart from the average sample. That alone would pair up people who share a disease or a
batch, so a pair must also stand apart from its neighbours, and differ less than other pairs do.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

FEWEST_FEATURES = 8
SAMPLES_FOR_AN_AVERAGE = 8
_FEATURES_FOR_NOISY_COPIES = 100

# Correlations between departures from the average sample
_COPY = 0.9999
_CLOSE = 0.75
_RELATED = 0.5
_NEARER = 0.25  # a close pair's 1 - r, over that of the neighbour it must stand apart from
_DROP = 0.25  # or, the fall in r from a person's own samples to everyone else's
_NEIGHBOUR = 4

# Squared distances, over the lower quartile of all pairs'
_ALIKE = 0.6
_REPLICATE = 0.2
_MANY_REPLICATES = 0.1  # stricter, since a homogeneous group of people looks much the same
_RENORMALISED = 0.25  # one array, in two cohorts that were normalised apart
_NEXT_NEAREST = 0.5  # such a pair's, over that from either sample to its next nearest
_ABOUT_AS_FAR = 1.5  # over that of the least alike pair that is known to be one person

_MOST_RUNS = 50  # of one sample
_ROWS_AT_ONCE = 500

VARIABLE_FEATURES = 2000
_BLOCK_VALUES = 2_000_000


class Departures(NamedTuple):
    """Each sample's direction from an average sample, with each feature standardised, and how far it is."""

    directions: np.ndarray
    lengths: np.ndarray
    spreads: np.ndarray


@dataclass(frozen=True)
class Profiles:
    """Each sample free of its own level and spread, so that a rescaled copy equals its original."""

    shapes: np.ndarray
    spreads: np.ndarray  # what was taken out, over the median sample's

    @classmethod
    def of(cls, values: np.ndarray, features: np.ndarray) -> Self:
        if not len(features):
            return cls(np.empty((len(values), 0)), np.ones(len(values)))
        chosen = filled(values[:, features])
        spreads = chosen.std(axis=1)
        return cls(unit_rows(chosen), spreads / max(np.median(spreads), 1e-9))

    @cached_property
    def _average(self) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's mean, and the factor that standardises it."""
        spread = self.shapes.std(axis=0)
        return self.shapes.mean(axis=0), 1 / np.maximum(spread, max(np.median(spread) / 2, 1e-9))

    def departures_from(self, like: "Profiles") -> Departures:
        """From the average of these samples."""
        if self.shapes.shape[1] < FEWEST_FEATURES:
            return Departures(self.shapes, np.zeros(len(self.shapes)), self.spreads)
        standardised = self.shapes - like._average[0]
        standardised *= like._average[1]
        standardised -= standardised.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.einsum("ij,ij->i", standardised, standardised))
        standardised *= 1 / np.where(lengths > 1e-9, lengths, np.inf)[:, None]
        return Departures(
            standardised.astype(np.float32), lengths / np.sqrt(self.shapes.shape[1]), self.spreads
        )

    @cached_property
    def departures(self) -> Departures:
        """From their own average."""
        return self.departures_from(self)


class Similarity:
    """Every sample of `a` against every sample of `b`."""

    def __init__(self, a: Departures, b: Departures) -> None:
        self._a, self._b, self._features = a, b, a.directions.shape[1]
        self.correlation = np.zeros((len(a.lengths), len(b.lengths)), np.float32)
        if self._features < FEWEST_FEATURES:
            return
        np.matmul(a.directions, b.directions.T, out=self.correlation)
        if a is b:
            np.fill_diagonal(self.correlation, -1)

    def replicates(self) -> set[tuple[int, int]]:
        """Between two cohorts, the positions of the pairs that are as close as technical replicates."""
        if self.correlation.max(initial=0) < _CLOSE:
            return set()
        pairs = self.close_pairs()
        replicates = {(i, j) for i, j in pairs.loc[pairs["replicate"], ["sample_a", "sample_b"]].to_numpy()}
        if (
            self._features < _FEATURES_FOR_NOISY_COPIES
            or min(self.correlation.shape) < SAMPLES_FOR_AN_AVERAGE
        ):
            return replicates
        # Among people who are all much alike, such as healthy controls, only the distance stands apart.
        samples_a, samples_b = map(np.arange, self.correlation.shape)
        for i, j in self._mutual_matches(_RENORMALISED):
            others = np.r_[
                self._distance(i, np.delete(samples_b, j)), self._distance(np.delete(samples_a, i), j)
            ]
            if self._distance(i, j) <= _NEXT_NEAREST * others.min():
                replicates.add((i, j))
        return replicates

    def as_alike_as(self, known: set[tuple[int, int]]) -> set[tuple[int, int]]:
        """The mutual nearest matches that are about as alike as those `known` pairs that are replicates.

        Being a mutual match is not enough, since a quarter of unrelated people have one.
        """
        if not known or self._features < _FEATURES_FOR_NOISY_COPIES:
            return set()
        rows, columns = np.transpose(sorted(known))
        distances = self._distance(rows, columns) / self._usual_distance()
        confirmed = distances[(distances <= _REPLICATE) & (self.correlation[rows, columns] >= _CLOSE)]
        return self._mutual_matches(_ABOUT_AS_FAR * confirmed.max()) if len(confirmed) else set()

    def _mutual_matches(self, distance: float) -> set[tuple[int, int]]:
        """The close pairs, within this distance, of which each is the other's nearest."""
        r = self.correlation
        rows, columns = np.arange(len(r)), r.argmax(axis=1)
        alike = (r[rows, columns] >= _CLOSE) & (r.argmax(axis=0)[columns] == rows)
        alike &= self._distance(rows, columns) <= distance * self._usual_distance()
        return set(zip(rows[alike], columns[alike], strict=True))

    def close_pairs(self) -> pd.DataFrame:
        """sample_a and sample_b as positions, correlation, and whether as close as technical replicates."""
        r = self.correlation
        noisy = self._features >= _FEATURES_FOR_NOISY_COPIES and max(r.shape) >= SAMPLES_FOR_AN_AVERAGE
        candidates = r >= (_RELATED if noisy else _COPY)
        rows, columns = np.nonzero(np.triu(candidates) if self._a is self._b else candidates)
        alike = replicate = r[rows, columns] >= _COPY
        if noisy and len(rows):
            near, very_near = self._judge(rows, columns)
            alike, replicate = alike | near, replicate | very_near
        correlation = np.minimum(r[rows, columns].astype(float).round(4), 1)
        pairs = {"sample_a": rows, "sample_b": columns, "correlation": correlation, "replicate": replicate}
        return pd.DataFrame({name: column[alike] for name, column in pairs.items()})

    def percentiles(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For each of these pairs, the share of all other pairs that are less alike."""
        others = np.ones(self.correlation.shape, bool)
        others[rows, columns] = False
        rest = np.sort(self.correlation[others])
        return np.searchsorted(rest, self.correlation[rows, columns]) / max(len(rest), 1)

    def _judge(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        r = self.correlation[rows, columns]
        distance = self._distance(rows, columns) / self._usual_distance()
        sides = [(_nearest(self.correlation), rows), (_nearest(self.correlation.T), columns)]

        def above_a_gap(share_of_samples: float) -> np.ndarray:
            sizes = self.correlation.shape[::-1]
            floors = [
                _lowest_above_a_gap(nearest, int(size * share_of_samples))[pair_rows]
                for (nearest, pair_rows), size in zip(sides, sizes, strict=True)
            ]
            return r >= np.maximum(*floors)

        neighbour = np.maximum(*(nearest[pair_rows, _NEIGHBOUR - 1] for nearest, pair_rows in sides))
        isolated = (r >= _CLOSE) & (1 - r <= _NEARER * (1 - neighbour)) & (distance <= _ALIKE)
        many_runs = (r >= _CLOSE) & above_a_gap(1 / 4) & (distance <= _MANY_REPLICATES)
        # Small clusters all through a cohort are repeat visits. A single one may be a disease.
        visits = above_a_gap(1 / 8) & (distance <= _ALIKE)
        clustered = len(np.union1d(rows[visits], columns[visits]))
        visits &= self._a is self._b and 2 * clustered >= len(self.correlation)
        replicate = many_runs | ((isolated | visits) & (r >= _CLOSE) & (distance <= _REPLICATE))
        return isolated | many_runs | visits, replicate

    def _distance(self, rows: np.ndarray | int, columns: np.ndarray | int) -> np.ndarray:
        """Squared, with each sample's spread put back: a wide spread must not hide a sample's noise."""
        a, b = self._a.lengths[rows], self._b.lengths[columns]
        squares = a**2 + b**2 - 2 * a * b * self.correlation[rows, columns]
        return squares * self._a.spreads[rows] * self._b.spreads[columns]

    def _usual_distance(self) -> float:
        rows, columns = (np.arange(0, size, 1 + size // _ROWS_AT_ONCE) for size in self.correlation.shape)
        distances = self._distance(rows[:, None], columns)
        if self._a is self._b:
            distances = distances[rows[:, None] != columns]
        return max(float(np.quantile(distances, 0.25)), 1e-9)


def _nearest(correlation: np.ndarray) -> np.ndarray:
    """Each row's highest correlations, in falling order; -1 where it has no more neighbours to spare."""
    nearest = np.full((len(correlation), _MOST_RUNS + 1), -1, correlation.dtype)
    count = min(correlation.shape[1], _MOST_RUNS + 1)
    if count > _NEIGHBOUR:
        for start in range(0, len(correlation), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            nearest[rows, :count] = -np.sort(-correlation[rows], axis=1)[:, :count]
    return nearest


def _lowest_above_a_gap(nearest: np.ndarray, most: int) -> np.ndarray:
    """Each row's correlation with the last of up to `most` neighbours that stand clear of all the rest."""
    most = min(most, _MOST_RUNS)
    above, below = nearest[:, :most], nearest[:, 1 : most + 1]
    gap = (above >= _RELATED) & ((above - below >= _DROP) | (1 - above <= _NEARER * (1 - below)))
    return np.where(gap, above, np.inf).min(axis=1, initial=np.inf)


def filled(values: np.ndarray) -> np.ndarray:
    """A float64 copy with each missing value at its feature's mean."""
    copy = values.astype(np.float64)
    missing = np.isnan(copy)
    if missing.any():
        means = np.nansum(copy, axis=0) / np.maximum((~missing).sum(axis=0), 1)
        copy = np.where(missing, means, copy)
    return copy


def feature_blocks(values: np.ndarray) -> Iterator[np.ndarray]:
    step = max(1, _BLOCK_VALUES // len(values))
    return (values[:, start : start + step] for start in range(0, values.shape[1], step))


def variances(values: np.ndarray) -> np.ndarray:
    return np.concatenate([filled(block).var(axis=0) for block in feature_blocks(values)])


def most_variable(spread: np.ndarray) -> np.ndarray:
    """The positions of the features with the largest spread, leaving out constant ones."""
    varied = np.flatnonzero(spread > 1e-12)
    if len(varied) <= VARIABLE_FEATURES:
        return varied
    varied = varied[spread[varied] >= np.partition(spread[varied], -VARIABLE_FEATURES)[-VARIABLE_FEATURES]]
    return np.sort(varied[np.argsort(-spread[varied], kind="stable")[:VARIABLE_FEATURES]])


def unit_rows(values: np.ndarray) -> np.ndarray:
    """Rows whose dot products are their correlations. A constant row correlates with nothing."""
    centred = values - values.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(lengths > 1e-9, lengths, np.inf)
