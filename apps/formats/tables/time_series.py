"""Reads tables with a time column and a rate, in which each row is an interval of a run."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from math import copysign

import numpy as np

from apps.formats.files.documents import Unreadable
from apps.formats.model import Column, ParsedRun
from apps.formats.tables.headers import ColumnHeader, ColumnRole, describe
from apps.formats.tables.identity import RunIdentifier
from apps.formats.tables.numbers import is_blank
from apps.formats.tables.results import as_main, further_measures, main_column
from apps.formats.tables.sheet import SheetRow
from apps.formats.tables.table import UploadedTable, listed
from apps.formats.tables.time_column import DAY_S, find_time_column, moment_in, rows_by_run
from apps.formats.tables.units import SECONDS_IN, converted

HOUR_S = 3600
# A time with no offset, or a spreadsheet's count of days.
_LOCAL_TIME = re.compile(r"[ T]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?$|^\d{5}\.\d+$", re.I)


def read_series(table: UploadedTable) -> list[tuple[int, ParsedRun]]:
    """Returns each run with the number of its first line."""
    time = find_time_column(table)
    if time is None:
        raise Unreadable(
            f"has no column of times; set `time_column` to one of {listed(table.sheet.columns)}",
            "time_column",
        )
    table.chosen["time_column"] = table.headers[time].text
    rates = _rate_columns(table, time)
    extras = _extra_columns(table, [time, *rates]) if len(rates) == 1 else {}
    is_dated = any(moment_in(row.cells[time]) for row in table.sheet.rows[:10])
    table.settle_decimal([*rates, *extras, *([] if is_dated else [time])])
    groups = rows_by_run(table, time, table.sheet.rows)
    drifting = [
        column
        for column in range(len(table.headers))
        if any(row.cells[column] != group[0].cells[column] for group in groups for row in group)
    ]
    identity = RunIdentifier(table, {time, *rates, *extras, *drifting})
    clock = replace(table.headers[time], unit=table.headers[time].unit or "s")
    runs = []
    for group in groups:
        for rows, times_s in _split_at_restarts(table, group, time, clock, is_dated):
            base = identity.run(rows[len(rows) // 2])
            if ":" in rows[0].cells[time] and not is_dated and len(rows) > 1 and times_s[0]:
                times_s = times_s - times_s[0]  # a time of day says nothing of when the run began
            for column, header in rates.items():
                name = [base.variant, table.headers[column].text if len(rates) > 1 else None]
                run = replace(base, variant="/".join(filter(None, name)) or None)
                columns = {"throughput": _values(table, rows, column, header)}
                columns |= {
                    key: _values(table, rows, c, h) * factor for c, (key, h, factor) in extras.items()
                }
                if not np.isnan(columns["throughput"]).all():
                    runs.append((rows[0].line, _with_series(run, times_s, columns, header, is_dated)))
        table.check_run_count(len(runs))
    return runs


def _rate_columns(table: UploadedTable, time: int) -> dict[int, ColumnHeader]:
    """Returns the rate's column, or every numeric column if `measure` says what they all hold."""
    measure = table.options.measure
    if measure and table.find(measure) is None and describe(measure).role is ColumnRole.RATE:
        header = as_main(table, describe(measure))
        columns = [
            c for c in table.with_role(ColumnRole.OTHER, ColumnRole.RATE) if c != time and table.is_numeric[c]
        ]
        return dict.fromkeys(columns, header)
    main = main_column(table, [time])
    header = table.headers[main]
    if header.role is ColumnRole.OTHER and not header.unit:
        header = replace(header, role=ColumnRole.RATE)
    header = as_main(table, header)
    if header.role is not ColumnRole.RATE:
        raise Unreadable(
            f"has a time column, but “{header.text}” is not a rate; set `measure` to one that is",
            "measure",
        )
    return {main: header}


def _extra_columns(table: UploadedTable, taken: list[int]) -> dict[int, tuple[str, ColumnHeader, float]]:
    """Returns the further columns of the series, each with its name there, its header and its unit factor."""
    extras = {}
    for column, header in further_measures(table, taken).items():
        if header.role is ColumnRole.LATENCY and header.statistic:
            extras[column] = (
                f"latency_{header.statistic}_ms",
                header,
                converted(1, header.unit or "", "ms") or 1,
            )
        elif header.unit == "qps" and not any(key == "qps" for key, _, _ in extras.values()):
            extras[column] = ("qps", header, 1.0)
    for key in ("rows", "rows_inserted"):
        if (found := table.find(key)) is not None and found not in taken and table.is_numeric[found]:
            extras[found] = ("rows", table.headers[found], 1.0)
    return extras


