"""What an action would do, as a confirmation shows it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MAX_NAMES = 10


@dataclass(frozen=True)
class Consequences:
    question: str
    goes: Sequence[str]
    stays: Sequence[str]


def named(names: Iterable[object]) -> str:
    """Join names as a sentence lists them: "a, b and c". Those past the first ten are only counted."""
    shown = [str(name) for name in names]
    if len(shown) > MAX_NAMES:
        shown[MAX_NAMES:] = [f"{len(shown) - MAX_NAMES:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(text: str, length: int = 80) -> str:
    """Returns the start of a user's text, on one line and in quotation marks."""
    line = " ".join(text.split())
    return f"“{line if len(line) <= length else line[: length - 1] + '…'}”"
