"""More sessions arrive than the benchmark has, and the server shares itself among them all."""

from collections.abc import Iterator

from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.contrast import MetricChange
from apps.analysis.causes.source import WORK
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.suspects.servers import CONNECTED, FAR_MORE_CPU, long_statements, own_cpu
from apps.analysis.causes.wording import against

RUNNING = ("mysql.threads_running", "pg.sessions.active")
SPARE = 3  # sessions, for monitors and the like
ADVICE = (
    "Find whose sessions they were (SHOW PROCESSLIST, pg_stat_activity), and keep them off the server.",
    "If they are legitimate, put a pool in front of it, or limit that user's connections.",
)


def examine(case: Case) -> Iterator[Sign]:
    for database in case.measured():
        if sign := _examine(case, database):
            yield sign


def _examine(case: Case, database: HostOrServer) -> Sign | None:
    """Looks for more sessions than the benchmark has.

    Sessions also pile up behind any stall, but then the server's work falls with the benchmark's.
    """
    connected, running = database.change(*CONNECTED), database.change(*RUNNING)
    concurrency, kept = case.telemetry.concurrency, database.work_kept
    if kept is None or kept < min(0.6, 2 * case.window.kept) or database.stopped:
        return None
    # Slow polls mix the window with steady times, and so hide that the work fell.
    work = database.change(*WORK)
    is_sharp = bool(work and work.focus >= 0.8)
    # Sessions that add no transactions, and are long at one statement, are a job and no crowd.
    if (kept < 1.3 * case.window.kept or not is_sharp) and long_statements(case, database):
        return None
    cpu = own_cpu(case.hosts[database.host], database)
    if cpu and case.per_work(cpu, database) >= FAR_MORE_CPU:
        return None
    if connected and _grew(connected, connected.usual):
        sessions, what, grade = connected, "Connected sessions", Grade.STRONG
    elif running and concurrency and _grew(running, max(concurrency, running.usual)):
        sessions, what, grade = running, "Sessions at work", Grade.STRONG
    elif running and not concurrency and not connected and running.rose(1.5, to=running.usual + 2 * SPARE):
        sessions, what, grade = running, "Sessions at work", Grade.FAIR  # they may be the benchmark's own
    else:
        return None
    own = f", and the benchmark has {concurrency:,}" if concurrency else ""
    evidence, charts = [f"{what} rose to {against(sessions)}{own}."], [sessions.chart]
    if work:
        evidence.append(f"The server's work for all of them came to {kept:.0%} of the usual.")
        charts.append(work.chart)
    grade = grade if kept >= 0.6 and is_sharp else Grade.FAIR
    return Sign(grade, database.host, database.instance, tuple(evidence), tuple(charts), ADVICE, is_sharp)


def _grew(sessions: MetricChange, beyond: float) -> bool:
    return sessions.rose(1, to=1.3 * beyond + SPARE)


SUSPECT = Suspect(
    "extra-load",
    "Extra load",
    "sessions that are not the benchmark's",
    examine,
    brings=(
        *("checkpoint", "write-burst", "io-saturation"),
        *("cpu-contention", "lock-wait", "server-unresponsive"),
    ),
)
