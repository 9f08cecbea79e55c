"""Statements that are not the benchmark's take the server's CPU."""

from collections.abc import Iterator

from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.contrast import MetricChange
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.suspects.servers import FAR_MORE_CPU, long_statements, own_cpu, sent_more
from apps.analysis.causes.wording import against, amount, pct

EFFORT = {
    "mysql.rows_scanned_per_s": "It scanned {} rows",
    "pg.rows_scanned_per_s": "It scanned {} rows",
    "mysql.buffer_pool.requests_per_s": "It asked the buffer pool for {} pages",
    "pg.buffers.hits_per_s": "It used {} cached pages",
}
BUSY_PCT = 75  # with more room than this, an expensive statement takes nothing from the others
ADVICE = (
    "Find the statement: SHOW PROCESSLIST or the slow query log, pg_stat_activity or pg_stat_statements.",
    "Give it an index or a better plan, run it on a replica, or limit it with a statement timeout.",
)


def examine(case: Case) -> Iterator[Sign]:
    for database in case.measured():
        if sign := _examine(case, database, case.hosts[database.host]):
            yield sign


def _examine(case: Case, database: HostOrServer, host: HostOrServer) -> Sign | None:
    busy, own = host.change("cpu.busy_pct"), own_cpu(host, database)
    cpu = own or busy
    if not cpu or (busy or cpu).undiluted < BUSY_PCT or cpu.level < 0.9 * cpu.usual:
        return None
    is_seen = bool(long_statements(case, database))
    # Where other programs have most of the CPUs, the statements may still have taken the server's share.
    is_minor = bool(own and busy and own.level < 0.4 * busy.level)
    # More sessions also make each transaction cost somewhat more CPU.
    has_more_work = (database.work_kept or 0) >= max(1, 1.5 * case.window.kept)
    if case.per_work(cpu, database) < (FAR_MORE_CPU if has_more_work else 1.8) or (is_minor and not is_seen):
        return None
    effort = _effort(case, database)
    # Without either, the server may as well be spinning on a mutex.
    if effort or is_seen:
        # A dump costs CPU too, and at a standstill every statement is long.
        is_in_doubt = is_minor or sent_more(case, database, host) or (case.standstill and not effort)
        grade = Grade.STRONG if own and not is_in_doubt else Grade.FAIR
    elif own:
        grade = Grade.FAIR if own.rose(1, to=own.usual + 10) else Grade.WEAK
    else:
        return None
    whose = "The server's own processes took" if own else "The host used"
    evidence = [f"{whose} {against(cpu, pct, 'of the CPUs')}, far more for each transaction."]
    if effort:
        counted = EFFORT[effort.chart.metric].format(amount(effort.level))
        evidence.append(f"{counted} a second (usually {amount(effort.usual)}).")
    charts = tuple(one.chart for one in (cpu, effort) if one)
    return Sign(grade, database.host, database.instance, tuple(evidence), charts, ADVICE)


def _effort(case: Case, database: HostOrServer) -> MetricChange | None:
    changes = filter(None, map(database.change, EFFORT))
    return next(
        (one for one in changes if one.rose(2, to=10_000) and case.per_work(one, database) >= 3), None
    )


SUSPECT = Suspect(
    "expensive-query",
    "Expensive query",
    "statements that took the server's CPU",
    examine,
    brings=("cpu-contention", "lock-wait", "server-unresponsive"),
    events=("long-statement",),
)
