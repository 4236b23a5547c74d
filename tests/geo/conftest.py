import pytest
from geo_files import serving


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """In every test here, so that none can reach a real host or the user's cache."""
    with serving(monkeypatch, tmp_path / "cache") as running:
        yield running


@pytest.fixture
def save(tmp_path):
    def write(content, name="file.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
