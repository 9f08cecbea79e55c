"""Extracts the results from a log, without whatever else stands on their lines or between them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from apps.formats.logs import TOOLS
from apps.formats.scanning.lines import INVISIBLE, MAX_LINE_BYTES, STAMP, pattern

# Lines that differ only in their digits have one shape, which is matched once.
_SHAPE = bytes.maketrans(b"0123456789", b"1" * 10)
_SHAPES_REMEMBERED = 2048
_ANY_RESULT = re.sub(r"\(\?P<\w+>", "(?:", "|".join(line for tool in TOOLS for line in tool.result_lines))
_ANY_ROW = "|".join(row for tool in TOOLS for row in tool.number_rows)
_TIME = rf"(?:\[?{STAMP}\]?:? )?"
_RESULT = pattern(rf"^{_TIME}(?:{_ANY_ROW})$|(?<![\w.-]){_TIME}(?:{_ANY_RESULT})(?!\w)")


def result_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the result lines of each chunk of a stored file, holding one chunk at a time."""
    rest = b""
    for chunk in chunks:
        block, _, rest = (rest + chunk).rpartition(b"\n")
        rest = rest[: MAX_LINE_BYTES + 1]  # enough to be left out as too long
        yield _results_in(block)
    yield _results_in(rest)


def _results_in(block: bytes) -> bytes:
    if b"\x1b" in block:
        block = INVISIBLE.sub("", block.decode(errors="replace")).encode()
    lines = zip(block.split(b"\n"), block.translate(_SHAPE).split(b"\n"), strict=True)
    found = [
        line[part] for line, shape in lines if len(shape) <= MAX_LINE_BYTES and (part := _result_in(shape))
    ]
    return b"\n".join([*found, b""])


@lru_cache(maxsize=_SHAPES_REMEMBERED)
def _result_in(shape: bytes) -> slice | None:
    """Returns where the result stands in a line, or None.

    The tools' patterns have single spaces, so the match is mapped back to the line's own spacing.
    """
    text = b" ".join(shape.split())
    match = _RESULT.search(text.decode("latin-1"))
    if match is None:
        return None
    filled = [found.start() for found in re.finditer(rb"\S", shape)]
    first, count = (at - text.count(b" ", 0, at) for at in match.span())
    return slice(filled[first] if first else 0, filled[count - 1] + 1)
