"""What one side of a cell used, and how a metric differs between two sides."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Self

from apps.recordings.profile import Mean

# In standard errors. Hundreds of metrics are looked at, and the errors come from few blocks.
BEYOND_NOISE = 4.0
# Each is a number of sessions that wait for another session.
LOCK_WAITERS = (
    ("mysql.locks.row_wait_s_per_s", "mysql.locks.metadata_waiters"),
    ("mysql.locks.row_waiters", "mysql.locks.metadata_waiters"),
    ("pg.waits.lock",),
)
AVERAGED = ("throughput", "between_stalls", "stalled_share", "cpu_ms", "latency_s")


@dataclass(frozen=True)
class SideUsage:
    """What one side used, as the mean of its repeats. Rates are per second, whatever the tool's own unit."""

    throughput: float
    clients: int | None = None
    means: Mapping[str, Mean] = field(default_factory=dict)
    between_stalls: float | None = None
    stalled_share: float = 0.0
    stall_cause: str | None = None
    client_is_busiest: bool = False
    # It keeps to a rate that the benchmark set.
    is_paced: bool = False
    hosts: frozenset[str] = frozenset()
    # Of all its hosts together.
    cpu_ms: float | None = None
    # The mean, as the benchmark gives it.
    latency_s: float | None = None
    # Those whose CPUs the telemetry has.
    watched_hosts: int = 0

    @classmethod
    def of(cls, repeats: Sequence[Self]) -> Self:
        """Averages the repeats.

        If some have telemetry, only those count, so that all numbers are of the same runs.
        """
        watched = [one for one in repeats if one.means]
        repeats = [one for one in watched if "cpu.busy_pct" in one.means] or watched or repeats
        if not repeats[1:]:
            return repeats[0]
        causes = Counter(one.stall_cause for one in repeats if one.stall_cause)

        def mean(name: str) -> Any:
            values = [getattr(one, name) for one in repeats]
            return None if None in values else fmean(values)

        return replace(
            repeats[-1],
            means=_Pooled([one.means for one in repeats]),
            stall_cause=max(causes, key=causes.__getitem__, default=None),
            **{name: mean(name) for name in AVERAGED},
        )

    def value(self, metric: str) -> float | None:
        return self.means[metric][0] if metric in self.means else None

    def total(self, *metrics: str) -> float | None:
        """Returns the sum of those of the metrics that are known, or None if none is."""
        known = [self.means[metric][0] for metric in metrics if metric in self.means]
        return sum(known) if known else None

    @property
    def lock_waiters(self) -> float | None:
        return next((self.total(*names) for names in LOCK_WAITERS if names[0] in self.means), None)

    @property
    def disk_bytes(self) -> float | None:
        return self.total("disk.read_bytes_per_s", "disk.written_bytes_per_s")

    @property
    def busy_cpus(self) -> float | None:
        """How many CPUs are at work.

        Without a count of CPUs, it is the runnable tasks, less the monitor itself.
        """
        busy, count, running = map(self.value, ("cpu.busy_pct", "cpu.count", "procs.running"))
        if busy is not None and count:
            return busy * count / 100
        return None if running is None else max(running - 1, 0)


class _Pooled(Mapping[str, Mean]):
    """The metrics that all the repeats have. Each is pooled when asked for, which few of the hundreds are."""

    def __init__(self, repeats: Sequence[Mapping[str, Mean]]) -> None:
        self._repeats = repeats
        self._names = set(repeats[0]).intersection(*repeats[1:])
        self._known: dict[str, Mean] = {}

    def __getitem__(self, metric: str) -> Mean:
        if metric not in self._known:
            self._known[metric] = self._pooled(metric)
        return self._known[metric]

    def _pooled(self, metric: str) -> Mean:
        values, errors = zip(*(one[metric] for one in self._repeats), strict=True)
        mean, count = fmean(values), len(values)
        within = math.hypot(*errors) / math.sqrt(count)
        between = math.dist(values, [mean] * count) / math.sqrt(count - 1)
        return mean, max(within, between) / math.sqrt(count)

    def __contains__(self, metric: object) -> bool:
        return metric in self._names

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._repeats[0] if name in self._names)

    def __len__(self) -> int:
        return len(self._names)


@dataclass(frozen=True)
class MetricPair:
    """One quantity on the slower side and on the faster."""

    metric: str
    slow: float
    fast: float
    error: float = 0.0

    @classmethod
    def of(cls, metric: str, slow: SideUsage, fast: SideUsage, per_transaction: bool = False) -> Self | None:
        if metric not in slow.means or metric not in fast.means:
            return None
        (ours, our_error), (theirs, their_error) = (
            [value / (side.throughput if per_transaction else 1) for value in side.means[metric]]
            for side in (slow, fast)
        )
        return cls(metric, ours, theirs, math.hypot(our_error, their_error))

    @property
    def ratio(self) -> float:
        return self.slow / self.fast if self.fast > 0 else math.inf if self.slow > 0 else 1.0

    @property
    def added(self) -> float:
        return self.slow - self.fast

    def rises(self, least_ratio: float, errors: float = BEYOND_NOISE) -> bool:
        return self.ratio >= least_ratio and self.added > errors * self.error
