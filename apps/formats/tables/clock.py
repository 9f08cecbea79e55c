"""Finds a table's time column, and decides whether it is the clock of a series."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np

from apps.formats.documents import Unreadable
from apps.formats.tables.headers import Role
from apps.formats.tables.moments import parse_moment
from apps.formats.tables.numbers import parse_number
from apps.formats.tables.sheet import Row
from apps.formats.tables.table import Table
from apps.formats.tables.units import SECONDS_IN

_TIME = re.compile(
    r"|t|ts|time|elapsed|elapsed_time|time_elapsed|time_?stamp|date_?time|epoch|unix_?time|offset"
)
_REPEAT = re.compile(r"run|run_id|repeat|trial|iteration|client|client_id|host")
_SAMPLE_ROWS = 2_000
# Further apart than this, dated rows are runs of their own, such as nightly results.
_LONGEST_INTERVAL_S = 900
# Eight durations rise by chance once in 40,320 tables.
_CONVINCING_ROWS = 8
DAY_S = 86_400


def find_time_column(table: Table) -> int | None:
    if (asked := table.asked_for("time_column")) is not None:
        return asked
    for column, header in enumerate(table.headers):
        is_time = _TIME.fullmatch(header.stem) and (
            header.unit in SECONDS_IN or (header.stem and not header.unit)
        )
        if is_time and header.text not in table.sheet.context and header.text != table.options.measure:
            return column
    return None


def _rough_time_s(cell: str) -> float | None:
    if moment := parse_moment(cell):
        return moment.timestamp()
    value = parse_number(cell, "point", "s")
    return parse_number(cell, "comma", "s") if value is None else value


def rows_by_run(table: Table, time: int, rows: list[Row]) -> list[list[Row]]:
    """The rows of each run. Any number may drift within one; names, repeats and settings may not."""
    keys = [
        column
        for column, header in enumerate(table.headers)
        if column != time
        and header.key not in ("note", "notes", "comment", "event")
        and not _TIME.fullmatch(header.stem)
        and (
            header.role in (Role.VARIANT, Role.WORKLOAD)
            or _REPEAT.fullmatch(header.key)
            or header.text == table.options.variant_column
            or (header.role is Role.OTHER and not table.is_numeric[column])
        )
    ]
    settings = [c for c in table.with_role(Role.CONCURRENCY, Role.OTHER) if c not in (time, *keys)]
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[tuple(row.cells[column] for column in keys)].append(row)
    result: list[list[Row]] = []
    for group in groups.values():
        # Times that repeat belong to different runs when a setting tells them apart.
        times = len({row.cells[time] for row in group})
        steady = [
            c for c in settings if 1 < len({row.cells[c] for row in group}) <= round(len(group) / times)
        ]
        parts: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for row in group:
            parts[tuple(row.cells[column] for column in steady)].append(row)
        result += parts.values()
    return result


def looks_like_series(table: Table) -> bool:
    """`time_s` beside `tps` may also be how long each run took; that does not rise in even steps."""
    if table.options.time_column:
        return True
    time = find_time_column(table)
    if time is None or sum(table.is_numeric) - table.is_numeric[time] == 0:
        return False
    rows = table.sheet.rows[:_SAMPLE_ROWS]
    if not table.with_role(Role.RATE) and table.headers[time].role is Role.DURATION and time != 0:
        return False
    first = rows[0].cells[time]
    if len(rows) > 2 and re.search(r"[ T]\d\d?:\d\d:\d\d", first) and parse_moment(first) is None:
        raise Unreadable(
            f"has the time “{first[:60]}”, whose day and month cannot be told apart; write it as "
            "2024-05-01 10:00:00, or set `layout` to runs if each row is a run",
            "layout",
        )
    steps: list[float] = []
    for group in rows_by_run(table, time, rows):
        times = [value for row in group if (value := _rough_time_s(row.cells[time])) is not None]
        steps += [later - earlier for earlier, later in pairwise(times)]
    is_time_of_day = ":" in rows[0].cells[time] and table.headers[time].unit in (None, "s") and time == 0
    steps = [step + DAY_S if is_time_of_day and step < -DAY_S / 2 else step for step in steps]
    if len(steps) < len(rows) / 2 or (step := float(np.median(steps))) == 0:
        return False
    is_dated = is_time_of_day or parse_moment(rows[0].cells[time]) is not None
    rising = sum(each * step > 0 for each in steps) / len(steps)
    if (is_dated and abs(step) > _LONGEST_INTERVAL_S) or rising < 0.75:
        return False
    sweep = [
        c for c in table.with_role(Role.CONCURRENCY) if len({row.cells[c] for row in rows}) > len(rows) / 2
    ]
    is_even = sum(abs(each - step) <= 0.1 * abs(step) for each in steps) >= 0.75 * len(steps)
    start = min(_rough_time_s(row.cells[time]) or 0 for row in rows)
    if sweep:
        return False
    if len(steps) >= _CONVINCING_ROWS - 1 or (is_even and (is_dated or start <= 2 * abs(step))):
        return True
    if table.headers[time].role is Role.DURATION and start > 10 * abs(step):
        return False  # runs of nearly one length
    raise Unreadable(
        f"has a column “{table.headers[time].text}” that may be the clock of one run "
        "or the length of several; set `layout` to series or runs",
        "layout",
    )
