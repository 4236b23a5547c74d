"""The report's sections. Each is a module of this folder with a function `section`, and a line below."""

from importlib import import_module

from bloodsig.report.blocks import Answers, Section, Text
from bloodsig.report.data import Lead, ReportData
from bloodsig.report.sections.summary import verdict_answers

_PREDICTS, _SIGNAL = "Does it predict?", "What is the signal?"
_ELSEWHERE, _DATA = "Does it hold elsewhere?", "Data and methods"

# The module, its heading in the contents, and what its `section` takes. Without a signature there is no Lead.
_SECTIONS = (
    ("summary", "", ReportData),
    ("performance", _PREDICTS, Lead),
    ("chance", _PREDICTS, Lead),
    ("comparators", _PREDICTS, Lead),
    ("validation", _ELSEWHERE, Lead),
    ("replication", _ELSEWHERE, Lead),
    ("benchmark", _ELSEWHERE, ReportData),
    ("genes", _SIGNAL, Lead),
    ("stability", _SIGNAL, Lead),
    ("cells", _SIGNAL, Lead),
    ("biomarkers", _SIGNAL, Lead),
    ("samples", _DATA, ReportData),
    ("methods", _DATA, ReportData),
    ("sharing", _DATA, ReportData),
    ("provenance", _DATA, ReportData),
)
_MAY_BE_LUCK = (
    "This panel did not beat chance in the discovery cohort, so a result here that looks good may be luck."
)


def build_sections(data: ReportData) -> list[Section]:
    sections = []
    for name, part, takes in _SECTIONS:
        build = import_module(f"{__name__}.{name}").section
        if takes is ReportData:
            section = build(data)
        elif data.lead:
            section = _with_opening(build(data.lead), data.lead)
        else:
            continue
        section.part = part
        sections.append(section)
    return sections


def _with_opening(section: Section, lead: Lead) -> Section:
    """A section opens with the verdict's answers that rest on it, and says if the panel failed."""
    if section.ran:
        if answers := [answer for answer in verdict_answers(lead) if answer[-1] == section.anchor]:
            section.blocks.insert(0, Answers(answers))
        if lead.failed and section.anchor != "chance":
            section.blocks.insert(0, Text(_MAY_BE_LUCK, "caution"))
    return section
