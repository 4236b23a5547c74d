from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
from measurements import predicted
from signatures import make_signature

from bloodsig.app.serve import uploaded_tables
from bloodsig.errors import InputError
from bloodsig.pipeline.prediction_commands import predict_file as predict
from bloodsig.signature.new_samples import assess_file

GENES = [f"G{j}" for j in range(100)]
LOG2 = pd.DataFrame(np.random.default_rng(0).normal(8, 0.4, (4, 100)), ["007", "b-1", "=1+1", "d"], GENES)
COUNTS = (2**LOG2).round().astype(int).assign(G99=950_000)


@pytest.fixture
def run(tmp_path):
    def run(table, samples=None, out="out.tsv", data_scale=None, **fields):
        make_signature({"G1": -1.0, "G2": 0.5}, **fields).save(tmp_path / "s.json")
        table.to_csv(tmp_path / "x.csv")
        predict(tmp_path / "s.json", tmp_path / "x.csv", tmp_path / out, samples, data_scale)
        return pd.read_csv(tmp_path / out, sep="\t", dtype={"sample": str}, keep_default_na=False)

    return run


def test_the_columns_and_names_that_stay_text(run):
    table = run(LOG2.T)
    assert list(table)[:8] == [
        *("sample", "predicted", "low", "high", "warnings"),
        *("base_value", "contribution_G1", "contribution_G2"),
    ]
    assert list(table["sample"]) == ["007", "b-1", "'=1+1", "d"]
    assert table.iloc[:, 5:8].sum(axis=1).values == pytest.approx(table["predicted"].values)


@pytest.mark.parametrize(("data", "scale"), [(LOG2, "log2"), (2**LOG2, "linear"), (COUNTS, "counts")])
def test_one_sample_scores_as_it_does_among_many_either_way_round(run, data, scale):
    many = run(data.T, scale=scale)["predicted"]
    assert (
        run(data[3:].T, scale=scale)["predicted"].item()
        == run(data[3:], scale=scale)["predicted"].item()
        == many[3]
    )


def test_the_panel_alone_is_enough_unless_it_is_counts(run):
    assert run(LOG2[["G2", "G1"]])["predicted"].equals(run(LOG2)["predicted"])
    assert len(run(LOG2[["G2", "G1"]][:1].round())) == 1
    assert len(run(LOG2[["G2", "G1"]], scale="counts", data_scale="log2")) == 4
    with pytest.raises(InputError, match="whole table"):
        run(COUNTS[["G2", "G1"]], scale="counts")


@pytest.mark.parametrize(
    ("data", "scale"),
    [(COUNTS, "log2"), (2**LOG2, "log2"), (LOG2, "counts"), (LOG2, "linear")],
)
def test_the_wrong_scale_is_refused_and_nothing_is_written(run, tmp_path, data, scale):
    with pytest.raises(InputError, match="scale"):
        run(data.T, scale=scale)
    assert not (tmp_path / "out.tsv").exists()


def test_fractions_and_a_shortened_count_table_are_flagged(run):
    assert run(COUNTS.T, scale="counts")["warnings"].eq("").all()
    assert run(COUNTS.T / 7, scale="counts")["warnings"].str.contains("not whole numbers").all()
    assert run(COUNTS.T.drop(GENES[10:30]), scale="counts")["warnings"].str.contains("80 features").all()


def test_a_lacking_feature_is_named(run):
    with pytest.raises(InputError, match="'G2'"):
        run(LOG2.drop(columns="G2").T)


def test_batches_come_from_the_sample_table(run, tmp_path):
    (tmp_path / "samples.csv").write_text("id,Plate\nb-1,9\n007,1.0\n")
    batches = {"1": {"scale": [1, 1], "shift": [0, 1]}}
    table = run(LOG2.T, tmp_path / "samples.csv", batch_column="plate", batches=batches)
    assert list(table["predicted"] - run(LOG2.T)["predicted"]) == pytest.approx([1, 0, 0, 0])
    assert list(table["warnings"].str.contains("without batch correction")) == [False, True, True, True]


def test_the_verdict_is_repeated_beside_the_predictions(run, capsys):
    run(LOG2.T, verdict="Nothing beats chance here.")
    assert "Nothing beats chance here." in capsys.readouterr().err


def test_a_simulated_signature_says_so_on_every_row(run):
    assert run(LOG2.T, simulated=True)["warnings"].str.startswith("Simulated").all()


