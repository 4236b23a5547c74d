import numpy as np
import pandas as pd
import pytest
from discovery import discover, lead_of
from measurements import GENES, HOUSEKEEPING, PANEL, cohort_in, on_scale, people, predicted, write
from scipy.stats import spearmanr
from signatures import make_signature
from typer.testing import CliRunner

from bloodsig.cli import app
from bloodsig.errors import InputError
from bloodsig.pipeline.prediction_commands import adapt_file
from bloodsig.signature.adaptation import backwards_p_value
from bloodsig.signature.signature import Signature

NEW, _ = people("new", 400)
OFFSETS = np.random.default_rng(1).normal(1, 1, len(GENES))  # the other platform's, for each gene
REFERENCE, LABELS = people("reference", 200, case_share=0.1)
CONTROLS = LABELS["status"] == "well"


@pytest.fixture(scope="module")
def signature(tmp_path_factory):
    cohort = cohort_in(tmp_path_factory.mktemp("train"), "train", "binary")
    return lead_of(discover(cohort, panel=PANEL, repeats=1, folds=3, permutations=0, learning_curve=False))


@pytest.fixture
def adapt(tmp_path, signature):
    def adapt(values, labels=None, **options):
        signature.save(tmp_path / "fitted.json")
        if labels is not None:
            labels.to_csv(options.setdefault("samples", tmp_path / "labels.csv"))
        options.setdefault("scale", "log2" if values.max(axis=None) < 30 else None)
        adapt_file(
            tmp_path / "fitted.json", write(tmp_path / "ref.csv", values), tmp_path / "site.json", **options
        )
        return Signature.load(tmp_path / "site.json")

    return adapt


def agreement(signature, site, values):
    """The share of new people who get the call that they would on the training platform."""
    return np.mean(site.assess(values).results["call"].values == signature.assess(NEW).results["call"].values)


@pytest.mark.parametrize("shift", [1, -1, OFFSETS], ids=["up", "down", "by gene"])
@pytest.mark.parametrize("samples", [1, 30])
def test_another_platform_or_level_is_refused(signature, tmp_path, shift, samples):
    with pytest.raises(InputError, match="bloodsig adapt"):
        predicted(tmp_path, signature, NEW[:samples] + shift)
    assert not (tmp_path / "out.tsv").exists()


def test_new_samples_alone_and_cases_alone_are_scored(signature):
    assert len(signature.predict(NEW[:200])) == 200
    together = signature.predict(NEW[::20])
    assert [signature.predict(NEW.loc[[name]]).item() for name in together.index] == list(together)


def test_one_foreign_sample_among_others_is_flagged(signature):
    warnings = signature.assess(NEW[:20].add(np.eye(20)[3], axis=0)).results["warnings"].map(" ".join)
    assert list(np.flatnonzero(warnings.str.contains("differ from training"))) == [3]


def test_a_slightly_different_level_is_scored_with_a_warning(signature):
    warnings = signature.assess(NEW + np.resize([0.25, -0.25], len(GENES))).results["warnings"]
    assert warnings.map(" ".join).str.contains("differ from training.*adapt").all()


def test_the_panel_alone_is_checked_as_far_as_it_can_be(signature):
    assert "too few genes" in signature.assess(NEW[PANEL]).notes[0]
    assert signature.assess(NEW).notes == []
    with pytest.raises(InputError, match=r"another platform or level.*adapt"):
        signature.predict(NEW[PANEL] + 1.5)


@pytest.mark.parametrize(
    ("rows", "given"),
    [(slice(None), {"labels": LABELS}), (CONTROLS, {"labels": LABELS}), (slice(None), {"case_share": 0.1})],
    ids=["labels", "controls", "share"],
)
def test_the_reference_sets_mix_does_not_pass_for_a_shift(signature, adapt, rows, given):
    site = adapt(REFERENCE[rows] + OFFSETS, scale="log2", **given)
    assert agreement(signature, site, NEW + OFFSETS) > 0.95
    assert site.adapted.case_mix == ("labels" if "labels" in given else "stated")
    with pytest.raises(InputError, match="adapt"):
        site.predict(NEW)


