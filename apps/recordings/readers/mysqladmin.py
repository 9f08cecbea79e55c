"""Reads `mysqladmin extended-status`, with or without -r, or SHOW GLOBAL STATUS in a loop."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from apps.analysis.arrays.medians import median_of
from apps.collectors.mysql.status import STATUS_VARIABLES, add_shares, binlog_number, status_reading
from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.model import Column
from apps.recordings.model import Recording, TimeBase
from apps.recordings.readers.samples import SampleBuffer, rates_of, recording_of, smoothed_times, times_of
from apps.recordings.readers.stamps import Stamp, split_stamp

KEYWORDS = ("Aborted_clients", "Com_commit", "Questions", "Threads_running")
SIGNATURE = re.compile(r"\b(?:Aborted_clients|Com_commit|Questions|Threads_running)[ |\t]+-?\d")
ROW = re.compile(r"(?:^|[|\s])([A-Za-z]+_\w+|Uptime|Questions|Connections|Queries)(?:\s*\|\s*|\s+)(\S*)")
INTEGER = re.compile(r"-?\d{1,20}", re.ASCII)
BINLOG_FILE, BINLOG_POSITION = "binlog_snapshot_file", "binlog_snapshot_position"  # MariaDB's
WANTED = {*STATUS_VARIABLES, BINLOG_FILE, BINLOG_POSITION}
# A longer silence is more likely a monitor that was stopped.
MAX_HANG_S = 300

Dump = tuple[Stamp | None, dict[str, float]]


def read(lines: Iterable[str]) -> list[Recording]:
    samples, counters = SampleBuffer(), set[str]()
    for stamp, values in _absolute(dump for dump in _dumps(lines) if "uptime" in dump[1]):
        reading = status_reading(values)
        add_shares(reading)
        if BINLOG_FILE in values:
            reading.counters["mysql.binlog.rotations_per_s"] = values[BINLOG_FILE]
            reading.gauges["mysql.binlog.file_number"] = values[BINLOG_FILE]
        if values.get(BINLOG_POSITION):
            reading.gauges["mysql.binlog.position_bytes"] = values[BINLOG_POSITION]
        counters.update(reading.counters)
        samples.begin(stamp)
        samples.put(reading.gauges | reading.counters)
    columns = samples.columns()
    if len(samples) < 3 or "mysql.uptime_s" not in columns:
        raise NotAResult(
            "holds fewer than three dumps of the server's status with its Uptime. "
            "Record it with: mysqladmin extended-status -i 1",
            NonResultKind.STATUS_DUMP,
        )
    uptime_s = columns["mysql.uptime_s"]
    t_s, base = _times(samples, uptime_s)
    is_continuous = np.diff(uptime_s) >= 0
    columns |= {name: rates_of(columns[name], t_s, is_continuous) for name in counters & columns.keys()}
    recording = recording_of("mysqladmin", t_s, base, columns)
    return [replace(recording, instance="mysql", unanswered=_hangs(recording.t_s))]


def _dumps(lines: Iterable[str]) -> Iterator[Dump]:
    stamp, waiting, values = None, None, dict[str, float]()
    for line in lines:
        row = ROW.search(line, 0, 200)
        if row is None:
            waiting = split_stamp(line[:200])[0] or waiting
        elif (name := row[1].lower()) in WANTED and line.rstrip(" ").endswith(("\n", "|")):
            if name in values or waiting or not values:
                yield stamp, values
                stamp, waiting, values = split_stamp(line[: row.start()])[0] or waiting, None, {}
            cell = row[2].rstrip("|")
            if name == BINLOG_FILE:
                if (number := binlog_number(cell)) is not None:
                    values[name] = number
            elif INTEGER.fullmatch(cell):
                values[name] = float(cell)
    yield stamp, values


def _absolute(dumps: Iterable[Dump]) -> Iterator[Dump]:
    """Yields the dumps with absolute values.

    With -r, every dump but the first holds differences, even of gauges.
    """
    ahead = iter(dumps)
    first = [dump for _, dump in zip(range(6), ahead, strict=False)]
    is_relative = _are_differences([values["uptime"] for _, values in first[1:]])
    totals: dict[str, float] = {}
    for source in (first, ahead):
        for stamp, values in source:
            if is_relative:
                totals |= {name: totals.get(name, 0) + value for name, value in values.items()}
            yield stamp, dict(totals) if is_relative else values


def _are_differences(uptimes_s: list[float]) -> bool:
    """Whether the uptimes are differences, as with -r.

    Those stay alike, or mostly do not rise: a late answer makes one of them long.
    """
    if len(uptimes_s) < 2 or uptimes_s[-1] > 3600:
        return False
    rises = [later > earlier for earlier, later in pairwise(uptimes_s)]
    return max(uptimes_s) - min(uptimes_s) < len(rises) or sum(rises) < len(rises) / 2


def _times(samples: SampleBuffer, uptime_s: Column) -> tuple[Column, TimeBase]:
    """Returns when the server answered each dump, and the time base.

    Uptime gives that time, whereas a timestamp before the dump gives when the server was asked.
    """
    timed = times_of(samples.stamps)
    step_s = max(median_of(np.diff(uptime_s)), 1)
    t_s = np.empty(len(uptime_s))
    restarts = np.flatnonzero(np.diff(uptime_s) < 0) + 1
    for first, stop in pairwise([0, *restarts.tolist(), len(t_s)]):
        life_s = smoothed_times(uptime_s[first:stop])
        booted_s = t_s[first - 1] + step_s if first else -life_s[0]
        if timed and not np.isnan(stamps_s := timed[0][first:stop]).all():
            stamps_s = smoothed_times(stamps_s)
            booted_s = float(np.nanmedian(stamps_s - life_s))
            # Fine stamps are better than whole seconds, except where the answer came late.
            life_s = np.where(np.abs(stamps_s - booted_s - life_s) < 1, stamps_s - booted_s, life_s)
        t_s[first:stop] = booted_s + life_s
    return t_s, timed[1] if timed else "elapsed"


def _hangs(t_s: Column) -> tuple[tuple[float, float], ...]:
    """Returns the spans in which the server's answer was overdue."""
    steps_s = np.diff(t_s)
    usual_s = median_of(steps_s) if len(steps_s) else 0.0
    late = np.flatnonzero((steps_s > usual_s + 1.5) & (steps_s < usual_s + MAX_HANG_S))
    return tuple((round(float(t_s[row]) + usual_s, 3), float(t_s[row + 1])) for row in late)
