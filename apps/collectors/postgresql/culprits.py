"""Finds blockers and long-running statements in pg_stat_activity."""

import time
from dataclasses import replace
from typing import Any

from apps.collectors.culprits import LONG_S, Activity, CulpritSighting, sightings
from apps.collectors.literals import without_literals
from apps.collectors.postgresql.session import PostgresqlSession

# As bytes, since a statement is kept in the encoding of its own database.
SESSIONS = """
    SELECT pid, usename, backend_type, state, wait_event_type, wait_event, textsend(query) AS query,
           extract(epoch FROM clock_timestamp() - query_start)::float8 AS age_s,
           CASE WHEN wait_event_type = 'Lock' THEN pg_blocking_pids(pid) END AS blockers
    FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND query_start IS NOT NULL AND backend_type <> 'parallel worker'"""


def find_culprits(session: PostgresqlSession) -> list[CulpritSighting]:
    rows = {row["pid"]: row for row in session.rows(SESSIONS)}
    blockers = {pid: row["blockers"] for pid, row in rows.items() if row["blockers"]}
    found = sightings([_activity(row) for row in rows.values()], blockers, time.time())
    statements = (rows[seen.session]["query"].decode(errors="replace") for seen in found)
    return [
        replace(seen, statement=without_literals(statement, "postgresql"))
        for seen, statement in zip(found, statements, strict=True)
    ]


def _activity(row: dict[str, Any]) -> Activity:
    age_s = max(row["age_s"], 0)
    # Replication and autovacuum are long by nature, but may hold a lock all the same.
    is_long = age_s >= LONG_S and row["backend_type"] == "client backend"
    activity = Activity(row["pid"], row["usename"] or "", "working", age_s, is_long)
    if row["wait_event_type"] == "Lock":
        return replace(activity, state="waiting")
    if row["state"] != "active":
        return replace(activity, state="idle")
    return replace(activity, state="sleeping") if row["wait_event"] == "PgSleep" else activity
