"""Turns status variables and InnoDB's metrics into a reading, by what the server has and not by version."""

import re
from collections.abc import Mapping

from apps.collectors.reading import RawReading

# Each metric comes from the first of these names that the server has.
GAUGES = {
    "uptime_s": "uptime",
    "threads_connected": "threads_connected",
    "threads_running": "threads_running",
    "checkpoint.age_bytes": "innodb_checkpoint_age log_lsn_checkpoint_age",
    "checkpoint.age_limit_bytes": "innodb_checkpoint_max_age innodb_redo_log_capacity_resized",
    "redo.capacity_bytes": "innodb_redo_log_capacity_resized",
    "redo.pending_fsyncs": "innodb_os_log_pending_fsyncs",
    "buffer_pool.total_pages": "innodb_buffer_pool_pages_total",
    "buffer_pool.free_pages": "innodb_buffer_pool_pages_free",
    "buffer_pool.dirty_pages": "innodb_buffer_pool_pages_dirty",
    "buffer_pool.dirty_bytes": "innodb_buffer_pool_bytes_dirty",
    "io.pending_fsyncs": "innodb_data_pending_fsyncs",
    "io.pending_reads": "innodb_data_pending_reads",
    "io.pending_writes": "innodb_data_pending_writes",
    "locks.row_waiters": "innodb_row_lock_current_waits",
    "purge.history_length": "innodb_history_list_length trx_rseg_history_len",
    "galera.receive_queue": "wsrep_local_recv_queue",
    "galera.send_queue": "wsrep_local_send_queue",
}
COUNTERS = {
    "queries_per_s": "questions",
    "commits_per_s": "com_commit",
    "rollbacks_per_s": "com_rollback",
    "selects_per_s": "com_select",
    "inserts_per_s": "com_insert",
    "updates_per_s": "com_update",
    "deletes_per_s": "com_delete",
    "slow_queries_per_s": "slow_queries",
    # MySQL's handler counts include temporary tables, such as the one that SHOW STATUS fills.
    "rows_inserted_per_s": "innodb_rows_inserted handler_write",
    "rows_updated_per_s": "innodb_rows_updated handler_update",
    "rows_deleted_per_s": "innodb_rows_deleted handler_delete",
    "rows_scanned_per_s": "handler_read_rnd_next",
    "disk_temp_tables_per_s": "created_tmp_disk_tables",
    "connections_per_s": "connections",
    "received_bytes_per_s": "bytes_received",
    "sent_bytes_per_s": "bytes_sent",
    "checkpoint.sync_waits_per_s": "log_on_file_space_waits buffer_flush_sync_waits",
    "redo.written_bytes_per_s": "innodb_lsn_current innodb_redo_log_current_lsn innodb_os_log_written",
    "redo.buffer_waits_per_s": "innodb_log_waits",
    "redo.fsyncs_per_s": "innodb_os_log_fsyncs",
    "buffer_pool.flushed_pages_per_s": "innodb_buffer_pool_pages_flushed",
    "buffer_pool.free_page_waits_per_s": "innodb_buffer_pool_wait_free",
    "buffer_pool.requests_per_s": "innodb_buffer_pool_read_requests",
    "buffer_pool.misses_per_s": "innodb_buffer_pool_reads",
    "io.read_bytes_per_s": "innodb_data_read",
    "io.fsyncs_per_s": "innodb_data_fsyncs",
    "locks.row_waits_per_s": "innodb_row_lock_waits",
    "locks.row_wait_s_per_s": "innodb_row_lock_time",
    "locks.table_waits_per_s": "table_locks_waited",
    "locks.deadlocks_per_s": "innodb_deadlocks lock_deadlocks",
    "locks.timeouts_per_s": "lock_timeouts",
    "binlog.written_bytes_per_s": "binlog_bytes_written",
    "galera.paused_pct": "wsrep_flow_control_paused_ns",
    "galera.pauses_sent_per_s": "wsrep_flow_control_sent",
    "galera.pauses_received_per_s": "wsrep_flow_control_recv",
    "galera.conflicts_per_s": "wsrep_local_cert_failures",
}
SCALES = {"innodb_row_lock_time": 1e-3, "wsrep_flow_control_paused_ns": 100 / 1e9}
INNODB_METRICS = (
    "log_lsn_checkpoint_age",
    "trx_rseg_history_len",
    "buffer_flush_sync_waits",
    "log_on_file_space_waits",
    "lock_deadlocks",
    "lock_timeouts",
)
# MariaDB's Rows_read grows only when a statement ends, and these while it runs.
ROW_READS = tuple(
    f"handler_read_{way}" for way in ("first", "last", "key", "next", "prev", "rnd", "rnd_next")
)
CURRENT_LSN, CHECKPOINT_LSN = "innodb_redo_log_current_lsn", "innodb_redo_log_checkpoint_lsn"
BINLOG_USES = ("binlog_cache_use", "binlog_stmt_cache_use")
REDO, PADDED_REDO = "mysql.redo.written_bytes_per_s", "mysql.redo.padded_bytes_per_s"
BINLOG, BINLOG_COMMITS = "mysql.binlog.written_bytes_per_s", "mysql.binlog.commits_per_s"
PAGE_WRITES = ("innodb_pages_written", "innodb_dblwr_pages_written")
DATA_WRITTEN = "mysql.io.written_bytes_per_s"
# binlog.000012, or binlog-000012.ibb where InnoDB writes it
BINLOG_NAME = re.compile(r".*[.-](\d{1,18})(?:\.ibb)?", re.ASCII)
STATUS_VARIABLES = sorted(
    {name for names in (GAUGES | COUNTERS).values() for name in names.split()}.difference(INNODB_METRICS)
    | {
        *ROW_READS,
        *BINLOG_USES,
        *PAGE_WRITES,
        CURRENT_LSN,
        CHECKPOINT_LSN,
        "innodb_data_written",
        "innodb_page_size",
        "uptime_since_flush_status",
        "wsrep_cluster_size",
    }
)
# Above this, an unsigned gauge has been taken below zero.
UNDERFLOW = 2**63


