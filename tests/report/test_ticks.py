"""The quick ticks, against matplotlib's own."""

import io
import re

import pytest

from bloodsig.report.figures.drawing import describe, house_style, sheet
from bloodsig.report.figures.ticks import use_quick_ticks

PANELS = {
    "numbers": lambda ax: ax.plot([-0.013, 0.4], [-250, 12_000]),
    "reversed": lambda ax: ax.set(xlim=(0.3, 0), ylim=(4.6, -0.6)),
    "named": lambda ax: ax.set(xticks=[0, 1], xticklabels=["two\nlines", "gy"], yticks=[]),
    "multiplier": lambda ax: ax.plot([0, 1], [0, 3e7]),
    "logarithmic": lambda ax: ax.set(xscale="log", xlim=(1, 1000)),
    "hidden": lambda ax: ax.set_axis_off(),
}


def drawn(panel, quick):
    """Every text, mark and line, with its place and style."""
    with house_style():
        figure, (ax,) = sheet()
        PANELS[panel](ax)
        describe(ax, "Title", "Across", "Up")
        if quick:
            use_quick_ticks(figure)
            assert ax.xaxis.get_visible() == (panel in ("logarithmic", "hidden"))
        figure.savefig(svg := io.StringIO(), format="svg")
    unnamed = re.sub(r"\b[mp][0-9a-f]{10}\b", "", svg.getvalue())
    return sorted(re.findall("<text.*?</text>|<use [^>]*>|<path [^>]*>", unnamed, re.S))


@pytest.mark.parametrize("panel", PANELS)
def test_quick_ticks_draw_what_matplotlib_draws(panel):
    assert drawn(panel, quick=True) == drawn(panel, quick=False) != []