def test_a_continuous_outcomes_mix_is_allowed_for_and_an_empty_panel_adapts_too():
    gene = make_signature({"G0": 1.0}).features[0].model_copy(update={"shift": 0.5})
    labels = LABELS[["score"]].set_axis(["MMSE_change"], axis=1)
    site = make_signature({}, features=[gene]).adapt(REFERENCE, labels, scale="log2")
    level = REFERENCE["G0"].mean() - 0.5 * (labels["MMSE_change"].mean() - site.outcome_mean)
    assert site.features[0].mean == pytest.approx(level)
    assert set(make_signature({}).adapt(REFERENCE, scale="log2").predict(NEW)) == {-0.5}


def test_a_wrong_share_would_move_the_calls(signature, adapt):
    assert agreement(signature, adapt(REFERENCE, case_share=0.5), NEW) < 0.9


def test_a_site_adapted_on_controls_scores_cases_in_whom_most_genes_move(adapt):
    site = adapt(REFERENCE[CONTROLS], LABELS)
    assert len(site.predict(NEW[:50] - 0.2)) == 50
    with pytest.raises(InputError, match="adapt"):
        site.predict(NEW[:50] + 1)


def test_python_and_the_command_make_the_same_signature(signature, tmp_path):
    values = on_scale(REFERENCE + OFFSETS, "ct")
    signature.save(tmp_path / "s.json")
    LABELS.to_csv(tmp_path / "labels.csv")
    words = [
        "adapt",
        tmp_path / "s.json",
        write(tmp_path / "ref.csv", values),
        "--out",
        tmp_path / "site.json",
    ]
    words += ["--samples", tmp_path / "labels.csv", "--scale", "ct", "--reference-genes", "g118,G119"]
    assert CliRunner().invoke(app, list(map(str, words))).exit_code == 0
    site = signature.adapt(values, LABELS, scale="ct", reference_genes=HOUSEKEEPING)
    assert site == Signature.load(tmp_path / "site.json") and signature.adapted is None
    assert signature.adapt(REFERENCE, case_share=0.1, scale="log2").adapted.samples == 200


def test_ct_values_need_their_reference_genes(signature, adapt, tmp_path):
    reference, new = (on_scale(x + OFFSETS, "ct")[PANEL + HOUSEKEEPING] for x in (REFERENCE, NEW))
    with pytest.raises(InputError, match="adapt"):
        signature.predict(new, scale="ct")
    site = adapt(reference, LABELS, scale="ct", reference_genes=HOUSEKEEPING)
    assert agreement(signature, site, new) > 0.9
    assert site.adapt(reference + 1, LABELS, scale="ct").reference_genes == HOUSEKEEPING
    with pytest.raises(InputError, match="reference genes 'G119'"):
        site.predict(new.drop(columns="G119"))

    wells = new[:2].astype(object)
    wells.iloc[0, -1] = "Undetermined"
    wells.rename_axis(columns="target").stack().rename("Ct").to_csv(tmp_path / "wells.csv")
    found = predicted(tmp_path, site, tmp_path / "wells.csv")
    assert np.isnan(found["predicted"].iloc[0]) and "reference gene" in found["warnings"].iloc[0]
    assert found["predicted"].iloc[1] == pytest.approx(site.predict(new[1:2]).item())
    assert predicted(tmp_path, site, wells[:1])["predicted"].isna().all()


def test_probes_are_matched_through_the_annotation(signature, adapt, tmp_path):
    probes = {gene: f"ILMN_{1000 + at}" for at, gene in enumerate(GENES)}
    pd.DataFrame({"ID": probes.values(), "Symbol": GENES}).to_csv(tmp_path / "platform.csv", index=False)
    reference, new = (on_scale(x + OFFSETS, "linear").rename(columns=probes) for x in (REFERENCE, NEW))
    with pytest.raises(InputError, match=r"lacks 'G0'.*--annotation"):
        adapt(reference, LABELS, scale="linear")
    site = adapt(reference, LABELS, scale="linear", annotation=tmp_path / "platform.csv")
    assert agreement(signature, site, new) > 0.95
    with pytest.raises(InputError, match=r"'ILMN_1000' \(G0\).*adapt"):
        site.predict(2**NEW)


