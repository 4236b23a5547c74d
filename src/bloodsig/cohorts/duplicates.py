"""The same sample, or the same person, under two names: within a cohort, or in two."""

from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
import scipy

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.genes import gene_level
from bloodsig.cohorts.label_matching import label_key
from bloodsig.cohorts.similarity import (
    FEWEST_FEATURES,
    SAMPLES_FOR_AN_AVERAGE,
    Profiles,
    Similarity,
    most_variable,
    variances,
)

SAME_EXPRESSION = "near-identical expression"
PAIR = ["sample_a", "sample_b"]

_SMALLEST_BATCH = 4
_IDS_MEAN_SOMETHING = 0.9  # the typical pair with one id is more alike than this share of the other pairs


def alike_samples(expression: pd.DataFrame, batches: pd.Series | None = None) -> pd.DataFrame:
    """Pairs that should share a fold: sample_a, sample_b, correlation, and whether they are a `replicate`.

    A strong batch effect makes a whole batch alike. Its samples are then compared net of their batch.
    """
    pairs = _close_pairs(expression)
    if batches is None or pairs.empty:
        return pairs
    clusters = join_linked(expression.index.to_series(), pairs)
    together = batches.groupby([clusters, batches]).transform("size")
    is_batch = (together >= _SMALLEST_BATCH) & (2 * together > batches.groupby(batches).transform("size"))
    if not is_batch.any():
        return pairs
    net = _close_pairs(expression - expression.groupby(batches).transform("mean"))
    others = pairs[~pairs["sample_a"].isin(clusters.index[clusters.isin(clusters[is_batch])])]
    return pd.concat([others, net]).drop_duplicates(PAIR, ignore_index=True)


def _close_pairs(expression: pd.DataFrame) -> pd.DataFrame:
    values, ids = expression.to_numpy(), expression.index
    profiles = Profiles.of(values, most_variable(variances(values)))
    pairs = Similarity(profiles.departures, profiles.departures).close_pairs()
    return pairs.assign(sample_a=ids[pairs["sample_a"]], sample_b=ids[pairs["sample_b"]])


def join_linked(labels: pd.Series, pairs: pd.DataFrame) -> pd.Series:
    """Give all the samples that a label or one of these pairs links the first of their labels."""
    if pairs.empty:
        return labels
    codes, names = pd.factorize(labels)
    a, b = (codes[labels.index.get_indexer(pairs[side])] for side in PAIR)
    links = scipy.sparse.coo_array((np.ones(len(a)), (a, b)), shape=(len(names), len(names)))
    _, group = scipy.sparse.csgraph.connected_components(links, directed=False)
    return labels.groupby(group[codes]).transform("first")


class Identities:
    """What tells a cohort's people apart. It is worked out once, for all the cohorts it is matched with."""

    def __init__(self, cohort: Cohort) -> None:
        self.cohort, self.values, design = cohort, cohort.expression.to_numpy(), cohort.design
        self.samples, self.subjects = _positions(design.index), _positions(design["subject"])
        self.features = cohort.expression.columns.astype(object)  # which keeps its hash table for every pair
        # False where a sample's own id merely stands in for the person's.
        self.has_subject = ~design["subject"].isin(design.index).to_numpy() | bool(cohort.info.spec.subject)
        self.spread = np.sqrt(variances(self.values)) * len(self.values)
        self._latest: tuple[np.ndarray, Profiles] | None = None

    @cached_property
    def genes(self) -> pd.Series:
        """Each gene's position in the matrix."""
        features = gene_level(self.cohort)
        return pd.Series(self.features.get_indexer(features.astype(object)), features.index.astype(object))

    def profiles(self, features: np.ndarray) -> Profiles:
        if self._latest is None or not np.array_equal(self._latest[0], features):
            self._latest = features, Profiles.of(self.values, features)
        return self._latest[1]

    def shared_with(self, other: "Identities") -> list[tuple[str, str, str]]:
        """Pairs that are one person: a sample here, one there, and the first reason to think so.

        An equal subject id always counts, and so does expression as close as a technical replicate's. Cohorts
        often number their samples alike, so an equal sample id counts only if neither contradicts it.
        """
        comparisons, has_a, has_b = _comparisons(self, other), self.has_subject, other.has_subject
        same_id, same_subject = _equal(self.samples, other.samples), _equal(self.subjects, other.subjects)
        # One cohort's sample ids may be the other's subject ids.
        subjects = {
            (i, j)
            for i, j in same_subject
            if (has_a[i] and has_b[j]) or ((has_a[i] or has_b[j]) and (i, j) not in same_id)
        }
        unopposed = {(i, j) for i, j in same_id if not (has_a[i] and has_b[j]) or (i, j) in same_subject}
        ids = _not_plainly_different(unopposed, comparisons)
        replicates = {pair for each in comparisons for pair in each.replicates()}
        replicates |= {pair for each in comparisons for pair in each.as_alike_as(ids | subjects | replicates)}
        reasons: dict[tuple[int, int], str] = {}
        for reason, pairs in {
            "same sample id": ids,
            "same subject id": subjects,
            SAME_EXPRESSION: replicates,
        }.items():
            for pair in sorted(pairs):
                reasons.setdefault(pair, reason)
        here, there = self.cohort.design.index, other.cohort.design.index
        return [(here[i], there[j], reason) for (i, j), reason in reasons.items()]


