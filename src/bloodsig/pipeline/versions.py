"""The versions of everything that computes a result."""

import platform
import re
from functools import cache
from importlib import metadata

from bloodsig import __version__


@cache
def versions() -> dict[str, str]:
    required = [line for line in metadata.requires("bloodsig") or [] if ";" not in line]
    names = sorted(re.split(r"[^\w.-]", line)[0] for line in required)
    return {"bloodsig": __version__, "python": platform.python_version()} | {
        name: metadata.version(name) for name in names
    }
