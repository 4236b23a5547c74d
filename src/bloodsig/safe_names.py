"""Users' names as the names of files and folders."""

import hashlib
import re


def safe_name(name: str) -> str:
    """A cohort's name as a folder's. It is safe in a path or a shell, and no two names share one."""
    readable = "_".join(re.findall("[A-Za-z0-9]+", name))[:24] or "cohort"
    return f"{readable}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
