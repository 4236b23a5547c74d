"""The error that users can mend, and the phrases that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The command line prints the message and exits 2, with no traceback."""


def examples(values: Iterable[object], limit: int = 5) -> str:
    """Quote the first few values and count the rest."""
    quoted = [repr(str(value)) for value in values]
    more = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, or nothing if none is near."""
    by_case = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_case, n=1)
    return f" Did you mean {by_case[nearest[0]]!r}?" if nearest else ""
