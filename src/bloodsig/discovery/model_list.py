"""The models of a discovery study, as one list."""

from bloodsig.discovery.data import DiscoveryData
from bloodsig.models.all_features import AllFeatures
from bloodsig.models.comparators import BestGene, Blend, ColumnsAlone, Mean, PanelWithCovariates
from bloodsig.models.model import Model
from bloodsig.models.panels import GivenPanel, Panel, SelectedPanel
from bloodsig.results.models import combined
from bloodsig.study.discovery import GIVEN_PANEL
from bloodsig.table_codes import (
    ADJUST_FOR,
    ALL_FEATURES,
    BEST_GENE,
    CELLS,
    COVARIATES,
    GIVEN,
    MEAN,
)


def selected_panels(data: DiscoveryData) -> list[Panel]:
    return [SelectedPanel(name, data.design.estimate) for name in data.settings.selectors]


def panels(data: DiscoveryData) -> list[Panel]:
    """Those that become signatures. A given panel may have been chosen on these people."""
    given = [] if data.given is None else [GivenPanel(GIVEN_PANEL, GIVEN, data.given)]
    return [*selected_panels(data), *given]


def tested_models(data: DiscoveryData) -> list[Model]:
    """Those that the permutation test needs."""
    return [*panels(data), *([ColumnsAlone(ADJUST_FOR)] if ADJUST_FOR in data.columns else [])]


def all_models(data: DiscoveryData) -> list[Model]:
    models = [*tested_models(data), Mean(MEAN), AllFeatures(ALL_FEATURES)]
    models += [] if data.settings.paper else [BestGene(BEST_GENE)]
    if COVARIATES in data.columns:
        models.append(ColumnsAlone(COVARIATES))
        models += [PanelWithCovariates(combined(panel.name, COVARIATES), panel) for panel in panels(data)]
    if CELLS in data.columns or data.markers:
        cells, genes = ColumnsAlone(CELLS), panels(data)
        models += [cells, *(Blend(combined(one.name, CELLS), (one, cells), (*genes, cells)) for one in genes)]
    return models
