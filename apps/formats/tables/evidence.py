"""Judges from a table's header whether it holds a benchmark's results."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum

from apps.formats.files.documents import Unreadable
from apps.formats.tables.grid import ACROSS, has_named_axis, looks_like_grid, measure_in_title
from apps.formats.tables.headers import ColumnHeader, ColumnRole, describe
from apps.formats.tables.numbers import is_blank
from apps.formats.tables.setup_tables import describes_machines, may_describe_setup
from apps.formats.tables.sheet import TextSheet
from apps.formats.tables.table import UploadedTable
from apps.formats.tables.units import RATE_WORDS, SECONDS_IN, SIZE_UNITS, is_rate, unit_named

# A monitor counts iops and MB/s too.
_BENCHMARK_RATES = {*RATE_WORDS.values()} - {"iops"}
# Columns of a server's own statistics, of process lists, of structured logs and of histograms.
_FOREIGN_COLUMNS = re.compile(
    r"calls|pid|queryid|digest(?:_text)?|count_star|exec_count|(?:dat|rel|use|schema)name|table_schema"
    r"|wait_event|filesystem|msg|logger|severity|sql|sql_text|percentile|quantile|bucket|frequency"
)
_SEPARATOR = re.compile(r'[\t;|,"]')
_LOG_LINE = re.compile(r".{0,40}\d:\d\d:\d\d")
_MAX_NAME_WORDS = 12
# Beside a measure that a monitor or a listing could have too.
_MAX_UNKNOWN_COLUMNS = 20
_MAX_UNKNOWN_COLUMNS_WITHOUT_UNIT = 4
_MAX_BARE_WORDS = 4  # with no rows to go by, a longer name is more likely a sentence
_HEAD_LINES = 60
_TITLE_LINES = 3
_BARE_NAME = re.compile(r"[^\W\d][\w/%]{0,40}(?: [\w/%()]{1,20})?")
_SAMPLE_ROWS = 2_000
_SEARCHED_COLUMNS = 12
_FILLED_SHARE = 0.75
_SYSTEM_COLUMN = re.compile(r"engine|system|dbms|product|version|build|config(?:uration)?|setup")
_BENCHMARK_COLUMN = re.compile(r"(?:workload|test|benchmark|query|operation)(?:_name)?")


class NoReadableRow(Unreadable):
    def __init__(self) -> None:
        super().__init__("has the header of a table of results, but no row that can be read under it")


class HeaderEvidence(IntEnum):
    NONE = 0
    WEAK = 1  # a monitor or a listing could have that header too, so it does not do beside logs
    STRONG = 2


def is_table(sheet: TextSheet) -> bool:
    """Returns False where the header is only a line of some log that has separators in it."""
    return not _LOG_LINE.match(sheet.columns[0])


def names_results(text: str) -> bool:
    """Returns whether the first lines name a benchmark's columns.

    For text that cannot be laid out as a table.
    """
    lines = (line for line in text[:20_000].split("\n")[:_HEAD_LINES] if _SEPARATOR.search(line))
    cells = (cell.strip() for line in lines for cell in _SEPARATOR.split(line))
    headers = [describe(cell) for cell in cells if re.fullmatch(r"[^\W\d][^:=]{0,40}", cell)]
    roles = {header.role for header in headers}
    return any(
        _is_benchmark_rate(header) and header.key.count("_") < _MAX_BARE_WORDS for header in headers
    ) or (
        not roles.isdisjoint((ColumnRole.VARIANT, ColumnRole.CONCURRENCY))
        and not roles.isdisjoint((ColumnRole.RATE, ColumnRole.LATENCY, ColumnRole.QUERY))
    )


def is_asked_for(table: UploadedTable) -> bool:
    """Returns whether an upload field points at this table, and not only at some other."""
    options = table.options
    names = (options.measure, options.time_column, options.variant_column, options.concurrency_column)
    if any(table.find(name) is not None for name in names):
        return True
    is_grid = options.layout == "grid" or (not options.layout and looks_like_grid(table))
    return is_grid and bool(options.measure or options.unit or options.concurrency_column == ACROSS)


def header_evidence(table: UploadedTable, clock: int | None) -> HeaderEvidence:
    """Returns how strongly the header suggests results.

    `clock` is the time column, if the rows are a series.
    """
    evidence = _column_evidence(table, clock)
    # More lines left out than read: the table may be a coincidence in other text.
    is_ragged = len(table.sheet.skipped) > max(len(table.sheet.rows), 3)
    return HeaderEvidence(max(0, evidence - is_ragged))


def heads_results(columns: Sequence[str]) -> bool:
    """Returns whether the column names alone show a table of results, whatever stands under them."""
    headers = [header for header in map(describe, columns) if _is_name(header)]
    is_of_runs = any(
        header.role in (ColumnRole.VARIANT, ColumnRole.CONCURRENCY, ColumnRole.WORKLOAD) for header in headers
    )
    return any(
        (_is_benchmark_rate(header) and (header.unit or is_of_runs))
        or (is_of_runs and header.unit and header.role in (ColumnRole.LATENCY, ColumnRole.DURATION))
        for header in headers
    )


def has_bare_header(text: str) -> bool:
    """Returns whether text with no table in it begins with a header of results, perhaps under a title."""
    first, *others = [line for line in text[:20_000].split("\n") if line.strip()][: _TITLE_LINES + 1] or [""]
    rows = ([cell.strip() for cell in _SEPARATOR.split(line) if cell.strip()] for line in (first, *others))
    return names_results(first) or any(
        len(cells) > 1 and all(map(_BARE_NAME.fullmatch, cells)) and heads_results(cells) for cells in rows
    )


def has_no_result_values(table: UploadedTable) -> bool:
    """Returns whether a table of results has only blanks or words such as ERROR in place of its numbers."""
    if not heads_results(table.sheet.columns) or looks_like_grid(table):
        return False
    named = {column: describe(name) for column, name in enumerate(table.sheet.columns)}
    results = {column: header for column, header in named.items() if header.rank is not None}
    left = [header for column, header in results.items() if table.is_numeric[column]]
    if any(header.role is not ColumnRole.DURATION for header in left):
        return False
    # How long a failed run lasted is no result. Under an empty rate, the time may be all that was measured.
    return not left or any(
        _is_benchmark_rate(header) and not all(map(is_blank, table.sheet.cells(column)))
        for column, header in results.items()
    )


def compares_systems(table: UploadedTable) -> bool:
    """Returns whether named queries or tests ran on several systems, as in `query,engine,time_s`."""
    tests = [
        c for c in table.with_role(ColumnRole.WORKLOAD) if _BENCHMARK_COLUMN.fullmatch(table.headers[c].key)
    ]
    rows = table.sheet.rows[:_SAMPLE_ROWS]
    for column in table.with_role(ColumnRole.OTHER)[:_SEARCHED_COLUMNS] if tests else ():
        if _SYSTEM_COLUMN.fullmatch(table.headers[column].key):
            return True
        systems: dict[str, list[str]] = defaultdict(list)
        for row in rows:
            systems[row.cells[tests[0]]].append(row.cells[column])
        if not table.is_numeric[column] and len(systems) > 1 and _is_crossed(list(systems.values())):
            return True
    return False


def _is_crossed(systems: list[list[str]]) -> bool:
    """Returns whether the tests ran as often on each system, or once but for a few holes, unlike in a log."""
    every = {name for names in systems for name in names}
    is_even = len({tuple(sorted(names)) for names in systems}) == 1
    is_once = all(len(set(names)) == len(names) for names in systems)
    is_filled = sum(map(len, systems)) >= _FILLED_SHARE * len(every) * len(systems)
    return len(every) > 1 and (is_even or (is_once and is_filled))


def _column_evidence(table: UploadedTable, clock: int | None) -> HeaderEvidence:
    measures = [
        header
        for column, header in enumerate(table.headers)
        if header.rank is not None and table.is_numeric[column] and column != clock and _is_name(header)
    ]
    evidence = _measure_evidence(table, clock, measures)
    if clock is not None or not measures or len(table.with_role(ColumnRole.QUERY)) > 1:
        return evidence
    if describes_machines(table, measures):
        return HeaderEvidence.NONE
    return min(evidence, HeaderEvidence.WEAK) if may_describe_setup(table, measures) else evidence


def _measure_evidence(
    table: UploadedTable, clock: int | None, measures: list[ColumnHeader]
) -> HeaderEvidence:
    has_variant = bool(table.with_role(ColumnRole.VARIANT))
    if _has_times_for_a_rate(table):
        return HeaderEvidence.NONE
    if any(map(_is_benchmark_rate, measures)) or len(table.with_role(ColumnRole.QUERY)) > 1:
        return HeaderEvidence.STRONG
    keys = {header.key for header in table.headers}
    is_foreign = any(map(_FOREIGN_COLUMNS.fullmatch, keys)) or {"level", "message"} <= keys
    if is_foreign and not table.with_role(ColumnRole.VARIANT, ColumnRole.CONCURRENCY):
        return HeaderEvidence.NONE
    if clock is None and looks_like_grid(table):
        return _grid_evidence(table)
    if clock is None and _lists_results(table):
        return HeaderEvidence.STRONG
    if has_variant or (
        clock is None and (table.with_role(ColumnRole.CONCURRENCY) or _times_systems(table, measures))
    ):
        # A bare `time` beside `threads` may be how long a run is to last, and `iops` what a disk is rated at.
        timings = (
            h for h in measures if h.role is ColumnRole.LATENCY or (h.role is ColumnRole.DURATION and h.unit)
        )
        is_result = any(timings) or (has_variant and any(header.unit for header in measures))
        return HeaderEvidence.STRONG if is_result else HeaderEvidence.WEAK
    if clock is not None:
        return (
            HeaderEvidence.WEAK
            if sum(header.role is ColumnRole.RATE for header in measures) == 1
            else HeaderEvidence.NONE
        )
    if table.find("value") is not None and table.find("unit") is not None:
        return HeaderEvidence.WEAK
    is_histogram = [header.key for header in table.headers[1:]] == ["count"]
    has_unit = any(header.unit for header in measures)
    limit = _MAX_UNKNOWN_COLUMNS if has_unit else _MAX_UNKNOWN_COLUMNS_WITHOUT_UNIT
    is_result = bool(measures) and not is_histogram and len(table.with_role(ColumnRole.OTHER)) <= limit
    return HeaderEvidence.WEAK if is_result else HeaderEvidence.NONE


def _times_systems(table: UploadedTable, measures: list[ColumnHeader]) -> bool:
    return any(header.unit in SECONDS_IN for header in measures) and compares_systems(table)


def _lists_results(table: UploadedTable) -> bool:
    """Returns whether `value` and `unit` give benchmarks' values, and not settings or a machine's facts."""
    value, unit = table.find("value"), table.find("unit")
    if value is None or unit is None or not table.is_numeric[value]:
        return False
    units = {unit_named(cell) or "" for cell in set(table.sheet.cells(unit)[:_SAMPLE_ROWS])}
    is_of_runs = table.with_role(ColumnRole.VARIANT, ColumnRole.CONCURRENCY) or any(
        _SYSTEM_COLUMN.fullmatch(header.key) for header in table.headers
    )
    is_measured = table.with_role(ColumnRole.WORKLOAD) and any(
        one in SECONDS_IN or is_rate(one) for one in units
    )
    return bool(is_of_runs and (is_measured or not units.isdisjoint(_BENCHMARK_RATES)))


def _has_times_for_a_rate(table: UploadedTable) -> bool:
    """Returns whether Unix times stand under `tps` or `NOPM`. Then the header may be out of line."""
    return any(
        header.key in RATE_WORDS
        and header.role is ColumnRole.OTHER
        and table.holds_unix_times(column, header)
        for column, header in enumerate(table.headers)
    )


def _grid_evidence(table: UploadedTable) -> HeaderEvidence:
    if not has_named_axis(table):
        return HeaderEvidence.NONE
    corner = table.sheet.columns[0]
    is_clients = any(describe(axis.strip()).role is ColumnRole.CONCURRENCY for axis in corner.split("\\"))
    if is_clients and ("\\" in corner or measure_in_title(table.sheet.title)):
        return HeaderEvidence.STRONG
    return HeaderEvidence.WEAK


def _is_name(header: ColumnHeader) -> bool:
    """Returns False for a piece of a sentence, such as "avg read rate: 1.2 MB/s"."""
    return header.key.count("_") < _MAX_NAME_WORDS and not re.search(r": \d", header.text)


def _is_benchmark_rate(header: ColumnHeader) -> bool:
    is_bytes = (header.unit or "").partition("/")[0] in SIZE_UNITS
    is_throughput = "throughput" in header.stem and header.rank == 0 and not is_bytes
    return header.role is ColumnRole.RATE and (header.unit in _BENCHMARK_RATES or is_throughput)
