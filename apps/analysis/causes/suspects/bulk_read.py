"""A backup or a large scan reads far more than the benchmark does."""

from collections.abc import Iterator

from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.contrast import MetricChange
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.suspects.servers import long_statements, own_cpu, rows_published_late, sent_more
from apps.analysis.causes.wording import MIB, against, amount, speed

SCANNED = ("mysql.rows_scanned_per_s", "pg.rows_scanned_per_s")
MIN_ROWS = 10_000  # a second
# Fewer from the cache burden no server, and may be a monitor's own queries.
MANY_ROWS = 50_000
ADVICE = (
    "Look for a dump, a backup or a report at that time. Run it on a replica, or limit its rate.",
    "Give mysqldump --single-transaction, so that it locks no tables. Index a query that scans.",
)


def examine(case: Case) -> Iterator[Sign]:
    for database in case.measured():
        host = case.hosts[database.host]
        scanned = database.change(*SCANNED)
        if scanned and scanned.rose(4, to=MIN_ROWS) and (sign := _scan(case, database, host, scanned)):
            yield sign
        if sign := _not_yet_counted(case, database, host):
            yield sign
    for host in case.hosts.values():
        read = host.change("disk.read_bytes_per_s")
        # A copy of the files counts no rows.
        if read and read.rose(4, to=read.usual + 20 * MIB) and not case.servers_idle:
            running = [one for one in case.events("long-statement") if one.host == host.host]
            grade, instance = (Grade.FAIR, running[0].instance) if running else (Grade.WEAK, "")
            evidence = (f"The disks read {against(read, speed)}.",)
            yield Sign(grade, host.host, instance, evidence, (read.chart,), ADVICE)


def _scan(case: Case, database: HostOrServer, host: HostOrServer, scanned: MetricChange) -> Sign | None:
    """Grades a rise in scanned rows by the bytes read and sent.

    Rows that neither come from storage nor leave the server only cost CPU, as any expensive query does.
    """
    read, sent = _read(case, database, host), sent_more(case, database, host)
    if not read and not sent:
        return None
    cpu = own_cpu(host, database)
    if read and sent:
        grade = Grade.STRONG
    elif sent:
        grade = Grade.FAIR if scanned.level >= MANY_ROWS else Grade.WEAK
    else:
        grade = Grade.FAIR if not (cpu and cpu.rose(3, to=50)) or (read and read.ratio >= 4) else Grade.WEAK
    evidence = [f"The server scanned {against(scanned, amount, 'rows a second')}."]
    evidence += [f"It read {against(read, speed)} from storage."] if read else []
    evidence += [f"It sent {against(sent, speed)}."] if sent else []
    charts = tuple(one.chart for one in (scanned, read, sent) if one)
    return Sign(grade, database.host, database.instance, tuple(evidence), charts, ADVICE)


def _not_yet_counted(case: Case, database: HostOrServer, host: HostOrServer) -> Sign | None:
    """Looks for a dump on PostgreSQL, which sends its rows first and counts them later."""
    logged, sent = database.change("pg.wal.written_bytes_per_s"), sent_more(case, database, host)
    # What passes over loopback may as well be going in.
    if not logged or logged.rose(2, to=logged.usual + MIB) or not sent:
        return None
    rows = rows_published_late(case, database, SCANNED[1], MANY_ROWS)
    if not rows and not long_statements(case, database):
        return None
    read = _read(case, database, host)
    evidence = [f"The host sent {against(sent, speed)}."]
    evidence += [f"It read {against(read, speed)} from storage."] if read else []
    evidence += (
        [f"The server counted {amount(rows)} more scanned rows than usual, then or just after."]
        if rows
        else []
    )
    charts = (*(one.chart for one in (sent, read) if one), *database.charts(SCANNED[1]))
    grade = Grade.STRONG if rows and read else Grade.FAIR
    return Sign(grade, database.host, database.instance, tuple(evidence), charts, ADVICE)


def _read(case: Case, database: HostOrServer, host: HostOrServer) -> MetricChange | None:
    loads = (database.change("mysql.io.read_bytes_per_s"), host.change("disk.read_bytes_per_s"))
    read = next((one for one in loads if one and one.level >= max(1.3 * one.usual, 2 * MIB)), None)
    return read if read and case.per_work(read, database) >= 3 else None


SUSPECT = Suspect(
    "bulk-read",
    "Bulk read",
    "a backup or a large scan",
    examine,
    brings=(
        "expensive-query",
        "extra-load",
        "io-saturation",
        "cpu-contention",
        "lock-wait",
        "server-unresponsive",
        "network",
    ),
    events=("long-statement", "blocker"),
)
