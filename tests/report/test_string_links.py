import gzip
import tracemalloc

import pandas as pd
import pytest

from bloodsig.errors import InputError
from bloodsig.ingest.string_links import check_links, panel_links

PANEL = pd.DataFrame(
    {"cohort": "c", "model": "m", "feature": list("123"), "symbol": ["TP53", "MDM2", "AQP7"]}
)
FILES = {
    "web export": "#node1\tnode2\tnode1_string_id\tnode2_string_id\thomology\tcombined_score\n"
    "MDM2\tTP53\t9606.ENSP1\t9606.ENSP2\t0\t0.999\nAQP7\tGK\t9606.ENSP3\t9606.ENSP4\t0\t0.7\n",
    "bulk": "protein1 protein2 combined_score\nTP53 MDM2 999\nMDM2 TP53 999\nGK AQP7 700\n",
    "api": "stringId_A\tstringId_B\tpreferredName_A\tpreferredName_B\tscore\n"
    "9606.ENSP1\t9606.ENSP2\tTP53\tMDM2\t0.999\n9606.ENSP3\t9606.ENSP4\tAQP7\tGK\t0.7\n",
    "spreadsheet": "\ufeffLinks;;\r\n\r\nNode1;Node2;Combined Score\r\n"
    '"Tp53";mdm2 ;0,999\r\n;;\r\nAQP7;GK;0,7\r\n',
}


def links(tmp_path, text, panel=PANEL, pack=bytes):
    (tmp_path / "links").write_bytes(pack(text.encode()))
    return panel_links(tmp_path / "links", panel)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FILES)
def test_each_form_of_the_file_gives_the_same_links(form, pack, tmp_path):
    found = links(tmp_path, FILES[form], pack=pack)
    assert found[["feature", "other", "status"]].to_numpy().tolist() == [
        ["1", "2", "linked"],
        ["1", "3", "no link listed"],
        ["2", "3", "no link listed"],
    ]
    assert found["combined_score"].dropna().tolist() == [0.999]


@pytest.mark.parametrize(
    ("symbol", "status"),
    [
        ("SNX5", "gene not in the file"),
        ("", "no gene symbol"),
        ("TP53", "same gene"),
        ("X /// MDM2", "linked"),
    ],
)
def test_a_pair_that_the_file_cannot_settle_is_not_called_unlinked(symbol, status, tmp_path):
    panel = PANEL.head(2).assign(symbol=["TP53", symbol])
    assert links(tmp_path, FILES["bulk"], panel)["status"].tolist() == [status]


def test_pairs_are_within_one_model(tmp_path):
    assert links(tmp_path, FILES["bulk"], PANEL.assign(model=list("aba")))["other"].tolist() == ["3"]
    assert links(tmp_path, FILES["bulk"], PANEL.head(0)).empty


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("protein1 protein2 combined_score\n9606.ENSP00000000233 9606.ENSP00000356607 173\n", "by id"),
        ("node1,node2,combined_score\nTP53,ENSP01,0.4\nTP53,ENSP02,0.4\n", "by id"),
        ("gene,value\nTP53,1\n", "not a STRING links file"),
        ("", "empty"),
    ],
)
def test_a_file_of_another_kind_is_refused_even_for_an_empty_panel(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        links(tmp_path, text, PANEL.head(0))
    with pytest.raises(InputError, match=message):
        check_links(tmp_path / "links")


@pytest.mark.parametrize(("row", "message"), [("TP53,MDM2,high", "score 'high'"), ("TP53,MDM", "incomplete")])
def test_a_bad_row_is_named(row, message, tmp_path):
    with pytest.raises(InputError, match=message):
        links(tmp_path, f"node1,node2,combined_score\nA,B,0.5\n{row}\n")


def test_a_large_file_is_streamed(tmp_path):
    rows = "".join(f"GENE{at} TP53 400\n" for at in range(100_000))
    (tmp_path / "links").write_text(f"protein1 protein2 combined_score\n{rows}TP53 MDM2 900\n")
    tracemalloc.start()
    found = panel_links(tmp_path / "links", PANEL)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["combined_score"].iloc[0] == 0.9
    assert peak < len(rows) / 2