def test_a_gene_that_the_platform_lacks_is_left_out_by_name(signature, adapt, capsys):
    weakest = signature.panel["coefficient"].abs().idxmin()
    site = adapt(REFERENCE.drop(columns=weakest), LABELS)
    assert site.adapted.left_out == [weakest] and len(site.features) == 2
    assert f"lacks them: {weakest!r}" in capsys.readouterr().err


def test_a_code_in_the_reference_does_not_move_its_level(adapt):
    counts = on_scale(REFERENCE, "counts")
    gaps = np.random.default_rng(0).random(counts.shape) < 0.02
    with pytest.raises(InputError, match=r"-9.*--missing"):
        adapt(counts.mask(gaps, -9), LABELS, scale="counts")
    coded, blank = adapt(counts.mask(gaps, -9), LABELS, missing=["-9"]), adapt(counts.mask(gaps), LABELS)
    assert coded.scale == "counts" and coded.features == blank.features


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (REFERENCE, {}, "how many of the reference samples are cases.*--samples or --case-share"),
        (REFERENCE, {"case_share": 20}, "from 0 to 1"),
        (REFERENCE, {"case_share": 0.1, "labels": LABELS}, "takes the place"),
        (REFERENCE[:9], {"case_share": 0.1}, "needs 10 samples, and this has 9"),
        (REFERENCE, {"labels": LABELS[:9]}, "needs 10 labelled samples"),
        (REFERENCE, {"labels": LABELS.assign(status="healthy")}, "'healthy'.*labels are 'well', 'TB'"),
        (REFERENCE, {"labels": LABELS.drop(columns="status")}, "no column 'status'"),
        (REFERENCE, {"case_share": 0.1, "reference_genes": ["G5"]}, "for qPCR"),
        (36 - REFERENCE, {"case_share": 0.1, "scale": None}, "could be qPCR.*--scale"),
    ],
)
def test_what_cannot_be_adapted_is_explained(adapt, tmp_path, values, options, message):
    with pytest.raises(InputError, match=message):
        adapt(values, **options)
    assert not (tmp_path / "site.json").exists()


@pytest.mark.parametrize(("factor", "warned"), [(0.4, True), (1, False)])
def test_a_platform_that_compresses_differences_is_pointed_out(adapt, capsys, factor, warned):
    adapt(8 + factor * (REFERENCE[CONTROLS] - 8), case_share=0, scale="log2")
    assert ("times as much here" in capsys.readouterr().err) == warned


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"expression": NEW.iloc[0]}, "`expression` must be .*a DataFrame"),
        ({"expression": NEW.to_numpy()}, "`expression` must be .*a DataFrame"),
        ({"expression": NEW, "batches": ["1"]}, "`batches` must be a Series"),
        ({"expression": NEW, "at": [12, 24]}, "`at` must be one number"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(signature, given, message):
    with pytest.raises(InputError, match=message):
        signature.predict(**given)


def test_low_ct_values_are_not_adapted_as_log2(signature):
    ct = 25 - REFERENCE
    with pytest.raises(InputError, match="backwards"):
        signature.adapt(ct, LABELS, scale="log2")
    with pytest.raises(InputError, match="low ones look like log2"):
        signature.model_copy(update={"scale": "ct"}).adapt(ct, case_share=0.1)


@pytest.mark.parametrize("n", [4, 10, 60])
def test_the_p_value_for_ranking_backwards_is_spearmans(n):
    y = np.arange(n) % 2
    score = (np.random.default_rng(n).normal(size=n) - y).round(1)
    assert backwards_p_value(score, y) == pytest.approx(spearmanr(score, y, alternative="less").pvalue)
