"""The intervals into which the rows of a log are counted."""

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column
from apps.formats.scanning.notes import Notes

Indexes = NDArray[np.int64]

# Empty intervals are listed one by one only while that keeps the series as small as the log.
_SPARE_INTERVALS = 3600


def with_gaps(busy: Indexes) -> Indexes:
    """Returns the intervals to list, given the rising numbers of those that hold something."""
    if busy[-1] < 4 * len(busy) + _SPARE_INTERVALS:
        return np.arange(busy[-1] + 1)
    listed = np.union1d(busy, busy - 1)  # each gap becomes one long interval
    return listed[listed >= 0]


def spread(values: Column | Indexes, busy: Indexes, listed: Indexes, empty: float) -> Column:
    column = np.full(len(listed), empty)
    column[np.searchsorted(listed, busy)] = values
    return column


def per_item_ms(total_us: Column, count: Column) -> Column:
    """Returns the mean in milliseconds, and NaN where there was nothing to measure."""
    mean_us: Column = total_us / np.where(count > 0, count, np.nan)
    return np.round(mean_us / 1000, 3)


def warn_of_unexplained_gap(gap_s: float, slowest_s: float, notes: Notes) -> None:
    """Warns of a gap that no transaction spans.

    A stall always leaves one that took as long, and logs that were run together do not.
    """
    if gap_s > 60 and gap_s > 2 * slowest_s:
        notes.warn(
            f"Nothing is logged for {gap_s:,.0f} s, yet no transaction took that long. "
            "This may be more than one run, or a damaged time."
        )
