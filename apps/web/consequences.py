"""What an action would do, as a confirmation shows it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Consequences:
    question: str
    goes: Sequence[str]
    stays: Sequence[str]
