"""Finding and reading the files, however they were saved."""

import bz2
import csv
import gzip
import io
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from adni_by_hand import profile, write

from bloodsig.errors import InputError
from bloodsig.ingest.adni import read_adni

DRAWS = ["ADNIGO m48 1", "ADNI2 v06 22"]
MMSE = """PHASE,RID,VISCODE,VISCODE2,VISDATE,MMSCORE
    ADNIGO,1,m48,m48,2011-01-15,30 / ADNI2,1,v06,m60,2012-01-20,28
    ADNI2,22,v06,m60,2011-05-17,25 / ADNI2,22,v11,m72,2012-05-01,26"""
EXPRESSION = "ADNI_Gene_Expression_Profile.csv"


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "adni", DRAWS, MMSE=MMSE)


def assert_clean(cohort):
    assert cohort.expression.to_numpy().tolist() == [[2.125, 5.125, 8.125], [3.125, 6.125, 9.125]]
    assert cohort.expression.index.tolist() == cohort.samples.index.tolist() == ["002_S_0001", "002_S_0022"]
    assert cohort.expression.columns.tolist() == ["1_at", "2_x_at", "AFFX-BioB-3_at"]
    assert cohort.samples[["Phase", "Visit", "RIN", "plate", "MMSE_change"]].to_numpy().tolist() == [
        ["ADNIGO", "m48", "7.5", "3", "-2"],
        ["ADNI2", "v06", "7.5", "3", "1"],
    ]


def test_the_expression_file(folder):
    cohort = read_adni(folder)
    assert_clean(cohort)
    assert cohort.expression.to_numpy().dtype == np.float32
    assert cohort.features.to_numpy().tolist() == [["AQP7", "364"], ["A1BG /// A2M", "1 /// 2"], ["", ""]]
    assert (cohort.platform, cohort.simulated) == ("GPL13667", False)