def _values(table: UploadedTable, rows: list[SheetRow], column: int, header: ColumnHeader) -> Column:
    return np.array([table.value(row, column, header) for row in rows], dtype=np.float64)


def _split_at_restarts(
    table: UploadedTable, rows: list[SheetRow], time: int, clock: ColumnHeader, is_dated: bool
) -> list[tuple[list[SheetRow], Column]]:
    """Returns the rows and their times, split wherever the clock starts again."""
    timed = []
    for row in rows:
        if is_dated:
            value = moment.timestamp() if (moment := moment_in(row.cells[time])) else None
        else:
            value = table.value(row, time, clock)
            value = None if value is None else value * SECONDS_IN.get(clock.unit or "s", 1.0)
        if value is not None:
            timed.append((row, value))
        elif is_dated or is_blank(row.cells[time]):
            table.fault(row, f"“{row.cells[time][:60]}” is not a time, so the row is left out")
    if is_dated:
        timed = _without_clock_changes(table, timed, time)
    if all(earlier[1] > later[1] for earlier, later in pairwise(timed)):
        timed.reverse()  # newest first
    stretches: list[list[tuple[SheetRow, float]]] = []
    for row, value in timed:
        if stretches and ":" in row.cells[time] and not is_dated:
            # A time of day starts again at midnight.
            value += DAY_S * max(0, round((stretches[-1][-1][1] - value) / DAY_S))
        if stretches and value > stretches[-1][-1][1]:
            stretches[-1].append((row, value))
        elif not stretches or (value <= stretches[-1][0][1] and len(stretches[-1]) > 1):
            stretches.append([(row, value)])
        else:
            table.fault(row, f"the time “{row.cells[time][:60]}” does not rise, so the row is left out")
    return [([row for row, _ in each], np.array([value for _, value in each])) for each in stretches]


def _without_clock_changes(
    table: UploadedTable, timed: list[tuple[SheetRow, float]], time: int
) -> list[tuple[SheetRow, float]]:
    """Takes out the hour by which local time jumps in the night when summer time begins or ends."""
    if len(timed) < 3:
        return timed
    step_s = float(np.median(np.diff([value for _, value in timed])))
    result, shift_s = timed[:1], 0.0
    for (_, earlier), (row, value) in pairwise(timed):
        jump_s = value - earlier - step_s
        is_at_night = (min(earlier, value) + HOUR_S) % DAY_S < 5 * HOUR_S
        if (
            abs(abs(jump_s) - HOUR_S) <= abs(step_s) / 2
            and is_at_night
            and _LOCAL_TIME.search(row.cells[time])
        ):
            shift_s -= copysign(HOUR_S, jump_s)
            table.fault(row, "the time jumps by an hour, which is read as a daylight saving change")
        result.append((row, value + shift_s))
    return result


def _with_series(
    run: ParsedRun, times_s: Column, columns: dict[str, Column], header: ColumnHeader, is_dated: bool
) -> ParsedRun:
    step_s = (
        float(np.median(np.diff(times_s)))
        if len(times_s) > 1
        else float(0 if is_dated else times_s[0]) or 1.0
    )
    started_at, start_s = run.started_at, 0.0
    if is_dated:
        started_at = datetime.fromtimestamp(times_s[0] - step_s, UTC)
        times_s = np.round(times_s - times_s[0] + step_s, 6)
    elif times_s[0] == 0:
        times_s = times_s + step_s  # the column gives each interval's start
    elif times_s[0] > 2 * step_s:
        start_s = float(times_s[0] - step_s)
    lengths_s = np.diff(times_s, prepend=start_s)
    known = ~np.isnan(columns["throughput"])
    warnings = []
    if not known.all():
        warnings.append(
            f"{(~known).sum():,} of {len(known):,} intervals have no rate; the mean is of the others."
        )
    if len(gaps := times_s[lengths_s > 1.9 * step_s]):
        warnings.append(
            f"Rows seem to be missing before {gaps[0]:g} s; the rate after a gap counts for all of it."
        )
    for name, values in columns.items():
        if name.startswith("latency"):
            values[(values == 0) & (columns["throughput"] == 0)] = np.nan  # no sample, not no wait
    return replace(
        run,
        started_at=started_at,
        duration_s=float(times_s[-1] - start_s),
        throughput=float(np.average(columns["throughput"][known], weights=lengths_s[known])),
        throughput_unit=header.unit,
        series={"t_s": times_s, **columns},
        series_start_s=start_s,
        warnings=tuple(warnings),
    )
