"""The look that all figures share, and their layout.

Layout is in inches and worked out here: matplotlib's own layout engines draw every figure twice.
"""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from html import escape
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY, PALE = "#1c2430", "#6b7683", "#c9cfd6"
DIVERGING = LinearSegmentedColormap.from_list("diverging", [BLUE, "#f7f7f7", VERMILION])

# Text is measured in the font that comes with matplotlib. The fonts that stand in for it are narrower.
FAMILY, FONT_SIZE = "DejaVu Sans", 8.5
SHOWN_IN = f"'{FAMILY}', Arial, sans-serif"
_WIDEST = 1.3  # in ems: an emoji, in whichever font draws it

_SHORTEST_NAME = 0.9  # inches
_SMALLEST_TYPE = 0.75  # of the usual size

WIDTH = 7.2
ROW = 0.21
_TOP = 0.2  # holds the mark of a simulated study
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",  # text stays text, so it can be edited, and be in any script
    "font.family": FAMILY,
    "font.size": FONT_SIZE,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.facecolor": "none",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 5),
    "lines.linewidth": 1.2,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in (("color", GREY), ("labelsize", 8))},
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in (("size", 2.5), ("width", 0.6))},
}

_SPARE_DIGITS = re.compile(r"(?<=\.\d\d)\d+")
SIMULATED = "SIMULATED DATA"
_COLOUR = re.compile("(?<=: )#[0-9a-f]{6}")
_THEMED = {
    "#ffffff": "var(--paper)",
    INK: "var(--ink)",
    GREY: "var(--muted)",
    VERMILION: "var(--vermilion)",
    PALE: "var(--pale)",
    BLUE: "var(--blue)",
}


class Mark(NamedTuple):
    """How a series is drawn. Its shape says the same as its colour, for print and colour-blind readers."""

    colour: str = BLUE
    shape: str = "o"
    hollow: bool = False

    def style(self, size: float = 5, line: str = "none") -> dict[str, Any]:
        face = "white" if self.hollow else self.colour
        return {"color": self.colour, "marker": self.shape, "ms": size, "mfc": face, "ls": line}


SERIES = [*map(Mark, (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, INK), "os^Dv<>")]
SECONDARY = Mark(GREY, hollow=True)
POOLED_MARK = Mark(INK, "D")
DASHED: dict[str, Any] = {"color": GREY, "lw": 0.7, "ls": (0, (3, 2)), "zorder": 1}  # a line of reference
Key = Sequence[tuple[str, Mark]]


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The reader's own fonts draw a character that this one lacks.
        warnings.filterwarnings("ignore", r"Glyph \d+ |Matplotlib currently does not support")
        yield


def text_width(text: str, bold: bool = False) -> float:
    """In inches."""
    return sum(_ems(char, bold) for char in text) * FONT_SIZE / 72


