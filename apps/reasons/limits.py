"""What keeps each cell of a concurrency curve from going faster."""

import math
from collections.abc import Sequence

from apps.analysis.causes.source import SERVER_CPU
from apps.analysis.quantities import number, percent
from apps.reasons.gap import IDLE_PCT
from apps.reasons.model import Bottleneck
from apps.reasons.usage import SideUsage

FULL_PCT = 85
# With two threads a core, the cores are full long before the percents are.
QUEUED_PCT = 65
# A share of the clients.
MANY = 0.3
# Disks that move less than this share of what they did for fewer clients have room to spare.
NEAR_ITS_BEST = 0.85
# The power of the clients with which throughput grows while nothing is full.
SCALES = 0.6


def limits_along(curve: Sequence[SideUsage]) -> list[Bottleneck]:
    """Returns the limit of each of one side's cells, which come in order of rising concurrency."""
    return [_limit(usage, curve[:at], curve[at + 1 :]) for at, usage in enumerate(curve)]


def _limit(usage: SideUsage, fewer: Sequence[SideUsage], further: Sequence[SideUsage]) -> Bottleneck:
    if usage.is_paced:
        return Bottleneck("rate", "It keeps to the rate that the benchmark sets.")
    clients, waiters = usage.clients or math.inf, usage.lock_waiters
    if waiters and waiters >= MANY * clients:
        return Bottleneck("waiting", f"{number(waiters, 2)} of {clients} clients wait for a lock.")
    busy = usage.value("cpu.busy_pct")
    if busy is not None and (found := _cpu(usage, busy)):
        return found
    if further and _growth(usage, further[0]) >= SCALES:
        gain = further[0].throughput / usage.throughput
        return Bottleneck(
            "client", f"With {further[0].clients} clients it is {number(gain, 2)} times as fast."
        )
    if found := _storage(usage, fewer):
        return found
    best = max((one.throughput for one in fewer), default=0)
    if busy is not None and busy < IDLE_PCT and _disks_have_room(usage, fewer) and usage.throughput <= best:
        return Bottleneck(
            "waiting",
            f"More clients gain nothing, while the CPUs are {busy:.0f}% busy and the disks have room.",
        )
    if busy is not None and busy < IDLE_PCT and not further and (usage.busy_cpus or 0) >= 0.7 * clients:
        return Bottleneck("client", f"Each client keeps a CPU at work, and the CPUs are {busy:.0f}% busy.")
    return Bottleneck("unknown")


def _growth(usage: SideUsage, other: SideUsage) -> float:
    if not (usage.clients and other.clients):
        return 0.0
    return math.log(other.throughput / usage.throughput) / math.log(other.clients / usage.clients)


def _cpu(usage: SideUsage, busy: float) -> Bottleneck | None:
    taken = busy + (usage.value("cpu.steal_pct") or 0)
    count, running = usage.value("cpu.count"), usage.value("procs.running")
    is_queued = bool(count and running and running - 1 >= count and taken >= QUEUED_PCT)
    if taken < FULL_PCT and not is_queued:
        return None
    if usage.client_is_busiest:
        return Bottleneck("client", f"A host without a database is {busy:.0f}% busy.")
    queue = f", with {number(running, 2)} runnable tasks on {count:.0f}" if is_queued and running else ""
    own = usage.total(*SERVER_CPU)
    whose = f" The server takes {percent(own / 100)}." if own else ""
    return Bottleneck("cpu", f"The CPUs are {busy:.0f}% busy{queue}.{whose}")


def _moves_less(usage: SideUsage, fewer: Sequence[SideUsage]) -> bool:
    return (usage.disk_bytes or 0) < NEAR_ITS_BEST * max((one.disk_bytes or 0 for one in fewer), default=0)


def _disks_have_room(usage: SideUsage, fewer: Sequence[SideUsage]) -> bool:
    is_full = (usage.value("disk.busy_pct") or 0) >= FULL_PCT
    return usage.disk_bytes is not None and (not is_full or _moves_less(usage, fewer))


def _storage(usage: SideUsage, fewer: Sequence[SideUsage]) -> Bottleneck | None:
    if not (usage.disk_bytes and usage.clients) or _moves_less(usage, fewer):
        return None
    busy, blocked = usage.value("disk.busy_pct"), usage.value("procs.blocked")
    if blocked is not None and blocked >= MANY * usage.clients and (busy is None or busy >= IDLE_PCT):
        return Bottleneck(
            "storage", f"{number(blocked, 2)} tasks wait for I/O, with {usage.clients} clients."
        )
    queue = usage.value("disk.queue_length") or 0
    if busy is not None and busy >= FULL_PCT and queue >= 0.5 * usage.clients:
        return Bottleneck("storage", f"A disk is {busy:.0f}% busy, with {number(queue, 2)} requests queued.")
    return None
