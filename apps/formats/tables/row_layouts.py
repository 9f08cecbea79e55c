"""Reads tables with a run in each row: of named measures, or of one time for each query."""

from dataclasses import replace

from apps.formats.files.documents import Unreadable
from apps.formats.model import Measure, ParsedRun
from apps.formats.tables.grid import measure_in_title
from apps.formats.tables.headers import ColumnHeader, ColumnRole, describe
from apps.formats.tables.identity import RunIdentifier
from apps.formats.tables.numbers import is_blank
from apps.formats.tables.results import as_main, further_measures, main_column, with_results
from apps.formats.tables.sheet import is_summary
from apps.formats.tables.table import UploadedTable
from apps.formats.tables.units import SIZE_UNITS

# Numbers that say which run a row is, in a table where every other number is a query's time.
_ROW_NAMES = ("nodes", "scale", "sf", "scale_factor", "run", "repeat", "version")


def read_runs(table: UploadedTable) -> list[tuple[int, ParsedRun]]:
    """Returns a run for each row, with its line number."""
    unit_column = table.find("unit")
    main = table.find("value") if unit_column is not None and not table.options.measure else None
    main = main_column(table) if main is None else main
    if (own_unit_column := table.find(f"{table.headers[main].key}_unit")) is not None:
        unit_column = own_unit_column
    further = further_measures(table, [main])
    # Beside a rate, a size is as likely the setting that was varied, so it is a label too.
    is_rated = table.headers[main].role is ColumnRole.RATE
    results = [
        main,
        *(column for column, header in further.items() if not (is_rated and header.unit in SIZE_UNITS)),
    ]
    identity = RunIdentifier(table, results)
    table.settle_decimal([main, *further])
    table.check_run_count(len(table.sheet.rows))
    mains: dict[str | None, ColumnHeader] = {}
    runs, undirected = [], None
    for row in table.sheet.rows:
        run = identity.run(row)
        if is_blank(row.cells[main]):
            table.fault(row, f"there is no “{table.headers[main].text}”, so the row is left out")
            continue
        unit = None if unit_column is None or table.headers[main].unit else row.cells[unit_column] or None
        unit = unit or (None if table.headers[main].unit or mains else table.unit_in_cells([main]))
        if unit not in mains and (unit_column is not None or not mains):
            try:
                mains[unit] = as_main(table, table.headers[main], unit)
            except Unreadable as error:
                if unit_column is None:
                    raise
                undirected = error
                table.fault(row, "it is not known whether a higher value is better, so the row is left out")
                continue
        header = mains.get(unit) or next(iter(mains.values()))
        if (value := table.value(row, main, header)) is None:
            continue
        others = [(other, table.value(row, column, other)) for column, other in further.items()]
        values = [(header, value), *((other, number) for other, number in others if number is not None)]
        runs.append((row.line, with_results(run, values)))
    if undirected and not runs:
        raise undirected
    return runs


def read_queries(table: UploadedTable) -> list[tuple[int, ParsedRun]]:
    headers = table.headers
    columns = table.with_role(ColumnRole.QUERY) or [
        column
        for column, header in enumerate(headers)
        if table.is_numeric[column]
        and header.role not in (ColumnRole.CONCURRENCY, ColumnRole.VARIANT)
        and header.key not in _ROW_NAMES
        and header.text != table.options.variant_column
        and not is_summary(header.text)
    ]
    if not columns:
        raise Unreadable("has no columns of query times; set `layout` to runs, grid or series", "layout")
    titled = measure_in_title(table.sheet.title)
    unit = headers[columns[0]].unit or table.unit_in_cells(columns) or (titled.unit if titled else None)
    if not (unit or table.options.unit):
        table.assumptions.append("The table names no unit, so its query times are read as seconds.")
    common = as_main(table, replace(describe("time"), unit=unit or "s"))
    del table.chosen["measure"]
    summaries = [column for column, header in enumerate(headers) if is_summary(header.stem)]
    identity = RunIdentifier(table, [*columns, *summaries])
    table.settle_decimal(columns)
    table.check_run_count(len(table.sheet.rows))
    runs = []
    for row in table.sheet.rows:
        run = identity.run(row)
        measures: dict[str, Measure] = {}
        for column in columns:
            own_unit = None if table.options.unit else headers[column].unit
            header = replace(common, unit=own_unit or common.unit)
            if (value := table.value(row, column, header)) is not None:
                measures[_query_name(headers[column], measures)] = Measure(
                    value, header.unit or "", header.lower_is_better
                )
        if measures:
            runs.append((row.line, replace(run, measures=measures)))
        else:
            table.fault(row, "there is no query time, so the row is left out")
    return runs


def _query_name(header: ColumnHeader, taken: dict[str, Measure]) -> str:
    """Returns the query's name without its unit: "Q1 (s)" and "Q1" are one query."""
    name = header.text.partition("(")[0].partition("[")[0].strip()
    return name if name and name not in taken else header.text
