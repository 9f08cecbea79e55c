"""What one collector reads, before its counters become rates. Keys are the final metric names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from apps.collectors.culprits import CulpritSighting

# What an odd value in a reply leads to.
UNREADABLE = (ValueError, LookupError, TypeError, ArithmeticError)


@dataclass
class RawReading:
    gauges: dict[str, float] = field(default_factory=dict)
    # Running totals, published as their growth in a second.
    counters: dict[str, float] = field(default_factory=dict)
    # Pairs of running totals, published as the growth of the first over the growth of the second.
    ratios: dict[str, tuple[float, float]] = field(default_factory=dict)
    # The counters whose rates add up to a total. A device that comes or goes must not move it.
    sums: dict[str, list[str]] = field(default_factory=dict)
    cpu_ticks: dict[str, float] = field(default_factory=dict)
    # Under a metric's name and then the process ids of its servers, so that a change of them leaves a gap.
    server_ticks: dict[str, float] = field(default_factory=dict)
    # For a counter that is 32 bits wide, the highest rate at which a fall is taken for a wrap.
    wrapping: dict[str, float] = field(default_factory=dict)

    # The target's own clock when it was read, so that delay on the way does not bend the rates.
    clock_s: float | None = None
    uptime_s: float | None = None
    # Anything that differs after a restart or a reset of the statistics.
    life: str = ""
    # Counters that the target refreshes on a timer mean nothing over less than this.
    min_counter_span_s: float = 0

    # A session has been at one statement for long, at work or waiting.
    has_long_statement: bool = False

    variables: dict[str, str] | None = None
    warnings: list[str] = field(default_factory=list)

    def leave_out(self, what: str, why: str) -> None:
        """Warns that some metrics are missing, and why. `what` must be a plural."""
        self.warnings.append(f"{what} are left out. {why}")

    @contextmanager
    def part(self, what: str) -> Iterator[None]:
        """Turns an unreadable value in the block into a warning. It is not quoted, as it may be a secret."""
        try:
            yield
        except UNREADABLE as error:
            self.leave_out(what, f"The reply cannot be read ({type(error).__name__}).")


class Reader(Protocol):
    """Reads one kind of source, and raises PollFailed when it cannot.

    It is built from a Target, which it checks without touching the network.
    """

    def read(self) -> RawReading: ...

    def read_slow(self) -> RawReading: ...

    def close(self) -> None:
        """Drops the connection. The next read makes a new one."""


@runtime_checkable
class DatabaseReader(Protocol):
    def read_culprits(self) -> list[CulpritSighting]:
        """Returns the blockers and long-running statements. Raises PollFailed."""
