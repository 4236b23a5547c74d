"""What the report says of several cohorts, survival, levels, published signatures, decisions and noise."""

import re

import pandas as pd
import pytest
from report_pages import answers_of, rows_of, shown
from reports import SCRIPT

from bloodsig.report.blocks import Text
from bloodsig.report.data import ReportData
from bloodsig.report.figures.drawing import SERIES, sheet
from bloodsig.report.lead import Lead
from bloodsig.report.published_scores import against_lead
from bloodsig.report.sections import summary
from bloodsig.report.sentences.cohorts import validation_answer
from bloodsig.report.sentences.results import ruled_out
from bloodsig.results.result_tables import where


def lead_with(results, **tables):
    return Lead.of(ReportData(results.study, results.tables | tables, results.signature, results.provenance))


def estimate(row, value="value"):
    return f"{shown(row[value])} ({shown(row['low'])} to {shown(row['high'])})"


def words(page, figure):
    return page.locator(f"#figure-{figure} svg text").all_text_contents()


def test_several_cohorts_open_with_the_pooled_score_and_the_range_for_a_next_cohort(ran, opened):
    results, page = ran("several"), opened("several")
    own = {"model": results.signature.model, "estimate": "left_out_cohort", "metric": "auroc"}
    pooled = where(results.tables["pooled_performance"], **own).iloc[0]
    reach = f"{shown(pooled['next_low'])} to {shown(pooled['next_high'])}"
    row = page.locator(".score").last.inner_text()
    for part in ("180 people (90 cases, 90 controls)", f"expect {reach} in a next cohort"):
        assert part in row
    assert f"{shown(pooled['value'])}\n95% interval {shown(pooled['low'])} to {shown(pooled['high'])}" in row
    each = [estimate(score) for _, score in where(results.tables["performance"], **own).iterrows()]
    drawn = [text for text in words(page, "left_out_cohorts") if " to " in text]
    here = f"{shown(pooled['value'])} ({shown(pooled['here_low'])} to {shown(pooled['here_high'])})"
    assert drawn == [*each, here, estimate(pooled), f"{shown(pooled['value'])} ({reach})"]
    assert {*results.signature.panel.index, "a", "b", "c", "Pooled"} <= {*words(page, "gene_effects")}
    assert "needs another cohort" in page.inner_text("#figure-size_curve")


def test_one_gene_is_judged_by_the_interval_in_these_cohorts(ran, opened):
    results = ran("several")
    pair = {"cohort": "pooled", "model": results.signature.model, "baseline": "best_gene"}
    row = where(results.tables["comparisons"], **pair).iloc[0]
    summary = opened("several").inner_text("#summary").replace("\N{MINUS SIGN}", "-")
    sentence = summary.partition("The panel's minus the gene's was")[2].partition("in these cohorts")[0]
    low, high = map(float, re.findall(r"[-+]?\d\.\d+", sentence)[1:])
    assert (low, high) == pytest.approx((row["here_low"], row["here_high"]), abs=0.006)
    assert row["here_low"] - row["low"] > 0.02


def test_two_cohorts_and_one_selector_promise_a_next_cohort_and_no_correction(opened):
    page = opened("levels")
    assert not re.search("orrected|no other cohort", page.inner_text("#summary"))
    assert "in a next cohort" in page.inner_text("#summary")


def test_a_given_panel_beside_a_selector_keeps_its_own_estimate(ran, opened):
    pooled, page = ran("levels").tables["pooled_performance"], opened("levels")
    given = where(pooled, model="panel", estimate="given_panel").iloc[0]
    assert {"Given panel", estimate(given)} <= {*words(page, "comparators")}
    assert "may be optimistic" in page.inner_text("#figure-comparators")


def test_an_ordered_outcome_gets_each_cut_and_each_levels_probability(ran, opened):
    scores, page = ran("levels").tables["performance"], opened("levels")
    cuts = where(scores, cohort="b", model="forward", estimate="left_out_cohort").set_index("metric")
    assert rows_of(page, "levels")[1] == ["b", *(estimate(cuts.loc[f"auroc_{at}"]) for at in ("MCI", "AD"))]
    assert "Truly MCI" in words(page, "level_probabilities")
    assert "(40 CTL, 40 MCI, 40 AD)" in page.inner_text("#summary")
    assert page.locator("#survival, #decisions").count() == 0


