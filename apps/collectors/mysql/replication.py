"""Turns SHOW REPLICA STATUS into metrics. The text of an error may quote a row, and is not kept."""

from collections.abc import Iterable, Mapping
from typing import Any

IS_REPLICA, REPLICAS = "mysql.replication.is_replica", "mysql.replication.replicas"
# MariaDB shows these to any account.
HINTS = ("slave_running", "slaves_running", "slave_heartbeat_period")


def channel_gauges(rows: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    """Returns each channel's metrics, with its name as their subject.

    Takes the column names from before and after MySQL 8.0.22.
    """
    gauges: dict[str, float] = {IS_REPLICA: 0}
    for spelled in rows:
        row = {
            name.lower().replace("slave", "replica").replace("master", "source"): value
            for name, value in spelled.items()
        }
        # mysqld_exporter gives 1 for Yes.
        receiving, applying = (row[f"replica_{thread}_running"] in ("Yes", 1) for thread in ("io", "sql"))
        metrics = {
            "running": receiving and applying,
            "receiving": receiving,
            "applying": applying,
            "lag_s": row.get("seconds_behind_source"),
            "error_code": row.get("last_sql_errno") or row.get("last_io_errno"),
        }
        channel = row.get("channel_name") or row.get("connection_name")
        gauges[IS_REPLICA] = 1
        gauges |= {
            f"mysql.replication.{metric}{f':{channel}' if channel else ''}": float(value)
            for metric, value in metrics.items()
            if value is not None
        }
    return gauges


def hinted_gauges(variables: Mapping[str, str]) -> dict[str, float]:
    """Returns what MariaDB's status variables show of replication. It may be empty even for a replica."""
    if float(variables.get("slave_heartbeat_period") or 0) or variables.get("slave_running") == "ON":
        return {IS_REPLICA: 1, "mysql.replication.running": variables.get("slave_running") == "ON"}
    return {IS_REPLICA: 1} if int(variables.get("slaves_running") or 0) else {}
