"""Sessions queue behind a lock that somebody holds."""

from collections.abc import Iterator

from apps.analysis.causes import disks
from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.contrast import MetricChange
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.wording import against, amount
from apps.analysis.quantities import duration

WAITERS = {
    "mysql.locks.metadata_waiters": "a table or metadata lock",
    "mysql.locks.row_waiters": "a row lock",
    "pg.waits.lock": "a lock",
}
COMMITTING = ("pg.waits.io", "pg.waits.lwlock", "mysql.redo.pending_fsyncs")
WAITED = "mysql.locks.row_wait_s_per_s"
MYSQL_ADVICE = (
    "Find the holder while it lasts: information_schema.INNODB_TRX for rows, SHOW PROCESSLIST for tables.",
    "Look for DDL, LOCK TABLES, a backup or a long transaction at that time.",
)
HOLDER_ADVICE = "Look for DDL or a long transaction at that time, and give it a lock_timeout."
PG_ADVICE = (
    "Find the holder with pg_blocking_pids(), or turn on log_lock_waits.",
    HOLDER_ADVICE,
)


def examine(case: Case) -> Iterator[Sign]:
    for database in case.measured():
        if sign := _seen_waiting(case, database) or _counted_afterwards(case, database):
            yield sign
    # A long wait is logged whatever holds the holder up, so it is no proof.
    for wait in case.events("lock-wait")[:1]:
        if not any(database.change(*WAITERS) for database in case.measured()):
            yield Sign(Grade.FAIR, wait.host, wait.instance, (wait.text,), (), (HOLDER_ADVICE,))


def _seen_waiting(case: Case, database: HostOrServer) -> Sign | None:
    known = filter(None, map(database.change, WAITERS))
    # On a hot row, nearly everybody waits at the best of times. But then the queue moves.
    risen = [
        one
        for one in known
        if one.rose(1.2, to=0.6) or (case.standstill and one.least > one.usual) or _few_left(database, one)
    ]
    if not risen:
        return None
    waiters = max(risen, key=lambda change: change.during - change.usual)
    is_postgres = waiters.chart.metric.startswith("pg.")
    busy = database.change("pg.sessions.active" if is_postgres else "mysql.threads_running")
    # Neither the holder nor MySQL's polling thread could have been waiting.
    share = waiters.during / max(busy.during - (1 if is_postgres else 2), 1) if busy else None
    if share is not None and share < 0.5:
        return None
    # Then the holder is itself held up in its commit, and the queue behind it is an effect.
    writers = map(database.change, COMMITTING)
    if sum(change.during for change in writers if change) >= 0.75:
        return None
    oldest = database.change("pg.sessions.oldest_transaction_s")
    held = bool(oldest and oldest.most >= max(1, 3 * oldest.high))
    lasted = waiters.samples > 1 or case.standstill
    # A queue that still moves may be one behind a slow disk.
    trusted = case.standstill or disks.is_watched(case.hosts[database.host])
    whole = lasted and trusted and case.window.kept < 0.9
    whole = whole and (share or 0) >= 0.7 and (held or waiters.rose(2, to=waiters.high + 1))
    grade = Grade.STRONG if whole else Grade.FAIR
    if not lasted and waiters.high > 0:
        grade = Grade.WEAK
    evidence = [f"Sessions waiting for {WAITERS[waiters.chart.metric]}: {against(waiters)}."]
    if busy:
        evidence.append(f"Sessions at work or waiting: {against(busy)}.")
    if oldest and held:
        evidence.append(f"The oldest transaction had been open for {duration(oldest.most)}.")
    charts = (waiters.chart, *([busy.chart] if busy else []))
    advice = PG_ADVICE if is_postgres else MYSQL_ADVICE
    # Only MySQL does not show whether the holder of a hot row is stuck in its commit.
    hot_row = waiters.chart.metric == "mysql.locks.row_waiters" and waiters.high > 0
    alone = whole and case.standstill and not hot_row
    return Sign(grade, database.host, database.instance, tuple(evidence), charts, advice, trusted, alone)


def _few_left(database: HostOrServer, waiters: MetricChange) -> bool:
    """Whether the sessions that do not wait fell by half. This shows a lock where most always wait."""
    busy = database.change("mysql.threads_running", "pg.sessions.active")
    if not busy or not waiters.rose(1, to=waiters.usual + 2):
        return False
    return busy.level - waiters.level <= (busy.usual - waiters.usual) / 2


def _counted_afterwards(case: Case, database: HostOrServer) -> Sign | None:
    """Looks for a rise in InnoDB's total time of row lock waits.

    InnoDB adds a wait up when it ends, so even a slow poll that missed the waiters sees it.
    """
    rate, waited_s = database.change(WAITED), database.total(WAITED, 0, 1)
    if not rate or not waited_s:
        return None
    length_s = case.window.length_s
    if waited_s < max(0.8 * length_s, 4 * rate.high * (length_s / rate.focus + 2)):
        return None
    evidence = f"Row lock waits added up to {duration(waited_s)} (usually {amount(rate.usual)} s a second)."
    grade = Grade.FAIR if waited_s >= 1.5 * length_s else Grade.WEAK
    return Sign(
        grade,
        database.host,
        database.instance,
        (evidence,),
        (rate.chart,),
        MYSQL_ADVICE,
        gains_by_repeats=False,
    )


SUSPECT = Suspect("lock-wait", "Lock wait", "a held lock", examine, events=("blocker", "lock-wait"))
