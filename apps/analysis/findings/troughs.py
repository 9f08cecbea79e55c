"""Finds collapses that the level follows down, because they are slow or come before the run has settled."""

from dataclasses import dataclass

import numpy as np

from apps.analysis.arrays.medians import median_of, running_median, spread
from apps.analysis.arrays.stretches import Mask, Stretches
from apps.analysis.findings.outline import Outline
from apps.analysis.findings.shifts import NEAR
from apps.analysis.findings.thresholds import RECOVERED, STALLED, Thresholds
from apps.formats.model import Column

# Within this share of its rim, a run has left the trough.
RIM = 0.9
# In a warm-up, a fall counts from this share of the settled level, and from this many times what the
# run still had to climb. Smaller setbacks are usual while caches fill.
SETBACK = 0.3
STILL_TO_CLIMB = 1.5


@dataclass(frozen=True)
class Trough:
    # Positions of intervals: the stretch that is clearly low, and the same with its slopes.
    first: int
    stop: int
    top_first: int
    top_stop: int
    level: float
    is_stall: bool


def find_trough(outline: Outline, warm: int, thresholds: Thresholds) -> Trough | None:
    """Returns a deep trough within the warm-up, which ends at `warm`; or else the run's only one."""
    if len(outline.values) < 4 * NEAR:
        return None
    values = running_median(outline.values, 1)
    rims = np.minimum(np.maximum.accumulate(values), np.maximum.accumulate(values[::-1])[::-1])
    warm_points = min(int(np.searchsorted(outline.positions, warm)) // outline.width, len(values) - 1)
    noise = spread(np.diff(outline.values)) / 2**0.5
    for searched in filter(None, (warm_points, len(values))):
        lowest = int((rims - values)[:searched].argmax())
        first, stop = _around(values < RIM * rims[lowest], lowest)
        rest = np.concatenate((values[warm_points:first], values[max(stop, warm_points) :]))
        if min(stop - first, len(rest)) < NEAR:
            continue
        settled, floor = median_of(rest), float(np.quantile(values[first:stop], 0.25))
        rim = min(float(rims[lowest]), settled)
        if lowest < warm_points:
            found = _is_setback(rim, floor, settled)
        else:
            # A swing has more such troughs.
            elsewhere = np.delete(rims - values, np.s_[first:stop]).max()
            found = floor < STALLED * rim and elsewhere < (rims[lowest] - floor) / 2
        if not found or rim - floor < thresholds.level_sigmas * noise:
            continue
        is_stall = floor < STALLED * rim
        low = first + np.flatnonzero(
            values[first:stop] < (RECOVERED * rim if is_stall else (rim + floor) / 2)
        )
        # Where throughput comes back in between, the falls are findings of their own.
        if outline.values[low[0] : low[-1] + 1].max() < (1 - thresholds.change) * rim:
            edges = np.array([low[0], low[-1] + 1, first, stop]) * outline.width
            first, stop, top_first, top_stop = outline.positions.take(edges, mode="clip").tolist()
            return Trough(first, stop, top_first, top_stop, rim, is_stall)
    return None


def warmup_before_collapse(falls: Stretches, rate: Column, outline: Outline, warm: int) -> int:
    """Returns the end of the warm-up: the top of the first climb, where a long stall or dip comes next."""
    long = falls[(falls.first > 0) & (falls.first < warm) & (falls.lengths >= max(warm / 4, NEAR))]
    settled = median_of(outline.values[len(outline.values) // 2 :])
    for first, stop in zip(long.first.tolist(), long.stop.tolist(), strict=True):
        climb = running_median(rate[:first], max(outline.width // 2, 1))
        rim = min(float(climb.max()), settled)
        if _is_setback(rim, float(np.quantile(rate[first:stop], 0.25)), settled):
            return int(np.argmax(climb >= RIM * rim))
    return warm


def _is_setback(rim: float, floor: float, settled: float) -> bool:
    """Returns whether a fall from `rim` is too deep to be part of the climb to `settled`."""
    halved = floor < STALLED * rim and rim > STALLED * settled
    return halved or rim - floor >= max(SETBACK * settled, STILL_TO_CLIMB * (settled - rim))


def _around(low: Mask, point: int) -> tuple[int, int]:
    """Returns the stretch of low points that holds the given one; an empty one if that is not low."""
    stretches = Stretches.where(low)
    holding = stretches[(stretches.first <= point) & (point < stretches.stop)]
    return (int(holding.first[0]), int(holding.stop[0])) if len(holding) else (point, point)
