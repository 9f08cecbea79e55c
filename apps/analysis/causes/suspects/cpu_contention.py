"""Something else takes the CPUs: other tasks on the host, or other guests of its hypervisor."""

from collections.abc import Iterator

from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.suspects.servers import CONNECTED, own_cpu
from apps.analysis.causes.wording import MIB, against, amount, pct

SATURATED_PCT = 90
ADVICE = (
    "Find what else ran then (pidstat 1, cron, a backup, the benchmark's client), and move it or nice it.",
    "If it was the server itself, look for a heavy query or a spinning mutex with perf top.",
)
STEAL_ADVICE = ("Use dedicated CPUs, or see whether a burstable instance has run out of credit.",)


def examine(case: Case) -> Iterator[Sign]:
    for host in case.hosts.values():
        # Sharing the CPUs slows work down, but does not stop it.
        if sign := _stolen(case, host) or (None if case.standstill else _crowded(case, host)):
            yield sign


def _stolen(case: Case, host: HostOrServer) -> Sign | None:
    steal = host.change("cpu.steal_pct")
    if not steal or not steal.rose(3, to=steal.high + 10):
        return None
    # What was taken must account for a good part of what was lost.
    taken = (steal.level - steal.usual) / 100
    if case.standstill and taken < 0.5:
        return None
    grade = Grade.STRONG if taken >= 0.5 * case.window.depth else Grade.FAIR
    evidence = f"The hypervisor took {against(steal, pct, 'of CPU time')}."
    return Sign(grade, host.host, "", (evidence,), (steal.chart,), STEAL_ADVICE)


def _crowded(case: Case, host: HostOrServer) -> Sign | None:
    """Looks for other programs on full CPUs. A benchmark that does less should leave the CPUs less busy."""
    busy, running = host.change("cpu.busy_pct"), host.change("procs.running")
    pressure, count = host.change("pressure.cpu_some_pct"), host.change("cpu.count")
    if not busy or busy.undiluted < SATURATED_PCT or busy.level < busy.usual - 2:
        return None
    less = ", though less work was done" if case.window.kept < 0.9 else ""
    evidence, charts = [f"The CPUs were {against(busy, pct, 'busy')}{less}."], [busy.chart]
    taken = False
    databases = [one for one in case.measured() if one.host == host.host]
    if server := own_cpu(host, *databases):
        others_pct, usual_pct = busy.level - server.level, max(busy.usual - server.usual, 0)
        if others_pct < usual_pct + 10:
            return None
        taken = others_pct >= usual_pct + 25 and server.during <= server.usual
        evidence.append(f"The database server took {against(server, pct)}, and other programs the rest.")
        charts.append(server.chart)
    cpus = count.usual if count else 1
    queued = bool(running and running.during >= max(1.3 * running.usual, running.usual + 2, cpus + 1))
    waited = bool(pressure and pressure.undiluted >= max(pressure.usual + 15, 30))
    filled = busy.rose(1, to=busy.usual + 15)
    if running and queued:
        on = f", on {amount(cpus)} CPUs" if count else ""
        evidence.insert(0, f"Runnable tasks rose to {against(running)}{on}.")
        charts.insert(0, running.chart)
    if pressure and waited:
        evidence.append(f"Tasks waited for a CPU {against(pressure, pct, 'of the time')}.")
        charts.append(pressure.chart)
    # One count of runnable tasks is a glimpse, and they vary a lot.
    crowd = (
        running and running.rose(1.6, to=max(2 * cpus, running.high + 1)) and running.least > running.usual
    )
    if queued and (taken or (running and crowd and (waited or filled or running.samples > 1))):
        grade = Grade.STRONG
    elif queued + waited + filled + taken >= 2:
        grade = Grade.FAIR
    elif queued or waited or filled:
        grade = Grade.WEAK
    else:
        return None
    # It may be the server's own work, unless its CPU is known or it has no more sessions than ever.
    sessions = list(filter(None, (one.change(*CONNECTED) for one in databases)))
    is_foreign = bool(server) or (bool(sessions) and all(one.most <= one.high for one in sessions))
    # Programs that draw far more data than the benchmark does are the server's clients, as a dump is.
    sent = host.change("net.sent_bytes_per_s:lo", "net.sent_bytes_per_s")
    is_foreign = is_foreign and not (sent and sent.rose(2, to=sent.usual + 10 * MIB))
    grade = grade if is_foreign else min(grade, Grade.FAIR)
    return Sign(grade, host.host, "", tuple(evidence), tuple(charts), ADVICE, gains_by_repeats=is_foreign)


SUSPECT = Suspect(
    "cpu-contention",
    "CPU contention",
    "contention for the CPUs",
    examine,
    brings=("lock-wait", "server-unresponsive"),
)
