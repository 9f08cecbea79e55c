"""Gathers a file's samples one by one, and gives them as columns on a rising clock."""

import math
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from apps.analysis.arrays.medians import median_of
from apps.formats.files.documents import Unreadable
from apps.formats.model import Column
from apps.formats.tables.time_column import DAY_S
from apps.recordings.model import Recording, TimeBase
from apps.recordings.readers.stamps import Stamp

MAX_METRICS = 2_000
MAX_CELLS = 20_000_000
MAX_MAGNITUDE = 1e30  # past it a value is a mistake, and sums of it could overflow
SMOOTHING_WINDOW = 15  # samples


@dataclass
class SampleBuffer:
    stamps: list[Stamp | None] = field(default_factory=list)
    _cells: dict[str, tuple[array, array]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.stamps)

    def begin(self, stamp: Stamp | None) -> None:
        self.stamps.append(stamp)
        check_size(len(self), len(self._cells))

    def put(self, values: Mapping[str, float]) -> None:
        """Adds the values to the latest sample."""
        row = len(self) - 1
        for name, value in values.items():
            if abs(value) < MAX_MAGNITUDE:
                if name not in self._cells:
                    self._add_column(name)
                rows, column = self._cells[name]
                rows.append(row)
                column.append(value)

    def columns(self) -> dict[str, Column]:
        columns = {name: np.full(len(self), np.nan) for name in self._cells}
        for name, (rows, values) in self._cells.items():
            columns[name][np.asarray(rows)] = values
        return columns

    def _add_column(self, name: str) -> None:
        check_size(len(self), len(self._cells) + 1)
        self._cells[name] = array("q"), array("d")


def check_size(samples: int, metrics: int) -> None:
    if metrics > MAX_METRICS:
        raise Unreadable(f"holds over {MAX_METRICS:,} metrics")
    if samples * max(metrics, 10) > MAX_CELLS:
        raise Unreadable(f"holds over {MAX_CELLS:,} values. Cut it to the time of the run")


def times_of(stamps: Sequence[Stamp | None]) -> tuple[Column, TimeBase] | None:
    """Returns the samples' times, with NaN for one that has none. None unless most have one."""
    bases = Counter(stamp.base for stamp in stamps if stamp)
    if not bases or bases.most_common(1)[0][1] <= max(len(stamps) / 2, 1):
        return None
    base = bases.most_common(1)[0][0]
    t_s = np.array([stamp.seconds if stamp and stamp.base == base else math.nan for stamp in stamps])
    if base == "day":
        known = ~np.isnan(t_s)
        t_s[known] = np.unwrap(t_s[known], period=DAY_S)
    return t_s, base


def monitor_recording(
    kind: str,
    stamps: Sequence[Stamp | None],
    columns: Mapping[str, Column],
    interval_s: float | None,
    *warnings: str,
) -> Recording:
    """Returns the recording of a tool that samples at a steady pace, with or without timestamps."""
    if timed := times_of(stamps):
        t_s, base = smoothed_times(timed[0]), timed[1]
    else:
        t_s, base = (
            np.arange(len(stamps), dtype=float) * (interval_s or 1.0),
            "elapsed" if interval_s else "rows",
        )
    finite = {name: np.where(np.isfinite(column), column, np.nan) for name, column in columns.items()}
    return recording_of(kind, t_s, base, finite, *warnings)


def recording_of(
    kind: str, t_s: Column, base: TimeBase, metrics: Mapping[str, Column], *warnings: str
) -> Recording:
    """Returns a recording with its samples in order of time. Of two with one time, the first is kept."""
    timed = np.flatnonzero(np.isfinite(t_s))
    times_s, firsts = np.unique(t_s[timed].round(3), return_index=True)
    columns = {name: column[timed[firsts]] for name, column in metrics.items()}
    if lost := len(t_s) - len(times_s):
        warnings = (*warnings, f"Samples left out for a missing or repeated time: {lost:,}.")
    known = {name: column for name, column in columns.items() if not np.isnan(column).all()}
    return Recording(kind, "", "", base, times_s, known, warnings=warnings)


def rates_of(totals: Column, t_s: Column, is_continuous: NDArray[np.bool_]) -> Column:
    """Returns a running total's growth per second. It is NaN at first, where it fell, and over a break."""
    growth, steps_s = np.diff(totals), np.diff(t_s)
    rates = growth / np.where(is_continuous & (growth >= 0) & (steps_s > 0), steps_s, np.nan)
    return np.concatenate([[np.nan], rates.round(3)])


def smoothed_times(stamps_s: Column) -> Column:
    """Smooths timestamps that are whole seconds.

    A loop of 1.02 s now and then skips a second, which would halve a rate.
    """
    known = np.flatnonzero(~np.isnan(stamps_s))
    t_s = stamps_s[known]
    if len(t_s) < 3 or (t_s % 1).any():
        return stamps_s
    steps_s = np.diff(t_s)
    breaks = np.flatnonzero((np.abs(steps_s - median_of(steps_s)) > 1) | (steps_s < 0)) + 1
    result = stamps_s.copy()
    # A stamp is cut off, not rounded, so on average it is half a second early.
    result[known] = np.concatenate([_moving_average(part) for part in np.split(t_s, breaks)]) + 0.5
    return result


def _moving_average(t_s: Column) -> Column:
    line_s = np.linspace(t_s[0], t_s[-1], len(t_s))
    padded = np.pad(t_s - line_s, SMOOTHING_WINDOW // 2, mode="edge")
    return np.asarray(line_s + np.convolve(padded, np.full(SMOOTHING_WINDOW, 1 / SMOOTHING_WINDOW), "valid"))


def merged_rows(t_s: Column, metrics: Mapping[str, Column]) -> tuple[Column, dict[str, Column]]:
    """Merges the rows that have the same time, as in a table that is sorted by metric."""
    times_s, rows = np.unique(t_s, return_inverse=True)
    merged = {name: np.full(len(times_s), np.nan) for name in metrics}
    for name, column in metrics.items():
        known = ~np.isnan(column)
        merged[name][rows[known]] = column[known]
    return times_s, merged
