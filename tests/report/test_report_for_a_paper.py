"""What a researcher takes from the report into a paper is true of the tables and of `predict`."""

import re

import numpy as np
import pandas as pd
import pytest
import scipy
from matplotlib.collections import PolyCollection
from report_pages import rows_of, shown
from reports import STUDIES
from sklearn.metrics import confusion_matrix, roc_auc_score

import bloodsig
from bloodsig.report.data import ReportData
from bloodsig.report.diagrams import flow_of
from bloodsig.report.equation import formula
from bloodsig.report.figures.drawing import fit, wrapped
from bloodsig.report.lead import Lead
from bloodsig.report.sections import methods, survival
from bloodsig.report.sections.samples import _baseline_by_group
from bloodsig.report.sentences.decisions import missed_target
from bloodsig.report.sentences.methods_evaluation import intervals
from bloodsig.report.sentences.results import against_best_gene
from bloodsig.report.wording.citations import Citations
from bloodsig.results.result_tables import where


def data_of(results, study=None, **tables):
    return ReportData(study or results.study, results.tables | tables, results.signature, results.provenance)


def by_hand(line, **names):
    return eval(line.replace("\N{MULTIPLICATION SIGN}", "*").replace("\n", " "), {"exp": np.exp}, names)


@pytest.mark.parametrize(("name", "cohort"), [("several", "b"), ("survival", None), ("levels", "a")])
def test_the_written_equation_gives_what_predict_gives(name, cohort, ran):
    results = ran(name)
    spec = next(spec for spec in results.study.cohorts if cohort in (None, spec.name))
    x, samples = (
        pd.read_csv(results.out.parent / file, sep="\t", index_col=0)
        for file in (spec.expression, spec.samples)
    )
    site = results.signature.for_cohort(cohort)
    written, link = formula(site).split("\n\n")
    score = by_hand(written.removeprefix("score = "), **x.T, **samples)
    lines = [line.split(" = ")[1].split(",")[0] for line in link.split("\n") if " = " in line]
    expected = site.predict(x.T, covariates=samples)  # an expected level is the sum over the cuts
    assert sum(by_hand(line, score=score) for line in lines).to_numpy() == pytest.approx(expected, abs=1e-3)


def test_the_methods_name_each_interval_that_ran_and_no_other(ran):
    results = ran("several")
    scores, calls = results.tables["performance"], results.tables["thresholds"]
    every_case_called = where(calls, measure="sensitivity", value=1.0).iloc[0]
    assert every_case_called["interval"] == "wilson"
    assert every_case_called["low"] == pytest.approx(
        scipy.stats.binomtest(30, 30).proportion_ci(method="wilson").low
    )
    assert set(scores.query("metric == 'auroc' and 0.97 < value < 1")["interval"]) <= {
        "newcombe",
        "bootstrap and newcombe",
    }
    assert set(scores.query("metric == 'brier'")["interval"]) <= {"bootstrap", ""}
    said = " ".join(intervals(data_of(results), Citations()))
    assert re.search("For AUROC, .*Newcombe's .* sensitivity.*Wilson's", said)
    assert not re.search(
        "Newcombe|Wilson|Greenwood", " ".join(intervals(data_of(ran("strong")), Citations()))
    )


def test_the_methods_define_adnis_outcome_and_say_how_probes_became_genes(ran):
    results = ran("strong")
    outcome = results.study.outcome.model_copy(update={"column": "MMSE_change"})
    first = results.study.cohorts[0].model_copy(update={"adni": "adni", "outcome": outcome})
    study = results.study.model_copy(update={"cohorts": [first, *results.study.cohorts[1:]]})
    said = " ".join(getattr(block, "text", "") for block in methods.section(data_of(results, study)).blocks)
    assert "MMSE_change was the Mini-Mental State Examination score nearest to 12 months" in said
    assert "by ADNI's annotation" in said and "censor" not in said


def test_likelihood_ratios_follow_from_the_counts(ran):
    results = ran("several")
    calls = where(results.tables["thresholds"], cohort="a", model=results.signature.model).set_index(
        "measure"
    )
    sensitivity, specificity = calls.loc[["sensitivity", "specificity"], "value"]
    ratio = calls.loc["lr_positive"]
    assert ratio["value"] == pytest.approx(sensitivity / (1 - specificity))
    assert calls.loc["lr_negative", "value"] == pytest.approx((1 - sensitivity) / specificity)
    simel = scipy.stats.contingency.relative_risk(
        round(30 * sensitivity), 30, round(30 - 30 * specificity), 30
    )
    assert ratio[["low", "high"]].tolist() == pytest.approx(simel.confidence_interval(), rel=0.25)


