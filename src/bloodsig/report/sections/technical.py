"""Is the signal particular genes, or only a difference in depth, overall level or RNA input?"""

from collections.abc import Iterator

from bloodsig.report.blocks import Block, Chart, NotRun, Section, Table, Text
from bloodsig.report.data import in_order
from bloodsig.report.figures.drawing import GREY, SERIES, Mark
from bloodsig.report.figures.plots import forest
from bloodsig.report.lead import Lead
from bloodsig.report.scores import in_these_cohorts
from bloodsig.report.wording import display, numbers
from bloodsig.results.checks import Check
from bloodsig.results.models import on_random_genes, on_ranks
from bloodsig.table_codes import TECHNICAL


def section(lead: Lead) -> Section:
    return Section("technical", "Technical differences", list(_blocks(lead)))


def _blocks(lead: Lead) -> Iterator[Block]:
    if lead.scores(model=TECHNICAL).empty:
        yield NotRun(
            f"This check needs {lead.data.method['technical_features']} features, or Ct values. With fewer "
            "features, a sample's overall level is that of its few genes."
        )
        return
    if lead.scores(model=on_ranks(lead.model)).empty:
        yield Text(
            "With less RNA in the reaction, more genes go undetected, and normalising cannot undo that. So "
            "the outcome was also predicted from the one sample summary that a small qPCR table has: the "
            "reference genes' mean Ct. If that keeps half of the panel's skill, the answer is unclear."
        )
    else:
        yield Text(
            "Sequencing depth, RNA input or a failed normalisation move all of a sample's genes at once, and "
            "then any genes would predict. So the panel is compared with random genes of like expression "
            f"(the median of {lead.data.method['random_panels']} panels), and with summaries of each "
            "sample's other genes: their level, spread, and share of zeros and blanks."
        )
        yield Text(
            "If random genes keep a third of the panel's skill, or the summaries half, the signal must "
            "survive on each sample's gene ranks, which depth and level do not move. Otherwise the ranks do "
            "not count: in a large table they cover only highly expressed genes, and miss a real signal in "
            "the others."
        )
    yield _chart(lead)
    if lead.answer(Check.TECHNICAL) != "not tested":
        yield _shares(lead)
    yield Text(
        "A batch or RNA degradation that moves particular genes is beyond this check. If it follows the "
        "outcome, only a cohort that was measured separately can show it."
    )


def _chart(lead: Lead) -> Chart:
    others, metric = [on_random_genes(lead.model), TECHNICAL, on_ranks(lead.model)], lead.outcome.pooled
    rows = lead.table(lead.score_table, metric=metric, model=[lead.model, *others])
    rows = rows[(rows["model"] != lead.model) | (rows["estimate"] == lead.estimate)]
    rows = in_these_cohorts(in_order(rows, "model", [lead.model, *others]))
    marks = [SERIES[0] if model == lead.model else Mark(GREY, "s") for model in rows["model"]]
    axis = f"{lead.design.score_kind} {lead.outcome.label(metric)}"
    chance = lead.outcome.metric(metric).chance
    figure = forest(display.models(rows["model"]), rows, axis, reference=chance, marks=marks)
    caption = f"Scores of held-out people, with 95% intervals{lead.design.here}. The dashed line is chance."
    caption += lead.design.summaries
    title = "The panel against technical explanations"
    return Chart("technical_models", figure, title, caption, [lead.score_table])


def _shares(lead: Lead) -> Table:
    rows = lead.each("technical_check", model=lead.model)
    shares = {"Random genes": "random_genes", "Sample summaries": "summaries", "Gene ranks": "ranks"}
    columns = {
        "Cohort": rows["cohort"],
        "Panel's skill": numbers.numbers(rows["skill"], 2),
        **{name: numbers.percents(rows[key].clip(lower=0)) for name, key in shares.items()},
        "More than technical?": rows["answer"],
    }
    baseline = f"above that of {lead.adjusted_for} alone" if lead.adjusted_for else "above chance"
    caption = (
        f"The share of the panel's skill that each model keeps. Skill is the "
        f"{lead.outcome.label(lead.outcome.pooled)} {baseline}."
    )
    return Table(caption, columns, ["technical_check"])
