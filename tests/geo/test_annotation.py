import os

import pandas as pd
import pytest
from geo_files import HGNC, platform_file, series_matrix

from bloodsig.errors import InputError
from bloodsig.ingest import annotation
from bloodsig.ingest.annotation import read_annotation, read_hgnc

EXPECTED = {"p1": ["APOE", "348"], "NA": ["A /// B", "1 /// 2"], "007": ["", ""]}
ROWS = [("p1", "APOE", "348"), ("NA", "A///B", "1///2"), ("007", "---", "---")]
TABLE = "".join("\t".join(row) + "\n" for row in ROWS)


def genes(path):
    return read_annotation(path).T.to_dict("list")


@pytest.mark.parametrize(
    ("name", "probes", "probe", "gene"),
    [
        ("geo/GPL97.annot.gz", 22645, "200000_s_at", ["PRPF8", "10594"]),
        ("geo/GPL96.txt.gz", 22283, "1007_s_at", ["DDR1", "780"]),
        ("geo/GPL20814_family.soft", 3, "272", ["", ""]),
        ("annotation/GPL13667_symbols.tsv.gz", 49386, "11764118_at", ["", ""]),
    ],
)
def test_real_platforms(shared, name, probes, probe, gene):
    table = read_annotation(shared / name)
    assert (len(table), list(table.loc[probe])) == (probes, gene)


@pytest.mark.parametrize(
    ("name", "cause"), [("damaged/GPL10558.annot.gz", "truncated"), ("GDS507.soft.gz", "GDS")]
)
def test_real_files_that_are_no_annotation(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        read_annotation(shared / "geo" / name)


@pytest.mark.parametrize(
    "text",
    [
        platform_file(ROWS),
        platform_file(ROWS, ("ID", "Symbol", "Entrez_Gene_ID"), "^PLATFORM = GPL7").replace("\n", "\r\n"),
        platform_file(ROWS, ("ID", "GENE_SYMBOL", "GENE"), "^DATABASE = Geo") + "^SAMPLE = GSM1\nx\ty\n",
        "#ID = probe\n#Gene Symbol =\nID\tGene Symbol\tENTREZ_GENE_ID\n" + TABLE,
        "My array\n\nPROBE;Symbol;Entrez ID\n" + TABLE.replace("\t", ";"),
        "symbol,entrez,probe_id\nAPOE,348.0,p1\nA,1,NA\nB,2,NA\nNA,NA,007\n",
        '"","affy","SYMBOL","ENTREZID"\n'
        + "".join(f"{n},{','.join(row)}\n" for n, row in enumerate(ROWS, 1)),
        platform_file(
            [
                (
                    "p1",
                    "NM_1 // APOE // apolipoprotein E, x // 19q // 348 /// NM_2 // APOE // x // 19q // 348",
                ),
                ("NA", "NM_3 // A // a // 1p // 1 /// NM_4 // B // b // 1p // 2"),
                ("007", "---"),
            ],
            ("ID", "gene_assignment"),
        ),
    ],
    ids=["curated", "submitted", "family", "browser", "semicolons", "long", "R", "assignment"],
)
def test_every_layout_gives_the_same_table(save, text):
    assert genes(save(text)) == EXPECTED


def test_a_workbook(tmp_path):
    pd.DataFrame(ROWS, columns=["probe", "symbol", "entrez"]).to_excel(tmp_path / "a.xlsx", index=False)
    assert genes(tmp_path / "a.xlsx") == EXPECTED


def test_a_column_whose_type_changes_late_is_text(save):
    rows = [(str(n), "G", str(n)) for n in range(1, 50_002)] + [("last", "A///B", "1///2")]
    table = read_annotation(save(platform_file(rows)))
    assert list(table["entrez"].iloc[[0, -1]]) == ["1", "1 /// 2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (platform_file(ROWS).replace("!platform_table_end", ""), "no end marker"),
        ("^PLATFORM = GPL7\n!Platform_title = x\n", "no platform table"),
        (platform_file(ROWS) + platform_file(ROWS, start="^PLATFORM = GPL8"), "several platforms"),
        (series_matrix(), "series matrix"),
        ("probe,sequence\np1,ACGT\n", "no column of genes.*'sequence'"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_annotations_name_their_fault(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_annotation(save(text))


def test_the_limit_on_features(save, monkeypatch):
    monkeypatch.setattr(annotation, "MAX_FEATURES", 2)
    with pytest.raises(InputError, match="over 2 features"):
        read_annotation(save(platform_file(ROWS)))


@pytest.mark.parametrize(
    "text",
    [HGNC, 'Approved symbol,Previous symbols,Alias symbols,NCBI Gene ID\nCAVIN2,SDPR,"SDR, PS-p68",8436\n'],
    ids=["complete set", "custom download"],
)
def test_hgnc_layouts(save, text):
    hgnc = read_hgnc(save(text))
    assert [hgnc.candidates(name) for name in ("SDPR", "PS-p68", "GONE")] == [["CAVIN2"], ["CAVIN2"], []]
    assert hgnc.symbol_of("8436") == "CAVIN2"


def test_another_table_is_not_taken_for_hgnc(save):
    with pytest.raises(InputError, match="not an HGNC table"):
        read_hgnc(save("probe\tsymbol\np1\tAPOE\n"))


@pytest.mark.parametrize("entrez", ["115362.0", "115,362", "115.362", "115 362"])
def test_an_entrez_id_survives_a_spreadsheets_number_format(save, entrez):
    table = read_annotation(save(f"probe\tsymbol\tentrez\np1\tGBP5\t{entrez}\np2\tAPOC1,APOE\t341,348\n"))
    assert table["entrez"].tolist() == ["115362", "341 /// 348"]


def test_an_edited_hgnc_table_is_read_anew_whatever_its_size_and_date(save):
    path = save("symbol\tprev_symbol\nCAVIN2\tSDPR\n")
    assert read_hgnc(path).candidates("SDPR") == ["CAVIN2"]
    stamp = path.stat().st_mtime_ns
    os.utime(save("symbol\tprev_symbol\nCAVIN3\tSDPR\n"), ns=(stamp, stamp))
    assert read_hgnc(path).candidates("SDPR") == ["CAVIN3"]
