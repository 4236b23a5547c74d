"""The kinds of plot that several sections draw."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from bloodsig.report.figures.drawing import (
    BLUE,
    DASHED,
    DIVERGING,
    GREY,
    PALE,
    ROW,
    SERIES,
    VERMILION,
    WIDTH,
    Key,
    Mark,
    describe,
    fit,
    sheet,
    text_width,
    wrapped,
)
from bloodsig.report.wording import numbers

MAX_GENES = 25  # in one figure; the tables hold the rest
_MANY_POINTS = 1500  # beyond this a layer becomes an image, which keeps the file small
_LABELLED_CELLS = 200


def shown(total: int, limit: int = MAX_GENES) -> str:
    """A caption's sentence, where a figure has no room for every gene."""
    return f" The {limit} most important of {total} are shown." if total > limit else ""


def points(ax: Axes, x: ArrayLike, y: ArrayLike, mark: Mark = SERIES[0], size: float = 3.6) -> None:
    style = mark.style(size)
    if not mark.hollow:
        style.update(mew=0, alpha=0.65)
    ax.plot(x, y, rasterized=np.size(x) > _MANY_POINTS, **style)


THIRDS = [
    ("Lowest third of expression", Mark(BLUE)),
    ("Middle third", Mark("#a3abb5")),
    ("Highest third", Mark(VERMILION)),
]


def shaded_points(ax: Axes, x: pd.Series, y: pd.Series, thirds: pd.Series, size: float = 3.6) -> None:
    """In the samples' own order, so that no colour covers the others."""
    colours = np.array([to_rgb(mark.colour) for _, mark in THIRDS])[thirds]
    ax.scatter(x, y, size**2, colours, lw=0, alpha=0.8, rasterized=len(x) > _MANY_POINTS)


