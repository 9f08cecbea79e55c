"""Recognises tables that have a benchmark's header, but whose rows are intervals, transactions or ratios."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import isqrt
from statistics import median

from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.model import ParsedRun
from apps.formats.tables.evidence import compares_systems
from apps.formats.tables.headers import MEASURES, ColumnRole, names_statistic
from apps.formats.tables.numbers import parse_count
from apps.formats.tables.table import UploadedTable
from apps.formats.tables.time_column import MAX_INTERVAL_S, RUN_MOMENT, even_step_s, moment_in
from apps.formats.tables.units import SIZE_UNITS

_EVENT_COLUMN = re.compile(
    r"(?:txn?|trx|trans|transaction|request|req|op|event|stmt|statement)_?(?:id|no|num|number|seq)"
    r"|(?:worker|client|thread|terminal|session|connection|conn)_?id(?:_.*)?|xid|seq|txn|trx"
)
_WORKER_COLUMN = re.compile(r"thread|client|worker|terminal|session|conn(?:ection)?|thr")
_DIGIT = re.compile(r"\d")
_STATEMENT_COLUMN = re.compile(r"(?:query|sql|statement|stmt)(?:_text)?|op|operation")
# A log of statements says which one it was, or whose.
_LOGGED_COLUMN = re.compile(r"id|query_id|user(?:_?name|_host)?|rows_(?:sent|examined)|lock_time(?:_\w+)?")
_SQL = re.compile(
    r"(?:select|insert|update|delete|replace|with) .{0,2000}?\b(?:from|into|set|select)\b", re.I
)
_TICK_COLUMN = re.compile(r"ticks?|sample(?:_(?:no|num|id))?")
_NUMBERED = r"(?:.*_)?(?:{})(?:_(?:id|no|num|number))?"
_REPEAT_COLUMN = re.compile(_NUMBERED.format("run|rep|repeat|trial|try|iter|iteration|attempt|round|batch"))
_BUILD_COLUMN = re.compile(
    _NUMBERED.format("build|job|commit|sha|hash|revision|rev|version|release|pr|day|week|night")
)
# Settings that people sweep in even steps.
_SWEPT_COLUMN = re.compile(
    r"(?:^|_)(?:warehouses?|scale|sf|size|nodes?|shards?|replicas?|partitions?|tables?|rows|cores?|cpus?|vcpus?"
    r"|pool|cache|buffers?|memory|depth|instances|capacity|rate|target|limit|timeout|delay|think|ratio|pct|per"
    r"|innodb|rocksdb|wal|max|min|factor|level|count|indexes|columns|load|skew)(?:_|$)"
)
_RATIO_WORDS = re.compile(r"\b(?:relative|ratios?|normali[sz]ed|speed-?ups?)\b", re.I)
_IF_RUNS = "if each row is a run, set `layout` to runs"
_MIN_SERIES_ROWS = 12
_MIN_SERIES_ROWS_BESIDE_LOGS = 5
_MIN_TICKS = 3
_MIN_EVENT_ROWS = 4
_MAX_SWEPT_WORKERS = 10_000
_MAX_SINGLE_LATENCIES = 20
_MAX_REPEATS = 50  # with nothing to number them
_MAX_NUMBERED = 500
_MAX_SETTING_VALUES = 100
_SAMPLE_ROWS = 2_000
_SEARCHED_COLUMNS = 12


def refuse_single_transactions(table: UploadedTable) -> None:
    """Raises NotAResult if each row seems to time one transaction."""
    if holds_single_transactions(table):
        raise NotAResult(
            f"seems to have a row for each transaction, not for each run; {_IF_RUNS}",
            NonResultKind.DOUBTFUL_TABLE,
            "layout",
            "runs",
        )


def refuse_intervals(table: UploadedTable, is_beside_logs: bool) -> None:
    """Raises NotAResult if rows that would each be a run seem to be samples of one."""
    if all(header.rank is None for header in table.headers) and table.find(table.options.measure) is None:
        return
    if table.with_role(ColumnRole.RATE) and (clock := _unnamed_clock(table, is_beside_logs)) is not None:
        raise NotAResult(
            f"has a column “{table.headers[clock].text}” that rises like a clock; if the rows are the "
            f"intervals of a run, set `time_column` to it; {_IF_RUNS}",
            NonResultKind.DOUBTFUL_TABLE,
            "time_column",
            table.headers[clock].text,
        )
    if len(table.sheet.rows) > _MAX_REPEATS and not _lists_variants(table) and _repeats(table) > _MAX_REPEATS:
        raise NotAResult(
            f"has over {_MAX_REPEATS} rows that nothing tells apart; if they are the intervals of a run, "
            f"set `time_column`; {_IF_RUNS}",
            NonResultKind.DOUBTFUL_TABLE,
            "layout",
            "runs",
        )


def refuse_ratios(table: UploadedTable, runs: Sequence[ParsedRun]) -> None:
    """Raises NotAResult if the values lie around 1, and something else suggests ratios."""
    values = [
        next(iter(run.measures.values())).value if run.throughput is None else run.throughput for run in runs
    ]
    fractions = sum(not float(value).is_integer() for value in values)
    is_around_one = 0.5 <= median(values) <= 2 and max(values) < 20 and 3 * fractions >= len(values)
    is_rate = runs[0].throughput is not None and (table.chosen["layout"] == "grid" or 1 in values)
    is_titled = bool(_RATIO_WORDS.search(table.sheet.title))
    if (is_around_one and (is_rate or is_titled)) or (is_titled and 100 in values):
        raise NotAResult(
            "seems to hold ratios, not results; if they are results, set `measure` to what they measure",
            NonResultKind.DOUBTFUL_TABLE,
            "measure",
            table.chosen.get("measure"),
        )


def _lists_variants(table: UploadedTable) -> bool:
    """Returns whether each row gives a variant's rate, and has nothing else that might be a time."""
    others = table.with_role(ColumnRole.OTHER)
    has_both = table.with_role(ColumnRole.VARIANT) and table.with_role(ColumnRole.RATE)
    return bool(has_both) and all(_tells_runs_apart(table, column) for column in others)