def test_classes_get_each_pair_and_say_what_is_not_tested(ran, opened):
    scores, page = ran("classes").tables["class_performance"], opened("classes")
    pair = where(scores, cohort="pooled", against="well", **{"class": "=1+1"}).iloc[0]
    assert {"=1+1 / well", estimate(pair)} <= {*words(page, "class_pairs")}
    assert "=1+1 / well" in words(page, "left_out_predictions")
    assert "No one here is in the class =1+1" in page.inner_text("#classes")
    assert "In c, no one is in the class =1+1" in page.inner_text("#summary")
    assert "each pair's own AUROC" in page.text_content("#summary")


def test_a_pair_of_classes_has_the_colour_of_its_name_in_every_cohort(ran):
    lead = lead_with(ran("classes"))
    colours = {name: mark.colour for name, mark in lead.outcome.plot_key}
    assert len(set(colours.values())) == len(colours) == 3
    for cohort, pairs in (("a", list(colours)), ("b", ["=1+1 / well"])):
        _, (ax,) = sheet()
        curves = lead.data.table("roc", cohort=cohort, model=lead.model, estimate=lead.estimate)
        lead.outcome.draw_predictions(ax, curves, cohort, SERIES[0])
        assert [line.get_color() for line in ax.lines[:-1]] == [colours[pair] for pair in pairs]


def test_the_numbers_at_risk_count_those_still_followed(ran, opened):
    results, page = ran("survival"), opened("survival")
    people = where(results.tables["predictions"], cohort="first", model="forward", estimate="nested")
    drawn = words(page, "kaplan_meier")
    ticks = [float(text) for text in drawn[: drawn.index("months")]]
    assert len(ticks) > 2
    for number, name in enumerate(("Low", "Middle", "High"), 1):
        times, start = where(people, risk_group=number)["observed"], drawn.index(name) + 1
        assert drawn[start : start + len(ticks)] == [str((times >= tick).sum()) for tick in ticks]
    hazard = where(results.tables["proportional_hazards"], cohort="second").iloc[0]
    assert rows_of(page, "survival")[1][3] == estimate(hazard, "hazard_ratio")
    assert "kaplan_meier.tsv" in page.locator(".private li").all_inner_texts()
    assert "Treat all" in words(page, "decision_curves")


@pytest.mark.parametrize(("low", "answer"), [(0.01, "yes"), (-0.01, "not shown")])
def test_what_the_study_adjusts_for_cannot_validate_the_genes(low, answer, ran):
    results = ran("survival")
    lead = lead_with(results, comparisons=results.tables["comparisons"].assign(low=low))
    verdict = results.tables["external_verdict"].iloc[0]
    assert verdict["beats_chance"]
    assert validation_answer(lead, verdict) == answer


def test_with_adjust_for_the_permutation_test_is_of_the_gain(opened):
    page = opened("survival")
    assert "Gain in Harrell's C" in words(page, "permutation_null")
    assert page.locator(".score", has_text=re.compile("the genes added .* to age alone")).count() == 2


@pytest.mark.parametrize("name", ["several", "published_alone"])
def test_one_figure_has_every_signature_in_every_cohort_and_those_left_out_are_named(name, ran, opened):
    results, page = ran(name), opened(name)
    cohorts = [cohort.name for cohort in results.study.cohorts]
    assert {"True+Two", SCRIPT, "Unmeasured", "Pooled", *cohorts} <= {*words(page, "published_signatures")}
    assert "to score Unmeasured in a, b" in page.inner_text("#published")
    score = where(results.tables["performance"], cohort="b", model="True+Two", metric="auroc").iloc[0]
    assert ["True+Two", "b", "2 of 2", "100%", "AUROC", estimate(score)] in rows_of(page, "published")


def test_published_signatures_alone_are_ranked(ran, opened):
    page = opened("published_alone")
    assert where(ran("published_alone").tables["pooled_performance"], model=SCRIPT)["here_high"].item() < 0.5
    assert list(answers_of(page).items()) == [("True+Two", "yes"), (SCRIPT, "no")]
    assert page.inner_text("#verdict strong").startswith("True+Two scores highest of 2")


