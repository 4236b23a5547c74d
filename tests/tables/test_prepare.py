import numpy as np
import pandas as pd
import pytest
from cohorts import shared_people
from table_files import AGE, STATUS, flagged, left_out, prepare_files, prepare_tables, said, two_tables

from bloodsig.errors import InputError


def test_tables_join_on_ids_in_the_sample_tables_order(tmp_path):
    expression, samples = two_tables()
    cohort, _ = prepare_tables(tmp_path, expression, samples[::-1], AGE)
    assert cohort.design.index.tolist() == cohort.design["subject"].tolist() == samples.index[::-1].tolist()
    np.testing.assert_array_equal(cohort.expression, expression[::-1].astype(np.float32))
    np.testing.assert_array_equal(cohort.design["outcome"], samples["age"][::-1].astype(float))


def test_labels_match_whole_and_in_any_case(tmp_path):
    expression, samples = two_tables()
    samples.iloc[:6, 0] = [" CASE ", "Control", "case to control", "not control", "", "NA"]
    cohort, tables = prepare_tables(tmp_path, expression, samples)
    assert cohort.design["outcome"].tolist() == [1, 0] * 10
    assert left_out(tables) == {"status is another value": 2, "no status": 2}


@pytest.mark.parametrize("third", ["control", "treated"])
def test_an_unused_label_is_warned_of_only_if_samples_are_left_out(tmp_path, third):
    expression, samples = two_tables()
    samples["status"] = ["case", "control", third] * 8
    outcome = {"column": "status", "case": ["case"], "control": ["control", "latent"]}
    _, tables = prepare_tables(tmp_path, expression, samples, outcome)
    assert ("No sample has status 'latent'" in said(tables)) == (third == "treated")


def test_ordered_and_numeric_labels(tmp_path):
    expression, samples = two_tables()
    samples["stage"] = ["2.0", "0.0", "1.0"] * 8
    outcome = {"column": "Stage", "order": [0, 1, 2, 3]}
    cohort, tables = prepare_tables(tmp_path, expression, samples, outcome, role="replication")
    assert cohort.design["outcome"].tolist() == [2, 0, 1] * 8
    assert "No sample has stage '3'" in said(tables)


def test_where_and_where_not_are_complements(tmp_path):
    expression, samples = two_tables(48)
    samples["phase"], samples["visit"] = ["GO"] * 24 + ["two"] * 24, ["m48", "m48", "m60", "bl"] * 12
    rule = {"Phase": "go", "visit": ["m48", "m60"]}
    inside, _ = prepare_tables(tmp_path, expression, samples, where=rule)
    outside, tables = prepare_tables(tmp_path, expression, samples, where_not=rule)
    assert set(inside.design.index) == set(samples.query("phase == 'GO' and visit != 'bl'").index)
    assert set(outside.design.index) == set(samples.index) - set(inside.design.index)
    assert left_out(tables) == {"Phase is go and visit is m48 or m60 (`where_not`)": 18}


def test_counts_are_converted_sample_by_sample_and_gaps_stay(tmp_path):
    expression, samples = two_tables()
    counts = (2**expression).round().assign(silent=0.0)
    counts.iloc[0, 0] = np.nan
    cohort, _ = prepare_tables(tmp_path, counts, samples, scale=None)
    np.testing.assert_allclose(
        cohort.expression, np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1), 1e-6
    )
    counts.iloc[12:] *= np.arange(1, 202)
    changed, _ = prepare_tables(tmp_path, counts, samples, scale=None)
    pd.testing.assert_frame_equal(changed.expression[:12], cohort.expression[:12], check_exact=True)


def test_an_outcome_left_in_the_matrix_is_no_feature_however_it_is_spelled_or_coded(tmp_path):
    expression, samples = two_tables()
    extended = expression.assign(AGE=samples["age"].astype(float) / 10, Status=[1, 0] * 12)
    samples["age"], samples["g7"] = extended["AGE"].astype(str), samples["age"]  # G7 is a true gene
    samples.loc["S03", "age"] = ""
    cohort, tables = prepare_tables(tmp_path, extended, samples)
    assert cohort.expression.columns.tolist() == expression.columns.tolist()
    assert "'AGE', 'Status' are columns of s.csv" in said(tables, "info")


def test_a_covariate_with_typographic_minus_signs_is_a_number(tmp_path):
    expression, samples = two_tables()
    samples["z"] = "\N{MINUS SIGN}" + samples["age"]
    cohort, _ = prepare_tables(tmp_path, expression, samples, covariates=["z"])
    assert cohort.samples["z"].tolist() == (-samples["age"].astype(float)).tolist()


