"""A cohort's share of cases, or mean outcome, is not taken for its platform's level."""

from dataclasses import replace

import numpy as np
import pytest
from cohorts import make_cohort
from discovery import discover, lead_of
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from bloodsig.outcomes.ordered import Ordered

QUICK = {
    "selectors": "ranked",
    "max_features": 4,
    "folds": 3,
    "repeats": 1,
    "permutations": 0,
    "learning_curve": False,
}
STAGES = Ordered(column="y", order=["CTL", "MCI", "AD"])


def cohort(name, share, kind="binary", people=200, effect=1.2, level=0.0, **options):
    """Four genes rise with the outcome, whose mean rises with `share`."""
    rng = np.random.default_rng(list(name.encode()))
    y = {
        "binary": (np.arange(people) < share * people) * 1.0,
        "ordered": np.digitize(np.arange(people) / people, [0.9 - share, 0.95 - share / 2]),
        "continuous": rng.normal(2 * share, 0.5, people),
    }[kind]
    x = rng.normal(8 + level, 1, (people, 20)) + np.outer(y, effect * (np.arange(20) < 4))
    age = {"samples": {"age": rng.normal(size=people) + y / 2}, "covariates": ["age"]}
    return make_cohort(x, y, name, outcome=STAGES if kind == "ordered" else None, **age, **options)


def predicted(results, name, model="ranked", estimate=("external", "left_out_cohort")):
    rows = results["predictions"].query("cohort == @name and model == @model and estimate in @estimate")
    return rows["predicted"].to_numpy()


def site_signature(results):
    return results.signatures[results["transfer"]["signature"].item()]


def score(results, name, model, metric):
    rows = results["performance"].query("cohort == @name and model == @model and metric == @metric")
    return rows.query("estimate in ['external', 'left_out_cohort']")["value"].item()


@pytest.mark.parametrize("kind", ["binary", "ordered", "continuous"])
def test_validation_predicts_as_on_the_training_platform(kind):
    same, moved = (cohort("new", 0.1, kind, level=level, role="validation") for level in (0, 2))
    results = discover(cohort("train", 0.5, kind, 400), moved, **QUICK)
    expected, y = lead_of(results).predict(same.expression), same.design["outcome"]
    assert predicted(results, "new").mean() == pytest.approx(expected.mean(), abs=0.06)
    saved = site_signature(results)
    assert predicted(results, "new") == pytest.approx(saved.predict(moved.expression).to_numpy())
    metric, error = ("brier", y.var(ddof=0)) if kind == "binary" else ("mae", (y - y.mean()).abs().mean())
    assert score(results, "new", "mean", metric) == pytest.approx(error)
    assert score(results, "new", "covariates", metric) < 1.05 * error
    assert "mean_error" not in set(results["external_calibration_measures"]["measure"])


@pytest.mark.parametrize("kind", ["binary", "ordered", "continuous"])
def test_a_left_out_cohort_is_predicted_as_a_validation_cohort_is(kind):
    others = [cohort("a", 0.7, kind, 100, level=1), cohort("b", 0.5, kind, 100, level=-1)]
    new = cohort("new", 0.1, kind, 100, level=2)
    left_out = discover(*others, new, **QUICK)
    validated = discover(*others, cohort("new", 0.1, kind, 100, level=2, role="validation"), **QUICK)
    assert predicted(left_out, "new") == pytest.approx(predicted(validated, "new"), abs=0.08)
    for model in ("mean", "covariates", "all_features"):
        assert predicted(left_out, "new", model).mean() == pytest.approx(new.design["outcome"].mean())
    assert "mean_error" not in set(left_out["calibration_measures"]["measure"])


def test_a_ratio_gets_all_of_the_case_mix_of_a_left_out_cohort_that_lacks_some_of_its_genes():
    def site(name, level, lacks=0):
        rng = np.random.default_rng(list(name.encode()))
        y = rng.normal(level, 1, 80)
        x = rng.normal(8, 0.3, (80, 20)) + np.outer(y, np.r_[1, 1, 1, -1, -1, -1, np.zeros(14)])
        kept = np.setdiff1d(range(20), [0, 1, 3, 4][:lacks])
        return make_cohort(x[:, kept], y, name, [f"G{j}" for j in kept])

    new = site("new", 3, lacks=4)
    results = discover(site("a", 0), site("b", 0), new, **QUICK | {"selectors": "ratio", "max_features": 6})
    assert predicted(results, "new", "ratio").mean() == pytest.approx(new.design["outcome"].mean(), abs=0.2)