@pytest.mark.parametrize("out", ["x.csv", "s.json", "link.csv"])
def test_an_input_is_never_overwritten(run, tmp_path, out):
    (tmp_path / "link.csv").symlink_to(tmp_path / "x.csv")
    with pytest.raises(InputError, match="one of the inputs"):
        run(LOG2.T, out=out)
    assert (tmp_path / "x.csv").read_text() == LOG2.T.to_csv()


def test_blank_counts_are_never_scored_unwarned(run):
    gaps = COUNTS.astype(float)
    gaps.loc["d", "G99"] = np.nan
    found = run(gaps.assign(G98=5e6).T, scale="counts")
    assert list(found["warnings"].str.contains("Blank counts")) == [False, False, False, True]
    with pytest.raises(InputError, match=r"Blank counts.*'d'"):
        make_signature({"G1": 1.0}, scale="counts").predict(gaps.assign(G98=5e6))


def test_a_missing_value_code_is_refused_unless_the_study_or_the_user_lists_it(tmp_path):
    coded = LOG2.copy()
    coded.loc["d", "G1"] = -9
    unlisted, listed = make_signature({"G1": 1.0}), make_signature({"G1": 1.0}, missing=["-9"])
    with pytest.raises(InputError, match=r"holds -9.*--missing"):
        predicted(tmp_path, unlisted, coded)
    for found in (
        predicted(tmp_path, listed, coded),
        predicted(tmp_path, unlisted, coded, missing=["-9"]),
        listed.assess(coded).results,
    ):
        assert list(found["predicted"].isna()) == [False, False, False, True]


@pytest.mark.parametrize(("data", "scale"), [(LOG2, "log2"), (COUNTS, "counts"), (30 - LOG2, "ct")])
def test_clinical_columns_among_the_genes_change_nothing(run, capsys, data, scale):
    fields = {"scale": scale, "ct_floor": -20 if scale == "ct" else None}
    data = data.assign(G1=data["G1"] - 8, G2=data["G2"] - 8) if scale == "ct" else data
    clinical = data.assign(Age=[77, 88, 99, 45], **({} if scale == "counts" else {"platelets": 250}))
    assert run(clinical, **fields)["predicted"].equals(run(data, **fields)["predicted"])
    assert "Not read as expression values: 'Age'" in capsys.readouterr().err


@pytest.mark.parametrize("names", [["X101.A", "X102.A"], ["/bams/101-A.bam", "/bams/102-A.bam"]])
def test_rewritten_sample_names_find_their_batch(run, tmp_path, names):
    (tmp_path / "samples.csv").write_text("id,plate\n101-A,1\n102-A,1\n")
    batches = {"1": {"scale": [1, 1], "shift": [0, 0.1]}}
    table = run(LOG2[:2].set_axis(names).T, tmp_path / "samples.csv", batch_column="plate", batches=batches)
    assert list(table["sample"]) == ["101-A", "102-A"] and table["warnings"].eq("").all()


@pytest.mark.parametrize("name", ["expression_set.rds", "dge_list.rds", "ranged.rds", "cells.h5ad"])
def test_a_container_brings_its_covariates_from_disk_or_from_a_form(tmp_path, name):
    path = Path(__file__).parents[1] / "containers" / "data" / name
    if name.endswith("h5ad"):
        import anndata

        people = pd.DataFrame({"age": [31.5]}, pd.Index(["101-A"], dtype=object))
        genes = pd.DataFrame(index=pd.Index(["GBP5", "KLF2"], dtype=object))
        anndata.AnnData(np.array([[11.0, 31]]), people, genes).write_h5ad(path := tmp_path / name)
    gene = make_signature({"GBP5": 1.0}).features[0].model_copy(update={"mean": 11, "high": 15})
    age = {"column": "age", "category": None, "coefficient": 1, "mean": 21.5, "sd": 10}
    signature = make_signature({}, features=[gene], covariates=[age], intercept=0)
    assert predicted(tmp_path, signature, path)["predicted"]["101-A"] == 1
    form = requests.Request("POST", "http://127.0.0.1", files={"expression": path.read_bytes()}).prepare()
    uploaded = uploaded_tables(form.headers["Content-Type"], form.body)
    assert assess_file(signature, *uploaded, None).results["predicted"]["101-A"] == 1