def _positions(ids: pd.Index | pd.Series) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(ids.tolist()):
        positions.setdefault(label_key(str(name)), []).append(position)
    return positions


def _equal(a: dict[str, list[int]], b: dict[str, list[int]]) -> set[tuple[int, int]]:
    """The positions of each pair of equal ids."""
    return {pair for key in a.keys() & b.keys() for pair in product(a[key], b[key])}


def _not_plainly_different(
    pairs: set[tuple[int, int]], comparisons: list[Similarity]
) -> set[tuple[int, int]]:
    """Any one pair may be alike by chance, so the pairs are judged together, and then each alone."""
    if not (pairs and comparisons):
        return pairs
    ordered = sorted(pairs)
    rows, columns = np.transpose(ordered)
    ranks = max((each.percentiles(rows, columns) for each in comparisons), key=lambda r: float(np.median(r)))
    if np.median(ranks) < _IDS_MEAN_SOMETHING:
        return set()
    return {pair for pair, rank in zip(ordered, ranks, strict=True) if rank > 0.5}


def _comparisons(a: Identities, b: Identities) -> list[Similarity]:
    """One for each way of centring: a copy keeps its values, or was normalised anew with its cohort."""
    in_a, in_b = _shared_features(a, b)
    chosen = most_variable(a.spread[in_a] + b.spread[in_b])
    if len(chosen) < FEWEST_FEATURES:
        return []
    one, other = a.profiles(in_a[chosen]), b.profiles(in_b[chosen])
    enough_a, enough_b = (len(each.shapes) >= SAMPLES_FOR_AN_AVERAGE for each in (one, other))
    pairs = [(one.departures, other.departures_from(one))] if enough_a else []
    pairs += [(one.departures_from(other), other.departures)] if enough_b else []
    pairs += [(one.departures, other.departures)] if enough_a and enough_b else []
    if not pairs:
        both = Profiles(np.vstack([one.shapes, other.shapes]), np.r_[one.spreads, other.spreads])
        pairs = [(one.departures_from(both), other.departures_from(both))]
    return [Similarity(*pair) for pair in pairs]


def _shared_features(a: Identities, b: Identities) -> tuple[np.ndarray, np.ndarray]:
    """Positions in each matrix: of the ids that they share, or, on different platforms, of the genes."""
    in_b = b.features.get_indexer(a.features)
    in_a = np.flatnonzero(in_b >= 0)
    if 2 * len(in_a) < min(len(a.features), len(b.features)):
        genes_in_b = b.genes.index.get_indexer(a.genes.index)
        if (shared := genes_in_b >= 0).sum() > len(in_a):
            return a.genes.to_numpy()[shared], b.genes.to_numpy()[genes_in_b[shared]]
    return in_a, in_b[in_a]


def nearest_samples(expression: pd.DataFrame) -> np.ndarray:
    """For each sample, the position of the one most like it; its own, if there are too few features."""
    values = expression.to_numpy()
    features = most_variable(variances(values))
    if len(features) < FEWEST_FEATURES:
        return np.arange(len(values))
    profiles = Profiles.of(values, features)
    return Similarity(profiles.departures, profiles.departures).correlation.argmax(axis=1)
