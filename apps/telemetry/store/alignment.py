"""Puts several traces on one column of times, with fewer rows if asked."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.analysis.arrays.downsample import places_of_extremes
from apps.formats.model import Column
from apps.telemetry.store.traces import MetricTrace

Index = NDArray[np.intp]
# Times, values and the times at which the line breaks.
Line = tuple[Column, Column, Column]


@dataclass(frozen=True)
class Aligned:
    """Series on one time axis. NaN is a gap, or a time when only another was read: `gaps` tells which."""

    t: Column
    series: dict[str, Column]
    gaps: dict[str, Column]
    bucket_s: float | None = None


def aligned(traces: Mapping[str, MetricTrace], points: int | None = None, means: bool = False) -> Aligned:
    """Puts the traces on one time axis of at most `points` rows.

    Beyond that, each bucket gives its lowest and highest value in the order they came, or its mean.
    """
    if points is None or max(map(len, traces.values()), default=0) <= points:
        whole = _on_one_clock({name: _every_row(trace) for name, trace in traces.items()})
        # A roll-up's row holds only its mean, which would lose the extremes.
        is_rolled_up = any((trace.low < trace.high).any() for trace in traces.values())
        if points is None or (len(whole.t) <= points and (means or not is_rolled_up)):
            return whole
    filled = [trace for trace in traces.values() if len(trace)]
    start_s, end_s = min(trace.t_s[0] for trace in filled), max(trace.t_s[-1] for trace in filled)
    edges_s = np.linspace(start_s, max(end_s, start_s + 1), (points if means else points // 2) + 1)
    lines = {name: _bucketed(trace, edges_s, means) for name, trace in traces.items()}
    return _on_one_clock(lines, float(edges_s[1] - edges_s[0]))


def _on_one_clock(lines: Mapping[str, Line], bucket_s: float | None = None) -> Aligned:
    clocks: list[Column] = [np.empty(0)]
    for t_s, _, gaps_s in lines.values():
        clocks += [gaps_s] if any(np.array_equal(t_s, clock) for clock in clocks) else [t_s, gaps_s]
    t = np.unique(np.concatenate(clocks))
    series = {}
    for name, (t_s, values, _) in lines.items():
        series[name] = np.full(len(t), np.nan)
        series[name][slice(None) if len(t_s) == len(t) else np.searchsorted(t, t_s)] = values
    return Aligned(t.round(3), series, {name: line[2].round(3) for name, line in lines.items()}, bucket_s)


def _every_row(trace: MetricTrace) -> Line:
    absent = np.isnan(trace.mean)
    before = np.flatnonzero(trace.pauses() & ~absent[:-1] & ~absent[1:])
    missed_s = (trace.t_s[before] + trace.interval_s[before]).round(3)
    return trace.t_s, trace.mean, np.union1d(trace.t_s[absent], missed_s)


def _bucketed(whole: MetricTrace, edges_s: Column, means: bool) -> Line:
    trace = whole.known()
    if not len(trace):
        return trace.t_s, trace.mean, trace.t_s
    bounds = np.append(np.searchsorted(trace.t_s, edges_s[:-1]), len(trace))
    buckets = np.flatnonzero(np.diff(bounds))
    firsts = bounds[buckets]
    width_s = edges_s[1] - edges_s[0]

    broken = trace.pauses() | (np.diff(np.flatnonzero(~np.isnan(whole.mean))) > 1)
    # A gap that fits inside a bucket is too narrow to draw.
    empty = buckets[:-1][(np.diff(buckets) > 1) & broken[firsts[1:] - 1]] + 1
    if means:
        mean = np.add.reduceat(trace.mean * trace.count, firsts) / np.add.reduceat(trace.count, firsts)
        return edges_s[buckets] + width_s / 2, mean, edges_s[empty] + width_s / 2
    lowest, highest = places_of_extremes(trace.low, trace.high, firsts)
    pairs = np.column_stack([trace.low[lowest], trace.high[highest]])
    pairs = np.where((lowest <= highest)[:, None], pairs, pairs[:, ::-1])
    t_s = edges_s[buckets][:, None] + [width_s / 4, 3 * width_s / 4]
    return t_s.ravel(), pairs.ravel(), edges_s[empty] + width_s / 4
