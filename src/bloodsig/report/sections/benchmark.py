"""The cross-cohort benchmark: its arms, their differences, the null, and the sensitivity checks."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bloodsig.outcomes.metrics import ALPHA
from bloodsig.outcomes.metrics.classes import AUROC
from bloodsig.report.blocks import Block, Chart, Details, Heading, NotRun, Section, Table, Text, Verdict
from bloodsig.report.data import ReportData
from bloodsig.report.figures import plots
from bloodsig.report.figures.drawing import GREY, PALE, ROW, SERIES, Key, Mark, describe, fit, sheet
from bloodsig.report.wording import numbers
from bloodsig.report.wording.display import FAMILIES
from bloodsig.results.models import ARMS, RANKINGS
from bloodsig.results.result_tables import where

_MARKS = dict(
    zip(ARMS, [*SERIES[:4], Mark(GREY, "v", hollow=True), Mark(GREY, "<", hollow=True)], strict=True)
)
_DECIMALS = 3


def section(data: ReportData) -> Section | None:
    if not data.study.benchmark:
        return None
    return Section("benchmark", "Cross-cohort benchmark", list(_blocks(data)))


def _blocks(data: ReportData) -> Iterator[Block]:
    scores = _named(data, "benchmark")
    if scores.empty:
        yield NotRun("The benchmark could fit no model.")
        yield data.notes("benchmark")
        return
    yield Text(
        "This is separate from the signature. Does a classifier for one cohort (the target) gain from "
        "training on another cohort (the source)? Each choice of training samples is called an arm."
    )
    if data.signature:  # otherwise the page opens with these
        yield Text(verdict(data).text, "finding")
        yield from overview(data)
    yield data.notes("benchmark")
    caption = "With 95% intervals. The dashed line is chance."
    if data.study.benchmark and data.study.benchmark.paper:
        caption += " As in the paper, the intervals leave out the training variance, so they are too narrow."
    if len(short := scores[scores["features"] < scores["top_n"]]):
        caption += (
            " Some settings had fewer features to rank than they ask for, as few as "
            f"{short['features'].min():,}."
        )
    figure = _by_arm(scores, "auroc", "AUROC", AUROC.chance)
    yield Chart("benchmark", figure, "AUROC of each arm in each feature setting", caption, ["benchmark"])
    yield Details("Every score", _by_direction(scores, _scores))
    differences = _named(data, "benchmark_differences")
    caption = "Against target only, or against source only for a held-out cohort. With 95% intervals."
    figure = _by_arm(differences, "difference", "Difference in AUROC", 0)
    chart = Chart("benchmark_differences", figure, "Paired differences", caption, ["benchmark_differences"])
    yield Details("Paired differences between arms", [chart, *_by_direction(differences, _differences)])
    if len(null := _named(data, "benchmark_null")):
        yield Heading("Against chance")
        yield _null_chart(null)
        yield Details("The permutation tests", _by_direction(null, _null_table))
    checks = [_families(families)] if len(families := _named(data, "benchmark_families")) else []
    checks += [_null_stability(data)] if len(data.table("benchmark_null_stability")) else []
    yield from [Heading("Sensitivity checks"), *checks] if checks else []
    yield Details("The benchmark's input", [_inputs(data.table("benchmark_comparisons"))])


def _grid(
    rows: pd.DataFrame, axis: str, reference: float, key: Key, row: float = ROW
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A panel for each direction and a row for each setting. Returns each panel with its rows."""
    settings = list(rows["setting"].unique())
    directions = list(rows.assign(y=rows["setting"].map(settings.index)).groupby("direction", sort=False))
    figure, axes = plots.row_sheet(
        settings, len(directions), columns=2, reference=reference, key=key, row=row
    )
    for ax, (direction, _) in zip(axes, directions, strict=True):
        describe(ax, direction, axis)
    return figure, [(ax, direction_rows) for ax, (_, direction_rows) in zip(axes, directions, strict=True)]


def _by_arm(rows: pd.DataFrame, value: str, axis: str, reference: float) -> Figure:
    key = [(ARMS[arm], _MARKS[arm]) for arm in rows["arm"].unique()]
    most = rows.groupby("direction")["arm"].nunique().max()
    figure, panels = _grid(rows, axis, reference, row=0.075 * most + 0.14, key=key)
    for ax, direction_rows in panels:
        arms = direction_rows["arm"].unique()
        for arm, offset in zip(arms, np.arange(len(arms)) - (len(arms) - 1) / 2, strict=True):
            part = where(direction_rows, arm=arm)
            plots.intervals(ax, part["y"] + 0.7 * offset / most, part, _MARKS[arm], value, size=4)
    plots.same_range(figure.axes)
    return figure


