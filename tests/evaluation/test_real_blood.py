"""GSE94438 and SDY420, through `bloodsig run`."""

import pandas as pd
import pytest
import yaml
from pipeline import succeed


@pytest.mark.parametrize(
    ("outcome", "metric", "at_least"),
    [
        ({"column": "Age"}, "r2", 0.55),
        ({"column": "TBStatus", "case": "PTB", "control": "Control"}, "auroc", 0.55),
    ],
)
def test_a_small_panel_predicts(shared, tmp_path, outcome, metric, at_least):
    files = {"expression": "GSE94438_expr.tsv.gz", "samples": "GSE94438_samples.tsv"}
    cohort = {key: str(shared / "cohorts" / name) for key, name in files.items()}
    study = {
        "name": "GSE94438",
        "outcome": outcome,
        "cohorts": [{"name": "gc6", "subject": "PatientID", **cohort}],
        "discovery": {"selectors": "stability", "repeats": 2, "permutations": 0, "learning_curve": False},
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))

    succeed("bloodsig", "run", tmp_path / "study.yaml", "--outdir", tmp_path, "--jobs", 1)

    def table(name):
        return pd.read_csv(tmp_path / "tables" / f"{name}.tsv", sep="\t")

    nested = table("performance").query(
        f"model == 'stability' and estimate == 'nested' and metric == '{metric}'"
    )
    assert nested["value"].item() >= at_least
    assert nested["n"].item() == 412
    assert (~table("sample_account")["kept"]).sum() == 6
    assert table("selectors")[["panel_size", "largest_fold_size"]].max(axis=None) <= 30
    people = pd.read_csv(cohort["samples"], sep="\t").merge(table("folds"), on="sample")
    assert people.groupby(["repeat", "PatientID"])["fold"].nunique().max() == 1


def test_a_measured_cell_fraction_is_not_called_independent_of_cell_mix(shared, tmp_path):
    files = {"expression": "SDY420_expr.tsv.gz", "samples": "SDY420_samples.tsv"}
    cohort = {key: str(shared / "cohorts" / name) for key, name in files.items()}
    study = {
        "name": "SDY420",
        "outcome": {"column": "Monocytes"},
        "cohorts": [{"name": "sdy420", "scale": "log2", **cohort}],
        "discovery": {"selectors": "stability", "repeats": 2, "permutations": 0, "learning_curve": False},
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))

    succeed("bloodsig", "run", tmp_path / "study.yaml", "--outdir", tmp_path, "--jobs", 1)

    cell_mix = pd.read_csv(tmp_path / "tables" / "verdict.tsv", sep="\t").iloc[-1]
    assert cell_mix["answer"] == "unclear"
    assert "Cell mix carries most of the signal" in cell_mix["detail"]
