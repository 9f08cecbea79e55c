"""Finds how a run ends: in a shutdown after the work is done, or in a stall that never recovers."""

from dataclasses import dataclass

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.medians import FLANK, median_of, working_rate
from apps.analysis.arrays.stretches import Stretches
from apps.analysis.findings.chance import Chance
from apps.analysis.findings.thresholds import STALLED, STOPPED
from apps.analysis.model import RunTrace
from apps.formats.model import Column

# The share of the level below which a last interval was not busy throughout.
PARTIAL = 0.9


@dataclass(frozen=True)
class Ending:
    """The positions at which the final stall and the shutdown begin. Either stretch may be empty."""

    stall: int
    shutdown: int


def find_ending(trace: RunTrace, intervals: Intervals, chance: Chance) -> Ending:
    shutdown = min(_threads_finish_at(trace, intervals), _planned_end_at(trace, intervals))
    if not intervals.rate[:shutdown].any():
        shutdown = len(intervals)
    working = intervals.before(shutdown)
    stall = fallen_from(working, working.rate, STOPPED, chance)
    if shutdown == len(intervals) and stall >= shutdown - 1 and _ends_partly_idle(trace, intervals, chance):
        return Ending(shutdown - 1, shutdown - 1)
    return Ending(stall, shutdown)


def _rate_before(intervals: Intervals, position: int) -> float:
    return float(working_rate(intervals.rate, np.array([position]), -FLANK)[0])


def _idle_from(intervals: Intervals, position: int) -> int:
    """Returns the first position, from the given one on, after which throughput stays below half."""
    busy = np.flatnonzero(intervals.rate[position:] > STALLED * _rate_before(intervals, position))
    return position + int(busy[-1]) + 1 if len(busy) else position


def _threads_finish_at(trace: RunTrace, intervals: Intervals) -> int:
    """Returns where a shutdown begins because the threads have finished; else the run's length."""
    size = len(intervals)
    if trace.threads is None or np.isnan(threads := trace.threads[intervals.source]).all():
        return size
    full = min(float(np.nanmax(threads)), trace.concurrency or np.inf)
    position = int(np.flatnonzero(~(threads < full))[-1]) + 1
    if position == size:
        return size
    # Threads that die of an error before their time have not finished the work.
    if not trace.complete and intervals.ends_s[position] < (trace.planned_duration_s or 0):
        return size
    idle = _idle_from(intervals, position)
    if idle - position > max(2, size // 20):
        return idle
    # Threads that leave just as a line is printed have still filled its interval.
    partial = intervals.rate[position:] < PARTIAL * _rate_before(intervals, position)
    return min(position + int(partial.argmax()), idle) if partial.any() else idle


def _planned_end_at(trace: RunTrace, intervals: Intervals) -> int:
    """Returns where a shutdown begins because the planned time is up; else the run's length."""
    if not trace.planned_duration_s:
        return len(intervals)
    middles_s = intervals.starts_s + np.minimum(intervals.lengths_s, intervals.interval_s) / 2
    position = int(np.searchsorted(middles_s, trace.planned_duration_s))
    return _idle_from(intervals, position) if position < len(intervals) else position


def fallen_from(intervals: Intervals, rate: Column, share: float, chance: Chance) -> int:
    """Returns the position from which `rate` stays below half of its earlier level; else its length.

    From there on it must also average less than `share` of that level.
    """
    size = len(rate)
    highest = np.maximum.accumulate(rate[::-1])[::-1]
    # A lasting fall begins where the best that is still to come drops.
    positions = 1 + np.flatnonzero(highest[1:] < highest[:-1])
    before = working_rate(rate, positions, -FLANK)
    tails = Stretches(positions, np.full(len(positions), size))
    work, time_s = tails.across(intervals.work_before), tails.across(intervals.time_before_s)
    fallen = (highest[positions] < STALLED * before) & (work < share * before * time_s)
    # Where most intervals are empty, the busy ones overstate what was due.
    leads = Stretches(np.maximum(positions - np.maximum(tails.lengths, FLANK), 0), positions)
    usual = leads.across(intervals.work_before) / leads.across(intervals.time_before_s)
    fallen &= chance.too_few(work, np.minimum(before, usual) * time_s)
    return int(positions[fallen][0]) if fallen.any() else size


def _ends_partly_idle(trace: RunTrace, intervals: Intervals, chance: Chance) -> bool:
    """Returns whether the work ended during the last interval, which a tool on a timer still prints."""
    length_s, size = intervals.lengths_s[-1:], len(intervals)
    end_is_known = trace.threads is not None or intervals.end_s <= (trace.planned_duration_s or 0)
    is_cut_off = trace.is_excerpt and not trace.complete
    if end_is_known or is_cut_off or length_s[0] > 1.15 * median_of(intervals.lengths_s[-FLANK:]):
        return False
    work, expected = intervals.rate[-1:] * length_s, _rate_before(intervals, size - 1) * length_s
    # Below half of the interval before it, or clearly below all the recent ones.
    recent = intervals.rate[-FLANK:-1]
    limit = max(STALLED * recent[-1], PARTIAL * recent.min())
    return bool(intervals.rate[-1] < limit and chance.too_few(work, expected)[0])
