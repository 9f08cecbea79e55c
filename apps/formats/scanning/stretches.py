"""The bulk path: long stretches of lines that differ only in their digits.

A line's shape is its text with a NUL for each run of digits. Lines of one shape hold their numbers in the
same order, so the line parser's reading of one of them says how to read them all, whatever the tool,
dialect or prefix. With all else turned into spaces, they are a table for Arrow.
"""

import re
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column
from apps.formats.scanning.columns import read_columns
from apps.formats.scanning.lines import INVISIBLE, MAX_LINE_BYTES, LogLine

MIN_REPEATS = 200
MAX_NUMBER = 1e15  # the line parser judges larger ones

_DIGITS, _LETTERS = string.digits.encode(), string.ascii_letters.encode()
_TO_SPACES = bytes(code if code in b"0123456789.\n" else ord(" ") for code in range(256))
_DECIMAL_COMMA = re.compile(rb",(?<=\d,)(?=\d)")


@dataclass(frozen=True)
class Repetition:
    """Lines from `first` up to `stop`, in which a unit of `period` lines repeats its shape."""

    first: int
    stop: int
    period: int


class Block:
    """Whole lines without NULs, and the shape of each."""

    def __init__(self, data: bytes) -> None:
        codes = np.frombuffer(data, np.uint8)
        is_other = codes - np.uint8(ord("0")) > 9
        is_kept = np.append(is_other[:-1] >= is_other[1:], True)  # all but the last digit of each run
        self.data, self.starts = data, _line_starts(data)
        self._shapes = (codes * is_kept).tobytes().translate(None, _DIGITS)
        self._shape_starts = _line_starts(self._shapes)

    def text(self, lines: slice) -> bytes:
        whole = self.data[self.starts[lines.start] : self.starts[lines.stop]]
        return whole if lines.step == 1 else b"\n".join(whole.split(b"\n")[: -1 : lines.step]) + b"\n"

    def line(self, number: int) -> bytes:
        return self.data[self.starts[number] : self.starts[number + 1] - 1]

    def repetitions(self) -> Iterator[Repetition]:
        """Yields the ranges of lines in which one shape repeats.

        Each leaves out the first two units and the last, so that the line parser sees both ends.
        A unit is one line, or two where two shapes alternate, as a report and its queue length do. Such a
        stretch is given twice, since either line may be the first of the pair.
        """
        # Shapes of one length are nearly always equal, so only their stretches are compared in full.
        lengths = np.where(np.diff(self.starts) < MAX_LINE_BYTES, np.diff(self._shape_starts), -1)
        recurs = (lengths[2:] == lengths[:-2]) & (lengths[2:] > 1)
        edges = np.flatnonzero(np.diff(recurs, prepend=False, append=False)).reshape(-1, 2)
        for first, last in edges[edges[:, 1] - edges[:, 0] >= MIN_REPEATS].tolist():
            one, two, three, end = self._shape_starts[[first, first + 1, first + 2, last + 2]].tolist()
            period = 1 if self._shapes[one:two] == self._shapes[two:three] else 2
            if not self._shapes.startswith(self._shapes[three:end], one):
                continue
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
        text, lines = self.sample.text, self.block.text(self.lines)
        numbers = [text[start:end] for start, end in spans.values()]
        if INVISIBLE.search(self.sample.raw):
            return None
        has_commas = any("," in number for number in numbers)
        table = _as_table(lines, has_commas)
        first_row = table[: table.index(b"\n")].decode().split(" ")
        filled = [index for index, cell in enumerate(first_row) if cell.strip(".")]
        # Prefixes hold numbers too, so count the cells from the end of the line.
        tails = (_as_table(text[start:].encode(), has_commas).split() for start, _ in spans.values())
        from_end = [sum(bool(cell.strip(b".")) for cell in tail) for tail in tails]
        if not all(0 < count <= len(filled) for count in from_end):
            return None
        wanted = [filled[-count] for count in from_end]
        if [first_row[index] for index in wanted] != [number.replace(",", ".") for number in numbers]:
            return None
        columns = read_columns(table, wanted, np.float64)
        if columns is None or any(column.max() >= MAX_NUMBER for column in columns):
            return None
        return dict(zip(spans, columns, strict=True))


def _line_starts(data: bytes) -> NDArray[np.int64]:
    """Returns the offset of each whole line, and last the end of the last one."""
    return np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)


def _as_table(lines: bytes, has_commas: bool) -> bytes:
    """Returns the lines with only their numbers, each in a cell that is the same in every line."""
    return (_DECIMAL_COMMA.sub(b".", lines) if has_commas else lines).translate(_TO_SPACES, _LETTERS)
