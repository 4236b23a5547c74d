"""When two labels or ids are the same one."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")  # as pandas writes a column of 0 and 1 that has gaps


def label_key(label: str) -> str:
    """The label without regard to letter case or spacing."""
    key = " ".join(unicodedata.normalize("NFKC", label).split()).casefold()
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(key)) else key
