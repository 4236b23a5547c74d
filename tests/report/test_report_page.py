# ruff: noqa: F811
"""The report of each kind of study, read in a browser as a user would."""

import re
from functools import cache
from types import SimpleNamespace
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from browser import chromium, page  # noqa: F401
from reports import FORMULA, ODD_GENES, SCRIPT, STUDIES, run

from bloodsig.analyses.benchmark.arms import arm_names
from bloodsig.report import write_report
from bloodsig.report.drawing import SIMULATED
from bloodsig.report.sections.benchmark_findings import ARMS

_CLIPPED = """() => [...document.querySelectorAll('figure svg text')].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.closest('svg').getBoundingClientRect();
    return inner.width && (inner.left < outer.left - 1 || inner.right > outer.right + 1
        || inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1);
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    @cache
    def once(name):
        folder = tmp_path_factory.mktemp(name)
        with pytest.MonkeyPatch.context() as monkeypatch:
            study, tables, signature, provenance = run(name, folder, monkeypatch)
        return SimpleNamespace(
            study=study, tables=tables, signature=signature, provenance=provenance, out=folder / "results"
        )

    return once


def show(page, out):
    page.goto((out / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    page.evaluate("Promise.all([...document.fonts].map(font => font.load())).then(() => {})")
    return page.inner_text("body")


def render_again(results, out, **tables):
    write_report(results.study, results.tables | tables, results.signature, results.provenance, out)


def rows_of(page, section):
    return [row.split("\t") for row in page.locator(f"#{section} tbody tr").all_inner_texts()]


def shown(value):
    return f"{value:z.2f}".replace("-", "\N{MINUS SIGN}")


@pytest.mark.parametrize("name", STUDIES)
def test_every_kind_of_study_gets_a_whole_page(name, ran, page):
    results = ran(name)
    text = show(page, results.out)
    assert results.study.name in text
    assert page.locator("script").count() == 0
    assert not re.search(r"\b(nan|inf|NaN)\b|<code>|`", text)
    assert page.locator("#notes").count() == 0, "each note belongs in its own section"
    for message in results.tables["notes"]["message"]:
        assert message.replace("`", "") in text
    for section in page.locator("section.idle").all():
        assert section.locator("li.not_run").count(), "a step that did not run says why"

    for link in set(page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")):
        assert page.locator(link).count() == 1 if link.startswith("#") else (results.out / link).is_file(), (
            link
        )
    files = sorted((results.out / "figures").iterdir())
    assert len(files) == page.locator("figure").count() > 0
    assert page.locator("figure:not(:has(a[href^='tables/']))").count() == 0
    for file in files:
        words = "".join(ElementTree.parse(file).getroot().itertext())
        assert (SIMULATED in words) == results.study.simulated
    assert page.evaluate(_CLIPPED) == []

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_opens_with_the_verdict_the_estimate_and_the_panel(ran, page):
    results = ran("strong")
    show(page, results.out)
    assert page.text_content("#verdict") == results.signature.verdict
    assert "predicts better than chance" in results.signature.verdict
    scores = pd.read_csv(results.out / "tables" / "performance.tsv", sep="\t")
    own = scores[(scores["model"] == results.signature.model) & (scores["metric"] == "r2")]
    cards = page.locator(".figures div").all_inner_texts()
    for card, estimate in zip(cards, ("nested", "lead_corrected"), strict=False):
        (row,) = own[own["estimate"] == estimate].itertuples()
        assert card.split("\n")[1:] == [
            shown(row.value),
            f"95% interval {shown(row.low)} to {shown(row.high)}",
        ]
    assert cards[0].startswith("Nested R²")
    assert {*page.locator(".panel b").all_text_contents()} == {*results.signature.panel.index}
    assert page.locator(".panel li").first.bounding_box()["y"] < page.viewport_size["height"]


def test_names_stay_text_in_tables_and_figures(ran, page):
    results = ran("strong")
    show(page, results.out)
    assert set(ODD_GENES) <= {row[0] for row in rows_of(page, "genes")}
    assert [row[0] for row in rows_of(page, "samples")[:2]] == [SCRIPT, FORMULA]
    saved = ElementTree.parse(results.out / "figures" / "selection_frequency.svg")
    assert set(ODD_GENES[:4]) <= set(saved.getroot().itertext())
    page.goto((results.out / "figures" / "selection_frequency.svg").as_uri())
    assert page.locator("script").count() == 0


def test_string_links_reach_the_page(ran, page):
    assert "links 1 of the panel's" in show(page, ran("strong").out)
    (linked,) = [row for row in rows_of(page, "genes") if "linked" in row]
    assert {*linked[:2]} == {SCRIPT, FORMULA}
    assert linked[3] == "0.90"


def test_a_null_result_is_as_plain_and_its_panel_carries_a_warning(ran, page):
    results = ran("paper_null")
    show(page, results.out)
    assert page.inner_text("#verdict strong") == "Nothing beats chance here."
    assert results.signature.features
    for section in ("summary", "genes"):
        assert "did not beat chance" in page.inner_text(f"#{section} .caution")
    assert {"leave-one-out", "5-fold"} <= {row[1].split(", ")[-1] for row in rows_of(page, "performance")}


def test_an_empty_lead_gives_no_false_comfort(ran, page):
    text = show(page, ran("empty").out)
    assert "95% interval" not in page.inner_text(".figures")
    assert "read no biology into it" in page.inner_text("#genes details .caution")
    assert "no sign that more people would help" in text
    assert "no sign that more people would help" not in show(page, ran("strong").out)


def test_a_design_that_cannot_be_permuted_shows_no_p_value_and_gaps_are_counted(ran, page):
    show(page, ran("untestable").out)
    assert "Permutation p" not in page.inner_text("#summary")
    assert "There is no p-value" in page.inner_text("#chance")
    assert "Only 40 of 60 samples have all of the covariates" in page.inner_text("#comparators")
    assert "Too few people have all of the cell counts" in page.inner_text("#cells")


@pytest.mark.parametrize(("name", "size"), [("empty", 0), ("one_gene_loo", 1), ("given_hundred", 100)])
def test_the_whole_panel_is_listed_whatever_its_size(name, size, ran, page):
    results = ran(name)
    show(page, results.out)
    others = (results.tables["panel"]["model"] != results.signature.model).sum()
    assert len(results.signature.features) == len(rows_of(page, "genes")) - others == size


@pytest.mark.parametrize("name", ["strong", "binary", "paper_null", "given_hundred"])
def test_flattering_estimates_are_always_called_optimistic(name, ran, page):
    show(page, ran(name).out)
    pieces = page.locator("td, dt, svg text, p").all_text_contents()
    flattering = [
        piece for piece in pieces if re.search("in.sample|selected.on.all(?! samples)", piece, re.I)
    ]
    assert len(flattering) >= 2
    assert [piece for piece in flattering if "optimistic" not in piece] == []


def test_nothing_about_a_given_panel_is_called_nested(ran, page):
    results = ran("given_hundred")
    show(page, results.out)
    assert "nested" not in page.content().lower()
    assert "If these people had any part in choosing it" in page.inner_text("#summary")
    assert "own coefficients" in page.inner_text("#validation")
    assert "permutations is 0" in page.inner_text("#chance")


@pytest.mark.parametrize("name", ["binary", "benchmark_alone"])
def test_the_transductive_arm_is_always_marked_and_counts_for_nothing(name, ran, page):
    results = ran(name)
    show(page, results.out)
    pieces = page.locator("td, li, svg text, p").all_text_contents()
    mentions = [piece for piece in pieces if "transductive" in piece.lower()]
    assert len(mentions) > 4
    assert [piece for piece in mentions if "sensitivity only" not in piece] == []
    assert "transductive" not in page.inner_text("#summary")
    settings = results.study.benchmark
    assert set(ARMS) == {*arm_names(settings, held_out=True), *arm_names(settings, held_out=False)}


def test_a_benchmark_alone_opens_with_its_own_result(ran, page):
    results = ran("benchmark_alone")
    show(page, results.out)
    null = results.tables["benchmark_null"]
    assert results.signature is None
    assert f"beat chance in {(null['p_adjusted'] <= 0.05).sum()} of 6 settings" in page.inner_text("#verdict")


def test_a_cohort_that_could_not_be_scored_is_not_called_a_failure(ran, page):
    show(page, ran("awkward").out)
    answers = dict(
        zip(*(page.locator(f".answers {part}").all_inner_texts() for part in ("dt", "b")), strict=True)
    )
    for question in ("Predicts in other genes?", "Predicts in reversed?", "Replicates in other genes too?"):
        assert answers[question] == "not tested"
    assert answers["Replicates in opposed?"] == "no"
    assert "could fit no model" in page.inner_text("#benchmark")


def test_a_binary_outcome_gets_roc_and_calibration(ran):
    names = {path.stem for path in (ran("binary").out / "figures").iterdir()}
    assert "roc_calibration" in names
    assert "observed_predicted" not in names


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        (
            "strong",
            ["3-fold", "twice", "19 times", "Stabl", "ComBat", "maximum statistic"],
            ["Markov", "MCP"],
        ),
        ("one_gene_loo", ["one person at a time", "logistic", "BIC"], ["permuted", "ComBat", "repeated"]),
        ("paper_null", ["PyImpetus", "at most 10 features", "alpha 0.01", "29 permutations"], ["tuned"]),
        ("given_hundred", ["given, not selected", "alpha 0.1 "], ["screen", "Forward"]),
    ],
)
def test_the_methods_follow_the_settings(name, said, unsaid, ran, page):
    show(page, ran(name).out)
    methods = page.inner_text("#methods")
    assert [phrase for phrase in said if phrase not in methods] == []
    assert [phrase for phrase in unsaid if phrase in methods] == []
    cited = list(dict.fromkeys(map(int, re.findall(r"\[(\d+)\]", methods))))
    assert cited == list(range(1, page.locator(".references li").count() + 1))


def test_a_simulated_cohort_marks_the_screen_the_print_and_every_figure(ran, page, tmp_path):
    results = ran("one_gene_loo")
    assert "imulated data" not in show(page, results.out)
    render_again(results, tmp_path, cohorts=results.tables["cohorts"].assign(simulated=True))
    assert show(page, tmp_path).startswith("Simulated data.")
    assert {SIMULATED in file.read_text() for file in (tmp_path / "figures").iterdir()} == {True}
    page.emulate_media(media="print")
    assert page.is_visible("#simulated")
    assert page.evaluate("getComputedStyle(simulated).position") == "fixed", "which repeats it on each page"


def test_a_note_from_an_unknown_step_still_appears(ran, page, tmp_path):
    results = ran("one_gene_loo")
    stray = pd.DataFrame([{"step": "new_step", "cohort": "only", "level": "warning", "message": f"Mind {SCRIPT}."}])
    render_again(results, tmp_path, notes=pd.concat([results.tables["notes"], stray]))
    show(page, tmp_path)
    assert f"Mind {SCRIPT}." in page.inner_text("#notes")


def test_the_same_results_give_the_same_bytes_whatever_the_users_matplotlib_settings(ran, tmp_path):
    results = ran("paper_null")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        render_again(results, tmp_path)
    for first in [results.out / "report.html", *(results.out / "figures").iterdir()]:
        assert (tmp_path / first.relative_to(results.out)).read_bytes() == first.read_bytes()