def test_named_columns_are_typed_and_spelled_as_in_the_study(tmp_path):
    expression, samples = two_tables()
    samples = samples.assign(
        sex=["F", "f", "M", "NA"] * 6,
        plate=["01", "01", "2", ""] * 6,
        NK=["0,1", "0,2", ""] * 8,
        abeta=[">1700", "< 200", "812.5", "NA"] * 6,
        abeta_assay="Elecsys",
        abeta_cutoff="977",
        who=[f"{row // 2:03d}" for row in range(24)],
    )
    samples.loc["S00", "age"] = ""
    spec = {"covariates": ["AGE", "sex"], "batch": "plate", "cell_counts": "NK", "subject": "who"}
    cohort, tables = prepare_tables(
        tmp_path, expression, samples, biomarkers=[{"column": "ABETA", "worse": "lower"}], **spec
    )
    head = cohort.samples[:4]
    np.testing.assert_array_equal(head["AGE"], [np.nan, *samples["age"][1:4].astype(float)])
    np.testing.assert_array_equal(head["NK"], [0.1, 0.2, np.nan, 0.1])
    assert head["sex"].tolist() == ["F", "F", "M", ""]
    assert head["ABETA"].tolist() == [">1700", "<200", "812.5", ""]
    assert head[["ABETA_assay", "ABETA_cutoff"]].iloc[0].tolist() == ["Elecsys", 977]
    assert cohort.design["batch"][:4].tolist() == ["01", "01", "2", "(unknown)"]
    assert cohort.design["subject"][:4].tolist() == ["000", "000", "001", "001"]
    assert "AGE is missing for 1 of 24" in said(tables, "info")


def test_fallback_pairs_stay_in_validation_cohorts_only(tmp_path):
    expression, samples = two_tables()
    samples = samples.assign(age_months="12", age_fallback="", age_fallback_months="", age_reason="")
    samples.iloc[0, 1:] = ["", "", "-1.5", "6.2", "no follow-up"]
    samples.iloc[1, 1:] = ["", "", "", "", "no baseline"]
    cohort, _ = prepare_tables(tmp_path, expression, samples, AGE, role="validation")
    assert cohort.design.loc["S00", ["outcome", "fallback", "months"]].tolist() == [-1.5, True, 6.2]
    assert cohort.design.loc["S02", ["fallback", "months"]].tolist() == [False, 12]
    cohort, tables = prepare_tables(tmp_path, expression, samples, AGE)
    assert "fallback" not in cohort.design
    assert left_out(tables) == {
        "no age: only a 6-month follow-up, which validation alone uses": 1,
        "no age": 1,
    }


def test_one_table_may_hold_more_samples_than_the_other(tmp_path):
    expression, samples = two_tables()
    assert left_out(prepare_tables(tmp_path, expression[2:], samples)[1]) == {
        "not in the expression table": 2
    }
    expression.iloc[5] = np.nan
    _, tables = prepare_tables(tmp_path, expression, samples[2:])
    assert left_out(tables) == {"not in the sample table": 2, "every expression value is missing": 1}
    assert "not in the sample table, and so left out: 2." in said(tables)
    assert flagged(tables) == {"not in the sample table": ["S00", "S01"]}


def test_a_clinical_column_left_in_the_matrix_is_no_feature(tmp_path):
    expression, samples = two_tables()
    samples["G1"] = "5"  # a protein that shares its gene's name
    cohort, _ = prepare_tables(tmp_path, expression.assign(age=samples["age"]), samples, AGE)
    assert cohort.expression.columns.tolist() == expression.columns.tolist()


def test_a_persons_many_samples_do_not_make_a_covariate_look_like_the_outcome(tmp_path):
    expression, samples = two_tables(64)
    person = np.arange(64) // 4
    samples = samples.assign(person=[f"P{n}" for n in person], age=60 + person, bmi=20.5 + person * 7 % 16)
    cohort, _ = prepare_tables(tmp_path, expression, samples, AGE, subject="person", covariates="bmi")
    assert cohort.samples["bmi"].nunique() == 16


def test_repeated_people_must_be_declared(tmp_path):
    expression, samples = two_tables()
    samples["Donor ID"] = [f"p{row // 2}" for row in range(24)]
    with pytest.raises(InputError, match=r"`subject: Donor ID`.*`subject: sample`"):
        prepare_tables(tmp_path, expression, samples)
    for subject, people in (("donor id", 12), ("sample", 24)):
        assert (
            prepare_tables(tmp_path, expression, samples, subject=subject)[0].design["subject"].nunique()
            == people
        )


def test_replicates_share_a_fold_with_all_their_other_samples_but_stay_two_people(tmp_path):
    expression, samples = two_tables(30)
    samples["who"] = [f"p{row // 2}" for row in range(30)]
    expression.iloc[9] = expression.iloc[0] * 1.1 + 0.5
    cohort, tables = prepare_tables(tmp_path, expression, samples, subject="who")
    assert cohort.design.query("group == 'p0'").index.tolist() == ["S00", "S01", "S08", "S09"]
    assert cohort.design[["subject", "group"]].nunique().tolist() == [15, 14]
    assert tables["duplicates"][["sample_a", "sample_b"]].to_numpy().tolist() == [["S00", "S09"]]
    assert "share a fold: 2." in said(tables)
    assert flagged(tables)["alike"] == ["S00", "S09"]
    assert "differ in outcome" in said(tables)


def renamed(samples):
    return samples.rename(index={"S03": "S-03"})