def test_the_summary_says_what_a_new_site_can_expect(ran, opened):
    results, summary = ran("several"), opened("several").inner_text("#summary")
    assay = where(results.tables["pooled_performance"], model=results.signature.model, estimate="as_assay")
    for part in (
        "In one more cohort like these",
        "bloodsig adapt",
        f"in discovery was {shown(assay['value'].item())}",
    ):
        assert part in summary
    calls = results.tables["thresholds"]
    calls = calls.assign(value=calls["cohort"].map({"a": 0.7, "b": 0.9, "c": 0.95, "d": 0.8}))
    assert missed_target(Lead.of(data_of(results, thresholds=calls))) == (
        "The target of 90% sensitivity was missed in 2 of 4 cohorts: a (70%) and d (80%)."
    )
    assert "new site" not in opened("noise").inner_text("#summary")
    assert opened("noise").locator("#assay, #validation_size").count() == 0


def test_the_panel_beats_one_gene_by_the_interval_in_these_cohorts(ran):
    results = ran("several")
    rows = results.tables["comparisons"].assign(low=-0.1, here_low=0.05)
    assert against_best_gene(Lead.of(data_of(results, comparisons=rows)))[0] == "yes"


def test_the_flow_ends_with_the_people_scored(ran):
    results = ran("several")
    tables, spec = results.tables, results.study.cohorts[-1]
    predictions = tables["predictions"]
    cases = where(predictions, cohort="d", observed=1)["sample"].unique()[:5]
    data = data_of(
        results,
        predictions=predictions[~predictions["sample"].isin(cases)],
        shared_people=tables["shared_people"].assign(people_dropped=3, samples_dropped=3),
    )
    flow = flow_of(data, spec)
    assert (flow.read, flow.lost.tolist(), flow.samples, flow.outcomes) == (
        60,
        [3, 2],
        55,
        "25 cases, 30 controls",
    )


def test_a_cohort_is_described_by_the_labels_that_it_has(ran):
    results = ran("several")
    baseline = results.tables["baseline"].query("cohort != 'd' or level != 'well'")
    data = data_of(results, baseline=baseline)
    assert [data.outcome(name).name for name in "ad"] == [
        "diagnosis (ill against well or flu)",
        "diagnosis (ill against flu)",
    ]


def test_the_baseline_table_has_age_and_each_kind_of_control_with_no_covariates(ran, opened):
    samples = pd.read_csv(ran("published_alone").out.parent / "s51.tsv", sep="\t")
    rows = {row[0]: row[1:] for row in rows_of(opened("published_alone"), "samples")[::-1]}
    assert rows["diagnosis: flu"][1].startswith(f"{(samples['diagnosis'] == 'flu').sum()} of 60")
    assert len(rows["age"]) == 3 and rows["age"][1].startswith(f"{samples['age'].mean():.2f}")


def test_the_report_leaves_out_what_no_one_asked_for(ran, opened):
    page = opened("several")
    assert page.locator("#power, #benchmark, #biomarkers, #replication").count() == 0
    assert page.text.count("Recorded sex was not checked") == 1
    assert "Ranked selection: Adapted" not in page.text
    assert all(
        "(" not in "".join(row)
        for row in rows_of(page, "validation")
        if row[0] == "Training mean" and len(row) > 2
    )


def test_the_checklist_points_only_at_sections_that_the_report_has(opened):
    validated, alone = (
        {row[0]: row[2:] for row in rows_of(opened(name), "checklist")} for name in ("several", "levels")
    )
    assert {int(re.match(r"\d+", item)[0]) for item in alone} == set(range(1, 28))
    assert validated["16"][0] == "External validation"
    assert alone["16"] == ["", "All of it, if it applies"] and alone["17"] == ["", "All of it"]


@pytest.mark.parametrize("name", STUDIES)
def test_no_figure_cuts_our_own_words(name, opened):
    cut = [text for text in opened(name).locator("svg text").all_text_contents() if "…" in text]
    assert [text for text in cut if not re.search("script|Long|遺", text)] == []


def test_a_long_name_is_cut_before_the_words_around_it():
    assert re.fullmatch(r"Composite in x+…x+ \(pooled\)", fit(f"Composite in {'x' * 80} (pooled)", 2.6))
    assert " ".join(wrapped("Each cohort left out", 1.0)) == "Each cohort left out"


def test_a_kaplan_meier_band_reaches_the_end_of_a_curve_that_falls_to_zero(ran):
    results = ran("survival")
    curve = where(results.tables["kaplan_meier"], cohort="first", group="high").copy()
    curve.loc[curve.index[-1], ["survival", "low", "high"]] = 0, np.nan, np.nan
    lead = Lead.of(data_of(results, kaplan_meier=curve))
    figure = next(block.figure for block in survival.section(lead).blocks if hasattr(block, "figure"))
    (band,) = figure.axes[0].findobj(PolyCollection)
    assert max(path.vertices[:, 0].max() for path in band.get_paths()) == curve["time"].max()


