"""The bulk path: long stretches of lines that differ only in their digits.

A line's layout is its text with 0 for each digit, and its shape is that with each run of zeros
made one. Lines of one shape hold their numbers in the same order, so the line parser's reading of
one of them says how to read them all, whatever the tool, dialect or prefix. Their layouts, which are
few, say where each number stands.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column
from apps.formats.scanning.columns import Offsets, distinct_lines, grouped_by, line_starts, numbers_at
from apps.formats.scanning.lines import INVISIBLE, MAX_LINE_BYTES, LogLine

MIN_REPEATS = 200
# A layout takes as long as this many lines take in the line parser, which matters beyond a few.
LINES_PER_LAYOUT, FEW_LAYOUTS = 3, 100

_TOO_MANY_DIGITS = b"0" * 25  # for the line parser's `NUMBER`
_ZEROS = re.compile(rb"00+")
# A comma is a decimal mark, unless it is one of a row of CSV.
_NUMBER = re.compile(rb"\d+(?:\.\d+|,\d++(?![.,]\d))?")


@dataclass(frozen=True)
class Repetition:
    """Lines from `first` up to `stop`, in which a unit of `period` lines repeats its shape."""

    first: int
    stop: int
    period: int


class Block:
    """Whole lines, with the numbers of those that repeat."""

    def __init__(self, data: bytes) -> None:
        self.data, self.starts = data, line_starts(data)
        self._layouts, self._layout_of_line = distinct_lines(_with_zeros(data), self.starts)
        numbering: dict[bytes, int] = {}
        of_layout = [
            numbering.setdefault(_ZEROS.sub(b"0", one), len(numbering)) if _is_plain(one) else -1
            for one in self._layouts
        ]
        self._shapes = np.array(of_layout, int)[self._layout_of_line]
        self.repetitions = list(_repetitions(self._shapes))
        repeated = {self._shapes[one.first + step] for one in self.repetitions for step in range(one.period)}
        self._lines = grouped_by(np.arange(len(self._shapes)), self._shapes) if repeated else {}
        self._columns = {shape: self._read(self._lines[shape]) for shape in repeated}

    def line(self, number: int) -> bytes:
        return self.data[self.starts[number] : self.starts[number + 1] - 1]

    def distinct_text(self) -> bytes:
        """Returns each layout once, and a last line without an end. Of a log, little is left to search."""
        return b"".join([*self._layouts, self.data[self.starts[-1] :]])

    def columns(self, lines: range) -> list[Column]:
        """Returns a column for each number in lines of a repetition that have one shape."""
        shape = self._shapes[lines.start]
        first = self._lines[shape].searchsorted(lines.start)
        return [column[first : first + len(lines)] for column in self._columns[shape]]

    def _read(self, lines: Offsets) -> list[Column]:
        """Returns a column for each number in lines of one shape, or none if the line parser is as quick."""
        of_line = self._layout_of_line[lines]
        indexes = np.unique(of_line)
        if len(indexes) > max(FEW_LAYOUTS, len(lines) // LINES_PER_LAYOUT):
            return []
        layouts = [self._layouts[index] for index in indexes]
        data = self._with_points if b"0,0" in layouts[0] else self.data
        spans = ([number.span() for number in _NUMBER.finditer(layout)] for layout in layouts)
        layout_of_line, starts = indexes.searchsorted(of_line), self.starts[lines].repeat(2)
        return [
            numbers_at(data, np.take(by_layout, layout_of_line, axis=0).ravel() + starts)
            for by_layout in zip(*spans, strict=True)
        ]

    @cached_property
    def _with_points(self) -> bytes:
        return self.data.replace(b",", b".")


@dataclass(frozen=True)
class Stretch:
    """Lines of one shape, and one line of that shape as the line parser sees it."""

    columns: list[Column]
    sample: LogLine

    def read(self, spans: Mapping[str, tuple[int, int]]) -> dict[str, Column] | None:
        """Returns the numbers that stand where `spans` are in the sample's text, or None if in doubt."""
        in_text, in_raw = (
            reversed(list(_NUMBER.finditer(one.encode("ascii", "replace"))))  # a byte for each character
            for one in (self.sample.text, self.sample.raw)
        )
        # Prefixes hold numbers too, so pair them off from the end of the line.
        pairs = zip(in_text, in_raw, reversed(self.columns), strict=False)
        columns = {number.span(): column for number, raw, column in pairs if number[0] == raw[0]}
        if INVISIBLE.search(self.sample.raw) or not all(span in columns for span in spans.values()):
            return None
        return {name: columns[span] for name, span in spans.items()}


def _with_zeros(data: bytes) -> memoryview:
    """Returns the text with 0 for each digit. Unlike `bytes.translate`, NumPy lets other threads run."""
    codes = np.frombuffer(data, np.uint8)
    digits = codes - ord("0")
    digits *= digits < 10
    return np.subtract(codes, digits, out=digits).data


def _is_plain(layout: bytes) -> bool:
    return len(layout) < MAX_LINE_BYTES and _TOO_MANY_DIGITS not in layout


def _repetitions(shapes: NDArray[np.int64]) -> Iterator[Repetition]:
    """Yields the ranges of lines in which one shape repeats.

    Each leaves out the first two units and the last, so that the line parser sees both ends.
    A unit is one line, or two where two shapes alternate, as a report and its queue length do. Such a
    stretch is given twice, since either line may be the first of the pair.
    """
    recurs = (shapes[2:] == shapes[:-2]) & (shapes[2:] >= 0)
    edges = np.flatnonzero(np.diff(recurs, prepend=False, append=False)).reshape(-1, 2)
    for first, last in edges[edges[:, 1] - edges[:, 0] >= MIN_REPEATS].tolist():
        period = 1 if shapes[first] == shapes[first + 1] else 2
        for start in range(first, first + period):
            if (units := (last + 2 - start) // period) >= MIN_REPEATS:
                yield Repetition(start + 2 * period, start + (units - 1) * period, period)
