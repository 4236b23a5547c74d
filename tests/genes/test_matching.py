from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import make_cohort
from hypothesis import given
from hypothesis import strategies as st

from bloodsig.cohorts.genes import Hgnc, annotate, gene_level, match_features
from bloodsig.ingest.annotation import read_annotation

# id, symbol, Entrez id, mean
PROBES = [
    ("low", "A", "1", 5),
    ("high", "A", "1", 7),
    ("both", "A /// B", "1 /// 2", 9),
    ("empty", "A", "1", np.nan),
    ("c2", "C", "", 4),
    ("c1", "C", "", 4),
    ("bare", "", "", 8),
    ("12", "D", "4", 6),
    ("13", "", "", 6),
    ("7892501", "", "", 6),
]


def with_features(features, means, platform=""):
    cohort = make_cohort(np.tile(means, (2, 1)), [0, 1], features=features.index)
    return replace(cohort, features=features, info=cohort.info.model_copy(update={"platform": platform}))


def cohort_of(probes, platform=""):
    table = pd.DataFrame(probes, columns=["feature", "symbol", "entrez", "mean"]).set_index("feature")
    return with_features(table[["symbol", "entrez"]], table["mean"], platform)


def match(cohort, feature, symbol, entrez="", **options):
    wanted = pd.DataFrame({"symbol": [symbol], "entrez": [entrez]}, [feature])
    return tuple(match_features(wanted, cohort, **options).loc[feature])


def test_ensembl_ids_match_whatever_their_version():
    cohort = cohort_of([("ENSG00000153064.9", "", "", 5), ("ENSG00000167434.9", "", "", 6)])
    assert match(cohort, "ENSG00000153064.7", "") == ("ENSG00000153064.9", "id", "")
    assert match(cohort, "ILMN_1", "ENSG00000167434")[0] == "ENSG00000167434.9"
    assert gene_level(cohort)["ENSG00000167434"] == "ENSG00000167434.9"


@pytest.mark.parametrize(
    ("wanted", "feature", "matched_by"),
    [
        (("low", "A", "1"), "low", "id"),
        (("both", "A /// B"), "both", "id"),
        (("bare", ""), "bare", "id"),
        (("empty", "A"), "high", "symbol"),
        (("x", "RENAMED", "1"), "high", "entrez"),
        (("x", "C", "3"), "c1", "symbol"),
        (("A", "A"), "high", "symbol"),
        (("low", "low"), "low", "id"),
        (("12", "D"), "12", "id"),
        (("12", "A"), "high", "symbol"),
        (("13", "13"), "13", "id"),
        (("7892501", ""), "7892501", "id"),
    ],
)
def test_matches(wanted, feature, matched_by):
    assert match(cohort_of(PROBES), *wanted) == (feature, matched_by, "")


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [
        (("x", "B", "2"), "only together with other genes"),
        (("x", "A /// B"), "several genes"),
        (("x", ""), "no gene symbol"),
        (("x", "Z"), "no feature for Z"),
        (("x", "A", "99"), "Entrez id 1, not 99"),
        (("12", "Z"), "no feature for Z"),
        (("12", ""), "may mean something else"),
        (("13", ""), "may mean something else"),
    ],
)
def test_the_unmapped_say_why(wanted, reason):
    feature, matched_by, why = match(cohort_of(PROBES), *wanted)
    assert (feature, matched_by) == ("", "")
    assert reason in why


def test_row_numbers_match_on_their_own_platform_alone():
    cohort = cohort_of(PROBES, "GPL1")
    assert [match(cohort, "13", "", platform=name)[0] for name in ("GPL1", "GPL2", "")] == ["13", "", ""]


def test_a_panel_may_name_a_gene_as_the_cohorts_files_did():
    hgnc = Hgnc(pd.DataFrame({"symbol": ["CAVIN2"], "prev_symbol": ["SDPR"]}))
    features, _ = annotate(pd.DataFrame({"symbol": ["SDPR"]}, ["p"]), None, hgnc)
    assert match(with_features(features, [1]), "SDPR", "SDPR") == ("p", "symbol", "")


def test_an_empty_panel():
    result = match_features(pd.DataFrame(columns=["symbol", "entrez"]), cohort_of(PROBES))
    assert (len(result), list(result)) == (0, ["feature", "matched_by", "reason"])


@given(st.permutations(PROBES))
def test_gene_level_whatever_the_order_of_the_features(probes):
    assert list(gene_level(cohort_of(probes)).items()) == [("A", "high"), ("C", "c1"), ("D", "12")]


@pytest.mark.parametrize("with_hgnc", [False, True])
def test_the_six_probe_papers_panel_maps_to_illumina(shared, real_hgnc, with_hgnc):
    folder = shared / "annotation"
    hgnc = real_hgnc if with_hgnc else None
    affymetrix, illumina = (
        read_annotation(folder / f"{name}_symbols.tsv.gz") for name in ("GPL13667", "GPL6947")
    )
    named = {
        "11762936_x_at": "AQP7",
        "200024_PM_at": "RPS5",
        "11757278_x_at": "ASS1",
        "11762358_at": "CHD2",
        "11763188_a_at": "SNX5",
    }
    wanted, _ = annotate(pd.DataFrame(index=[*named, "11764118_at"]), affymetrix, hgnc)
    means = pd.Series(np.random.default_rng(0).random(len(illumina)), illumina.index)
    result = match_features(wanted, with_features(annotate(illumina[[]], illumina, hgnc)[0], means))
    best = {probe: means[illumina["symbol"] == symbol].idxmax() for probe, symbol in named.items()}
    assert result["feature"].to_dict() == best | {"11764118_at": ""}
    assert "no gene symbol" in result.loc["11764118_at", "reason"]
