"""The methods behind the intervals, from what the steps recorded of each."""

import re
from collections.abc import Iterator

import pandas as pd

from bloodsig.report.data import ReportData
from bloodsig.report.lead import Lead
from bloodsig.report.wording import display
from bloodsig.report.wording.citations import Citations
from bloodsig.table_codes import BOOTSTRAP, NESTED, NEWCOMBE, WILSON


def intervals(data: ReportData, cite: Citations) -> Iterator[str]:
    if data.table("performance").empty:
        return
    lead = Lead.of(data)
    outcome = lead.outcome if lead else data.outcome(data.table("performance")["cohort"].iloc[0])
    scored = set(data.table("performance")["cohort"]).difference(lead.left_out_cohorts if lead else [])
    strata = [
        f"{spec.strata} in {spec.name}" for spec in data.study.cohorts if spec.strata and spec.name in scored
    ]
    within = outcome.words.drawn_within or ", ".join(strata)
    calls, labels = (
        data.table("thresholds"),
        {  # "AUROC, severe or above" is an AUROC
            metric.name: metric.label.replace("Balanced", "balanced").partition(",")[0]
            for metric in outcome.spec.metrics(0.5)
        },
    )
    tables = (
        data.table("performance"),
        data.table("class_performance"),
        calls.rename(columns={"measure": "metric"}),
    )
    recorded = pd.concat(table[["metric", "interval"]] for table in tables if len(table))
    names = recorded["metric"].map(
        lambda name: labels.get(name) or re.sub("^au[a-z]+", lambda m: m[0].upper(), name)
    )
    used = {
        method: list(names[recorded["interval"].str.contains(method)].unique())
        for method in (NEWCOMBE, WILSON)
    }
    yield (
        f"Each cohort's scores had 95% percentile intervals from {data.method['bootstrap_samples']:,} "
        f"bootstrap samples of people{f', stratified by {within}' if within else ''} {cite('efron')}."
    )
    if lead and (
        len(lead.own("performance")) or len(lead.each("performance", estimate=NESTED, model=lead.model))
    ):
        yield (
            "For cross-validated scores, the interval was widened for the variation due to training, as "
            f"measured between repeats and between folds {cite('nadeau')}."
        )
    for method, name in ((NEWCOMBE, "Newcombe's"), (WILSON, "Wilson's")):
        if used[method]:
            source = f" {cite('newcombe')}" if method == NEWCOMBE else ""
            yield (
                f"For {display.listed(used[method])}, some ends are those of {name} interval{source}, which "
                "reached further."
            )
    if lead and NEWCOMBE in (method := lead.headline.get("interval", "")):
        ends = "One end" if BOOTSTRAP in method else "Each end"
        yield f"{ends} of the headline {lead.metric_name}'s interval is Newcombe's."
    if len(data.table("comparisons")):
        widened = ", and widened where Newcombe's interval applied" * bool(used[NEWCOMBE])
        yield f"Differences between models were paired in the same bootstrap samples{widened}."
    if len(calls):
        derived = "likelihood ratios" + " and predictive values" * bool(
            len(data.table("thresholds", measure="ppv"))
        )
        yield f"Intervals for {derived} combined those of sensitivity and specificity on the log scale."
    if len(data.table("calibration")):
        bins = (
            "Wilson's intervals"
            if outcome.spec.predicts_probability or outcome.spec.score_names
            else "t intervals"
        )
        yield f"Calibration bins had {bins}, and the slope had a sandwich interval, clustered by person."
    if len(data.table("kaplan_meier")):
        yield "Kaplan-Meier bands were Greenwood's, on the log-log scale."
