"""Classes in no order, against scikit-learn and against the binary outcome."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort
from discovery import answers, discover, lead_of, plan_of
from pydantic import ValidationError
from scipy.special import softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import bloodsig
from bloodsig import RankedSelector, RatioSelector, Signature
from bloodsig.discovery.differential_expression import DifferentialExpression
from bloodsig.discovery.model_list import all_models
from bloodsig.errors import InputError
from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.outcomes.classes import Classes
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.registry import outcome_of
from bloodsig.study import Study
from bloodsig.study.discovery import Penalty

NAMES = ["bacterial", "viral", "healthy"]
THREE = Classes(column="y", classes=NAMES)
PROBABILITIES = [f"probability_{name}" for name in NAMES]
QUICK = {"folds": 3, "repeats": 1, "permutations": 0, "learning_curve": False, "selectors": "ranked"}


def people(seed, sizes, effects=(2, 2, 2), genes=30):
    """Gene k is raised in class k."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    x = np.random.default_rng(seed).normal(8, 1, (len(y), genes))
    x[np.arange(len(y)), y] += np.take(effects, y)
    return x, y


def cohort(seed, sizes, name="c", level=0, effects=(2, 2, 2), **spec):
    x, y = people(seed, sizes, effects)
    return make_cohort(x + level, y, name, outcome=THREE, **spec)


@pytest.fixture(scope="module")
def study():
    """A cohort with unequal classes, and a validation cohort on another level that lacks one."""
    cohorts = cohort(0, (30, 18, 12)), cohort(1, (0, 25, 15), "v", level=3, role="validation")
    return cohorts, discover(*cohorts, **QUICK | {"selectors": ["ranked", "ratio"], "max_features": 4})


@pytest.mark.parametrize(("alpha", "l1_ratio"), [(0.05, 0), (0.03, 0.5), (0.1, 0.9)])
def test_coefficients_and_probabilities_are_scikit_learns(alpha, l1_ratio):
    x, y = people(2, (25, 20, 15, 10), (1.5,) * 4, genes=6)
    labels = Labels(y * 1.0, Classes(column="y", classes=list("abcd")), np.arange(len(y)))
    fitted = fit_elastic_net(x, labels, np.random.default_rng(0), Penalty(alpha=alpha, l1_ratio=l1_ratio))
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    reference = LogisticRegression(
        C=1 / (alpha * len(y)), l1_ratio=l1_ratio, solver="saga", tol=1e-11, max_iter=100_000, random_state=0
    ).fit(z, y)
    np.testing.assert_allclose(fitted.coefficients, reference.coef_.T, atol=1e-4)
    np.testing.assert_allclose(fitted.predict(x), reference.predict_proba(z), atol=1e-4)


