import json
import re

import pandas as pd
import pytest
from geo_files import WEB_PAGE, agora_page, agora_path, answer

from bloodsig.errors import InputError
from bloodsig.ingest.agora import read_gene_list
from bloodsig.ingest.download_cache import fetch
from bloodsig.study.sources import Source

AGORA = Source("agora", "agora")
OLDER = "/agora/genes/nominated"
GENES = ["APOE", "C1orf112", "HLA-DRA"]
UNPAGED = json.dumps({"items": [{"hgnc_symbol": symbol} for symbol in GENES]}).encode()


def test_every_page_is_fetched_once_and_dated(server):
    server.replies[agora_path(0)] = [agora_page(GENES[:2], has_next=True, total=3)]
    server.replies[agora_path(1)] = [answer(status=502), agora_page(GENES[2:], total=3)]
    genes = read_gene_list(fetch(AGORA))
    assert genes.symbols == GENES
    assert re.fullmatch(r"Agora's nominated targets, downloaded 20\d\d-\d\d-\d\d", genes.origin)
    assert (read_gene_list(fetch(AGORA)), len(server.asked)) == (genes, 3)


@pytest.mark.parametrize(
    "pages",
    [
        [answer(status=404)],
        [WEB_PAGE],
        [b'{"error": "gone"}'],
        [agora_page([])],
        [agora_page(["X"], total=955)],
        [agora_page(["X"], has_next=True), answer(status=500)],
        [agora_page(["X"], has_next=True)] * 2,
    ],
    ids=["absent", "web page", "other JSON", "no genes", "too few", "lost page", "same page"],
)
def test_part_of_a_list_is_never_kept(server, pages):
    server.replies |= {agora_path(number): [page] for number, page in enumerate(pages)}
    with pytest.raises(InputError, match=r"(?s)comparison-tools.*genes/nominated.*CSV"):
        fetch(AGORA)
    assert list(server.cache.iterdir()) == []
    server.replies[OLDER] = [UNPAGED]
    assert read_gene_list(fetch(AGORA)).symbols == GENES


@pytest.mark.parametrize(
    "text",
    [
        '"Gene Symbol","Nominations","Teams"\n"APOE",4,"A, B"\n"C1orf112",1,"C"\n"HLA-DRA",2,"D"\n',
        "ensembl_gene_id;HGNC_symbol\nE1;APOE\nE2;C1orf112\nE4;\nE3;HLA-DRA\n",
        "APOE\nC1orf112\nHLA-DRA\nAPOE",
        "\ufeffgene\r\nAPOE\r\n\r\n C1orf112 \r\nHLA-DRA\r\n",
        "# from a review\nAPOE  # the big one\nC1orf112\nHLA-DRA\n",
        "My genes, March\n\nSymbol\nAPOE\nC1orf112\nHLA-DRA\n",
        "APOE, C1orf112, HLA-DRA\n",
        "APOE C1orf112 HLA-DRA",
        UNPAGED.decode(),
    ],
    ids=lambda text: ascii(text[:15]),
)
def test_lists_as_people_keep_them(save, text):
    assert read_gene_list(save(text, "genes.txt")) == (GENES, "genes.txt")


@pytest.mark.parametrize("header", [True, False])
def test_a_workbook(tmp_path, header):
    pd.DataFrame({"Gene": GENES}).to_excel(tmp_path / "genes.xlsx", index=False, header=header)
    assert read_gene_list(tmp_path / "genes.xlsx").symbols == GENES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("APOE\n2-Sep\n", "dates: '2-Sep'"),
        ("APOE\tCLU\nBIN1\tCR1\n", "no column named `symbol`"),
        ("symbol\n", "lists 0 genes"),
        (agora_page(GENES, has_next=True), "one page"),
        (UNPAGED[:-9], "truncated"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_lists_name_their_fault(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_gene_list(save(text))
