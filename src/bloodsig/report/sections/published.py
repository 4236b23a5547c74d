"""Published signatures in every cohort, each by its own formula: their ranking, and the lead against them."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.outcomes.classes import REST
from bloodsig.report import published_scores
from bloodsig.report.blocks import Block, Chart, Details, NotRun, Section, Table, Text
from bloodsig.report.data import ReportData, in_order
from bloodsig.report.figures import plots, prediction_plots
from bloodsig.report.figures.drawing import SERIES, sheet
from bloodsig.report.lead import Lead
from bloodsig.report.published_scores import ADJUSTED
from bloodsig.report.scores import TWO_INTERVALS
from bloodsig.report.sections.decisions import MEASURES
from bloodsig.report.wording import display, numbers
from bloodsig.results.result_tables import where
from bloodsig.study.library import was_found_in
from bloodsig.study.study import POOLED
from bloodsig.table_codes import PUBLISHED

_CURVES = 5  # in one panel
_CAUTIOUS = (
    "A threshold is set to reach the target in new people. In a small cohort it overshoots, so the other "
    "measure is lower than the ROC curve shows."
)


def section(data: ReportData) -> Section | None:
    if published_scores.coverage(data).empty and not data.study.compare:
        return None
    return Section("published", "Published signatures", list(_blocks(data, Lead.of(data))))


def _blocks(data: ReportData, lead: Lead | None) -> Iterator[Block]:
    tried, scores = published_scores.coverage(data), published_scores.scores(data)
    if len(scores):
        given = " The given panel's own coefficients are scored in the same way." * (
            PUBLISHED in {*tried["model"]}
        )
        yield Text(
            f"Each signature was scored by its own formula, and nothing was fitted.{given} "
            f"{published_scores.caveats(data)}"
        )
        ranked = data.table("published_ranking")
        models = list(dict.fromkeys([*ranked.get("model", []), *tried["model"]]))
        if lead and len(differences := published_scores.differences(data, [lead.model])):
            yield from _against_lead(lead, differences)
        if len(ranked) > 1:
            yield _ranking(data, ranked)
        yield from _heat_maps(data, lead, scores, models)
        yield from _roc_curves(data, models)
        if len(against_best := published_scores.differences(data, models)):
            yield Details("Each against the best, in each cohort", [_differences(data, against_best)])
        if len(calls := data.table("thresholds", model=models).pipe(in_order, "model", models)):
            yield Details("Calls at the target, in each cohort", [_calls(data, calls)])
        if len(groups := data.table("control_groups", model=list(scores["model"]))):
            yield Details("Cases against each kind of control", [_control_groups(data, groups)])
    if len(tried):
        yield Details("Each signature's genes and score in each cohort", [_coverage(data, tried, scores)])
    if data.study.from_library:
        yield Details("Where the library's signatures come from", [_sources(data)])
    notes = data.notes("published")
    yield Details("Genes that were missing, and other notes", [notes]) if len(scores) else notes
    if len(left_out := where(tried, scored=False)):
        named = (
            f"{display.model(m)} in {display.listed(rows['cohort'])}" for m, rows in left_out.groupby("model")
        )
        yield NotRun(f"Too few genes were measured to score {'; '.join(named)}.")


def _ranking(data: ReportData, rows: pd.DataFrame) -> Table:
    label = data.outcome(data.study.ranked_cohorts[0].name).label(rows["metric"].iloc[0])
    columns = {
        "Signature": [
            f"{row.rank:.0f}. " * pd.notna(row.rank) + published_scores.name(data, row.model)
            for row in rows.itertuples()
        ],
        "Cohorts": numbers.counts(rows["cohorts"]),
        label: numbers.estimates(rows, bounds=("here_low", "here_high")),
    }
    if published_scores.is_levelled(rows):
        columns["Expected in all cohorts"] = numbers.numbers(rows["in_all_cohorts"], 2)
    columns["Beats chance?"] = rows["beats_chance"]
    if len(gaps := published_scores.summing_up(published_scores.differences(data, rows["model"]))):
        gaps = rows[["model"]].merge(gaps, how="left")
        columns["Minus the best"] = numbers.estimates(gaps, "difference", signed=True, bounds=ADJUSTED)
        worse = zip(numbers.yes_no(rows["worse_than_best"]), gaps["difference"].notna(), strict=True)
        columns["Clearly worse?"] = [answer * compared for answer, compared in worse]
    caption = "The ranking, with 95% intervals. " + " ".join(published_scores.ranking_caveats(data))
    caption += (
        " A difference is in the cohorts that count for both, and its interval allows for that number too."
    )
    if (decision := data.study.decision) and decision.has_target:
        calls = rows[["cohort", "model"]].merge(
            data.table("thresholds", measure=decision.other_measure), how="left"
        )
        columns[published_scores.at_target(data).capitalize()] = numbers.estimates(calls)
        caption += f" {_CAUTIOUS} Its pooled interval allows for cohorts differing."
    return Table(caption, columns, data.written("published_ranking", "comparisons", "thresholds"))


def _heat_maps(data: ReportData, lead: Lead | None, rows: pd.DataFrame, models: list[str]) -> Iterator[Chart]:
    """One for each metric, since a replication cohort can have another kind of outcome."""
    names, flattered = (
        [published_scores.name(data, model) for model in models],
        published_scores.found_in(data),
    )
    caption = "White is chance. A cell is empty where a signature was not scored."
    caption += " A star marks a cohort that the signature was found in, which is not pooled." * bool(
        flattered
    )
    if lead and (detected := list(dict.fromkeys(published_scores.classes(data).values()))):
        panel = lead.held_out(
            "class_performance", against=REST, metric=lead.outcome.pooled, **{"class": detected}
        )
        labels = [f"Panel for {name}" for name in detected]
        rows = pd.concat([panel.assign(model="Panel for " + panel["class"]), rows])
        models, names = [*labels, *models], [*labels, *names]
        caption += " The panel's scores are of held-out people."
    elif lead:
        rows = pd.concat([lead.held_out("performance", metric=lead.outcome.pooled), rows])
        if not data.cohorts("validation"):  # so that all are pooled over the same cohorts
            rows = pd.concat([rows, lead.pooled])
        models, names = [lead.model, *models], ["This study's panel", *names]
        caption += " The panel's scores are of held-out people."
    order = [*(cohort.name for cohort in data.study.cohorts), POOLED]
    for at, (code, part) in enumerate(in_order(rows, "cohort", order).groupby("metric", sort=False)):
        metric = data.outcome(part["cohort"].iloc[0]).metric(code)
        table = part.pivot(index="model", columns="cohort", values="value").reindex(models)[
            part["cohort"].unique()
        ]
        texts = pd.DataFrame(
            [numbers.number(value) + "*" * ((model, cohort) in flattered) for cohort, value in row.items()]
            for model, row in table.iterrows()
        )
        table = table.set_axis(names).rename(columns={POOLED: "Pooled"})
        figure = plots.heat_map(table, metric.label, metric.chance, texts)
        title, sources = (
            f"{metric.label} of every signature in every cohort",
            data.written("performance", "published_ranking"),
        )
        yield Chart("published_signatures" + f"_{code}" * bool(at), figure, title, caption, sources)


def _roc_curves(data: ReportData, models: list[str]) -> Iterator[Chart]:
    if (rows := data.table("roc", model=models)).empty:
        return
    drawn = [model for model in models if model in set(rows["model"])]
    marks = dict(zip(drawn[:_CURVES], SERIES, strict=False))
    cohorts = in_order(rows, "cohort", [spec.name for spec in data.study.cohorts]).groupby(
        "cohort", sort=False
    )
    key = [(published_scores.name(data, model), mark._replace(shape="_")) for model, mark in marks.items()]
    figure, axes = sheet(len(cohorts), columns=3, height=1.6, margins=(0.6, 0.1, 0.32, 0.48), key=key)
    for ax, (cohort, curves) in zip(axes, cohorts, strict=True):
        prediction_plots.roc(
            ax, [(where(curves, model=model), marks[model]) for model in reversed(marks)], cohort
        )
    caption = "The diagonal is chance." + f" The best {_CURVES} are shown." * (len(drawn) > _CURVES)
    yield Chart("published_roc", figure, "ROC curves of the published signatures", caption, ["roc"])


def _against_lead(lead: Lead, rows: pd.DataFrame) -> Iterator[Block]:
    if len(short := published_scores.summing_up(rows)):
        yield _differences(lead.data, short.sort_values("difference", kind="stable"), lead)
    if len(short) < len(rows):
        each = rows[rows["cohort"] != POOLED].sort_values("baseline", kind="stable")
        yield Details("The differences in each cohort", [_differences(lead.data, each, lead)])


def _differences(data: ReportData, rows: pd.DataFrame, lead: Lead | None = None) -> Table:
    """The lead minus each signature; or without a lead, each signature minus the best."""
    flattered = published_scores.found_in(data)
    label = data.outcome(data.study.ranked_cohorts[0].name).label(rows["metric"].iloc[0])
    heading, varies = ("The panel minus", "baseline") if lead else ("Signature", "model")
    cohorts = [
        f"Pooled over {row.cohorts:.0f}"
        if row.cohort == POOLED
        else row.cohort + "*" * bool({(row.model, row.cohort), (row.baseline, row.cohort)} & flattered)
        for row in rows.itertuples()
    ]
    columns = {
        heading: [published_scores.name(data, model) for model in rows[varies]],
        "Cohort": cohorts,
        "Samples": numbers.counts(rows["n"]),
        f"Difference in {label}": numbers.estimates(rows, "difference", signed=True),
    }
    caption = "On the same people, with 95% intervals. " + (
        "Above zero, this study's panel is better."
        if lead
        else "Below zero, the best signature for that class is better."
        if rows["baseline"].nunique() > 1
        else f"Below zero, {published_scores.name(data, rows['baseline'].iloc[0])} is better."
    )
    caption += " A starred cohort is not pooled: a signature was found in it." * any(
        c.endswith("*") for c in cohorts
    )
    if lead and rows["adjusted_low"].notna().all():
        spans = [numbers.span(low, high, signed=True) for low, high in rows[list(ADJUSTED)].to_numpy()]
        if len(rows) > 1:
            columns["Here, allowing for their number"] = spans
        elif (rows["cohort"] == POOLED).any():
            columns["In these cohorts"] = spans
        caption += f" {TWO_INTERVALS}" * bool((rows["cohort"] == POOLED).any())
    return Table(caption, columns, ["comparisons"])


def _calls(data: ReportData, rows: pd.DataFrame) -> Table:
    rows, flattered = rows[rows["cohort"] != POOLED], published_scores.found_in(data)
    first = rows.drop_duplicates(["model", "cohort"])
    columns = {
        "Signature": [published_scores.name(data, model) for model in first["model"]],
        "Cohort": [
            row.cohort + " (found here)" * ((row.model, row.cohort) in flattered)
            for row in first.itertuples()
        ],
        "Threshold": [f"{threshold:.3g}" for threshold in first["threshold"]],
    }
    for measure, part in rows.groupby("measure", sort=False):
        columns[MEASURES[measure]] = numbers.estimates(part, decimals=3 if measure in ("ppv", "npv") else 2)
    caption = (
        f"For the {published_scores.at_target(data)}, with 95% intervals. A published score has no level "
        "that carries between cohorts, so each cohort set its own threshold, and meets the target by "
        "design. "
        f"{_CAUTIOUS}"
    )
    if data.study.decision and (prevalence := data.study.decision.prevalence):
        caption += f" PPV and NPV are for a prevalence of {numbers.share(prevalence)}."
    return Table(caption, columns, ["thresholds"])


def _sources(data: ReportData) -> Table:
    entries = data.study.from_library.values()
    columns = {
        "Signature": [published_scores.name(data, entry.name) for entry in entries],
        "Tells": [entry.tells_apart for entry in entries],
        "Score": [entry.formula for entry in entries],
        "Found in these cohorts' people": [
            ", ".join(cohort.name for cohort in data.study.cohorts if was_found_in(entry.accessions, cohort))
            for entry in entries
        ],
        "Source": [entry.citation for entry in entries],
    }
    return Table("A cohort is recognised by its `geo`, or by an accession in its name.", columns)


def _coverage(data: ReportData, tried: pd.DataFrame, scores: pd.DataFrame) -> Table:
    rows = tried.sort_values("model", kind="stable")
    columns = {
        "Signature": [published_scores.name(data, model) for model in rows["model"]],
        "Cohort": rows["cohort"],
        "Genes found": [f"{row.mapped} of {row.features}" for row in rows.itertuples()],
        "Share of its weight": numbers.percents(rows["coverage"]),
    }
    if len(scores):
        columns["Metric"] = [outcome.label(outcome.pooled) for outcome in map(data.outcome, rows["cohort"])]
        columns["Score"] = numbers.estimates(rows[["model", "cohort"]].merge(scores, how="left"))
    return Table("With 95% intervals.", columns, ["transfer", "mapping", *data.written("performance")])


def _control_groups(data: ReportData, rows: pd.DataFrame) -> Table:
    columns = {
        "Signature": [published_scores.name(data, model) for model in rows["model"]],
        "Cohort": rows["cohort"],
        "Controls": rows["control"],
        "AUROC": numbers.estimates(rows),
    }
    return Table("With 95% intervals.", columns, ["control_groups"])
