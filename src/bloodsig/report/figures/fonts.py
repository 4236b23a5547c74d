"""The figures' font. Text is measured in it and every figure carries it, so labels fit on any machine."""

import base64
import io
import string
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from fontTools import subset
from fontTools.ttLib import TTFont

FAMILY = "DejaVu Sans"  # comes with matplotlib
FONT_SIZE = 8.5
# A drawing program ignores an embedded font. It takes the next, none of which is wider.
SHOWN_IN = f"'bloodsig figure', '{FAMILY}', Arial, sans-serif"

_FILES = {False: "DejaVuSans.ttf", True: "DejaVuSans-Bold.ttf"}
_COMMON = string.printable + "²±…→\N{MINUS SIGN}\N{MULTIPLICATION SIGN}\N{EN DASH}"
_JOINED_SCRIPTS = range(0x0590, 0x1E00)  # such as Arabic, which only the reader's own fonts can shape
_UNUSED_TABLES = ("FFTM", "GDEF", "GPOS", "GSUB", "MATH", "kern")
_WIDEST = 1.3  # in ems: an emoji, in whichever font draws it


def _open(bold: bool) -> TTFont:
    return TTFont(Path(matplotlib.get_data_path(), "fonts", "ttf", _FILES[bold]), recalcTimestamp=False)


@cache
def _widths(bold: bool) -> dict[str, float]:
    with _open(bold) as font:
        return {
            chr(code): font["hmtx"][glyph][0] / font["head"].unitsPerEm
            for code, glyph in font.getBestCmap().items()
            if code < 0x2600 and code not in _JOINED_SCRIPTS
        }


def text_width(text: str, bold: bool = False) -> float:
    """In inches."""
    widths = _widths(bold)
    return sum(widths.get(char, _WIDEST) for char in text) * FONT_SIZE / 72


def font_faces(text: str) -> str:
    """CSS that embeds enough of the font to show this text."""
    return "".join(_face(frozenset(_widths(bold).keys() & {*text, *_COMMON}), bold) for bold in _FILES)


@lru_cache(maxsize=16)
def _face(characters: frozenset[str], bold: bool) -> str:
    options = subset.Options(hinting=False, layout_features=[], name_IDs=[0, 1, 2])
    subsetter, packed = subset.Subsetter(options), io.BytesIO()
    subsetter.populate(unicodes=map(ord, characters))
    with _open(bold) as font:
        for table in _UNUSED_TABLES:
            if table in font:
                del font[table]  # or the subsetter would parse it first, which is most of its time
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(packed)
    return (
        f"@font-face{{font-family:'bloodsig figure';font-weight:{700 if bold else 400};"
        f"src:url(data:font/woff;base64,{base64.b64encode(packed.getvalue()).decode()})}}"
    )
