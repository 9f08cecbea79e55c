"""The bulk path: long stretches of lines that differ only in their digits.

A line's shape is its text with each run of digits replaced by one `0`. Lines of one shape hold
their numbers in the same places, so the careful parser's reading of one of them says how to read
them all, whatever the tool, dialect or prefix.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column
from apps.formats.scanning.lines import MAX_LINE_BYTES, Line

MIN_REPEATS = 200

# Work on pieces of this size stays in the processor's cache, which is several times faster.
_CACHED_BYTES = 1 << 16
_FEW_LINES = 50
_DIGITS = b"0123456789"
_TO_ZERO = bytes.maketrans(_DIGITS, b"0" * 10)
_NUMBERS = re.compile(rb"[0-9]+(?:\.[0-9]+)*")


@dataclass(frozen=True)
class Stretch:
    """Lines of one shape, and one line of that shape as the careful path sees it."""

    data: bytes
    sample: Line

    def read(self, spans: Mapping[str, tuple[int, int]]) -> dict[str, Column] | None:
        """The numbers that stand where `spans` are in the sample's text, or None if in doubt."""
        import polars as pl  # slow to import, and small files never come here

        raw, text = self.sample.raw.encode(), self.sample.text
        table, dropped = _reduction_to_csv(raw)
        cells = raw.translate(table, dropped).split(b",")
        # Prefixes hold numbers too, so count from the end of the line.
        numeric = [index for index, cell in enumerate(cells) if cell.strip(b".")]
        indexes = {}
        for name, (start, end) in spans.items():
            from_end = len(_NUMBERS.findall(text[start:].encode()))
            if not 0 < from_end <= len(numeric) or cells[numeric[-from_end]] != text[start:end].encode():
                return None
            indexes[name] = numeric[-from_end]
        if len(numeric) != len(_NUMBERS.findall(raw)):
            return None
        try:
            frame = pl.read_csv(
                self.data.translate(table, dropped),
                has_header=False,
                columns=sorted(indexes.values()),
                schema={f"column_{index + 1}": pl.Float64 for index in range(len(cells))},
                quote_char=None,
            )
        except pl.exceptions.PolarsError:
            return None
        return {name: frame[f"column_{index + 1}"].to_numpy() for name, index in indexes.items()}


@dataclass(frozen=True)
class Repetition:
    """Part of a block in which a unit of `period` lines repeats its shape."""

    start: int
    end: int
    period: int
    repeats: int


def repetitions(block: bytes) -> Iterator[Repetition]:
    """Each leaves out the first two units and the last, so that the careful path sees both ends."""
    if b"\0" in block:
        return
    shapes = _shapes(block)
    offsets = _LineOffsets(block)
    position = line = 0
    while unit := _unit_at(shapes, position):
        period = unit.count(b"\n")
        repeats = _repeats(shapes, unit, position)
        position += repeats * len(unit)
        if repeats >= MIN_REPEATS and len(unit) < MAX_LINE_BYTES // 25 and b"\x1b" not in unit:
            last = line + (repeats - 1) * period
            end = offsets.from_end(period) if position == len(shapes) else offsets.from_start(last)
            yield Repetition(offsets.from_start(line + 2 * period), end, period, repeats - 3)
        line += repeats * period


def _shapes(block: bytes) -> bytes:
    codes = np.frombuffer(block, np.uint8)
    pieces = []
    for start in range(0, len(codes) - 1, _CACHED_BYTES):
        piece = codes[start : start + _CACHED_BYTES + 1]
        other = (piece - np.uint8(ord("0"))) > 9
        # Every digit but the last of its run becomes NUL, which `translate` then drops.
        marked = piece[:-1] * (other[:-1] | other[1:]).view(np.uint8)
        pieces.append(marked.tobytes().translate(_TO_ZERO, b"\0"))
    return b"".join([*pieces, block[-1:].translate(_TO_ZERO)])


def _unit_at(shapes: bytes, position: int) -> bytes:
    """One line, or two where two shapes alternate, as sysbench's do under `--rate`."""
    first = shapes[position : shapes.find(b"\n", position) + 1]
    if not first or shapes.startswith(first, position + len(first)):
        return first
    pair = shapes[position : shapes.find(b"\n", position + len(first)) + 1]
    return pair if pair and shapes.startswith(pair, position + len(pair)) else first


def _repeats(shapes: bytes, unit: bytes, position: int) -> int:
    repeats, stride = 0, 1
    while stride:
        if shapes.startswith(unit * stride, position + repeats * len(unit)):
            repeats += stride
            stride = min(stride * 2, 1024)
        else:
            stride //= 2
    return repeats


class _LineOffsets:
    """Where lines begin. Most blocks are regular throughout, and only their ends are asked for."""

    def __init__(self, block: bytes) -> None:
        self._block = block

    def from_start(self, line: int) -> int:
        if line > _FEW_LINES:
            return int(self._ends[line - 1]) + 1
        offset = 0
        for _ in range(line):
            offset = self._block.index(b"\n", offset) + 1
        return offset

    def from_end(self, lines: int) -> int:
        """Where the last `lines` whole lines begin."""
        offset = len(self._block)
        for _ in range(lines + 1):
            offset = self._block.rindex(b"\n", 0, offset)
        return offset + 1

    @cached_property
    def _ends(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.frombuffer(self._block, np.uint8) == ord("\n"))


def _reduction_to_csv(raw: bytes) -> tuple[bytes, bytes]:
    """Arguments for `translate` that keep the numbers and a few separators, as commas."""
    separators: set[int] = set()
    for gap in _NUMBERS.split(raw)[1:-1]:
        if separators.isdisjoint(gap):
            separators.add(min(gap, key=raw.count))
    kept = separators | set(_DIGITS + b".\n")
    table = bytes(ord(",") if code in separators else code for code in range(256))
    return table, bytes(code for code in range(256) if code not in kept)
