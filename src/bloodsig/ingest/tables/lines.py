"""The lines of a text file."""

import codecs
import io
import math
from collections.abc import Iterator
from typing import IO

from charset_normalizer import from_bytes

from bloodsig.errors import InputError

MAX_LINE = 32_000_000  # characters
MAX_EMPTY_LINES = 1_100_000  # comments count too. Excel can save all 1,048,576 rows of a sheet.
MAX_EMPTY_CHARACTERS = 256_000_000

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # best first: nearly any bytes fit the last
_BLOCK = 1 << 15
_BLANK = " \t,;|\r"


def read_lines(
    file: IO[bytes], name: str, errors: str = "strict", newline: str | None = None
) -> Iterator[str]:
    """Each line, but only the first of a run of empty rows. `errors` and `newline` are as for `open`."""
    empty_lines = empty_characters = 0
    after_blank = False
    for line in _split(_decode(file, errors), name, newline):
        line = "" if line.startswith("```") else line  # around a table pasted from Markdown
        rest = line.lstrip(_BLANK)
        if not rest or rest[0] == "#" or (rest[0] == '"' and not rest.lstrip(_BLANK + '"')):
            empty_lines += 1
            empty_characters += len(line)
            if empty_lines > MAX_EMPTY_LINES or empty_characters > MAX_EMPTY_CHARACTERS:
                raise InputError(
                    f"{name} has too many empty lines and comments. The limit is {MAX_EMPTY_LINES:,} of "
                    f"them, or {MAX_EMPTY_CHARACTERS:,} characters."
                )
        if rest or not after_blank:
            yield line + "\n"
        after_blank = not rest


def _decode(file: IO[bytes], errors: str) -> Iterator[str]:
    """ASCII reads alike in UTF-8 and Windows-1252, so the first block that holds more names the encoding."""
    while (block := file.read(_BLOCK)) and block.isascii():
        yield block.decode()
    for _ in range(100):  # end on a whole character
        block += b"" if block[-1:].isascii() else file.read(2)
    fits = from_bytes(block, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    encoding = min((fit.encoding for fit in fits), key=_ENCODINGS.index, default="utf_8")
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    yield decoder.decode(block).removeprefix("\ufeff")
    while block := file.read(_BLOCK):
        yield decoder.decode(block)
    yield decoder.decode(b"", final=True)


def _split(blocks: Iterator[str], name: str, newline: str | None) -> Iterator[str]:
    ends = io.IncrementalNewlineDecoder(None, translate=newline is None)
    unfinished = io.StringIO()
    for block in blocks:
        if "\0" in block and block.count("\0") > 1 + len(block) // 100:
            raise InputError(f"{name} holds binary data, not text. Save it as 'CSV UTF-8' or as xlsx.")
        first, *others = ends.decode(block).split("\n")
        if unfinished.tell() + len(first) > MAX_LINE:
            raise InputError(f"{name} has a line of over {MAX_LINE:,} characters, the limit.")
        unfinished.write(first)
        if others:
            yield unfinished.getvalue()
            yield from others[:-1]
            unfinished = io.StringIO()
            unfinished.write(others[-1])
    if unfinished.tell():
        yield unfinished.getvalue()
