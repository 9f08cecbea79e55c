"""Aggregate logs (`pgbench --aggregate-interval`), added up over the threads."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import numpy as np

from apps.formats.files.documents import Unreadable
from apps.formats.model import Column, Measure
from apps.formats.scanning.notes import Notes
from apps.formats.tools.pgbench import grid
from apps.formats.tools.pgbench.grid import Indexes
from apps.formats.tools.pgbench.logrows import MAX_CELL, Rows
from apps.formats.tools.pgbench.timeline import PgbenchIntervals

_START, _COUNT, _SUM, _SQUARES, _MIN, _MAX, _LAG_SUM = range(7)
_SKIPPED, _RETRIED, _RETRIES, _FIRST_FAILURE = range(10, 14)


def table(chunks: Iterable[Rows]) -> Rows:
    whole = list(chunks)
    if not whole:
        raise Unreadable("is a pgbench aggregate log without one whole row")
    return np.concatenate(whole, axis=1)


def are_one_run(tables: Sequence[Rows]) -> bool:
    """Whether the files are threads of one run: these start together, give or take connecting."""
    starts = [int(rows[_START].min()) for rows in tables]
    return max(starts) - min(starts) <= 60 and max(starts) <= min(rows[_START].max() for rows in tables) + 1


def timeline(tables: Sequence[Rows]) -> PgbenchIntervals:
    notes = Notes()
    step_s = _step_s(tables, notes)
    origin_s = min(int(rows[_START].min()) for rows in tables)
    rows = np.concatenate(tables, axis=1)
    slots = (rows[_START] - origin_s + step_s // 2) // step_s
    # A thread writes an interval only once a later transaction ends, so some may lack the last.
    ends = [(int(own[_START].max()) - origin_s + step_s // 2) // step_s for own in tables]
    if max(ends) - min(ends) == 1:
        rows, slots = rows[:, slots <= min(ends)], slots[slots <= min(ends)]
    busy = np.unique(slots)
    listed = grid.with_gaps(busy)
    places = np.searchsorted(listed, slots)

    def total(values: Indexes | Column) -> Column:
        return np.bincount(places, values, len(listed)).astype(np.float64)

    count = total(rows[_COUNT])
    times = (listed + 1.0) * step_s
    series = {"t_s": times, "throughput": (count / np.diff(times, prepend=0.0)).round(6)}
    squares = np.where(rows[_SQUARES] < MAX_CELL, rows[_SQUARES], np.nan)
    series["latency_avg_ms"] = grid.per_item_ms(total(rows[_SUM]), count)
    series["latency_stddev_ms"] = _stddev_ms(total(rows[_SUM]), total(squares), count)
    for name, column, extreme in (("min", _MIN, np.fmin), ("max", _MAX, np.fmax)):
        series[f"latency_{name}_ms"] = np.full(len(listed), np.nan)
        extreme.at(
            series[f"latency_{name}_ms"], places, np.where(rows[_COUNT] > 0, rows[column] / 1000, np.nan)
        )
    # From version 15 every column is written, as zeros where its option was not used.
    if len(rows) >= _SKIPPED and rows[_LAG_SUM].any():
        series["lag_ms"] = grid.per_item_ms(total(rows[_LAG_SUM]), count)
    counters = {name: total(cells) for name, cells in _counters(rows).items() if cells.any()}
    series |= counters

    latency_ms = _overall_ms(rows, series)
    notes.warn(
        "An aggregate log begins on a whole second and omits the run's end, so its first rate may be low."
    )
    grid.warn_of_unexplained_gap(float(np.diff(busy).max(initial=1) - 1) * step_s, 0, notes)
    measures = {
        name: Measure(float(column.sum()), "count", lower_is_better=True) for name, column in counters.items()
    }
    return PgbenchIntervals(
        "aggregates",
        series,
        started_at=datetime.fromtimestamp(origin_s, UTC),
        notes=notes,
        latency_ms=latency_ms,
        measures={"transactions": Measure(float(count.sum()), "count"), **measures},
    )


def _step_s(tables: Sequence[Rows], notes: Notes) -> int:
    """Returns the interval's length. It is not written down, but it separates each thread's rows."""
    steps = np.concatenate([np.diff(rows[_START]) for rows in tables])
    if not (steps > 0).any():
        steps = np.concatenate([np.diff(np.unique(rows[_START])) for rows in tables])
    values, counts = np.unique(steps[steps > 0], return_counts=True)
    if not len(values):
        notes.warn("One row does not show the length of the interval; it is taken to be 1 s.")
        return 1
    return int(values[counts.argmax()])


def _counters(rows: Rows) -> dict[str, Indexes]:
    if len(rows) > _FIRST_FAILURE:
        failed = rows[_FIRST_FAILURE:].sum(axis=0)
        return {
            "skipped": rows[_SKIPPED],
            "retried": rows[_RETRIED],
            "retries": rows[_RETRIES],
            "failed": failed,
        }
    return {"skipped": rows[-1]} if len(rows) in (7, 11) else {}


def _stddev_ms(sums_us: Column, squares: Column, count: Column) -> Column:
    divisor = np.where(count > 0, count, np.nan)
    variance = (squares / divisor - np.square(sums_us / divisor)).clip(0)
    return np.asarray((np.sqrt(variance) / 1000).round(3), np.float64)


def _overall_ms(rows: Rows, series: dict[str, Column]) -> dict[str, float]:
    count = float(rows[_COUNT].sum(dtype=np.float64))
    if not count:
        return {}
    return {
        "min": float(np.nanmin(series["latency_min_ms"])),
        "avg": round(float(rows[_SUM].sum(dtype=np.float64)) / count / 1000, 3),
        "max": float(np.nanmax(series["latency_max_ms"])),
    }
