"""Splits the gap between two sides into stalls, time on the CPU, and time spent waiting."""

import math
from dataclasses import dataclass
from functools import cached_property

from apps.analysis.causes.source import SERVER_CPU
from apps.reasons.usage import MetricPair, SideUsage
from apps.recordings.resolution import MIN_WHOLE_PERCENTS

# With less of the clients' time on a CPU, its cost per transaction only follows the throughput.
MIN_CPU_SHARE = 0.25
IDLE_PCT = 50


@dataclass(frozen=True)
class Gap:
    slow: SideUsage
    fast: SideUsage
    # Above 1. Of the throughputs, or of the latencies where the benchmark sets the rate.
    size: float

    def each(self, metric: str) -> MetricPair | None:
        """Returns the metric on both sides, per transaction."""
        return MetricPair.of(metric, self.slow, self.fast, per_transaction=True)

    def level(self, metric: str) -> MetricPair | None:
        """Returns the metric on both sides, as measured."""
        return MetricPair.of(metric, self.slow, self.fast)

    def share(self, ratio: float) -> float:
        """Returns the share of the gap that is due to a transaction taking `ratio` times as long."""
        return min(math.log(max(ratio, 1)) / math.log(self.size), 1.0)

    @property
    def added_s(self) -> float:
        """The least time that anything must add to a transaction to make the gap, if all queue for it."""
        slow, fast = self.slow, self.fast
        added_s = (self.size - 1) / fast.throughput
        # At a set rate, the time between two transactions may be far longer than one takes.
        return min(added_s, (self.size - 1) * fast.latency_s) if slow.is_paced and fast.latency_s else added_s

    @property
    def has_unlike_hosts(self) -> bool:
        return len({self.slow.watched_hosts, self.fast.watched_hosts} - {0}) > 1

    def share_of_waits(self, slow_waiters: float, fast_waiters: float) -> float | None:
        """Returns the share of the gap that is due to a wait, from its mean waiters (Little's law)."""
        slow, fast = self.slow, self.fast
        if not (slow.clients and fast.clients) or slow.is_paced:
            return None
        added_s = slow_waiters / slow.throughput - fast_waiters / fast.throughput
        whole_s = slow.clients / slow.throughput - fast.clients / fast.throughput
        return min(max(added_s / whole_s, 0.0), 1.0) if whole_s > 0 else None

    @cached_property
    def stall_share(self) -> float:
        slow, fast = self.slow, self.fast
        if not (slow.between_stalls and fast.between_stalls) or slow.stalled_share <= fast.stalled_share:
            return 0.0
        return self.share((slow.between_stalls / slow.throughput) / (fast.between_stalls / fast.throughput))

    @cached_property
    def cpu(self) -> MetricPair | None:
        """The CPU per transaction, the server's own if known. It is in ms, unless its `metric` is empty."""
        slow, fast = self.slow, self.fast
        counts = slow.value("cpu.count"), fast.value("cpu.count")
        own = slow.total(*SERVER_CPU), fast.total(*SERVER_CPU)
        # The number of CPUs is that of the busiest host.
        is_servers = not (slow.client_is_busiest or fast.client_is_busiest)
        if own[0] and own[1] and counts[0] and counts[1] and is_servers:
            metric = next(name for name in SERVER_CPU if slow.value(name))
            return MetricPair(
                metric, 10 * own[0] * counts[0] / slow.throughput, 10 * own[1] * counts[1] / fast.throughput
            )
        if slow.cpu_ms and fast.cpu_ms:
            return MetricPair("cpu.busy_pct", slow.cpu_ms, fast.cpu_ms)
        busy, each = self.level("cpu.busy_pct"), self.each("cpu.busy_pct")
        # Percents of unlike machines cannot be compared.
        if busy and each and min(busy.slow, busy.fast) >= MIN_WHOLE_PERCENTS and slow.hosts == fast.hosts:
            return MetricPair("", each.slow, each.fast) if counts[0] == counts[1] else None
        return None

    @cached_property
    def cpu_matters(self) -> bool:
        return (self.slow.value("cpu.busy_pct") or 0) >= 100 * MIN_CPU_SHARE or self._clients_are_on_cpus

    @property
    def cpus_have_room(self) -> bool:
        """Whether the slower side's CPUs are mostly idle.

        Then any steady background load looks like more CPU per transaction.
        """
        return (self.slow.value("cpu.busy_pct") or 0) < IDLE_PCT and not self._clients_are_on_cpus

    @property
    def _clients_are_on_cpus(self) -> bool:
        side = self.slow
        at_work = side.throughput * (side.latency_s or 0) if side.is_paced else side.clients or math.inf
        return (side.busy_cpus or 0) >= MIN_CPU_SHARE * at_work

    @cached_property
    def cpu_share(self) -> float:
        if not self.cpu or not self.cpu_matters:
            return 0.0
        return min(self.share(self.cpu.ratio), 1 - self.stall_share)

    @cached_property
    def user_share(self) -> float:
        """The part of `cpu_share` that is not the kernel's, and so not the price of I/O or of waiting."""
        user, system = self.each("cpu.user_pct"), self.each("cpu.system_pct")
        if not (user and system) or user.added + system.added <= 0:
            return self.cpu_share
        return self.cpu_share * min(max(user.added / (user.added + system.added), 0.0), 1.0)

    @property
    def waiting_share(self) -> float | None:
        """The share of the gap that neither stalls nor user CPU explain. None without CPU telemetry."""
        if "cpu.busy_pct" not in self.slow.means or "cpu.busy_pct" not in self.fast.means:
            return None
        return max(1 - self.stall_share - self.user_share, 0.0)
