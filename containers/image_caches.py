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
os.environ.update(
    MPLCONFIGDIR=str(caches / "matplotlib"),
    NUMBA_CACHE_DIR=str(caches / "numba"),
    NUMBA_CPU_NAME="generic",  # or the kernels would suit only the CPU that built the image
)
