"""Collects a run's intervals, one at a time or in bulk, as columns."""

import math
from collections.abc import Mapping

import numpy as np

from apps.formats.model import Column, Series
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.notes import Notes

# No rate, count or latency is this large. A counter that wraps round prints as 1.8e19.
MAX_VALUE = 1e13

Row = dict[str, float]

_EMPTY = np.empty(0)


def possible(row: Row, line: LogLine, notes: Notes) -> bool:
    """Returns whether the row is a valid interval, and warns if not.

    An impossible value other than the time or the throughput only becomes NaN.
    """
    if math.isnan(row["t_s"]) or math.isnan(row["throughput"]):
        notes.unreadable(line)
        return False
    impossible = [name for name, value in row.items() if value > MAX_VALUE]
    if "t_s" in impossible or "throughput" in impossible:
        notes.impossible(line)
        return False
    if impossible:
        notes.warn_at(line, f"holds an impossible value, so its {impossible[0]} is left out")
        row |= dict.fromkeys(impossible, math.nan)
    return True


class IntervalBuffer:
    def __init__(self) -> None:
        self.count = 0
        self.first_s = 0.0
        self.last_s = 0.0
        self.printed_s = 0.0  # differs from `last_s` where two lines bore the same time
        self._columns: dict[str, Column] = {}
        self._filled: dict[str, int] = {}

    def add(self, row: Row, line: LogLine, notes: Notes, resolution_s: float = 0) -> bool:
        """Appends a row, and returns whether it was kept.

        Times are rounded to `resolution_s`, so reports that catch up after a stall can share one.
        """
        printed_s = row["t_s"]
        if printed_s == self.printed_s and not self._repeats_last(row):
            later_s = round(max(printed_s + resolution_s / 2, self.last_s + 0.001), 3)
            if later_s < round(printed_s + resolution_s, 3):
                notes.warn_at(
                    line, f"has the same time as what came before and is put {later_s - printed_s:g} s later"
                )
                row = row | {"t_s": later_s}
        if row["t_s"] <= self.last_s:
            notes.warn_at(line, "is no later than the interval before it and is left out")
            return False
        if line.cut:
            notes.warn_at(line, "may be cut short, so its last number is left out")
        for name, value in row.items():
            self._column(name, 1)[self.count] = value
        self.count += 1
        self.last_s, self.printed_s = row["t_s"], printed_s
        self.first_s = self.first_s or self.last_s
        return True

    def _repeats_last(self, row: Row) -> bool:
        """Returns whether the row is the last line saved twice.

        Idle reports are alike anyway, so they are not.
        """
        return bool(self.count and 0 != row["throughput"] == self._columns["throughput"][self.count - 1])

    def amend_last(self, name: str, value: float) -> None:
        self._column(name, 0)[self.count - 1] = value

    def extend(self, columns: Mapping[str, Column]) -> bool:
        """Adds all the rows, or none if any of them would call for a warning or a new run."""
        times = columns["t_s"]
        rising = times[0] > self.last_s and bool((times[1:] > times[:-1]).all())
        if not (self.count and rising and all(column.max() <= MAX_VALUE for column in columns.values())):
            return False
        for name, column in columns.items():
            self._column(name, len(times))[self.count : self.count + len(times)] = column
        self.count += len(times)
        self.last_s = self.printed_s = float(times[-1])
        return True

    def series(self) -> dict[str, Column]:
        """Returns views of the columns so far."""
        return {name: self._column(name, 0)[: self.count] for name in self._columns}

    def _column(self, name: str, more: int) -> Column:
        """Returns the column with room for `more` rows, which the caller fills.

        Rows that lacked it get NaN.
        """
        column, filled = self._columns.get(name, _EMPTY), self._filled.get(name, 0)
        if len(column) < self.count + more:
            grown = np.empty(max(self.count + more, 2 * len(column)))
            grown[:filled] = column[:filled]
            column = self._columns[name] = grown
        if filled < self.count:
            column[filled : self.count] = np.nan
        self._filled[name] = self.count + more
        return column


def without_empty_columns(series: Series) -> dict[str, Column]:
    return {
        name: column
        for name, column in series.items()
        if not (np.isnan(column[0]) and np.isnan(column).all())
    }


def usual_step_s(times: Column) -> float | None:
    return float(np.median(np.diff(times[:1000]))) if len(times) > 1 else None


def start_of_excerpt_s(times: Column, step_s: float | None, notes: Notes) -> float:
    """Returns where the first interval begins: at 0, unless the lines before it are missing."""
    if not step_s or times[0] <= 1.5 * step_s:
        return 0.0
    start_s = round(float(times[0]) - step_s, 3)
    notes.warn(f"The intervals of the first {start_s:g} s are not in the file.")
    return start_s


def total_work(series: Series, start_s: float = 0.0) -> float:
    return float((np.diff(series["t_s"], prepend=start_s) * series["throughput"]).sum())


def mean_throughput(series: Series, start_s: float = 0.0) -> float:
    """Returns the mean throughput, weighted by time because intervals need not be equally long."""
    return round(total_work(series, start_s) / (float(series["t_s"][-1]) - start_s), 6)


def warn_if_summary_disagrees(
    series: Series,
    start_s: float,
    throughput: float,
    duration_s: float | None,
    notes: Notes,
    idle_s: float = 0.0,
) -> None:
    """Warns if the intervals' mean is over 15% from the summary's throughput.

    `idle_s` is time that the intervals cover and the summary's rate leaves out.
    """
    covered_s = float(series["t_s"][-1]) - start_s
    if not duration_s or covered_s < 0.95 * duration_s or covered_s <= idle_s:
        return
    mean = total_work(series, start_s) / (covered_s - idle_s)
    # 0.1 allows for the rounding of very low rates.
    if abs(mean - throughput) > 0.15 * max(mean, throughput) + 0.1:
        notes.warn(f"The intervals average {mean:,.2f}, but the summary says {throughput:,.2f}.")
