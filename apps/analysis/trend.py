"""Finds a steady fall in free space, and forecasts when none is left."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from apps.formats.model import Column

HOUR_S, DAY_S = 3600, 86_400
# The length of a step, and the maximum number of steps to look back over.
WINDOWS = ((DAY_S, 14), (DAY_S, 8), (6 * HOUR_S, 28), (HOUR_S, 24), (600, 18))
LOOKS_BACK_S = max(step_s * steps for step_s, steps in WINDOWS)
MIN_STEPS = 7
MIN_COVERAGE = 0.75
# How far a step may lie from the fitted line, as a share of the whole fall.
MAX_RESIDUAL = 0.15
# The last third may be this much slower than the whole, as over a weekend.
MIN_RECENT_PACE = 0.4
# A trend says nothing about a time that is this many of its own lengths ahead.
MAX_REACH = 15
WEEK_S = 7 * DAY_S
# A step that falls this many times further beyond the usual than any other is a single event.
LONE_JUMP = 3
# How much earlier or later a scheduled job may run.
JOB_DRIFT_S = HOUR_S
# A shorter trend replaces a longer one if it is this many times as steep. Weekdays alone make 1.4.
STEEPER = 1.5


@dataclass(frozen=True)
class Trend:
    fall_per_s: float
    span_s: float
    level: float  # the lowest value of the last step, or what a weekly peak would leave of it
    zero_in_s: float

    @property
    def is_in_reach(self) -> bool:
        return self.zero_in_s <= MAX_REACH * self.span_s


def ending_trend(t_s: Column, values: Column) -> Trend | None:
    """Returns the trend to forecast from: the longest, unless a more recent one is much steeper."""
    ending = [trend for trend in falling_trends(t_s, values) if trend.is_in_reach]
    fastest = max((trend.fall_per_s for trend in ending), default=0)
    return next((trend for trend in ending if STEEPER * trend.fall_per_s > fastest), None)


def falling_trends(t_s: Column, values: Column) -> list[Trend]:
    """Returns the steady falls that end at the last sample, the longest first.

    The rate comes from each step's median, which a temporary backup does not move. The space left comes from
    the lowest values, since a disk is full when that backup no longer fits.
    """
    found = (_trend(t_s, values, *window) for window in WINDOWS) if len(t_s) else ()
    return [trend for trend in found if trend]


def _trend(t_s: Column, values: Column, step_s: int, max_steps: int) -> Trend | None:
    """Fits a line to the last steps. Returns None unless they fall steadily, and not as part of a cycle."""
    ago = ((t_s[-1] - t_s) // step_s).astype(int)
    # The oldest step counts only if it is nearly whole.
    steps = min(int((t_s[-1] - t_s[0]) / step_s + 0.1), max_steps)
    x = steps - 1 - np.unique(ago[ago < steps])[::-1]
    if len(x) < max(MIN_STEPS, MIN_COVERAGE * steps):
        return None
    parts = [values[ago == steps - 1 - step] for step in x]
    medians, lows = (np.array([summary(part) for part in parts]) for summary in (np.median, np.min))
    y, length = _without_lone_jump(x, medians - medians[0]), x[-1] - x[0]
    slope, intercept = np.polyfit(x, y, 1)
    fall = -slope * length
    if fall <= 0 or np.abs(y - intercept - slope * x).max() > MAX_RESIDUAL * fall:
        return None
    third = -max(len(x) // 3, 3) - 1
    if (y[third] - y[-1]) / (x[-1] - x[third]) < MIN_RECENT_PACE * -slope:
        return None
    # Space that has just been freed does not show in the medians yet.
    if values[-1] - parts[-2].max() > MAX_RESIDUAL / 3 * fall:
        return None
    # A fall that mostly repeats an earlier one is part of a cycle, such as a backup that is later deleted.
    earlier = values[ago >= steps]
    if steps * step_s <= WEEK_S and len(earlier) and earlier.min() - lows[-1] < fall / 2:
        return None
    if steps * step_s < DAY_S and _is_scheduled(t_s, values, steps * step_s, fall):
        return None
    ends = [(max(lows[-1], 0) / -slope, lows[-1])]
    if step_s == DAY_S:
        ends += _weekly_ends(dict(zip(x - x[-1], medians - lows, strict=True)), medians[-1], -slope)
    steps_left, level = min(ends)
    return Trend(
        float(-slope / step_s), float((length + 1) * step_s), float(level), float(steps_left * step_s)
    )


def _without_lone_jump(x: Column, y: Column) -> Column:
    """Removes a single large drop, such as an import, which says nothing about the rate."""
    paces = np.diff(y) / np.diff(x)
    beyond = (paces - np.median(paces)) * np.diff(x)
    at = int(beyond.argmin())
    if -beyond[at] <= LONE_JUMP * np.abs(np.delete(beyond, at)).max():
        return y
    return np.where(x > x[at], y - beyond[at], y)


def _is_scheduled(t_s: Column, values: Column, span_s: float, fall: float) -> bool:
    """Returns whether the same hours fell half as far a day or a week ago, as under a nightly job."""
    for period_s in (DAY_S, WEEK_S):
        end_s = t_s[-1] - period_s
        then = values[(t_s >= end_s - span_s - JOB_DRIFT_S) & (t_s <= end_s + JOB_DRIFT_S)]
        if len(then) and (np.maximum.accumulate(then) - then).max() > fall / 2:
            return True
    return False


def _weekly_ends(peaks: dict[int, float], usual: float, daily: float) -> Iterator[tuple[float, float]]:
    """Yields, for each peak seen in both weeks, the days until it no longer fits and the space it leaves.

    `peaks` has what each day took beyond its median, by the day's number, today's being 0.
    """
    for day, peak in peaks.items():
        if day - 7 in peaks:
            level = usual - min(peak, peaks[day - 7])
            weeks = max(np.ceil((level / daily - day) / 7), 1)
            yield day + 7 * weeks, level
