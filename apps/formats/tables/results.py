"""Chooses a table's main measure, and puts each value where it belongs in a run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from apps.formats.files.documents import Unreadable
from apps.formats.model import Measure, ParsedRun
from apps.formats.tables.headers import MEASURES, ColumnHeader, ColumnRole
from apps.formats.tables.table import UploadedTable, listed
from apps.formats.tables.units import SECONDS_IN, SIZE_UNITS, converted, is_rate, unit_named

_USUAL_UNITS = {
    ColumnRole.RATE: "tps",
    ColumnRole.LATENCY: "ms",
    ColumnRole.DURATION: "s",
    ColumnRole.QUERY: "s",
}


def main_column(table: UploadedTable, excluded: Sequence[int] = ()) -> int:
    if (asked := table.asked_for("measure")) is not None:
        return asked
    numeric = [column for column, holds in enumerate(table.is_numeric) if holds and column not in excluded]
    ranks = {column: rank for column in numeric if (rank := table.headers[column].rank) is not None}
    best = [column for column, rank in ranks.items() if rank == min(ranks.values())]
    if len(best) == 1:
        return best[0]
    choices = best or [
        column for column in numeric if table.headers[column].role is not ColumnRole.CONCURRENCY
    ]
    if not choices:
        raise Unreadable("is a table with no column of results")
    cause = (
        "has several columns that could be the result" if best else "does not say which column is the result"
    )
    hint = (
        "; or, if each column is a variant, set `layout` to grid" if len(choices) > 1 and not excluded else ""
    )
    names = listed(table.sheet.columns[column] for column in choices)
    raise Unreadable(f"{cause}; set `measure` to one of {names}{hint}", "measure")


def with_usual_unit(table: UploadedTable, header: ColumnHeader) -> ColumnHeader:
    if header.unit is not None or header.role not in _USUAL_UNITS:
        return header
    unit = _USUAL_UNITS[header.role]
    table.assumptions.append(f"“{header.text}” names no unit and is read as {unit}.")
    return replace(header, unit=unit)


def as_main(table: UploadedTable, header: ColumnHeader, unit: str | None = None) -> ColumnHeader:
    """Returns the header with the upload's `unit` and `better` applied.

    Raises Unreadable if it is unknown whether higher or lower is better.
    """
    options = table.options
    if given := options.unit or unit:
        header = replace(header, unit=unit_named(given) or given)
    header = with_usual_unit(table, header)
    unit = header.unit or ""
    if options.better:
        lower_is_better = options.better == "lower"
    elif header.role in (*MEASURES, ColumnRole.QUERY) and not given:
        lower_is_better = header.lower_is_better
    elif is_rate(unit):
        lower_is_better = header.role is ColumnRole.OTHER_MEASURE and header.lower_is_better
    elif unit in SECONDS_IN or unit in SIZE_UNITS or header.role in MEASURES:
        lower_is_better = header.lower_is_better or header.role not in MEASURES
    else:
        table.chosen["measure"] = header.text
        raise Unreadable(
            f"does not say whether a higher or a lower “{header.text}” is better; "
            "set `better` to higher or lower",
            "better",
        )
    role = ColumnRole.OTHER_MEASURE
    if not lower_is_better and (is_rate(unit) or header.role is ColumnRole.RATE):
        role = ColumnRole.RATE
    elif header.role in (ColumnRole.LATENCY, ColumnRole.DURATION) and unit in SECONDS_IN:
        role = header.role
    table.chosen |= {"measure": header.text, "unit": unit, "better": "lower" if lower_is_better else "higher"}
    return replace(header, role=role, unit=unit, lower_is_better=lower_is_better)


def further_measures(table: UploadedTable, excluded: Sequence[int]) -> dict[int, ColumnHeader]:
    columns = [column for column in table.with_role(*MEASURES) if column not in excluded]
    # Two columns of one statistic, such as read and write p95, cannot both be the run's latency.
    statistics = Counter(table.headers[column].statistic for column in table.with_role(ColumnRole.LATENCY))
    headers = {
        column: with_usual_unit(table, table.headers[column])
        for column in columns
        if table.is_numeric[column]
    }
    return {
        column: replace(header, statistic=None) if statistics[header.statistic] > 1 else header
        for column, header in headers.items()
    }


def with_results(run: ParsedRun, results: Sequence[tuple[ColumnHeader, float]]) -> ParsedRun:
    """Returns the run with its throughput, latencies and measures. The first result is the main one."""
    main, main_value = results[0]
    is_throughput = main.role is ColumnRole.RATE
    latency_ms, measures, duration_s = {}, {}, None
    for header, value in results[is_throughput:]:
        unit = header.unit or ""
        value_ms = converted(value, unit, "ms")
        if header.role is ColumnRole.LATENCY and header.statistic and value_ms is not None:
            latency_ms[header.statistic] = value_ms
            if header is not main:
                continue
        if (
            is_throughput
            and header.role is ColumnRole.DURATION
            and header.stem in ("duration", "time", "elapsed")
        ):
            duration_s = converted(value, unit, "s")
            if header.stem == "duration":
                continue
        measures[header.key or "value"] = Measure(value, unit, header.lower_is_better)
    return replace(
        run,
        throughput=main_value if is_throughput else None,
        throughput_unit=main.unit if is_throughput else None,
        latency_ms=latency_ms,
        measures=measures,
        duration_s=duration_s,
    )
