"""The bulk path: long stretches of lines that differ only in their digits.

A line's layout is its text with each digit blanked, and its shape is that with each run of blanks
made one. Lines of one shape hold their numbers in the same order, so the careful parser's reading of
one of them says how to read them all, whatever the tool, dialect or prefix. Their layouts, which are
few, say where each number stands.
"""

import io
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from apps.formats.model import Column
from apps.formats.scanning.digits import EXACT_DIGITS, Digits
from apps.formats.scanning.lines import INVISIBLE, MAX_LINE_BYTES, Line

MIN_REPEATS = 200

_BLANKS = re.compile(rb"\0+")
_DIGITS = re.compile(r"[0-9]+")
_DECIMAL = re.compile(r"(?<![0-9])[0-9]+(?:(?P<mark>[.,])[0-9]+)?")


@dataclass(frozen=True)
class Repetition:
    """Lines from `first` up to `stop`, in which a unit of `period` lines repeats its shape."""

    first: int
    stop: int
    period: int


class Block:
    """Whole lines without NULs, sorted by layout."""

    def __init__(self, data: bytes) -> None:
        self.data, self.digits = data, Digits(data)
        numbering: dict[bytes, int] = defaultdict(itertools.count().__next__)
        self.layout_of_line = np.fromiter(map(numbering.__getitem__, io.BytesIO(_blanked(data))), np.int64)
        self.layouts = list(numbering)
        lengths = np.fromiter(map(len, self.layouts), np.int64)[self.layout_of_line]
        self.starts = np.concatenate([[0], lengths.cumsum()])

    def line(self, number: int) -> bytes:
        return self.data[self.starts[number] : self.starts[number + 1] - 1]

    def repetitions(self) -> Iterator[Repetition]:
        """Each leaves out the first two units and the last, so that the careful path sees both ends.

        A unit is one line, or two where two shapes alternate, as sysbench's do under `--rate`. Such a
        stretch is given twice, since either line may be the first of the pair.
        """
        numbering: dict[bytes, int] = defaultdict(itertools.count().__next__)
        of_layout = [numbering[_BLANKS.sub(b"\0", one)] if _is_plain(one) else -1 for one in self.layouts]
        shapes = np.array(of_layout)[self.layout_of_line]
        recurs = (shapes[2:] == shapes[:-2]) & (shapes[2:] >= 0)
        edges = np.flatnonzero(np.diff(recurs, prepend=False, append=False)).reshape(-1, 2)
        for first, last in edges[edges[:, 1] - edges[:, 0] >= MIN_REPEATS].tolist():
            period = 1 if shapes[first] == shapes[first + 1] else 2
            for start in range(first, first + period):
                if (units := (last + 2 - start) // period) >= MIN_REPEATS:
                    yield Repetition(start + 2 * period, start + (units - 1) * period, period)


@dataclass(frozen=True)
class Stretch:
    """Lines of one shape, and one line of that shape as the careful path sees it."""

    block: Block
    lines: slice
    sample: Line

    def read(self, spans: Mapping[str, tuple[int, int]]) -> dict[str, Column] | None:
        """The numbers that stand where `spans` are in the sample's text, or None if in doubt."""
        text = self.sample.text
        if INVISIBLE.search(self.sample.raw):
            return None
        layout_of_line, line_starts = self.block.layout_of_line[self.lines], self.block.starts[self.lines]
        used = np.flatnonzero(np.bincount(layout_of_line))
        runs = [[run.span() for run in _BLANKS.finditer(self.block.layouts[layout])] for layout in used]
        firsts, ends = np.array(runs).T  # by run of digits, then by layout
        if (ends - firsts).max() > EXACT_DIGITS:
            return None
        places = np.searchsorted(used, np.arange(used[-1] + 1))[layout_of_line]
        columns = {}
        for name, (start, end) in spans.items():
            number = _DECIMAL.match(text, start, end)
            if not number or number.end() != end or _DIGITS.match(text, end):
                return None
            # Prefixes hold numbers too, so count from the end of the line.
            first = len(firsts) - len(_DIGITS.findall(text, start))
            last = first + bool(number["mark"])
            lengths, decimals = ends[last] - firsts[first], ends[last] - firsts[last]
            where = line_starts + firsts[first].take(places), lengths.take(places)
            if not number["mark"]:
                columns[name] = self.block.digits.read(*where).astype(np.float64)
            elif lengths.max() <= EXACT_DIGITS + 1 and decimals.min() == decimals.max():
                columns[name] = self.block.digits.read_decimals(*where, int(decimals[0]), number["mark"])
            else:
                return None
        return columns


def _blanked(data: bytes) -> bytes:
    codes = np.frombuffer(data, np.uint8)
    blanked = codes - np.uint8(ord("0"))
    np.greater(blanked, 9, out=blanked.view(np.bool_))
    blanked *= codes
    return blanked.tobytes()


def _is_plain(layout: bytes) -> bool:
    return len(layout) < MAX_LINE_BYTES and layout.endswith(b"\n") and b"\0" in layout
