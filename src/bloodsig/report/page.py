"""Sections as report.html, and their figures as files."""

import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from bloodsig import __version__
from bloodsig.report.blocks import Chart, Notes, Section, walk
from bloodsig.report.drawing import WIDTH, to_svg, with_font
from bloodsig.report.fonts import font_faces
from bloodsig.report.results import Results


def write_page(results: Results, sections: list[Section], out: Path) -> None:
    blocks = [block for section in sections for block in walk(section.blocks)]
    shown = {row for block in blocks if isinstance(block, Notes) for row in block.rows.index}
    if len(unplaced := results.table("notes").drop(index=list(shown))):
        sections = [*sections, Section("notes", "Other notes", [Notes(unplaced, name_cohorts=True)])]

    charts = [block for block in blocks if isinstance(block, Chart)]
    (out / "figures").mkdir(exist_ok=True)
    svgs = {chart.name: to_svg(chart.figure, chart.name, results.simulated) for chart in charts}
    fonts, drawn = font_faces("".join(svgs.values())), {}
    for number, chart in enumerate(charts, 1):
        svg = svgs[chart.name]
        (out / "figures" / f"{chart.name}.svg").write_bytes(with_font(svg, fonts).encode())
        drawn[chart.name] = {
            "number": number,
            "svg": Markup(svg),
            "share": chart.figure.get_figwidth() / WIDTH,
        }

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "kind": lambda block: type(block).__name__}
    page = environment.get_template("report.html").render(
        results=results, sections=sections, drawn=drawn, fonts=Markup(fonts), version=__version__
    )
    (out / "report.html").write_bytes(page.encode())


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
