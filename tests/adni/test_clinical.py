"""Covariates and CSF from tables written by hand."""

import pytest
from adni_by_hand import samples, write

from bloodsig.errors import InputError
from bloodsig.ingest.adni import read_adni

DRAW = ["ADNIGO m48 1"]
REGISTRY = """Phase,RID,VISCODE,VISCODE2,EXAMDATE,VISTYPE
    ADNI1,1,bl,bl,2007-01-15,-4 / ADNI1,1,m36,m36,2010-01-20,-4 / ADNIGO,1,m48,m48,2011-01-15,1"""
MASTER = """RID,VISCODE,BATCH,DRAWDTE,ABETA,TAU,PTAU,ABETA_RAW
    1,bl,UPENNBIOMK,2007-01-15,150,60,20,160 / 1,bl,MEDIAN,2007-01-15,210,70,25,220"""
ELECSYS = "RID,VISCODE,VISCODE2,EXAMDATE,ABETA,TAU,PTAU / "


def one(folder, **tables):
    return samples(folder, DRAW, REGISTRY=REGISTRY, **tables).iloc[0]


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("DIAGNOSIS", "3", "AD"),
        ("DIAGNOSIS", "dementia", "AD"),
        ("DXCURREN", "2.0", "MCI"),
        ("DXCHANGE", "7", "CN"),
        ("DXCHANGE", "8", "MCI"),
        ("DXCHANGE", "5", "AD"),
        ("DXCHANGE", "Conversion: MCI to Dementia", "AD"),
        ("DXCHANGE", "Reversion: MCI to NL", "CN"),
        ("DIAGNOSIS", "-4", ""),
    ],
)
def test_diagnosis_codes(tmp_path, column, cell, expected):
    assert one(tmp_path, DXSUM=f"RID,VISCODE,{column} / 1,m48,{cell}")["diagnosis"] == expected


def test_an_unknown_code_of_someone_without_a_draw_is_no_error(tmp_path):
    assert one(tmp_path, DXSUM="RID,VISCODE,DIAGNOSIS / 1,m48,2 / 9000,4_sc,10")["diagnosis"] == "MCI"


def test_tables_with_no_rows_give_blanks(tmp_path):
    headers = {"M": "RID,VISCODE,MMSCORE", "D": "RID,VISCODE,DIAGNOSIS", "P": "RID,PTGENDER,PTDOB"}
    found = one(tmp_path, **headers, C="RID,VISCODE,ABETA,TAU,PTAU")
    assert set(found[["MMSE", "diagnosis", "age", "ABETA"]]) == {""}


def test_a_diagnosis_comes_from_the_past_never_the_future(tmp_path):
    rows = "RID,VISCODE,EXAMDATE,DIAGNOSIS / 1,bl,2007-01-15,1 / 1,m36,2010-01-20,2 / 1,uns1,2011-04-01,3"
    assert one(tmp_path, DXSUM=rows)["diagnosis"] == "MCI"


@pytest.mark.parametrize(
    ("born", "age"),
    [
        ("01/1941", "70"),
        ("Jan-41", "70"),
        ("1941-01-01", "70"),
        ("1941-01", "70"),
        ("1941", "69.5"),
        ("-4", ""),
    ],
)
def test_age_is_at_the_draw(tmp_path, born, age):
    rows = f"RID,VISCODE,PTGENDER,PTEDUCAT,PTDOB / 1,m48,-4,20, / 1,sc,2,16,{born}"
    assert one(tmp_path, PTDEMOG=rows)[["age", "sex", "education"]].tolist() == [age, "Female", "16"]


@pytest.mark.parametrize(("parents", "expected"), [("0,0", "0"), ("2,1", "1"), ("0,2", ""), ("-4,0", "")])
def test_family_history_ignores_siblings(tmp_path, parents, expected):
    assert one(tmp_path, FHQ=f"RID,FHQMOM,FHQDAD,FHQSIB / 1,{parents},1")["family_history"] == expected


