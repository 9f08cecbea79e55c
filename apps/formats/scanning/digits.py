"""Reads many runs of digits at once, eight bytes at a time."""

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column

Integers = NDArray[np.int64]

MOST_DIGITS = 18  # as many as always fit in 63 bits
EXACT_DIGITS = 15  # as many as always fit in a float
_WORD = 8


class Digits:
    def __init__(self, text: bytes) -> None:
        self._text = text

    def read(self, starts: Integers, lengths: Integers) -> Integers:
        """The value of each run, which has from one to MOST_DIGITS digits."""
        if lengths.max() <= _WORD:
            return self._read_word(starts, lengths)
        heads = np.maximum(lengths - _WORD, 0)
        values = self._read_word(starts + heads, lengths - heads)
        long = np.flatnonzero(heads) if heads.min() == 0 else slice(None)
        values[long] += self.read(starts[long], heads[long]) * 10**_WORD
        return values

    def read_decimals(self, starts: Integers, lengths: Integers, decimals: int, mark: str) -> Column:
        """Of at most EXACT_DIGITS digits, so that one division gives the float that the text names."""
        scale = 10**decimals
        # Read as a digit, the mark adds its low four bits, and moves the whole part up by a place.
        values = self.read(starts, lengths) - (ord(mark) & 0x0F) * scale
        values -= values // (10 * scale) * (9 * scale)
        numbers: Column = values / scale
        return numbers

    def _read_word(self, starts: Integers, lengths: Integers) -> Integers:
        if starts.max() + _WORD > len(self._text):
            self._text += bytes(_WORD)
        # The eight bytes from every offset on, as one integer.
        words = np.ndarray(len(self._text) - _WORD + 1, "<u8", self._text, strides=1)[starts]
        # The shift drops what follows the run, and puts zeros before it.
        words <<= (8 * (_WORD - lengths)).view(np.uint64)
        words &= 0x0F0F_0F0F_0F0F_0F0F
        # One multiplication joins each two neighbours: digits to pairs, pairs to fours, fours to eight.
        for kind, bits, weight in (("<u2", 8, 10), ("<u4", 16, 100), ("<u8", 32, 10_000)):
            joined = words.view(kind)
            joined *= (weight << bits) + 1
            joined >>= bits
        return words.view("<i8")
