"""Turns scrapes of node_exporter and mysqld_exporter into metrics, named as the other sources name them."""

import math
from dataclasses import dataclass
from typing import Any

from apps.collectors import node_exporter
from apps.collectors.mysql.replication import channel_gauges
from apps.collectors.mysql.status import BINLOG, STATUS_VARIABLES, add_shares, status_reading
from apps.collectors.prometheus.server import Exporter, Scrape
from apps.collectors.rates import CounterSnapshot, rates_since
from apps.collectors.reading import RawReading

STATUS = "mysql_global_status_"
# mysqld_exporter gathers families of status variables under one name and a label.
FAMILIES = {
    "commands_total": ("command", "com_"),
    "handlers_total": ("handler", "handler_"),
    "innodb_row_ops_total": ("operation", "innodb_rows_"),
    "buffer_pool_pages": ("state", "innodb_buffer_pool_pages_"),
    "buffer_pool_page_changes_total": ("operation", "innodb_buffer_pool_pages_"),
}
DIRTY_PAGES = "buffer_pool_dirty_pages"
BINLOG_SIZE = "mysql_binlog_size_bytes"  # of all its files, with --collect.binlog_size
HEALTH = "up|mysql_up|scrape_duration_seconds"
REPLICA = "mysql_slave_status_"
REPLICA_COLUMNS = "(slave|replica)_(io|sql)_running|seconds_behind_(master|source)|last_(io|sql)_errno"
MYSQL_NAMES = "|".join(
    [
        BINLOG_SIZE,
        f"{REPLICA}({REPLICA_COLUMNS})",
        f"{STATUS}({'|'.join([*FAMILIES, DIRTY_PAGES, *STATUS_VARIABLES])})",
    ]
)
NODE_NAMES = f"node_({'|'.join(node_exporter.USED_NAMES)})"
MAX_GAP_INTERVALS = 2.5  # intervals; a rate does not span a longer gap
LATE_ANSWER_S = 2  # a healthy scrape of mysqld_exporter can take a second


def names_of(exporter: Exporter) -> str:
    return MYSQL_NAMES if exporter.is_database else NODE_NAMES


def selector_of(exporter: Exporter) -> str:
    return exporter.selector(f"{HEALTH}|{names_of(exporter)}")


@dataclass
class ScrapeConverter:
    """Turns one exporter's scrapes, taken in time order, into metrics."""

    is_database: bool
    interval_s: float
    _before: CounterSnapshot | None = None

    def metrics(self, t_s: float, scrape: Scrape) -> dict[str, float]:
        """Returns the scrape's gauges and its rates since the one before, or nothing if it failed."""
        reading = _mysql_reading(scrape) if self.is_database else node_exporter.reading_of(scrape)
        before, self._before = self._before, None
        if not reading.gauges and not reading.counters:
            return {}
        # A sample bears the time at which the scrape began, and was read within its duration.
        at_s = reading.clock_s or t_s + _value(scrape, "scrape_duration_seconds", 0)
        if before and at_s - before.clock_s > MAX_GAP_INTERVALS * self.interval_s:
            before = None
        rates, self._before = rates_since(before, reading, at_s, at_s)
        return {name: value for name, value in (reading.gauges | rates).items() if math.isfinite(value)}


def unanswered_s(scrape: Scrape) -> float | None:
    """Returns how long the database left this scrape waiting, if it failed or was late."""
    waited_s = _value(scrape, "scrape_duration_seconds", 0)
    # An exporter that is down at once says nothing about its database.
    is_refused = _value(scrape, "mysql_up", 1) == 0
    return waited_s if is_refused or waited_s >= LATE_ANSWER_S else None


def _value(scrape: Scrape, wanted: str, default: float) -> float:
    return next((value for name, _, value in scrape if name == wanted and math.isfinite(value)), default)


def _mysql_reading(scrape: Scrape) -> RawReading:
    values = {}
    for name, labels, value in scrape:
        name = name.removeprefix(STATUS)
        if name in FAMILIES:
            label, prefix = FAMILIES[name]
            name = prefix + labels.get(label, "")
        values["innodb_buffer_pool_pages_dirty" if name == DIRTY_PAGES else name] = value
    pages = [values.get(f"innodb_buffer_pool_pages_{state}") for state in ("data", "free", "misc")]
    if None not in pages:  # the exporter leaves their total out
        values.setdefault("innodb_buffer_pool_pages_total", sum(filter(None, pages)))
    reading = status_reading(values)
    if BINLOG_SIZE in values:
        reading.counters.setdefault(BINLOG, values[BINLOG_SIZE])  # a purge leaves a gap
    add_shares(reading)
    if channels := _replica_rows(scrape):
        with reading.part("The replica's state and lag"):
            reading.gauges |= channel_gauges(channels)
    return reading


def _replica_rows(scrape: Scrape) -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    for name, labels, value in scrape:
        if name.startswith(REPLICA):
            channel = labels.get("channel_name") or labels.get("connection_name", "")
            rows.setdefault(channel, {"channel_name": channel})[name.removeprefix(REPLICA)] = value
    return list(rows.values())
