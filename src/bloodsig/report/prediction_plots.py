"""Predictions against outcomes, as rows of the `predictions` table."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bloodsig.report.drawing import BLUE, SERIES, Mark, describe
from bloodsig.report.plots import diagonal, points


def observed_against_predicted(
    ax: Axes, rows: pd.DataFrame, title: str, outcome: str, mark: Mark = SERIES[0]
) -> None:
    points(ax, rows["predicted"], rows["observed"], mark)
    diagonal(ax)
    describe(ax, title, f"Predicted {outcome}", f"Observed {outcome}")


def roc_points(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates, with equal predictions as one step. NaN without both classes."""
    steps = rows.groupby("predicted")["observed"].agg(["sum", "size"])[::-1].cumsum()
    cases = np.r_[0, steps["sum"]]
    controls = np.r_[0, steps["size"]] - cases
    return controls / (controls[-1] or np.nan), cases / (cases[-1] or np.nan)


def roc(ax: Axes, rows: pd.DataFrame, title: str, colour: str = BLUE) -> None:
    """A curve for each repeat."""
    repeats = rows.groupby("repeat")
    for _, own in repeats:
        ax.plot(*roc_points(own), color=colour, alpha=max(0.2, len(repeats) ** -0.5))
    _unit_square(ax)
    describe(ax, title, "1 \N{MINUS SIGN} specificity", "Sensitivity")


def calibration(ax: Axes, bins: pd.DataFrame, title: str, binary: bool) -> None:
    ax.vlines(bins["predicted"], bins["low"], bins["high"], color=BLUE, lw=0.8)
    ax.plot(bins["predicted"], bins["observed"], **SERIES[0].style(4))
    if binary:
        _unit_square(ax)
        describe(ax, title, "Predicted probability", "Share who are cases")
    else:
        diagonal(ax)
        describe(ax, title, "Mean prediction", "Mean outcome")


def _unit_square(ax: Axes) -> None:
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    diagonal(ax)
