import numpy as np
import pandas as pd
import pytest
from signatures import make_signature

from bloodsig.errors import InputError
from bloodsig.pipeline.scoring import predict_file as predict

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
