import gzip
import http.client
import io
import signal
import socket
import subprocess
import sys

import pandas as pd
import pytest
import requests
from serving import serving
from signatures import BANDS, make_signature

from bloodsig.app.serve import serve
from bloodsig.errors import InputError

SIGNATURE = make_signature({"A": -1.0, "B": 0.5}, risk_bands=BANDS)
TABLE = pd.DataFrame({"x": [8.1, 7.2], "y": [9.0, None]}, pd.Index(["A", "B"], name="gene"))


@pytest.fixture(scope="module")
def url():
    with serving(SIGNATURE) as url:
        yield url


def test_the_routes(url):
    assert requests.get(f"{url}/health").json()["status"] == "ok"
    info = requests.get(f"{url}/gene_info").json()
    assert [(gene["id"], gene["low"]) for gene in info["features"]] == [("A", 6.5), ("B", 6.5)]
    assert set(requests.get(f"{url}/openapi.json").json()["paths"]) >= {"/health", "/gene_info", "/predict"}
    assert requests.get(f"{url}/docs").status_code == requests.get(f"{url}/redoc").status_code == 404


def test_a_prediction(url):
    answer = requests.post(f"{url}/predict", json={"values": {"B": 10, "A": 9.5}}).json()
    assert [answer[key] for key in ("predicted", "low", "high", "risk_band")] == [-1.5, -3.5, 0, "moderate"]
    assert (answer["base_value"], answer["contributions"]) == (-0.5, {"A": -3, "B": 2})
    assert answer["warnings"][0].startswith("B is outside")
    assert answer["notice"].startswith("Research use only") and answer["verdict"] == SIGNATURE.verdict


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ('{"values": {"A": 8}}', "'B'"),
        ('{"values": {"A": 8, "B": 8, "C": 8}}', "'C'"),
        ('{"values": {"A": 8, "B": 8}, "colour": 1}', "colour"),
        *[
            (f'{{"values": {{"A": 8, "B": {v}}}}}', "B'")
            for v in ("NaN", "1e999", "1e308", "null", "true", '"8"')
        ],
        ("{}", "values"),
        ("{", "body"),
    ],
)
def test_a_bad_value_is_named(url, body, named):
    response = requests.post(f"{url}/predict", body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert named in response.json()["detail"]


def workbook():
    file = io.BytesIO()
    TABLE.to_excel(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [TABLE.to_csv().encode(), gzip.compress(TABLE.to_csv().encode()), workbook()],
    ids=["csv", "gz", "xlsx"],
)
def test_an_upload_is_scored(url, content):
    first, second = requests.post(f"{url}/predict_file", content).json()["predictions"]
    assert (first["sample"], first["predicted"]) == ("x", pytest.approx(-1.5))
    assert (second["predicted"], second["warnings"]) == (None, ["Not scored: no value for B."])


@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00", b"gene,x\nA,8\n"])
def test_a_bad_upload_is_explained(url, content):
    assert requests.post(f"{url}/predict_file", content).status_code == 422


def test_it_answers_only_to_its_own_name_and_page(url):
    assert requests.get(url, headers={"Host": "other.invalid"}).status_code == 400
    assert requests.get(url, headers={"Origin": "http://other.invalid"}).status_code == 403
    headers = requests.get(url, headers={"Origin": url}).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize(
    ("path", "header", "status"),
    [
        ("/predict", {"Content-Length": "1000001"}, 413),
        ("/predict_file", {"Content-Length": "50000001"}, 413),
        ("/predict", {"Transfer-Encoding": "chunked"}, 411),
    ],
)
def test_a_large_request_is_refused_before_it_is_sent(url, path, header, status):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=30)
    connection.request("POST", path, headers=header)
    assert connection.getresponse().status == status
    connection.close()


def test_the_command_listens_on_loopback_and_stops_cleanly(tmp_path):
    SIGNATURE.save(tmp_path / "s.json")
    command = [sys.executable, "-c", "from bloodsig.app.serve import serve; serve('s.json', 0)"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().split()[1]
            assert url.startswith("http://127.0.0.1:")
            assert requests.get(f"{url}/health").ok
        finally:
            server.send_signal(signal.SIGINT)
        assert server.communicate() == ("", "")
    assert [path.name for path in tmp_path.iterdir()] == ["s.json"]


def test_a_busy_port_is_explained(tmp_path):
    SIGNATURE.save(tmp_path / "s.json")
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match="--port"):
        serve(tmp_path / "s.json", busy.getsockname()[1])
