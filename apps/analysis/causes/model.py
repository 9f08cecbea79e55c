"""What the search for causes takes and what it gives. Results hold plain finite values, fit for JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from apps.formats.model import Column

Confidence = Literal["high", "medium", "low"]
Span = tuple[float, float]
EventKind = Literal[
    # From a server's log
    "checkpoint",
    "vacuum",
    "lock-wait",
    "page-cleaner",  # InnoDB's flushing fell behind
    "redo-full",
    "restart",
    # From a look at its sessions
    "blocker",  # it held a lock that others waited for
    "long-statement",  # it was at work on one statement, and waited for no lock
]


class Event(NamedTuple):
    """Something that a server did from one moment to another, which may be the same."""

    start_s: float
    end_s: float
    kind: EventKind
    # A sentence that BenchHub made. A statement in it has lost its literals.
    text: str


@dataclass(frozen=True, eq=False)
class Readings:
    """One source's samples, under the names of docs/metrics.md or any other."""

    host: str
    # The database server on that host. Empty for the host's own metrics.
    instance: str
    # Rising, in seconds of the run. A gauge is as of that moment, and a rate covers the time before it.
    t_s: Column
    # As long as `t_s`, with NaN for what is not known.
    metrics: Mapping[str, Column]
    # From when a poll was asked until it failed or was answered late.
    unanswered: tuple[Span, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    events: tuple[Event, ...] = ()


@dataclass(frozen=True)
class Chart:
    host: str
    instance: str
    metric: str


@dataclass(frozen=True)
class Cause:
    cause: str
    title: str
    confidence: Confidence
    evidence: tuple[str, ...]
    host: str
    # Empty when the host is at fault, and no one database on it.
    instance: str
    charts: tuple[Chart, ...]
    advice: tuple[str, ...]


@dataclass(frozen=True)
class Movement:
    host: str
    instance: str
    metric: str
    usual: float
    during: float
    # True for a measure of work done, such as commits, that merely fell with the throughput.
    follows_throughput: bool
    # True when it moved in the seconds before the finding, and not in it. `during` is then of those seconds.
    before: bool = False


@dataclass(frozen=True)
class Explanation:
    sentence: str
    # Best first. Empty when the telemetry supports none.
    causes: tuple[Cause, ...] = ()
    # Furthest first; those that follow the throughput come last.
    moved: tuple[Movement, ...] = ()
    # Sentences that name a source, or a shorter interval, that would have helped.
    would_help: tuple[str, ...] = ()
    # How many findings were overlaid for its numbers. 0 where they are this one's own.
    overlaid: int = 0
    # True when its causes rest on telemetry whose place in time is a guess. Then none is the headline.
    guessed: bool = False
