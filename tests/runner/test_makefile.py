"""How make finds a Python, with stand-ins on an otherwise empty PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

MAKEFILE = Path(__file__).parents[2] / "Makefile"
NEW_VENV = "mkdir -p .venv/bin && touch .venv/bin/python"
UV = f'[ "$*" = "venv --seed --python 3.13 .venv" ] && {NEW_VENV}'


def python_where(change):
    return f'[ "$1" = -c ] && exec "{sys.executable}" -c "import platform, sys; {change}; $2"'


TOO_NEW = python_where("sys.version_info = (3, 99)")
WITHOUT_PIP = f"{python_where('sys.modules.update(ensurepip=None)')}\n{NEW_VENV}; exit 1"


def make(folder, target, programs):
    (path := folder / "path").mkdir()
    for name in ("mkdir", "rm", "touch"):
        (path / name).symlink_to(shutil.which(name))
    for name, script in programs.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(f"#!/bin/sh\n{script}\n")
        (path / name).chmod(0o755)
    command = [shutil.which("make"), "-f", MAKEFILE, target]
    return subprocess.run(command, cwd=folder, env={"PATH": path}, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("programs", "advice"),
    [
        ({"python3": TOO_NEW, "uv": UV}, None),
        ({"python3": WITHOUT_PIP, "uv": UV}, None),
        ({"python3": TOO_NEW, "python3.12": NEW_VENV}, None),
        ({"python3": TOO_NEW}, "or install uv"),
        ({"python3": WITHOUT_PIP}, "python3-venv"),
        ({"python3": TOO_NEW, "uv": f"{UV}; exit 2"}, "uv could not fetch"),
    ],
    ids=["uv", "uv for pip", "another python", "too new", "no pip", "uv fails"],
)
def test_make_gets_a_python_or_says_how_and_leaves_nothing(tmp_path, programs, advice):
    done = make(tmp_path, ".venv/bin/python", programs)
    assert (done.returncode, (tmp_path / ".venv").exists()) == ((2, False) if advice else (0, True))
    assert advice in done.stderr if advice else not done.stderr


def test_an_intel_mac_is_told_what_to_do_before_pip_runs(tmp_path):
    (tmp_path / "requirements").symlink_to(MAKEFILE.with_name("requirements"))
    (tmp_path / "pyproject.toml").touch()
    intel = python_where("sys.platform = 'darwin'; platform.machine = lambda: 'x86_64'")
    done = make(tmp_path, "demo", {"../.venv/bin/python": intel})
    assert (done.returncode, "--prefer-binary" in done.stderr, done.stdout) == (2, True, "")