def _unnamed_clock(table: UploadedTable, is_beside_logs: bool) -> int | None:
    """Returns a column that counts up evenly through many rows, under a name that is no setting's."""
    if _varies_with_runs(table):
        return None
    for column in table.with_role(ColumnRole.OTHER, ColumnRole.DURATION)[:_SEARCHED_COLUMNS]:
        header = table.headers[column]
        is_known = _numbers_runs(header.key) or _SWEPT_COLUMN.search(header.key)
        if is_known or RUN_MOMENT.fullmatch(header.key) or header.unit in SIZE_UNITS:
            continue
        min_rows = _MIN_SERIES_ROWS_BESIDE_LOGS if is_beside_logs else _MIN_SERIES_ROWS
        step_s = even_step_s(table, column, _MIN_TICKS if _TICK_COLUMN.fullmatch(header.key) else min_rows)
        if step_s is not None and step_s <= MAX_INTERVAL_S:
            return column
    return None


def _numbers_runs(key: str) -> bool:
    return bool(_REPEAT_COLUMN.fullmatch(key) or _BUILD_COLUMN.fullmatch(key))


def _varies_with_runs(table: UploadedTable) -> bool:
    """Returns whether most rows have a concurrency, a build or the like of their own."""
    rows = table.sheet.rows[:_SAMPLE_ROWS]
    return any(
        len({row.cells[column] for row in rows}) > len(rows) / 2
        for column, header in enumerate(table.headers)
        if header.role is ColumnRole.CONCURRENCY or _numbers_runs(header.key)
    )


def _steps_s(table: UploadedTable) -> list[float]:
    """Returns the time from each row to the next, by the first column of dates."""
    rows = table.sheet.rows[:_SAMPLE_ROWS]
    for column in table.with_role(ColumnRole.OTHER, ColumnRole.DURATION)[:_SEARCHED_COLUMNS]:
        if moment_in(rows[0].cells[column]):
            moments = [moment.timestamp() for row in rows if (moment := moment_in(row.cells[column]))]
            return [abs(later - earlier) for earlier, later in pairwise(moments)]
    return []


