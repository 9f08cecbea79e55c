"""Reads mysql:// sources: MySQL, MariaDB and Percona Server."""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from apps.collectors.culprits import CulpritSighting
from apps.collectors.mysql import replication, status
from apps.collectors.mysql.culprits import STATEMENT_COMMANDS, find_culprits, long_from_s
from apps.collectors.mysql.inventory import read_inventory
from apps.collectors.mysql.metadata_locks import METADATA_WAIT
from apps.collectors.mysql.session import DENIED, TIMED_OUT, MysqlRejected, MysqlSession
from apps.collectors.mysql.statements import read_statements
from apps.collectors.reading import UNREADABLE, RawReading
from apps.collectors.statements import Statistics
from apps.collectors.target import SourceTarget

HAS_PROCESS = re.compile(r"GRANT .*\b(ALL PRIVILEGES|PROCESS)\b.* ON \*\.\* TO ")
SYNTAX_ERROR = 1064
UNKNOWN_COLUMN = 1054
# A global grant reaches only new connections.
RECONNECT_WHEN_DENIED_S = 60

Result = TypeVar("Result")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)


STATUS = (
    f"SHOW GLOBAL STATUS WHERE variable_name IN ({_listed([*status.STATUS_VARIABLES, *replication.HINTS])})"
)
CLOCK = "SELECT UNIX_TIMESTAMP(NOW(6))"
# The column that marks a live metric is STATUS on some servers and ENABLED on others.
INNODB_METRICS = "SELECT name, count, {} FROM information_schema.innodb_metrics WHERE name IN ({})"
# Filtering on the server makes a temporary table there with every poll, so it is for when the list is long.
MAX_LISTED_SESSIONS = 100
SLOW_SESSIONS = """
    SELECT command, time, state FROM information_schema.processlist
    WHERE state LIKE 'Waiting for %' OR command LIKE 'Binlog Dump%' OR (command <> 'Sleep' AND time > 0)"""


