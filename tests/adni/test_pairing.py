"""Pairs from tables written by hand, with answers worked out by hand."""

import pandas as pd
import pytest
from adni_by_hand import samples, write
from hypothesis import given
from hypothesis import strategies as st

from bloodsig.ingest.adni import read_adni
from bloodsig.ingest.adni.pairing import change

REGISTRY = "Phase,RID,VISCODE,VISCODE2,EXAMDATE,RGCONDCT,VISTYPE / "
MMSE = "PHASE,RID,VISCODE,VISCODE2,VISDATE,USERDATE,MMDATE,MMSCORE / "
OLD_MMSE = "Phase,RID,VISCODE,VISCODE2,USERDATE,MMSCORE / "
PAIR = ["MMSE", "MMSE_change", "MMSE_change_months"]


def test_a_v06_draw_at_month_60_pairs_months_60_and_72(tmp_path):
    found = samples(
        tmp_path,
        ["ADNI2 v06 7"],
        MMSE=MMSE
        + """ADNI1,7,m06,m06,2006-09-01,2011-03-20,1,30
        ADNI1,7,m18,m18,2007-09-01,2012-03-20,1,29
        ADNI2,7,v06,m60,2011-03-15,2011-03-20,1,26
        ADNI2,7,v11,m72,2012-03-14,2012-03-20,0,21""",
    ).iloc[0]
    assert found[["RID", "PTID", "VISCODE2", "month"]].tolist() == ["7", "002_S_0007", "m60", "60"]
    assert found[[*PAIR, "MMSE_change_reason"]].tolist() == ["26", "-5", "12", ""]


@pytest.mark.parametrize(
    ("screened", "expected"), [("2011-02-15", "28"), ("2010-10-20", "28"), ("2010-06-01", "")]
)
def test_the_screening_score_serves_a_baseline_draw(tmp_path, screened, expected):
    found = samples(
        tmp_path,
        ["ADNI2 v03 4001"],
        REGISTRY=REGISTRY + "ADNI2,4001,v03,bl,2011-03-15,,1",
        MMSE=MMSE + f"ADNI2,4001,v01,sc,{screened},,1,28 / ADNI2,4001,v11,m12,2012-03-15,,1,27",
    ).iloc[0]
    assert found[["month", "MMSE", "MMSE_change"]].tolist() == ["0", expected, expected and "-1"]


def test_a_later_visit_is_never_the_baseline(tmp_path):
    found = samples(
        tmp_path,
        ["ADNI2 v04 1"],
        REGISTRY=REGISTRY + "ADNI2,1,v04,m03,2011-06-20,,1",
        MMSE=MMSE
        + "ADNI2,1,v01,sc,2011-02-15,,1,28 / ADNI2,1,v05,m06,2011-09-10,,1,25\n"
        + "ADNI2,1,v11,m12,2012-04-01,,1,24",
    ).iloc[0]
    assert found[["MMSE_change", "MMSE_change_reason"]].tolist() == ["", "no MMSE score at the draw"]


def test_the_follow_up_window_and_the_fallback(tmp_path):
    later = {
        1: ["2011-10-15,,1,27"],  # exactly 9 months
        2: ["2012-04-15,,1,26"],  # exactly 15
        3: ["2012-04-16,,1,26"],
        4: ["2011-07-15,,1,29", "2012-04-16,,1,20"],
        5: ["2011-07-15,,1,29", "2011-11-01,,1,28", "2012-02-01,,1,25"],
        6: ["2012-01-15,,1,-1", "2012-01-20,,1,-4", "2012-01-25,,1,", "2012-01-30,,1,99"],
        7: ["2012-01-15,,1,0"],
        8: ["2012-01-15,,1,20", "2012-01-15,,1,25"],  # a contradiction
    }
    rows = [f"ADNIGO,{rid},m48,m48,2011-01-15,,1,30" for rid in later]
    rows += [f"ADNI2,{rid},uns1,,{row}" for rid in later for row in later[rid]]
    cohort = read_adni(write(tmp_path, [f"ADNIGO m48 {rid}" for rid in later], MMSE=MMSE + " / ".join(rows)))
    found = cohort.samples
    assert found["MMSE_change"].tolist() == ["-3", "-4", "", "", "-5", "", "-30", ""]
    assert found["MMSE_change_fallback"].tolist() == ["", "", "", "-1", "", "", "", ""]
    assert found["MMSE_change_fallback_months"].tolist() == ["", "", "", "5.9", "", "", "", ""]
    assert found["MMSE_change_reason"].iloc[2] == "no MMSE score 9 to 15 months after the draw"
    assert set(found["CDRSB_change_reason"]) == {"the download has no table of CDRSB scores"}
    assert "1 MMSE value(s) outside 0 to 30" in " ".join(cohort.notes)
    assert "2 MMSE value(s) that contradict" in " ".join(cohort.notes)


