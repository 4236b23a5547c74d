"""GEO's files, built in memory, and a server on loopback that offers them and misbehaves on request."""

import gzip
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from bloodsig.ingest import http

HGNC = (
    "hgnc_id\tsymbol\tstatus\talias_symbol\tprev_symbol\tentrez_id\tensembl_gene_id\n"
    'HGNC:1\tCAVIN2\tApproved\t"SDR|PS-p68"\tSDPR\t8436\tENSG00000168497\n'
    "HGNC:2\tAPOE\tApproved\t\tAD2\t348\tENSG00000130203\n"
    "HGNC:3\tGONE\tEntry Withdrawn\t\t\t\t\n"
)
WEB_PAGE = b"\n<!DOCTYPE html>\n<html><body>Checking your browser</body></html>"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n"


def quoted(tag, cells):
    return "\t".join([tag, *(f'"{cell}"' for cell in cells)])


def series_matrix(rows=None, samples=("GSM1", "GSM2"), platform="GPL7", summary="Blood.", **fields):
    """`rows` maps a probe to its cells; each other keyword is a `!Sample_` field and its lines."""
    rows = {"p1": [1.5, 2.5], "p2": [3, 4]} if rows is None else rows
    lines = [
        quoted("!Series_title", ["A series"]),
        quoted("!Series_summary", [summary]),
        "",
        quoted("!Sample_geo_accession", samples),
        quoted("!Sample_platform_id", [platform] * len(samples)),
        *(quoted(f"!Sample_{field}", cells) for field, group in fields.items() for cells in group),
        "!series_matrix_table_begin",
        quoted('"ID_REF"', samples),
        *("\t".join([f'"{probe}"', *map(str, cells)]) for probe, cells in rows.items()),
        "!series_matrix_table_end",
    ]
    return "\n".join(lines) + "\n"


def platform_file(rows, header=("ID", "Gene symbol", "Gene ID"), start="^Annotation"):
    table = ["\t".join(row) for row in (header, *rows)]
    return "\n".join([start, "#ID = probe", "!platform_table_begin", *table, "!platform_table_end"]) + "\n"


def zipped(text):
    return gzip.compress(text.encode(), compresslevel=1, mtime=0)


def agora_page(symbols, has_next=False, total=None):
    genes = [{"hgnc_symbol": symbol, "ensembl_gene_id": f"id of {symbol}"} for symbol in symbols]
    page = {"hasNext": has_next, "totalElements": len(symbols) if total is None else total}
    return json.dumps({"nominatedTargets": genes, "page": page}).encode()


def agora_path(number):
    query = f"pageNumber={number}&pageSize=100&itemFilterType=exclude&sortFields=hgnc_symbol&sortOrders=1"
    return f"/agora/comparison-tools/targets?{query}"


def answer(body=b"", status=200, **headers):
    """A reply with its own status or headers; a Content_Length past the body's breaks the connection."""
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, body


HANG_UP = object()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        replies = self.server.replies.get(self.path, [answer(status=404)])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply is HANG_UP:
            return
        status, headers, body = answer(reply) if isinstance(reply, bytes) else reply
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextmanager
def serving(monkeypatch, cache):
    """Points every download at a new server. `replies[path]` are given in turn, and the last one for ever."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.replies, server.asked, server.waits, server.cache = {}, [], [], cache
        for variable in http.ADDRESSES:
            name = variable.removeprefix("BLOODSIG_").removesuffix("_URL").lower()
            monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}/{name}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("BLOODSIG_CACHE", str(cache))
        monkeypatch.setattr(http, "sleep", server.waits.append)
        monkeypatch.setattr(
            "urllib3.util.retry.time", SimpleNamespace(sleep=server.waits.append, time=time.time)
        )
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
