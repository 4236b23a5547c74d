"""`make demo` from a new clone against an earlier commit's, in wall time. The downloads are not timed."""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from benchmarks.studies import row
from benchmarks.workload import clone, cost_of

BASELINE = "a98681d"


def download(checkout: Path, wheels: Path) -> None:
    """The locked versions, and what builds an editable bloodsig."""
    builders = tomllib.loads((checkout / "pyproject.toml").read_text())["build-system"]["requires"]
    wanted = ["--requirement", checkout / "requirements" / "runtime.txt", *builders, "editables"]
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--wheel-dir", wheels, "--find-links", wheels]
    subprocess.run([*pip, *wanted], check=True)


def demo_seconds(checkout: Path, wheels: Path) -> float:
    """As for a new user: with empty caches, and none of this shell's settings for Python, pip or make."""
    home = checkout.with_name(f"{checkout.name}-home")
    home.mkdir()
    settings = {"PATH": os.environ["PATH"], "HOME": home, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels}
    clean = ["env", "-i", *(f"{name}={value}" for name, value in settings.items())]
    return cost_of(*clean, "make", "-C", checkout, "demo", f"PYTHON={sys.executable}").wall


def measure() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        wheels = Path(folder, "wheels")
        checkouts = [clone(commit, Path(folder, commit)) for commit in (BASELINE, "HEAD")]
        for checkout in checkouts:
            download(checkout, wheels)
        earlier, now = (demo_seconds(checkout, wheels) for checkout in checkouts)
    return [row(f"`make demo` from a new clone: wall time over {BASELINE}'s", earlier, now, at_most=0.75)]
