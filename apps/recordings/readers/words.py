"""Splits many rows of a monitor's output into words and reads their numbers, with Arrow."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from apps.analysis.arrays.stretches import Index, Mask
from apps.formats.model import Column
from apps.formats.scanning.columns import arrow, grouped_by

NUMBER = re.compile(r"\d{1,20}(?:[.,]\d{1,15})?(?:[eE][+-]?\d\d?)?[%bBkKMGTP]?", re.ASCII)
POWERS = {"b": 0, "B": 0, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5}

Row = str | Sequence[str]  # a line, or its cells


class Words:
    """The words of rows. A word's place in its row counts from the end if it is negative."""

    def __init__(self, rows: Sequence[Row]) -> None:
        compute, cells = arrow().compute, arrow().array(rows)
        distinct_of_row = np.arange(len(rows))
        if isinstance(rows[0], str):
            # Headers and the rows of idle disks are most of a file, and the same in every report.
            lines = cells.dictionary_encode()
            cells = compute.ascii_split_whitespace(compute.ascii_trim_whitespace(lines.dictionary))
            distinct_of_row = lines.indices.to_numpy()
        offsets, words = cells.offsets.to_numpy(), cells.values.dictionary_encode()
        self._first, self._stop = offsets[distinct_of_row], offsets[distinct_of_row + 1]
        self._distinct, self._distinct_of_word = words.dictionary, words.indices.to_numpy()
        self._numbers, self._letters = _parsed(words.dictionary)
        self.counts: Index = self._stop - self._first

    def numbers(self, rows: Index, place: int, scale: float = 1, base: int = 1024) -> Column:
        """Returns the number at that place in each row, and infinity for a word that is none.

        `base` is for a number with a letter such as k after it, and `scale` for any other.
        """
        words = self._at(rows, place)
        factors = np.array([*(base**power for power in POWERS.values()), scale], float)
        numbers: Column = self._numbers[words] * factors[self._letters[words]]
        return numbers

    def grouped(self, rows: Index, place: int) -> dict[str, Index]:
        """Returns the rows by the word that they have at that place."""
        groups = grouped_by(rows, self._at(rows, place))
        return {self._distinct[word].as_py(): own for word, own in groups.items()}

    def _at(self, rows: Index, place: int) -> Index:
        words: Index = self._distinct_of_word[(self._stop if place < 0 else self._first)[rows] + place]
        return words


def matching(lines: Sequence[str], *patterns: str) -> list[Mask]:
    """Returns for each pattern the lines in which RE2 finds it."""
    encoded, search = arrow().array(lines).dictionary_encode(), arrow().compute.match_substring_regex
    return [np.asarray(search(encoded.dictionary, one))[encoded.indices.to_numpy()] for one in patterns]


def _parsed(words: Any) -> tuple[Column, Index]:
    """Returns each word's number, and the place in POWERS of the letter after it, or -1."""
    compute = arrow().compute
    valid = compute.if_else(compute.match_substring_regex(words, f"^{NUMBER.pattern}$"), words, "inf")
    numbers = compute.replace_substring(compute.ascii_rtrim(valid, "%" + "".join(POWERS)), ",", ".")
    letters = compute.index_in(compute.utf8_slice_codeunits(valid, -1), arrow().array(list(POWERS)))
    return numbers.cast("float64").to_numpy(), letters.fill_null(-1).to_numpy()