@pytest.mark.parametrize(("horizon", "expected"), [(6, "-1"), (24, "-6"), (36, "")])
def test_other_horizons_have_no_fallback(tmp_path, horizon, expected):
    rows = (
        "ADNIGO,1,m48,m48,2011-01-15,,1,30 / ADNI2,1,nv,,2011-07-15,,1,29 / ADNI2,1,v11,m72,2013-01-02,,1,24"
    )
    found = samples(tmp_path, ["ADNIGO m48 1"], horizon, MMSE=MMSE + rows).iloc[0]
    assert found[["MMSE_change", "MMSE_change_fallback"]].tolist() == [expected, ""]


def test_a_translated_code_that_repeats_across_phases(tmp_path):
    found = samples(
        tmp_path,
        ["ADNI2 v06 1", "ADNIGO m60 1"],
        REGISTRY=REGISTRY
        + "ADNIGO,1,m60,m60,2010-09-01,,1 / ADNI2,1,v06,m60,2011-03-01,,1 / ADNI2,1,v11,m72,2012-03-01,,1",
        MMSE=OLD_MMSE + "ADNIGO,1,m60,m60,,29 / ADNI2,1,v06,m60,,27 / ADNI2,1,v11,m72,,24",
    )
    assert found.index.tolist() == ["002_S_0001_v06", "002_S_0001_m60"]
    assert found[["MMSE", "MMSE_change", "MMSE_change_fallback"]].to_numpy().tolist() == [
        ["27", "-3", ""],
        ["29", "", "-2"],
    ]


@pytest.mark.parametrize(
    ("phase", "flags", "happened"),
    [
        ("ADNI1", "0,-4", False),
        ("ADNI2", ",3", False),
        ("ADNI2", "NA,Not done", False),
        ("ADNI3", ",4", False),
        ("ADNI3", ",3", True),
        ("ADNI1", "1,-4", True),
    ],
)
def test_a_visit_that_did_not_happen_dates_nothing(tmp_path, phase, flags, happened):
    found = samples(
        tmp_path,
        [f"{phase} m48 1"],
        REGISTRY=REGISTRY + f"{phase},1,m48,m48,2011-01-15,{flags}",
        MMSE=OLD_MMSE + f"{phase},1,m48,m48,2011-01-20,28",
    )
    assert found["MMSE"].tolist() == ["28" if happened else ""]


def test_the_day_of_data_entry_is_no_visit_date(tmp_path):
    rows = "ADNIGO,1,m48,m48,2011-01-15,28 / ADNI2,1,v06,m60,2012-01-15,26"
    cohort = read_adni(write(tmp_path, ["ADNIGO m48 1"], MMSE=OLD_MMSE + rows))
    assert cohort.samples["MMSE_change"].tolist() == [""]
    assert "add REGISTRY" in " ".join(cohort.notes)


def test_dates_far_from_the_year_of_collection_are_reported(tmp_path):
    cohort = read_adni(write(tmp_path, ["ADNIGO m48 1"], MMSE=MMSE + "ADNIGO,1,m48,m48,2007-01-15,,1,30"))
    assert "YearofCollection" in " ".join(cohort.notes)


@given(st.lists(st.integers(-200, 600), unique=True, max_size=8), st.randoms())
def test_any_schedule_pairs_as_a_plain_search_does(days, random):
    drawn = pd.Timestamp("2011-01-15")
    draws = pd.DataFrame({"rid": [1.0], "date": [drawn], "translated": ["m48"]})
    random.shuffle(days)
    dates = drawn + pd.to_timedelta(days, "D")
    scores = pd.DataFrame(
        {"rid": 1.0, "translated": "", "date": dates, "value": pd.Series(days, dtype=float)}
    )

    def search(first, target, last):  # days from the draw, counted on a calendar
        return min((d for d in days if first <= d <= last), key=lambda d: (abs(d - target), d), default=None)

    start, end = search(-92, 0, 31), search(273, 365, 456)
    found = change(draws, scores, "X", 12).iloc[0]
    if start is None or end is None:
        assert pd.isna(found["X_change"]) and found["X_change_reason"]
    else:
        assert (found["X_change"], found["X_change_reason"]) == (end - start, "")
