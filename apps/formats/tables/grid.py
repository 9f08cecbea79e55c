"""Reads tables with a run in each cell: clients down the side and another parameter across the top."""

import re
from dataclasses import replace

from apps.formats.files.documents import Unreadable
from apps.formats.model import ParsedRun
from apps.formats.tables.headers import MEASURES, WORKERS, ColumnHeader, ColumnRole, describe, snake_case
from apps.formats.tables.identity import RunIdentifier
from apps.formats.tables.numbers import is_number, parse_count
from apps.formats.tables.results import as_main, with_results
from apps.formats.tables.sheet import is_summary
from apps.formats.tables.table import UploadedTable

ACROSS = "header"  # the `concurrency_column` of a grid whose clients run across the top

_CORNER = re.compile(r"\s*(?:\\+|/(?!s\b|sec)| x | \u00d7 | by | vs\.? )\s*")
_REPEAT = re.compile(r"(?:run|rep|repeat|trial|try|iteration)[ _#-]*(\d+)", re.I)
_SETTING = re.compile(r"([a-z_ ]+?) ?= ?(.+)|(\d+)[ _-]?([a-z]{3,})", re.I)


def measure_in_title(title: str) -> ColumnHeader | None:
    """Returns the measure that a title such as "p95 latency (ms)" names. "Run time 60 s" names none."""
    for line in reversed(title.split("\n")):
        header = describe(line)
        is_quantity = re.search(r"\d ?(?:[mu]?s|sec|min|h|tps|qps)", line, re.I)
        if header.rank is not None and (header.unit or header.role is ColumnRole.LATENCY) and not is_quantity:
            if header.role is ColumnRole.LATENCY:
                return replace(header, key=f"latency_{header.statistic}")
            return (
                replace(header, key=f"time_{header.unit}") if header.role is ColumnRole.DURATION else header
            )
    return None


def _is_position(text: str) -> bool:
    """Returns whether a header gives a parameter's value instead of a name."""
    return bool(
        is_number(text)
        or _REPEAT.fullmatch(text)
        or _SETTING.fullmatch(text)
        or re.fullmatch(r"\d+[KMGkmg]", text)
    )


def looks_like_grid(table: UploadedTable) -> bool:
    names = table.sheet.columns
    if any(header.rank is not None and not _is_position(header.text) for header in table.headers[1:]):
        return False
    return len(names) > 1 and ("\\" in names[0] or sum(map(_is_position, names[1:])) > 1)


def has_named_axis(table: UploadedTable) -> bool:
    """Returns whether a grid's header names an axis, unlike a line such as "Min=3, Max=9"."""
    corner, *names = table.sheet.columns
    if not re.fullmatch(r"[^\W\d][^:=]{0,100}", corner):
        return False
    settings = filter(None, (_SETTING.fullmatch(name) for name in names if not _REPEAT.fullmatch(name)))
    keys = {snake_case(setting[1] or setting[4]).removesuffix("s") for setting in settings}
    return len(keys) <= 1 or table.headers[0].role is not ColumnRole.OTHER


def _cell_columns(table: UploadedTable) -> list[int]:
    names = table.sheet.columns
    positions = [column for column in range(1, len(names)) if _is_position(names[column])]
    asked = (table.find(table.options.variant_column), table.find(table.options.concurrency_column))
    return [
        column
        for column in range(positions[0] if len(positions) > 1 and "\\" not in names[0] else 1, len(names))
        if (table.is_numeric[column] or column in positions)
        and column not in asked
        and not is_summary(names[column])
        and not (positions and table.headers[column].key in ("min", "max", "best", "sd", "cv"))
        and table.headers[column].role not in (ColumnRole.CONCURRENCY, ColumnRole.VARIANT)
    ]


def _measure(table: UploadedTable, columns: list[int], corner: str) -> ColumnHeader:
    if table.options.measure:
        return as_main(table, describe(table.options.measure), table.unit_in_cells(columns))
    named = [table.headers[column] for column in columns if not _is_position(table.headers[column].text)]
    if named and all(header.role in MEASURES for header in named):
        if len({(header.role, header.unit, header.statistic) for header in named}) > 1:
            raise Unreadable(
                "has columns of different measures, so it is no grid; set `layout` to runs", "layout"
            )
        return as_main(
            table, replace(named[0], key=snake_case(f"{named[0].role.name} {named[0].unit or ''}"))
        )
    if titled := measure_in_title(f"{table.sheet.title}\n{corner}"):
        table.assumptions.append(f"The grid's cells are read as “{titled.text}”.")
        return as_main(table, titled)
    if unit := table.options.unit or table.unit_in_cells(columns):
        return as_main(table, describe("value"), unit)
    usual = "time_s" if table.headers[0].key.startswith("query") else "tps"
    table.assumptions.append(f"The grid names no measure, so its cells are read as {usual}.")
    return as_main(table, describe(usual))