@cache
def _ems(char: str, bold: bool) -> float:
    font = get_font(findfont(FontProperties(family=FAMILY, weight="bold" if bold else "normal")))
    if ord(char) >= 0x2600 or not font.get_char_index(ord(char)):
        return _WIDEST
    return font.load_char(ord(char), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def fit(text: object, inches: float = 1.7, bold: bool = False) -> str:
    """One printable line of at most this width. Names often differ at the end, so the middle goes: first
    that of a long name, which spares the words around it."""
    whole = "".join(char if char.isprintable() else " " for char in str(text))
    if text_width(whole, bold) <= inches:
        return whole
    before, name, after = whole.partition(max(whole.split(" "), key=len))
    if (room := inches - text_width(before + after, bold)) < _SHORTEST_NAME:
        before, name, after, room = "", whole, "", inches
    shown, kept = name, min(len(name) // 2, 100)
    while kept > 1 and text_width(shown, bold) > room:
        kept -= 1
        shown = f"{name[:kept]}…{name[-kept:]}"
    return before + shown + after


def wrapped(text: object, inches: float, bold: bool = False, most: int = 4) -> list[str]:
    """As many lines as it takes, broken at spaces. Only what does not fit in `most` lines is cut."""
    lines: list[str] = []
    for word in str(text).split():
        if lines and (len(lines) == most or text_width(f"{lines[-1]} {word}", bold) <= inches):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [fit(line, inches, bold) for line in lines]


def sheet(
    panels: int = 1,
    *,
    columns: int = 2,
    height: float = 2.3,
    margins: tuple[float, float, float, float] = (0.65, 0.15, 0.28, 0.48),
    indent: float = 0,
    key: Key = (),
    width: float = WIDTH,
) -> tuple[Figure, list[Axes]]:
    """A grid of panels with `margins` to their left, right, top and bottom. Rows start at `indent`."""
    left, right, top, bottom = margins
    cell, tall = (width - indent) / columns, top + height + bottom
    wide = max(indent + cell * min(columns, panels), 2)
    placed = list(_place(key, wide))
    head = _TOP + (ROW * (placed[-1][1] + 1) if placed else 0)
    high = head + tall * math.ceil(panels / columns)
    figure = Figure((wide, high))
    for x, row, label, mark in placed:
        y, inches = high - _TOP - ROW * (row + 0.4), figure.dpi_scale_trans
        figure.add_artist(Line2D([x + 0.05], [y], transform=inches, **mark.style()))
        figure.text(x + 0.15, y, label, va="center", transform=inches)
    axes = []
    for at in range(panels):
        row, column = divmod(at, columns)
        x, y = indent + column * cell + left, high - head - row * tall - top - height
        ax = figure.add_axes((x / wide, y / high, (cell - left - right) / wide, height / high))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(4 if columns > 2 else 6, steps=[1, 2, 5, 10], min_n_ticks=3))
        axes.append(ax)
    return figure, axes


def _place(key: Key, width: float) -> Iterator[tuple[float, int, str, Mark]]:
    x, row = 0.05, 0
    for text, mark in key:
        label = fit(text, width - 0.3)
        needed = text_width(label) + 0.35
        if x > 0.05 and x + needed > width:
            x, row = 0.05, row + 1
        yield x, row, label, mark
        x += needed


def describe(ax: Axes, title: str = "", x: str = "", y: str = "") -> None:
    """Name a panel and its axes, in as much room as there is."""
    wide, high = ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi
    for up, line in enumerate(reversed(wrapped(title, wide + 0.05, bold=True, most=2))):
        ax.text(0, 1 + (0.06 + 0.13 * up) / high, line, weight="bold", transform=ax.transAxes)
    for axis, label, room in ((ax.xaxis, x, wide + 0.3), (ax.yaxis, y, high + 0.4)):
        scale = max(_SMALLEST_TYPE, room / max(room, text_width(str(label))))  # smaller type before any cut
        axis.set_label_text(fit(label, room / scale + 1e-9), size=FONT_SIZE * scale)


def to_svg(figure: Figure, name: str, simulated: bool) -> str:
    """One <svg> element, with the same bytes for the same figure, and with ids that no other has."""
    if simulated:
        top = 1 - 0.04 / figure.get_figheight()
        figure.text(0.995, top, SIMULATED, ha="right", va="top", size=7, weight="bold", color=VERMILION)
    text = io.StringIO()
    with rc_context({"svg.hashsalt": name}):
        figure.savefig(
            text, format="svg", dpi=200, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    svg = text.getvalue()
    return re.sub(r"<[^>]*>\s*", _compact, svg[svg.index("<svg") :])


def as_file(svg: str, title: str) -> bytes:
    """The figure as a file of its own."""
    title = escape("".join(filter(str.isprintable, title)))
    return svg.replace(">", f"><title>{title}</title>", 1).encode()


def themed(svg: str) -> str:
    """The figure within the page, whose theme sets its colours."""

    def recolour(tag: re.Match[str]) -> str:
        return _COLOUR.sub(lambda colour: _THEMED.get(colour[0], colour[0]), tag[0])

    return re.sub("<[^>]*>", recolour, svg)


def _compact(match: re.Match[str]) -> str:
    """Within tags, so never in anyone's text: drop spare digits and ids, and name the fallback fonts."""
    tag = match[0] if match[0].startswith("<text") else " ".join(match[0].split())
    if tag.startswith(("<use", "<path")):
        return _SPARE_DIGITS.sub("", tag)
    if tag.startswith("<g id"):
        return "<g" + tag.split('"', 2)[2]
    return tag.replace(f"'{FAMILY}'", SHOWN_IN).replace("<svg ", '<svg text-rendering="geometricPrecision" ')