def test_a_zip_inside_a_zip(folder, tmp_path):
    with zipfile.ZipFile(folder / "arrays.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder / EXPRESSION, f"inner/{EXPRESSION}")
        archive.writestr(f"__MACOSX/inner/._{EXPRESSION}", b"\0\5")
    assert_clean(read_adni(folder))  # the zip and its unpacked copy count once
    (folder / EXPRESSION).unlink()
    assert_clean(read_adni(folder))
    assert_clean(read_adni(tmp_path / shutil.make_archive(tmp_path / "all", "zip", tmp_path, "adni")))


def test_the_expression_file_alone_gives_unpaired_draws(folder):
    cohort = read_adni(folder / EXPRESSION)
    assert cohort.samples["MMSE_change"].tolist() == ["", ""]
    assert "no clinical table" in cohort.notes[0]


def test_unrelated_files_are_ignored(folder):
    (folder / "DATADIC.csv").write_bytes(b"FLDNAME,TBLNAME,TEXT\nRID,MMSE,id\nMMSCORE,MMSE,caf\xe9\n")
    (folder / "FAQ.csv").write_text('RID,VISCODE,FAQTOTAL\n1,m48,"never closed\n')
    (folder / "methods.pdf").write_bytes(b"%PDF")
    (folder / "empty.csv").touch()
    (folder / "broken.zip").write_bytes(b"PK\3\4")
    (folder / "again").symlink_to(folder)
    cohort = read_adni(folder)
    assert_clean(cohort)
    assert "broken.zip is truncated" in " ".join(cohort.notes)


LABELS = ["Phase", "Visit", "SubjectID", "RIN", "ProbeSet", "LocusLink", "Symbol"]
DICTIONARIES = {
    "a row for each field": "Field,Meaning,Example\n"
    + "".join(f"{label},What it is,1.5\n" for label in LABELS),
    "ADNI's own columns": "ID,FLDNAME,TEXT\n" + "".join(f"1,{label},What it is\n" for label in LABELS),
    "a column for each field": ",".join(LABELS) + "\n" + ",".join(["What it is"] * len(LABELS)),
    "the layout in words": "Phase,,,phase\nVisit,,,code\nSubjectID,,,002_S_0413\nProbeSet,LocusLink,Symbol,\n"
    "1_at,gene id,gene name,log2 value\n",
    "sentences": 'Table,Columns\nMMSE,"RID, VISCODE and MMSCORE"\nArrays,SubjectID by ProbeSet\n',
}


@pytest.mark.parametrize("layout", DICTIONARIES)
def test_a_data_dictionary_is_not_a_table_whatever_its_name(folder, layout):
    (folder / "fields.csv").write_text(DICTIONARIES[layout])
    assert_clean(read_adni(folder))


def test_the_dictionary_in_the_expression_zip_is_ignored_whatever_it_holds(folder):
    with zipfile.ZipFile(folder / "arrays.zip", "w") as archive:
        archive.write(folder / EXPRESSION, EXPRESSION)
        archive.writestr("ADNI_Gene_Expression_Profile_DICT.csv", profile(DRAWS[0]))
    (folder / EXPRESSION).unlink()
    (folder / "MMSE.csv").rename(folder / "prediction_dictated.csv")  # these words name no dictionary
    assert_clean(read_adni(folder))


def test_notes_name_no_participant(folder):
    (folder / "ADNI_002_S_0022_MR.zip").write_bytes(b"PK\3\4")
    notes = " ".join(read_adni(folder).notes)
    assert "_MR.zip is truncated" in notes
    assert "0022" not in notes


def test_two_different_tables_of_a_kind_are_both_named(folder):
    write(folder, DRAWS, newer=MMSE.replace(",28", ",27"))
    with pytest.raises(InputError, match=r"'MMSE\.csv' and 'newer\.csv' each look like ADNI's MMSE"):
        read_adni(folder)


def test_a_truncated_expression_zip_is_named(folder):
    (folder / EXPRESSION).unlink()
    (folder / "arrays.zip").write_bytes(b"PK\3\4 and no more")
    with pytest.raises(InputError, match=r"no ADNI expression file.*arrays\.zip is truncated"):
        read_adni(folder)


def test_a_zip_with_a_password_is_named(folder):
    with zipfile.ZipFile(folder / "arrays.zip", "w") as archive:
        archive.write(folder / EXPRESSION, EXPRESSION)
        archive.getinfo(EXPRESSION).flag_bits |= 1
    (folder / EXPRESSION).unlink()
    with pytest.raises(InputError, match=r"arrays\.zip has a password"):
        read_adni(folder)


def test_a_missing_folder(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_adni(tmp_path / "nowhere")


def rewritten(text, change=lambda cell: cell, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([map(change, row) for row in csv.reader(io.StringIO(text))])
    return out.getvalue()


SAVED = {
    "semicolons": lambda text: rewritten(text, lambda cell: cell.replace(".", ","), delimiter=";"),
    "tabs": lambda text: rewritten(text, delimiter="\t"),
    "all quoted": lambda text: rewritten(text, quoting=csv.QUOTE_ALL),
    "byte-order mark": lambda text: "\ufeff" + text,
    "title and empty rows": lambda text: "My export\n\n" + text.replace("\n", "\n\n"),
    "letter case": lambda text: text.replace("ADNI", "adni").replace("v06", "V06").replace("RID", "rid"),
    "punctuated phases": lambda text: text.replace("ADNIGO,1,", "ADNI/GO.,1,"),
    "no trailing cells": lambda text: text.replace(",\n", "\n"),
    "dates": lambda text: text.replace("2011-01-15", "1/15/2011").replace("2011-05-17", "17 May 2011"),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(folder, form):
    for path in folder.iterdir():
        path.write_text(SAVED[form](path.read_text()), "utf-8")
    assert_clean(read_adni(folder))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_text_as_excel_saves_it_and_compressed(folder, encoding):
    for path in list(folder.iterdir()):
        text = "Données\n" + path.read_text()
        path.with_suffix(".csv.bz2").write_bytes(bz2.compress(text.encode(encoding)))
        path.unlink()
    assert_clean(read_adni(folder))


def test_a_workbook_and_a_gzipped_file(folder):
    pd.read_csv(folder / "MMSE.csv", parse_dates=["VISDATE"]).to_excel(folder / "MMSE.xlsx", index=False)
    (folder / f"{EXPRESSION}.gz").write_bytes(gzip.compress((folder / EXPRESSION).read_bytes()))
    for path in folder.glob("*.csv"):
        path.unlink()
    assert_clean(read_adni(folder))


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("6.125", "oops", "'oops' in row '2_x_at', column '002_S_0022'"),
        ("8.125,9.125,\n", "8.1", "row 'AFFX-BioB-3_at' has 4 cells"),
        ("2_x_at", "1_at", "duplicate feature ids: '1_at'"),
        ("Visit,", "Occasion,", "labelled 'Visit'"),
        ("_S_", "-", "no SubjectID like"),
        ("002_S_0022", "002_S_22x", "SubjectID in column 5 is '002_S_22x'"),
        ("002_S_0001", "", "SubjectID in column 4 is ''"),
    ],
)
def test_a_damaged_expression_file(folder, before, after, message):
    (folder / EXPRESSION).write_text(profile(*DRAWS).replace(before, after))
    with pytest.raises(InputError, match=message):
        read_adni(folder)
