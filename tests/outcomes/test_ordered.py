"""The proportional-odds model against statsmodels, and its metrics against scipy and scikit-learn."""

import numpy as np
import pytest
from cohorts import make_cohort
from discovery import answers, discover, lead_of
from scipy.stats import somersd
from sklearn.metrics import roc_auc_score
from statsmodels.miscmodels.ordinal_model import OrderedModel

from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.ordered import Ordered


def staged(levels, seed=0, genes=3):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(120, genes))
    y = np.digitize(2 * x[:, 0] - x[:, 1] + rng.logistic(size=120), np.linspace(-2, 2, levels - 1))
    return x, y * 1.0, Ordered(column="stage", order=list("ABCDE"[:levels]))


def fit(x, y, outcome):
    return fit_elastic_net(
        x, Labels(y, outcome, np.arange(len(y))), np.random.default_rng(0), free=x.shape[1]
    )


@pytest.mark.parametrize("levels", [2, 3, 5])
def test_coefficients_and_probabilities_equal_statsmodels(levels):
    x, y, outcome = staged(levels)
    ours, theirs = fit(x, y, outcome), OrderedModel(y, x, distr="logit").fit(method="bfgs", gtol=1e-8, disp=0)
    assert ours.coefficients / ours.sd == pytest.approx(theirs.params[:3], abs=1e-3)
    assert ours.predict(x)[:, 1:] == pytest.approx(theirs.predict(x), abs=1e-4)
    assert ours.predict(x)[:, 0] == pytest.approx(theirs.predict(x) @ np.arange(levels), abs=1e-3)


@pytest.mark.parametrize("absent", [0, 2, 4])
def test_a_level_that_a_fold_lacks_gets_no_probability(absent):
    x, y, outcome = staged(5)
    chances = fit(x[y != absent], y[y != absent], outcome).predict(x)[:, 1:]
    assert chances[:, absent].max() < 1e-9 < np.delete(chances, absent, axis=1).mean(axis=0).min()
    assert chances.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_the_concordance_is_somers_d_and_each_cut_has_its_auroc(seed):
    x, y, outcome = staged(4, seed)
    score = x[:, 0].round(1)
    assert outcome.metric("concordance").score(y, score) == pytest.approx(
        (1 + somersd(y, score).statistic) / 2
    )
    assert outcome.metric("auroc_C").score(y, score) == pytest.approx(roc_auc_score(y >= 2, score))


def test_a_whole_study_gives_each_levels_probability_inside_and_outside():
    def cohort(name, seed, **more):
        x, y, outcome = staged(3, seed, 40)
        return make_cohort(x + 8, y, name, outcome=outcome, **more)

    new = cohort("new", 1, role="validation")
    results = discover(cohort("train", 0), new, selectors="forward", folds=3, repeats=1, permutations=19)
    assert answers(results)["answer"]["Overall"] == "yes"
    assert results["predictions"].filter(like="probability_").sum(axis=1).to_numpy() == pytest.approx(1)
    outside = results["predictions"].query("estimate == 'external'")
    assert lead_of(results).assess(new.expression).results["probability_C"].tolist() == pytest.approx(
        outside["probability_C"].tolist()
    )
    assert results["external_verdict"][["metric", "beats_chance"]].values.tolist() == [["concordance", True]]
