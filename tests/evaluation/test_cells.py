import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort
from discovery import discover
from scipy.stats import spearmanr

from bloodsig.models.cell_scores import find_markers
from calibration import worlds

QUICK = {"selectors": "forward", "repeats": 1, "permutations": 0, "learning_curve": False}


def markers_of(symbols, entrez="", **options):
    features = pd.DataFrame({"symbol": symbols, "entrez": entrez})
    return find_markers(features, np.ones(len(features), bool), **options)


@pytest.mark.parametrize(
    ("source", "reference"),
    [
        ("mcpcounter/example_input.tsv", "example_expected.tsv"),
        ("cohorts/SDY420_expr.tsv.gz", "SDY420_expected.tsv"),
    ],
)
def test_scores_equal_those_of_the_authors_r_function(shared, source, reference):
    expression = pd.read_csv(shared / source, sep="\t", index_col=0, keep_default_na=False).T
    expected = pd.read_csv(shared / "mcpcounter" / reference, sep="\t", index_col=0).T
    scores = markers_of(expression.columns.to_series(), leave_out=()).describe(expression)
    assert set(scores) == set(expected)
    assert scores.loc[expected.index, expected.columns].to_numpy() == pytest.approx(
        expected.to_numpy(), abs=1e-6
    )


def test_the_entrez_id_decides_where_there_is_one():
    markers = markers_of(["RENAMED", "CD8B"], entrez=["926", "1"])
    assert list(markers.columns) == [0]
    assert list(markers.weights) == ["CD8 T cells"]


def test_a_gene_counts_once_however_many_probes_it_has_and_thin_scores_are_withheld():
    markers = markers_of(["CD1A", "CD1A", "CD1A", "CD1B", "CD19", "CD1E /// CD1C", "VWF"])
    assert markers.score(np.array([[1.0, 2, 3, 10, 99, 99, 99]])).tolist() == [[pytest.approx(6)]]
    assert markers.coverage.set_index("population").loc["B lineage"].tolist() == [9, 1, False]
    assert "Endothelial cells" not in set(markers.coverage["population"])


@pytest.mark.parametrize(("driver", "answer"), [("cells", "no"), ("genes", "yes")])
def test_the_verdict_tells_cell_mix_from_transcription(driver, answer):
    cohort = worlds.blood(np.random.default_rng(0), 150, 300, driver)
    tables = discover(cohort, **QUICK)
    assert tables["verdict"]["answer"].iloc[-1] == answer
    scores = tables["cell_scores"].query("population == 'T cells'")["score"]
    found = tables["cell_correlations"].query("variable == 'outcome' and population == 'T cells'")
    assert found["spearman"].item() == pytest.approx(spearmanr(scores, cohort.design["outcome"]).statistic)
    assert set(tables["cell_retention"]["feature"]) == set(tables["panel"]["feature"])


def test_measured_counts_stand_in_for_markers_and_without_either_the_step_says_why():
    rng = np.random.default_rng(0)
    share = rng.random(80)
    x, y = (
        rng.normal(8, 0.3, (80, 30)) + np.outer(share, np.arange(30) < 3) * 3,
        share + rng.normal(0, 0.1, 80),
    )
    counted = make_cohort(x, y, samples={"neutrophils": share}, cell_counts=["neutrophils"])
    assert discover(counted, **QUICK)["verdict"]["answer"].iloc[-1] == "no"
    tables = discover(make_cohort(x, y), **QUICK)
    assert tables["notes"].query("step == 'cells'")["level"].item() == "not_run"
    assert tables["cell_scores"].empty