def test_the_tables_follow_from_the_predictions(study):
    def of(table):
        return study[1][table].query("cohort == 'c' and model == 'ranked' and estimate == 'nested'")

    rows, scores = of("predictions"), of("performance").set_index("metric")["value"]
    by_class = of("class_performance").set_index(["class", "against", "metric"])["value"]
    observed, called, pairs = rows["observed"], rows["predicted"], []
    assert list(called) == [NAMES[code] for code in rows[PROBABILITIES].to_numpy().argmax(axis=1)]
    for first, second in combinations(NAMES, 2):
        pair = rows[observed.isin([first, second])]
        odds = pair[f"probability_{first}"] / pair[f"probability_{second}"]
        pairs.append(metrics.roc_auc_score(pair["observed"] == first, odds))
        assert by_class[first, second, "auroc"] == pytest.approx(pairs[-1], abs=1e-9)
    for name in NAMES:
        auroc = metrics.roc_auc_score(observed == name, rows[f"probability_{name}"])
        assert by_class[name, "rest", "auroc"] == pytest.approx(auroc, abs=1e-9)
        assert by_class[name, "rest", "sensitivity"] == pytest.approx(
            (called[observed == name] == name).mean()
        )
        assert by_class[name, "rest", "specificity"] == pytest.approx(
            (called[observed != name] != name).mean()
        )
    assert scores["auroc"] == pytest.approx(np.mean(pairs), abs=1e-9)
    assert scores["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(observed, called))
    assert scores["brier"] == pytest.approx(metrics.brier_score_loss(observed, rows[sorted(PROBABILITIES)]))
    assert list(of("confusion")["n"]) == list(
        metrics.confusion_matrix(observed, called, labels=NAMES).ravel()
    )
    assert set(of("calibration")["class"]) == set(NAMES)


def test_two_classes_give_the_binary_outcomes_results():
    x, y = people(3, (26, 14), (0, 1.5))
    settings = QUICK | {"selectors": ["ranked", "stability", "ratio"]}
    binary = discover(make_cohort(x, y), **settings)
    two = discover(make_cohort(x, y, outcome=Classes(column="y", classes=["0", "1"])), **settings)
    np.testing.assert_allclose(
        two["predictions"]["probability_1"], binary["predictions"]["predicted"], atol=1e-4
    )
    ours, theirs = (run["performance"].query("metric != 'auprc'") for run in (two, binary))
    np.testing.assert_allclose(ours[["value", "low", "high"]], theirs[["value", "low", "high"]], atol=1e-4)
    calls = binary["confusion"].query("model == 'ranked'").set_index(["observed", "predicted"])["n"]
    sensitivity = binary["thresholds"].query("model == 'ranked' and measure == 'sensitivity'")["value"].item()
    assert calls.sum() == 40 and calls["1", "1"] / 14 == pytest.approx(sensitivity)


def test_the_verdict_names_the_classes_that_are_not_told_apart():
    results = discover(cohort(4, (20, 20, 20), effects=(0, 0, 5)), **QUICK | {"permutations": 19})
    overall = answers(results).loc["Overall"]
    assert overall["answer"] == "yes"
    assert "not shown to tell bacterial from viral (" in overall["detail"]
    assert "healthy" not in overall["detail"]


def test_a_validation_cohort_that_lacks_a_class_is_scored_on_its_pair(study):
    (_, validation), results = study
    scores = results["class_performance"].query("cohort == 'v' and model == 'ranked' and against != 'rest'")
    verdict = results["external_verdict"].query("model == 'ranked'").iloc[0]
    assert list(zip(scores["class"], scores["against"], strict=True)) == [("viral", "healthy")]
    assert verdict["value"] == pytest.approx(scores["value"].item()) and verdict["beats_chance"]
    assert not verdict["agreement"] and "only the pairs of classes that are here" in verdict["message"]
    rows = results["predictions"].query("cohort == 'v' and model == 'ranked'")
    transfer = results["transfer"].query("model == 'ranked'").iloc[0]
    assert transfer["way"] == "adapted"
    used = results.signatures[transfer["signature"]].assess(validation.expression)
    np.testing.assert_allclose(used.results[PROBABILITIES], rows[PROBABILITIES], atol=1e-6)


def test_shap_values_add_up_to_each_classes_score(study, tmp_path):
    (training, _), results = study
    lead_of(results).save(tmp_path / "signature.json")
    signature, x = Signature.load(tmp_path / "signature.json"), training.expression
    scores = signature.intercept + sum(
        np.outer((x[f.id].astype(float) - f.mean) / f.sd, f.coefficient) for f in signature.features
    )
    assessed, explanation = signature.assess(x), signature.explanation(x)
    np.testing.assert_allclose(assessed.results[PROBABILITIES], softmax(scores, axis=1))
    np.testing.assert_allclose(explanation.values.sum(axis=1) + explanation.base_values, scores)
    np.testing.assert_allclose(signature.explain(x)["viral"].sum(axis=1), scores[:, 1])
    np.testing.assert_allclose(explanation[:, :, "viral"].values, assessed.contributions["viral"])
    assert list(signature.predict(x)) == [NAMES[code] for code in scores.argmax(axis=1)]
    table = results["shap"].query(f"model == '{signature.model}' and `class` == 'viral'")
    np.testing.assert_allclose(table["shap"], assessed.contributions["viral"].to_numpy().ravel(), atol=1e-5)
    gap = signature.assess(x.shift(1)).results.iloc[0]
    assert pd.isna(gap["predicted"]) and gap[PROBABILITIES].isna().all()


def test_a_ratio_of_classes_ignores_a_samples_level(study):
    signature = study[1].signatures["signatures/ratio.json"]
    weights = np.array([np.divide(f.coefficient, f.sd) for f in signature.features])
    assert np.abs(weights).max() > 0.1
    np.testing.assert_allclose(weights.sum(axis=0), 0, atol=1e-12)


def test_adapting_does_not_take_a_mix_of_classes_for_a_level():
    signature = lead_of(discover(cohort(5, (150, 150, 150)), **QUICK | {"max_features": 3}))
    x, y = people(6, (480, 90, 30))
    x = pd.DataFrame(x + 2, [f"s{row}" for row in range(len(y))], [f"G{j}" for j in range(30)])
    shares = dict(zip(NAMES, (0.8, 0.15, 0.05), strict=True))
    labelled = signature.adapt(x, pd.DataFrame({"y": np.take(NAMES, y)}, x.index), scale="log2")
    for adapted in (labelled, signature.adapt(x, class_shares=shares, scale="log2")):
        np.testing.assert_allclose(adapted.panel["mean"] - signature.panel["mean"], 2, atol=0.2)
    for keys, message in (
        ({}, "in each class"),
        ({"class_shares": {"viral": 0.5}}, "add up to 1"),
        ({"class_shares": {"fungal": 1}}, "names 'fungal'"),
        ({"samples": pd.DataFrame({"y": np.take(NAMES, (y + 1) % 3)}, x.index)}, "backwards"),
    ):
        with pytest.raises(InputError, match=message):
            signature.adapt(x, scale="log2", **keys)


def test_cohorts_that_each_lack_a_class_teach_the_pairs_that_they_have():
    mixes = (60, 60, 0), (0, 60, 60), (60, 0, 60), (30, 60, 30)
    cohorts = [cohort(7 + at, sizes, f"c{at}", level=2 * at) for at, sizes in enumerate(mixes)]
    new = cohort(20, (120, 60, 120), "v", level=-2, role="validation")
    results = discover(*cohorts, new, **QUICK | {"max_features": 3})
    assert {f.id for f in lead_of(results).features} == {"G0", "G1", "G2"}
    scores = results["class_performance"].query("against != 'rest'")
    assert scores.groupby("cohort").size().to_dict() == {
        "c0": 1,
        "c1": 1,
        "c2": 1,
        "c3": 3,
        "pooled": 3,
        "v": 3,
    }
    assert scores["value"].min() > 0.93  # 0.977 is the truth
    rows = results["predictions"].query("model == 'ranked' and estimate in ('left_out_cohort', 'external')")
    assert (rows["observed"] == rows["predicted"]).groupby(rows["cohort"]).mean().min() > 0.78  # 0.87 at best


def test_a_published_signature_is_scored_on_its_class_against_the_rest():
    cohorts = cohort(0, (20, 20, 20)), cohort(1, (0, 20, 20), "v", role="validation")
    detected = {"G0": "bacterial", "G1": "Viral", "G9": "viral"}
    compare = [{"name": gene, "up": gene, "class": name} for gene, name in detected.items()]
    results = discover(*cohorts, compare=compare, **QUICK)
    viral, x = cohorts[0].design["outcome"] == 1, cohorts[0].expression
    lead = results["predictions"].query("cohort == 'c' and model == 'ranked' and estimate == 'nested'")
    published, ours = (metrics.roc_auc_score(viral, score) for score in (x["G1"], lead["probability_viral"]))
    scores = results["performance"].query("metric == 'auroc'").set_index(["cohort", "model"])["value"]
    gaps = (
        results["comparisons"].query("cohort == 'c' and metric == 'auroc'").set_index(["model", "baseline"])
    )
    assert scores["c", "G1"].item() == pytest.approx(published) and ("v", "G0") not in scores
    assert gaps.loc[("ranked", "G1"), "difference"].item() == pytest.approx(ours - published)
    ranking = results["published_ranking"].set_index("model")
    assert ranking["rank"].to_dict() == {"G0": 1, "G1": 1, "G9": 2}
    assert ("G9", "G1") in gaps.index and ("G0", "G1") not in gaps.index


def test_a_library_entry_takes_the_class_of_its_condition():
    study = study_file(compare=[{"library": "viral"}, {"library": "bacterial"}])
    entries = Study.model_validate_json(study.model_dump_json()).from_library
    assert (entries["Herberg2"].class_name, entries["Herberg2"].up) == ("viral", ["IFI44L"])
    assert entries["Herberg2 for bacterial"].down == ["IFI44L"]
    study = study_file(compare=[{"library": "Sweeney3", "class": "bacterial"}])
    assert (
        Study.model_validate_json(study.model_dump_json()).from_library["Sweeney3"].class_name == "bacterial"
    )


def test_a_genes_effect_is_its_class_against_the_average_of_the_others():
    training = cohort(0, (30, 18, 12))
    table = DifferentialExpression.of(training, class_name="viral").table.set_index("feature")
    means = training.expression.groupby(training.design["outcome"]).mean()
    np.testing.assert_allclose(table["effect"][means.columns], [-0.5, 1, -0.5] @ means, atol=1e-5)


def test_held_out_rows_move_no_model():
    (x, y), test = people(8, (16, 14, 12)), np.arange(42) % 3 == 0
    changed_x, changed_y = np.where(test[:, None], x[::-1], x), np.where(test, (y + 1) % 3, y)
    predicted = []
    for values, classes in ((x, y), (changed_x, changed_y)):
        cohort = make_cohort(values, classes, outcome=THREE)
        data = plan_of(cohort, selectors=["ranked", "ratio", "forward", "stability", "markov_blanket"]).data
        fold, _ = data.split(test)
        predicted.append([model.fit(fold).predict(fold.train) for model in all_models(data)])
    np.testing.assert_array_equal(*predicted)


def test_the_selectors_weigh_each_label():
    x, y = people(9, (20, 20, 20), (4, 4, 4))
    for selector in (RankedSelector(max_features=3), RatioSelector(max_features=3)):
        selector.fit(x, np.take(list("abc"), y))
        assert list(selector.get_support(indices=True)) == [0, 1, 2]
        assert list(selector.weights_[:3].argmax(axis=1)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ({"infection": ["bacterial", "viral"], "virus": ["Viral"]}, "'Viral' is in two classes"),
        (["a", "b", "A"], "twice"),
        (["a"], "from 2 to"),
        (["a", "b", "rest"], "other than 'rest'"),
        ({"a": [], "b": ["b"]}, "no label"),
    ],
)
def test_classes_that_cannot_be_read_one_way_are_refused(classes, message):
    with pytest.raises(ValueError, match=message):
        outcome_of({"column": "y", "classes": classes})


