"""The report's sections. Each is a module of this folder with a function `section`, and a line below."""

from importlib import import_module

from bloodsig.report.blocks import Answers, Section, Text
from bloodsig.report.data import ReportData
from bloodsig.report.lead import Lead
from bloodsig.report.sections.checklist import checklist
from bloodsig.report.sections.summary import Answer, verdict_answers
from bloodsig.results.checks import Check

_PREDICTS, _USEFUL, _SIGNAL = "Does it predict?", "Is it useful?", "What is the signal?"
_ELSEWHERE, _NEXT, _DATA = "Does it hold elsewhere?", "What next?", "Data and methods"

# The module, its heading in the contents, and what its `section` takes. Without a signature there is no Lead.
# A `section` returns None where it does not apply, or where the study did not ask for it.
_SECTIONS = (
    ("summary", "", ReportData),
    ("performance", _PREDICTS, Lead),
    ("survival", _PREDICTS, Lead),
    ("levels", _PREDICTS, Lead),
    ("classes", _PREDICTS, Lead),
    ("chance", _PREDICTS, Lead),
    ("power", _PREDICTS, Lead),
    ("comparators", _PREDICTS, Lead),
    ("validation", _ELSEWHERE, Lead),
    ("replication", _ELSEWHERE, Lead),
    ("benchmark", _ELSEWHERE, ReportData),
    ("published", _USEFUL, ReportData),
    ("decisions", _USEFUL, Lead),
    ("genes", _SIGNAL, Lead),
    ("expression", _SIGNAL, Lead),
    ("stability", _SIGNAL, Lead),
    ("technical", _SIGNAL, Lead),
    ("cells", _SIGNAL, Lead),
    ("biomarkers", _SIGNAL, Lead),
    ("assay", _NEXT, Lead),
    ("validation_size", _NEXT, Lead),
    ("samples", _DATA, ReportData),
    ("methods", _DATA, ReportData),
    ("sharing", _DATA, ReportData),
    ("provenance", _DATA, ReportData),
)
_WITHOUT_CAUTION = ("summary", "power", "benchmark", "samples", "methods", "sharing", "provenance")


def build_sections(data: ReportData) -> list[Section]:
    sections, lead = [], Lead.of(data)
    answers = verdict_answers(lead) if lead else []
    for name, part, takes in _SECTIONS:
        subject = data if takes is ReportData else lead
        if subject and (section := import_module(f"{__name__}.{name}").section(subject)):
            section.part = part
            sections.append(_with_opening(section, lead, answers) if lead else section)
    return [*sections, checklist(sections)] if lead or data.study.compare else sections


def _with_opening(section: Section, lead: Lead, answers: list[Answer]) -> Section:
    """A section opens with the summary's answers that rest on it, and says if the panel failed."""
    if section.ran:
        if resting := [answer for answer in answers if answer[-1] == section.anchor]:
            section.blocks.insert(0, Answers(resting))
        says_so = section.anchor == "chance" and lead.answer(Check.CHANCE) != "yes"
        if lead.failed and not says_so and section.anchor not in _WITHOUT_CAUTION:
            caution = f"This panel {lead.failure}, so a result here that looks good may mean nothing."
            section.blocks.insert(0, Text(caution, "caution"))
    return section
