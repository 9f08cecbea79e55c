"""Finds a table's time column, and decides whether it is the clock of a series."""

import re
from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise

import numpy as np

from apps.formats.files.documents import Unreadable
from apps.formats.tables.headers import ColumnRole
from apps.formats.tables.moments import parse_moment
from apps.formats.tables.numbers import parse_number
from apps.formats.tables.sheet import SheetRow
from apps.formats.tables.table import UploadedTable
from apps.formats.tables.units import SECONDS_IN

_TIME = re.compile(
    r"|t|ts|time|elapsed|elapsed_time|time_elapsed|time_?stamp|date_?time|epoch|unix_?time|offset"
)
# A name of such words alone: `relative_timestamp`, `seconds_since_start`.
_CLOCK_WORD = "t|ts|time|timestamp|stamp|elapsed|epoch|clock|wallclock|uptime|since|from|of"
_FILLER_WORD = (
    "relative|rel|absolute|abs|wall|unix|utc|local|current|cumulative|offset"
    "|start|end|run|test|bench|benchmark|sample|interval|report|log"
)
_CLOCK_NAME = re.compile(rf"(?:(?:{_FILLER_WORD})_)*(?:{_CLOCK_WORD})(?:_(?:{_CLOCK_WORD}|{_FILLER_WORD}))*")
RUN_MOMENT = re.compile(r"(?:started|finished|ended)(?:_at)?")
_FINE_UNIX_TIME = re.compile(r"1\d{15}(?:\d{3})?")
_REPEAT = re.compile(r"run|run_id|repeat|trial|iteration|client|client_id|host")
_SAMPLE_ROWS = 2_000
# Further apart than this, dated rows are runs of their own, such as nightly results.
MAX_INTERVAL_S = 900
# Eight durations rise by chance once in 40,320 tables.
_CONVINCING_ROWS = 8
_MIN_CLOCK_ROWS = 4
_LONGER_THAN_SWEEP_ROWS = 25  # the time of a load may rise evenly with its size
# Under a name such as `date`, dates further apart than this are the starts of short runs.
_MAX_UNNAMED_INTERVAL_S = 30
_SEARCHED_COLUMNS = 12
DAY_S = 86_400


def find_time_column(table: UploadedTable) -> int | None:
    if (asked := table.asked_for("time_column")) is not None:
        return asked
    for column, header in enumerate(table.headers):
        is_time = _TIME.fullmatch(header.stem) and (
            header.unit in SECONDS_IN or (header.stem and not header.unit)
        )
        if is_time and header.text not in table.sheet.context and header.text != table.options.measure:
            return column
    others = table.with_role(ColumnRole.OTHER, ColumnRole.DURATION)[:_SEARCHED_COLUMNS]
    return next((column for column in others if _is_time_column(table, column)), None)


def _is_time_column(table: UploadedTable, column: int) -> bool:
    """Returns whether a column under a less usual name holds times, a few seconds apart or named as times."""
    header = table.headers[column]
    if header.text == table.options.measure or RUN_MOMENT.fullmatch(header.key):
        return False
    if _is_moment(table.sheet.rows[0].cells[column]):
        step_s = even_step_s(table, column, _MIN_CLOCK_ROWS)
        return step_s is not None and step_s <= _MAX_UNNAMED_INTERVAL_S
    is_named = bool(_CLOCK_NAME.fullmatch(header.stem))
    is_timed = header.unit is None or header.unit in SECONDS_IN
    return is_named and is_timed and even_step_s(table, column, _MIN_CLOCK_ROWS) is not None


def even_step_s(table: UploadedTable, column: int, min_rows: int) -> float | None:
    """Returns the step by which the column rises within each run, if it is even for `min_rows` rows."""
    rows = table.sheet.rows[:_SAMPLE_ROWS]
    if len(rows) < min_rows or _rough_time_s(rows[0].cells[column]) is None:
        return None
    groups = rows_by_run(table, column, rows)
    steps = _steps(groups, column)
    if len(rows) < min_rows * len(groups) or len(steps) < len(rows) / 2:
        return None
    step = float(np.median(steps))
    return step if step > 0 and _is_even(steps, step) else None


def _steps(groups: list[list[SheetRow]], column: int) -> list[float]:
    steps: list[float] = []
    for group in groups:
        times = [value for row in group if (value := _rough_time_s(row.cells[column])) is not None]
        steps += [later - earlier for earlier, later in pairwise(times)]
    return steps


def _is_even(steps: list[float], step: float) -> bool:
    return sum(abs(each - step) <= 0.1 * abs(step) for each in steps) >= 0.75 * len(steps)


def _is_moment(cell: str) -> bool:
    return bool(re.search(r"\d:\d\d:\d\d", cell)) or moment_in(cell) is not None


def moment_in(cell: str) -> datetime | None:
    """Returns the date and time in a cell, which may be a Unix time in micro- or nanoseconds."""
    return parse_moment(cell[:13] if _FINE_UNIX_TIME.fullmatch(cell) else cell)