@pytest.mark.parametrize(
    ("change", "spec", "message"),
    [
        (renamed, {}, "Only in the sample table: 'S-03'. Only in the expression table: 'S03'"),
        (lambda s: s.rename(index=lambda name: f"X{name}"), {}, "'S00'.*'XS00'"),
        (lambda s: s.rename(index={"S03": "S02"}), {}, "duplicate sample ids.*'S02'"),
        (lambda s: s[:11], {}, "Too few samples: 11 from 11 people"),
        (lambda s: s[:3], {"role": "validation"}, "Too few samples: 3"),
        (lambda s: s.assign(who=list("abc") * 8), {"subject": "who"}, "24 from 3 people"),
        (lambda s: s.assign(status=["case"] * 3 + ["control"] * 21), {}, "'case': 3 people"),
        (lambda s: s.assign(status="case"), {}, "No sample has status 'control'. It holds 'case' 24"),
        (lambda s: s.assign(age="5"), {"outcome": AGE}, "'age' is constant"),
        (lambda s: s.assign(age=""), {"outcome": AGE}, r"No sample is left.*no age \(24\)"),
        (None, {"outcome": {"column": "status"}}, "'case' in row 'S00'.*`case` and `control`"),
        (
            None,
            {"outcome": STATUS | {"column": "staus"}},
            "s.csv has no column 'staus'. Did you mean 'status'",
        ),
        (None, {"batch": "plate"}, "no column 'plate'"),
        (None, {"where": {"status": ["case", "cse"]}}, "no sample has status 'cse'"),
        (None, {"where_not": {"status": "con"}}, "no sample has status 'con'"),
        (None, {"scale": "counts", "annotation": "absent.tsv"}, "absent.tsv"),
        (lambda s: s.assign(age=["old", *s["age"][1:]]), {"covariates": "age"}, "'old' in row 'S00'"),
        (lambda s: s.assign(bmi=""), {"covariates": "bmi"}, "'bmi' has no value"),
        (
            lambda s: s.assign(tau=">high"),
            {"biomarkers": [{"column": "tau", "worse": "higher"}]},
            "'tau'.*high.*'S00'",
        ),
        (None, {"covariates": "STATUS"}, "is the outcome"),
        (None, {"outcome": AGE, "covariates": "age_fallback"}, "derived from it"),
        (lambda s: s.assign(ill=[1, 0] * 12), {"covariates": "ill"}, "gives the outcome away"),
        (lambda s: s.assign(kind=list("acbc") * 6), {"covariates": "kind"}, "gives the outcome away"),
        (
            lambda s: s.assign(days=s["age"].astype(float) * 365),
            {"outcome": AGE, "covariates": "days"},
            "away",
        ),
        (lambda s: s.assign(old=s["age"].astype(float) > 50), {"outcome": AGE, "covariates": "old"}, "away"),
    ],
)
def test_bad_input_names_its_cohort_and_cause(tmp_path, change, spec, message):
    expression, samples = two_tables()
    with pytest.raises(InputError, match=f"Cohort 'c': .*{message}"):
        prepare_tables(tmp_path, expression, change(samples) if change else samples, **spec)


def test_one_file_cannot_be_both_tables(tmp_path):
    expression, samples = two_tables()
    samples.join(expression).to_csv(tmp_path / "all.csv")
    with pytest.raises(InputError, match="same file"):
        prepare_files(tmp_path, tmp_path / "out", AGE, expression="all.csv", samples="all.csv")


def test_a_sample_table_is_added_to_a_series(tmp_path):
    expression, samples = two_tables()
    (tmp_path / "series.txt").write_text(
        '!Series_title\t"A study"\n'
        + "\t".join(["!Sample_geo_accession", *samples.index])
        + "\n"
        + "\t".join(["!Sample_characteristics_ch1", *("status: " + samples["status"])])
        + "\n!series_matrix_table_begin\n"
        + expression.T.to_csv(sep="\t", index_label="ID_REF")
        + "!series_matrix_table_end\n"
    )
    samples[["age"]][:1:-1].to_csv(tmp_path / "s.csv")
    cohort, tables = prepare_files(
        tmp_path, tmp_path / "out", STATUS, geo="series.txt", samples="s.csv", covariates="age"
    )
    assert cohort.design["outcome"].tolist() == [0, 1] * 11
    assert cohort.samples["age"].to_dict() == samples["age"][2:].astype(float).to_dict()
    assert left_out(tables) == {"not in the sample table": 2}


def test_an_undeclared_person_column_still_links_cohorts(tmp_path):
    cohorts = []
    for seed, prefix in enumerate("AB"):
        expression, samples = (table.rename(index=f"{prefix}{{}}".format) for table in two_tables(seed=seed))
        samples["PatientID"] = ["", *(f"p{22 * seed + row}" for row in range(23))]
        cohorts.append(prepare_tables(tmp_path, expression, samples, blank_subject="own_person")[0])
    assert shared_people(*cohorts).to_numpy().tolist() == [["AS23", "BS01", "same subject id"]]