def test_the_two_by_two_counts_are_those_of_the_predictions(ran, opened):
    results = ran("several")
    rows = where(
        results.tables["predictions"], cohort="d", model=results.signature.model, estimate="external"
    )
    counts = confusion_matrix(rows["observed"], rows["predicted"] >= results.signature.threshold).ravel()[
        ::-1
    ]
    assert ["d (validation)", *map(str, counts)] in [
        row[:5] for row in rows_of(opened("several"), "decisions")
    ]


def test_an_ordered_outcome_scores_each_pair_of_neighbours(ran, opened):
    results = ran("levels")
    chosen = {"cohort": "b", "model": results.signature.model, "estimate": "left_out_cohort"}
    for rank, (later, earlier) in enumerate([("MCI", "CTL"), ("AD", "MCI")], 1):
        rows = where(results.tables["predictions"], observed=[rank - 1, rank], **chosen)
        row = next(
            row
            for row in rows_of(opened("levels"), "levels")
            if row[:2] == ["b", f"{later} against {earlier}"]
        )
        assert row[3].startswith(shown(roc_auc_score(rows["observed"] == rank, rows["predicted"])))


def test_each_classes_equation_gives_its_probability(ran):
    results = ran("classes")
    spec = results.study.cohorts[0]
    x = pd.read_csv(results.out.parent / spec.expression, sep="\t", index_col=0).T
    site = results.signature.for_cohort(spec.name if results.signature.cohorts else None)
    scores = [by_hand(written.split(" = ")[1], **x) for written in formula(site).split("\n\n")[:-1]]
    expected = site.assess(x).results.filter(like="probability_").to_numpy()
    assert pytest.approx(expected, abs=1e-3) == scipy.special.softmax(scores, axis=0).T


def test_the_report_is_true_of_batches_and_of_a_lacking_class():
    names, rng, cohorts = ["p", "q", "r"], np.random.default_rng(0), []
    for name, kinds in {"a": 3, "b": 3, "v": 2, "w": 3}.items():
        y, ids = np.arange(36) % kinds, [f"{name}{row}" for row in range(36)]
        x = pd.DataFrame(rng.normal(8, 1, (36, 12)) + 3 * np.eye(12)[y], ids).add_prefix("G")
        columns = {"dx": np.take(names, y), "age": rng.normal(50, 9, 36), "plate": np.repeat(list("xy"), 18)}
        cohort = {"name": name, "expression": x, "samples": pd.DataFrame(columns, ids), "scale": "log2"}
        cohorts.append(cohort | {"role": "discovery" if name in "ab" else "validation"})
    cohorts[0]["batch"] = cohorts[2]["batch"] = "plate"
    settings = {"selectors": "ranked", "max_features": 3, "permutations": 0, "adjust_for": ["age"]}
    study = {"name": "s", "outcome": {"column": "dx", "classes": names}, "cohorts": cohorts}
    data = data_of(bloodsig.run(study | {"discovery": settings | {"repeats": 1}}, jobs=1))
    said = " ".join(getattr(block, "text", "") for block in methods.section(data).blocks)
    assert "When left out, that cohort was corrected on its own samples" in said
    assert "In v, any batches that were large enough were first corrected" in said
    verdict = data.signature.verdict
    assert verdict.index("There the genes change") < verdict.index("In v, no one is in the class r")
    (by_class,) = _baseline_by_group(data, "v")
    assert list(by_class.columns["Characteristic"]) == ["People", "Samples", "age"]


@pytest.mark.parametrize("size", [None, 3])
@pytest.mark.parametrize("labels", [{"classes": list("pqr")}, {"case": "p", "control": "q"}])
def test_the_methods_say_whether_ranked_could_stop_early(labels, size):
    y, ids = np.arange(36) % 3, [f"s{row}" for row in range(36)]
    x = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (36, 12)) + 3 * np.eye(12)[y], ids).add_prefix("G")
    quick = {"selectors": "ranked", "folds": 2, "repeats": 1, "permutations": 0, "learning_curve": False}
    samples, outcome = pd.DataFrame({"dx": np.take(list("pqr"), y)}, ids), {"column": "dx", **labels}
    results = bloodsig.discover(x, samples, outcome, scale="log2", gene_sets=[], max_features=size, **quick)
    said = " ".join(getattr(block, "text", "") for block in methods.section(data_of(results)).blocks)
    assert ("stopped early" in said) == (size is None)
