"""Builds the sortable table of an experiment's runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.comparisons.comparability import origins_of
from apps.comparisons.study.measures import DERIVED, THROUGHPUT, WHOLE_RUN, measure_of, title_of
from apps.comparisons.study.results import StudyRun, one_per_conditions
from apps.formats.ordering import natural_key
from apps.web.templatetags.formatting import FORMATS, swatch

SHORT_LABELS = 32
DEFAULT_SORT = "variant"


@dataclass(frozen=True)
class TableColumn:
    key: str
    title: str
    value: Callable[[StudyRun], Any]
    style: str = "number"  # one of FORMATS, or "text"
    unit: Callable[[StudyRun], str | None] = lambda run: None


def _stability(name: str) -> Callable[[StudyRun], Any]:
    return lambda run: (run.stability or {}).get(name)


def _rate_unit(run: StudyRun) -> str | None:
    return run.throughput_unit


def _rate_target(run: StudyRun) -> str | None:
    return {True: "met", False: "missed", None: None}[(run.stability or {}).get("rate_met")]


def _measure_column(name: str, title: str) -> TableColumn:
    return TableColumn(
        THROUGHPUT if name == WHOLE_RUN else name,
        title,
        lambda run: getattr(measure_of(run, name), "value", None),
        unit=lambda run: getattr(measure_of(run, name), "unit", None),
    )


def columns_for(runs: Sequence[StudyRun], measure: str) -> list[TableColumn]:
    """Returns the columns for which some run has a value."""
    percentiles = {name for run in runs for name in run.latency_ms if name in ("p95", "p99")}
    measures = {WHOLE_RUN: "Whole run"} | {
        f"latency_{name}_ms": name for name in ["avg", *sorted(percentiles)]
    }
    if measure not in DERIVED:
        measures.setdefault(measure, title_of(measure))
    columns = [
        TableColumn("variant", "Variant", lambda run: run.variant, "text"),
        TableColumn("workload", "Workload", lambda run: run.workload, "text"),
        TableColumn("concurrency", "Concurrency", lambda run: run.concurrency),
        TableColumn("steady", "Steady", lambda run: run.steady_throughput, unit=_rate_unit),
        *(_measure_column(name, title) for name, title in measures.items()),
        TableColumn("cv", "CV", _stability("cv"), "percent"),
        TableColumn("p1", "Worst 1%", _stability("p1"), unit=_rate_unit),
        TableColumn("p5", "Worst 5%", _stability("p5"), unit=_rate_unit),
        TableColumn("stalls", "Stalls", _stability("stalls")),
        TableColumn("stalled", "Stalled", _stability("stalled_share"), "percent"),
        TableColumn("longest", "Longest stall", _stability("longest_stall_s"), "seconds"),
        TableColumn(
            "warmup",
            "Warm\N{NON-BREAKING HYPHEN}up",
            lambda run: (run.steady or {}).get("warmup_s"),
            "seconds",
        ),
        TableColumn("target", "Rate target", _rate_target, "text"),
        TableColumn(
            "labels",
            "Labels",
            lambda run: " ".join(map("=".join, sorted(run.labels.items()))) or None,
            "text",
        ),
    ]
    # Labels tell rows apart, so they precede the measures unless they would push those off the screen.
    if all(len(columns[-1].value(run) or "") <= SHORT_LABELS for run in one_per_conditions(runs)):
        columns.insert(3, columns.pop())
    if any(origins_of(runs)):
        columns.insert(1, TableColumn("origin", "From", lambda run: run.origin, "text"))
    return [column for column in columns if any(value is not None for value in map(column.value, runs))]


def sort_runs(runs: Sequence[StudyRun], columns: Sequence[TableColumn], sort: str) -> list[StudyRun]:
    """Sorts the runs by a column.

    `sort` is a column's key, after a minus for descending. Runs without the value come last.
    """
    in_order = cache(natural_key)  # many runs, few names
    ordered = sorted(runs, key=lambda run: (in_order(run.workload), run.concurrency or 0, run.pk))
    column = next((column for column in columns if column.key == sort.removeprefix("-")), None)
    if column is None:
        return sorted(runs, key=lambda run: run.pk, reverse=sort == "-id")
    known = [run for run in ordered if column.value(run) is not None]
    known.sort(
        key=lambda run: in_order(column.value(run)) if column.style == "text" else column.value(run),
        reverse=sort.startswith("-"),
    )
    return known + [run for run in ordered if column.value(run) is None]


def _units(column: TableColumn, runs: Sequence[StudyRun]) -> set[str | None]:
    stated = set(map(column.unit, runs))
    if len(stated) == 1:
        return stated
    return {column.unit(run) for run in runs if column.value(run) is not None}


def _cell(column: TableColumn, run: StudyRun, with_unit: bool) -> SafeString:
    """Writes a cell. A page has hundreds, and a template takes several times as long over each."""
    value = column.value(run)
    if column.key == "variant":
        return format_html('<td><i class="{}"></i>{}</td>', swatch(run.colour), value)
    if column.style == "text":
        return format_html("<td>{}</td>", value or "")
    text, unit = FORMATS[column.style](value), with_unit and value is not None and column.unit(run)
    return format_html('<td class="num">{}</td>', f"{text} {unit}" if unit else text)


def table_context(
    runs: Sequence[StudyRun], shown: Sequence[StudyRun], columns: Sequence[TableColumn]
) -> dict[str, Any]:
    """Returns the headings and rows. A unit that all runs share goes in the heading, not after each value."""
    units = [_units(column, runs) for column in columns]
    return {
        "headings": [
            {"column": column, "unit": next(iter(used)) if len(used) == 1 else None}
            for column, used in zip(columns, units, strict=True)
        ],
        "rows": [
            (
                run,
                SafeString(
                    "\n".join(
                        _cell(column, run, len(used) > 1) for column, used in zip(columns, units, strict=True)
                    )
                ),
            )
            for run in shown
        ],
    }
