"""The discovery samples as arrays, and the one place that splits them into training and test rows."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.cohorts.genes.annotating import stands_for_several
from bloodsig.cohorts.scale import with_floor
from bloodsig.cohorts.shared_genes import usable
from bloodsig.errors import InputError
from bloodsig.models import preprocessing
from bloodsig.models.cell_scores import Markers, find_markers
from bloodsig.models.fold import Fold, Samples
from bloodsig.models.preprocessing import Prepared
from bloodsig.models.selectors.candidates import Expression
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.resampling import draw_folds, swap_people
from bloodsig.randomness import stream
from bloodsig.results.designs import Design, design_for
from bloodsig.stats.slopes import cohort_average, slopes
from bloodsig.study import Discovery
from bloodsig.table_codes import ADJUST_FOR, CELLS, COVARIATES

_FOLD_ATTEMPTS = 1000


@dataclass(frozen=True)
class SampleColumns:
    terms: list[tuple[str, str | None]]  # a column's name, and the category that this one indicates
    values: np.ndarray
    complete: np.ndarray  # the samples that have every value

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        terms: dict[tuple[str, str | None], pd.Series] = {}
        for name, column in table.items():
            if pd.api.types.is_numeric_dtype(column):
                terms[name, None] = column
            else:
                terms |= {(name, value): column == value for value in sorted(set(column.dropna()) - {""})}
        values = np.array(list(terms.values()), float).reshape(len(terms), len(table)).T
        return cls(list(terms), values, (table.notna() & (table != "")).all(axis="columns").to_numpy(bool))

    def reordered(self, order: np.ndarray) -> Self:
        return replace(self, values=self.values[order], complete=self.complete[order])

    def learnt_on(self, train: np.ndarray) -> np.ndarray:
        """All rows. A gap takes the training median, and a category unseen in training has no column."""
        values, used = self.values.copy(), np.ones(len(self.terms), bool)
        for place, (column, (_, category)) in enumerate(zip(values.T, self.terms, strict=True)):
            seen = column[train & ~np.isnan(column)]
            used[place] = category is None or seen.any()
            if (gaps := np.isnan(column)).any():
                column[gaps] = np.median(seen) if len(seen) else 0
        return values[:, used]


class _Matrices(NamedTuple):
    train: Expression
    test: np.ndarray
    levels: dict[int, np.ndarray]


@dataclass(frozen=True)
class DiscoveryData:
    cohort: Cohort  # with several discovery cohorts, all of them stacked
    settings: Discovery
    seed: int
    x: np.ndarray
    gaps: np.ndarray  # the columns that have missing values
    labels: Labels
    batches: np.ndarray | None  # integer codes; two cohorts never share one
    columns: dict[str, SampleColumns]
    markers: Markers | None  # where cell mix is scored from expression
    given: np.ndarray | None  # the columns of a given panel
    candidates: np.ndarray | None
    barred: np.ndarray  # for each column, whether it is kept from being a reference gene
    # These two serve every permutation, and no other copy. What is learnt of a whole cohort is the same in
    # every fold; and a left-out cohort's fold has the same matrices whatever the outcome.
    _whole: dict[tuple[int, bool, bool], Prepared] = field(default_factory=dict, init=False, repr=False)
    _latest: dict[tuple[bytes, bool], _Matrices] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        settings: Discovery,
        seed: int,
        given: list[str] | None = None,
        candidates: list[str] | None = None,
        barred: Sequence[str] = (),
    ) -> Self:
        design, spec = cohort.design, cohort.info.spec
        x = np.ascontiguousarray(cohort.expression.to_numpy(np.float32))
        batches = pd.factorize(design.get("cohort", "") + "\0" + design.get("batch", pd.Series(dtype=str)))[0]
        sets = {
            COVARIATES: cohort.samples[spec.covariates],
            ADJUST_FOR: cohort.samples[settings.adjust_for],
            CELLS: cohort.samples[spec.cell_counts],
        }
        markers = find_markers(cohort.features, ~np.isnan(np.fmax.reduce(x, axis=0)))
        positions = cohort.features.index.get_indexer
        return cls(
            cohort,
            settings,
            seed,
            x,
            np.flatnonzero(np.isnan(x.sum(axis=0))),
            Labels.of(design, cohort.info.outcome),
            batches if batches.any() else None,
            {name: SampleColumns.of(table) for name, table in sets.items() if table.shape[1]},
            None if spec.cell_counts or markers.weights.columns.empty else markers,
            None if given is None else positions(given),
            None if candidates is None else positions(candidates),
            cohort.features.index.isin(barred),
        )

    @property
    def design(self) -> Design:
        return design_for(len(self.cohort_names))

    @cached_property
    def ct_limits(self) -> np.ndarray:
        """Each row's detection limit, in log2; NaN unless it was measured by qPCR."""
        return self.cohort.design.reindex(columns=["ct_limit"]).to_numpy(np.float32)[:, 0]

    @cached_property
    def cohort_names(self) -> list[str]:
        return list(self.cohort.sample_names["cohort"].unique())

    @cached_property
    def gene_codes(self) -> np.ndarray:
        """The features of one gene share a code."""
        symbols = self.cohort.features["symbol"]
        return pd.factorize(symbols.mask(symbols == "", symbols.index))[0]

    @cached_property
    def takes_primers(self) -> np.ndarray:
        """The features that measure one named gene; or all, if none has a name."""
        named = self.cohort.features["symbol"] != ""
        return (named & ~stands_for_several(self.cohort.features)).to_numpy() | ~named.any()

    def permutation(self, draw: int) -> np.ndarray:
        return swap_people(self.labels.subjects, stream(self.seed, "permute", draw), 1, self.batches)[0]

    def permuted(self, draw: int) -> Self:
        """With outcomes swapped between people; draw 0 is the observed one."""
        return self.reordered(self.permutation(draw)) if draw else self

    def reordered(self, order: np.ndarray) -> Self:
        """What the study adjusts for goes with the outcome."""
        columns = {
            name: group.reordered(order) if name == ADJUST_FOR else group
            for name, group in self.columns.items()
        }
        permuted = copy(self)
        vars(permuted).update(labels=self.labels.reordered(order), columns=columns)
        return permuted

    def take(self, rows: np.ndarray) -> Self:
        columns = {name: group.reordered(rows) for name, group in self.columns.items()}
        cohort = replace(self.cohort, design=self.cohort.design.iloc[rows])
        batches = None if self.batches is None else self.batches[rows]
        part = {"x": self.x[rows], "labels": self.labels.take(rows), "batches": batches, "columns": columns}
        return replace(self, cohort=cohort, **part)

    def without_genes(self) -> Self:
        """For models of sample columns alone, which need not wait for the matrix."""
        empty = {"x": self.x[:, :0], "gaps": self.gaps[:0], "markers": None, "given": None, "batches": None}
        return replace(self, **empty)  # type: ignore[arg-type]

    def draw_folds(self, count: int, *identity: str | int) -> np.ndarray:
        """Each row's fold, such that every training part has two samples or more of every batch."""
        rng = stream(self.seed, "folds", *identity)
        for _ in range(_FOLD_ATTEMPTS):
            folds = draw_folds(self.labels, count, rng, self.batches)
            if self.batches is None:
                return folds
            held_out = np.zeros((count, self.batches.max() + 1))
            np.add.at(held_out, (folds, self.batches), 1)
            if (held_out.sum(axis=0) - held_out)[:, held_out.any(axis=0)].min() >= 2:
                return folds
        raise InputError("Batches too small for the folds: no split leaves two training samples in each.")

    def all_rows(self, *identity: str | int) -> Fold:
        return self.split(np.zeros(len(self.x), bool), *identity)[0]

    def split(self, test: np.ndarray, *identity: str | int, ranks: bool = False) -> tuple[Fold, Samples]:
        """Split by the mask `test`. Both sides are imputed, corrected and centred by the training rows alone,
        but a cohort that is left out whole is corrected and centred on itself, as any new cohort would be."""
        expression, new, levels = self._matrices(test, ranks)
        values = {name: group.learnt_on(~test) for name, group in self.columns.items()}
        known, labels = expression.x, self.labels.take(~test)
        if ADJUST_FOR in values and any(test[rows].all() for rows in self.labels.by_cohort().values()):
            owed = _owed_to_covariates(known, labels, values[ADJUST_FOR], test) * new.any(axis=0)
            new = (new + owed).astype(new.dtype)

        def samples(x: np.ndarray, rows: np.ndarray) -> Samples:
            cells = {CELLS: self.markers.score(x)} if self.markers else {}
            return Samples(
                x, self.labels.cohorts[rows], {k: v[rows] for k, v in values.items()} | cells, levels
            )

        fold = Fold(
            samples(known, ~test), labels, self.settings, self.seed, identity, self.candidates, expression
        )
        return fold, samples(new, test)

    def _matrices(self, test: np.ndarray, ranks: bool) -> _Matrices:
        if same := self._latest.get(key := (test.tobytes(), ranks)):
            return same
        self._latest.clear()
        by_cohort = self.labels.by_cohort()
        parts = {code: self.prepared(code, test[rows], ranks) for code, rows in by_cohort.items()}
        known, new = _stacked([p.train for p in parts.values()]), _stacked([p.test for p in parts.values()])
        levels = _levels(parts)
        trained_on = [level for code, level in levels.items() if len(parts[code].train)]
        if trained_on and not (kept := usable(~np.isnan(trained_on).T) | self._is_given()).all():
            known *= kept.astype(known.dtype)
            new *= kept.astype(new.dtype)
        expression = Expression(known, self.labels.cohorts[~test], self.candidates, not self.settings.paper)
        matrices = self._latest[key] = _Matrices(expression, new, levels)
        return matrices

    def each_left_out(self, everyone: Samples) -> Samples:
        """All samples, with each cohort as it is when it is left out."""
        parts = {code: self.prepared(code, rows[rows]) for code, rows in self.labels.by_cohort().items()}
        return replace(everyone, x=np.vstack([part.test for part in parts.values()]), levels=_levels(parts))

    def prepared(self, code: int, test: np.ndarray, ranks: bool = False) -> Prepared:
        """One cohort, split by a mask of its own rows."""
        if 0 < test.sum() < len(test):
            return self._prepare(code, test, ranks)
        if (key := (code, bool(test.all()), ranks)) not in self._whole:
            self._whole[key] = self._prepare(code, test, ranks)
        return self._whole[key]

    def _prepare(self, code: int, test: np.ndarray, ranks: bool) -> Prepared:
        left_out, rows = test.all(), np.flatnonzero(self.labels.cohorts == code)
        test = test & ~left_out
        known, new = self.x[rows[~test]], self.x[rows[test]]
        if (
            test.any()
            and "ct_limit" in self.cohort.design
            and not np.isnan(limits := self.ct_limits[rows]).any()
        ):
            floor = limits[~test].min()
            known, new = with_floor(known, limits[~test], floor), with_floor(new, limits[test], floor)
        if ranks:
            unrestricted = self.given is None and not self.settings.lists_candidates
            known, new = preprocessing.ranked_within_samples(known, new, upper_half=unrestricted)
        elif len(self.gaps):
            exempt = self._is_given() | left_out | (not self.settings.selectors)
            preprocessing.imputed(known, new, self.gaps, exempt)
        part = Prepared(known, new)
        if self.batches is not None and np.ptp(self.batches[rows]):
            names = self.cohort.design["batch"].to_numpy(object)[rows]
            part = preprocessing.corrected(known, new, (names[~test], names[test]))
        if len(rows) < len(self.x):  # to meet the other cohorts on one level
            part = preprocessing.centred(part)
        return replace(part, train=part.test, test=part.train) if left_out else part

    def _is_given(self) -> np.ndarray:
        return np.isin(np.arange(self.x.shape[1]), [] if self.given is None else self.given)


def _stacked(parts: list[np.ndarray]) -> np.ndarray:
    """One part is not copied."""
    return np.vstack(parts) if parts[1:] else parts[0]


def _levels(parts: dict[int, Prepared]) -> dict[int, np.ndarray]:
    return {code: part.level for code, part in parts.items() if part.level is not None}


def _owed_to_covariates(x: np.ndarray, labels: Labels, adjusted: np.ndarray, test: np.ndarray) -> np.ndarray:
    """How far each gene's mean in a left-out cohort differs because its covariates do. Centring takes that
    off with the platform's level, and the covariates' coefficients would then take it off again."""
    terms = np.c_[adjusted[~test], labels.response() * labels.is_one_number]
    apart = adjusted[test].mean(axis=0) - cohort_average(adjusted[~test], labels)
    return apart @ slopes(x, terms, labels)[: len(apart)]
