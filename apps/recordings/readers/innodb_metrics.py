"""Reads the running totals of `information_schema.INNODB_METRICS`, given as columns or as rows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from apps.collectors.mysql.status import INNODB_METRICS, STATUS_VARIABLES, add_shares, status_reading
from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.model import Column
from apps.formats.scanning.lines import has_any
from apps.recordings.model import Recording
from apps.recordings.readers import metric_table
from apps.recordings.readers.samples import (
    SampleBuffer,
    monitor_recording,
    rates_of,
    recording_of,
    smoothed_times,
)
from apps.recordings.readers.stamps import split_stamp

# Each is read as the status variable that counts the same.
VARIABLES = {
    **{name: name for name in (*INNODB_METRICS, *STATUS_VARIABLES)},
    **{
        name: f"innodb_{name}"
        for name in (
            *(f"buffer_pool_pages_{state}" for state in ("total", "free", "dirty", "flushed")),
            *(f"buffer_pool_{what}" for what in ("bytes_dirty", "wait_free", "read_requests", "reads")),
            *("log_waits", "os_log_fsyncs", "os_log_pending_fsyncs"),
        )
    },
    **{f"lock_row_lock_{what}": f"innodb_row_lock_{what}" for what in ("current_waits", "waits", "time")},
    "buffer_pages_written": "innodb_pages_written",
    "buffer_data_reads": "innodb_data_read",
    "buffer_data_written": "innodb_data_written",
    "os_data_fsyncs": "innodb_data_fsyncs",
    "os_pending_reads": "innodb_data_pending_reads",
    "os_pending_writes": "innodb_data_pending_writes",
    "os_log_bytes_written": "innodb_os_log_written",
    "log_lsn_current": "innodb_lsn_current",
    "log_max_modified_age_sync": "innodb_checkpoint_max_age",
    "dml_inserts": "innodb_rows_inserted",
    "dml_updates": "innodb_rows_updated",
    "dml_deletes": "innodb_rows_deleted",
    "trx_rollbacks": "com_rollback",
    "trx_rw_commits": "com_commit",
    "trx_ro_commits": "read_only_commits",
}
# One that is switched off says 0, so of the others a column of zeros tells nothing.
ON_BY_DEFAULT = re.compile(r"lock_|buffer_pool_|buffer_data_|os_data_|os_log_|dml_|log_waits|trx_rseg_")

KEYWORDS = (
    *(
        "trx_rseg_history_len",
        "trx_rw_commits",
        "buffer_pool_reads",
        "buffer_pool_pages_dirty",
        "dml_inserts",
    ),
    *("dml_updates", "log_lsn_current", "log_lsn_checkpoint_age", "lock_row_lock_waits"),
)
SIGNATURE = re.compile(rf"\b(?:{'|'.join(KEYWORDS)})\b")
ROW = re.compile(r"\b([a-z]+_[a-z_]+)\b[^\d\n]{1,60}?(?<![\w-])(\d{1,20})\b(?![.:-])", re.ASCII)
NO_TOTALS = (
    "holds InnoDB's metrics, but no series of their running totals with times. "
    "Record it with: while sleep 1; do date +%s.%N; mysql -e "
    "'SELECT name, count FROM information_schema.innodb_metrics'; done"
)


def has_signature(head: str, words: str) -> bool:
    """Whether a metric's name is in a table's header or before a value, and not in a setting or a query.

    `words` is the head without its digits and repeated lines.
    """
    if not has_any(words.lower(), KEYWORDS) or not (found := SIGNATURE.search(head := head.lower())):
        return False
    header = metric_table.find_header(head.split("\n", metric_table.HEADER_WITHIN_LINES))
    if header and any(map(SIGNATURE.fullmatch, header.metrics)):
        return not any(map(metric_table.KNOWN_METRIC.match, header.metrics))
    return bool(ROW.match(head, found.start()))


def read(lines: Iterable[str], decimal: str | None = None) -> list[Recording]:
    ahead = iter(lines)
    first = list(islice(ahead, metric_table.HEADER_WITHIN_LINES))
    header = metric_table.find_header(first)
    if header and any(name.lower() in VARIABLES for name in header.metrics):
        tables = metric_table.read(chain(first, ahead), decimal, lambda name: name.lower() in VARIABLES)
    else:
        tables = [_dumps(chain(first, ahead))]
    return [_converted(table) for table in tables]


def _dumps(lines: Iterator[str]) -> Recording:
    """Reads repeated dumps with a row for each metric. A time stands above each dump, or on each row."""
    samples, seen, waiting = SampleBuffer(), set[str](), None
    for line in lines:
        row = ROW.search(line, 0, 400)
        if row is None:
            waiting = split_stamp(line[:200])[0] or waiting
        elif row[1] in VARIABLES and line.endswith("\n") and "disabled" not in line:
            if row[1] in seen or not samples:
                samples.begin(split_stamp(line[: row.start()])[0] or waiting)
                seen, waiting = set(), None
            seen.add(row[1])
            samples.put({row[1]: float(row[2])})
    return monitor_recording("", samples.stamps, samples.columns(), None)


def _converted(table: Recording) -> Recording:
    """Converts InnoDB's running totals to BenchHub's metrics and rates."""
    totals = {
        name.lower(): column
        for name, column in table.metrics.items()
        if ON_BY_DEFAULT.match(name.lower()) or name.lower() in STATUS_VARIABLES or (column > 0).any()
    }
    samples, counters = SampleBuffer(), set[str]()
    for row in zip(*(column.tolist() for column in totals.values()), strict=True):
        reading = status_reading(_variables(dict(zip(totals, row, strict=True))))
        add_shares(reading)
        counters.update(reading.counters)
        samples.begin(None)
        samples.put(reading.gauges | reading.counters)
    columns = samples.columns()
    if table.time_base == "rows" or len(samples) < 2 or not columns or _are_differences(columns, counters):
        raise NotAResult(NO_TOTALS, NonResultKind.STATUS_DUMP)
    t_s = smoothed_times(table.t_s) if table.time_base not in ("run", "elapsed") else table.t_s
    # After a restart, some totals may have passed their old values already.
    falls = [np.diff(columns[name]) < 0 for name in counters]
    is_continuous = np.sum(falls, axis=0) < 2
    columns |= {name: rates_of(columns[name], t_s, is_continuous) for name in counters}
    found = recording_of("innodb-metrics", t_s, table.time_base, columns, *table.warnings)
    return replace(found, host=table.host, instance=table.instance or "mysql")


def _variables(row: Mapping[str, float]) -> dict[str, float]:
    # `status_reading` wants an uptime, and leaves out what is below 0.
    values = {"uptime": -1.0} | {VARIABLES[name]: row[name] for name in VARIABLES if row.get(name, -1) >= 0}
    if "buffer_pages_written" in row and "innodb_pages_written" in values:
        values["innodb_buffer_pool_pages_flushed"] = values["innodb_pages_written"]
    if "com_commit" not in row and "read_only_commits" in values:
        values["com_commit"] = values.get("com_commit", 0) + values["read_only_commits"]
    return values


def _are_differences(columns: Mapping[str, Column], counters: Iterable[str]) -> bool:
    """Whether the counters fall too often to be running totals, which fall only at a restart."""
    steps = np.array([np.diff(columns[name]) for name in counters])
    return bool((steps < 0).any(axis=0).sum() > max(1, 0.2 * steps.shape[-1])) if len(steps) else False
