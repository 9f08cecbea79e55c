"""What the readers of tools with several operations have in common."""

from collections.abc import Sequence

import numpy as np

from apps.formats.model import Column, Measure, Operation
from apps.formats.scanning.intervals import IntervalBuffer, mean_throughput, without_empty_columns
from apps.formats.scanning.notes import Notes

NO_SUMMARY = "The run has no summary, so its throughput is the mean of its intervals."
NO_RESULT = "The output stops before any result."


def series_of(intervals: IntervalBuffer) -> dict[str, Column] | None:
    """Returns the series, or None without intervals.

    An operation that an interval does not mention did nothing in it, and so has no latency.
    """
    if not intervals.count:
        return None
    series = intervals.series()
    for name, column in series.items():
        if name.endswith((":throughput", "errors_per_s")):
            np.nan_to_num(column, copy=False)
        elif "latency" in name:
            column[column == 0] = np.nan
    return without_empty_columns(series)


def throughput_without_summary(
    notes: Notes, series: dict[str, Column] | None, start_s: float = 0.0
) -> float | None:
    """Returns the mean of the intervals, or None without any, and warns of what is missing."""
    if series:
        notes.warn(NO_SUMMARY)
        return mean_throughput(series, start_s)
    if not notes.errors:
        notes.warn(NO_RESULT)
    return None


def counted(operations: Sequence[Operation], what: str, notes: Notes, consequence: str) -> dict[str, Measure]:
    """Returns the counts of succeeded and failed operations, and warns if any failed."""
    if not operations:
        return {}
    done = sum(one.count or 0 for one in operations)
    failed = sum(one.errors or 0 for one in operations)
    if failed:
        notes.warn(f"{failed:,.0f} of {failed + done:,.0f} {what} failed; {consequence}.")
    return {what: Measure(done, "count"), "failed": Measure(failed, "count", lower_is_better=True)}
