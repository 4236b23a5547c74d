"""The rule for the lead, and the single gene that it is compared with."""

import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort
from discovery import discover, lead_of
from sklearn.metrics import roc_auc_score

from bloodsig.discovery.lead import LeadRule, head_starts

QUICK = {"folds": 3, "repeats": 1, "permutations": 0, "learning_curve": False}


def leader(scores, people=40, null=(), filled=1):
    scores = pd.Series(scores)
    tested = pd.DataFrame([scores, *(scores * 0 + value for value in null)], range(len(null) + 1))
    rule = LeadRule.of(scores, head_starts(list(scores.index), people, lambda _: filled), tested, 0.5)
    return scores.index[rule.choose(scores.to_numpy()[:, None]).item()]


@pytest.mark.parametrize(
    ("other", "people", "expected"),
    [(0.79, 20, "ranked"), (0.81, 20, "stability"), (0.72, 160, "ranked"), (0.73, 160, "stability")],
)
def test_another_selector_must_be_clearly_better(other, people, expected):
    assert leader({"stability": other, "ranked": 0.70}, people) == expected


@pytest.mark.parametrize(("other", "expected"), [(0.72, "ranked"), (0.74, "stability")])
def test_a_panel_that_stops_early_has_less_of_the_margin(other, expected):
    assert leader({"stability": other, "ranked": 0.70}, filled=0.3) == expected


def test_without_a_moderated_selector_the_best_score_leads():
    assert leader({"markov_blanket": 0.70, "stability": 0.71}) == "stability"
    assert leader({"ratio": 0.70, "stability": 0.71}) == "ratio"


@pytest.mark.parametrize(
    ("null", "expected"),
    [
        ([0.5] * 18 + [0.72], "stability"),  # p is 0.05 for it, and 0.10 for `ranked`
        ([0.5] * 17 + [0.72], "ranked"),  # too few for a test
        ([0.5] * 38 + [0.72], "ranked"),  # both beat chance
        ([0.5] * 18 + [0.74], "ranked"),  # neither does
    ],
)
def test_a_selector_that_beats_chance_displaces_one_that_does_not(null, expected):
    assert leader({"stability": 0.74, "ranked": 0.70}, null=null) == expected


@pytest.mark.parametrize("cohorts", [1, 3])
def test_the_corrected_score_never_exceeds_the_leads(cohorts):
    for seed in range(2):
        rng, y = np.random.default_rng(seed), np.arange(30) % 2
        each = [make_cohort(rng.normal(8, 1, (30, 40)), y, f"c{number}") for number in range(cohorts)]
        results = discover(*each, selectors=["ranked", "ratio"], **QUICK | {"folds": 2})
        table = results["performance" if cohorts == 1 else "pooled_performance"]
        lead = table[(table["model"] == lead_of(results).model) & (table["metric"] == "auroc")]
        scores = lead.set_index("estimate")["value"]
        assert scores["lead_corrected"] <= scores["nested" if cohorts == 1 else "left_out_cohort"]


def test_best_gene_is_the_strongest_candidate_alone_and_a_panel_of_several_true_genes_beats_it():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    x = rng.normal(8, 1, (200, 40))
    x[:, :8] += np.outer(y, [4, 1.5, *[0.8] * 6])
    results = discover(make_cohort(x, y), selectors="ranked", exclude=["G0"], **QUICK)
    row = results["performance"].query("model == 'best_gene' and metric == 'auroc'")
    assert row["estimate"].item() == "nested"
    assert row["value"].item() == pytest.approx(roc_auc_score(y, x[:, 1]), abs=0.015)
    assert results["comparisons"].query("baseline == 'best_gene' and metric == 'auroc'")["low"].item() > 0
