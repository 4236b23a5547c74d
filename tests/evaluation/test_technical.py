"""The question "More than a technical difference?"."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort
from discovery import answers, discover, plan_of

from bloodsig.cohorts.scale import to_log2
from bloodsig.discovery.model_list import panels
from bloodsig.discovery.technical import Skills
from bloodsig.discovery.technical_models import RandomGenes, predict_from_summaries, summaries
from bloodsig.stats.scorer import Estimate
from calibration.worlds import observe

QUICK = {
    "selectors": "stability",
    "folds": 3,
    "repeats": 1,
    "permutations": 19,
    "learning_curve": False,
    "screen": 30,
}
QUESTION = "More than a technical difference?"


def sequenced(depth=1.0, rise=1.0, genes=200, scale="linear"):
    """Cases have this share of the reads, and their 5 highest genes rise by this factor."""
    rng, y = np.random.default_rng(0), np.arange(50) % 2
    means = np.geomspace(2000, 2, genes) * rng.lognormal(0, 0.25, (50, genes))
    means[y == 1] *= depth * np.where(np.arange(genes) % 10 == 9, np.where(np.arange(genes) < 50, rise, 1), 1)
    return make_cohort(to_log2(pd.DataFrame(rng.poisson(means), dtype=float), scale), y)


@pytest.mark.parametrize(
    ("cohort", "answer", "overall"),
    [
        (sequenced(depth=0.5), "no", "no"),
        (sequenced(depth=0.5, rise=4), "yes", "yes"),
        (sequenced(rise=2, scale="counts"), "yes", "yes"),
        (sequenced(rise=3, genes=99), "yes", "yes"),
        (sequenced(depth=0.5, genes=40), "unclear", "unclear"),
    ],
)
def test_depth_alone_is_no_signature(cohort, answer, overall):
    found = answers(discover(cohort, **QUICK))["answer"]
    assert found[["Better than chance?", QUESTION, "Overall"]].tolist() == ["yes", answer, overall]


def test_summaries_that_match_the_panel_count_although_their_interval_holds_chance():
    skills = Skills(*(Estimate(value, -0.1, 0.5) for value in (0.2, 0.2, 0.2, 0.0)))
    assert skills.answer == "no" and skills.cohort_answer == "unclear"


@pytest.mark.parametrize(
    ("summaries", "random_genes", "ranks", "ranks_low", "answer"),
    [
        (0.19, 0.13, 0.0, -0.1, "yes"),  # the ranks are not asked
        (0.21, 0.0, 0.0, -0.1, "unclear"),
        (0.0, 0.14, 0.0, -0.1, "unclear"),
        (0.4, 0.26, 0.0, -0.1, "unclear"),
        (0.4, 0.27, 0.0, -0.1, "no"),
        (0.4, 0.4, 0.21, 0.01, "yes"),
        (0.4, 0.4, 0.3, -0.01, "unclear"),  # a wide interval shows neither
        (0.4, 0.4, 0.1, 0.05, "unclear"),
    ],
)
def test_the_rule_for_a_panel_whose_skill_is_four_tenths(summaries, random_genes, ranks, ranks_low, answer):
    scores = [Estimate(value, value - 0.1, value + 0.1) for value in (0.4, summaries, random_genes)]
    assert Skills(*scores, Estimate(ranks, ranks_low, 0.5)).answer == answer


def world(name="c", kind="binary", brighter=0.0, raised=0.0, genes=slice(0, 6), seed=0, features=150):
    """Genes rise in mean from the first to the last. The outcome moves all of them, or just `genes`."""
    rng = np.random.default_rng(seed)
    latent, x = rng.normal(size=50), rng.normal(0, 0.5, (50, features)) + np.linspace(4, 12, features)
    x += brighter * latent[:, None]
    x[:, genes] += raised * latent[:, None]
    y, design, outcome = observe(rng, latent, kind)
    return make_cohort(x, y, name, design=design, outcome=outcome, samples={"age": rng.normal(size=50)})


def checked(*cohorts, **settings):
    return discover(*cohorts, **QUICK | {"selectors": "ranked", "permutations": 0} | settings)


@pytest.mark.parametrize("kind", ["binary", "continuous", "ordered", "survival"])
def test_brightness_is_technical_and_a_signal_in_low_genes_is_not(kind):
    settings = {"adjust_for": ["age"]} if kind == "continuous" else {}
    assert answers(checked(world(kind=kind, brighter=0.5), **settings))["answer"][QUESTION] == "no"
    assert answers(checked(world(kind=kind, raised=0.7), **settings))["answer"][QUESTION] == "yes"


@pytest.mark.parametrize("features", [10, 30, 99])
def test_a_shift_of_whole_samples_in_a_targeted_table_is_unclear_and_some_true_genes_are_not(features):
    for effect, expected in (({"brighter": 0.5}, "unclear"), ({"raised": 0.7}, "yes")):
        cohort = world(features=features, genes=slice(0, None, 4), **effect)
        assert answers(checked(cohort))["answer"][QUESTION] == expected


def test_an_artefact_in_two_cohorts_is_found_and_they_are_named():
    verdict = answers(checked(world("a", brighter=0.5), world("b", brighter=0.5, seed=1)))
    assert verdict["answer"][[QUESTION, "Overall"]].tolist() == ["no", "no"]
    assert "follows a technical difference in 'a', 'b'" in verdict["detail"][QUESTION]


def test_one_cohorts_artefact_is_not_hidden_by_the_others_true_signal():
    real = [world(name, raised=0.7, seed=seed) for seed, name in enumerate("abc")]
    results = checked(*real, world("bright", brighter=0.5, seed=3), max_features=5)
    each = results["technical_check"].set_index("cohort")["answer"].to_dict()
    assert each == {"a": "yes", "b": "yes", "c": "yes", "bright": "no"}
    assert answers(results)["answer"][QUESTION] == "unclear"
    assert "follows a technical difference in 'bright'." in answers(results)["detail"][QUESTION]


def test_summaries_equal_numpys_and_leave_out_the_panels_genes():
    x = np.random.default_rng(0).poisson(2, (5, 40)).astype(np.float32)
    x[1, :7] = np.nan
    zeros = (x == np.nanmin(x, axis=1, keepdims=True)).sum(axis=1) / (~np.isnan(x)).sum(axis=1)
    expected = [np.nanmean(x, 1), np.nanmedian(x, 1), np.nanstd(x, 1), zeros, np.isnan(x).mean(axis=1)]
    assert summaries(x) == pytest.approx(np.transpose(expected), abs=1e-5)
    given = checked(world(raised=8), selectors=[], panel=[f"G{j}" for j in range(6)])
    assert (
        given["technical_check"]["summaries"].item() < 0.5
    )  # with them, the mean would separate the classes


def test_random_genes_are_of_like_expression_and_never_the_panels():
    data = plan_of(world()).data
    genes = np.array([0, 75, 76, 149])
    drawn = RandomGenes(data.all_rows(), genes).draw(genes, np.random.default_rng(0))
    assert not np.isin(drawn, genes).any() and np.abs(drawn - genes).max() < 35
    assert np.abs(drawn - genes)[:, 1].max() < 22 and len(np.unique(drawn[:, 1])) > 15


def test_held_out_rows_move_neither_random_genes_nor_summaries():
    cohort, test = world(brighter=0.3), np.arange(50) >= 40
    x, design = cohort.expression.copy(), cohort.design.copy()
    x.iloc[41:] = x.iloc[41:, ::-1].to_numpy() * 3
    design.loc[test, "outcome"] = 1 - design["outcome"][test]

    def predictions(cohort):
        data = plan_of(cohort, selectors="ranked").data
        (fold, held_out), (panel,) = data.split(test, 0), panels(data)
        genes = panel.select(fold).columns
        random_genes = RandomGenes(fold, genes).predict(panel.fit(fold), held_out)
        return np.c_[random_genes[..., 0], predict_from_summaries(data, fold, test, genes)]

    before, after = predictions(cohort), predictions(replace(cohort, expression=x, design=design))
    assert before[0] == pytest.approx(after[0], abs=1e-12) and not np.allclose(before[1], after[1])


def test_only_a_panel_that_beats_chance_gets_a_false_discovery_estimate():
    noise, real = (discover(sequenced(rise=rise, genes=60), **QUICK)["selectors"].iloc[0] for rise in (1, 3))
    assert noise["panel_size"] and np.isnan(noise["false_discovery"])
    assert 0 < real["false_discovery"] < 0.5
