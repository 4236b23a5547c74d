"""What a panel is compared with: no information, sample columns alone, and the two together."""

from dataclasses import dataclass, replace

from bloodsig.models.fold import ADJUST_FOR, Fold
from bloodsig.models.model import Inputs, Linear
from bloodsig.models.panels import Panel

MEAN = "mean"


@dataclass(frozen=True)
class Mean(Linear):
    def inputs(self, fold: Fold) -> Inputs:
        return Inputs()


@dataclass(frozen=True)
class ColumnsAlone(Linear):
    """The set of sample columns that has this model's name."""

    def inputs(self, fold: Fold) -> Inputs:
        if self.name in (ADJUST_FOR, "cells"):
            return Inputs(free=(self.name,))
        return Inputs(penalised=(self.name,))


@dataclass(frozen=True)
class PanelWithColumns(Linear):
    panel: Panel
    columns: str

    def inputs(self, fold: Fold) -> Inputs:
        if self.columns == "cells":
            return replace(self.panel.inputs(fold), free=(self.columns,))
        return replace(self.panel.inputs(fold), penalised=(self.columns,))
