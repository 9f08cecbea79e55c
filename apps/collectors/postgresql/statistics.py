"""The statements that read the counters, as each version spells them. Each gives one row at most.

A column named "pg.…_per_s" is a counter, and any other "pg.…" a gauge. NULL means unknown.
"""

from collections.abc import Iterable
from functools import cache

from apps.collectors.postgresql.replication import REPLICAS, STANDBY

DATABASES = """
    SELECT sum(xact_commit) AS "pg.commits_per_s",
           sum(xact_rollback) AS "pg.rollbacks_per_s",
           sum(tup_fetched) AS "pg.rows_fetched_per_s",
           sum(tup_returned) AS "pg.rows_scanned_per_s",
           sum(tup_inserted) AS "pg.rows_inserted_per_s",
           sum(tup_updated) AS "pg.rows_updated_per_s",
           sum(tup_deleted) AS "pg.rows_deleted_per_s",
           sum(temp_bytes) AS "pg.temp_bytes_per_s",
           sum(deadlocks) AS "pg.locks.deadlocks_per_s",
           sum(blks_hit) AS "pg.buffers.hits_per_s",
           sum(blks_read) AS "pg.buffers.misses_per_s",
           sum(blk_read_time / 1000) FILTER (WHERE current_setting('track_io_timing')::bool)
               AS "pg.io.read_s_per_s",
           sum(blk_write_time / 1000) FILTER (WHERE current_setting('track_io_timing')::bool)
               AS "pg.io.write_s_per_s",
           concat_ws(' ', sum(datid::int8), max(stats_reset)) AS life_of_databases
    FROM pg_stat_database WHERE current_setting('track_counts')::bool"""
SERVER = """
    SELECT extract(epoch FROM clock_timestamp()) AS clock_s,
           extract(epoch FROM clock_timestamp() - pg_postmaster_start_time()) AS "pg.uptime_s",
           concat_ws(' ', pg_postmaster_start_time(), pg_is_in_recovery()) AS life_of_server,
           pg_is_in_recovery()::int AS "pg.replication.is_replica" """
WAL_LIMIT = """SELECT pg_size_bytes(current_setting('max_wal_size')) AS "pg.checkpoint.age_limit_bytes" """
WAL_POSITION = """
    SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - '0/0'
               AS "pg.wal.written_bytes_per_s" """
CHECKPOINTS_BEFORE_17 = """
    SELECT checkpoints_timed AS "pg.checkpoint.timed_per_s",
           checkpoints_req AS "pg.checkpoint.requested_per_s",
           checkpoint_write_time / 1000 AS "pg.checkpoint.write_s_per_s",
           checkpoint_sync_time / 1000 AS "pg.checkpoint.sync_s_per_s",
           buffers_checkpoint AS "pg.buffers.checkpointer_writes_per_s",
           buffers_backend AS "pg.buffers.backend_writes_per_s",
           buffers_backend_fsync AS "pg.buffers.backend_fsyncs_per_s"
    FROM pg_stat_bgwriter"""
CHECKPOINTS = """
    SELECT num_timed + restartpoints_timed AS "pg.checkpoint.timed_per_s",
           num_requested + restartpoints_req AS "pg.checkpoint.requested_per_s",
           write_time / 1000 AS "pg.checkpoint.write_s_per_s",
           sync_time / 1000 AS "pg.checkpoint.sync_s_per_s",
           buffers_written AS "pg.buffers.checkpointer_writes_per_s",
           stats_reset::text AS life_of_checkpointer
    FROM pg_stat_checkpointer"""
BACKGROUND_WRITER = """
    SELECT buffers_clean AS "pg.buffers.bgwriter_writes_per_s", stats_reset::text AS life_of_bgwriter
    FROM pg_stat_bgwriter"""
BACKEND_IO = """
    SELECT sum(writes) AS "pg.buffers.backend_writes_per_s", sum(fsyncs) AS "pg.buffers.backend_fsyncs_per_s",
           max(stats_reset)::text AS life_of_io
    FROM pg_stat_io WHERE object = 'relation' AND backend_type NOT IN ('checkpointer', 'background writer')"""
WAL = """
    SELECT wal_records AS "pg.wal.records_per_s", wal_fpi AS "pg.wal.full_pages_per_s",
           wal_buffers_full AS "pg.wal.buffers_full_per_s", stats_reset::text AS life_of_wal
    FROM pg_stat_wal"""
WAL_SYNCS_BEFORE_18 = 'SELECT wal_sync AS "pg.wal.fsyncs_per_s" FROM pg_stat_wal'
WAL_SYNCS = """SELECT sum(fsyncs) AS "pg.wal.fsyncs_per_s" FROM pg_stat_io WHERE object = 'wal'"""
REDO = "SELECT redo_lsn - '0/0' AS redo_position FROM pg_control_checkpoint()"
SESSIONS = """
    SELECT json_agg(groups) AS sessions, pg_has_role('pg_read_all_stats', 'usage') AS sees_everyone FROM (
        SELECT backend_type, state, wait_event_type, wait_event, count(*),
               extract(epoch FROM clock_timestamp() - min(xact_start)) AS oldest_s,
               extract(epoch FROM clock_timestamp() - min(query_start)) AS statement_s
        FROM pg_stat_activity WHERE pid <> pg_backend_pid() GROUP BY 1, 2, 3, 4
    ) AS groups"""


@cache
def parts_of(version: int) -> dict[str, str]:
    """Returns that version's statements, each under the name that a warning gives its metrics."""
    parts = {
        "The server's uptime and role": SERVER,
        "Transactions, rows and buffer reads": DATABASES,
        "Sessions, waits and locks": SESSIONS,
        "The background writer's counts": BACKGROUND_WRITER,
        "Checkpoint counts": CHECKPOINTS if version >= 17 else CHECKPOINTS_BEFORE_17,
        "The metrics of max_wal_size": WAL_LIMIT,
        "WAL bytes and the checkpoint age": WAL_POSITION,
        "The checkpoint's position and age": REDO,
        "Connected replicas": REPLICAS,
        "The standby's state and lag": STANDBY,
    }
    if version >= 14:
        parts |= {"WAL records": WAL, "WAL fsyncs": WAL_SYNCS if version >= 18 else WAL_SYNCS_BEFORE_18}
    return parts | ({"Writes by backends": BACKEND_IO} if version >= 17 else {})


def as_one(statements: Iterable[str]) -> str:
    """Joins the statements into one that gives one row, with NULL in the columns of any that gives none."""
    joins = (
        f" LEFT JOIN ({statement}) AS part_{number} ON true" for number, statement in enumerate(statements)
    )
    return "SELECT * FROM (SELECT) AS start" + "".join(joins)
