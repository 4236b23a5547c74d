"""The methods by which a signature was tested and its intervals were made, sentence by sentence."""

import re
from collections.abc import Iterator

import pandas as pd

from bloodsig.report.data import ReportData
from bloodsig.report.lead import Lead
from bloodsig.report.scores import pooling_method
from bloodsig.report.sentences.cohorts import case_mix_method
from bloodsig.report.sentences.decisions import threshold_rule
from bloodsig.report.sentences.results import effect_name
from bloodsig.report.wording import display, numbers
from bloodsig.report.wording.citations import Citations
from bloodsig.results.designs import CROSS_VALIDATION, LEAVE_ONE_COHORT_OUT
from bloodsig.results.models import on_ranks
from bloodsig.table_codes import BOOTSTRAP, CELLS, COVARIATES, NESTED, NEWCOMBE, TECHNICAL, WILSON


def estimate(lead: Lead, cite: Citations) -> Iterator[str]:
    held_out = {CROSS_VALIDATION: _cross_validation, LEAVE_ONE_COHORT_OUT: _left_out_cohorts}[lead.design]
    yield from held_out(lead, cite)
    if len(lead.settings.selectors) > 1:
        how = cite.fill(lead.design.selector_correction)
        rule = f"the top held-out {lead.metric_name}"
        for row in lead.table("selectors").query("margin > 0").itertuples():
            rule += f", after adding {row.margin:.3f} to that of {display.model(row.model).lower()}"
        yield (
            f"The reported signature ({display.model(lead.model)}) came from the selector with {rule}, among "
            f"those that beat chance if any did. Its estimate was also corrected for that choice by {how}."
        )
    yield from _permutations(lead, cite)
    if not lead.given:
        yield f"Agreement between the folds' panels is Nogueira's stability index {cite('nogueira')}."
        yield (
            "For an optimistic estimate, the panel was also chosen once on all samples, and only its "
            "coefficients were cross-validated."
        )
    if len(lead.table("size_curve")):
        yield "For the size curve, each fold's panel was cut to its strongest features and fitted again."


def _cross_validation(lead: Lead, cite: Citations) -> Iterator[str]:
    outcome, strata = lead.outcome, lead.cohorts[0].strata
    if lead.settings.folds == "loo":
        design = "cross-validation that left out one person at a time"
    else:
        by = display.listed([*[strata] * bool(strata), outcome.words.fold_strata])
        repeats = f", repeated {numbers.times(lead.repeats)}" * (lead.repeats > 1)
        design = f"{lead.folds}-fold cross-validation{repeats}, stratified by {by}, and grouped by person"
    if lead.given:
        yield (
            f"The coefficients were evaluated by {design}. This does not allow for how the panel was chosen."
        )
    else:
        yield (
            f"Performance was estimated by nested {design} {cite('varma')}: every step above was redone in "
            "each training fold."
        )
    yield "Held-out predictions were pooled" + (
        " within a repeat, scored, and averaged over repeats." if lead.repeats > 1 else " and scored."
    )
    yield outcome.metric(lead.metric).meaning


def _left_out_cohorts(lead: Lead, cite: Citations) -> Iterator[str]:
    redone = "the coefficients were refitted" if lead.given else "every step above was redone"
    yield (
        f"Each of the {len(lead.cohorts)} cohorts was left out in turn, and {redone} in the others. The "
        "left-out cohort was scored by itself, with each gene centred on the cohort's mean."
    )
    yield case_mix_method(lead)
    if lead.given:
        yield "This does not allow for how the panel was chosen."
    yield lead.outcome.metric(lead.metric).meaning
    yield f"The cohorts' scores were {pooling_method(cite)}."
    yield "The prediction interval for a next cohort of like size added that SD and one cohort's own error."
    if len(lead.scores(model=lead.model, estimate=NESTED)):
        yield "With so few cohorts, the procedure was also cross-validated with folds within the cohorts."


