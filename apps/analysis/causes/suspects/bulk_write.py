"""A restore or a bulk load inserts far more rows than the benchmark does."""

import re
from collections.abc import Iterator

from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.suspects.servers import long_statements, rows_published_late
from apps.analysis.causes.wording import MIB, against, amount, speed

INSERTED = ("mysql.rows_inserted_per_s", "pg.rows_inserted_per_s")
LOGGED = ("mysql.redo.written_bytes_per_s", "pg.wal.written_bytes_per_s")
MIN_ROWS = 1000  # a second, above the usual
# Matches the statement that an event quotes.
LOADING = re.compile(r"“(COPY [^(].* FROM|INSERT .* SELECT|CREATE .*TABLE .* AS)\b", re.IGNORECASE)
ADVICE = (
    "Look for a restore, an import or a batch job at that time, and move it or limit its rate.",
    "Load in small transactions with pauses between them, so that flushing keeps up.",
)


def examine(case: Case) -> Iterator[Sign]:
    for database in case.measured():
        signs = filter(None, (_counted(case, database), _not_yet_counted(case, database)))
        if sign := max(signs, key=lambda one: one.grade, default=None):
            yield sign


def _counted(case: Case, database: HostOrServer) -> Sign | None:
    rows, logged = database.change(*INSERTED), database.change(*LOGGED)
    if not rows or not rows.rose(3, to=rows.usual + MIN_ROWS):
        return None
    evidence, charts = [f"The server inserted {against(rows, amount, 'rows a second')}."], [rows.chart]
    grade = Grade.FAIR
    if logged and logged.rose(2, to=0):
        grade = Grade.STRONG
        evidence.append(f"It wrote {against(logged, speed)} to its log.")
        charts.append(logged.chart)
    # More of the same transactions insert more too. So do temporary tables, which log nothing.
    if case.per_work(rows, database) < 3 or (logged and case.per_work(logged, database) < 2):
        grade = Grade.WEAK
    return Sign(grade, database.host, database.instance, tuple(evidence), tuple(charts), ADVICE)


def _not_yet_counted(case: Case, database: HostOrServer) -> Sign | None:
    """Looks for a load on PostgreSQL, whose WAL grows first and whose rows are counted later.

    Full-page writes swell the WAL too, so it is not enough alone.
    """
    logged = database.change(LOGGED[1])
    if not logged or not logged.rose(3, to=logged.usual + 4 * MIB) or case.per_work(logged, database) < 3:
        return None
    rows = rows_published_late(case, database, INSERTED[1], MIN_ROWS)
    if not rows and not any(map(LOADING.search, long_statements(case, database))):
        return None
    evidence = [f"The server wrote {against(logged, speed)} to its log."]
    evidence += (
        [f"It counted {amount(rows)} more inserted rows than usual, then or just after."] if rows else []
    )
    charts = (logged.chart, *database.charts(INSERTED[1]))
    grade = Grade.STRONG if rows else Grade.FAIR
    return Sign(grade, database.host, database.instance, tuple(evidence), charts, ADVICE)


SUSPECT = Suspect(
    "bulk-write",
    "Bulk write",
    "a restore or a bulk load",
    examine,
    brings=(
        *(
            "bulk-read",
            "expensive-query",
            "extra-load",
            "checkpoint",
            "dirty-page-writeback",
            "binlog-rotation",
        ),
        *("write-burst", "io-saturation", "cpu-contention", "lock-wait", "server-unresponsive", "network"),
    ),
    events=("long-statement", "blocker"),
)