def read_grid(table: UploadedTable) -> list[tuple[int, ParsedRun]]:
    """Returns a run for each cell, with its line number."""
    corner = table.sheet.columns[0]
    side, across = [*_CORNER.split(re.sub(r"\(.*\)", "", corner).strip(), 1), ""][:2]
    table.headers[0] = replace(describe(side or corner), text=corner)
    if table.headers[0].role in MEASURES:
        table.headers[0] = ColumnHeader(corner, "row", "row")
    columns = _cell_columns(table)
    if not columns:
        raise Unreadable("has no columns of numbers to read as a grid", "layout")
    is_across = table.options.concurrency_column == ACROSS or (
        not table.options.concurrency_column
        and describe(across).role is ColumnRole.CONCURRENCY
        and table.headers[0].role is not ColumnRole.CONCURRENCY
    )
    summaries = [column for column in range(columns[0], len(table.headers)) if table.is_numeric[column]]
    identity = RunIdentifier(table, {*columns, *summaries}, has_concurrency=not is_across)
    if is_across:
        table.chosen["concurrency_column"] = ACROSS
    elif identity.concurrency is None and not across and is_number(table.sheet.columns[columns[0]]):
        _refuse_unnamed_axes(table)
    key = "concurrency" if is_across else snake_case(across)
    if not key and all(table.sheet.columns[column].isdigit() for column in columns):
        key = "parameter"
        table.assumptions.append(
            "The grid does not name its columns, so they become the label “parameter” of one variant. "
            "If they are variants, write “clients \\ variant” in the corner."
        )
    header = _measure(table, columns, corner)
    table.settle_decimal(columns)
    table.check_run_count(len(table.sheet.rows) * len(columns))
    runs = []
    for row in table.sheet.rows:
        run = identity.run(row)
        for column in columns:
            if (value := table.value(row, column, header)) is not None:
                placed = _at_column(run, table, column, key)
                runs.append((row.line, with_results(placed, [(header, value)])))
    return runs


def _refuse_unnamed_axes(table: UploadedTable) -> None:
    """Raises Unreadable if either axis could be the clients."""
    if table.options.concurrency is None and (
        table.options.layout != "grid" or table.headers[0].key in ("row", "column_1")
    ):
        side = f"“{table.sheet.columns[0]}” if they run down the side, or to " if table.is_numeric[0] else ""
        raise Unreadable(
            f"is a grid that does not say where the clients are; set `concurrency_column` to {side}"
            f"“{ACROSS}” if they run across the top, "
            "or name both axes in the corner, as in “clients \\ scale”",
            "concurrency_column",
        )


def _at_column(run: ParsedRun, table: UploadedTable, column: int, key: str) -> ParsedRun:
    """Returns the row's run, with what the column's header adds to it."""
    text = table.sheet.columns[column]
    if repeat := _REPEAT.fullmatch(text):
        key, text = "repeat", repeat[1]
    elif setting := _SETTING.fullmatch(text):
        key, text = snake_case(setting[1] or setting[4]), setting[2] or setting[3]
        if any(name.lower().endswith(f"{key}s") for name in table.sheet.columns):
            key += "s"  # "1 node" beside "4 nodes"
    is_workers = key == "concurrency" or re.fullmatch(WORKERS, key)
    if is_workers and run.concurrency is None and (count := parse_count(text)):
        return replace(run, concurrency=count)
    if describe(key).role is ColumnRole.WORKLOAD:
        return replace(run, workload=text)
    labels = {**run.labels, key: table.label(text)} if key not in ("", "variant") else run.labels
    if key and _is_position(table.sheet.columns[column]) and not re.search("variant|version", key):
        return replace(run, labels=labels)
    # Columns that nothing calls a parameter are different things under test, and must not pool.
    return replace(run, labels=labels, variant=f"{run.variant}/{text}" if run.variant else text)
