"""The Cox model and the survival metrics, against scikit-survival and lifelines. The times have ties."""

import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort
from dcurves import dca
from discovery import answers, discover, lead_of
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import proportional_hazard_test
from scipy.stats import spearmanr
from sksurv import metrics as reference
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv

from bloodsig.errors import InputError
from bloodsig.external.decisions import net_benefit
from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.survival import Survival
from bloodsig.stats.scorer import Scorer
from bloodsig.study.discovery import Penalty

SPEC = Survival(time="months", event="converted", horizon=9)
SURVIVAL = SPEC


def followed(n=120, seed=0, ties=True, genes=4, hazard=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, genes))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    time, censored = rng.exponential(12 / hazard * np.exp(x[:, 1] / 2 - x[:, 0])), rng.uniform(1, 40, n)
    y = np.c_[np.minimum(time, censored), time <= censored]
    y[:, 0] = np.ceil(y[:, 0]) if ties else y[:, 0]
    return x, y, Surv.from_arrays(y[:, 1] > 0, y[:, 0])


def fit(x, y, cohorts=(), **options):
    labels = Labels(y, SURVIVAL, np.arange(len(y)), cohorts=cohorts)
    return fit_elastic_net(x, labels, np.random.default_rng(0), **options or {"free": x.shape[1]})


def test_coefficients_and_risks_equal_scikit_survivals():
    x, y, records = followed()
    ours, theirs = fit(x, y), CoxPHSurvivalAnalysis(ties="breslow").fit(x, records)
    assert ours.coefficients == pytest.approx(theirs.coef_, abs=1e-4)
    risks = [1 - curve(9) for curve in theirs.predict_survival_function(x)]
    assert ours.predict(x)[:, 0] == pytest.approx(risks, abs=1e-4)


@pytest.mark.parametrize("l1_ratio", [0.1, 0.9])
def test_the_elastic_net_equals_coxnet(l1_ratio):
    x, y, records = followed()
    theirs = CoxnetSurvivalAnalysis(alphas=[0.08], l1_ratio=l1_ratio, tol=1e-14).fit(x, records)
    ours = fit(x, y, penalty=Penalty(alpha=0.08, l1_ratio=l1_ratio))
    assert ours.coefficients == pytest.approx(theirs.coef_.ravel(), abs=1e-4)


def test_each_cohort_keeps_its_own_baseline_hazard_as_in_lifelines():
    parts = [followed(seed=seed, ties=False, hazard=hazard) for seed, hazard in enumerate((0.4, 2))]
    x, y, cohorts = np.vstack([p[0] for p in parts]), np.vstack([p[1] for p in parts]), np.arange(240) // 120
    table = pd.DataFrame(x).add_prefix("x").assign(time=y[:, 0], event=y[:, 1], cohort=cohorts)
    ours = fit(x, y, cohorts)
    assert ours.coefficients == pytest.approx(
        CoxPHFitter().fit(table, "time", "event", strata="cohort").params_.to_numpy(), abs=1e-4
    )
    low, high = ours.predict(np.zeros((2, 4)), np.arange(2))[:, 0]
    assert high > 2 * low


@pytest.mark.parametrize("seed", range(5))
def test_each_weighted_metric_is_scikit_survivals_on_the_repeated_rows(seed):
    x, y, records = followed(seed=seed)
    risk, counts = 1 / (1 + np.exp(-x[:, 0].round(1))), np.random.default_rng(seed).integers(3, size=120)
    records, own = np.repeat(records, counts), np.repeat(risk, counts)
    expected = {
        "concordance": reference.concordance_index_censored(records["event"], records["time"], own)[0],
        "brier": reference.brier_score(records, records, 1 - own, [9])[1][0],
    }
    late = (records["time"] > 9) & records["event"]
    capped = records.copy()
    capped["event"][late] = False  # which changes nothing by the horizon
    expected["auroc"] = reference.cumulative_dynamic_auc(records, capped, own, [9])[0][0]
    found = {name: SURVIVAL.metric(name).weighted(y, risk, counts[None] * 1.0)[0] for name in expected}
    assert found == pytest.approx(expected, abs=1e-9)


def test_nothing_is_scored_at_a_horizon_that_no_one_is_followed_past():
    x, y, _ = followed()
    early = y[:, 0] < 9
    assert np.isnan([SURVIVAL.metric(name).score(y[early], x[early, 0]) for name in ("auroc", "brier")]).all()


def test_the_curves_and_the_hazards_check_equal_lifelines():
    x, y, _ = followed(ties=False)
    tables = SURVIVAL.tables(y, np.c_[x[:, 0], 1 + 2 * (x[:, 0] > 0), x[:, 0]], np.arange(len(y)))
    ours, theirs = tables["kaplan_meier"].query("group == 'high'"), KaplanMeierFitter().fit(*y[x[:, 0] > 0].T)
    assert ours["at_risk"].tolist() == theirs.event_table["at_risk"].tolist()
    expected = np.c_[theirs.survival_function_, theirs.confidence_interval_]
    assert ours[["survival", "low", "high"]].to_numpy()[:-1] == pytest.approx(expected[:-1])
    table = pd.DataFrame({"score": x[:, 0], "time": y[:, 0], "event": y[:, 1]})
    cox = CoxPHFitter().fit(table, "time", "event")
    found = tables["proportional_hazards"].iloc[0]
    assert found[["hazard_ratio", "low", "high"]].tolist() == pytest.approx(
        np.exp([*cox.params_, *cox.confidence_intervals_.iloc[0]]), rel=1e-4
    )
    assert found["p_value"] == pytest.approx(
        proportional_hazard_test(cox, table, "rank").p_value[0], rel=1e-3
    )


