import resource
from contextlib import contextmanager

import pandas as pd
import pytest

from bloodsig.errors import InputError
from bloodsig.simulate.simulation import save
from bloodsig.tsv import write_tsv


@contextmanager
def room_for(size):
    """Writing past this many bytes fails, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_leaves_the_earlier_table(tmp_path):
    (out := tmp_path / "predictions.tsv").write_text("earlier")
    with pytest.raises(OSError, match=r"predictions\.tsv"), room_for(100):
        write_tsv(pd.DataFrame({"score": range(1000)}), out)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    (target := tmp_path / "private.tsv").touch(0o600)
    (link := tmp_path / "link.tsv").symlink_to(target)
    write_tsv(pd.DataFrame({"score": [1]}), link)
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("score\n1\n", 0o600)


def test_a_full_disk_leaves_no_part_of_a_simulation(tmp_path):
    with pytest.raises(InputError, match="Cannot write"), room_for(100):
        save({"study.yaml": b"name: a", "values.tsv": bytes(1000)}, tmp_path)
    assert not list(tmp_path.iterdir())