def test_classes_that_discovery_cannot_teach_are_refused():
    with pytest.raises(InputError, match="No discovery sample is in the class 'viral'"):
        plan_of(cohort(0, (20, 0, 20)))
    four = Classes(column="y", classes=list("abcd"))
    halves = [people(at, sizes, (1,) * 4) for at, sizes in enumerate([(10, 10), (0, 0, 10, 10)])]
    with pytest.raises(InputError, match="cannot be told from that between cohorts"):
        plan_of(*(make_cohort(*half, name, outcome=four) for half, name in zip(halves, "pq", strict=True)))


def test_a_class_with_too_few_people_is_refused():
    x, y = people(0, (20, 20, 3))
    samples = pd.DataFrame({"y": np.take(NAMES, y)}, [f"s{row}" for row in range(len(y))])
    expression = pd.DataFrame(x, samples.index).add_prefix("G")
    with pytest.raises(InputError, match=r"Too few samples with y 'healthy': 3 people.* 4 in each class"):
        bloodsig.discover(expression, samples, outcome={"column": "y", "classes": NAMES}, scale="log2")


@pytest.mark.parametrize(("name", "least"), [("khan", 0.99), ("sorlie", 0.93)])
def test_ten_genes_tell_real_tumours_apart(shared, name, least):
    x, samples = (
        pd.read_csv(shared / "classes" / f"{name}_{part}", sep="\t", index_col=0)
        for part in ("expr.tsv.gz", "samples.tsv")
    )
    y, names = pd.factorize(samples["class"])
    tumours = make_cohort(x.T.loc[samples.index].to_numpy(), y, outcome=Classes(column="y", classes=[*names]))
    scores = discover(tumours, **QUICK | {"folds": "auto", "max_features": 10})["performance"]
    assert (
        scores.query("model == 'ranked' and estimate == 'nested' and metric == 'auroc'")["value"].item()
        >= least
    )


