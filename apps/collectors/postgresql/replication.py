"""Works out a standby's replication state and lag."""

from collections import deque
from collections.abc import Mapping
from typing import Any

# Gives no row on a primary.
STANDBY = """
    SELECT receiver.status = 'streaming' AS is_streaming,
           CASE WHEN pg_has_role('pg_read_all_settings', 'usage')
                THEN current_setting('primary_conninfo') <> '' END AS has_primary,
           NOT pg_is_wal_replay_paused() AS is_applying,
           greatest(pg_last_wal_receive_lsn(), receiver.latest_end_lsn) - '0/0' AS known_position,
           pg_last_wal_replay_lsn() - '0/0' AS replayed_position,
           extract(epoch FROM clock_timestamp() - pg_last_xact_replay_timestamp()) AS last_replayed_s
    FROM (SELECT) AS one LEFT JOIN pg_stat_wal_receiver AS receiver ON true WHERE pg_is_in_recovery()"""
# Without pg_monitor the states are blank, and a base backup counts too.
REPLICAS = """
    SELECT count(*) AS "pg.replication.replicas" FROM pg_stat_replication
    WHERE state IS DISTINCT FROM 'backup'"""
MAX_POLLS_KEPT = 3600


class Standby:
    """Remembers how far the primary had got at each poll, until that is replayed."""

    def __init__(self) -> None:
        self._passed: tuple[float, int] | None = None
        self._ahead: deque[tuple[float, int]] = deque(maxlen=MAX_POLLS_KEPT)

    def gauges(self, row: Mapping[str, Any], now_s: float) -> dict[str, float]:
        applying, known, replayed = row["is_applying"], row["known_position"], row["replayed_position"]
        if applying is None:
            return {}
        if row["has_primary"] is False:  # it only restores archived WAL, and has no receiver to miss
            return {"pg.replication.applying": applying, "pg.replication.running": applying}
        # Without pg_monitor, neither the setting nor the receiver's state is shown.
        receiving = None if row["has_primary"] is None else bool(row["is_streaming"])
        metrics = {"receiving": receiving, "applying": applying, "running": receiving and applying}
        # Without a receiver, how far the primary has got is not known.
        if receiving and None not in (known, replayed):
            metrics |= {"lag_bytes": max(known - replayed, 0), "lag_s": self._lag_s(row, now_s)}
        return {
            f"pg.replication.{name}": float(value) for name, value in metrics.items() if value is not None
        }

    def _lag_s(self, row: Mapping[str, Any], now_s: float) -> float | None:
        """Returns the time since the primary wrote what is now being replayed.

        The age of the last replayed commit alone would count an idle time or a long load as lag.
        """
        self._ahead.append((now_s, int(row["known_position"])))
        written_s = self._written_at(int(row["replayed_position"]))
        bounds = [row["last_replayed_s"], None if written_s is None else now_s - written_s]
        return min((max(round(float(bound), 3), 0) for bound in bounds if bound is not None), default=None)

    def _written_at(self, position: int) -> float | None:
        """Returns when the primary was last at that position, supposing an even pace between two polls."""
        while self._ahead and self._ahead[0][1] <= position:
            self._passed = self._ahead.popleft()
        if self._passed is None or position < self._passed[1]:
            return None
        if not self._ahead:
            return self._passed[0]
        (before_s, before), (after_s, after) = self._passed, self._ahead[0]
        return before_s + (after_s - before_s) * (position - before) / (after - before)
