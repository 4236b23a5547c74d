"""Predictions against outcomes, as rows of the `predictions` and `roc` tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bloodsig.outcomes.base import Outcome
from bloodsig.report.figures.drawing import DASHED, SERIES, Mark, describe
from bloodsig.report.figures.plots import boxes, diagonal, points
from bloodsig.report.wording import numbers


def observed_against_predicted(
    ax: Axes, rows: pd.DataFrame, title: str, outcome: str, mark: Mark = SERIES[0]
) -> None:
    points(ax, rows["predicted"], rows["observed"], mark)
    diagonal(ax)
    describe(ax, title, f"Predicted {outcome}", f"Observed {outcome}")


def roc(ax: Axes, curves: Iterable[tuple[pd.DataFrame, Mark]], title: str, marked: bool = False) -> None:
    """Each model's rows of the `roc` table, with a curve for each repeat. `marked` adds its mark's shape."""
    for rows, mark in curves:
        style = mark.style(3.5, "-") | {"markevery": (0.15, 0.3)} if marked else {"color": mark.colour}
        repeats = rows.groupby("repeat")
        for _, run in repeats:
            alpha = max(0.2, len(repeats) ** -0.5)
            ax.plot(1 - run["specificity"], run["sensitivity"], alpha=alpha, **style)
    _unit_square(ax)
    describe(ax, title, "1 \N{MINUS SIGN} specificity", "Sensitivity")


def by_level(ax: Axes, rows: pd.DataFrame, title: str, outcome: Outcome, colour: str) -> None:
    at = enumerate(outcome.order)
    boxes(ax, [(level, rows.loc[rows["observed"] == rank, "predicted"]) for rank, level in at], colour)
    top = len(outcome.order) - 1
    ax.set_ylim(-0.25 * top, 1.03 * top)  # with room for the score
    ax.set_yticks(range(0, top + 1, 1 + top // 6))
    describe(ax, title, f"Observed {outcome.column}", "Predicted level")


def time_against_risk(ax: Axes, rows: pd.DataFrame, title: str, outcome: Outcome, mark: Mark) -> None:
    for event, people in rows.groupby("event"):
        points(ax, people["predicted"], people["observed"], mark._replace(hollow=not event))
    ax.axhline(outcome.horizon or np.nan, **DASHED)
    ax.set(xlim=(-0.03, 1.03), ylim=(0, 1.3 * rows["observed"].max()))  # with room for the score
    describe(ax, title, "Predicted risk", outcome.column)


def calibration(
    ax: Axes, bins: pd.DataFrame, title: str, x: str, y: str, shares: bool = False, mark: Mark = SERIES[0]
) -> None:
    if len(bins):
        ax.vlines(bins["predicted"], bins["low"], bins["high"], color=mark.colour, lw=0.8)
        ax.plot(bins["predicted"], bins["observed"], **mark.style(4))
    (_unit_square if shares else diagonal)(ax)
    describe(ax, title if len(bins) else f"{title}: not scored", x, y)


def write_score(ax: Axes, metric: str, scores: pd.DataFrame, on_top: bool = False) -> None:
    """A row of the `performance` table, in the corner that a good model leaves empty."""
    high = ax.bbox.height / ax.figure.dpi
    for row in scores.itertuples():
        text, bounds = f"{metric} {numbers.number(row.value)}", numbers.span(row.low, row.high)
        lines = [text] if bounds == numbers.BLANK else [text, f"({bounds})"]
        for up, line in enumerate(reversed(lines)):
            y = (high - 0.14 * len(lines) + 0.03 if on_top else 0.07) + 0.14 * up
            ax.text(0.99, y / high, line, ha="right", size=8, transform=ax.transAxes)


def _unit_square(ax: Axes) -> None:
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    diagonal(ax)
