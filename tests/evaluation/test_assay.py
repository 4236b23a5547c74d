"""The assay's reference genes, and the score with nothing else measured."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort
from discovery import discover, lead_of, plan_of
from sklearn.metrics import roc_auc_score

from bloodsig.discovery.assay import ReferenceGenes
from bloodsig.discovery.nested import run_units
from bloodsig.models.selectors.result import Selection
from calibration.worlds import observe

QUICK = {
    "selectors": ["ranked"],
    "max_features": 3,
    "permutations": 0,
    "learning_curve": False,
    "folds": 3,
    "repeats": 1,
}
STEADY = {"G10", "G11", "G12"}


def blood(seed, kind="binary", genes=80, noise=0.3, **spec):
    """G0 to G2 rise with the outcome. G10 to G12 are high and steady. G13 is steadier, but follows
    the outcome, and G14 is steadiest, but low."""
    rng = np.random.default_rng(seed)
    latent, means = rng.normal(size=60), np.linspace(6, 9, genes)
    means[10:15] = 10, 10, 10, 10, 3
    sds = np.r_[np.ones(10), noise, noise, noise, 0.01, 0.01, np.ones(genes - 15)]
    x = means + sds * rng.normal(size=(60, genes)) + seed
    x[:, :3] += 1.5 * latent[:, None]
    x[:, 13] += 0.8 * noise * latent
    y, design, outcome = observe(rng, latent, kind)
    return make_cohort(x, y, f"c{seed}", design=design, outcome=outcome, **spec)


def rows(table, **values):
    return table[(table[list(values)] == pd.Series(values)).all(axis=1)]


def as_ct(cohort, genes):
    """With each sample's own amount of RNA."""
    amounts = np.random.default_rng(0).normal(0, 1, (len(cohort.expression), 1))
    return 34 - cohort.expression[genes].astype(float) + amounts


def through_adapt_and_predict(signature, cohort, assay):
    ct = as_ct(cohort, list(assay.query("role != 'stand_in'")["feature"]))
    references = list(rows(assay, role="reference")["feature"]) or None
    y = cohort.design["outcome"]
    labels = (y.astype(int).astype(str) if signature.outcome.makes_calls else y).to_frame("y")
    return signature.adapt(ct, labels, scale="ct", reference_genes=references).predict(ct)


@pytest.fixture(scope="module")
def several():
    cohorts = [*map(blood, range(3)), blood(3, role="validation")]
    return cohorts, discover(*cohorts, **QUICK)


def test_reference_genes_are_high_steady_and_unmoved_by_the_outcome(several):
    results = several[1]
    assay = results["assay"]
    assert set(rows(assay, role="reference")["feature"]) == STEADY
    assert rows(assay, role="reference")["expression_percentile"].min() > 90
    panel = lead_of(results).panel
    assert rows(assay, role="panel")["weight"].tolist() == pytest.approx(
        list(panel["coefficient"] / panel["sd"])
    )
    assert assay["weight"].sum() == pytest.approx(0, abs=1e-9)


def test_a_saturated_probe_is_no_reference_gene():
    cohort = blood(0, genes=5000)
    cohort.expression.iloc[:, 20:60] += np.float32(6)
    cohort.expression.iloc[:, 15] = np.random.default_rng(0).normal(16, 0.003, 60).astype(np.float32)
    data = plan_of(cohort, **QUICK).data
    assert set(ReferenceGenes(data, data.all_rows()).choose(Selection(np.arange(3)))) == {10, 11, 12}


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_a_validation_cohort_as_an_assay_is_its_ct_table_through_adapt_and_predict(kind):
    cohorts = blood(0, kind), blood(1, kind, role="validation")
    results = discover(*cohorts, **QUICK)
    predicted, y = (
        through_adapt_and_predict(lead_of(results), cohorts[1], results["assay"]),
        cohorts[1].design["outcome"],
    )
    scores = rows(results["performance"], cohort="c1", estimate="as_assay").set_index("metric")["value"]
    error = ((predicted - y) ** 2).mean()
    if kind == "binary":
        assert scores[["auroc", "brier"]].tolist() == pytest.approx(
            [roc_auc_score(y, predicted), error], abs=1e-5
        )
    else:
        assert scores["rmse"] == pytest.approx(error**0.5, abs=1e-5)


def test_a_left_out_cohort_as_an_assay_is_its_ct_table_under_the_others_signature(several):
    cohorts, results = several
    others = discover(*cohorts[:2], **QUICK)
    expected = through_adapt_and_predict(lead_of(others), cohorts[2], others["assay"])
    predicted = rows(results["predictions"], cohort="c2", estimate="as_assay")["predicted"].to_numpy()
    assert predicted == pytest.approx(expected.to_numpy(), abs=0.02)
    assert np.array_equal(predicted.argsort(), expected.to_numpy().argsort())


def test_noisy_reference_genes_cost_a_panel_its_score_and_a_ratio_nothing():
    cohort = blood(0, "continuous", noise=1)
    cohort.expression.iloc[:, 10:] += np.random.default_rng(1).normal(0, 3, (60, 1)).astype(np.float32)
    cohort.expression.iloc[:, 3] -= cohort.design["outcome"].astype(np.float32)
    results = discover(
        cohort, **QUICK | {"selectors": ["ranked", "ratio"], "candidates": [f"G{j}" for j in range(8)]}
    )
    scores = rows(results["performance"], metric="r2").set_index(["model", "estimate"])["value"]
    assert scores["ranked", "as_assay"] < scores["ranked", "nested"] - 0.3
    assert scores["ratio", "as_assay"] == scores["ratio", "nested"]
    assert rows(results["assay"], model="ratio", role="reference").empty


@pytest.mark.parametrize("kind", ["binary", "ordered", "survival"])
def test_changing_held_out_rows_moves_no_other_prediction_as_an_assay(kind):
    plan = plan_of(blood(0, kind), **QUICK)
    number = next(at for at, unit in enumerate(plan.units) if unit.is_estimate)
    first, *changed = np.flatnonzero(plan.splits.observed[0] == plan.units[number].fold)
    x = plan.data.x.copy()
    x[changed] = np.random.default_rng(1).normal(12, 4, (len(changed), x.shape[1]))
    before, after = (
        next(row for row in run_units(each, [number]).predictions if row["model"] == "ranked_as_assay")
        for each in (plan, replace(plan, data=replace(plan.data, x=x)))
    )
    assert before["rows"][0] == first
    assert before["predicted"][0] == pytest.approx(after["predicted"][0], abs=1e-12)
    assert not np.allclose(before["predicted"], after["predicted"])


def test_a_validation_cohort_without_the_reference_genes_says_so():
    validation = blood(1, role="validation")
    kept = validation.expression.columns.difference(STEADY)
    validation = replace(
        validation, expression=validation.expression[kept], features=validation.features.loc[kept]
    )
    results = discover(blood(0), validation, **QUICK)
    assert rows(results["performance"], cohort="c1", estimate="as_assay").empty
    assert "not scored as an assay" in rows(results["notes"], step="assay", cohort="c1")["message"].item()
