"""The bulk path: long stretches of lines that differ only in their digits.

A line's layout is its text with each digit blanked, and its shape is that with each run of blanks
made one. Lines of one shape hold their numbers in the same order, so the line parser's reading of
one of them says how to read them all, whatever the tool, dialect or prefix. Their layouts, which are
few, say where each number stands.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column
from apps.formats.scanning.lines import INVISIBLE, MAX_LINE_BYTES, LogLine

Codes = NDArray[np.uint8]
Integers = NDArray[np.int64]

MIN_REPEATS = 200
EXACT_DIGITS = 15  # as many as always fit in a float
# A layout takes as long as this many lines take in the line parser, which matters beyond a few.
LINES_PER_LAYOUT, FEW_LAYOUTS = 3, 100

_BLANKS = re.compile(rb"\0+")
_DIGITS = re.compile(r"[0-9]+")
_DECIMAL = re.compile(r"(?<![0-9])[0-9]+(?:[.,][0-9]+)?")
_POWERS = np.array([10**power for power in reversed(range(EXACT_DIGITS))], dtype=float)


@dataclass(frozen=True)
class Repetition:
    """Lines from `first` up to `stop`, in which a unit of `period` lines repeats its shape."""

    first: int
    stop: int
    period: int


class Block:
    """Whole lines without NULs, sorted by layout."""

    def __init__(self, data: bytes) -> None:
        self.data, self.starts = data, _line_starts(data)
        self.layouts, self.layout_of_line = _sort_by_layout(data, self.starts)

    def line(self, number: int) -> bytes:
        return self.data[self.starts[number] : self.starts[number + 1] - 1]

    def repetitions(self) -> Iterator[Repetition]:
        """Yields the ranges of lines in which one shape repeats.

        Each leaves out the first two units and the last, so that the line parser sees both ends.
        A unit is one line, or two where two shapes alternate, as a report and its queue length do. Such a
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
    """Lines of one shape, and one line of that shape as the line parser sees it."""

    block: Block
    lines: slice
    sample: LogLine

    def read(self, spans: Mapping[str, tuple[int, int]]) -> dict[str, Column] | None:
        """Returns the numbers that stand where `spans` are in the sample's text, or None if in doubt."""
        text = self.sample.text
        numbers = [_DECIMAL.match(text, start, end) for start, end in spans.values()]
        if INVISIBLE.search(self.sample.raw) or any(
            not number or number.end() != end or _DIGITS.match(text, end)
            for number, (_, end) in zip(numbers, spans.values(), strict=True)
        ):
            return None
        # Prefixes hold numbers too, so count the runs of digits from the end of the line.
        runs = [
            slice(-len(_DIGITS.findall(text, start)), -len(_DIGITS.findall(text, end)) or None)
            for start, end in spans.values()
        ]
        layout_of_line, starts = self.block.layout_of_line[self.lines], self.block.starts[self.lines]
        groups = _grouped_indexes(layout_of_line)
        if len(groups) > max(FEW_LAYOUTS, len(starts) // LINES_PER_LAYOUT):
            return None
        pieces = []
        for lines in groups:
            layout = self.block.layouts[layout_of_line[lines[0]]]
            if (values := _numbers(self.block.data, starts[lines], layout, runs)) is None:
                return None
            pieces.append(values)
        places = np.empty(len(starts), np.intp)
        places[np.concatenate(groups)] = np.arange(len(starts))
        return dict(zip(spans, np.hstack(pieces).take(places, axis=1), strict=True))


def _numbers(data: bytes, starts: Integers, layout: bytes, runs: Sequence[slice]) -> Column | None:
    """Returns a row for each number, and a column for each line of one layout. None if one is too long.

    A number is one or two of the layout's `runs` of digits: its whole part, and its decimals.
    """
    digits = [range(*run.span()) for run in _BLANKS.finditer(layout)]
    place_values, scales = np.zeros((len(runs), len(layout))), np.ones((len(runs), 1))
    for row, (whole, *decimals) in enumerate(digits[own] for own in runs):
        places = [*whole, *itertools.chain(*decimals)]
        if len(places) > EXACT_DIGITS:
            return None
        place_values[row, places] = _POWERS[-len(places) :]
        scales[row] = 10 ** (len(places) - len(whole))
    used = np.flatnonzero(place_values.any(axis=0))
    cells = _as_rows(np.frombuffer(data, np.uint8), starts, len(layout)).take(used, axis=1) - ord("0")
    # The sums are whole and exact, so one division gives the float that the text names.
    numbers: Column = place_values[:, used] @ cells.astype(float).T / scales
    return numbers


def _is_plain(layout: bytes) -> bool:
    return len(layout) < MAX_LINE_BYTES and layout.endswith(b"\n") and b"\0" in layout


def _line_starts(data: bytes) -> Integers:
    """Returns the offset of each line, and last the end of the data."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n")) + 1
    return np.concatenate([[0], ends, [len(data)]])


def _sort_by_layout(data: bytes, starts: Integers) -> tuple[list[bytes], Integers]:
    """Returns the distinct layouts, and each line's index among them."""
    codes, lengths = np.frombuffer(data, np.uint8), np.diff(starts)
    numbering: dict[bytes, int] = defaultdict(itertools.count().__next__)
    layout_of_line = np.empty(len(lengths), np.int64)
    for lines in _grouped_indexes(lengths):
        length = int(lengths[lines[0]])
        texts = _blanked(_as_rows(codes, starts[lines], length))
        # Most lines are laid out as the last one of their length was, and need not be looked up.
        is_new = np.zeros(len(lines), np.bool_)
        is_new[0] = is_new[np.flatnonzero(texts[1:] != texts[:-1]) // length + 1] = True
        firsts = np.flatnonzero(is_new)
        found = list(map(numbering.__getitem__, texts[firsts].view(f"V{length}").ravel().tolist()))
        layout_of_line[lines] = np.repeat(found, np.diff(firsts, append=len(lines)))
    return list(numbering), layout_of_line


def _grouped_indexes(keys: Integers) -> list[Integers]:
    """Groups the indexes by key, from the lowest key up. No key may be negative."""
    order = keys.astype(np.min_scalar_type(keys.max())).argsort(kind="stable")  # narrow keys sort by radix
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def _as_rows(codes: Codes, starts: Integers, length: int) -> Codes:
    rows: Codes = np.ndarray(len(codes) - length + 1, f"V{length}", codes, strides=1)[starts]
    return rows.view(np.uint8).reshape(-1, length)


def _blanked(codes: Codes) -> Codes:
    blanked = codes - np.uint8(ord("0"))
    np.greater(blanked, 9, out=blanked.view(np.bool_))
    blanked *= codes
    return blanked