def _null_chart(rows: pd.DataFrame) -> Chart:
    key = [("Permuted labels, 5th to 95th percentile", Mark(PALE, "s")), ("Target only", SERIES[0])]
    figure, panels = _grid(rows, "AUROC", AUROC.chance, key=key)
    for ax, direction_rows in panels:
        ax.use_sticky_edges = False
        ax.hlines(
            direction_rows["y"],
            direction_rows["null_q05"],
            direction_rows["null_q95"],
            color=PALE,
            lw=7,
            zorder=0,
        )
        ax.plot(direction_rows["auroc"], direction_rows["y"], **SERIES[0].style())
    plots.same_range(figure.axes)
    caption = "Both are from the first split, so these AUROCs can differ from the means over splits above."
    return Chart(
        "benchmark_null", figure, "Target only, against permuted labels", caption, ["benchmark_null"]
    )


def _by_direction(rows: pd.DataFrame, tabulate: Callable[[pd.DataFrame], Table]) -> list[Block]:
    return [tabulate(direction_rows) for _, direction_rows in rows.groupby("direction", sort=False)]


def _setting(rows: pd.DataFrame) -> dict[str, Iterable[object]]:
    """For one direction's rows. Each setting is named once, where it starts."""
    columns = {rows["direction"].iloc[0]: rows["setting"].mask(rows.duplicated("setting"), "")}
    return columns | ({"Arm": rows["arm"].map(ARMS)} if "arm" in rows else {})


def _scores(rows: pd.DataFrame) -> Table:
    columns = _setting(rows) | {
        "AUROC": numbers.estimates(rows, "auroc", _DECIMALS),
        "SD over splits": numbers.numbers(rows["auroc_sd"], _DECIMALS),
        "AUPRC": numbers.numbers(rows["auprc"], _DECIMALS),
        "Balanced accuracy": numbers.numbers(rows["balanced_accuracy"], _DECIMALS),
        "Brier": numbers.numbers(rows["brier"], _DECIMALS),
    }
    caption = "Means over splits, with the AUROC's 95% interval."
    return Table(caption, columns, ["benchmark", "benchmark_splits"], rows["sensitivity_only"])


def _differences(rows: pd.DataFrame) -> Table:
    columns = _setting(rows) | {
        "Difference in AUROC": numbers.estimates(rows, "difference", _DECIMALS, signed=True),
        "p": numbers.p_values(rows["p_value"]),
        "Adjusted p": numbers.p_values(rows["p_adjusted"]),
    }
    caption = (
        f"Adjusted by Benjamini-Hochberg over {numbers.counted(rows['tests_in_family'].iloc[0], 'test')}."
    )
    return Table(caption, columns, ["benchmark_differences"], rows["sensitivity_only"])


def _null_table(rows: pd.DataFrame) -> Table:
    source = "benchmark_null" if "p_adjusted" in rows else "benchmark_null_stability"
    columns = _setting(rows) | {
        "AUROC": numbers.numbers(rows["auroc"], _DECIMALS),
        "Permuted mean": numbers.numbers(rows["null_mean"], _DECIMALS),
        "Permuted SD": numbers.numbers(rows["null_sd"], _DECIMALS),
        "Permutations": numbers.counts(rows["permutations"]),
        "p": numbers.p_values(rows["p_value"]),
    }
    if "p_adjusted" in rows:
        columns["Adjusted p"] = numbers.p_values(rows["p_adjusted"])
    return Table("Target only, on the first split.", columns, [source])


def _families(rows: pd.DataFrame) -> Block:
    rows = rows.drop_duplicates(["target", "setting", "family"])  # target only: the source plays no part
    names = [f"{fit(row.target, 1.3)}: {FAMILIES[row.family]}" for row in rows.itertuples()]
    figure = plots.forest(
        names, rows.assign(value=rows["auroc"]), "AUROC", reference=AUROC.chance, decimals=_DECIMALS
    )
    caption = f"Target only, with 95% intervals. Features: {'; '.join(rows['setting'].unique())}."
    return Chart("benchmark_families", figure, "Model families", caption, ["benchmark_families"])


