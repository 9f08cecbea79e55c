"""Reads statement statistics from the digests of performance_schema."""

import re

from apps.collectors.literals import MAX_READ_LENGTH
from apps.collectors.mysql.session import DENIED, MysqlRejected, MysqlSession
from apps.collectors.statements import Counts, NotCounted, StatementTally, Statistics

TABLE = "performance_schema.events_statements_summary_by_digest"
# Never QUERY_SAMPLE_TEXT, which has the literals.
DIGESTS = f"""
    SELECT schema_name, digest, CAST(LEFT(digest_text, {MAX_READ_LENGTH + 1}) AS BINARY),
           count_star, sum_timer_wait, first_seen
    FROM {TABLE}"""
PICOSECONDS_A_MS = 1e9
# A digest does not say whose it is. BenchHub's sessions have no default schema, and read no one's tables.
POLL = re.compile(
    r"(SHOW|SET) |SELECT (@@|`?UNIX_TIMESTAMP|`?CURRENT_USER|.* FROM `?(information|performance)_schema\b)",
    re.I | re.S,
)


def read_statements(session: MysqlSession) -> Statistics:
    if not session.rows("SELECT @@performance_schema")[0][0]:
        raise NotCounted("performance_schema is off.")
    try:
        rows = session.rows(DIGESTS)
    except MysqlRejected as error:
        if error.code not in DENIED:
            raise
        raise NotCounted(f"GRANT SELECT ON {TABLE} TO {session.account};") from None
    if not rows:  # the statement before would be there
        raise NotCounted("performance_schema's consumer statements_digest is off.")
    tallies, texts, overflow = {}, {}, 0
    for schema, digest, raw_text, calls, time_ps, first_seen in rows:
        if digest is None:
            overflow = calls
            continue
        key, text = f"{digest} {schema or ''}", (raw_text or b"").decode(errors="replace")
        tallies[key] = StatementTally(calls, time_ps / PICOSECONDS_A_MS, str(first_seen))
        if text and (schema or not POLL.match(text)):
            texts[key] = text
    prepared = sum(int(value) for _, value in session.rows("SHOW GLOBAL STATUS LIKE 'Com_stmt_execute'"))
    return Statistics(Counts(tallies, overflow=overflow, prepared=prepared), "mysql", texts)
