"""Reads postgresql:// sources, of version 12 and later."""

import time
from contextlib import suppress
from typing import Any

from apps.collectors.culprits import CulpritSighting
from apps.collectors.postgresql.activity import activity_gauges, has_long_statement
from apps.collectors.postgresql.culprits import find_culprits
from apps.collectors.postgresql.inventory import read_inventory
from apps.collectors.postgresql.replication import Standby
from apps.collectors.postgresql.session import TIMED_OUT, PostgresqlRejected, PostgresqlSession
from apps.collectors.postgresql.statements import read_statements
from apps.collectors.postgresql.statistics import as_one, parts_of
from apps.collectors.reading import RawReading
from apps.collectors.statements import Statistics
from apps.collectors.target import SourceTarget

# Each try puts an error in the server's log.
RETRY_REFUSED_S = 600


class PostgresqlReader:
    def __init__(self, target: SourceTarget) -> None:
        self._target = target
        self._session = PostgresqlSession(target)
        self._standby = Standby()
        self._refused: dict[str, str] = {}  # the server's reason for each part
        self._retry_at = 0.0

    def read(self) -> RawReading:
        with self._session.within(self._target.timeout_s):
            row = self._statistics()
        # A dropped database takes its counts out of the sums, so it too counts as a reset.
        life = " ".join(str(value) for column, value in row.items() if column.startswith("life_"))
        reading = RawReading(clock_s=float(row["clock_s"]) if "clock_s" in row else None, life=life)
        for what, why in self._refused.items():
            reading.leave_out(what, why)
        for column, value in row.items():
            if column.startswith("pg.") and value is not None:
                (reading.counters if column.endswith("_per_s") else reading.gauges)[column] = float(value)
        position, redo = row.get("pg.wal.written_bytes_per_s"), row.get("redo_position")
        if position is not None and redo is not None:
            reading.gauges["pg.checkpoint.age_bytes"] = max(0, float(position - redo))
        if "sessions" in row:
            with reading.part("Sessions, waits and locks"):
                self._add_sessions(reading, row)
        if "is_applying" in row:
            with reading.part("The standby's state and lag"):
                reading.gauges |= self._standby.gauges(row, time.monotonic())
        return reading

    def read_culprits(self) -> list[CulpritSighting]:
        with self._session.within(self._target.culprits_timeout_s), suppress(PostgresqlRejected):
            return find_culprits(self._session)
        return []

    def read_slow(self) -> RawReading:
        with self._session.within(self._target.slow_timeout_s):
            return read_inventory(self._session)

    def read_statements(self) -> Statistics:
        with self._session.within(self._target.slow_timeout_s):
            return read_statements(self._session)

    def close(self) -> None:
        self._session.close()
        self._refused.clear()

    def _statistics(self) -> dict[str, Any]:
        """Asks for everything at once. If that is refused, it asks for each part, to learn which to omit."""
        session = self._session
        if time.monotonic() >= self._retry_at:
            self._refused.clear()
        parts = {what: part for what, part in parts_of(session.version).items() if what not in self._refused}
        try:
            return session.prepared_rows(as_one(parts.values()))[0]
        except PostgresqlRejected as error:
            if error.state in TIMED_OUT:
                raise
            refusal = error
        row: dict[str, Any] = {}
        for what, part in parts.items():
            try:
                row |= session.rows(as_one([part]))[0]
            except PostgresqlRejected as error:
                if error.state in TIMED_OUT:
                    raise
                self._refused[what] = f"The server says: {error}."
        if not row:
            raise refusal
        self._retry_at = time.monotonic() + RETRY_REFUSED_S
        return row

    def _add_sessions(self, reading: RawReading, row: dict[str, Any]) -> None:
        if row["sees_everyone"]:
            reading.gauges |= activity_gauges(row["sessions"] or ())
            reading.has_long_statement = has_long_statement(row["sessions"] or ())
        else:
            # Others' sessions would come with their columns blank, which looks like nobody waiting.
            reading.leave_out("Sessions, waits and locks", self._session.grant)