@pytest.mark.parametrize("later", [0, 0.3])
def test_more_samples_of_the_same_people_add_no_events_and_no_certainty(later):
    """With `later`, the further draws are nearer the end of follow-up."""
    x, y, _ = followed()
    predicted, people = np.c_[x[:, 0], 1 + 2 * (x[:, 0] > 0), x[:, 0]], np.arange(len(y))
    again = np.r_[people[::2], people[::4]]
    repeated = SURVIVAL.tables(
        np.r_[y[again] * [1 - later, 1], y], np.r_[predicted[again] + later, predicted], np.r_[again, people]
    )
    for name, table in SURVIVAL.tables(y, predicted, people).items():
        pd.testing.assert_frame_equal(repeated[name], table)


def test_a_study_of_four_samples_a_person_counts_people():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(50), 4)
    x, cells, event = rng.normal(8, 1, (50, 10)), rng.random(50), (np.arange(50) < 30) * 1.0
    time = rng.exponential(np.exp(8 - x[:, 0])) * 10
    cohort = make_cohort(
        x[person],
        time[person],
        design={"event": event[person], "subject": person.astype(str)},
        samples={"monocytes": cells[person]},
        outcome=SURVIVAL,
        cell_counts=["monocytes"],
    )
    results = discover(cohort, panel=["G0"], folds=3, repeats=1, permutations=0, learning_curve=False)
    assert (
        SURVIVAL.overview(cohort.design)["events"] == results["proportional_hazards"]["events"].item() == 30
    )
    assert results["kaplan_meier"][["events", "censored"]].sum().tolist() == [30, 20]
    gene = results["cell_correlations"].query("variable == 'G0'")
    assert gene[["spearman", "p_value"]].iloc[0].tolist() == pytest.approx(list(spearmanr(x[:, 0], cells)))


def test_the_hazards_check_sees_an_effect_that_fades():
    rng = np.random.default_rng(0)
    score = rng.normal(size=300)
    early = rng.exponential(np.exp(-2 * score))
    time = np.where(early < 0.5, early, 0.5 + rng.exponential(size=300))
    found = SURVIVAL.tables(np.c_[time, np.ones(300)], np.c_[score, np.ones(300), score], np.arange(300))[
        "proportional_hazards"
    ]
    assert (found["trend"].item(), found["p_value"].item() < 1e-4) == ("fades", True)


@pytest.mark.filterwarnings("ignore")
def test_net_benefit_equals_dcurves():
    x, y, _ = followed()
    risk = fit(x, y).predict(x)[:, 0]
    scorer = Scorer(Labels(y, SURVIVAL, np.arange(120)), np.ones((1, 120)), [])
    ours = net_benefit(scorer, risk[None], 0.5, None).set_index("threshold")["net_benefit"]
    table = pd.DataFrame({"time": y[:, 0], "event": y[:, 1], "ours": risk})
    theirs = dca(table, "event", ["ours"], [0.2, 0.4, 0.5], time=9, time_to_outcome_col="time")
    assert ours[[0.2, 0.4, 0.5]].tolist() == pytest.approx(
        theirs.query("model == 'ours'")["net_benefit"].tolist()
    )


def test_a_whole_study_finds_the_genes_and_its_signature_holds_no_ones_time():
    def cohort(name, seed, **more):
        x, y, _ = followed(seed=seed, ties=False, genes=40)
        return make_cohort(x + 8, y[:, 0], name, design={"event": y[:, 1]}, outcome=SPEC, **more)

    train, new = cohort("train", 0), cohort("new", 1, role="validation")
    results = discover(
        train, new, selectors="forward", folds=3, repeats=1, permutations=19, learning_curve=False
    )
    lead = lead_of(results)
    assert answers(results)["answer"]["Overall"] == "yes"
    assert lead.panel["coefficient"]["G0"] > 0
    for estimate in ("nested", "external"):
        rows = results["predictions"].query(f"model == 'forward' and estimate == '{estimate}'")
        expected = reference.concordance_index_censored(rows["event"] > 0, rows["observed"], rows["score"])[0]
        found = results["performance"].query(f"model == 'forward' and estimate == '{estimate}'")
        assert found.set_index("metric")["value"]["concordance"] == pytest.approx(expected)
    assert set(results["kaplan_meier"].query("time == 0").groupby("cohort")["at_risk"].sum()) == {120}
    assert not np.isin(np.round(lead.baseline["times"], 6), train.design["outcome"].round(6)).any()
    assert (lead.predict(new.expression, at=3) < lead.predict(new.expression)).all()
    with pytest.raises(InputError, match="predicts up to time"):
        lead.predict(new.expression, at=100)
