import numpy as np
import pandas as pd
import pytest
from geo_files import WEB_PAGE, platform_file, series_matrix, zipped

import bloodsig
from bloodsig.errors import InputError
from bloodsig.ingest.geo.series_matrix import SIMULATED_SUMMARY
from bloodsig.ingest.geo_series import read_geo


@pytest.mark.parametrize(
    ("name", "shape", "platform"),
    [
        ("GSE4226", (28, 9600), "GPL1211"),
        ("GSE14520-GPL571", (43, 22268), "GPL571"),
        ("GSE26471", (1, 54675), "GPL570"),
        ("GSE285754", (18, 757), "GPL30083"),
    ],
)
def test_real_series_equal_a_plain_pandas_read(shared, name, shape, platform):
    path = shared / "geo" / f"{name}_series_matrix.txt.gz"
    cohort = bloodsig.read_geo(path)
    plain = pd.read_csv(path, sep="\t", comment="!", dtype={"ID_REF": str}).set_index("ID_REF").T
    assert (cohort.expression.shape, cohort.platform, cohort.simulated) == (shape, platform, False)
    assert list(cohort.samples.index) == list(cohort.expression.index) == list(plain.index)
    assert list(cohort.features.index) == list(cohort.expression.columns) == list(plain.columns)
    np.testing.assert_allclose(cohort.expression, plain, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("GSE85426_series_matrix.txt.gz", "(?s)no expression table.*supplementary.*GSE85426_normalized_data"),
        ("GDS507.soft.gz", "GDS record"),
        ("GPL97.annot.gz", "platform annotation"),
        ("GPL20814_family.soft", "platform record"),
        ("damaged/GSE140829_series_matrix.txt.gz", "Git LFS pointer"),
        ("damaged/GSE157103_excel_series_matrix.txt", "(?s)no expression table.*genes.tpm"),
    ],
)
def test_real_files_that_are_no_usable_series(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        read_geo(shared / "geo" / name)


def test_characteristics_with_no_key_can_be_an_outcome(shared):
    samples = read_geo(shared / "geo" / "GSE4226_series_matrix.txt.gz").samples
    diagnoses = samples["characteristics_1"].value_counts().to_dict()
    assert diagnoses == {"Normal elderly control": 14, "Sporadic Alzheimer's Disease": 14}
    assert set(samples["characteristics_2"]) == {"Female", "Male"}
    assert samples["characteristics"].iloc[0] == "Normal elderly control, Female"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([["age: 70", "sex: F"], ["sex: M", ""]], {"age": ["70", ""], "sex": ["M", "F"]}),
        ([["Sex: M", "sex:F"]], {"Sex": ["M", "F"]}),
        ([["drug: a", "drug: c"], ["drug: b", "drug: c"]], {"drug": ["a; b", "c"]}),
        ([["time: 10:30", "time: a: b, c"]], {"time": ["10:30", "a: b, c"]}),
        ([["age: 70; sex: M", "age: 71, sex: F"]], {"age": ["70", "71"], "sex": ["M", "F"]}),
        ([["AD, mild", "control"]], {"characteristics": ["AD, mild", "control"]}),
        ([["at 10:30", "age: 5"]], {"age": ["", "5"], "characteristics": ["at 10:30", ""]}),
        ([["age: 70"]], {"age": ["70", ""]}),
    ],
)
def test_each_cell_is_read_by_its_own_key(save, lines, expected):
    samples = read_geo(save(series_matrix(characteristics_ch1=lines))).samples
    assert samples.drop(columns="platform").to_dict("list") == expected


def test_a_key_keeps_its_name_when_a_geo_field_has_it_too(save):
    text = series_matrix(
        status=[["Public", "Public"]],
        source_name_ch1=[["blood", "blood"]],
        description=[["a", "b"], ["c", "d"]],
        characteristics_ch1=[["status: AD", "status: CTL"], ["Source: London", "Source: Lodz"]],
        characteristics_ch2=[["status: pool", "status: pool"]],
    )
    assert read_geo(save(text)).samples.loc["GSM2"].to_dict() == {
        "status": "CTL",
        "Source": "Lodz",
        "status_ch2": "pool",
        "description": "b",
        "description_2": "d",
        "source_2": "blood",
        "platform": "GPL7",
    }


