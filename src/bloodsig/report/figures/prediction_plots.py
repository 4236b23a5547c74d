"""Predictions against outcomes, as rows of the `predictions` table."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bloodsig.report.figures.drawing import BLUE, SERIES, Mark, describe
from bloodsig.report.figures.plots import diagonal, points
from bloodsig.report.wording import labels, numbers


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


def calibration(ax: Axes, bins: pd.DataFrame, x: str, y: str, shares: bool = False) -> None:
    ax.vlines(bins["predicted"], bins["low"], bins["high"], color=BLUE, lw=0.8)
    ax.plot(bins["predicted"], bins["observed"], **SERIES[0].style(4))
    (_unit_square if shares else diagonal)(ax)
    describe(ax, "Calibration", x, y)


def write_score(ax: Axes, scores: pd.DataFrame) -> None:
    """A row of the `performance` table, in the corner that a good model leaves empty."""
    for row in scores.itertuples():
        text = f"{labels.metric(row.metric)} {numbers.number(row.value)}"
        bounds = numbers.span(row.low, row.high)
        lines = [text] if bounds == numbers.BLANK else [text, f"({bounds})"]
        for up, line in enumerate(reversed(lines)):
            y = (0.07 + 0.14 * up) * ax.figure.dpi / ax.bbox.height
            ax.text(0.99, y, line, ha="right", size=8, transform=ax.transAxes)


def _unit_square(ax: Axes) -> None:
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    diagonal(ax)
