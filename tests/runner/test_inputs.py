import hashlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloodsig.errors import InputError
from bloodsig.pipeline.steps.inputs import checksum, locate
from bloodsig.pipeline.steps.resolve import cohort_id
from bloodsig.study import Source


def test_a_files_checksum_is_its_sha256(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    assert checksum(tmp_path / "a") == hashlib.sha256(b"abc").hexdigest()


def test_a_folders_checksum_follows_content_names_and_links(tmp_path):
    folder, linked = tmp_path / "adni", tmp_path / "elsewhere"
    folder.mkdir()
    linked.mkdir()
    (folder / "tables").symlink_to(linked)
    (folder / "loop").symlink_to(folder)
    seen = set()
    for content in ("1", "2"):
        (linked / "MMSE.csv").write_text(content)
        seen.add(checksum(folder))
    (linked / "MMSE.csv").rename(linked / "CDR.csv")
    assert len(seen | {checksum(folder)}) == 3


def test_hidden_files_and_results_are_no_part_of_an_input_folder(tmp_path):
    before = checksum(tmp_path)
    (tmp_path / ".DS_Store").write_text("x")
    (tmp_path / "results" / ".bloodsig").mkdir(parents=True)
    (tmp_path / "results" / "report.html").write_text("x")
    assert checksum(tmp_path) == before


def test_a_missing_file_is_named_before_anything_is_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr("bloodsig.ingest.downloads.cache.fetch", lambda source: pytest.fail("downloaded"))
    (tmp_path / "london.tsv").touch()
    with pytest.raises(InputError, match=r"'londn\.tsv'.*Did you mean 'london\.tsv'"):
        locate([Source("series", "GSE1"), Source("file", "londn.tsv")], tmp_path)


@given(st.text(min_size=1), st.text(min_size=1))
def test_cohort_ids_are_shell_safe_and_distinct(one, other):
    assert re.fullmatch(r"[A-Za-z0-9]\w*", cohort_id(one), re.ASCII)
    assert cohort_id(one) != cohort_id(one + other)
