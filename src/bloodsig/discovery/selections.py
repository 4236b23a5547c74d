"""What each selector chose, fold by fold, and how far the folds agree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bloodsig.discovery.fold_results import FoldResults
from bloodsig.models.panels import Panel
from bloodsig.results.result_tables import ResultTables


def describe_selections(fold_results: FoldResults, beat_chance: list[str], results: ResultTables) -> None:
    """Decoys cannot tell that every gene is false, so only a panel that beats chance gets their estimate."""
    table = pd.DataFrame(selector_row(fold_results, model) for model in fold_results.panels)
    table["false_discovery"] = table["false_discovery"].where(table["model"].isin(beat_chance))
    frequencies = pd.concat(_frequencies(fold_results, model) for model in fold_results.panels)
    results.add({"selectors": table, "selection_frequency": frequencies})
    for row in table[table["empty_folds"] > 0].itertuples():
        results.about("performance").say(
            "warning",
            f"No gene was selected in {row.empty_folds} of {row.folds} folds, which predict the "
            "training mean.",
            model=row.model,
        )


def selector_row(fold_results: FoldResults, model: Panel) -> dict[str, Any]:
    data, panels = fold_results.data, fold_results.fold_panels(model)
    sizes = np.array([len(panel) for panel in panels])
    selected = model.name in data.settings.selectors
    final = fold_results.on_all(model).loc[0] if selected else {}
    candidates = np.arange(data.x.shape[1]) if data.candidates is None else data.candidates
    among = [np.searchsorted(candidates, panel) for panel in panels]
    return {
        "model": model.name,
        "panel_size": len(fold_results.panel(model).columns),
        "folds": len(panels),
        "empty_folds": int((sizes == 0).sum()),
        "mean_fold_size": sizes.mean(),
        "largest_fold_size": sizes.max(),
        "overlap_index": overlap_index(among, len(candidates)) if selected else np.nan,
        **{name: float(final.get(name, np.nan)) for name in ("jaccard", "cutoff", "false_discovery")},
        "lead": model is fold_results.lead,
        "margin": fold_results.margins.get(model.name, 0.0),
    }


def _frequencies(fold_results: FoldResults, model: Panel) -> pd.DataFrame:
    """Every feature that a fold or the final panel holds."""
    features = fold_results.data.cohort.features
    table = pd.DataFrame({"model": model.name, "feature": features.index, "symbol": features["symbol"].array})
    table["frequency"] = selection_frequency(fold_results.fold_panels(model), len(table))
    table["in_panel"] = table.index.isin(fold_results.panel(model).columns)
    used = table[table["in_panel"] | (table["frequency"] > 0)]
    return used.sort_values("frequency", ascending=False, kind="stable")


def selection_frequency(panels: Sequence[np.ndarray], features: int) -> np.ndarray:
    return np.bincount(np.concatenate(panels).astype(int), minlength=features) / len(panels)


def overlap_index(panels: Sequence[np.ndarray], features: int) -> float:
    """The stability index of Nogueira et al. (2018): 1 for identical panels, and 0 for random ones.

    It is undefined, so NaN, if every panel is empty or holds every feature.
    """
    frequency = selection_frequency(panels, features)
    by_chance = frequency.mean() * (1 - frequency.mean())
    if not by_chance:
        return np.nan
    return float(1 - len(panels) / (len(panels) - 1) * (frequency * (1 - frequency)).mean() / by_chance)
