"""Models that were fitted elsewhere, over several cohorts: pooled, ranked, and compared in pairs.

A published signature is flattered in a cohort that it was found in, so nothing here counts it there.
"""

from collections.abc import Collection
from statistics import NormalDist

import numpy as np
import pandas as pd

from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.external.decisions import SHARE
from bloodsig.external.published import class_against_rest, paired_difference
from bloodsig.outcomes.labels import stacked_by_class
from bloodsig.outcomes.metrics import ALPHA, Metric, Z
from bloodsig.results.models import MODELS
from bloodsig.results.result_tables import LEAD, ResultTables
from bloodsig.stats.pooling import CohortScore, Pooled, pool
from bloodsig.stats.scored_samples import ScoredSamples
from bloodsig.stats.scorer import ROUNDING, Estimate
from bloodsig.study import Study
from bloodsig.study.study import POOLED

_ADJUSTED = ["adjusted_low", "adjusted_high"]


class Contest:
    def __init__(
        self,
        study: Study,
        cohorts: CohortSet,
        assessed: ResultTables,
        scores: pd.DataFrame,
        independent: Collection[str],
    ) -> None:
        """`scores` are those to rank. The `independent` cohorts may be pooled, since they share no one."""
        self.study, self.cohorts, self.assessed, self.independent = study, cohorts, assessed, independent
        self.scores, transfers = scores, assessed["transfer"]
        found_here = transfers.get("found_here", pd.Series(False, transfers.index)).eq(True)
        self.found_in = set(transfers.loc[found_here, ["model", "cohort"]].itertuples(index=False))
        self.classes = dict(transfers.reindex(columns=["model", "class"]).dropna().to_numpy())
        first = self.scores.iloc[0]
        self.metric = cohorts[first["cohort"]].info.outcome.metric(first["metric"])

    def add_tables(self, results: ResultTables) -> None:
        for (model, estimate), rows in self.scores.groupby(["model", "estimate"], sort=False):
            if self._has_pooled_row(rows):
                row = {"cohort": POOLED, "metric": self.metric.name} | self._pooled(rows)._asdict()
                results.add_rows({"pooled_performance": pd.DataFrame([row])}, model=model, estimate=estimate)
        if "_differences" in self.assessed:
            differences = self.assessed["_differences"]
            for _, family in differences.groupby(differences["baseline"].isin(MODELS)):
                count = self._fair(family)["baseline"].nunique()
                results.add_rows({"comparisons": self._comparisons(family, count)})
        published = self.scores[~self.scores["model"].isin(MODELS)]
        for name, rivals in published.groupby(
            published["model"].map(lambda model: self.classes.get(model, "")), sort=False
        ):
            if len(self._fair(rivals)):
                self._rank(rivals, name, results)

    def _rank(self, published: pd.DataFrame, class_name: str, results: ResultTables) -> None:
        """Signatures that detect different classes are not set against each other."""
        ranking = stacked_by_class({class_name: self._ranking(published)})
        # The best is chosen by these same scores, so any pair could have been the one compared.
        pairs = len(ranking) * (len(ranking) - 1) // 2
        against = self._comparisons(self._against(ranking["model"].iloc[0], published), pairs)
        worse = against.loc[against["adjusted_high"] < 0, "model"]
        ranking["worse_than_best"] = ranking["model"].isin(worse)
        approximate = [name for name, entry in self.study.from_library.items() if entry.approximate]
        ranking["approximate"] = ranking["model"].isin(approximate)
        results.add_rows({"published_ranking": ranking, "comparisons": against})
        results.add_rows({"thresholds": self._pooled_at_target(published)})

    def _fair(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows that count: of independent cohorts, in which neither model was found."""
        counts = rows["cohort"].isin(self.independent).to_numpy()
        for column in rows.columns.intersection(["model", "baseline"]):
            pairs = zip(rows[column], rows["cohort"], strict=True)
            counts = counts & np.array([pair not in self.found_in for pair in pairs], bool)
        return rows[counts]

    def _has_pooled_row(self, rows: pd.DataFrame) -> bool:
        return rows["cohort"].isin(self.independent).sum() > 1 and not self._fair(rows).empty

    def _pooled(self, rows: pd.DataFrame, metric: Metric | None = None) -> Pooled:
        """A constant prediction has no correlation, and counts as chance."""
        values = self._fair(rows)[list(CohortScore._fields)].to_numpy(float)
        scores = list(map(CohortScore._make, np.nan_to_num(values, nan=self.metric.chance)))
        return pool(scores, metric or self.metric, difference="baseline" in rows)

    def _comparisons(self, differences: pd.DataFrame, family: int) -> pd.DataFrame:
        """Each pair's rows. The one that sums the pair up also has an interval that allows for `family`."""
        each = differences.rename(columns={"value": "difference"}).drop(columns="weight")
        each[_ADJUSTED], summaries = np.nan, []
        for (model, baseline), rows in differences.groupby(["model", "baseline"], sort=False):
            if (fair := self._fair(rows)).empty:
                continue
            pooled = self._pooled(rows)
            ends = allowing_for(family, pooled).within(self.metric, difference=True)[1:]
            if self._has_pooled_row(rows):
                pair = {"cohort": POOLED, "model": model, "baseline": baseline, "metric": self.metric.name}
                sizes = {"n": fair["n"].sum(), "cohorts": pooled.cohorts}
                summaries.append(
                    pair | pooled.as_difference() | sizes | dict(zip(_ADJUSTED, ends, strict=True))
                )
            else:
                each.loc[fair.index, _ADJUSTED] = ends
        return pd.concat([each, pd.DataFrame(summaries)], ignore_index=True) if summaries else each

    def _ranking(self, published: pd.DataFrame) -> pd.DataFrame:
        fair, chance = self._fair(published), self.metric.chance
        expected, rows = in_all_cohorts(fair.fillna({"value": chance})), []
        for model, scores in fair.groupby("model", sort=False):
            pooled = self._pooled(scores)
            low, high = allowing_for(len(expected), pooled).low, pooled.here_high
            several = self._has_pooled_row(published[published["model"] == model])
            rows.append(
                {"cohort": POOLED if several else scores["cohort"].item(), "model": model}
                | {"metric": self.metric.name, "n": scores["n"].sum(), "in_all_cohorts": expected[model]}
                | pooled._asdict()
                | {"beats_chance": "yes" if low > chance else "no" if high <= chance else "not shown"}
            )
        table = pd.DataFrame(rows).drop(columns=["next_low", "next_high", "tau2"])
        ranked = table["in_all_cohorts"].where(2 * table["cohorts"] >= table["cohorts"].max())
        table["rank"] = (ranked / ROUNDING).round().rank(method="min", ascending=False)
        table["in_all_cohorts"] = table["in_all_cohorts"].clip(*self.metric.bounds)
        return table.sort_values(["rank", "value", "model"], ascending=[True, False, True])

    def _against(self, best: str, published: pd.DataFrame) -> pd.DataFrame:
        """Each other signature minus the best, in each cohort that scored both."""
        values, parts = self.assessed["published_scores"], []
        for name in published.loc[published["model"] == best, "cohort"]:
            rows = values[(values["cohort"] == name) & values["model"].isin(published["model"])]
            each = {
                model: part.set_index("sample")["score"] for model, part in rows.groupby("model", sort=False)
            }
            cohort, outcome = self.cohorts[name], self.cohorts[name].info.outcome
            if best in self.classes:
                cohort = class_against_rest(cohort, self.classes[best])
                outcome = cohort.info.outcome
            elif "_differences" in self.assessed and name in set(self.assessed["_differences"]["cohort"]):
                outcome = self.assessed.signatures[LEAD].outcome  # with its horizon, as for their scores
            scored = ScoredSamples(name, cohort.design.loc[each[best].index], outcome, self.study.seed)
            scores = {model: scored.array(score) for model, score in each.items()}
            pairs = [(model, best) for model in scores if model != best]
            parts.append(paired_difference(scored.scorer, scores, pairs).assign(cohort=name))
        return pd.concat(parts, ignore_index=True)

    def _pooled_at_target(self, published: pd.DataFrame) -> pd.DataFrame:
        """The specificity at the target sensitivity, or the reverse. Each cohort has its own threshold."""
        if not (self.study.decision and self.study.decision.has_target):
            return pd.DataFrame()
        measure, calls = self.study.decision.other_measure, self.assessed["thresholds"]
        calls = calls[calls["measure"] == measure].merge(published[["cohort", "model", "weight"]])
        return pd.DataFrame(
            {"cohort": POOLED, "model": model, "estimate": estimate, "measure": measure}
            | Estimate(*self._pooled(rows, SHARE)[:3])._asdict()
            for (model, estimate), rows in calls.groupby(["model", "estimate"], sort=False)
            if self._has_pooled_row(rows)
        )


def allowing_for(comparisons: int, pooled: Pooled) -> Estimate:
    """The interval in these cohorts, with arms that are long enough for Bonferroni's level."""
    longer = NormalDist().inv_cdf(1 - ALPHA / 2 / comparisons) / Z
    ends = pooled.value + longer * (np.array([pooled.here_low, pooled.here_high]) - pooled.value)
    return Estimate(pooled.value, *ends)


def in_all_cohorts(scores: pd.DataFrame) -> pd.Series:
    """By model, the pooled score to expect had it been scored in every cohort, since some cohorts are harder.

    It is from the weighted least squares of score on model and cohort. A model that was scored in every
    cohort keeps its own pooled score.
    """
    values = scores.pivot(index="model", columns="cohort", values="value")
    sizes = scores.groupby("cohort")["weight"].first()[values.columns].to_numpy()
    weights, known = values.notna().to_numpy() * sizes, values.fillna(0).to_numpy()
    shares = weights / weights.sum(axis=1, keepdims=True)
    means = (shares * known).sum(axis=1)
    normal = np.diag(weights.sum(axis=0)) - weights.T @ shares
    ease = np.linalg.lstsq(normal, (weights * (known - means[:, None])).sum(axis=0), rcond=1e-10)[0]
    return pd.Series(means - shares @ ease + np.average(ease, weights=sizes), values.index)
