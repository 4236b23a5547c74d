"""The report's sections, one to a module, in the order of the page."""

from bloodsig.report.blocks import Section
from bloodsig.report.results import Results
from bloodsig.report.sections import (
    benchmark,
    biomarkers,
    cells,
    chance,
    comparators,
    genes,
    methods,
    performance,
    provenance,
    replication,
    samples,
    stability,
    summary,
    validation,
)

_OF_THE_SIGNATURE = (
    performance,
    chance,
    comparators,
    stability,
    genes,
    cells,
    validation,
    replication,
    biomarkers,
)


def build_sections(results: Results) -> list[Section]:
    lead = results.lead
    return [
        summary.section(results),
        samples.section(results),
        *([module.section(lead) for module in _OF_THE_SIGNATURE] if lead else []),
        benchmark.section(results),
        methods.section(results),
        provenance.section(results),
    ]