def study_file(other=None, **keys):
    files = {"expression": "x.tsv", "samples": "s.tsv"}
    cohorts = [{"name": "a", **files}, {"name": "b", "role": "validation", **files, **(other or {})}]
    return Study(name="s", outcome={"column": "y", "classes": NAMES}, cohorts=cohorts, **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"other": {"role": "replication"}}, "tests one direction"),
        ({"other": {"biomarkers": [{"column": "CRP", "worse": "higher"}]}}, "tests one direction"),
        ({"other": {"outcome": {"column": "z", "classes": list("abc")}}}, "the same classes"),
        ({"decision": {"sensitivity": 0.9}}, "binary outcome"),
        ({"benchmark": {"cohorts": ["a", "b"]}}, "needs `case` and `control`"),
        ({"compare": [{"name": "x", "up": "G0"}]}, "which class does 'x' detect"),
        ({"compare": [{"library": "tuberculosis"}]}, "one of bacterial, viral, healthy"),
        ({"compare": ["sets.gmt"]}, "List its genes"),
        ({"risk_bands": [{"name": "high"}]}, "a score each"),
        ({"discovery": {"panel": {"G0": 1}}}, "a score each"),
    ],
)
def test_what_needs_one_direction_says_so_before_the_run(keys, message):
    with pytest.raises(ValidationError, match=message):
        study_file(**keys)


def test_a_cohorts_own_classes_are_matched_by_name():
    study = study_file(
        {"outcome": {"column": "z", "classes": {"Healthy": "H", "bacterial": "B", "viral": "V"}}}
    )
    assert study.outcome_of(study.cohorts[1]).class_labels == [["B"], ["V"], ["H"]]


@pytest.mark.parametrize("listed", [["c", "a", "b"], ["b", "c", "a"]])
def test_equally_likely_classes_are_called_alike_however_they_are_listed(listed):
    probabilities = np.array([[{"a": 0.2, "b": 0.4, "c": 0.4 + 1e-12}[name] for name in listed]])
    assert Classes(column="y", classes=listed).shown_columns(probabilities)["predicted"].tolist() == ["b"]