def _repeats(table: UploadedTable) -> int:
    """Returns how many rows usually share their names and settings. Drifting numbers tell no rows apart."""
    rows = table.sheet.rows
    steps_s = [step_s for step_s in _steps_s(table) if step_s]
    if steps_s and median(steps_s) > MAX_INTERVAL_S:
        return 1
    columns = [column for column in range(len(table.headers)) if _tells_runs_apart(table, column)]
    keys = [tuple(row.cells[column] for column in columns) for row in rows]
    counts = Counter(keys)
    return int(median(counts[key] for key in keys))


def _tells_runs_apart(table: UploadedTable, column: int) -> bool:
    """Returns whether a column has few enough values, for what its name says, to be a name or a setting."""
    header, values = table.headers[column], len(set(table.sheet.cells(column)))
    if header.role in MEASURES:
        return False
    if header.role is not ColumnRole.OTHER or _BUILD_COLUMN.fullmatch(header.key):
        return header.role is not ColumnRole.WORKLOAD or values <= _MAX_NUMBERED
    if _REPEAT_COLUMN.fullmatch(header.key):
        return values <= _MAX_NUMBERED
    is_name = not table.is_numeric[column] and ":" not in table.sheet.rows[0].cells[column]
    is_setting = is_name or _SWEPT_COLUMN.search(header.key)
    return values <= (_MAX_SETTING_VALUES if is_setting else max(10, isqrt(len(table.sheet.rows))))


def holds_single_transactions(table: UploadedTable) -> bool:
    if table.with_role(ColumnRole.RATE):
        return False
    timings = [table.headers[column] for column in table.with_role(ColumnRole.LATENCY, ColumnRole.DURATION)]
    if not timings or any(map(names_statistic, timings)):
        return False
    is_comparison = table.with_role(ColumnRole.VARIANT) or compares_systems(table)
    if not is_comparison and (_numbers_workers(table) or _logs_statements(table)):
        return True
    if len(table.sheet.rows) < _MIN_EVENT_ROWS:
        return False
    if any(_EVENT_COLUMN.fullmatch(header.key) for header in table.headers):
        return True
    if (
        any(header.role is ColumnRole.LATENCY for header in timings)
        and _repeats(table) > _MAX_SINGLE_LATENCIES
    ):
        return True
    steps_s = _steps_s(table)
    is_subsecond = 0 < sum(steps_s) <= len(steps_s) and not table.sheet.context
    return is_subsecond and not table.with_role(ColumnRole.VARIANT)


def _numbers_workers(table: UploadedTable) -> bool:
    """Returns whether a column such as `thread` says which (0, 1, 2, 3), not how many (1, 8, 50)."""
    for column, header in enumerate(table.headers):
        if _WORKER_COLUMN.fullmatch(header.key) and len(table.sheet.rows) > 1:
            if not any(map(_DIGIT.search, table.sheet.cells(column)[:_SAMPLE_ROWS])):
                continue  # a choice, such as `jdbc` or `socket`
            counts = {parse_count(cell) or 0 for cell in table.sheet.cells(column)[:_SAMPLE_ROWS] if cell}
            is_round = all(count == 1 or count % 2 == 0 or count % 5 == 0 for count in counts)
            is_sweep = is_round and 0 not in counts and 2 < max(counts, default=0) <= _MAX_SWEPT_WORKERS
            return not is_sweep or _repeats(table) > 1
    return False


def _logs_statements(table: UploadedTable) -> bool:
    """Returns whether each row is one execution of a statement, as in an export of the slow log."""
    keys = [header.key for header in table.headers]
    statement = next((column for column, key in enumerate(keys) if _STATEMENT_COLUMN.fullmatch(key)), None)
    if statement is None or table.with_role(ColumnRole.CONCURRENCY):
        return False
    cells = table.sheet.cells(statement)[:_SAMPLE_ROWS]
    is_sql = 2 * sum(bool(_SQL.match(cell)) for cell in cells) > len(cells)
    is_benchmark = len(keys) == 2 and not any(key.startswith(("duration", "query_time")) for key in keys)
    return any(map(_LOGGED_COLUMN.fullmatch, keys)) or (is_sql and not is_benchmark)
