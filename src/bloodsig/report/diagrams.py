"""The two diagrams: what became of each cohort's samples, and the study's steps."""

import math
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from bloodsig.report.blocks import Chart
from bloodsig.report.data import ReportData
from bloodsig.report.figures.drawing import GREY, PALE, WIDTH, sheet, wrapped
from bloodsig.report.lead import Lead
from bloodsig.report.sentences import cohorts
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.study import CohortSpec
from bloodsig.table_codes import EXTERNAL, SIX_MONTH

_REASONS = 6  # in one box; the cohort's own table has them all
_LINE, _PAD = 0.15, 0.07  # inches
_BOXES = (0, 1.7), (1.95, 5.0), (5.25, WIDTH)  # from and to, in inches


class Flow(NamedTuple):
    read: int
    lost: pd.Series  # samples, by reason
    people: float  # NaN where only the samples can be counted
    outcomes: str  # such as "20 cases, 32 controls"

    @property
    def samples(self) -> int:
        return self.read - int(self.lost.sum())


def flow_of(data: ReportData, spec: CohortSpec) -> Flow:
    """It ends with those whom the reported signature was scored on, where it was."""
    prepared, lead = data.table("cohorts", cohort=spec.name).iloc[0], Lead.of(data)
    lost = cohorts.reasons_left_out(data, spec.name).to_dict()
    left, people, outcomes = prepared["samples"], prepared["people"], cohorts.outcome_counts(data, prepared)
    if spec.role != "discovery" and len(shared := data.table("shared_people", cohort=spec.name)):
        step = shared.loc[shared["samples_dropped"].idxmax()]
        if dropped := step["samples_dropped"]:
            lost[f"also in {data.discovery}"] = dropped
            left, people, outcomes = left - dropped, people - step["people_dropped"], ""
    if lead and len(predicted := data.table("predictions", cohort=spec.name, model=lead.model, repeat=1)):
        scored = where(predicted, estimate=[lead.estimate, EXTERNAL])
        outcomes = cohorts.scored_counts(lead, data.outcome(spec.name), scored)
        if spec.role == "discovery":
            lost["also in another discovery cohort"] = left - len(scored)
            people = people if left == len(scored) else math.nan
        else:
            apart = len(where(predicted, estimate=SIX_MONTH))
            lost["only 6 months of follow-up, and set apart"] = apart
            lost["a panel gene or a covariate could not be used"] = left - apart - len(scored)
            people = data.table("external_verdict", cohort=spec.name, model=lead.model)["people"].item()
    counts = pd.Series(lost, dtype=int)
    return Flow(prepared["samples"] + prepared["left_out"], counts[counts > 0], people, outcomes)


def flow_diagram(data: ReportData, flows: dict[str, Flow]) -> Chart:
    roles = {spec.name: spec.role for spec in data.study.cohorts}
    rows = [
        [
            [
                (line, not at)
                for at, text in enumerate(texts)
                for line in wrapped(text, end - start - 2 * _PAD, not at)
            ]
            for texts, (start, end) in zip(_texts(data, name, roles[name], flow), _BOXES, strict=True)
        ]
        for name, flow in flows.items()
    ]
    heights = [_LINE * max(map(len, row)) + 3 * _PAD for row in rows]
    figure, (ax,) = sheet(columns=1, height=sum(heights), margins=(0, 0, 0, 0))
    ax.set(xlim=(0, WIDTH), ylim=(sum(heights), 0))
    ax.set_axis_off()
    for at, row in enumerate(rows):
        _draw_row(ax, row, sum(heights[:at]), heights[at] - _PAD)
    caption = "Each sample that was left out is counted once, under its first reason."
    sources = data.written("cohorts", "sample_account", "shared_people")
    return Chart("participant_flow", figure, "The flow of participants", caption, sources)


def _texts(data: ReportData, name: str, role: str, flow: Flow) -> list[list[str]]:
    """Each box's heading, and then its lines."""
    reasons = [f"{reason.replace('`', '')} ({count:,})" for reason, count in flow.lost.items()]
    if len(reasons) > _REASONS:
        reasons[_REASONS - 1 :] = [f"other reasons ({flow.lost.iloc[_REASONS - 1 :].sum():,})"]
    people = [numbers.counted(flow.people, "person")] * bool(flow.people < flow.samples)
    untested = role == "validation" and data.signature and data.table("external_verdict", cohort=name).empty
    used = role if data.signature else "analysis"
    return [
        [name, f"{numbers.counted(flow.read, 'sample')} read"],
        [f"{flow.lost.sum():,} left out" if reasons else "None left out", *reasons],
        [f"{flow.samples:,} {'not scored' if untested else f'in {used}'}", *people, flow.outcomes],
    ]


def _draw_row(ax: Axes, boxes: list[list[tuple[str, bool]]], top: float, height: float) -> None:
    for lines, (start, end) in zip(boxes, _BOXES, strict=True):
        ax.fill([start, end, end, start], [top, top, top + height, top + height], color=PALE, alpha=0.3, lw=0)
        for at, (line, bold) in enumerate(lines):
            y = top + _PAD + _LINE * (at + 0.5)
            ax.text(start + _PAD, y, line, va="center", weight="bold" if bold else "normal")
    ax.plot([start - 0.125 for start, _ in _BOXES[1:]], [top + height / 2] * 2, ">", color=GREY)


def design_figure(lead: Lead) -> Chart:
    settings, features = lead.settings, lead.each("cohorts")["features"].unique()
    samples = len(lead.each("folds", repeat=1))
    folds = f"{lead.folds} folds {numbers.TIMES} {lead.repeats}"
    others = lead.data.cohorts("validation", "replication")
    steps = [
        (
            "Discovery",
            numbers.counted(len(lead.cohorts), "cohort"),
            numbers.counted(samples, "sample"),
            *[numbers.counted(features[0], "feature")] * (len(features) == 1),
        ),
        ("In each fold", *display.models(settings.models), "Regression"),
        (
            "Held-out score",
            f"Each {lead.one_per_fold} left out" if lead.one_per_fold else folds,
            numbers.counted(settings.permutations, "permutation"),
            f"{lead.metric_name} {numbers.number(lead.headline['value'])}",
        ),
        ("Final signature", display.model(lead.model), numbers.counted(len(lead.panel), "feature")),
        (
            "Other cohorts",
            *([cohort.name for cohort in others] if 0 < len(others) <= 4 else [str(len(others) or "None")]),
        ),
    ]
    room = 0.78 * WIDTH / len(steps)
    boxes = [
        [(line, not at) for at, text in enumerate(texts) for line in wrapped(text, room, bold=not at)]
        for texts in steps
    ]
    lines = max(map(len, boxes))
    figure, (ax,) = sheet(columns=1, height=0.19 * lines + 0.2, margins=(0, 0, 0, 0.02))
    ax.set(xlim=(-0.02, len(steps) - 0.12), ylim=(lines, -1))
    ax.set_axis_off()
    for x, box in enumerate(boxes):
        ax.fill(
            [x, x + 0.85, x + 0.85, x], [-0.9, -0.9, lines - 0.1, lines - 0.1], color=PALE, alpha=0.3, lw=0
        )
        for y, (line, bold) in enumerate(box):
            ax.text(x + 0.425, y, line, ha="center", va="center", weight="bold" if bold else "normal")
    ax.plot([x - 0.075 for x in range(1, len(steps))], [(lines - 1) / 2] * (len(steps) - 1), ">", color=GREY)
    caption = "The final signature is chosen and fitted on all samples, so its score comes from the folds."
    return Chart("study_design", figure, "The design of this study", caption, [lead.score_table, "selectors"])
