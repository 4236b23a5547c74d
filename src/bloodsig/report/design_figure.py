"""The study's steps, as a row of boxes."""

from bloodsig.report.blocks import Chart
from bloodsig.report.figures.drawing import GREY, PALE, WIDTH, sheet, wrapped
from bloodsig.report.lead import Lead
from bloodsig.report.wording import display, numbers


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
