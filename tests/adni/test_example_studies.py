from pathlib import Path

import pandas as pd
import pytest

from bloodsig.ingest.adni import read_adni
from bloodsig.ingest.prepare import prepare_cohort
from bloodsig.simulate import write_simulation
from bloodsig.study import load_study

STUDIES = Path(__file__).parents[2] / "assets" / "studies"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_simulation(tmp_path_factory.mktemp("simulation"), small=True).parent


def test_the_six_probes_are_on_the_array_under_the_papers_genes(shared):
    symbols = pd.read_csv(shared / "annotation/GPL13667_symbols.tsv.gz", sep="\t", index_col=0)["symbol"]
    panel = load_study(STUDIES / "adni-six-probe.yaml").discovery.panel
    assert {symbols[probe]: weight for probe, weight in panel.items()} == {
        "AQP7": -0.598,
        "RPS5": -0.447,
        "---": -0.462,
        "ASS1": -0.328,
        "CHD2": -0.293,
        "SNX5": 0.441,
    }


def test_both_studies_use_the_same_cohorts():
    given, selected = (load_study(STUDIES / f"adni-{name}.yaml") for name in ("six-probe", "discovery"))
    assert given.cohorts == selected.cohorts
    assert (given.discovery.models, selected.discovery.panel) == (["panel"], None)


@pytest.mark.parametrize("role", ["discovery", "validation"])
def test_the_adni_cohorts_are_prepared_as_planted(folder, role):
    study = load_study(STUDIES / "adni-discovery.yaml").model_copy(update={"hgnc": None})
    spec = next(cohort for cohort in study.cohorts if cohort.role == role)
    cohort, tables = prepare_cohort(study.job(spec), {"adni": folder / "adni"})
    truth = pd.read_csv(folder / "truth/samples.tsv", sep="\t", index_col="PTID")
    truth = truth[(truth["Visit"] == "m48") == (role == "discovery")]
    expected = truth["MMSE_change"].fillna(truth["MMSE_change_fallback"]).dropna()
    assert cohort.design["outcome"].to_dict() == expected.to_dict()
    assert cohort.info.simulated  # although the study file does not say so
    overall = tables["baseline"].query("group == 'Overall'").set_index(["variable", "level"])
    assert overall.loc[("MMSE", ""), "mean"] == pytest.approx(truth["MMSE"][expected.index].mean())
    assert overall.loc[("Declined (MMSE_change < 0)", "yes"), "count"] == (truth["MMSE_change"] < 0).sum()


def test_the_conversion_study_keeps_only_mci_at_the_draw(folder):
    study = load_study(STUDIES / "adni-conversion.yaml")
    samples = read_adni(folder / "adni").samples
    kept = pd.concat(
        samples[samples.isin(spec.where)[list(spec.where)].all(axis=1)] for spec in study.cohorts
    )
    truth = pd.read_csv(folder / "truth/samples.tsv", sep="\t", index_col="PTID")
    assert sorted(kept.index) == sorted(truth.index[truth["diagnosis"] == "MCI"])
    named = [study.outcome.time, study.outcome.event, *study.cohorts[0].covariates]
    assert (kept[named] != "").any().all()
