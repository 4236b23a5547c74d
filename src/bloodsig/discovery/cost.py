"""What discovery should cost, in CPU seconds on the machine of docs/performance.md.

The constants are fitted to timings; `make benchmark` holds them to a factor of 2.
"""

from collections.abc import Sequence

from bloodsig.discovery.data import DiscoveryData
from bloodsig.discovery.splits import Splits
from bloodsig.discovery.units import ALL_ROWS, QUARTERS, Unit
from bloodsig.models.comparators import BLEND_FOLDS
from bloodsig.models.selectors.stability import PATH_LENGTH, SUBSAMPLE_SCREEN
from bloodsig.table_codes import CELLS


def unit_seconds(splits: Splits, unit: Unit) -> float:
    data = splits.data
    n, p = data.x.shape
    if unit.kind == "power":
        rows = n * (1 - 1 / splits.test_count) * unit.size / QUARTERS
        return (
            0.02 + (splits.test_count + 2) * _fold_seconds(data) + splits.test_count * _selecting(data, rows)
        )
    folds = splits.test_count if unit.draw else splits.count
    share = 1 - (unit.fold != ALL_ROWS) / folds
    if unit.kind != "within" and splits.keeps_cohorts_whole:
        share = float((splits.observed[0] != unit.fold).mean())
    rows = n * share * unit.size / QUARTERS
    seconds = _fold_seconds(data) + _selecting(data, rows)
    if unit.kind == "ranks":  # several cohorts are each ranked twice, for all folds
        seconds += 3e-8 * n * p * min(1, 2 / len(data.cohort_names))
    if unit.kind == "all_rows":
        seconds += folds * (0.001 + 8e-6 * n)
    if unit.is_estimate:
        seconds += 0.015 + 1.5e-8 * rows * p + 2.5e-11 * rows**2 * p + 3e-10 * rows**3
        seconds += splits.knows_case_mix * _selecting(data, rows)
        if data.markers or CELLS in data.columns:
            seconds += BLEND_FOLDS * _selecting(data, rows * (1 - 1 / BLEND_FOLDS))
    return seconds


def unit_groups(splits: Splits, units: Sequence[Unit]) -> list[int]:
    """A number for each unit. Those with one number share prepared cohorts, if they run in one task."""
    if not splits.keeps_cohorts_whole:
        return list(range(len(units)))
    own = ("within", "power")  # these split or change the cohorts
    shared = [u if u.kind in own else (u.kind, u.fold * (u.kind != "ranks")) for u in units]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(shared))}
    return [numbers[key] for key in shared]


def other_seconds(data: DiscoveryData) -> float:
    """Everything around the units: reading, summaries, the signatures and the report."""
    return 3.5 + 4e-7 * data.x.size + (len(data.cohort_names) - 1) * (0.4 + 6e-5 * data.x.shape[1])


def _fold_seconds(data: DiscoveryData) -> float:
    cohorts = len(data.cohort_names)  # several are prepared once for a fold's permutations
    return 0.002 + data.x.size * (5e-10 + 1.5e-8 * (data.batches is not None) / cohorts**2)


def _selecting(data: DiscoveryData, rows: float) -> float:
    classes = len(data.labels.each_score())  # each is selected for, and makes the model slower to fit
    fitting = 0.004 * classes * (classes > 1)
    return sum(classes * _selector_seconds(data, model, rows) + fitting for model in data.settings.models)


def _selector_seconds(data: DiscoveryData, model: str, rows: float) -> float:
    settings = data.settings
    p = data.x.shape[1] if data.candidates is None else len(data.candidates)
    screened = min(p, settings.screen or p)
    if model == "stability":
        path = min(2 * p, settings.screen, SUBSAMPLE_SCREEN) if settings.screen else 2 * p
        return 0.002 + 2.5e-9 * min(rows / 2, PATH_LENGTH) * (rows + 60) * path + 1.7e-9 * rows * p
    if model == "markov_blanket":
        searched = 10 * screened if settings.consensus == "folds" else 2.7 * p
        classified = data.labels.outcome.log_loss and len(data.cohort_names) == 1
        each = (
            0.02
            if settings.engine == "pyimpetus"
            else (0.8e-6 if classified else 1.6e-6) * (rows / 77) ** 1.33
        )
        return 0.002 + 2e-9 * rows * p + searched * each * settings.simulations / 5
    return 0.001 + 1e-9 * rows * p
