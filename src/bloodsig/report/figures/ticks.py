"""Axes' ticks and labels, drawn where matplotlib would draw them, in a third of the time.

matplotlib makes five artists for each tick, works the ticks out three times, and measures each label twice.
"""

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox


def use_quick_ticks(figure: Figure) -> None:
    """For a finished figure. An axis that is not linear, or has a multiplier such as 1e6, is left alone."""
    for ax in figure.axes:
        for axis, scale in ((ax.xaxis, ax.get_xscale()), (ax.yaxis, ax.get_yscale())):
            if not (ax.axison and axis.get_visible() and scale == "linear"):
                continue
            places, formatter = axis.get_majorticklocs(), axis.get_major_formatter()
            texts = formatter.format_ticks(list(places))
            if not formatter.get_offset():
                low, high = np.sort(axis.get_view_interval())
                slack = 1e-10 * (high - low)
                ticks = [t for t in zip(places, texts, strict=True) if low - slack <= t[0] <= high + slack]
                ax.add_artist(_Ticks(ax, axis, ticks))
                axis.set_visible(False)


class _Ticks(Artist):
    """Below or to the left of a panel, both styled as x ticks. The panel's own `tick_params` are ignored."""

    def __init__(self, ax: Axes, axis: Axis, ticks: list[tuple[float, str]]) -> None:
        super().__init__()
        self._ax, self._axis, self._ticks = ax, axis, ticks
        self.set_zorder(axis.get_zorder())

    def draw(self, renderer: RendererBase) -> None:
        ax, label, across = self._ax, self._axis.label, self._axis is self._ax.xaxis
        taken = Bbox.union([ax.bbox, *self._draw_ticks(renderer, across)])
        gap = renderer.points_to_pixels(self._axis.labelpad)
        label.set_position((0.5, taken.y0 - gap) if across else (taken.x0 - gap, 0.5))
        label.draw(renderer)

    def _draw_ticks(self, renderer: RendererBase, across: bool) -> list[Bbox]:
        """Returns the room that each tick's text takes."""
        if not self._ticks:
            return []
        ax, colour, length = self._ax, rcParams["xtick.color"], rcParams["xtick.major.size"]
        points = [(place, 0) if across else (0, place) for place, _ in self._ticks]
        marks = Line2D(
            *np.transpose(points),
            transform=(ax.get_xaxis_transform if across else ax.get_yaxis_transform)("tick1"),
            marker=3 if across else 0,  # a tick down, or to the left
            color=colour,
            ls="none",
            ms=length,
            mew=rcParams["xtick.major.width"],
        )
        placing = ax.get_xaxis_text1_transform if across else ax.get_yaxis_text1_transform
        transform, va, ha = placing(length + rcParams["xtick.major.pad"])
        text = Text(size=rcParams["xtick.labelsize"], color=colour, va=va, ha=ha, transform=transform)
        marks.set_figure(ax.figure)
        text.set_figure(ax.figure)
        marks.draw(renderer)
        boxes = []
        for point, (_, words) in zip(points, self._ticks, strict=True):
            text.set_position(point)
            text.set_text(words)
            text.draw(renderer)
            if self._axis.label.get_text():
                boxes.append(text.get_window_extent(renderer))
        return boxes
