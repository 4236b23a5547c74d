"""Running work units: everything that learns is redone on each unit's training rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from bloodsig.discovery.assay import ReferenceGenes
from bloodsig.discovery.data import DiscoveryData
from bloodsig.discovery.left_out import LeftOutCohort, with_case_mix
from bloodsig.discovery.model_list import all_models, panels, selected_panels, tested_models
from bloodsig.discovery.plan import Plan
from bloodsig.discovery.simulated_outcomes import plant, planted_effects
from bloodsig.discovery.technical_models import RandomGenes, has_ct, has_many_features, predict_from_summaries
from bloodsig.discovery.units import QUARTERS, Kind, Unit, UnitOutput
from bloodsig.models.fold import Fold, Samples
from bloodsig.models.model import LinearFit
from bloodsig.models.panels import GivenPanel, Panel, SelectedPanel
from bloodsig.outcomes.resampling import draw_folds
from bloodsig.randomness import stream
from bloodsig.results.models import as_assay, at_training_mix, on_random_genes, on_ranks, sized
from bloodsig.study.discovery import RATIO
from bloodsig.table_codes import ADJUST_FOR, TECHNICAL

CURVE_SIZES = (1, 2, 3, 5, 10, 20, 30)


def run_units(plan: Plan, numbers: Sequence[int], jobs: int = 1) -> UnitOutput:
    """Run these of the plan's units, fold by fold, since a left-out cohort's permutations share matrices.

    Threads share the data, and the kernels release the GIL.
    """

    def run(unit: Unit) -> UnitOutput:
        output = UnitOutput([unit._asdict()])
        _WORK[unit.kind](plan, unit, output)
        return output

    units = sorted((plan.units[number] for number in numbers), key=lambda unit: (unit.kind, unit.fold))
    return UnitOutput.join(Parallel(jobs, prefer="threads")(map(delayed(run), units)))


def _hold_out(plan: Plan, unit: Unit, output: UnitOutput) -> None:
    data = plan.data.permuted(unit.draw)
    test = plan.splits.folds(data, unit.draw, unit.repeat) == unit.fold
    fold, held_out = data.split(test, *unit.identity)
    if unit.size < QUARTERS:
        rng = stream(data.seed, "curve", unit.repeat, unit.fold)
        fold = fold.take(draw_folds(fold.labels, QUARTERS, rng) < unit.size)
    # The other units only give ranks within a cohort, which its case mix does not move.
    left_out = _left_out(plan, fold, held_out, test) if unit.is_estimate else None
    references = ReferenceGenes(data, fold) if unit.is_estimate else None
    for model in all_models(data) if unit.is_estimate else tested_models(data):
        fitted = model.fit(fold)
        predicted = fitted.predict(held_out)
        if left_out:
            output.predicted(unit, at_training_mix(model.name), test, predicted)
            predicted = left_out.predict(model, fitted)
        output.predicted(unit, model.name, test, predicted)
        if (
            references
            and isinstance(model, Panel)
            and (assayed := references.as_assay(model.select(fold), held_out))
        ):
            by_assay = (
                replace(left_out, samples=assayed).predict(model, fitted)
                if left_out
                else fitted.predict(assayed)
            )
            output.predicted(unit, as_assay(model.name), test, by_assay)
        if unit.is_estimate and isinstance(model, SelectedPanel):
            for size, cut in _cut_to_sizes(model, fold).items():
                at_size = predicted if cut is None else cut.predict(held_out)
                output.predicted(unit._replace(size=size), sized(model.name), test, at_size)
    if unit.is_estimate:
        output.selected(unit, fold)
        for name, predicted in _technical_predictions(data, fold, test, held_out).items():
            output.predicted(unit, name, test, predicted)


def _technical_predictions(
    data: DiscoveryData, fold: Fold, test: np.ndarray, held_out: Samples
) -> dict[str, np.ndarray]:
    """By model. There are none in a study that the technical check cannot judge."""
    many_features = has_many_features(data).any()
    if not many_features and not has_ct(data).any():
        return {}
    genes = np.concatenate([panel.select(fold).columns for panel in panels(data)])
    predicted = {TECHNICAL: predict_from_summaries(data, fold, test, genes)}
    if many_features:
        random_genes = RandomGenes(fold, genes)
        for panel in panels(data):
            predicted[on_random_genes(panel.name)] = random_genes.predict(panel.fit(fold), held_out)
    return predicted


def _left_out(plan: Plan, fold: Fold, held_out: Samples, test: np.ndarray) -> LeftOutCohort | None:
    labels = plan.data.labels
    if not plan.splits.knows_case_mix:
        return None
    return LeftOutCohort(fold, held_out, labels.outcome.response(labels.y[test]).mean(axis=0))


def _cut_to_sizes(model: SelectedPanel, fold: Fold) -> dict[int, LinearFit | None]:
    """The fold's panel cut to each size of the curve, and refitted; None where that is the whole panel."""
    inputs, cap = model.inputs(fold), fold.settings.max_features
    sizes = sorted({min(size, cap or size) for size in CURVE_SIZES} | ({cap} if cap else set()))
    sizes = [size for size in sizes if size > 1 or model.name != RATIO]
    return {
        size: replace(inputs, panel=inputs.panel.best(size)).fit(fold, fold.stream("size", model.name))
        if size < len(inputs.panel.columns)
        else None
        for size in sizes
    }


