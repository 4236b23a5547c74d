"""Runs whenever Python starts in the image, and gives it the compiled kernels and the font list.

numba and matplotlib both ignore a cache that they cannot write to, so each command gets its own copy.
"""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

if "BLOODSIG_IMAGE_CACHES" not in os.environ:  # a worker shares its parent's
    copy = os.environ["BLOODSIG_IMAGE_CACHES"] = tempfile.mkdtemp(prefix="bloodsig-")
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    shutil.copytree(Path(sys.prefix, "caches"), copy, dirs_exist_ok=True)

caches = Path(os.environ["BLOODSIG_IMAGE_CACHES"])

# Kernels for the very CPU that built the image would suit no other. Those for any CPU with AVX2 give the same
# numbers as the generic ones, much sooner.
cpu = "generic"
if (caches / "x86-64-v3").is_dir():
    with Path("/proc/cpuinfo").open(encoding="utf-8") as info:
        flags = next((line.split() for line in info if line.startswith("flags")), [])
    cpu = "x86-64-v3" if {"abm", "avx2", "bmi1", "bmi2", "f16c", "fma", "movbe"} <= set(flags) else cpu

os.environ.update(
    MPLCONFIGDIR=str(caches / "matplotlib"),
    NUMBA_CACHE_DIR=str(caches / cpu),
    NUMBA_CPU_NAME=cpu,
    NUMBA_CPU_FEATURES="",
)
