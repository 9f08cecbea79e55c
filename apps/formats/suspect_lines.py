"""Finds the few lines of a long text that hold a word by which passwords are known."""

import numpy as np

from apps.formats.masking import TRIGGERS

_CASE_BIT = 0x20
# Setting the case bit in every byte is far quicker than lowering, but makes some other characters alike too.
_FOLDED = {word.encode(): bytes(code | _CASE_BIT for code in word.encode()) for word in TRIGGERS}
_LETTERS = set(b"".join(_FOLDED.values()))
_LOWEST_TELLING_BYTE = min(max(word.upper()) for word in _FOLDED)


def suspect_lines(block: bytes) -> list[int]:
    """Where they start."""
    codes = np.frombuffer(block, np.uint8)
    if codes.max(initial=0) < _LOWEST_TELLING_BYTE:
        return []
    text = (codes | _CASE_BIT).tobytes()
    # Looking for one or two bytes is many times faster than for a word, and logs use few letters.
    letters = {letter for letter in _LETTERS if letter in text}
    pairs = [np.frombuffer(part, "<u2", len(part) // 2) for part in (text, text[1:])]
    starts = set()
    for word, folded in _FOLDED.items():
        opening = int.from_bytes(folded[:2], "little")
        is_possible = letters.issuperset(folded) and (
            len(word) < 2 or any((some == opening).any() for some in pairs)
        )
        at = text.find(folded) if is_possible else -1
        while at >= 0:
            if block[at : at + len(word)].lower() == word:
                starts.add(block.rfind(b"\n", 0, at) + 1)
                at = block.find(b"\n", at)
            at = text.find(folded, at + 1) if at >= 0 else -1
    return sorted(starts)