def _on_ranks(plan: Plan, unit: Unit, output: UnitOutput) -> None:
    test = plan.splits.observed[unit.repeat - 1] == unit.fold
    fold, held_out = plan.data.split(test, *unit.identity, ranks=True)
    left_out = _left_out(plan, fold, held_out, test)
    for model in panels(plan.data):
        predicted = model.fit(fold).predict(held_out)
        predicted = left_out.at_its_mean(predicted) if left_out else predicted
        output.predicted(unit._replace(kind="held_out"), on_ranks(model.name), test, predicted)


def _within_cohorts(plan: Plan, unit: Unit, output: UnitOutput) -> None:
    test = plan.splits.within_cohorts[unit.repeat - 1] == unit.fold
    fold, held_out = plan.data.split(test, *unit.identity)
    for model in selected_panels(plan.data):
        output.predicted(unit, model.name, test, model.fit(fold).predict(held_out))


def _planted(plan: Plan, unit: Unit, output: UnitOutput) -> None:
    """The permutation test's statistic, for the best selector."""
    splits = plan.splits if unit.size == QUARTERS else plan.half
    assert splits
    if unit.repeat:
        wanted = planted_effects(splits.data.labels)[unit.repeat - 1]
        data, reached = plant(splits.data, wanted, stream(splits.data.seed, *unit.identity))
    else:
        data, reached = splits.data.permuted(unit.draw), np.nan
    folds, labels = splits.folds(data, unit.draw, 1), data.labels
    models = [model for model in tested_models(data) if not isinstance(model, GivenPanel)]
    predicted = np.empty((len(models), len(folds), len(labels.outcome.predicted_columns)))
    for number in np.unique(folds):
        fold, held_out = data.split(folds == number, *unit.identity, number)
        predicted[:, folds == number] = [model.fit(fold).predict(held_out) for model in models]
    scores = {model.name: splits.statistic(labels, run) for model, run in zip(models, predicted, strict=True)}
    baseline = scores.pop(ADJUST_FOR, 0)
    row = {"statistic": max(scores.values()) - baseline, "reached": reached, "people": labels.people}
    output.planted.append(unit._asdict() | row)


def _select_on_all(plan: Plan, unit: Unit, output: UnitOutput) -> None:
    data, splits = plan.data.permuted(unit.draw), plan.splits
    whole, everyone = data.all_rows(*unit.identity), np.ones(len(data.x), bool)
    held_out = splits.as_held_out(whole.train)
    for model in selected_panels(data):
        for repeat in range(1, 2) if unit.draw else range(splits.test_repeat, splits.repeats + 1):
            refit, folds = unit._replace(repeat=repeat), splits.folds(data, unit.draw, repeat)
            predicted = model.inputs(whole).refit_across(
                whole, folds, model.name, *refit.identity, held_out=held_out
            )
            if splits.knows_case_mix and not unit.draw:
                predicted = with_case_mix(predicted, model.fit(whole), whole)
            output.predicted(refit, model.name, everyone, predicted)
    output.selected(unit, whole)


_WORK: dict[Kind, Callable[[Plan, Unit, UnitOutput], None]] = {
    "held_out": _hold_out,
    "all_rows": _select_on_all,
    "ranks": _on_ranks,
    "within": _within_cohorts,
    "power": _planted,
}
