"""The models of a discovery study, as one list."""

from bloodsig.evaluation.problem import Problem
from bloodsig.models.all_features import ALL_FEATURES, AllFeatures
from bloodsig.models.comparators import MEAN, ColumnsAlone, Mean, PanelWithColumns
from bloodsig.models.fold import ADJUST_FOR, CELLS, COVARIATES
from bloodsig.models.model import Model
from bloodsig.models.panels import GivenPanel, Panel, SelectedPanel
from bloodsig.study.discovery import GIVEN_PANEL

NESTED, LEFT_OUT, GIVEN = "nested", "left_out_cohort", "given_panel"


def panels(problem: Problem) -> list[Panel]:
    """Those that become signatures. A given panel may have been chosen on these people."""
    estimate = LEFT_OUT if problem.several else NESTED
    selected: list[Panel] = [SelectedPanel(name, estimate) for name in problem.settings.selectors]
    return selected + ([] if problem.given is None else [GivenPanel(GIVEN_PANEL, GIVEN, problem.given)])


def tested_models(problem: Problem) -> list[Model]:
    """Those that the permutation test needs."""
    return [*panels(problem), *([ColumnsAlone(ADJUST_FOR)] if ADJUST_FOR in problem.columns else [])]


def all_models(problem: Problem) -> list[Model]:
    models = [*tested_models(problem), Mean(MEAN), AllFeatures(ALL_FEATURES)]
    for name in (COVARIATES, CELLS):
        if name in problem.columns or (name == CELLS and problem.markers):
            models.append(ColumnsAlone(name))
            models += [PanelWithColumns(f"{panel.name}+{name}", panel, name) for panel in panels(problem)]
    return models