def _null_stability(data: ReportData) -> Block:
    rows, draws = _named(data, "benchmark_null_stability"), _named(data, "benchmark_null_draws")
    figure, axes = sheet(len(rows), height=1.3, key=plots.NULL_KEY)
    for ax, row in zip(axes, rows.itertuples(), strict=True):
        plots.null_histogram(ax, where(draws, run="stability", direction=row.direction)["auroc"], row.auroc)
        describe(ax, row.direction, "AUROC", "Permutations")
    caption = "A second run of permutations in one setting. If nothing leaks, they centre near 0.5."
    sources = ["benchmark_null_draws", "benchmark_null_stability"]
    chart = Chart("benchmark_null_stability", figure, "Stability of the null", caption, sources)
    return Details("Stability of the null", [chart, *_by_direction(rows, _null_table)])


def _inputs(rows: pd.DataFrame) -> Table:
    columns = {
        "Source → target": rows["source"] + " → " + rows["target"],
        "Matched by": rows["matched_by"],
        "Shared features": numbers.counts(rows["shared_features"]),
        "In the gene list": numbers.counts(rows["listed_features"]),
        "Source samples": numbers.counts(rows["source_samples"]),
    }
    origin = rows["gene_list"].iloc[0]
    caption = f"The gene list is {origin}." if origin else "The study gives no gene list."
    return Table(caption, columns, ["benchmark_comparisons", "benchmark_manifest"])


def _named(data: ReportData, table: str) -> pd.DataFrame:
    """A benchmark table with the reader's words for its `direction` and `setting`."""
    rows = data.table(table)
    if rows.empty:
        return rows
    setting = rows["feature_mode"].map(RANKINGS) + ", top " + rows["top_n"].map("{:,}".format)
    return rows.assign(direction=rows["source"] + " → " + rows["target"], setting=setting)


def verdict(data: ReportData) -> Verdict:
    """Sensitivity-only arms count towards neither this nor the `overview`."""
    null = data.table("benchmark_null")
    if data.table("benchmark").empty:
        return Verdict("unclear", "The benchmark could fit no model. Its section says why.")
    if null.empty:
        return Verdict("unclear", "The benchmark was not tested against chance. It ran no permutations.")
    beaten, settings = int((null["p_adjusted"] <= ALPHA).sum()), numbers.counted(len(null), "setting")
    permutations = null["permutations"].min()
    detail = (
        f"The test used {numbers.counted(permutations, 'permutation')}, at a false discovery rate of {ALPHA}."
    )
    if beaten:
        return Verdict(
            "yes", f"Models trained in their own cohort beat chance in {beaten} of {settings}. {detail}"
        )
    if null["p_value"].min() * (permutations + 1) < 1.5:
        return Verdict(
            "unclear",
            f"The benchmark cannot tell its models from chance. Some beat all {permutations:,} permutations, "
            f"but that is too few once p is adjusted for {settings}.",
        )
    return Verdict("no", f"Models trained in their own cohort beat chance in none of {settings}. {detail}")


def overview(data: ReportData) -> Iterator[Block]:
    scores = where(_named(data, "benchmark"), sensitivity_only=False)
    if scores.empty:
        return
    differences, rows = _named(data, "benchmark_differences"), []
    for (direction, arm), arm_scores in scores.groupby(["direction", "arm"], sort=False):
        paired = where(differences, direction=direction, arm=arm)
        clear = paired["difference"][paired["p_adjusted"] <= ALPHA]
        tally = [f"{side.sum()} of {len(paired)}" if len(paired) else "" for side in (clear > 0, clear < 0)]
        auroc = arm_scores["auroc"]
        spread = numbers.span(auroc.min(), auroc.max()) if len(arm_scores) > 1 else ""
        rows.append((direction, ARMS[arm], numbers.number(auroc.median()), spread, *tally))
    names = ["Source → target", "Trained on", "Median AUROC", "Range over settings", "Better", "Worse"]
    table = pd.DataFrame(rows, columns=names)
    table["Source → target"] = table["Source → target"].mask(table["Source → target"].duplicated(), "")
    caption = (
        "AUROC on the target's test samples, over the feature settings. Better and worse count the "
        f"settings that differ from target only, at an adjusted p of {ALPHA} or less."
    )
    yield Table(caption, dict(table.items()), ["benchmark", "benchmark_differences"])
