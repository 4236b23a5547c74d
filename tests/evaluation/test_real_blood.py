"""GSE94438 and SDY420, through `bloodsig run`."""

import pandas as pd
import pytest
import yaml
from pipeline import succeed


def run(shared, folder, name, outcome, **spec):
    """Runs stability selection on a shared cohort. Returns a reader of its tables."""
    files = {"expression": f"{name}_expr.tsv.gz", "samples": f"{name}_samples.tsv"}
    cohort = {key: str(shared / "cohorts" / file) for key, file in files.items()}
    study = {
        "name": name,
        "outcome": outcome,
        "cohorts": [{"name": name, **cohort, **spec}],
        "discovery": {"selectors": "stability", "repeats": 2, "permutations": 0, "learning_curve": False},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    succeed("bloodsig", "run", folder / "study.yaml", "--outdir", folder, "--jobs", 1)
    return lambda table: pd.read_csv(folder / "tables" / f"{table}.tsv", sep="\t")


@pytest.mark.parametrize(
    ("outcome", "metric", "at_least"),
    [
        ({"column": "Age"}, "r2", 0.55),
        ({"column": "TBStatus", "case": "PTB", "control": "Control"}, "auroc", 0.55),
    ],
)
def test_a_small_panel_predicts(shared, tmp_path, outcome, metric, at_least):
    table = run(shared, tmp_path, "GSE94438", outcome, subject="PatientID")

    nested = table("performance").query(
        f"model == 'stability' and estimate == 'nested' and metric == '{metric}'"
    )
    assert nested["value"].item() >= at_least
    assert nested["n"].item() == 412
    assert (~table("sample_account")["kept"]).sum() == 6
    assert table("selectors")[["panel_size", "largest_fold_size"]].max(axis=None) <= 30
    samples = pd.read_csv(shared / "cohorts" / "GSE94438_samples.tsv", sep="\t")
    people = samples.merge(table("folds"), on="sample")
    assert people.groupby(["repeat", "PatientID"])["fold"].nunique().max() == 1


def test_a_measured_cell_fraction_is_not_called_independent_of_cell_mix(shared, tmp_path):
    table = run(shared, tmp_path, "SDY420", {"column": "Monocytes"}, scale="log2")

    cell_mix = table("verdict").iloc[-1]
    assert cell_mix["answer"] == "unclear"
    assert "Cell mix carries most of the signal" in cell_mix["detail"]
