"""Finds blockers and long-running statements in the process list and the lock tables."""

import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from apps.collectors.culprits import LONG_S, Activity, CulpritSighting, sightings
from apps.collectors.literals import MAX_READ_LENGTH, without_literals
from apps.collectors.mysql.metadata_locks import METADATA_WAIT, metadata_blockers, metadata_holders
from apps.collectors.mysql.session import MysqlSession, Rows

STATEMENT_COMMANDS = ("Query", "Execute")
# As bytes, since a statement may hold any.
TEXT = f"CAST(LEFT({{}}, {MAX_READ_LENGTH + 1}) AS BINARY)"
SESSIONS = f"""
    SELECT id, user, command, {{}}, state, {TEXT.format("info")} FROM information_schema.processlist
    WHERE id <> CONNECTION_ID() AND command NOT IN ('Daemon', 'Binlog Dump', 'Binlog Dump GTID')"""
TRANSACTIONS = """
    SELECT trx_mysql_thread_id, trx_id, trx_requested_lock_id, trx_started, trx_wait_started
    FROM information_schema.innodb_trx WHERE trx_lock_structs > 0"""
ROW_WAITS = (
    "SELECT DISTINCT requested_lock_id, blocking_trx_id FROM information_schema.innodb_lock_waits",
    "SELECT DISTINCT requesting_engine_lock_id, blocking_engine_transaction_id"
    " FROM performance_schema.data_lock_waits",  # from MySQL 8
)
LAST_STATEMENTS = f"""
    SELECT processlist_id, {TEXT.format("sql_text")} FROM performance_schema.events_statements_current
    JOIN performance_schema.threads USING (thread_id) WHERE processlist_id IN ({{}})"""


def long_from_s(session: MysqlSession) -> int:
    """Returns the age from which a statement counts as long.

    MySQL subtracts whole seconds of the clock, so a statement of a millisecond may show 1.
    """
    return LONG_S if session.is_mariadb else LONG_S + 1


def find_culprits(session: MysqlSession) -> list[CulpritSighting]:
    # First, so that a session that has just got its lock is not taken for one long at work.
    transactions = session.rows(TRANSACTIONS)
    rows = session.rows(SESSIONS.format("time_ms / 1000" if session.is_mariadb else "time"))
    now_s = time.time()
    row_waiters = {owner for owner, _, wanted, *_ in transactions if wanted}
    metadata_waiters = {owner for owner, *_, state, _ in rows if METADATA_WAIT.fullmatch(state or "")}
    activities = []
    for owner, user, command, age_s, state, _ in rows:
        is_long = command in STATEMENT_COMMANDS and age_s >= long_from_s(session)
        activity = Activity(owner, user, "working", max(float(age_s), 0), is_long)
        if owner in row_waiters or owner in metadata_waiters or state == "User lock":
            activity = replace(activity, state="waiting")
        elif command == "Sleep" or state == "User sleep":
            activity = replace(activity, state="idle" if command == "Sleep" else "sleeping")
        activities.append(activity)

    blockers = _row_blockers(session, transactions) if row_waiters else {}
    blockers |= metadata_blockers(session) if metadata_waiters else {}
    inferred = set()
    waiting = {one.session for one in activities if one.state == "waiting"}
    # A chain of waits ends at a session that does not wait. Where only one could be that, it is named.
    if row_waiters and not row_waiters & blockers.keys():
        first_wait = min(waits_from for *_, waits_from in transactions if waits_from)
        older = {owner for owner, _, _, began, _ in transactions if began <= first_wait}
        inferred |= _infer_blocker(older - waiting, row_waiters, blockers)
    if metadata_waiters and not metadata_waiters & blockers.keys():
        holders = metadata_holders(session)
        possible = {one.session for one in activities} if holders is None else holders
        possible -= waiting
        if len(possible) > 1:
            possible &= began_with_wait(metadata_waiters, activities, within_s=long_from_s(session) / 2)
        inferred |= _infer_blocker(possible, metadata_waiters, blockers)

    found = sightings(activities, blockers, now_s, inferred)
    statements = {owner: statement for owner, *_, statement in rows}
    if idle := ", ".join(str(seen.session) for seen in found if seen.is_idle):
        statements |= dict(session.rows_if_allowed(LAST_STATEMENTS.format(idle)) or ())
    return [replace(seen, statement=_shown(statements[seen.session])) for seen in found]


def _row_blockers(session: MysqlSession, transactions: Rows) -> dict[int, set[int]]:
    owners, askers = defaultdict(list), defaultdict(list)
    for owner, transaction, wanted, *_ in transactions:
        owners[str(transaction)].append(owner)
        askers[wanted].append(owner)
    waits = session.rows_if_allowed(ROW_WAITS[0]) or session.rows_if_allowed(ROW_WAITS[1]) or ()
    blockers = defaultdict(set)
    for wanted, transaction in waits:
        # MariaDB gives the id 0 to every transaction that has not written.
        if len(holders := owners[str(transaction)]) == 1:
            for waiter in askers[wanted]:
                blockers[waiter].update(holders)
    return dict(blockers)


def began_with_wait(waiters: Collection[int], activities: list[Activity], within_s: float) -> set[int]:
    """Returns the sessions whose statement or idle time began just as the first waiter began to wait."""
    waited_s = max(one.age_s for one in activities if one.session in waiters)
    return {one.session for one in activities if abs(one.age_s - waited_s) <= within_s}


def _infer_blocker(possible: set[int], waiters: Collection[int], blockers: dict[int, set[int]]) -> set[int]:
    """Records the only possible session as the waiters' blocker, and returns it. Otherwise, none."""
    if len(possible) != 1:
        return set()
    blockers.update(dict.fromkeys(waiters, possible))
    return possible


def _shown(statement: bytes | None) -> str:
    return without_literals((statement or b"").decode(errors="replace"), "mysql")
