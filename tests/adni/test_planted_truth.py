"""The reader finds what the simulator planted, in each style of export."""

import zipfile

import adni_exports
import numpy as np
import pandas as pd
import pytest

from bloodsig.ingest.adni import read_adni
from bloodsig.simulate import write_simulation

SCORES = ["MMSE", "CDRSB", "ADAS13"]
NUMBERS = [score + part for score in SCORES for part in ("", "_change", "_change_fallback")]


@pytest.fixture(scope="module")
def simulation(tmp_path_factory):
    return write_simulation(tmp_path_factory.mktemp("simulation"), seed=3, small=True).parent


@pytest.fixture(scope="module")
def truth(simulation):
    people, conversion = (
        pd.read_csv(simulation / f"truth/{name}.tsv", sep="\t", index_col="PTID")
        for name in ("samples", "conversion")
    )
    return people.join(conversion)


def assert_same(found, truth):
    for column in [*NUMBERS, "conversion_months", "converted", "education", "APOE4", "plate", "RIN"]:
        np.testing.assert_array_equal(pd.to_numeric(found[column]), truth[column], column)
    for column in ["Phase", "Visit", "VISCODE2", "diagnosis", "sex"]:
        assert found[column].tolist() == truth[column].tolist(), column
    np.testing.assert_allclose(found["age"].astype(float), truth["age"], atol=0.101)
    assert ((found["MMSE_change_reason"] == "") == (truth["fate"] == "paired")).all()
    assert ((found["ABETA"] != "") == truth["has_csf"]).all()
    tapped = truth.loc[truth["has_csf"], "ABETA"]
    expected = [">1700" if value > 1700 else "<200" if value < 200 else f"{value:g}" for value in tapped]
    assert found.loc[tapped.index, "ABETA"].tolist() == expected


@pytest.mark.parametrize("style", ["current", "old", "r_package", "merged_and_registry"])
def test_pairs_and_covariates_equal_the_truth(simulation, truth, tmp_path, style):
    cohort = read_adni(adni_exports.export(simulation / "adni", tmp_path / "a", getattr(adni_exports, style)))
    assert cohort.simulated
    assert_same(cohort.samples, truth)
    if style != "merged_and_registry":
        either, neither = (truth[["mother", "father"]] == 1).any(axis=1), truth.eval("mother + father == 0")
        assert cohort.samples["family_history"].tolist() == list(np.select([either, neither], ["1", "0"], ""))


def test_adnimerge_alone_leaves_v06_and_v11_undated(simulation, truth, tmp_path):
    cohort = read_adni(adni_exports.export(simulation / "adni", tmp_path / "a", adni_exports.merged))
    undated = truth["Visit"].isin(["v06", "v11"])
    assert_same(cohort.samples[~undated], truth[~undated])
    assert (cohort.samples.loc[undated, ["MMSE", "MMSE_change", "month", "diagnosis"]] == "").all(axis=None)
    assert cohort.samples.loc[undated, "MMSE_change_reason"].str.contains("no date").all()
    assert any(
        note.startswith(f"{undated.sum()} of {len(truth)} blood draws have no date") for note in cohort.notes
    )


def test_the_simulation_holds_the_awkward_cases(simulation, truth):
    paired = truth[truth["fate"] == "paired"]
    assert {("bl", "bl"), ("v03", "bl"), ("v06", "m60"), ("v06", "m72"), ("v11", "m72")} <= set(
        zip(paired["Visit"], paired["VISCODE2"], strict=True)
    )
    assert {-1, -4} <= set(pd.read_csv(simulation / "adni/MMSE.csv")["MMSCORE"])
    assert truth["MMSE_change_fallback"].count() >= 5
    assert (truth.loc[truth["has_csf"], "ABETA"] > 1700).any()
    elecsys = pd.read_csv(simulation / "adni/UPENNBIOMK_ROCHE_ELECSYS.csv")
    assert set(elecsys["COMMENT"][elecsys["ABETA42"].isna()].str[:12]) >= {"Abeta42>1700"}
    with zipfile.ZipFile(simulation / "adni/ADNI_Gene_Expression_Profile.zip") as archive:
        assert b"ProbeSet" in archive.read("ADNI_Gene_Expression_Profile_DICT.csv")
    taken_back = pd.read_csv(simulation / "adni/DXSUM.csv").groupby("RID")["DIAGNOSIS"].diff() < 0
    assert taken_back.any()