def thirds_of(values: pd.Series) -> pd.Series:
    """0, 1 or 2. The lowest and highest values keep their ends, however many samples tie there."""
    thirds = (3 * (values.rank() - 0.5) // len(values)).astype(int)
    return thirds.mask(values == values.max(), 2).mask(values == values.min(), 0)


def jitter(count: int, width: float) -> np.ndarray:
    """Even offsets without a random stream: multiples of the golden ratio."""
    return (np.arange(count) * 0.6180339887 % 1 - 0.5) * width


def diagonal(ax: Axes) -> None:
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    limits = min(left, bottom), max(right, top)
    ax.plot(limits, limits, color=PALE, lw=0.9, zorder=1)
    ax.set(xlim=limits, ylim=limits)


def intervals(
    ax: Axes, y: ArrayLike, rows: pd.DataFrame, mark: Mark, value: str = "value", size: float = 5
) -> None:
    y, gaps = np.asarray(y, float), np.full(len(rows), np.nan)
    ends = np.c_[rows["low"], rows["high"], gaps].astype(float)
    ax.plot(ends.ravel(), np.repeat(y, 3), color=mark.colour, solid_capstyle="butt")
    ax.plot(rows[value].to_numpy(float), y, **mark.style(size))


def row_sheet(
    names: Sequence[str],
    panels: int = 1,
    *,
    columns: int = 3,
    reference: float | None = 0,
    row: float = ROW,
    right: float = 0.15,
    titled: bool = False,
    key: Key = (),
) -> tuple[Figure, list[Axes]]:
    """Panels whose rows, from 0 at the top, share the names at the left."""
    columns = 2 if panels == 4 else min(panels, columns)
    names = [fit(name, 3.2 if columns == 1 else 1.9) for name in names]
    figure, axes = sheet(
        panels,
        columns=columns,
        height=row * len(names) + 0.08,
        margins=(0.15, right, 0.28 if titled or panels > 1 else 0.05, 0.45),
        indent=max(map(text_width, names)) + 0.05,
        key=key,
    )
    for at, ax in enumerate(axes):
        ax.set(ylim=(len(names) - 0.4, -0.6))
        ax.yaxis.set_visible(False)
        ax.spines["left"].set_visible(False)
        if reference is not None:
            ax.axvline(reference, **DASHED)
        if at % columns == 0:
            _beside(ax, names, -0.12)
    return figure, axes


def _beside(ax: Axes, texts: Sequence[str], inches: float) -> None:
    """A text for each row: to the left of the panel if `inches` is negative, and otherwise to its right."""
    x = (inches > 0) + inches * ax.figure.dpi / ax.bbox.width
    for y, text in enumerate(texts):
        ax.text(x, y, text, ha="right", va="center", transform=ax.get_yaxis_transform())


def forest(
    names: Sequence[str],
    rows: pd.DataFrame,
    axis: str,
    *,
    reference: float | None,
    marks: Sequence[Mark] = (),
    decimals: int = 2,
) -> Figure:
    """Each row's `value` with its interval, drawn and written out."""
    texts = numbers.estimates(rows, decimals=decimals)
    room = max(map(text_width, texts)) + 0.2
    figure, (ax,) = row_sheet(names, reference=reference, right=room + 0.05, row=ROW * 1.15)
    marks = marks or [SERIES[0]] * len(rows)
    for mark in dict.fromkeys(marks):
        marked = np.flatnonzero([mark == other for other in marks])
        intervals(ax, marked, rows.iloc[marked], mark)
    _beside(ax, texts, room)
    describe(ax, x=axis)
    return figure


def same_range(axes: Sequence[Axes]) -> None:
    limits = np.array([ax.get_xlim() for ax in axes])
    for ax in axes:
        ax.set_xlim(limits.min(), limits.max())


def null_histogram(ax: Axes, null: pd.Series, observed: float, also: Sequence[float] = ()) -> None:
    """The bins also span `also`, so that several panels can share them."""
    ends = np.r_[null, observed, also]
    heights, edges = np.histogram(null.dropna(), 30, (np.nanmin(ends), np.nanmax(ends)))
    ax.stairs(heights, edges, fill=True, color=PALE)
    ax.axvline(observed, color=BLUE, lw=1.8)
    ax.locator_params(axis="y", integer=True)


NULL_KEY = [("Permuted outcomes", Mark(PALE, "s")), ("Real outcome", Mark(BLUE, "|"))]


def correlation_map(table: pd.DataFrame, scale: str) -> Figure:
    """Correlations as colours from -1 to 1, and as numbers where they fit."""
    return heat_map(table, scale, 0, table.map(numbers.number) if table.size <= _LABELLED_CELLS else None)


def heat_map(table: pd.DataFrame, scale: str, middle: float, texts: pd.DataFrame | None) -> Figure:
    """Values as colours that are white at `middle` and end at 1, with `texts` where they fit."""
    across, down = [fit(name, 1.5) for name in table.columns], [fit(name, 2.2) for name in table.index]
    slant = max(map(text_width, across)) * math.sqrt(0.5) + 0.2
    left, right = max(*map(text_width, down), slant - 0.2) + 0.15, 0.9
    cell = min(0.5, (WIDTH - left - right) / len(across))
    height = max(len(down) * min(cell, 0.3), 0.3)
    wide = left + cell * len(across) + right
    figure, (ax,) = sheet(columns=1, height=height, margins=(left, right, 0.05, slant), width=wide)
    values, norm = table.to_numpy(float), Normalize(2 * middle - 1, 1)
    ax.pcolormesh(np.ma.masked_invalid(values), cmap=DIVERGING, norm=norm, ec="white", lw=0.5)
    ax.set(xlim=(0, len(across)), ylim=(len(down), 0))
    ax.set_axis_off()
    for y, name in enumerate(down):
        ax.text(-0.08 / cell, y + 0.5, name, ha="right", va="center")
    for x, name in enumerate(across):
        ax.text(x + 0.5, len(down) + 0.3, name, ha="right", va="center", rotation=45, rotation_mode="anchor")
    for (y, x), text in np.ndenumerate(texts) if texts is not None and cell > 0.32 else ():
        if np.isfinite(values[y, x]):
            strong = abs(values[y, x] - middle) > 0.75 * (1 - middle)
            colour = "#fefefe" if strong else "#111111"  # the same in either theme
            ax.text(x + 0.5, y + 0.5, text, ha="center", va="center", size=7.5, color=colour)
    _colour_key(figure, wide - right + 0.2, min(height + slant - 0.15, 1.2), scale, middle)
    return figure


def _colour_key(figure: Figure, x: float, height: float, scale: str, middle: float) -> None:
    wide, high = figure.get_size_inches()
    ax = figure.add_axes((x / wide, (high - 0.3 - height) / high, 0.1 / wide, height / high))
    edges = np.linspace(-1, 1, 12)
    ax.pcolormesh([0, 1], edges, (edges[1:] + edges[:-1])[:, None] / 2, cmap=DIVERGING, vmin=-1, vmax=1)
    ax.set_axis_off()
    end = 4 if middle % 1 else 3
    for level in (-1, 0, 1):
        ax.text(
            end,
            level,
            numbers.number(middle + level * (1 - middle), end - 3),
            ha="right",
            va="center",
            size=8,
            color=GREY,
        )
    ax.text(end + 1.6, 0, scale, ha="center", va="center", rotation=90, rotation_mode="anchor", size=8)


def boxes(ax: Axes, groups: Sequence[tuple[str, pd.Series]], colour: str = BLUE) -> None:
    """Medians and quartiles, with whiskers to the 5th and 95th percentiles."""
    room = ax.bbox.width / ax.figure.dpi / len(groups)
    for x, (_, values) in enumerate(groups):
        low, q1, median, q3, high = values.quantile([0.05, 0.25, 0.5, 0.75, 0.95])
        left, right = x - 0.25, x + 0.25
        ax.fill([left, right, right, left], [q1, q1, q3, q3], color=colour, alpha=0.25, lw=0)
        ax.plot(
            [x, x, np.nan, x, x, np.nan, left, right],
            [low, q1, np.nan, q3, high, np.nan, median, median],
            color=colour,
            solid_capstyle="butt",
        )
    ax.set_xticks(range(len(groups)), ["\n".join(wrapped(name, room, most=2)) for name, _ in groups])
    ax.set_xlim(-0.6, len(groups) - 0.4)
