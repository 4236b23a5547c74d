"""The result tables to download, and which ones hold participant data."""

from bloodsig.report.blocks import Downloads, Section, Text
from bloodsig.report.data import ReportData


def section(data: ReportData) -> Section:
    text = Text(
        "This file can be sent on its own. It names no sample or participant, though some figures draw each "
        "sample as an unnamed point."
    )
    return Section("sharing", "Tables and participant data", [text, Downloads()])
