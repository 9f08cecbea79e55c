"""One metric over time, and the joining of several into one."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column

Mask = NDArray[np.bool_]

# A missed poll doubles the distance between two samples; a late one adds far less.
GAP_INTERVALS = 1.5


@dataclass(frozen=True)
class MetricTrace:
    """One metric over time.

    A row is a roll-up, or a sample, whose three values are equal. NaN is a poll without this metric.
    """

    t_s: Column
    interval_s: Column  # how far off the next row should be
    low: Column
    mean: Column
    high: Column
    count: Column

    def __len__(self) -> int:
        return len(self.t_s)

    def rows(self, chosen: Mask | NDArray[np.intp]) -> "MetricTrace":
        return MetricTrace(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def known(self) -> "MetricTrace":
        absent = np.isnan(self.mean)
        return self.rows(~absent) if absent.any() else self

    def pauses(self) -> Mask:
        """Returns, for each row but the last, whether a poll is missing before the next."""
        return np.diff(self.t_s) > GAP_INTERVALS * np.maximum(self.interval_s[:-1], self.interval_s[1:])


EMPTY = MetricTrace(*(np.empty(0) for _ in fields(MetricTrace)))


def of_samples(t_s: Column, interval_s: Column, values: Column) -> MetricTrace:
    return MetricTrace(t_s, interval_s, values, values, values, np.ones(len(t_s)))


def interleaved(traces: Sequence[MetricTrace]) -> MetricTrace:
    """Merges traces in time order. Of two rows with one time, the earlier trace's is kept."""
    filled = [trace for trace in traces if len(trace)]
    if len(filled) <= 1:
        return filled[0] if filled else EMPTY
    whole = MetricTrace(
        *(np.concatenate([getattr(trace, f.name) for trace in filled]) for f in fields(MetricTrace))
    )
    return whole if (np.diff(whole.t_s) > 0).all() else whole.rows(np.unique(whole.t_s, return_index=True)[1])


def values_at(trace: MetricTrace, t_s: Column) -> Column:
    """Returns the nearest row's value at each time, or NaN where no row is near enough."""
    if not len(trace):
        return np.full(len(t_s), np.nan)
    nearest = np.searchsorted((trace.t_s[:-1] + trace.t_s[1:]) / 2, t_s)
    is_near = np.abs(trace.t_s[nearest] - t_s) <= trace.interval_s[nearest] * GAP_INTERVALS / 2
    return np.where(is_near, trace.mean[nearest], np.nan)


def patched(traces: Sequence[MetricTrace]) -> MetricTrace:
    """Returns the first trace with its gaps filled from the others, which are of the same quantity."""
    whole = traces[0]
    for other in traces[1:]:
        filling = other.known()
        filling = filling.rows(np.isnan(values_at(whole.known(), filling.t_s)))
        mended = np.isnan(whole.mean) & ~np.isnan(values_at(filling, whole.t_s))
        whole = interleaved([whole.rows(~mended), filling])
    return whole


def summed(parts: Sequence[tuple[MetricTrace, float]]) -> MetricTrace:
    """Adds up traces, each given with the time from which it counts. A sum that lacks a part is a gap."""
    clock = min((trace for trace, _ in parts), key=lambda trace: trace.t_s[0] if len(trace) else np.inf)
    total = np.zeros(len(clock))
    for trace, counts_from_s in parts:
        values = values_at(trace, clock.t_s)
        total += np.where(np.isnan(values) & (clock.t_s < counts_from_s) & (trace is not clock), 0, values)
    return MetricTrace(clock.t_s, clock.interval_s, total, total, total, clock.count)
