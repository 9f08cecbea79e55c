"""What a cause's module declares, and what it reports of a case."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum

from apps.analysis.causes.case import Case
from apps.analysis.causes.model import Chart, Confidence, EventKind


class Grade(IntEnum):
    # One part of the signature; the signature, with room for doubt; the whole of it.
    WEAK = 1
    FAIR = 2
    STRONG = 3


CONFIDENCE: dict[Grade, Confidence] = {Grade.WEAK: "low", Grade.FAIR: "medium", Grade.STRONG: "high"}


@dataclass(frozen=True)
class Sign:
    """What the telemetry shows of one cause on one host or server."""

    grade: Grade
    host: str
    instance: str
    # The first is the main one.
    evidence: tuple[str, ...]
    charts: tuple[Chart, ...]
    advice: tuple[str, ...]
    # False for what may be a mere effect of the stall, which would repeat with it.
    gains_by_repeats: bool = True
    # True where it is plainly no effect of another cause, even of one that usually brings it.
    stands_alone: bool = False


@dataclass(frozen=True)
class Suspect:
    """A known cause, with the function that looks for its signs."""

    name: str
    title: str
    # Reads after "caused by".
    phrase: str
    examine: Callable[[Case], Iterable[Sign]]
    # The causes whose signatures this one brings about as its own effects.
    brings: tuple[str, ...] = ()
    # The events that name who did it, or that bear it out.
    events: tuple[EventKind, ...] = ()
    # True for what says how the work was held up, and not by whom. More telemetry would then still help.
    is_symptom: bool = False
