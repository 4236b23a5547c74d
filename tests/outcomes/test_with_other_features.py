"""The time to an event as studies really record it: at visits, to a fixed end, and in several cohorts."""

import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort
from discovery import answers, discover
from sklearn.metrics import brier_score_loss, roc_auc_score

from bloodsig.errors import InputError
from bloodsig.outcomes.base import Baseline, Penalties
from bloodsig.outcomes.survival import Survival
from bloodsig.study import Study

MONTHS = {"time": "months", "event": "converted"}
VISITS = np.array([[1, 1]] * 4 + [[2, 1]] * 2 + [[3, 1]] * 2 + [[3, 0]] * 12, float)


def survival(horizon):
    return Survival(**MONTHS, horizon=horizon)


def baselines(outcome, y, cohorts=1):
    y, codes = np.tile(y, (cohorts, 1)), np.repeat(np.arange(cohorts), len(y))
    return outcome.fit(np.empty((len(y), 0)), y, codes, Penalties(*np.zeros((3, 0))))[1]


@pytest.mark.parametrize("between_visits", [0.1, 0.5, 1, 2, 6, 12, 24, 90])
def test_the_risk_at_each_visit_counts_all_of_its_events_up_to_the_last(between_visits):
    outcome, y = survival(2 * between_visits), (VISITS * [between_visits, 1]).round(9)
    (baseline,) = baselines(outcome, y)
    risks = [outcome.at(time).predict(np.zeros(1), baseline)[0, 0] for time in np.unique(y[:, 0])]
    assert risks == pytest.approx(1 - np.exp(-np.cumsum([4 / 20, 2 / 16, 2 / 14])))


def test_a_new_cohort_is_predicted_at_a_horizon_that_ends_the_grid():
    outcome = survival(0.7)
    each = baselines(outcome, np.array([[0.2, 1], [0.7, 0]]), cohorts=3)
    assert outcome.predict(np.zeros(1), Baseline.average(each))[0, 0] == pytest.approx(1 - np.exp(-0.5))


def test_a_model_with_no_gene_calls_no_one_low_risk():
    outcome = survival(2)
    assert outcome.predict(np.zeros(1), *baselines(outcome, VISITS))[0, 1] == 2


def test_a_study_that_ends_at_the_horizon_is_scored_there():
    risk, event = np.random.default_rng(0).random(len(VISITS)), VISITS[:, 1]
    found = [survival(3).metric(name).score(VISITS, risk) for name in ("auroc", "brier")]
    assert found == pytest.approx([roc_auc_score(event, risk), brier_score_loss(event, risk)])


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({}, None),
        ({"horizon": 36}, None),
        ({"horizon": 12}, "not at its own, 12"),
        ({"time": "days"}, "days"),
    ],
)
def test_a_cohort_with_another_horizon_or_time_column_is_warned_of(own, said):
    files = {"expression": "x.tsv", "samples": "s.tsv"}
    cohorts = [
        {"name": "a", "role": "discovery", **files},
        {"name": "b", "role": "validation", "outcome": MONTHS | own, **files},
    ]
    study = Study.model_validate({"name": "s", "outcome": MONTHS | {"horizon": 36}, "cohorts": cohorts})
    assert [said in text for text in study.outcome_warnings(study.outcome)] == [True] * bool(said)


def test_a_default_horizon_before_the_first_event_is_asked_for():
    design = pd.DataFrame({"outcome": np.arange(1.0, 21), "event": [0] * 15 + [1] * 5})
    with pytest.raises(InputError, match="`horizon` between 16 and 20"):
        Survival(**MONTHS).settled(design, "discovery")


def test_a_gain_that_is_measured_from_chance_says_so():
    rng = np.random.default_rng(0)
    x, age = rng.normal(8, 1, (40, 10)), np.repeat([60.0, 80.0], 20)
    # Both ages have the same times, so each training fold learns the opposite of what its test fold holds.
    time = np.tile(np.arange(1.0, 21), 2)
    x[:, 0] -= time / 3
    cohort = make_cohort(x, time, design={"event": 1.0}, samples={"age": age}, outcome=survival(10))
    quick = {"folds": 4, "repeats": 1, "permutations": 0, "learning_curve": False}
    results = discover(cohort, selectors="forward", adjust_for=["age"], **quick)
    scores = results["performance"].query("metric == 'concordance' and estimate == 'nested'")
    panel, alone = scores.set_index("model")["value"][["forward", "adjust_for"]]
    said = f"gain over chance (the score of age alone is {alone:.2f}) is {panel - 0.5:+.2f}"
    assert said in answers(results)["detail"]["Overall"]
