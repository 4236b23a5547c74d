"""The question "More than a technical difference?"."""

import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort
from discovery import answers, discover

from bloodsig.cohorts.scale import to_log2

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
        (sequenced(rise=3, genes=99), "not tested", "yes"),
    ],
)
def test_depth_alone_is_no_signature(cohort, answer, overall):
    found = answers(discover(cohort, **QUICK))["answer"]
    assert found[["Better than chance?", QUESTION, "Overall"]].tolist() == ["yes", answer, overall]


def test_summaries_that_match_the_panel_count_although_their_interval_holds_chance():
    rng, y = np.random.default_rng(1), np.arange(50) % 2
    x = rng.normal(8, 0.2, (50, 100)) + (rng.normal(size=50) + 0.9 * y)[:, None] + np.linspace(0, 4, 100)
    cohort = make_cohort(x, y)
    results = discover(cohort, **QUICK | {"selectors": "ranked", "permutations": 0})
    summaries = results["performance"].query("model == 'technical' and metric == 'auroc'").iloc[0]
    assert summaries["low"] < 0.5 < summaries["value"]
    assert answers(results)["answer"][QUESTION] == "no"


def test_only_a_panel_that_beats_chance_gets_a_false_discovery_estimate():
    noise, real = (discover(sequenced(rise=rise, genes=60), **QUICK)["selectors"].iloc[0] for rise in (1, 3))
    assert noise["panel_size"] and np.isnan(noise["false_discovery"])
    assert 0 < real["false_discovery"] < 0.5
