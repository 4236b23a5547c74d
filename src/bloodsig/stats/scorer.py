"""The one scorer: estimates, intervals and paired differences of any metric, for any predictions.

It holds a list of cohorts. Each is scored apart, and the scores of two or more are pooled.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.metrics import Metric
from bloodsig.stats.intervals import (
    across_folds,
    across_splits,
    draw_weights,
    interval,
    least_interval,
    lengthened,
    mean_where_defined,
    on_one_level,
    variance_where_defined,
)
from bloodsig.stats.pooling import CohortScore, Pooled, cohort_weight, headline_score, pool
from bloodsig.stats.thresholds import training_share
from bloodsig.study.study import POOLED
from bloodsig.table_codes import BOOTSTRAP, CORRECTED, NEWCOMBE, WILSON

MIN_SUBGROUP = 5  # people
ROUNDING = 1e-12  # scores this close are equal


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def within(self, metric: Metric, difference: bool = False) -> "Estimate":
        """Kept inside the range of the metric, or of a difference in it."""
        low, high = metric.bounds
        return Estimate(*np.clip(self, *((low - high, high - low) if difference else (low, high))).tolist())


@dataclass(frozen=True)
class Scorer:
    """Predictions are repeats by samples, and by `predicted_columns` where the outcome has several. They are
    NaN where a repeat did not test a sample, and may hold only the first repeats.
    All models and repeats share the bootstrap samples."""

    labels: Labels
    counts: np.ndarray  # row 0 is the data as it is; each other row is a bootstrap sample
    metrics: Sequence[Metric]
    training_means: np.ndarray | None = None  # the mean baseline's predictions, which empty panels share
    folds: np.ndarray | None = None  # repeats by samples, if the models were trained on these samples too
    test_share: float = 0  # or, if each repeat is one random split, the share that it tests
    cohort_names: Sequence[str] = ("",)
    pools: bool = False  # whether its estimates are pooled over these cohorts
    # The models whose predictions assume the other cohorts' share of cases. The rest know a cohort's own.
    adapted_models: Collection[str] = ()
    bootstrap_alone: bool = False  # without Newcombe's floor, as the cross-cohort paper's intervals are
    only: np.ndarray | bool = True  # a mask of the samples that it scores

    @classmethod
    def drawing(
        cls, labels: Labels, rng: np.random.Generator, mean: float | None = None, span: float | None = None
    ) -> Self:
        """People are drawn within cohort and class, or else stratum. `mean` is the training cohort's."""
        classes = labels.outcome.class_codes(labels.y) if labels.outcome.classes_by_design else None
        strata = labels.strata if classes is None else classes
        strata = labels.cohorts + (0 if strata is None else strata * (labels.cohorts.max() + 1))
        weights = np.vstack([np.ones(len(labels.y)), draw_weights(labels.subjects, strata, rng)])
        mean = float(labels.y.mean()) if mean is None else mean
        # Metrics reorder the samples, and keep the draws together.
        weights = np.asfortranarray(weights, np.uint8)
        return cls(labels, weights, labels.outcome.metrics(mean, span))

    def cross_validated(self, training_means: np.ndarray | None, folds: np.ndarray | None) -> Self:
        return replace(self, training_means=training_means, folds=folds, adapted_models=())

    def among(self, rows: np.ndarray) -> Self:
        """A scorer that counts only the samples in the mask `rows`, in the same draws."""
        return self if rows.all() else replace(self, only=self.only & rows)

    @cached_property
    def cohorts(self) -> dict[str, "Scorer"]:
        """A scorer for each cohort that has samples to score."""
        alone = replace(self, pools=False) if self.pools else self
        each = zip(self.cohort_names, self.labels.by_cohort().values(), strict=True)
        return {name: alone.among(rows) for name, rows in each if self.rows[rows].any()}

    @property
    def people(self) -> int:
        return self.labels.take(self.rows).people

    @property
    def rows(self) -> np.ndarray:
        return (self.counts[0] > 0) & self.only

    @property
    def weights(self) -> np.ndarray:
        """The `counts`, with 0 for a sample that is not scored."""
        return self.counts * self.only

    @property
    def samples(self) -> int:
        return int(self.rows.sum())

    @cached_property
    def leaves_one_out(self) -> bool:
        return self.folds is not None and self.folds.max() + 1 >= self.labels.people

    @cached_property
    def primary(self) -> Metric:
        outcome = self.labels.outcome
        return outcome.metric(outcome.pooled if self.pools else outcome.primary)

    @cached_property
    def _pair_counts(self) -> tuple[int, int] | None:
        """Where they limit how narrow an interval can be."""
        if self.bootstrap_alone or self.test_share or not self.samples:
            return None
        return self.labels.outcome.pair_counts(self.labels.take(self.rows).per_person())

    @property
    def errors(self) -> list[Metric]:
        return [metric for metric in self.metrics if metric.is_error]

    def by_repeat(
        self, predicted: np.ndarray, metric: Metric, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """The metric, repeats by weightings. Each repeat can have `weights` of its own."""
        predicted = np.atleast_3d(np.asarray(predicted, float))
        if weights is not None:
            return self._scored(predicted, metric, weights)
        if (key := (metric, predicted.shape, predicted.tobytes())) not in self._known:
            self._known[key] = self._scored(predicted, metric, self.counts)
        return self._known[key].copy()

    @cached_property
    def _known(self) -> dict[tuple, np.ndarray]:
        """Tables, differences and the verdict ask for the same scores many times."""
        return {}

    def as_scored(self, predicted: np.ndarray, metric: Metric) -> np.ndarray:
        """The predictions as a metric sees them."""
        if metric.ranks and self._is_training_mean(predicted):
            # A fold's training mean falls as its test outcomes rise, which pooling would take for a ranking.
            return np.zeros_like(predicted)
        if metric.ranks and not metric.column and self.leaves_one_out and self.training_means is not None:
            return on_one_level(self.labels.outcome, predicted, self.training_means[: len(predicted)])
        return predicted

    def _scored(self, predicted: np.ndarray, metric: Metric, weights: np.ndarray) -> np.ndarray:
        predicted = self.as_scored(predicted, metric)
        weights = np.broadcast_to(weights, (len(predicted), *weights.shape[-2:]))
        scores = np.full(weights.shape[:2], np.nan)
        for repeat, run in enumerate(predicted):
            if (rows := self.rows & ~np.isnan(run[:, 0])).any():
                scored = np.asarray(weights[repeat] if rows.all() else weights[repeat][:, rows], float)
                scores[repeat] = metric.weighted(self.labels.y[rows], run[rows], scored)
        if metric.is_correlation and len(self.cohort_names) > 1:
            scores = np.nan_to_num(scores)  # a constant prediction correlates with nothing
        return scores

    def draws(self, predicted: np.ndarray, metric: Metric, weights: np.ndarray | None = None) -> np.ndarray:
        """The metric under each weighting, averaged over the repeats in which it is defined."""
        return mean_where_defined(self.by_repeat(predicted, metric, weights))

    def estimate(
        self, predicted: np.ndarray, metric: Metric | None = None, baseline: np.ndarray | None = None
    ) -> Estimate:
        """The score with its 95% interval; or, with a `baseline`, the score minus the baseline's.
        A pooled score has its interval in these cohorts, which is the one that says what beats what."""
        if self.pools:
            pooled = self.pooled(predicted, metric, baseline)
            return Estimate(pooled.value, pooled.here_low, pooled.here_high)
        metric = metric or self.primary
        scores = self._paired(predicted, baseline, metric)
        draws = mean_where_defined(scores)
        value = float(draws[0])
        low, high = lengthened(
            value, *interval(draws[1:]), self._training_variance(predicted, baseline, metric, scores)
        )
        if metric.ranks and not self.bootstrap_alone and np.isfinite(value):
            if baseline is not None:
                down, up = np.hypot(self._unseen(predicted, metric), self._unseen(baseline, metric)[::-1])
                low, high = min(low, value - down), max(high, value + up)
            else:
                least = self._least(predicted, metric)
                low, high = min(low, least[0]), max(high, least[1])
            models = [predicted] if baseline is None else [predicted, baseline]
            if high - low < ROUNDING and not all(self._is_constant(model, metric) for model in models):
                low, high = value - 1 / self.people, value + 1 / self.people  # what one person could change
        return Estimate(value, low, high).within(metric, baseline is not None)

    def pooled(
        self, predicted: np.ndarray, metric: Metric | None = None, baseline: np.ndarray | None = None
    ) -> Pooled:
        """The cohorts' estimates, pooled. One cohort keeps its own interval."""
        metric = metric or self.primary
        scores = [part.cohort_score(predicted, metric, baseline) for part in self.cohorts.values()]
        # Each left-out cohort trains the others' models, so their errors run together: on noise, the mean
        # varies about this much more. Folds within cohorts have allowed for their training already.
        inflation = 2 - 1.5 / len(scores) if self.folds is None else 1
        return pool(scores, metric, baseline is not None, inflation)

    def p_value(self, predicted: np.ndarray, baseline: np.ndarray, metric: Metric) -> float:
        """Two-sided, for no difference, from the draws spread as widely as the interval is."""
        scores = self._paired(predicted, baseline, metric)
        value, *rest = mean_where_defined(scores)
        draws = np.array(rest)[np.isfinite(rest)]
        if (
            training_variance := self._training_variance(predicted, baseline, metric, scores)
        ) and draws.var():
            draws = value + (draws - value) * np.sqrt(1 + training_variance / draws.var())
        tail = min((draws <= ROUNDING).sum(), (draws >= -ROUNDING).sum())
        return min(1.0, 2 * (tail + 1) / (len(draws) + 1))

    def skill(self, predicted: np.ndarray, baseline: np.ndarray | None = None) -> Estimate:
        """The primary score minus chance, or minus the baseline's if that is higher."""
        if baseline is not None and self.estimate(baseline).value > self.primary.chance:
            return self.estimate(predicted, baseline=baseline)
        return Estimate(*(np.array(self.estimate(predicted)) - self.primary.chance).tolist())

    def cohort_score(
        self, predicted: np.ndarray, metric: Metric | None = None, baseline: np.ndarray | None = None
    ) -> CohortScore:
        """One cohort's estimate, ready to `pool`; by default in the metric that needs no level."""
        metric = metric or self.labels.outcome.metric(self.labels.outcome.pooled)
        return CohortScore(
            *self.estimate(predicted, metric, baseline), cohort_weight(self.labels.take(self.rows))
        )

    def score_cells(self, predicted: np.ndarray, metric: Metric) -> tuple[float, float, float, int, str]:
        """The estimate, the number of samples and, unless it is pooled, the methods of its interval."""
        estimate = self.estimate(predicted, metric)
        if self.pools:
            return *estimate, self.samples, ""
        least = self._least(predicted, metric) if metric.ranks else None
        return *estimate, self.samples, methods_of(estimate, least, WILSON if metric.trials else NEWCOMBE)

    def scores(self, predicted: np.ndarray, metrics: Sequence[Metric] | None = None) -> pd.DataFrame:
        return self.by_cohort(lambda part: part._scores(predicted, metrics or self.metrics))

    def performance(self, model: str, estimate: str, predicted: np.ndarray) -> dict[str, pd.DataFrame]:
        each = self.by_cohort(lambda part: part._scores(predicted, self._metrics(model, part)))
        tables = {"performance": each.dropna(subset="value")}
        if self.pools:
            pooled = {"metric": self.primary.name} | self.pooled(predicted)._asdict()
            tables["pooled_performance"] = pd.DataFrame([pooled])
        return {name: labelled(table, model, estimate) for name, table in tables.items()}

    def differences(
        self,
        predictions: Mapping[str, np.ndarray],
        pairs: list[tuple[str, str]],
        metrics: Sequence[Metric] = (),
    ) -> pd.DataFrame:
        """Each model's score minus its baseline's."""
        metrics = metrics or (self.primary, self.errors[0])

        def pooled() -> pd.DataFrame:
            return pd.DataFrame(
                {"model": model, "baseline": base, "metric": self.primary.name, "n": self.samples}
                | self.pooled(predictions[model], baseline=predictions[base]).as_difference()
                for model, base in pairs
            )

        return self.by_cohort(lambda part: part._differences(predictions, pairs, metrics), pooled)

    def subgroups(self, model: str, predicted: np.ndarray, groups: pd.DataFrame) -> pd.DataFrame:
        """Errors of the same predictions, within each value of each column of `groups`."""
        return self.by_cohort(lambda part: part._subgroups(model, predicted, groups))

    def by_cohort(
        self, table_of: Callable[["Scorer"], pd.DataFrame], pooled: Callable[[], pd.DataFrame] | None = None
    ) -> pd.DataFrame:
        """Each cohort's table, and then the `pooled` rows. One cohort's is left for the caller to name."""
        if not self.pools:
            return table_of(self)
        tables = {name: table_of(part) for name, part in self.cohorts.items()}
        tables |= {POOLED: pooled()} if pooled else {}
        filled = {name: table for name, table in tables.items() if len(table)} or tables
        return pd.concat(filled, names=["cohort", None]).reset_index("cohort").reset_index(drop=True)

    def _metrics(self, model: str, part: "Scorer") -> Sequence[Metric]:
        """In a left-out cohort, calls are made at the share of cases that the model's predictions assume."""
        if not (self.pools and self.labels.outcome.makes_calls):
            return self.metrics
        shares = training_share(self.labels) if model in self.adapted_models else self.labels.y
        return self.labels.outcome.metrics(float(shares[part.rows].mean()))

    def _scores(self, predicted: np.ndarray, metrics: Sequence[Metric]) -> pd.DataFrame:
        rows = [(metric.name, *self.score_cells(predicted, metric)) for metric in metrics]
        return pd.DataFrame(rows, columns=["metric", *Estimate._fields, "n", "interval"])

    def _differences(
        self, predictions: Mapping[str, np.ndarray], pairs: list[tuple[str, str]], metrics: Sequence[Metric]
    ) -> pd.DataFrame:
        rows = [
            (model, base, metric.name, *self.estimate(predictions[model], metric, predictions[base]))
            for metric in metrics
            for model, base in pairs
        ]
        columns = ["model", "baseline", "metric", "difference", "low", "high"]
        return pd.DataFrame(rows, columns=columns).assign(n=self.samples)

    def _subgroups(self, model: str, predicted: np.ndarray, groups: pd.DataFrame) -> pd.DataFrame:
        metrics, rows = [*([self.primary] if self.primary.ranks else []), *self.errors], []
        for variable, column in groups.items():
            for group, size in column[self.rows & (column != "")].value_counts().sort_index().items():
                subgroup = self.among((column == group).to_numpy())
                for metric in metrics if subgroup.people >= MIN_SUBGROUP else ():
                    rows.append(
                        (model, variable, group, metric.name, *subgroup.estimate(predicted, metric), size)
                    )
        columns = ["model", "variable", "group", "metric", *Estimate._fields, "n"]
        return pd.DataFrame(rows, columns=columns).dropna(subset="value")

    def corrected_for_choice(
        self, predictions: Mapping[str, np.ndarray], lead: str, choose: Callable[[np.ndarray], np.ndarray]
    ) -> dict[str, pd.DataFrame]:
        """The lead's score, minus what it gained by being chosen among these (Tsamardinos et al. 2018).

        In each draw, the model that `choose` picks on the people drawn is scored on the others. The gain
        is how far that falls short of the lead on the same people. Taking the difference cancels the bias
        that R2 has in so small a sample.

        Of left-out cohorts, each is scored with the model that the others choose, unless that flatters
        the lead.
        """
        if self.pools:
            chosen, each = predictions[lead].copy(), list(predictions.values())
            for rows in self.labels.by_cohort().values():
                others = self.labels.take(~rows)
                (best,) = choose(
                    np.array([[headline_score(others, runs[0][~rows], self.primary)] for runs in each])
                )
                chosen[:, rows] = each[best][:, rows]
            lower = min(predictions[lead], chosen, key=lambda runs: self.estimate(runs).value)
            return self.performance(lead, CORRECTED, lower)
        if len(predictions) == 1:
            return {}
        drawn = self.weights[1:].astype(float)
        inside, outside = (
            np.array([self.draws(p, self.primary, weights) for p in predictions.values()])
            for weights in (drawn, (drawn == 0).astype(float))
        )
        winner = outside[choose(inside), np.arange(len(drawn))]
        gain = max(0.0, float(np.nanmean(outside[list(predictions).index(lead)] - winner)))
        table = self.scores(predictions[lead], [self.primary])
        table[list(Estimate._fields)] = (table[list(Estimate._fields)] - gain).clip(*self.primary.bounds)
        return {"performance": labelled(table, lead, CORRECTED)}

    def _paired(
        self,
        predicted: np.ndarray,
        baseline: np.ndarray | None,
        metric: Metric,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        scores = self.by_repeat(predicted, metric, weights)
        return scores if baseline is None else scores - self.by_repeat(baseline, metric, weights)

    def _training_variance(
        self, predicted: np.ndarray, baseline: np.ndarray | None, metric: Metric, scores: np.ndarray
    ) -> float:
        """The variance that training adds, where the models were trained on some of these samples."""
        if self.test_share:
            return across_splits(scores, self.test_share)
        if self.folds is None or np.isnan(scores[:, 0]).all():
            return 0.0
        weights = self.folds[: len(predicted), None] != np.arange(self.folds.max() + 1)[:, None]
        baseline = None if baseline is None else np.repeat(baseline, len(predicted) // len(baseline), axis=0)
        without = self._paired(predicted, baseline, metric, weights)
        draws = mean_where_defined(scores)[1:]
        return across_folds(scores[:, 0], without, float(variance_where_defined(draws)))

    def _is_constant(self, predicted: np.ndarray, metric: Metric) -> bool:
        """Then its score is exact."""
        runs = np.atleast_3d(np.asarray(predicted, float))
        return self._is_training_mean(runs) or not np.ptp(metric.part_of(runs[:, self.rows]), axis=1).any()

    def _least(self, predicted: np.ndarray, metric: Metric) -> tuple[float, float]:
        """The narrowest interval that so many people allow."""
        value = float(self.draws(predicted, metric)[0])
        if not self._pair_counts or metric.is_correlation or self._is_constant(predicted, metric):
            return value, value
        return least_interval(metric, value, *self._pair_counts)

    def _unseen(self, predicted: np.ndarray, metric: Metric) -> np.ndarray:
        """The doubt, downward and upward, that the bootstrap misses: it draws no one whom the model would
        get wrong if it gets everyone right."""
        draws = self.draws(predicted, metric)
        seen, least = (
            np.array(ends) - draws[0] for ends in (interval(draws[1:]), self._least(predicted, metric))
        )
        return np.sqrt(np.fmax(least**2 - seen**2, 0))

    def _is_training_mean(self, predicted: np.ndarray) -> bool:
        """That of the whole training fold, or of the part of it that the learning curve uses."""
        if self.folds is not None and not self.leaves_one_out:
            each = zip(predicted[..., 0], self.folds, strict=False)
            if all(len(set(zip(run, folds, strict=True))) == folds.max() + 1 for run, folds in each):
                return True
        means = None if self.training_means is None else np.atleast_3d(self.training_means)[: len(predicted)]
        return (
            means is not None
            and means.shape == predicted.shape
            and np.allclose(predicted, means, 1e-12, 1e-14)
        )


def methods_of(estimate: Estimate, least: tuple[float, float] | None, name: str) -> str:
    """For the column `interval`: whether each end is the bootstrap's, or the `least` one of this name."""
    ends = zip(estimate[1:], least or (np.nan, np.nan), strict=True)
    used = {
        name if end == floor else BOOTSTRAP for end, floor in ends if abs(end - estimate.value) > ROUNDING
    }
    return " and ".join(sorted(used))


def labelled(table: pd.DataFrame, model: str, estimate: str) -> pd.DataFrame:
    first = [*(["cohort"] if "cohort" in table else []), "model", "estimate"]
    return table.assign(model=model, estimate=estimate)[list(dict.fromkeys([*first, *table]))]


def prediction_table(names: pd.DataFrame, labels: Labels, predicted: np.ndarray) -> pd.DataFrame:
    """`names` has each row's cohort and sample."""
    outcome, runs = labels.outcome, np.atleast_3d(predicted)
    repeats, rows = np.divmod(np.arange(len(runs) * len(names)), len(names))
    columns = {name: cells.array[rows] for name, cells in names.items()} | outcome.observed_columns(
        labels.y[rows]
    )
    columns |= outcome.shown_columns(runs.reshape(len(rows), -1))
    return pd.DataFrame({"cohort": columns["cohort"], "repeat": repeats + 1} | columns)
