"""Defines a recording, which is samples on a clock of their own, and that clock's offset from a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from apps.analysis.causes.model import Event, Span
from apps.formats.model import Column

TimeBase = Literal[
    "epoch",
    "local",  # as epoch seconds, but read from a wall clock of unknown zone
    "day",  # the same, and of an unknown day
    "run",  # seconds of the run
    "elapsed",  # seconds since some unknown moment
    "rows",  # samples at an unknown interval
]
# Why a clock has its offset. docs/run-telemetry.md explains each.
Basis = Literal["stated", "zone", "fitted", "shared", "assumed", "unknown", "user"]
Time = TypeVar("Time", float, Column)

MARGIN_S = 60  # kept before and after the run
MAX_OFFSET_S = 7 * 86_400
MAX_VALUES = 4_000_000  # of one recording; they compress to a few MB


@dataclass(frozen=True, eq=False)
class Recording:
    """The samples and events that one source or file has for one host or one of its databases."""

    kind: str  # the collector or the tool
    origin: str  # a file's path, or a source's address without its secret
    clock: str  # recordings that share it move together
    time_base: TimeBase
    t_s: Column  # rising
    metrics: Mapping[str, Column]
    host: str = ""  # empty where a file does not say
    instance: str = ""
    unanswered: tuple[Span, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    is_shared: bool = False  # a file that several runs have
    events: tuple[Event, ...] = ()  # on the clock of `t_s`, by their starts

    @property
    def is_file(self) -> bool:
        return self.clock == self.origin


@dataclass(frozen=True)
class RecordingClock:
    """Converts a recording's times to the run's: `t` becomes `(t - zero_s) * (1 + drift) + offset_s`."""

    name: str
    zero_s: float
    offset_s: float
    basis: Basis
    # The offset at which the telemetry follows the throughput, where that is clearly another one.
    suggested_offset_s: float | None = None
    # The seconds that it loses in each second.
    drift: float = 0.0

    def in_run(self, t_s: Time) -> Time:
        return (t_s - self.zero_s) * (1 + self.drift) + self.offset_s


@dataclass(frozen=True)
class RecordingSummary:
    """A recording as the API lists it."""

    kind: str
    origin: str
    clock: str
    host: str
    instance: str
    samples: int  # within the run
    interval_s: float | None
    covered: float  # the share of the run
    warnings: tuple[str, ...]
    events: int  # within the run
