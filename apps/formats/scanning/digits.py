"""Reads many runs of digits at once, eight bytes at a time."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Words = NDArray[np.uint64]

MOST_DIGITS = 18  # as many as always fit in 63 bits
EXACT_DIGITS = 15  # as many as always fit in a float
WORD = 8


class Digits:
    def __init__(self, text: bytes) -> None:
        self._text = text

    def read(self, starts: Integers, lengths: Integers) -> Integers:
        """The value of each run, which has from one to MOST_DIGITS digits."""
        if lengths.max() <= WORD:
            return self._read_word(starts, lengths)
        heads = np.maximum(lengths - WORD, 0)
        values = self._read_word(starts + heads, lengths - heads)
        long = np.flatnonzero(heads) if heads.min() == 0 else slice(None)
        values[long] += self.read(starts[long], heads[long]) * 10**WORD
        return values

    def _read_word(self, starts: Integers, lengths: Integers) -> Integers:
        if starts.max() + WORD > len(self._text):
            self._text += bytes(WORD)
        # The eight bytes from every offset on, as one integer.
        words = np.ndarray(len(self._text) - WORD + 1, "<u8", self._text, strides=1)[starts]
        return values_of(words, lengths)


def values_of(words: Words, lengths: Integers) -> Integers:
    """What the first `lengths` bytes of each word say, with the low four bits of each as its digit.

    The words are overwritten.
    """
    # The shift drops what follows the run, and puts zeros before it.
    words <<= (8 * (WORD - lengths)).view(np.uint64)
    words &= 0x0F0F_0F0F_0F0F_0F0F
    # One multiplication joins each two neighbours: digits to pairs, pairs to fours, fours to eight.
    for kind, bits, weight in (("<u2", 8, 10), ("<u4", 16, 100), ("<u8", 32, 10_000)):
        joined = words.view(kind)
        joined *= (weight << bits) + 1
        joined >>= bits
    return words.view("<i8")
