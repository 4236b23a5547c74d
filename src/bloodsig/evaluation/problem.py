"""A discovery cohort as arrays, and what one training fold learns about them before selection."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.errors import InputError, examples
from bloodsig.outcomes.resampling import Labels, draw_folds, swap_people
from bloodsig.randomness import stream
from bloodsig.study import Discovery

if TYPE_CHECKING:
    from bloodsig.models.combat import FrozenComBat

MAX_MISSING = 0.2
MIN_TRAINING_PEOPLE = 8
MIN_BATCH_PEOPLE = 5
_FOLD_ATTEMPTS = 1000


@dataclass(frozen=True)
class Fold:
    """One split's matrices, imputed and batch-corrected by what its training rows alone say."""

    labels: Labels  # of the training rows
    train: np.ndarray
    test: np.ndarray
    combat: "FrozenComBat | None"


@dataclass(frozen=True)
class Problem:
    settings: Discovery
    seed: int
    x: np.ndarray
    gaps: np.ndarray  # the columns that have missing values
    labels: Labels
    batches: np.ndarray | None  # integer codes into `batch_names`
    batch_names: np.ndarray
    covariates: pd.DataFrame
    given: np.ndarray | None  # the columns of a given panel

    @classmethod
    def of(cls, cohort: Cohort, settings: Discovery, seed: int, given: list[str] | None = None) -> Self:
        design, x = cohort.design, np.ascontiguousarray(cohort.expression.to_numpy(np.float32))
        strata = pd.factorize(design["stratum"])[0] if "stratum" in design else None
        outcome = np.array(design["outcome"], float)
        labels = Labels(outcome, cohort.binary, pd.factorize(design["subject"])[0], strata)
        codes, names = pd.factorize(design.get("batch", pd.Series()))
        return cls(
            settings,
            seed,
            x,
            np.flatnonzero(np.isnan(x.sum(axis=0))),
            labels,
            codes if len(names) > 1 else None,
            np.asarray(names, object),
            cohort.samples.loc[design.index, cohort.info.spec.covariates],
            None if given is None else cohort.features.index.get_indexer(given),
        )

    @property
    def fold_count(self) -> int:
        return self.labels.people if self.settings.folds == "loo" else self.settings.folds

    def check(self) -> None:
        """Refuse a design that cannot run."""
        people, folds = self.labels.people, self.fold_count
        if folds > people:
            raise InputError(f"Too few samples: {folds} folds need at least {folds} people, not {people}.")
        if people - -(-people // folds) < MIN_TRAINING_PEOPLE:
            raise InputError(
                f"Too few samples: with {people} people and {folds} folds, a fold would train on fewer than "
                f"{MIN_TRAINING_PEOPLE} people. Use more folds, or more people."
            )
        if self.batches is not None:
            sizes = pd.Series(self.labels.subjects).groupby(self.batch_names[self.batches]).nunique()
            if len(small := sizes[sizes < MIN_BATCH_PEOPLE]):
                raise InputError(
                    f"Batches too small for the folds: {examples(small.index)}. Every training fold must "
                    f"estimate every batch, so each needs at least {MIN_BATCH_PEOPLE} people. Merge them, "
                    "leave them out with `where_not`, or drop `batch`."
                )

    def permuted(self, draw: int) -> Self:
        """The problem with outcomes swapped between people; draw 0 is the observed one.

        A stratum goes with its outcome, so that permuted folds are as well balanced as the observed.
        """
        if not draw:
            return self
        (order,) = swap_people(self.labels.subjects, stream(self.seed, "permute", draw), 1, self.batches)
        return replace(self, labels=replace(self.labels.take(order), subjects=self.labels.subjects))

    def draw_folds(self, draw: int, repeat: int) -> np.ndarray:
        """Each row's fold, such that every training part has two samples or more of every batch."""
        rng = stream(self.seed, "folds", draw, repeat)
        for _ in range(_FOLD_ATTEMPTS):
            folds = draw_folds(self.labels, self.fold_count, rng, self.batches)
            if self.batches is None:
                return folds
            held_out = np.zeros((self.fold_count, len(self.batch_names)))
            np.add.at(held_out, (folds, self.batches), 1)
            if (held_out.sum(axis=0) - held_out).min() >= 2:
                return folds
        raise InputError("Batches too small for the folds: no split leaves two training samples in each.")

    def all_rows(self) -> Fold:
        return self.fold(np.zeros(len(self.x), bool))

    def fold(self, test: np.ndarray) -> Fold:
        """Split by the boolean mask `test`."""
        train_x, test_x = self.x[~test], self.x[test]
        if len(self.gaps):
            train_x[:, self.gaps], test_x[:, self.gaps] = self._imputed(
                train_x[:, self.gaps], test_x[:, self.gaps]
            )
        combat = None
        if self.batches is not None:
            from bloodsig.models.combat import FrozenComBat  # brings scikit-learn, which is slow to import

            names = self.batch_names[self.batches]
            combat = FrozenComBat().fit(train_x, batch=names[~test])
            train_x = combat.transform(train_x, batch=names[~test])
            test_x = combat.transform(test_x, batch=names[test]) if test.any() else test_x
        return Fold(self.labels.take(~test), train_x, test_x, combat)

    def _imputed(self, train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fill with training medians. A column with too many gaps becomes constant, so is never chosen."""
        missing = np.isnan(train)
        present = len(train) - missing.sum(axis=0)
        ordered, columns = np.sort(train, axis=0), np.arange(train.shape[1])  # NaN sorts last
        median = np.nan_to_num((ordered[(present - 1) // 2, columns] + ordered[present // 2, columns]) / 2)
        if self.given is None:
            missing |= missing.mean(axis=0) > MAX_MISSING
        return np.where(missing, median, train), np.where(np.isnan(test), median, test)


def encode(table: pd.DataFrame, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sample columns as training and test numbers: gaps take the training median, and text becomes one
    indicator for each value seen in training."""
    columns = []
    for _, column in table.items():
        seen = column[~test].dropna()
        if pd.api.types.is_numeric_dtype(column):
            columns.append(column.fillna(seen.median() if len(seen) else 0))
        else:
            columns += [column == value for value in sorted(set(seen) - {""})]
    values = np.array(columns, float).reshape(len(columns), len(table)).T
    return values[~test], values[test]
