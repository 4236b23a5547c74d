"""A tuberculosis signature from RNA-seq in London, taken through the real steps to other cohorts."""

import numpy as np
import pandas as pd
import pytest
from bloodsig.pipeline.steps.replicate import replicate
from bloodsig.pipeline.steps.validate import validate
from discovery import discover
from other_cohorts import run_step, said

from bloodsig.models.signature import Signature
from bloodsig.pipeline.scoring import predict_file as predict
from bloodsig.pipeline.steps.prepare import prepared
from bloodsig.study import CohortJob, CohortSpec, OutcomeSpec

TB = OutcomeSpec(column="TBStatus", case=["PTB"], control=["LTBI"])


def read(shared, name, samples=None, role="validation", outcome=TB, **options):
    files = {"expression": shared / f"cohorts/{name}_expr.tsv.gz", **options}
    files["samples"] = samples or shared / f"cohorts/{name}_samples.tsv"
    spec = CohortSpec(name=name, role=role, **{key: str(path) for key, path in files.items()})
    job = CohortJob(
        cohort=spec, outcome=outcome, hgnc=str(shared / "annotation/hgnc_complete_set_2019-01.txt.gz")
    )
    return prepared(job, {source.name: shared / source.name for source in job.sources()})[0]


@pytest.fixture(scope="module")
def london(shared, tmp_path_factory):
    """The cohort, and its signatures with the lead first."""
    cohort, folder = read(shared, "GSE107991", role="discovery"), tmp_path_factory.mktemp("london")
    discover(cohort, folder, repeats=1, permutations=0, learning_curve=False)
    paths = [folder / "fit/signature.json", *sorted(folder.glob("fit/signatures/*.json"))]
    return cohort, *map(Signature.load, paths)


def lead_auroc(tables):
    return tables["external_verdict"].query("lead")["value"].item()


def test_it_holds_in_south_africa(shared, london, tmp_path):
    tables = run_step(tmp_path, validate, read(shared, "GSE107992"), *london)
    assert lead_auroc(tables) >= 0.85
    london[1].save(tmp_path / "s.json")
    predict(tmp_path / "s.json", shared / "cohorts/GSE107992_expr.tsv.gz", tmp_path / "out.tsv")
    assert len(pd.read_csv(tmp_path / "out.tsv", sep="\t")) == 47


def test_it_holds_on_illumina_arrays_whatever_the_labels(shared, london, tmp_path):
    tables = run_step(tmp_path, validate, read(shared, "GSE19439"), *london)
    assert lead_auroc(tables) >= 0.80
    assert set(tables["transfer"]["way"]) == {"standardised"}

    samples = pd.read_csv(shared / "cohorts/GSE19439_samples.tsv", sep="\t")
    samples["TBStatus"] = np.random.default_rng(0).permutation(samples["TBStatus"])  # the unused label too
    samples.to_csv(tmp_path / "shuffled.csv", index=False)
    shuffled = run_step(tmp_path, validate, read(shared, "GSE19439", tmp_path / "shuffled.csv"), *london)
    both = tables["predictions"].merge(shuffled["predictions"], on=["model", "sample"])
    assert not both["observed_x"].equals(both["observed_y"])
    assert list(both["predicted_x"]) == list(both["predicted_y"])


def test_it_maps_to_probes_and_follows_an_ordered_label(shared, london, tmp_path):
    stages = OutcomeSpec(column="TBStatus", order=["LTBI", "Subclinical", "PTB"])
    annotation = shared / "annotation/GPL10558_symbols.tsv.gz"
    cohort = read(shared, "GSE69581", role="replication", outcome=stages, annotation=annotation)
    tables = run_step(tmp_path, replicate, cohort, *london)
    assert not said(tables, "not_run")
    assert tables["mapping"].query("matched_by != ''")["matched_feature"].str.startswith("ILMN_").all()
    assert tables["replication"].query("kind == 'composite'")["replicated"].item()
