"""Whether a host's storage was under strain, which several causes ask."""

from dataclasses import dataclass

from apps.analysis.causes.case import HostOrServer
from apps.analysis.causes.contrast import MetricChange
from apps.analysis.causes.model import Chart
from apps.analysis.causes.suspect import Grade
from apps.analysis.causes.wording import MIB, against, milliseconds, pct

STRAIN = ("pressure.io_some_pct", "cpu.iowait_pct")
TRAFFIC = {"wrote": "disk.written_bytes_per_s", "read": "disk.read_bytes_per_s"}


@dataclass(frozen=True)
class Strain:
    grade: Grade
    evidence: str
    charts: tuple[Chart, ...]
    # False for I/O wait, which also rises when the CPUs merely have less to do.
    direct: bool = True


def is_watched(host: HostOrServer) -> bool:
    return bool(host.change(*STRAIN, *(f"disk.busy_pct:{disk}" for disk in host.subjects("disk.busy_pct"))))


def strain(host: HostOrServer) -> Strain | None:
    found = [_of_disk(host, disk) for disk in host.subjects("disk.busy_pct")]
    return max(filter(None, [*found, _of_tasks(host)]), key=lambda one: one.grade, default=None)


def _of_disk(host: HostOrServer, disk: str) -> Strain | None:
    """Returns the strain on one disk, if any.

    A solid-state disk can be busy all the time and still quick, so requests must also have waited.
    """
    busy, queue = host.change(f"disk.busy_pct:{disk}"), host.change(f"disk.queue_length:{disk}")
    if not busy or busy.undiluted < 35:
        return None
    waits = [
        (f"{action}s took {against(latency, milliseconds)}", latency)
        for action in ("write", "read")
        if (latency := host.change(f"disk.{action}_latency_ms:{disk}")) and latency.rose(3, to=2)
    ]
    if queue and queue.rose(3, to=2):
        waits.append((f"its queue was {against(queue)}", queue))
    if not waits and not busy.rose(2, to=80):
        return _overloaded(host, disk, busy)
    grade = Grade.WEAK
    if waits and busy.undiluted >= 60:
        # One that is idle in steady times is not the benchmark's.
        whole = busy.level >= 75 and busy.high >= 1 and any(change.rose(5, to=4) for _, change in waits)
        grade = Grade.STRONG if whole else Grade.FAIR
    evidence = "; ".join([f"Disk {disk} was {against(busy, pct, 'busy')}", *(text for text, _ in waits)])
    return Strain(grade, f"{evidence}.", (busy.chart, *(change.chart for _, change in waits)))


def _overloaded(host: HostOrServer, disk: str, busy: MetricChange) -> Strain | None:
    """Returns the strain on a disk that is always busy, if tasks queue for far more traffic than usual."""
    iowait = host.change("cpu.iowait_pct")
    if busy.level < 90 or not iowait or not iowait.rose(1.5, to=iowait.usual + 10) or not added_traffic(host):
        return None
    evidence = f"Disk {disk} was {against(busy, pct, 'busy')}, and I/O wait was {against(iowait, pct)}."
    return Strain(Grade.FAIR, evidence, (iowait.chart, busy.chart))


def added_traffic(host: HostOrServer) -> dict[str, MetricChange]:
    """Returns the disk traffic that rose, keyed by "wrote" or "read"."""
    changes = {verb: host.change(name) for verb, name in TRAFFIC.items()}
    return {verb: change for verb, change in changes.items() if change and change.rose(2, to=MIB)}


def _of_tasks(host: HostOrServer) -> Strain | None:
    pressure, iowait = host.change("pressure.io_some_pct"), host.change("cpu.iowait_pct")
    if pressure and pressure.rose(3, to=40):
        evidence = f"Tasks waited for I/O {against(pressure, pct, 'of the time')}."
        return Strain(Grade.FAIR if pressure.level >= 60 else Grade.WEAK, evidence, (pressure.chart,))
    if not pressure and iowait and iowait.rose(3, to=iowait.high + 10):
        evidence = f"I/O wait was {against(iowait, pct, 'of CPU time')}."
        return Strain(
            Grade.FAIR if iowait.level >= 25 else Grade.WEAK, evidence, (iowait.chart,), direct=False
        )
    return None
