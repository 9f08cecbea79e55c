"""Work does not arrive or replies do not leave, while the server and its disks go idle."""

from collections.abc import Iterator

import numpy as np

from apps.analysis.causes import disks
from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.contrast import MetricChange
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.suspects.servers import CONNECTED, own_cpu
from apps.analysis.causes.windows import STEADY_SAMPLES
from apps.analysis.causes.wording import against, milliseconds, pct

FAULTS = {"net.errors_per_s": "Network errors", "net.drops_per_s": "Dropped packets"}
FULL_PCT = 90
ADVICE = (
    "Look at the path from the client: ping, ss -ti for retransmits, a proxy, a large copy on the link.",
    "A starved benchmark client looks the same from the server, so look at its machine too.",
)


def examine(case: Case) -> Iterator[Sign]:
    for database in case.measured():
        if case.window.kept <= 0.7 and (sign := _examine(case, database, case.hosts[database.host])):
            yield sign


def _examine(case: Case, database: HostOrServer, host: HostOrServer) -> Sign | None:
    """Looks for a server that empties while its clients wait.

    When a server is slow, sessions gather in it. If they leave it, they are held up elsewhere.
    """
    inside = database.change("mysql.threads_running", "pg.sessions.active")
    if not inside:
        return None
    polling = inside.chart.metric.startswith("mysql.")  # the poll's own thread
    is_empty = inside.during < polling + 0.5
    # A few may wait for a lock whose holder waits for its client.
    are_few = inside.during < min(polling + _sessions(case, database) / 4, inside.usual + 0.5)
    if not (is_empty or are_few) and inside.during > inside.usual - max(1, 0.03 * inside.usual):
        return None
    busy, own = host.change("cpu.busy_pct"), own_cpu(host, database)
    cpu = busy if _is_idle(case, busy) else own if _is_idle(case, own) and not _is_crowded(host) else None
    if (not cpu and (busy or not is_empty)) or not _disks_are_idle(host):
        return None
    # A client that merely asks for less gets its replies as soon as ever.
    latency_ms = _client_latency_ms(case)
    if latency_ms and latency_ms[0] < 1.3 * latency_ms[1]:
        return None
    faults = [one for one in map(host.change, FAULTS) if one and one.rose(3, to=5)]
    # A client that is paused sends nothing at all, and nothing tells that from a broken link.
    if not faults and not case.window.trickles:
        return None
    evidence = [f"Sessions at work in the server fell to {against(inside)}."]
    if inside.during > inside.usual - 0.5:
        evidence = ["Hardly any session was at work in the server."]
    if latency_ms:
        during, usual = map(milliseconds, latency_ms)
        evidence.append(
            f"The client's {case.telemetry.trace.latency_figure} latency was {during} (usually {usual})."
        )
    if cpu:
        whose = "Its CPUs were {}" if cpu is busy else "Its own processes kept the CPUs {}"
        evidence.append(f"{whose.format(against(cpu, pct, 'busy'))}, and no disk was strained.")
    evidence += [f"{FAULTS[one.chart.metric]} rose to {against(one, unit='a second')}." for one in faults]
    charts = tuple(one.chart for one in (*faults, inside, cpu) if one)
    # On a full host, a client beside the server may be what is starved.
    grade = Grade.STRONG if faults else Grade.FAIR if busy and busy.during < FULL_PCT else Grade.WEAK
    return Sign(grade, host.host, "", tuple(evidence), charts, ADVICE, gains_by_repeats=False)


def _sessions(case: Case, database: HostOrServer) -> float:
    connected = database.change(*CONNECTED)
    return case.telemetry.concurrency or (connected.usual if connected else 0)


def _is_idle(case: Case, cpu: MetricChange | None) -> bool:
    share = 0.25 + 0.75 * case.window.kept
    return bool(cpu and cpu.during <= share * cpu.usual + (5 if cpu.chart.metric == "cpu.busy_pct" else 2))


def _is_crowded(host: HostOrServer) -> bool:
    busy, running = host.change("cpu.busy_pct"), host.change("procs.running")
    return not busy or busy.during > busy.usual + 5 or bool(running and running.during > running.usual + 1)


def _disks_are_idle(host: HostOrServer) -> bool:
    loads = (host.change(f"disk.busy_pct:{disk}") for disk in host.subjects("disk.busy_pct"))
    return not disks.strain(host) and all(one.during <= max(0.8 * one.usual, 35) for one in loads if one)


def _client_latency_ms(case: Case) -> tuple[float, float] | None:
    """Returns the benchmark's median latency in the window and outside it.

    An interval in which nothing finished has no latency.
    """
    trace, window = case.telemetry.trace, case.window
    if trace.latency_ms is None:
        return None
    first, start, end, stop = np.searchsorted(
        trace.t_s, (window.reference[0], window.start_s, window.end_s, window.reference[1]), side="right"
    )
    near = np.arange(
        max(first, min(start, stop) - STEADY_SAMPLES), min(stop, max(end, first) + STEADY_SAMPLES)
    )
    during, usual = trace.latency_ms[start:end], trace.latency_ms[near[(near < start) | (near >= end)]]
    during, usual = during[during > 0], usual[usual > 0]
    return (float(np.median(during)), float(np.median(usual))) if len(during) and len(usual) else None


SUSPECT = Suspect(
    "network", "Network", "a delay between the client and the server", examine, brings=("lock-wait",)
)
