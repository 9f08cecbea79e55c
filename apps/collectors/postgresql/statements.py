"""Reads statement statistics from pg_stat_statements."""

import re

from apps.collectors.literals import MAX_READ_LENGTH
from apps.collectors.postgresql.session import DENIED, PostgresqlRejected, PostgresqlSession
from apps.collectors.statements import Counts, NotCounted, StatementTally, Statistics

EXTENSION = """
    SELECT extnamespace::regnamespace::text AS schema, string_to_array(extversion, '.')::int[] AS version,
           pg_has_role('pg_read_all_stats', 'usage') AS sees_everyone
    FROM pg_extension WHERE extname = 'pg_stat_statements'"""
# As bytes, since another database's text may be in any encoding.
ENTRIES = f"""
    SELECT concat_ws(' ', userid, dbid, queryid) AS key, calls, {{time}} AS time_ms, {{since}} AS since,
           pg_get_userbyid(userid) = current_user AS is_own_role,
           substring(textsend(query) FOR {4 * MAX_READ_LENGTH + 1}) AS text
    FROM {{schema}}.pg_stat_statements WHERE {{is_top_level}}"""
LOSSES = "SELECT dealloc, extract(epoch FROM stats_reset)::text AS life FROM {}.pg_stat_statements_info"
NOT_LOADED = "55000"
OFF = "pg_stat_statements is not loaded, or not created in the source's database."
# The benchmark may use the same role, so that alone does not make a statement BenchHub's.
POLL = re.compile(
    r"^\s*SET (LOCAL|TRANSACTION READ ONLY)|\bbenchhub_\d"
    r"|\bpg_(stat_|settings|database|tablespace|class|control_|ls_waldir|has_role|backend_pid|extension)"
    r"|\bpg_(is_in_recovery|size_bytes)"
)


def read_statements(session: PostgresqlSession) -> Statistics:
    if not (found := session.rows(EXTENSION)):
        raise NotCounted(OFF)
    schema, version = found[0]["schema"], found[0]["version"]
    if not found[0]["sees_everyone"]:
        raise NotCounted(session.grant)
    entries = ENTRIES.format(
        schema=schema,
        time="total_plan_time + total_exec_time" if version >= [1, 8] else "total_time",
        since="extract(epoch FROM stats_since)::text" if version >= [1, 11] else "''",
        # The time of a statement within a function is also in that of its caller.
        is_top_level="toplevel" if version >= [1, 9] else "true",
    )
    try:
        rows = session.rows(entries)
        losses = session.rows(LOSSES.format(schema))[0] if version >= [1, 9] else {}
    except PostgresqlRejected as error:
        if error.state not in (NOT_LOADED, DENIED):
            raise
        raise NotCounted(OFF if error.state == NOT_LOADED else f"{error}.") from None
    tallies = {row["key"]: StatementTally(row["calls"], row["time_ms"], row["since"]) for row in rows}
    texts = {}
    for row in rows:
        text = (row["text"] or b"").decode(errors="replace")
        if text and not (row["is_own_role"] and POLL.search(text)):
            texts[row["key"]] = text
    return Statistics(Counts(tallies, losses.get("life", ""), losses.get("dealloc", 0)), "postgresql", texts)
