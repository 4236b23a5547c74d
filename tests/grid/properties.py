"""What must hold in every cell of the grid. Each property gives the faults that it finds."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bloodsig.pipeline.results import Results
from bloodsig.randomness import stream
from tests.grid import recomputed
from tests.grid.recomputed import KEY, PROBABILITIES, predictions
from tests.grid.studies import GENES, LEVELS, Cell, Cohort, Study, folds_held_fixed

PERMUTATIONS = 19
ROUNDING = 2e-4  # expression is held in single precision, and the solvers stop at a tolerance
# Counting each sample twice narrows an interval to 0.71 of its width. The draws move one a little too.
LEAST_WIDTH, LEAST_TYPICAL_WIDTH = 0.78, 0.95
SAME_MODEL, SIMILAR_MODEL = 1e-3, 0.05  # the mean change in its predictions, in their SDs
_NAMES = [*KEY, "metric", "baseline", "measure", "null_model", "variable", "group", "feature", "kind", "bin"]
_NAMES += ["class", "against", "features"]
_SCORES = {
    "performance": "value",
    "pooled_performance": "value",
    "comparisons": "difference",
    "thresholds": "value",
}


def _unequal(pairs: Iterable[tuple[tuple, float, float]], tolerance: float) -> Iterator[str]:
    for what, stated, expected in pairs:
        if not np.isclose(stated, expected, 0, tolerance, equal_nan=True):
            yield f"{' '.join(map(str, what))}: {stated:.6g}, not {expected:.6g}"


def _keyed(table: pd.DataFrame) -> pd.DataFrame:
    names = [name for name in _NAMES if name in table]
    return table.set_index(pd.MultiIndex.from_frame(table[names].astype(str).fillna("")))


def _is_random(key: tuple) -> bool:
    """Random genes are drawn by their place in the panel and in the table."""
    return any(part.endswith("_on_random_genes") for part in key)


def _scores(results: Results, rename: dict[str, str] | None = None) -> dict[tuple, float]:
    return {
        (name, *(part if rename is None else rename.get(part, part) for part in key)): value
        for name, column in _SCORES.items()
        if name in results.tables
        for key, value in _keyed(results.tables[name])[column].dropna().items()
        if not _is_random(key)
    }


def _changed(before: dict[tuple, float], after: dict[tuple, float]) -> Iterator[str]:
    keys = sorted(before.keys() | after.keys())
    return _unequal(((key, after.get(key, np.nan), before.get(key, np.nan)) for key in keys), ROUNDING)


def _predicted(results: Results) -> pd.Series:
    table = predictions(results)
    table = table[~table["model"].str.endswith("_on_random_genes")]
    if (of_classes := table["predicted"].isin(LEVELS)).any():
        log_odds = np.log(table[PROBABILITIES[-1]] / table[PROBABILITIES[0]])
        table = table.assign(predicted=table["predicted"].mask(of_classes, log_odds))
    return table.set_index([*KEY, "repeat", "sample"])["predicted"].astype(float).sort_index()


def planted_signal_is_found(study: Study, results: Results) -> Iterator[str]:
    if results.signature:
        if _overall(results) != "yes":
            yield results.verdict
        if not set(panel := results.signature.panel.index) & {*study.up, *study.down}:
            yield f"The panel is {sorted(panel)}."
    metric = (outcome := results.study.predicted_outcome).metric(outcome.pooled)
    rows = results.tables["performance"].query("model == 'planted' and metric == @metric.name")
    if set(rows.loc[rows["low"] > metric.chance, "cohort"]) != {cohort.name for cohort in study.cohorts}:
        yield "The planted genes' own score does not beat chance in every cohort."


def numbers_follow_from_predictions(study: Study, results: Results) -> Iterator[str]:
    for numbers in (recomputed.scores, recomputed.thresholds, recomputed.counts):
        yield from _unequal(numbers(study, results), 1e-6)


def order_and_names_change_no_score(study: Study, results: Results) -> Iterator[str]:
    rng = stream(0, "order")
    genes = dict(zip(GENES, (f"OTHER{number}" for number in rng.permutation(len(GENES))), strict=True))
    names = {cohort.name: f"place{9 - number}" for number, cohort in enumerate(study.cohorts)}

    def changed(cohort: Cohort) -> Cohort:
        samples = cohort.samples
        # A person's samples keep their order, by which the selectors shuffle them.
        places = pd.Series(rng.random(len(samples)), samples.index).groupby(samples["person"]).cumsum()
        samples = samples.loc[places.sort_values().index]
        samples = samples.assign(person=[f"{int(p[1:]) % 7}-{p[1:]}" for p in samples["person"]])
        ids = dict(
            zip(samples.index, (f"X{n}{cohort.name[-1]}" for n in rng.permutation(len(samples))), strict=True)
        )
        expression = cohort.expression.iloc[rng.permutation(len(samples)), rng.permutation(len(GENES))]
        return Cohort(
            names[cohort.name], cohort.role, expression.rename(index=ids, columns=genes), samples.rename(ids)
        )

    up, down = ([genes[gene] for gene in side[::-1]] for side in (study.up, study.down))
    other = replace(study, cohorts=[changed(cohort) for cohort in study.cohorts[::-1]], up=up, down=down)
    return _changed(_scores(results), _scores(other.run(), {new: old for old, new in names.items()}))


def _mirrored(study: Study) -> Study | None:
    if "classes" in study.outcome:  # which have no order to reverse
        return replace(study, outcome=study.outcome | {"classes": study.outcome["classes"][::-1]})
    outcome, study = study.outcome, replace(study, up=study.down, down=study.up)
    if "case" in outcome:
        swapped = outcome | {"case": outcome["control"], "control": outcome["case"]}
        return replace(study, outcome=swapped, decision={"specificity": 0.8, "prevalence": 0.8})
    if "order" in outcome:
        return replace(study, outcome=outcome | {"order": outcome["order"][::-1]})
    if outcome == {"column": "severity"}:
        return study.with_each_cohort(lambda c: replace(c, samples=c.samples.eval("severity = -severity")))
    return None  # an event has no opposite


def swapping_case_and_control_mirrors_it(study: Study, results: Results) -> Iterator[str]:
    if not (mirrored := _mirrored(study)):
        return
    other = mirrored.run()
    pairs = [("sensitivity", "specificity"), ("ppv", "npv")]
    opposite = dict(pairs) | {second: first for first, second in pairs}
    if order := study.outcome.get("order"):
        opposite |= {f"auroc_{a}": f"auroc_{b}" for a, b in zip(order[-2::-1], order[:0:-1], strict=True)}
    of_cases_alone = {"auprc", "lr_positive", "lr_negative"}
    before, after = (
        {key: value for key, value in scores.items() if of_cases_alone.isdisjoint(key)}
        for scores in (_scores(results), _scores(other, opposite))
    )
    yield from _changed(before, after)
    sign = -1 if "classes" in study.outcome else 1
    for key, sums in (_predicted(results) + sign * _predicted(other)).groupby(KEY):
        yield from _unequal(
            [((*key, "range of a prediction plus its mirror"), np.ptp(sums), 0)], 10 * ROUNDING
        )


def repeating_samples_narrows_no_interval(study: Study, results: Results) -> Iterator[str]:
    def twice(cohort: Cohort) -> Cohort:
        expression, samples = (
            pd.concat([t, t.add_suffix("b", axis=0)]) for t in (cohort.expression, cohort.samples)
        )
        return replace(cohort, expression=expression, samples=samples)

    other = study.with_each_cohort(twice).run()
    # A selector that draws samples can choose other genes, and ComBat shrinks less. Another model has another
    # interval, so a similar one is held only to the typical width.
    both = pd.concat([_predicted(results), _predicted(other)], axis=1, keys=["before", "after"]).dropna()
    moved = (both["after"] - both["before"]).abs().groupby("model").mean()
    changed, refitted = (
        set(moved.index[moved > limit * both["before"].groupby("model").std() + 1e-9])
        for limit in (SAME_MODEL, SIMILAR_MODEL)
    )
    of_similar_models: list[float] = []
    for name, table in results.tables.items():
        for prefix in ("", "here_", "d_", "r_", "difference_") if name != "kaplan_meier" else ():
            if f"{prefix}low" not in table or table.empty:
                continue
            pair = _keyed(table), _keyed(other.tables[name])
            before, after = (each.eval(f"{prefix}high - {prefix}low") for each in pair)
            before = before[np.isfinite(before)]  # a likelihood ratio's can have no upper end
            if "value" in table:  # near a ceiling, an interval's width follows its estimate
                after = after.mask(
                    (pair[1]["value"] - pair[0]["value"]).abs().reindex(after.index) > 0.05 * after
                )
            if "interval" in table:  # Newcombe's takes over from the bootstrap's above a score of 0.9
                after = after.where(pair[1]["interval"] == pair[0]["interval"].reindex(after.index))
            ratios = (after / before[before > 0.01]).dropna()
            ratios = ratios[[refitted.isdisjoint(key) and not _is_random(key) for key in ratios.index]]
            same = np.array([changed.isdisjoint(key) for key in ratios.index], bool)
            of_similar_models += ratios[~same].tolist()
            if (ratios := ratios[same]).median() < LEAST_TYPICAL_WIDTH:
                yield f"{name} {prefix}low: the median interval keeps {ratios.median():.2f} of its width"
            for key, ratio in ratios[ratios < LEAST_WIDTH].items():
                yield f"{name} {' '.join(key)}: the interval keeps {ratio:.2f} of its width"
    if of_similar_models and (typical := np.median(of_similar_models)) < LEAST_TYPICAL_WIDTH:
        yield f"Of the models that changed a little, the median interval keeps {typical:.2f} of its width"


def a_constant_changes_no_ranking(study: Study, results: Results) -> Iterator[str]:
    last = study.cohorts[-1]
    other = replace(study, cohorts=[*study.cohorts[:-1], replace(last, expression=last.expression + 3)]).run()
    both = pd.concat([_predicted(results), _predicted(other)], axis=1, keys=["before", "after"])
    for key, run in both.groupby([*KEY, "repeat"]):
        fall = -run.sort_values(["before", "after"])["after"].diff().fillna(0).min()
        if run.isna().any(axis=None) or fall > 10 * ROUNDING:
            yield f"{' '.join(map(str, key))}: two samples change places, by {fall:.3g}"


Property = Callable[[Study, Results], Iterable[str]]
OF_ONE_RUN: list[Property] = [planted_signal_is_found, numbers_follow_from_predictions]
OF_TWO_RUNS: list[Property] = [
    order_and_names_change_no_score,
    swapping_case_and_control_mirrors_it,
    repeating_samples_narrows_no_interval,
    a_constant_changes_no_ranking,
]


def faults(cell: Cell, properties: Iterable[Property]) -> dict[str, list[str]]:
    study = Study.of(cell)
    with folds_held_fixed():
        results = study.run(PERMUTATIONS)
        return {each.__name__: list(each(study, results)) for each in properties}


def noise_gets_a_yes(cell: Cell, seed: int) -> bool:
    """With no discovery there is no verdict, so it is the published signature's lead over chance."""
    results = Study.of(cell, seed, effect=0).run(PERMUTATIONS)
    if cell.discovery:
        return _overall(results) == "yes"
    metric = (outcome := results.study.predicted_outcome).metric(outcome.pooled)
    name, low = ("pooled_performance", "here_low") if cell.validation > 1 else ("performance", "low")
    return (
        results.tables[name].query("model == 'planted' and metric == @metric.name")[low].item()
        > metric.chance
    )


def _overall(results: Results) -> str:
    return results.tables["verdict"].query("check == 'overall'")["answer"].item()
