// The charts of the host page: a title, then each metric with its label. Those of a chart share a unit.
// A name that ends in a colon stands for that quantity of every disk, schema and so on.

export const SECTIONS = {
  Memory: {
    "Dirty pages and the kernel's thresholds": {
      "mem.Dirty": "Dirty",
      "mem.Writeback": "Being written",
      "mem.dirty_background_threshold": "Writeback starts",
      "mem.dirty_throttle_threshold": "Writers slow",
      "mem.dirty_threshold": "Writers block",
    },
    "Memory use": {
      "mem.used": "In use",
      "mem.Cached": "Page cache",
      "mem.MemFree": "Free",
      "mem.swap_used": "Swap",
      "mem.MemTotal": "Total",
    },
  },
  CPU: {
    "CPU time": {
      "cpu.user_pct": "User",
      "cpu.system_pct": "System",
      "cpu.iowait_pct": "I/O wait",
      "cpu.steal_pct": "Steal",
      "cpu.nice_pct": "Nice",
    },
    Load: {
      "load.1m": "1 minute",
      "load.5m": "5 minutes",
      "procs.blocked": "Waiting for I/O",
      "cpu.count": "CPUs",
    },
    "Time that some tasks wait": {
      "pressure.cpu_some_pct": "For CPU",
      "pressure.io_some_pct": "For I/O",
      "pressure.memory_some_pct": "For memory",
    },
  },
  "Disks and network": {
    "Disk traffic": { "disk.read_bytes_per_s": "Read", "disk.written_bytes_per_s": "Written" },
    "Disk busy": { "disk.busy_pct:": "" },
    "Disk latency": { "disk.read_latency_ms:": "Read", "disk.write_latency_ms:": "Write" },
    Network: { "net.received_bytes_per_s": "Received", "net.sent_bytes_per_s": "Sent" },
  },
  "MySQL and MariaDB": {
    Statements: {
      "mysql.queries_per_s": "All",
      "mysql.selects_per_s": "SELECT",
      "mysql.updates_per_s": "UPDATE",
      "mysql.inserts_per_s": "INSERT",
      "mysql.commits_per_s": "COMMIT",
    },
    Sessions: {
      "mysql.threads_connected": "Connected",
      "mysql.threads_running": "Running",
      "mysql.locks.row_waiters": "Row lock wait",
      "mysql.locks.metadata_waiters": "Table lock wait",
    },
    "Checkpoint age": { "mysql.checkpoint.age_bytes": "Age", "mysql.checkpoint.age_limit_bytes": "Limit" },
    "Dirty share of the buffer pool": { "mysql.buffer_pool.dirty_pct": "Dirty" },
    "Reads and writes": {
      "mysql.redo.written_bytes_per_s": "Redo",
      "mysql.binlog.written_bytes_per_s": "Binlog",
      "mysql.io.written_bytes_per_s": "Data written",
      "mysql.io.read_bytes_per_s": "Data read",
    },
    "Purge lag": { "mysql.purge.history_length": "History list length" },
    "Galera flow control": { "mysql.galera.paused_pct": "Time paused" },
    "Replication lag": { "mysql.replication.lag_s": "Lag", "mysql.replication.lag_s:": "Channel" },
  },
  PostgreSQL: {
    Transactions: { "pg.commits_per_s": "Commits", "pg.rollbacks_per_s": "Rollbacks" },
    "Sessions and waits": {
      "pg.sessions.active": "Active",
      "pg.waits.lock": "Lock",
      "pg.waits.lwlock": "LWLock",
      "pg.waits.io": "I/O",
      "pg.autovacuum.workers": "Autovacuum",
    },
    "WAL since the last checkpoint": {
      "pg.checkpoint.age_bytes": "WAL",
      "pg.checkpoint.age_limit_bytes": "max_wal_size",
    },
    "WAL written": { "pg.wal.written_bytes_per_s": "WAL" },
    "Standby lag": { "pg.replication.lag_s": "Lag" },
  },
  Growth: {
    "Free space": { "fs.free_bytes:": "", "mysql.tablespace.room_bytes:": "Tablespace" },
    "MySQL data and indexes": {
      "mysql.storage.total_size_gb": "Total",
      "mysql.storage.data_size_gb": "Data",
      "mysql.storage.index_size_gb": "Indexes",
    },
    "Largest schemas": { "mysql.schema.total_bytes:": "" },
    "InnoDB tablespace use": { "mysql.storage.innodb_tablespace_utilization_perc": "Used" },
    "Largest PostgreSQL databases": { "pg.database.total_bytes:": "" },
  },
};

// Drawn dashed, as levels that the other lines are read against.
export const LIMIT = /_threshold$|_limit_bytes$|^mem\.MemTotal$|^cpu\.count$/;

// The values on top of the page.
export const PRESENT = [
  "cpu.busy_pct",
  "load.1m",
  "mem.used",
  "mem.Dirty",
  "disk.written_bytes_per_s",
  "mysql.queries_per_s",
  "pg.commits_per_s",
];
