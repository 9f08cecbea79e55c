"""The rows of pgbench's log files, which are whole numbers separated by spaces."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from apps.formats.files.documents import Document
from apps.formats.scanning import scan
from apps.formats.scanning.columns import read_columns
from apps.formats.scanning.lines import Cleaner, LogLine, blocks, pattern
from apps.formats.scanning.notes import Notes
from apps.formats.scanning.prefetch import prefetched

Rows = NDArray[np.int64]  # indexed by column, then by row

# What stands for the words that replace the latency of a transaction that did not succeed.
SKIPPED, FAILED = -1, -2
_WORDS = {"skipped": SKIPPED, "failed": FAILED, "serialization": FAILED, "deadlock": FAILED, "other": FAILED}
_DIGITS = b"0123456789"
_WORD = "|".join(_WORDS)

_EPOCH_S = (900_000_000, 4_000_000_000)
_WIDTHS = {"transactions": (6, 7, 8), "aggregates": (6, 7, 10, 11, 15, 16)}
_ROW = {
    "transactions": pattern(rf"\d{{1,18}} \d{{1,18}} (?:\d{{1,18}}|{_WORD})(?: \d{{1,18}})+"),
    "aggregates": pattern(r"\d{1,18} \d{1,18}(?: \d{1,30})+"),
}
MAX_CELL = 10**18 - 1
LATENCY_BITS = 37  # 38 hours of microseconds
_BOUNDS = {
    "transactions": {0: (0, 1_000_000), 2: (FAILED, 2**LATENCY_BITS - 1), 4: _EPOCH_S, 5: (0, 999_999)},
    "aggregates": {0: _EPOCH_S, 1: (0, 10**12)},
}
# Several are worked on at once, each with a few arrays larger than itself.
BLOCK_BYTES = 1 << 20
_HEAD_BYTES, _HEAD_LINES = 8192, 50


@dataclass(frozen=True)
class LogForm:
    kind: str  # "transactions" or "aggregates"
    width: int


def form_of(document: Document) -> LogForm | None:
    """Returns the kind of log that the first lines show, or None if the file is no log."""
    head = list(islice(Cleaner().lines(next(blocks(document.location, _HEAD_BYTES), b"")), _HEAD_LINES))
    forms = [_form_of_line(line.raw.strip() if line.cut else line.text) for line in head]
    if not any(forms[:3]):
        return None
    form, count = Counter(filter(None, forms)).most_common(1)[0]
    return form if count >= len(forms) / 2 else None


def read_rows(document: Document, form: LogForm, notes: Notes) -> Iterator[Rows]:
    cleaner = Cleaner()
    in_bulk = document.location.stat().st_size >= scan.BULK_FROM_BYTES

    def attempt(block: bytes) -> tuple[Rows | None, bytes]:
        whole = block.rfind(b"\n") + 1
        rows = _in_bulk(block[:whole], form) if in_bulk else None
        return rows, block if rows is None else block[whole:]

    for rows, rest in prefetched(attempt, blocks(document.location, BLOCK_BYTES), threads=2):
        if rows is not None:
            cleaner.count += rows.shape[1]
            yield rows
        if careful := [row for line in cleaner.lines(rest) if (row := _row(line, form, notes))]:
            yield np.array(careful, np.int64).T


def _form_of_line(text: str) -> LogForm | None:
    for kind, widths in _WIDTHS.items():
        cells = _cells(text, kind)
        if cells and len(cells) in widths and _is_possible(cells, kind):
            return LogForm(kind, len(cells))
    return None


def _cells(text: str, kind: str) -> list[int] | None:
    if not _ROW[kind].fullmatch(text):
        return None
    # Only a sum of squares can pass 64 bits. Capped, it marks a deviation as unknown.
    return [_WORDS.get(cell) or min(int(cell), MAX_CELL) for cell in text.split(" ")]


def _row(line: LogLine, form: LogForm, notes: Notes) -> list[int] | None:
    # Whole numbers do not show whether they were cut, and an editor may drop the last line end.
    text = " ".join(line.raw.split()[-form.width :]) if line.cut else line.text
    cells = _cells(text, form.kind)
    if cells is None or len(cells) != form.width:
        if line.too_long or re.match(r"-?\d", line.text):
            notes.unreadable(line)
    elif not _is_possible(cells, form.kind):
        notes.impossible(line)
    elif line.cut and not _ends_plausibly(cells, form):
        notes.warn_at(line, "may be cut short and is left out")
    else:
        return cells
    return None


def _is_possible(cells: list[int], kind: str) -> bool:
    return all(low <= cells[column] <= high for column, (low, high) in _BOUNDS[kind].items())


def _ends_plausibly(cells: list[int], form: LogForm) -> bool:
    """Whether a row with no line end looks whole.

    A cut matters only where the last cell is the highest latency.
    """
    return form != LogForm("aggregates", 6) or cells[5] * cells[1] >= cells[2]


def _in_bulk(block: bytes, form: LogForm) -> Rows | None:
    """Parses a block at once.

    Returns None unless every line is a possible row, and the line-by-line path then says which is not.
    """
    if b"-" in block:
        return None
    block = block.replace(b"\r\n", b"\n") if b"\r" in block else block
    gaps = block.translate(None, _DIGITS)
    if form.kind == "transactions" and gaps.strip():
        for word, code in _WORDS.items():
            block = block.replace(f" {word} ".encode(), b" %d " % code)
        gaps = block.translate(None, _DIGITS + b"-")
    count = len(gaps) // form.width
    if not count or gaps != (b" " * (form.width - 1) + b"\n") * count:
        return None
    if (columns := read_columns(block, range(form.width), np.int64)) is None:
        return None
    rows = np.array(columns)
    if rows.max() > MAX_CELL or np.count_nonzero(rows < 0) != np.count_nonzero(rows[2] < 0):
        return None  # only a latency may be a word
    bounds = _BOUNDS[form.kind].items()
    within = all(low <= rows[column].min() and rows[column].max() <= high for column, (low, high) in bounds)
    return rows if within else None