def test_cdr_boxes_are_summed_only_when_all_are_there(tmp_path):
    header = "RID,VISCODE,EXAMDATE,CDMEMORY,CDORIENT,CDJUDGE,CDCOMMUN,CDHOME,CDCARE"
    found = one(tmp_path, CDR=f"{header} / 1,m48,,1,0.5,0.5,0,1,0 / 1,v06,2012-01-15,2,2,-1,1,1,1")
    assert found[["CDRSB", "CDRSB_change"]].tolist() == ["3", ""]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("RID,VISCODE,DIAGNOSIS / 1,m48,7", "'DIAGNOSIS' of T.csv holds '7'"),
        ("RID,VISCODE,MMSCORE / 1,m48,refused", "'MMSCORE' of T.csv holds 'refused' in data row 1"),
        ("RID,VISCODE,VISDATE,MMSCORE / 1,m48,01/02/2011,28", "day/month or month/day"),
        ("RID,GENOTYPE / 1,4-Mar", "'GENOTYPE' of T.csv holds '4-Mar'"),
    ],
)
def test_a_cell_that_cannot_be_read_is_named(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        one(tmp_path, T=table)


def test_alzbio3_gets_its_own_cutoff_and_the_median_batch(tmp_path):
    found = one(tmp_path, MASTER=MASTER)
    assert found[["ABETA", "ABETA_assay", "ABETA_cutoff", "ABETA_months"]].tolist() == [
        "210",
        "AlzBio3",
        "192",
        "-48",
    ]
    assert found[["TAU", "TAU_cutoff"]].tolist() == ["70", ""]


def test_the_nearest_measurement_is_kept_even_if_censored(tmp_path):
    rows = "1,bl,bl,2007-01-15,900,200,20 / 1,v06,m60,2012-01-15,> 1700,-4,<8"
    found = one(tmp_path, UPENNBIOMK9=ELECSYS + rows)
    assert found[["ABETA", "ABETA_cutoff", "ABETA_months"]].tolist() == [">1700", "977", "12"]
    assert found[["TAU", "TAU_months", "PTAU"]].tolist() == ["200", "-48", "<8"]


def test_one_column_never_holds_two_assays(tmp_path):
    found = samples(
        tmp_path,
        [*DRAW, "ADNIGO m48 2"],
        REGISTRY=REGISTRY,
        MASTER=MASTER,
        UPENNBIOMK9=ELECSYS + "2,m48,m48,2011-02-01,800,300,30",
    )
    assert found["ABETA"].tolist() == ["", "800"]
    assert found["ABETA_AlzBio3"].tolist() == ["210", ""]
    assert found["ABETA_AlzBio3_cutoff"].tolist() == ["192", ""]


def test_a_single_alzbio3_batch_is_not_taken_for_elecsys(tmp_path):
    cohort = read_adni(write(tmp_path, DRAW, UPENNBIOMK5=ELECSYS + "1,m48,m48,2011-01-15,180,70,25"))
    assert cohort.samples["ABETA"].tolist() == [""]
    assert any(note.startswith("UPENNBIOMK5.csv was not used") for note in cohort.notes)


COMMENTED = {  # ABETA42, TAU, PTAU and COMMENT
    ",300,30,Abeta42<200": ["<200", "300", "30"],
    ',300,30,"Abeta42>1700, recalculation failed"': [">1700", "300", "30"],
    "2165,300,30,Abeta42>1700": ["2165", "300", "30"],  # recalculated by the laboratory
    '800,,,"Tau>1300, PTau>120"': ["800", ">1300", ">120"],
    '800,NA,-4,"TAU < 80; p-tau < 8"': ["800", "<80", "<8"],
    "800,,,Ptau<8": ["800", "", "<8"],
    "800,,,P-Tau<8": ["800", "", "<8"],
    ",300,30,Abeta40>40000": ["", "300", "30"],
    ",300,,Sample hemolyzed": ["", "300", ""],
}


def test_a_result_beyond_the_assays_range_is_read_from_the_comment(tmp_path):
    rows = [f"{rid},m48,2011-01-15,UPENNBIOMK9,,{cells}" for rid, cells in enumerate(COMMENTED, 1)]
    table = " / ".join(["RID,VISCODE,EXAMDATE,BATCH,ABETA40,ABETA42,TAU,PTAU,COMMENT", *rows])
    found = samples(tmp_path, [f"ADNIGO m48 {rid + 1}" for rid in range(len(rows))], ELECSYS=table)
    assert dict(zip(COMMENTED, found[["ABETA", "TAU", "PTAU"]].to_numpy().tolist(), strict=True)) == COMMENTED
    assert found["ABETA_cutoff"].tolist() == [abeta and "977" for abeta, *_ in COMMENTED.values()]


SUBSTUDIES = {
    "UPENNBIOMKADNIDIAN2017_09Oct2025": ELECSYS + "1,m48,m48,2011-01-15,555,333,33",
    "renamed": "RID,VISCODE2,STUDY,EXAMDATE,ABETA,AB40,TAU,PTAU / 1,m48,ADNI,2011-01-15,555,9000,333,33",
    "UPENNBIOMK10": "RID,VISCODE2,DRAWDATE,ABETA40,ABETA42,TAU,PTAU / 1,m48,2011-01-15,9000,555,333,33",
}


@pytest.mark.parametrize(
    ("whole_study", "expected"),
    [
        ({}, ""),
        ({"UPENNBIOMK9": ELECSYS + "1,bl,bl,2007-01-15,900,200,20"}, "900"),
        (
            {"ADNIMERGE": "RID,COLPROT,VISCODE,EXAMDATE,DX,MMSE,ABETA / 1,ADNI1,bl,2007-01-15,CN,29,910"},
            "910",
        ),
    ],
)
def test_a_csf_substudy_never_stands_in_for_the_whole_study(tmp_path, whole_study, expected):
    cohort = read_adni(write(tmp_path, DRAW, REGISTRY=REGISTRY, **SUBSTUDIES, **whole_study))
    assert cohort.samples["ABETA"].tolist() == [expected]
    for name in SUBSTUDIES:
        assert any(note.startswith(f"{name}.csv was not used") for note in cohort.notes)