def _permutations(lead: Lead, cite: Citations) -> Iterator[str]:
    for test in lead.model_rows("permutation").itertuples():
        within = [*lead.design.strata, *["batch"] * any(cohort.batch for cohort in lead.cohorts)]
        places = f" within {display.listed(within)}" if within else ""
        moved = f", together with {lead.adjusted_for}," * bool(lead.adjusted_for)
        adjusted = ", adjusted across selectors by the maximum statistic" * (len(lead.settings.selectors) > 1)
        yield (
            f"Outcomes{moved} were permuted between people{places} {numbers.times(test.permutations)}, and "
            f"the whole procedure was redone for each; p is (k + 1) / (B + 1) {cite('phipson')}{adjusted}."
        )
        if not lead.one_per_fold:
            folds = (
                min(lead.folds, lead.data.method["permutation_folds"])
                if lead.settings.folds == "auto"
                else lead.folds
            )
            yield f"The real and each permuted outcome were each scored on one set of {folds} folds."
        if lead.adjusted_for:
            yield f"The test statistic was the gain in {lead.metric_name} over {lead.adjusted_for} alone."
    if len(power := lead.table("power")):
        yield (
            "For power, the outcomes were dealt out again to follow "
            f"{display.listed(power['genes'].unique(), 'or')} random genes, at a true {effect_name(lead)} "
            f"from {numbers.span(*power['effect'].agg(['min', 'max']))}, "
            f"{numbers.times(power['runs'].max())} each. An effect was ruled out if "
            f"{lead.data.method['power_rules_out']:.0%} of its runs scored above the real outcome."
        )


def checks(lead: Lead, cite: Citations) -> Iterator[str]:
    whole = (
        "an elastic net" if lead.settings.penalty and lead.outcome.spec.predicts_value else "ridge regression"
    )
    comparators = ["the training mean", f"{whole} on all features"]
    comparators += [f"{lead.adjusted_for} alone"] * bool(lead.adjusted_for)
    if len(lead.scores(model=COVARIATES)):
        names = ", ".join(lead.named_by_all("covariates"))
        comparators.append(f"the covariates ({names}) with and without the panel")
    yield f"Comparators on the same folds were {display.listed(comparators)}."
    if lead.each("performance", estimate=lead.estimate).groupby("cohort")["n"].nunique().max() > 1:
        yield (
            "Missing covariates or cell counts were replaced by the training median, and models that use "
            "them were scored only on the samples that had every value."
        )
    if len(lead.scores(model=on_ranks(lead.model))):
        yield (
            "To check for a technical difference, the panel was compared with the median of "
            f"{lead.data.method['random_panels']} panels of random genes, matched on mean expression; with "
            "each sample's mean, median and SD of the other genes and its shares of zeros and blanks; and "
            "with the same analysis on each sample's gene ranks. This check cannot detect a batch that "
            "moves single genes."
        )
    elif len(lead.scores(model=TECHNICAL)):
        yield "To check RNA input, the outcome was also predicted from the reference genes' mean Ct."
    if len(lead.scores(model=CELLS)):
        counts = lead.named_by_all("cell_counts")
        source = (
            f"measured ({', '.join(counts)})"
            if counts
            else f"scored by MCP-counter's markers {cite('becht')}"
        )
        yield (
            f"Cell composition was {source}, and fitted by an elastic net. It was compared with the panel, "
            "and with a sum of the two scores whose non-negative weights came from "
            f"{lead.data.method['blend_folds']} inner folds."
        )
    yield from _decisions(lead, cite)


def _decisions(lead: Lead, cite: Citations) -> Iterator[str]:
    if len(lead.held_out("thresholds")):
        yield threshold_rule(lead)
    if len(lead.data.table("decision_curve")):
        yield f"Decision curves compared net benefit with treating all and treating none {cite('vickers')}."
    if prevalence := lead.signature.prevalence:
        yield (
            "Predictive values and net benefit were computed for a prevalence of "
            f"{numbers.share(prevalence)}."
        )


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
        len(lead.model_rows("performance"))
        or len(lead.each("performance", estimate=NESTED, model=lead.model))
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
