import json
import sys
from typing import get_args

import pytest
from pipeline import attempt, succeed

from bloodsig import __version__
from bloodsig.cli import ScaleChoice
from bloodsig.study import Scale


def test_help_lists_the_commands_and_imports_no_science():
    output = succeed(sys.executable, "-X", "importtime", "-m", "bloodsig", "--help")
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines() if "|" in line}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pydantic", "joblib", "numba", "matplotlib"}
    for command in ("run", "check", "init", "simulate", "predict", "serve", "step"):
        assert f"\n  {command} " in output


def test_version():
    assert succeed("bloodsig", "--version") == f"bloodsig {__version__}\n"


def test_scale_option_offers_every_scale():
    assert tuple(ScaleChoice) == get_args(Scale)


@pytest.mark.parametrize("command", ["run", "check"])
def test_bad_input_exits_2_with_its_message_as_typed(tmp_path, command):
    (tmp_path / "study.yaml").write_text("name: x\n'[/bold] [red]key': 1\n")
    status, output = attempt("bloodsig", command, "study.yaml", cwd=tmp_path)
    assert status == 2
    assert "unknown key '[/bold] [red]key'" in output
    assert "Traceback" not in output
    assert [path.name for path in tmp_path.iterdir()] == ["study.yaml"]


def test_a_step_refuses_a_folder_that_holds_files(tmp_path):
    (tmp_path / "mine.txt").write_text("keep")
    status, output = attempt("bloodsig", "step", "pool", tmp_path / "mine.txt", "--out", tmp_path)
    assert (status, "is not empty" in output) == (2, True)


def test_blas_has_one_thread_whatever_the_environment_asks():
    script = (
        "import atexit, json, sys, threadpoolctl, bloodsig.cli\n"
        "def show(): import scipy.linalg; print(json.dumps(threadpoolctl.threadpool_info()))\n"
        "atexit.register(show); bloodsig.cli.main()"
    )
    output = succeed(sys.executable, "-c", script, "--version", env={"OPENBLAS_NUM_THREADS": "2"})
    assert {pool["num_threads"] for pool in json.loads(output.splitlines()[-1])} == {1}