def test_carriage_returns_and_foreign_bytes_in_metadata(save):
    text = series_matrix(summary="one\rtwo", title=[["a\rb", "c"]], characteristics_ch1=[["x: é", "x: è"]])
    samples = read_geo(save(text.encode("latin-1"))).samples
    assert list(samples["title"]) == ["a b", "c"]
    assert samples["x"].nunique() == 2


def test_missing_values_and_awkward_probe_names(save):
    rows = {"NA": ["null", "NULL"], "007": ["NA", ""], "inf": ["-Inf", 2]}
    cohort = read_geo(save(series_matrix(rows)))
    assert list(cohort.expression) == ["NA", "007", "inf"]
    np.testing.assert_array_equal(cohort.expression, [[np.nan] * 3, [np.nan, np.nan, 2]])
    assert cohort.notes == ["Infinite values in file.txt, read as missing: 1."]


@pytest.mark.parametrize(
    "resave",
    [
        zipped,
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace('"', "").replace("\n", "\t\t\n\t\t\t\n"),
        lambda text: text.replace(".5", ",5"),
        lambda text: "My notes\n\n" + text.rstrip(),
    ],
)
def test_a_file_saved_again_gives_the_same_cohort(save, resave):
    text = series_matrix(characteristics_ch1=[["status: AD", "status: CTL"]])
    cohort = read_geo(save(resave(text)))
    assert cohort.expression.to_dict("list") == {"p1": [1.5, 2.5], "p2": [3, 4]}
    assert cohort.samples["status"].to_dict() == {"GSM1": "AD", "GSM2": "CTL"}


def test_samples_join_the_table_by_id(save):
    text = series_matrix(title=[["one", "two"]]).replace('REF"\t"GSM1"\t"GSM2"', 'REF"\t"GSM2"\t"GSM1"')
    cohort = read_geo(save(text))
    assert list(cohort.expression["p1"].items()) == [("GSM1", 2.5), ("GSM2", 1.5)]
    assert list(cohort.samples["title"]) == ["one", "two"]


def test_a_repeated_probe_keeps_both_rows_and_its_gene(save, tmp_path):
    save(series_matrix().replace('"p2"', '"p1"'), "GSE1_series_matrix.txt")
    save(platform_file([("p1", "APOE", "348")]), "GPL7.soft")
    cohort = read_geo(tmp_path)
    assert cohort.expression.to_dict("list") == {"p1": [1.5, 2.5], "p1 (2)": [3, 4]}
    assert cohort.features["symbol"].tolist() == ["APOE", "APOE"]


def test_no_cut_of_a_file_passes_for_whole(save):
    for whole in (series_matrix().rstrip().encode(), zipped(series_matrix())):
        for length in range(10, len(whole)):
            with pytest.raises(InputError, match="truncated"):
                read_geo(save(whole[:length]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (series_matrix({"p1": [1, "high"]}), "'high' in row 'p1', column 'GSM2'"),
        (series_matrix({"p1": [1]}), "row 'p1' has 2 cells"),
        (series_matrix().replace("GSM2", "GSM9", 1), "Only described: 'GSM9'. Only in the table: 'GSM2'"),
        (series_matrix(characteristics_ch1=[["a: 1\tx", "a: 2"]]), "more cells than the 2 samples"),
        (series_matrix(data_row_count=[["9000000"] * 2]), "limits are"),
        (series_matrix() * 2, "more than one series matrix"),
        (series_matrix().replace("\t", ";"), "commas or semicolons"),
        ("probe\ta\nx\t1\n", "not a GEO series matrix"),
        (WEB_PAGE, "web page"),
        ("", "empty"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_name_their_fault(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read_geo(save(content))


@pytest.mark.parametrize("limit", ["tables.lines.MAX_LINE", "geo.text.MAX_TEXT"])
def test_text_limits(save, monkeypatch, limit):
    monkeypatch.setattr(f"bloodsig.ingest.{limit}", 8)
    with pytest.raises(InputError, match="over 8 characters"):
        read_geo(save(series_matrix()))


def test_a_simulated_series_says_so(save):
    assert read_geo(save(series_matrix(summary=SIMULATED_SUMMARY))).simulated


def test_what_is_no_series_downloads_nothing(server, tmp_path):
    (tmp_path / "empty").mkdir()
    for name, cause in (
        ("GDS507", "not a series"),
        (tmp_path / "GSE1", "Cannot read"),
        (tmp_path / "empty", "none"),
    ):
        with pytest.raises(InputError, match=cause):
            read_geo(name)
    assert server.asked == []
