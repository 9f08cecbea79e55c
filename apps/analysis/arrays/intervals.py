"""Intervals of any spacing, and time-weighted arithmetic on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from apps.analysis.arrays.stretches import Index, Mask, running_total
from apps.analysis.model import RunTrace
from apps.formats.model import Column

# Bounds the memory that a log with an absurd time stamp can claim.
MAX_RESAMPLED = 2_000_000


def ends_within(ends_s: Column, spans_s: Sequence[Sequence[float]]) -> Mask:
    """Returns which intervals end within one of the spans, which are in order."""
    return np.asarray(np.searchsorted(np.ravel(spans_s), ends_s) % 2 == 1)


@dataclass(frozen=True, eq=False)
class Intervals:
    starts_s: Column
    ends_s: Column
    rate: Column
    # Each interval's row in the trace.
    source: Index

    @classmethod
    def of(cls, trace: RunTrace) -> Self:
        """Returns a trace's intervals. An interval without a throughput is a gap, not a zero."""
        ends_s = np.asarray(trace.t_s, dtype=np.float64)
        rate = np.asarray(trace.throughput, dtype=np.float64)
        starts_s = np.concatenate(([trace.start_s], ends_s))[:-1]
        every = cls(starts_s, ends_s, rate, np.arange(len(rate)))
        known = np.isfinite(rate) & (rate >= 0) & (ends_s > starts_s)
        return every if known.all() else every[known]

    def __len__(self) -> int:
        return len(self.rate)

    def before(self, position: int) -> Self:
        """Returns the intervals before that position.

        If that is all of them, their cached totals are kept.
        """
        return self if position == len(self) else self[:position]

    def without(self, spans_s: Sequence[Sequence[float]]) -> Self:
        """Returns the intervals with gaps in place of those spans, which are in order."""
        return self[~ends_within(self.ends_s, spans_s)] if spans_s else self

    def backwards(self) -> Self:
        return type(self)(-self.ends_s[::-1], -self.starts_s[::-1], self.rate[::-1], self.source[::-1])

    def __getitem__(self, part: slice | Mask) -> Self:
        return type(self)(self.starts_s[part], self.ends_s[part], self.rate[part], self.source[part])

    @property
    def start_s(self) -> float:
        return float(self.starts_s[0])

    @property
    def end_s(self) -> float:
        return float(self.ends_s[-1])

    @cached_property
    def lengths_s(self) -> Column:
        return self.ends_s - self.starts_s

    @cached_property
    def interval_s(self) -> float:
        """The usual reporting interval."""
        lengths_s = self.lengths_s
        is_even = len(lengths_s) and (lengths_s == lengths_s[0]).all()  # far quicker to tell than a median
        return float(f"{lengths_s[0] if is_even else np.median(lengths_s):.6g}")

    @cached_property
    def work_before(self) -> Column:
        return running_total(self.rate * self.lengths_s)

    @cached_property
    def time_before_s(self) -> Column:
        return running_total(self.lengths_s)

    def until(self, times_s: Column) -> tuple[Column, Column]:
        """Returns the work done, and the seconds observed, up to each time."""
        at = np.minimum(np.searchsorted(self.ends_s, times_s), len(self) - 1)
        into_s = np.minimum(np.maximum(times_s - self.starts_s[at], 0), self.lengths_s[at])
        return self.work_before[at] + self.rate[at] * into_s, self.time_before_s[at] + into_s

    def mean(self, start_s: float, end_s: float) -> float | None:
        work, observed_s = self.until(np.array([start_s, end_s]))
        if observed_s[1] <= observed_s[0]:
            return None
        return float((work[1] - work[0]) / (observed_s[1] - observed_s[0]))

    def resample(self, start_s: float, end_s: float, step_s: float) -> Column:
        """Returns the rates over steps of about `step_s`.

        Short intervals are joined and long ones are split.
        """
        first = int(np.searchsorted(self.starts_s, start_s))
        last = int(np.searchsorted(self.ends_s, end_s, side="right"))
        if last > first and np.abs(self.lengths_s[first:last] - step_s).max() <= step_s / 4:
            return self.rate[first:last]
        # Joined steps begin where a run that reports at `step_s` would begin its intervals.
        on_grid_s = self.start_s + step_s * math.ceil((start_s - self.start_s) / step_s - 1e-6)
        if step_s > self.interval_s and on_grid_s + step_s <= end_s:
            start_s = on_grid_s
        elif last > first and self.starts_s[first] - start_s < step_s:
            start_s = float(self.starts_s[first])
        step_s = max(step_s, (end_s - start_s) / MAX_RESAMPLED)
        steps = int((end_s - start_s) / step_s + 1e-6)
        edges_s = start_s + step_s * np.arange(steps + 1) if steps else np.array([start_s, end_s])
        work, observed_s = (np.diff(total) for total in self.until(self._snap(edges_s, step_s / 4)))
        return work[observed_s > 0] / observed_s[observed_s > 0]

    def _snap(self, times_s: Column, within_s: float) -> Column:
        """Move times onto a nearby edge, since a step that straddles two intervals smooths them."""
        at = np.minimum(np.searchsorted(self.ends_s, times_s), len(self) - 1)
        starts_s, ends_s = self.starts_s[at], self.ends_s[at]
        nearest_s = np.where(times_s - starts_s < ends_s - times_s, starts_s, ends_s)
        return np.where(np.abs(nearest_s - times_s) <= within_s, nearest_s, times_s)