@pytest.mark.parametrize(
    ("low", "high", "answer"), [(0.01, 0.2, "yes"), (-0.1, 0.1, "not shown"), (-0.2, -0.01, "no")]
)
def test_the_panel_is_better_only_if_it_clearly_beats_every_published_signature(low, high, answer, ran):
    rows = ran("several").tables["comparisons"].assign(difference=0.2, low=-0.5, high=0.5)
    pooled, ends = rows["cohort"] == "pooled", ["adjusted_low", "adjusted_high"]
    rows.loc[pooled, ends] = 0.1, 0.3
    rows.loc[pooled & (rows["baseline"] == "True+Two"), ends] = low, high
    assert against_lead(lead_with(ran("several"), comparisons=rows))[0] == answer


def test_the_summary_says_when_every_published_signature_beat_the_panel_in_validation(ran):
    rows = ran("several").tables["comparisons"].assign(difference=0.2)
    rows.loc[rows["cohort"] == "pooled", ["adjusted_low", "adjusted_high"]] = 0.1, 0.3

    def said():
        lead = lead_with(ran("several"), comparisons=rows)
        findings = [block.text for block in summary.section(lead.data).blocks[:3] if isinstance(block, Text)]
        return against_lead(lead)[0], "all 2 published signatures scored higher" in " ".join(findings)

    rows.loc[(rows["cohort"] == "d") & (rows["baseline"] == "True+Two"), "difference"] = -0.1
    assert said() == ("yes", False)
    rows.loc[rows["cohort"] == "d", "difference"] = -0.1
    assert said() == ("not shown", True)


def test_a_decision_gives_calls_curves_and_each_control_group(ran, opened):
    results, page = ran("several"), opened("several")
    own = {"cohort": "d", "model": results.signature.model}
    calls = where(results.tables["thresholds"], **own).set_index("measure")
    flu = where(results.tables["control_groups"], control="flu", **own).iloc[0]
    rows = rows_of(page, "decisions")
    assert [" ".join(cell.split()) for cell in rows[3][:4]] == [
        "d (validation)",
        f"{calls['threshold'].iloc[0]:.3g}",
        *map(estimate, (calls.loc["sensitivity"], calls.loc["specificity"])),
    ]
    assert ["d (validation)", "flu", str(flu["n"]), estimate(flu)] in rows
    assert {"Covariates", "Treat all", "Treat none"} <= {*words(page, "decision_curves")}
    for part in (
        f"{results.signature.threshold:.3g} or more",
        "where 2% of people are cases",
    ):
        assert part in page.inner_text("#decisions")


def test_a_real_noise_run_encourages_nothing(ran, opened):
    page = opened("noise")
    assert len(ran("noise").signature.features) == 3
    assert page.inner_text("#verdict strong") == "Nothing beats chance here."
    assert "yes" not in answers_of(page).values()
    assert not re.search(
        "Replicated|Would more people help|Would fewer genes do|harmful|protective", page.text
    )
    assert "did not beat chance" in page.inner_text("#replication > .caution")
    assert "For a signal in 6 genes, this result" in page.inner_text("#summary > .finding")


def test_a_null_result_says_which_effects_it_rules_out_at_its_own_size(ran):
    effects = {"genes": [1, 1, 1, 6, 6, 6], "effect": [0.1, 0.3, 0.5] * 2, "cohort": "first"}
    whole = pd.DataFrame(effects | {"people": 30, "ruled_out": [False, True, True, False, False, False]})
    power = pd.concat([whole.assign(people=15, ruled_out=False), whole])
    assert ruled_out(lead_with(ran("noise"), power=power)) == (
        "For a signal in 1 gene, this result rules out a true R² of 0.30 or 0.50, but not 0.10. "
        "For a signal in 6 genes, this result does not rule out even a true R² of 0.50."
    )
    assert ruled_out(lead_with(ran("survival"), power=power)) == "", "that panel beat chance"


def test_a_technical_difference_is_named_and_not_mistaken_for_noise(opened):
    page = opened("technical")
    assert answers_of(page)["More than a technical difference?"] == "no"
    assert answers_of(page)["only"] != "yes"
    assert "did not beat chance" not in page.text
    assert "followed a technical difference" in page.locator("#summary .paper").first.inner_text()
    assert "Forward selection, on gene ranks" in words(page, "technical_models")
    assert "A batch that moves single genes is beyond this check" in opened("several").inner_text("#summary")