def test_only_the_mean_of_a_left_out_cohorts_outcomes_is_read():
    other, new = cohort("a", 0.6, people=50), cohort("new", 0.2, people=50, level=2)
    shuffled = np.random.default_rng(0).permutation(new.design["outcome"])
    before, after = (
        predicted(discover(other, each, **QUICK), "new")
        for each in (new, replace(new, design=new.design.assign(outcome=shuffled)))
    )
    assert before == pytest.approx(after)


def test_knowing_the_case_mix_does_not_make_noise_beat_the_null():
    cohorts = [
        cohort(name, share, people=60, effect=0) for name, share in zip("abc", (0.1, 0.5, 0.9), strict=True)
    ]
    results = discover(*cohorts, cohort("new", 0.1, effect=0, level=2, role="validation"), **QUICK)
    for name in ("a", "c", "new"):
        assert score(results, name, "ranked", "brier") > score(results, name, "mean", "brier")


@pytest.mark.parametrize("decision", [None, {"specificity": 0.9}])
def test_each_row_gives_the_threshold_that_was_applied(decision):
    cohorts = [cohort(name, share, people=100) for name, share in zip("abc", (0.15, 0.5, 0.8), strict=True)]
    cohorts.append(cohort("new", 0.2, role="validation"))
    results = discover(*cohorts, decision=decision, **QUICK)
    for each in cohorts:
        rows, case = results["thresholds"].query("cohort == @each.name").head(2), each.design["outcome"] == 1
        called = predicted(results, each.name) >= rows["threshold"].iloc[0]
        assert rows["value"].tolist() == pytest.approx([called[case].mean(), 1 - called[~case].mean()])
        if decision is None:
            expected = balanced_accuracy_score(case, called)
            assert score(results, each.name, "ranked", "balanced_accuracy") == pytest.approx(expected)
            assert rows["value"].min() > 0.7


def on_plates(name, plates, level=2, **options):
    clean = cohort(name, 0.5, level=level, batch="plate", design={"batch": plates}, **options)
    return clean, replace(
        clean, expression=clean.expression.add(2.0 * (clean.design["batch"] == "2"), axis=0)
    )


@pytest.mark.parametrize(("role", "level"), [("validation", 2), ("validation", -1), ("discovery", 2)])
def test_an_adapted_cohorts_batches_are_corrected(role, level):
    """At a level of -1, the two plates average out to the training level."""
    clean, plated = on_plates("new", np.resize(["1", "2"], 200), level, role=role)
    results = discover(cohort("train", 0.5), plated, **QUICK)
    best = roc_auc_score(clean.design["outcome"], clean.expression.iloc[:, :4].sum(axis=1))
    assert score(results, "new", "ranked", "auroc") == pytest.approx(best, abs=0.015)
    if role == "validation":
        again = site_signature(results).predict(plated.expression, plated.design["batch"])
        assert predicted(results, "new") == pytest.approx(again.to_numpy(), abs=1e-6)


def test_a_ratio_that_batch_corrections_rescale_is_said_to_need_normalised_values():
    _, plated = on_plates("new", np.resize(["1", "2"], 200), role="validation")
    notes = discover(cohort("train", 0.5), plated, **QUICK | {"selectors": "ratio"})["notes"]
    warned = notes.query("cohort == 'new' and level == 'warning' and model == 'ratio'")["message"]
    assert warned.str.contains("normalised as in training").any()


def test_the_covariates_alone_are_called_at_the_share_of_cases_that_they_were_given():
    def aged(name, share, **options):
        made = cohort(name, share, **options)
        age = 70 + 10 * made.design["outcome"] + np.random.default_rng(0).normal(0, 6, len(made.design))
        return replace(made, samples=made.samples.assign(age=age))

    new = aged("new", 0.1, level=2, role="validation")
    results = discover(aged("train", 0.5), new, **QUICK)
    expected = balanced_accuracy_score(new.design["outcome"], predicted(results, "new", "covariates") >= 0.1)
    assert expected > 0.7
    assert score(results, "new", "covariates", "balanced_accuracy") == pytest.approx(expected)


def test_batches_are_corrected_without_the_outcome_and_a_small_one_is_named_as_left():
    _, confounded = on_plates("new", ["2"] * 100 + ["1"] * 97 + ["3"] * 3, role="validation", effect=0)
    results = discover(cohort("train", 0.5), confounded, **QUICK)
    assert score(results, "new", "ranked", "auroc") == pytest.approx(0.5, abs=0.06)
    assert results["notes"]["message"].str.contains("3 of 200 samples were scored without batch").any()
