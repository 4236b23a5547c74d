"""The same sample, or the same person, under two names.

Any two blood samples correlate at 0.98 or so, since genes differ far more than people do. So samples are
compared by how they depart from the average sample, and a pair counts only if it is also much closer than
either sample is to its other near neighbours.
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.genes import gene_level
from bloodsig.cohorts.labels import label_key
from bloodsig.cohorts.profiles import filled, most_variable, unit_rows, variances

SAME_EXPRESSION = "near-identical expression"

_CORRELATION = 0.75
_DISTANCE_RATIO = 0.25  # of 1 - r, against the same for the neighbour below
_NEIGHBOUR = 4  # so that a sample measured up to four times is still found
_COPY_CORRELATION = 0.9999
_FEATURES_FOR_NOISY_COPIES = 100
_FEATURES_FOR_COPIES = 8
_SAMPLES_FOR_AN_AVERAGE = 8


def twins(expression: pd.DataFrame) -> pd.DataFrame:
    """Pairs of near-identical samples within one matrix: sample_a, sample_b, correlation."""
    values = expression.to_numpy()
    shapes = _shapes(values, most_variable(variances(values)))
    rows, columns, correlations = _close_pairs(shapes, shapes, shapes, shapes, within=True)
    ids = expression.index
    return pd.DataFrame({"sample_a": ids[rows], "sample_b": ids[columns], "correlation": correlations})


def join_subjects(subjects: pd.Series, pairs: pd.DataFrame) -> pd.Series:
    """Give everyone who is linked by these pairs of samples the first of their subject ids."""
    codes, names = pd.factorize(subjects)
    a, b = (codes[subjects.index.get_indexer(pairs[side])] for side in ("sample_a", "sample_b"))
    links = coo_array((np.ones(len(a)), (a, b)), shape=(len(names), len(names)))
    return subjects.groupby(connected_components(links, directed=False)[1][codes]).transform("first")


def shared_people(a: Cohort, b: Cohort) -> pd.DataFrame:
    """Pairs that are one person: sample_a, sample_b and the first reason to think so."""
    found = [
        _same_names(a.design.index.to_series(), b.design.index.to_series()).assign(reason="same sample id"),
        _same_names(_people(a), _people(b)).assign(reason="same subject id"),
        _same_expression(a, b).assign(reason=SAME_EXPRESSION),
    ]
    pairs = pd.concat(found).drop_duplicates(["sample_a", "sample_b"]).astype(str)
    return pairs.reset_index(drop=True)


def _people(cohort: Cohort) -> pd.Series:
    """Each sample's subject, and also the id that it had before it was joined with its twin."""
    names = [cohort.design["subject"]]
    if cohort.info.spec.subject in cohort.samples:
        names.append(cohort.samples[cohort.info.spec.subject])
    return pd.concat(names).astype(str)


def _same_names(a: pd.Series, b: pd.Series) -> pd.DataFrame:
    left, right = (
        pd.DataFrame({column: names.index, "key": names.map(label_key).to_numpy()}).drop_duplicates()
        for column, names in (("sample_a", a), ("sample_b", b))
    )
    return left.merge(right, on="key").drop(columns="key")


def _same_expression(a: Cohort, b: Cohort) -> pd.DataFrame:
    in_a, in_b = _shared_features(a, b)
    values_a, values_b = a.expression.to_numpy(), b.expression.to_numpy()
    spread = np.zeros(len(in_a))
    for values, positions in ((values_a, in_a), (values_b, in_b)):
        spread += np.sqrt(variances(values)[positions]) * len(values)
    chosen = most_variable(spread)
    shapes_a, shapes_b = _shapes(values_a, in_a[chosen]), _shapes(values_b, in_b[chosen])
    # A copy keeps its values, or was normalised anew with the cohort that it is in.
    both = np.vstack([shapes_a, shapes_b])
    averages = [(shapes_a, shapes_a), (shapes_b, shapes_b), (shapes_a, shapes_b)]
    usable = [pair for pair in averages if min(map(len, pair)) >= _SAMPLES_FOR_AN_AVERAGE] or [(both, both)]
    pairs: set[tuple[int, int]] = set()
    for like_a, like_b in usable:
        rows, columns, _ = _close_pairs(shapes_a, shapes_b, like_a, like_b, within=False)
        pairs.update(zip(rows, columns, strict=True))
    ids = [(a.design.index[row], b.design.index[column]) for row, column in sorted(pairs)]
    return pd.DataFrame(ids, columns=["sample_a", "sample_b"])


def _shared_features(a: Cohort, b: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """Positions in each matrix: of the ids that they share, or, on different platforms, of the genes."""
    in_a = in_b = a.expression.columns.intersection(b.expression.columns)
    if 2 * len(in_a) < min(a.expression.shape[1], b.expression.shape[1]):
        genes_a, genes_b = gene_level(a).align(gene_level(b), join="inner")
        if len(genes_a) > len(in_a):
            in_a, in_b = pd.Index(genes_a), pd.Index(genes_b)
    return a.expression.columns.get_indexer(in_a), b.expression.columns.get_indexer(in_b)


def _shapes(values: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Each sample free of its own level and spread, so that a rescaled copy equals its original."""
    return unit_rows(filled(values[:, features])) if len(features) else np.empty((len(values), 0))


def _departures(shapes: np.ndarray, like: np.ndarray) -> np.ndarray:
    spread = like.std(axis=0)
    spread = np.maximum(spread, max(np.median(spread) / 2, 1e-9))
    return unit_rows((shapes - like.mean(axis=0)) / spread).astype(np.float32)


def _close_pairs(
    a: np.ndarray, b: np.ndarray, like_a: np.ndarray, like_b: np.ndarray, within: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of `a`, rows of `b`, and their correlations, once each is centred on its `like` samples."""
    if a.shape[1] < _FEATURES_FOR_COPIES:
        return np.empty(0, int), np.empty(0, int), np.empty(0)
    a, b = _departures(a, like_a), _departures(b, like_b)
    similar = a @ b.T
    if within:
        np.fill_diagonal(similar, -1)
    close = similar >= _COPY_CORRELATION
    if a.shape[1] >= _FEATURES_FOR_NOISY_COPIES and max(similar.shape) >= _SAMPLES_FOR_AN_AVERAGE:
        rivals = np.maximum(_neighbour(similar)[:, None], _neighbour(similar.T))
        close |= (similar >= _CORRELATION) & (1 - similar <= _DISTANCE_RATIO * (1 - rivals))
    rows, columns = np.nonzero(np.triu(close) if within else close)
    return rows, columns, np.minimum(similar[rows, columns].astype(float).round(4), 1)


def _neighbour(similar: np.ndarray) -> np.ndarray:
    """Each row's correlation with a near neighbour that is unlikely to be another copy."""
    if similar.shape[1] <= _NEIGHBOUR:
        return np.full(len(similar), -1, similar.dtype)
    return np.partition(similar, -_NEIGHBOUR, axis=1)[:, -_NEIGHBOUR].copy()