def _rough_time_s(cell: str) -> float | None:
    if moment := moment_in(cell):
        return moment.timestamp()
    value = parse_number(cell, "point", "s")
    return parse_number(cell, "comma", "s") if value is None else value


def rows_by_run(table: UploadedTable, time: int, rows: list[SheetRow]) -> list[list[SheetRow]]:
    """Groups the rows by run. Any number may drift within a run; names, repeats and settings may not."""
    keys = [
        column
        for column, header in enumerate(table.headers)
        if column != time
        and header.key not in ("note", "notes", "comment", "event")
        and not _TIME.fullmatch(header.stem)
        and not _is_second_clock(rows, column)
        and (
            header.role in (ColumnRole.VARIANT, ColumnRole.WORKLOAD)
            or _REPEAT.fullmatch(header.key)
            or header.text == table.options.variant_column
            or (
                header.role is ColumnRole.OTHER
                and not table.is_numeric[column]
                and not _is_one_name(rows, column)
            )
        )
    ]
    settings = [
        c for c in table.with_role(ColumnRole.CONCURRENCY, ColumnRole.OTHER) if c not in (time, *keys)
    ]
    groups: dict[tuple[str, ...], list[SheetRow]] = defaultdict(list)
    for row in rows:
        groups[tuple(row.cells[column] for column in keys)].append(row)
    result: list[list[SheetRow]] = []
    for group in groups.values():
        # Times that repeat belong to different runs when a setting tells them apart.
        times = len({row.cells[time] for row in group})
        steady = [
            c for c in settings if 1 < len({row.cells[c] for row in group}) <= round(len(group) / times)
        ]
        parts: dict[tuple[str, ...], list[SheetRow]] = defaultdict(list)
        for row in group:
            parts[tuple(row.cells[column] for column in steady)].append(row)
        result += parts.values()
    return result


def _is_one_name(rows: list[SheetRow], column: int) -> bool:
    """Returns whether a column has one text throughout, but for a few stray cells."""
    usual, *others = sorted(Counter(row.cells[column] for row in rows).values(), reverse=True)
    return set(others) <= {1} and usual >= _CONVINCING_ROWS * len(others)


def _is_second_clock(rows: list[SheetRow], column: int) -> bool:
    cells = [row.cells[column] for row in rows[:_SAMPLE_ROWS]]
    return ":" in cells[0] and _is_moment(cells[0]) and len(set(cells)) > len(cells) / 2


def looks_like_series(table: UploadedTable) -> bool:
    """Returns whether the rows are intervals over time.

    Raises Unreadable if that is unclear. `time_s` beside `tps` may also be how long each run took, but that
    does not rise in even steps.
    """
    if table.options.time_column:
        return True
    time = find_time_column(table)
    if time is None or sum(table.is_numeric) - table.is_numeric[time] == 0:
        return False
    rows = table.sheet.rows[:_SAMPLE_ROWS]
    may_be_result = (
        not table.with_role(ColumnRole.RATE) and table.headers[time].role is ColumnRole.DURATION and time != 0
    )
    if may_be_result and even_step_s(table, time, _LONGER_THAN_SWEEP_ROWS) is None:
        return False
    first = rows[0].cells[time]
    if len(rows) > 2 and re.search(r"[ T]\d\d?:\d\d:\d\d", first) and moment_in(first) is None:
        raise Unreadable(
            f"has the time “{first[:60]}”, whose day and month cannot be told apart; write it as "
            "2024-05-01 10:00:00, or set `layout` to runs if each row is a run",
            "layout",
        )
    steps = _steps(rows_by_run(table, time, rows), time)
    is_time_of_day = (
        ":" in rows[0].cells[time]
        and table.headers[time].unit in (None, "s")
        and (time == 0 or table.headers[time].role is ColumnRole.OTHER)
    )
    steps = [step + DAY_S if is_time_of_day and step < -DAY_S / 2 else step for step in steps]
    if len(steps) < len(rows) / 2 or (step := float(np.median(steps))) == 0:
        return False
    is_dated = is_time_of_day or moment_in(rows[0].cells[time]) is not None
    rising = sum(each * step > 0 for each in steps) / len(steps)
    if (is_dated and abs(step) > MAX_INTERVAL_S) or rising < 0.75:
        return False
    sweep = [
        c
        for c in table.with_role(ColumnRole.CONCURRENCY)
        if len({row.cells[c] for row in rows}) > len(rows) / 2
    ]
    is_even = _is_even(steps, step)
    start = min(_rough_time_s(row.cells[time]) or 0 for row in rows)
    if sweep:
        return False
    if len(steps) >= _CONVINCING_ROWS - 1 or (is_even and (is_dated or start <= 2 * abs(step))):
        return True
    if table.headers[time].role is ColumnRole.DURATION and start > 10 * abs(step):
        return False  # runs of nearly one length
    raise Unreadable(
        f"has a column “{table.headers[time].text}” that may be the elapsed time within one run "
        "or the durations of several runs; set `layout` to series or runs",
        "layout",
    )