def status_reading(values: Mapping[str, float]) -> RawReading:
    reading = RawReading(_picked(GAUGES, values), _picked(COUNTERS, values))
    # FLUSH STATUS resets some counters, which may have passed their old values by the next poll.
    reading.uptime_s = values.get("uptime_since_flush_status", values.get("uptime"))
    gauges = reading.gauges
    if CURRENT_LSN in values and CHECKPOINT_LSN in values:
        gauges.setdefault("mysql.checkpoint.age_bytes", max(0, values[CURRENT_LSN] - values[CHECKPOINT_LSN]))
    if all(name in values for name in ROW_READS):
        reading.counters["mysql.rows_read_per_s"] = sum(values[name] for name in ROW_READS)
    if uses := [values[name] for name in BINLOG_USES if name in values]:
        reading.counters[BINLOG_COMMITS] = sum(uses)
    if REDO in reading.counters and not values.keys() & {"innodb_lsn_current", CURRENT_LSN}:
        reading.counters[PADDED_REDO] = reading.counters[REDO]
    if (written := _data_written(values)) is not None:
        reading.counters[DATA_WRITTEN] = written
    if nodes := values.get("wsrep_cluster_size"):  # MariaDB says 0 when Galera is off
        gauges["mysql.galera.cluster_size"] = nodes
    return reading


def _data_written(values: Mapping[str, float]) -> float | None:
    """Returns the bytes written to tablespaces and the doublewrite buffer.

    That is Innodb_data_written only on MariaDB from 10.5, which alone has both the LSN and the binlog's
    bytes. Elsewhere it includes redo, with more padding than any counter shows, so the pages are counted.
    """
    if {"innodb_data_written", "innodb_lsn_current", "binlog_bytes_written"} <= values.keys():
        return values["innodb_data_written"]
    if {"innodb_page_size", *PAGE_WRITES} <= values.keys():
        return values["innodb_page_size"] * sum(values[name] for name in PAGE_WRITES)
    return None


def binlog_number(file_name: str) -> int | None:
    found = BINLOG_NAME.fullmatch(file_name)
    return int(found[1]) if found else None


def add_shares(reading: RawReading) -> None:
    gauges = reading.gauges
    for share, part, whole in (
        ("checkpoint.age_pct", "checkpoint.age_bytes", "checkpoint.age_limit_bytes"),
        ("buffer_pool.dirty_pct", "buffer_pool.dirty_pages", "buffer_pool.total_pages"),
    ):
        if f"mysql.{part}" in gauges and gauges.get(f"mysql.{whole}"):
            gauges[f"mysql.{share}"] = 100 * gauges[f"mysql.{part}"] / gauges[f"mysql.{whole}"]


def checkpoint_age_bytes(engine_status: str) -> int | None:
    current, checkpoint = current_lsn(engine_status), _lsn("Last checkpoint at", engine_status)
    return None if current is None or checkpoint is None else max(0, current - checkpoint)


def current_lsn(engine_status: str) -> int | None:
    return _lsn("Log sequence number", engine_status)


def _lsn(label: str, engine_status: str) -> int | None:
    """Returns an LSN from SHOW ENGINE INNODB STATUS: the last match, since quoted queries come earlier."""
    found = re.findall(rf"^{label} +(\d+)$", engine_status, re.MULTILINE)
    return int(found[-1]) if found else None


def _picked(table: Mapping[str, str], values: Mapping[str, float]) -> dict[str, float]:
    picked = {}
    for metric, names in table.items():
        name = next((name for name in names.split() if name in values), None)
        if name and 0 <= values[name] < UNDERFLOW:
            picked[f"mysql.{metric}"] = values[name] * SCALES.get(name, 1)
    return picked