class MysqlReader:
    def __init__(self, target: SourceTarget) -> None:
        self._target = target
        self._session = MysqlSession(target)
        self._known_syntax: dict[tuple[str, ...], str] = {}
        self._binlog_number: int | None = None
        self._closed_binlog_bytes = 0
        self._is_denied_replica_status = self._sees_everyone = False

    def read(self) -> RawReading:
        session, notes = self._session, RawReading()
        with session.within(self._target.timeout_s):
            variables, refusal = dict[str, str](), None
            try:
                variables, notes.clock_s = self._status()
            except MysqlRejected as error:
                if error.code in TIMED_OUT:  # a server that hangs has failed its poll
                    raise
                refusal = error
                notes.leave_out("The status variables", f"The server says: {str(error).rstrip('.')}.")
            values = {name: int(value) for name, value in variables.items() if value.isdecimal()}
            with session.part(notes, "InnoDB's metrics and metadata lock waits", "PROCESS"):
                values |= self._innodb_metrics()
            reading = status.status_reading(values)
            reading.clock_s, reading.warnings = notes.clock_s, notes.warnings
            if self._sees_everyone:  # without PROCESS, the list of sessions is cut short with no error
                with session.part(reading, "Metadata lock waits and connected replicas", "PROCESS"):
                    self._add_sessions(reading)
                with session.part(reading, "The checkpoint age and the LSN", "PROCESS"):
                    self._add_checkpoint_of_old_server(reading)
            with session.part(reading, "Binlog rotations", "REPLICATION CLIENT"):
                self._add_binlog(reading)
            privilege = "SLAVE MONITOR" if session.is_mariadb else "REPLICATION CLIENT"
            with session.part(reading, "The replica's state and lag", privilege):
                self._add_replication(reading, variables)
            if refusal and not reading.gauges:
                raise refusal
        status.add_shares(reading)
        return self._finished(reading)

    def read_culprits(self) -> list[CulpritSighting]:
        with self._session.within(self._target.culprits_timeout_s), suppress(MysqlRejected):
            return find_culprits(self._session)
        return []

    def read_slow(self) -> RawReading:
        with self._session.within(self._target.slow_timeout_s):
            reading = read_inventory(self._session)
        return self._finished(reading)

    def read_statements(self) -> Statistics:
        with self._session.within(self._target.slow_timeout_s):
            return read_statements(self._session)

    def close(self) -> None:
        self._session.close()
        self._known_syntax.clear()
        self._is_denied_replica_status = False

    def _finished(self, reading: RawReading) -> RawReading:
        """Returns the reading. After warnings it now and then reconnects, to pick up a new grant."""
        if reading.warnings and time.monotonic() - self._session.opened_at > RECONNECT_WHEN_DENIED_S:
            self.close()
        return reading

    def _status(self) -> tuple[dict[str, str], float | None]:
        """Returns the status variables, and the server's time if it gives that."""
        try:
            rows, ((clock,),) = self._session.results(f"{STATUS}; {CLOCK}")
            clock_s = float(clock)
        except (MysqlRejected, *UNREADABLE) as error:
            if isinstance(error, MysqlRejected) and error.code in TIMED_OUT:
                raise
            rows, clock_s = self._session.rows(STATUS), None
        return {name.lower(): str(value or "") for name, value in rows}, clock_s

    def _first_supported(self, ask: Callable[[str], Result], *statements: str) -> Result:
        """Runs the first of these statements whose syntax the server knows, and remembers which."""
        if statements not in self._known_syntax:
            for statement in statements[:-1]:
                try:
                    rows = ask(statement)
                except MysqlRejected as error:
                    if error.code not in (SYNTAX_ERROR, UNKNOWN_COLUMN):
                        raise
                else:
                    self._known_syntax[statements] = statement
                    return rows
            self._known_syntax[statements] = statements[-1]
        return ask(self._known_syntax[statements])

    def _innodb_metrics(self) -> dict[str, int]:
        names = _listed(status.INNODB_METRICS)
        alternatives = (INNODB_METRICS.format(column, names) for column in ("enabled", "status = 'enabled'"))
        try:
            rows = self._first_supported(self._session.rows, *alternatives)
            if not rows:  # how some versions of MariaDB deny it
                raise MysqlRejected(DENIED[-1], "Access denied")
        except MysqlRejected:
            self._sees_everyone = self._has_process_privilege()
            raise
        self._sees_everyone = True
        # A metric that is switched off says 0.
        counts = {name: count for name, count, is_enabled in rows if is_enabled and count is not None}
        # From MySQL 8, and on some versions of MariaDB, it is listed but stays 0 while sessions wait.
        is_replaced = any(name == "log_on_file_space_waits" for name, *_ in rows)
        if is_replaced or (self._session.is_mariadb and not counts.get("buffer_flush_sync_waits")):
            counts.pop("buffer_flush_sync_waits", None)
        return counts

    def _has_process_privilege(self) -> bool:
        return any(HAS_PROCESS.match(row[0]) for row in self._session.rows_if_allowed("SHOW GRANTS") or ())

    def _add_sessions(self, reading: RawReading) -> None:
        if reading.gauges.get("mysql.threads_connected", 0) > MAX_LISTED_SESSIONS:
            rows = self._session.rows(SLOW_SESSIONS)
        else:
            rows = tuple(row[4:7] for row in self._session.rows("SHOW PROCESSLIST"))
        waiters = sum(bool(METADATA_WAIT.fullmatch(state or "")) for *_, state in rows)
        reading.gauges["mysql.locks.metadata_waiters"] = waiters
        reading.gauges[replication.REPLICAS] = sum(str(row[0]).startswith("Binlog Dump") for row in rows)
        reading.has_long_statement = any(
            command in STATEMENT_COMMANDS and (age_s or 0) >= long_from_s(self._session)
            for command, age_s, _ in rows
        )

    def _add_checkpoint_of_old_server(self, reading: RawReading) -> None:
        """Adds the checkpoint age and the LSN from SHOW ENGINE INNODB STATUS.

        MySQL before 8.0.30 and MariaDB before 10.5 have no status variables for them.
        """
        gauges = reading.gauges
        if "mysql.checkpoint.age_bytes" not in gauges or status.PADDED_REDO in reading.counters:
            if not (rows := self._session.rows("SHOW ENGINE INNODB STATUS")):  # as on Aurora's readers
                reading.leave_out("The checkpoint age and the LSN", "The server shows no InnoDB status.")
                return
            text = rows[0][2]
            if (age_bytes := status.checkpoint_age_bytes(text)) is not None:
                gauges["mysql.checkpoint.age_bytes"] = age_bytes
            if status.PADDED_REDO in reading.counters and (lsn := status.current_lsn(text)) is not None:
                del reading.counters[status.PADDED_REDO]
                reading.counters[status.REDO] = lsn
        if "mysql.checkpoint.age_limit_bytes" not in gauges:
            with self._session.part(reading, "The redo log's capacity and limit"):
                ((capacity,),) = self._session.rows(
                    "SELECT @@innodb_log_file_size * @@innodb_log_files_in_group"
                )
                gauges["mysql.checkpoint.age_limit_bytes"] = gauges["mysql.redo.capacity_bytes"] = int(
                    capacity
                )

    def _add_binlog(self, reading: RawReading) -> None:
        rows = self._first_supported(self._session.rows, "SHOW BINARY LOG STATUS", "SHOW MASTER STATUS")
        if not rows:  # the binlog is off
            reading.counters.pop(status.BINLOG, None)
            return
        file_name, position = rows[0][:2]
        if not self._session.is_mariadb:
            reading.counters.pop(status.BINLOG, None)
        if (number := status.binlog_number(file_name)) is None:
            reading.leave_out("Binlog rotations", "The binlog's name has no number.")
            return
        reading.gauges |= {"mysql.binlog.file_number": number, "mysql.binlog.position_bytes": int(position)}
        reading.counters["mysql.binlog.rotations_per_s"] = number
        if not self._session.is_mariadb and (earlier_bytes := self._binlog_bytes_before(number)) is not None:
            reading.counters[status.BINLOG] = earlier_bytes + int(position)

    def _binlog_bytes_before(self, number: int) -> int | None:
        """Returns the size of the binlogs closed since the first poll, or None if one is already purged."""
        last = number if self._binlog_number is None else self._binlog_number
        self._binlog_number = number
        if number == last:
            return self._closed_binlog_bytes
        earlier_bytes, self._closed_binlog_bytes = self._closed_binlog_bytes, 0
        files = self._session.rows("SHOW BINARY LOGS")
        sizes = [int(size) for name, size, *_ in files if last <= (status.binlog_number(name) or 0) < number]
        if len(sizes) != number - last:
            return None
        self._closed_binlog_bytes = earlier_bytes + sum(sizes)
        return self._closed_binlog_bytes

    def _add_replication(self, reading: RawReading, variables: dict[str, str]) -> None:
        """Adds the replica's state and lag.

        MariaDB needs SLAVE MONITOR, which only a replica is warned of.
        """
        session = self._session
        if not session.is_mariadb:
            rows = self._first_supported(session.named_rows, "SHOW REPLICA STATUS", "SHOW SLAVE STATUS")
            reading.gauges |= replication.channel_gauges(rows)
            return
        if not self._is_denied_replica_status:
            try:
                reading.gauges |= replication.channel_gauges(session.named_rows("SHOW ALL SLAVES STATUS"))
                return
            except MysqlRejected as error:
                if error.code not in DENIED:
                    raise
                self._is_denied_replica_status = True
        if hinted := replication.hinted_gauges(variables):
            reading.gauges |= hinted
            is_stopped = hinted.get("mysql.replication.running") == 0
            caveat = "A promoted replica cannot be told from a stopped one. " if is_stopped else ""
            reading.leave_out("The replica's lag and errors", caveat + session.grant("SLAVE MONITOR"))
