"""Sorts lines by their layout, which is their text with each digit blanked."""

import itertools
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint8]
Integers = NDArray[np.int64]


def line_starts(data: bytes) -> Integers:
    """Returns the offset of each line, and last the end of the data."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n")) + 1
    return np.concatenate([[0], ends, [len(data)]])


def sort_by_layout(data: bytes, starts: Integers) -> tuple[list[bytes], Integers]:
    """Returns the distinct layouts, and each line's index among them."""
    codes, lengths = np.frombuffer(data, np.uint8), np.diff(starts)
    numbering: dict[bytes, int] = defaultdict(itertools.count().__next__)
    layout_of_line = np.empty(len(lengths), np.int64)
    for lines in alike(lengths):
        length = int(lengths[lines[0]])
        texts = _blanked(as_rows(codes, starts[lines], length))
        # Most lines are laid out as the last one of their length was, and need not be looked up.
        is_new = np.zeros(len(lines), np.bool_)
        is_new[0] = is_new[np.flatnonzero(texts[1:] != texts[:-1]) // length + 1] = True
        firsts = np.flatnonzero(is_new)
        found = list(map(numbering.__getitem__, texts[firsts].view(f"V{length}").ravel().tolist()))
        layout_of_line[lines] = np.repeat(found, np.diff(firsts, append=len(lines)))
    return list(numbering), layout_of_line


def alike(keys: Integers) -> list[Integers]:
    """Groups the indexes by key, from the lowest key up. No key may be negative."""
    order = keys.astype(np.min_scalar_type(keys.max())).argsort(kind="stable")  # narrow keys sort by radix
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def as_rows(codes: Codes, starts: Integers, length: int) -> Codes:
    rows: Codes = np.ndarray(len(codes) - length + 1, f"V{length}", codes, strides=1)[starts]
    return rows.view(np.uint8).reshape(-1, length)


def _blanked(codes: Codes) -> Codes:
    blanked = codes - np.uint8(ord("0"))
    np.greater(blanked, 9, out=blanked.view(np.bool_))
    blanked *= codes
    return blanked
